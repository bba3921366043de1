//! Whether running some code can reach files, the network, processes or plugins.
//!
//! The walk needs no types. A member can run once its class has been constructed and its name has been spelled,
//! whichever comes first. So a fake keeps the class that it replaces out of reach, and all else counts.

mod foreign;
mod read;
mod scope;
#[cfg(test)]
mod tests;

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    fmt,
    rc::Rc,
};

use self::{read::Facts, scope::Scope};
use crate::{
    path::Location,
    project::Codebase,
    syntax::{Declaration, DeclarationKind, Node, Source},
};

/// What frameworks call by name, with or without an `@override`.
pub const LIFECYCLE: &str = "build createState createElement createRenderObject updateRenderObject initState dispose \
    activate deactivate didChangeDependencies didUpdateWidget didChangeAppLifecycleState reassemble \
    updateShouldNotify paint shouldRepaint onInit onReady onClose onStart onDelete dependencies close onChange \
    onCreate onEvent onTransition onError noSuchMethod debugFillProperties";
const CALLED_BY_DART: &str =
    "call toString toJson hashCode compareTo iterator moveNext current length props";

/// A name in the user's code that rules something out.
#[derive(Clone, Debug)]
pub struct Culprit {
    pub name: String,
    pub why: String,
    pub at: Location,
}

impl fmt::Display for Culprit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "it can reach `{}` at {}:{}, which {}",
            self.name, self.at.path, self.at.line, self.why
        )
    }
}

#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// Why the code must not run.
    pub hazard: Option<Culprit>,
    /// Why it may give another result on another day.
    pub chance: Option<Culprit>,
}

/// Whether the handlers of taps and other gestures may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gestures {
    None,
    Any,
}

pub struct Safety<'a> {
    scope: Scope<'a>,
    extension_members: Vec<Declaration<'a>>,
    facts: RefCell<HashMap<Node<'a>, Rc<Facts<'a>>>>,
}

impl<'a> Safety<'a> {
    pub fn new(code: &'a Codebase) -> Self {
        let files =
            code.sources_where(|file| file.text().contains("extension ") && file.mentions("on"));
        let declared = files
            .into_iter()
            .filter_map(Source::root)
            .flat_map(Node::declarations);
        let extensions = declared.filter(|it| it.kind() == DeclarationKind::Extension);
        let extension_members = extensions.flat_map(Declaration::members).collect();
        Self {
            scope: Scope::new(code),
            extension_members,
            facts: RefCell::default(),
        }
    }

    /// What running `nodes` can lead to, if they make every object that they use.
    pub fn of(&self, nodes: &[Node<'a>], gestures: Gestures) -> Reach {
        let mut walk = Walk::new(self, gestures);
        walk.unread.extend(nodes);
        walk.finish()
    }

    /// What making a declaration's class and using the declaration can lead to. What it is given is not counted.
    pub fn of_declaration(&self, declaration: Declaration<'a>, gestures: Gestures) -> Reach {
        let mut walk = Walk::new(self, gestures);
        if !declaration.has_modifier("static") {
            declaration
                .owner()
                .into_iter()
                .for_each(|class| walk.make(class));
        }
        walk.use_(declaration);
        walk.finish()
    }

    /// Whether any use of a class stays inside the test, given harmless arguments.
    pub fn is_harmless(&self, class: Declaration<'a>) -> bool {
        let mut walk = Walk::new(self, Gestures::Any);
        walk.make(class);
        let is_instance = |it: &Declaration<'_>| {
            it.kind() != DeclarationKind::Constructor && !it.has_modifier("static")
        };
        walk.unread
            .extend(class.members().filter(is_instance).map(Declaration::node));
        walk.use_(class);
        walk.finish().hazard.is_none()
    }

    fn facts(&self, node: Node<'a>) -> Rc<Facts<'a>> {
        self.facts
            .borrow_mut()
            .entry(node)
            .or_insert_with(|| Rc::new(Facts::of(&self.scope, node)))
            .clone()
    }
}

struct Walk<'s, 'a> {
    safety: &'s Safety<'a>,
    gestures: Gestures,
    unread: Vec<Node<'a>>,
    made: HashSet<Declaration<'a>>,
    spelled: HashSet<&'a str>,
    /// Spelled only as the value of a handler, which runs a getter but not a method.
    handed_over: HashSet<&'a str>,
    /// Members of constructed classes, and handlers, under the name that would run them.
    waiting: HashMap<&'a str, Vec<(Node<'a>, IsMethod)>>,
}

type IsMethod = bool;

impl<'s, 'a> Walk<'s, 'a> {
    fn new(safety: &'s Safety<'a>, gestures: Gestures) -> Self {
        let (unread, made, spelled, handed_over, waiting) = Default::default();
        let mut walk = Self {
            safety,
            gestures,
            unread,
            made,
            spelled,
            handed_over,
            waiting,
        };
        safety
            .extension_members
            .iter()
            .for_each(|member| walk.offer(*member));
        walk
    }

    fn finish(mut self) -> Reach {
        let (mut reach, mut read) = (Reach::default(), HashSet::new());
        while let Some(node) = self.unread.pop().filter(|_| reach.hazard.is_none()) {
            if !read.insert(node) {
                continue;
            }
            let facts = self.safety.facts(node);
            reach = Reach {
                hazard: facts.hazard.clone(),
                chance: reach.chance.or_else(|| facts.chance.clone()),
            };
            facts.used.iter().for_each(|it| self.use_(*it));
            for name in facts
                .spelled
                .iter()
                .filter(|name| self.spelled.insert(name))
            {
                self.unread.extend(
                    self.waiting
                        .remove(name)
                        .into_iter()
                        .flatten()
                        .map(|(node, _)| node),
                );
            }
            for name in facts
                .handed_over
                .iter()
                .filter(|name| self.handed_over.insert(name))
            {
                let getters = self
                    .waiting
                    .get(name)
                    .into_iter()
                    .flatten()
                    .filter(|(_, is_method)| !is_method);
                self.unread.extend(getters.map(|(node, _)| node));
            }
            for (label, handler) in &facts.handlers {
                match self.gestures {
                    Gestures::Any => self.unread.push(*handler),
                    Gestures::None => self.wait_for(label, *handler, true),
                }
            }
        }
        reach
    }

    fn wait_for(&mut self, name: &'a str, node: Node<'a>, is_method: IsMethod) {
        if self.spelled.contains(name) || (!is_method && self.handed_over.contains(name)) {
            self.unread.push(node);
        } else {
            self.waiting
                .entry(name)
                .or_default()
                .push((node, is_method));
        }
    }

    fn offer(&mut self, member: Declaration<'a>) {
        if member
            .name()
            .starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$')
            && member.name() != "call"
        {
            self.wait_for(
                member.name(),
                member.node(),
                member.kind() == DeclarationKind::Function,
            );
        } else {
            self.unread.push(member.node());
        }
    }

    fn use_(&mut self, declaration: Declaration<'a>) {
        match declaration.kind() {
            DeclarationKind::Extension => {}
            DeclarationKind::Class | DeclarationKind::Enum | DeclarationKind::Mixin => {
                self.make(declaration);
                self.unread.extend(
                    declaration
                        .member(declaration.name())
                        .map(Declaration::node),
                );
            }
            kind => {
                if matches!(
                    kind,
                    DeclarationKind::Constructor | DeclarationKind::EnumValue
                ) {
                    declaration
                        .owner()
                        .into_iter()
                        .for_each(|class| self.make(class));
                }
                self.unread.push(declaration.node());
            }
        }
    }

    fn make(&mut self, class: Declaration<'a>) {
        if !self.made.insert(class) {
            return;
        }
        // Read as an expression, a supertype's name constructs it.
        self.unread.extend(inherited_from(class));
        let lineage = self.safety.scope.code.lineage(class);
        for member in class.members().filter(|it| !it.has_modifier("static")) {
            let is_listed =
                |names: &str| names.split_whitespace().any(|name| name == member.name());
            let overrides_a_library = || {
                lineage
                    .iter()
                    .flat_map(|it| it.members())
                    .filter(|it| it.name() == member.name())
                    .all(Declaration::is_override)
            };
            let runs_unnamed = match member.kind() {
                DeclarationKind::Constructor if member.has_modifier("factory") => continue,
                DeclarationKind::Constructor | DeclarationKind::EnumValue => true,
                DeclarationKind::Variable if member.value().is_none() => continue,
                DeclarationKind::Variable if !member.has_modifier("late") => true,
                _ if is_listed(CALLED_BY_DART) => true,
                _ => {
                    (is_listed(LIFECYCLE) && class.supertypes().next().is_some())
                        || overrides_a_library()
                }
            };
            if runs_unnamed {
                self.unread.push(member.node())
            } else {
                self.offer(member)
            }
        }
    }
}

/// The supertypes whose code a class has: those before `implements`.
pub fn inherited_from(class: Declaration<'_>) -> impl Iterator<Item = Node<'_>> {
    let keyword = class
        .node()
        .tokens()
        .take_while(|it| it.text() != "{")
        .find(|it| it.text() == "implements");
    class
        .supertypes()
        .filter(move |it| keyword.is_none_or(|keyword| it.range().start < keyword.range().start))
}
