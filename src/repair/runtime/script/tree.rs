//! The widgets that a test pumps, from the root down to the one under test.

use super::{Script, TestCall};
use crate::{
    project::Codebase,
    semantic::{
        Meaning, Names, Semantics,
        library::{Role, Sought},
    },
    syntax::{Binding, Call, Declaration, DeclarationKind, Kind, Node},
    wiring::{Need, provider, widget},
};

const MAX_PLACES: usize = 64;

pub struct Tree<'a> {
    code: &'a Codebase,
    pub levels: Vec<Level<'a>>,
}

/// One widget of the tree.
#[derive(Default)]
pub struct Level<'a> {
    /// The expressions that stand for it and could stand for any other widget, from its use to its definition:
    /// `buildSubject()`, then what that function returns.
    pub places: Vec<Node<'a>>,
    /// Its construction, unless that is out of sight.
    pub call: Option<Call<'a>>,
}

impl<'a> Tree<'a> {
    /// The trees that the test pumps. One that only unmounts or loads nothing of the app is left out.
    pub fn all(script: &Script<'a>) -> Vec<Self> {
        let steps = script.steps().into_iter();
        let mut trees = Vec::from_iter(steps.filter_map(|step| Self::pumped_by(script, step)));
        if trees.iter().any(|tree| tree.subject().is_some()) {
            trees.retain(|tree| tree.subject().is_some());
        }
        trees
    }

    /// The app's widgets that the test is about.
    pub fn subjects(script: &Script<'a>) -> Vec<Declaration<'a>> {
        Self::all(script).iter().filter_map(Self::subject).collect()
    }

    fn pumped_by(script: &Script<'a>, TestCall { call, via }: TestCall<'a>) -> Option<Self> {
        let pumps = Names("pumpWidget pumpWidgetBuilder pumpWidgetAndSettle").has(call.name());
        let root = call.positional(0).or_else(|| call.named("widget"));
        let root = root.filter(|_| pumps && script.helper(call).is_none())?;
        let (mut next, mut descent) = (Some((root, true)), Descent { script, via });
        let mut levels = vec![Level::default()];
        for _ in 0..MAX_PLACES {
            let (Some((place, is_open)), Some(level)) = (next, levels.last_mut()) else {
                break;
            };
            level.places.extend(is_open.then_some(place));
            let defined = descent.definition(place.bare());
            next = defined.map(|(inner, stays_open)| (inner, is_open && stays_open));
            if next.is_none() {
                level.call = place.bare().as_call();
                next = level
                    .call
                    .and_then(widget::child)
                    .map(|child| (child, true));
                levels.extend(next.map(|_| Level::default()));
            }
        }
        let code = script.code;
        Some(Self { code, levels })
    }

    pub fn calls(&self) -> impl Iterator<Item = Call<'a>> {
        self.levels.iter().filter_map(|level| level.call)
    }

    /// The level of the widget that meets `need`.
    pub fn level_meeting(&self, need: &Need) -> Option<usize> {
        let meets = |call| need.is_seen_in(self.code, call);
        self.levels
            .iter()
            .position(|level| level.call.is_some_and(meets))
    }

    pub fn has(&self, need: &Need) -> bool {
        self.level_meeting(need).is_some()
    }

    pub fn app(&self) -> Option<Call<'a>> {
        self.calls().find(|call| widget::is_app(*call))
    }

    /// The first level below the app widget, if there is one, and below the providers and scopes that come next.
    pub fn below_scopes(&self) -> usize {
        let start = self.level_meeting(&Need::App).map_or(0, |app| app + 1);
        let is_scope = |call: Call<'_>| {
            let class = call.class_name().unwrap_or_default();
            let mut roles = [Sought::Provided, Sought::Scope]
                .into_iter()
                .map(Role::Supplies);
            provider::list(call).is_some() || roles.any(|role| role.has(class))
        };
        let below = self.levels.iter().skip(start);
        let scopes = below
            .take_while(|level| level.call.is_some_and(is_scope))
            .count();
        (start + scopes).min(self.levels.len() - 1).max(start)
    }

    /// The innermost of the app's own widgets.
    pub fn subject(&self) -> Option<Declaration<'a>> {
        let of_app = |call: Call<'a>| {
            widget::class_of(self.code, call).filter(|class| !self.code.is_in_tests(class.node()))
        };
        let innermost_first = || self.levels.iter().rev().filter_map(|level| level.call);
        let nested = innermost_first().flat_map(|call| call.node().calls());
        innermost_first().chain(nested).find_map(of_app)
    }

    /// The subject's name, for a message.
    pub fn name(&self) -> &'a str {
        self.subject().map_or("the widget", Declaration::name)
    }

    /// Whether the subject builds its own `MaterialApp` or the like.
    pub fn subject_is_app(&self) -> bool {
        let builds_app = |subject| widget::calls(self.code, subject).any(widget::is_app);
        self.subject().is_some_and(builds_app)
    }
}

/// Follows an expression to the widget that it stands for.
struct Descent<'s, 'a> {
    script: &'s Script<'a>,
    /// The helpers that were entered, which say what their parameters stand for.
    via: Vec<Call<'a>>,
}

impl<'a> Descent<'_, 'a> {
    /// The expression that `node` stands for, and whether any widget could stand there.
    fn definition(&mut self, node: Node<'a>) -> Option<(Node<'a>, bool)> {
        let (script, code) = (self.script, self.script.code);
        let Some(call) = node.as_call() else {
            return self.named(node);
        };
        let own_widget =
            widget::class_of(code, call).filter(|class| code.is_in_tests(class.node()));
        // A widget of the test's own that takes a child is one more way to write a helper.
        let build = own_widget.and_then(|class| class.member("build")?.function());
        let build = build.filter(|build| build.body().calls().any(widget::is_app));
        let function = script.helper(call).or(build)?;
        self.via.push(call);
        Some((function.result()?, admits_any(function.return_type())))
    }

    fn named(&self, name: Node<'a>) -> Option<(Node<'a>, bool)> {
        let (script, code) = (self.script, self.script.code);
        let meaning = name
            .is(Kind::Identifier)
            .then(|| Semantics::new(code).meaning(name))?;
        if let Meaning::Local(Binding::Parameter(parameter, function)) = meaning {
            let mut callers = self.via.iter();
            let caller = callers.rfind(|call| script.helper(**call) == Some(function))?;
            let argument = caller.argument_for(parameter.name, &function.parameters())?;
            return Some((argument, admits_any(parameter.type_)));
        }
        let found = *meaning.declarations().first()?;
        match found.kind() {
            _ if !code.is_in_tests(found.node()) => None,
            DeclarationKind::Getter => {
                Some((found.function()?.result()?, admits_any(found.type_())))
            }
            _ => self.value_of(found),
        }
    }

    fn value_of(&self, variable: Declaration<'a>) -> Option<(Node<'a>, bool)> {
        let name = variable.name();
        let passed = || {
            let class = variable.owner()?;
            let mut calls = self.via.iter();
            let call = calls.rfind(|call| call.class_name() == Some(class.name()))?;
            call.argument_for(name, &class.member(call.name())?.parameters())
        };
        let value = self.script.value_of(variable).or_else(passed)?;
        // `find.byWidget(page)` and `page.title` need the variable to stay what it is.
        let is_only_shown = || {
            let scope = variable.node().parent().into_iter();
            let uses = scope
                .flat_map(Node::identifiers)
                .filter(|used| used.text() == name);
            uses.filter_map(Node::parent).all(|user| {
                let compares = |call: Call<'_>| {
                    call.name() == "byWidget" || self.script.code.is_library_assertion(call)
                };
                !user.is(Kind::Access) && !user.enclosing_calls().next().is_some_and(compares)
            })
        };
        let is_wrapper = value.as_call().and_then(widget::child).is_some();
        let is_free = variable.owner().is_some() || is_wrapper && is_only_shown();
        Some((value, admits_any(variable.type_()) && is_free))
    }
}

fn admits_any(type_: Option<Node<'_>>) -> bool {
    type_.is_none_or(|written| matches!(written.text(), "Widget" | "Widget?" | "Future<Widget>"))
}
