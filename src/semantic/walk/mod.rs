//! What code leads to, found without type inference.
//!
//! A member is reached once its type has been reached and its name has been used, whichever comes first. So a
//! hundred classes that share a member's name stay apart, and a fake keeps the class that it replaces out of reach.
//!
//! One walk serves two aims. What is *likely* suits a ranking: a type counts wherever it is written, since a value
//! of it was handed over. What is *possible* leaves out nothing that can run, if the code makes every object that
//! it uses: a type counts only where it is constructed, but then with all that a library might call on it.

#[cfg(test)]
mod tests;

use std::{
    collections::{HashMap, HashSet, VecDeque},
    rc::Rc,
};

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::{
    Meaning, Names, Semantics,
    dart::members::{CALLED_BY_DART, LIFECYCLE, USUALLY_CALLED},
    mention::Mention,
    room::Room,
    scopes::Scopes,
};
use crate::syntax::{
    Declaration,
    DeclarationKind::{Constructor, EnumValue, Extension, Function, TypeAlias, Variable},
    Node, Source,
};

#[derive(Clone, Copy, Debug)]
pub struct Reached<'a> {
    pub declaration: Declaration<'a>,
    /// How many references away it is. What the starting nodes name is at 1.
    pub depth: usize,
}

/// Whether the handlers of taps and other gestures may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gestures {
    None,
    Any,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    Likely,
    Possible(Gestures),
}

/// A member's name, and whether it is called. Handing a name over runs a getter, but not a method.
type Use<'a> = (&'a str, bool);

enum Waiting<'a> {
    Member(Declaration<'a>),
    Handler(Rc<Mention<'a>>),
}

/// Yields each use of a name in the code that is reached, nearest first. It reads no further than it is asked to.
pub struct Walk<'m, 'a> {
    model: &'m Semantics<'a>,
    scopes: &'m Scopes<'a>,
    aim: Aim,
    max_depth: usize,
    /// The depth of what is being found now.
    depth: usize,
    /// With their depths. The first `read` of them have been read.
    reached: IndexMap<Declaration<'a>, usize>,
    read: usize,
    followed: VecDeque<Rc<Mention<'a>>>,
    used: HashSet<Use<'a>>,
    waiting: HashMap<Use<'a>, Vec<Waiting<'a>>>,
    /// The files that the starting nodes import, at any depth.
    imported: Vec<&'a Source>,
    /// The members that are out of sight until test code runs.
    extensions_of_tests: Vec<Declaration<'a>>,
}

impl<'m, 'a> Walk<'m, 'a> {
    /// What `from` is likely to lead to.
    pub fn likely(model: &'m Semantics<'a>, from: &[Node<'a>], max_depth: usize) -> Self {
        let (code, exports) = (model.scopes.code, &model.scopes.exports);
        let starts = from.iter().map(|node| exports.library_of(node.source()));
        let closure = code.closure(starts.map(Source::path).unique().cloned());
        let files = Vec::from_iter(closure.files.iter().filter_map(|path| code.source(path)));
        // Look-ups will ask most of these files, which are quicker to parse side by side.
        files.par_iter().for_each(|file| _ = file.declared_names());
        let mut walk = Self::new(model, Aim::Likely, max_depth, files);
        from.iter().for_each(|node| walk.run(*node));
        walk
    }

    /// All that Dart code can lead to. It starts from what [`Self::run`] and [`Self::use_declaration`] are given.
    pub fn possible(model: &'m Semantics<'a>, gestures: Gestures) -> Self {
        let mut walk = Self::new(model, Aim::Possible(gestures), usize::MAX, Vec::new());
        let members = model.scopes.exports.all_extension_members().iter();
        let (of_tests, of_app): (Vec<_>, Vec<_>) =
            members.partition(|member| model.scopes.code.lies_among_tests(member.path()));
        walk.extensions_of_tests = of_tests;
        of_app.into_iter().for_each(|member| walk.offer(member));
        walk
    }

    fn new(model: &'m Semantics<'a>, aim: Aim, max_depth: usize, files: Vec<&'a Source>) -> Self {
        let (reached, followed, used, waiting) = Default::default();
        Self {
            model,
            scopes: &model.scopes,
            aim,
            max_depth,
            depth: 1,
            reached,
            read: 0,
            followed,
            used,
            waiting,
            imported: files,
            extensions_of_tests: Vec::new(),
        }
    }

    pub fn run(&mut self, node: Node<'a>) {
        if !self.extensions_of_tests.is_empty() && self.scopes.code.lies_among_tests(node.path()) {
            let members = std::mem::take(&mut self.extensions_of_tests);
            members.into_iter().for_each(|member| self.offer(member));
        }
        for mention in self.model.mentions(node).iter().cloned() {
            match (self.aim, mention.handler) {
                (Aim::Possible(_), _) if mention.is_inert => {}
                (Aim::Possible(Gestures::None), Some(label)) => {
                    self.wait((label, true), Waiting::Handler(mention))
                }
                _ => self.follow(mention),
            }
        }
    }

    /// Calls or reads a declaration. A type is made with its plain constructor.
    pub fn use_declaration(&mut self, declaration: Declaration<'a>) {
        self.add(declaration);
        if declaration.is_type() {
            self.add_all(self.scopes.members(declaration, declaration.name()));
        }
    }

    /// Reaches a declaration. For a type, that is an object of it, however that was made.
    pub fn add(&mut self, declaration: Declaration<'a>) {
        if self.reached.contains_key(&declaration) {
            return;
        }
        if matches!(declaration.kind(), Constructor | EnumValue) {
            self.add_all(declaration.owner());
        }
        self.reached.entry(declaration).or_insert(self.depth);
        for member in declaration.members() {
            let needs_no_object = || member.kind() == EnumValue || member.has_modifier("static");
            if member.kind() != Constructor && (self.aim == Aim::Likely || !needs_no_object()) {
                self.offer(member);
            }
        }
    }

    /// The types, members, functions and variables that are reached, nearest first.
    pub fn declarations(mut self) -> Vec<Reached<'a>> {
        self.by_ref().for_each(drop);
        let reached = |(declaration, depth)| Reached { declaration, depth };
        self.reached.into_iter().map(reached).collect()
    }

    fn add_all(&mut self, declarations: impl IntoIterator<Item = Declaration<'a>>) {
        declarations.into_iter().for_each(|found| self.add(found));
    }

    /// Lets a member be reached by its name.
    fn offer(&mut self, member: Declaration<'a>) {
        let name = member.name();
        if self.aim != Aim::Likely && (member.is_operator() || name == "call") {
            self.add(member);
        } else {
            self.wait((name, member.kind() == Function), Waiting::Member(member));
        }
    }

    fn wait(&mut self, awaited: Use<'a>, waiting: Waiting<'a>) {
        if !self.used.contains(&awaited) {
            return self.waiting.entry(awaited).or_default().push(waiting);
        }
        match waiting {
            Waiting::Member(member) => self.add(member),
            Waiting::Handler(mention) => self.follow(mention),
        }
    }

    /// Reaches whatever waits for a member's name, now or later.
    fn select(&mut self, name: &'a str, may_call: bool) {
        for used in [(name, false), (name, may_call)] {
            if self.used.insert(used) {
                for waiting in self.waiting.remove(&used).unwrap_or_default() {
                    self.wait(used, waiting);
                }
            }
        }
    }

    fn follow(&mut self, mention: Rc<Mention<'a>>) {
        match self.aim {
            Aim::Likely => self.follow_likely(&mention),
            Aim::Possible(_) => self.follow_possible(&mention),
        }
        self.followed.push_back(mention);
    }

    fn follow_likely(&mut self, mention: &Mention<'a>) {
        let name = mention.name.text();
        match (&mention.meaning, mention.owner) {
            (Meaning::TopLevel { declarations, .. }, _) if mention.is_called => {
                for found in declarations {
                    self.use_declaration(*found);
                }
            }
            (Meaning::TopLevel { declarations, .. }, _) => self.add_all(declarations.clone()),
            (Meaning::Member(members), Some(owner)) if owner.node().contains(members[0].node()) => {
                self.select(name, true);
                self.add_all(self.scopes.all_members(owner, name));
            }
            (Meaning::Member(members), _) => self.add_all(members.clone()),
            (Meaning::OfValue, _) => self.select_on_value(mention.name),
            (Meaning::Outside { prefix: None }, Some(owner)) => {
                let inherited = self.scopes.all_members(owner, name);
                if owner.kind() == Extension {
                    self.select_on_value(mention.name);
                } else if !inherited.is_empty() {
                    self.select(name, true);
                }
                self.add_all(inherited);
            }
            _ => {}
        }
    }

    fn select_on_value(&mut self, name: Node<'a>) {
        self.select(name.text(), true);
        let added_members = Room::of(name.source()).added_members;
        self.add_all(added_members(&self.scopes.exports, &self.imported, name));
    }

    fn follow_possible(&mut self, mention: &Mention<'a>) {
        match &mention.meaning {
            Meaning::Label => return,
            Meaning::Member(declarations) | Meaning::TopLevel { declarations, .. } => {
                for &found in declarations {
                    // `A.b` uses only `b`, which makes no object if it is static.
                    let has = |member| !self.scopes.members(found, member).is_empty();
                    let only_qualifies = found.is_type() && mention.member.is_some_and(has);
                    if !only_qualifies && (mention.may_call || found.kind() != Function) {
                        self.use_declaration(found);
                    }
                }
            }
            _ => {}
        }
        // Any name may be a member's: a local can hold a handler, or take a getter's value in a pattern.
        self.select(mention.name.text(), mention.may_call);
    }

    fn read_declaration(&mut self, declaration: Declaration<'a>) {
        let node = declaration.node();
        match (declaration.kind(), self.aim) {
            (TypeAlias, Aim::Possible(_)) => {
                // Behind an alias, any member of a type may be meant.
                let mentions = self.model.mentions(node);
                for mention in mentions.iter().filter(|mention| !mention.is_inert) {
                    let aliased = mention.meaning.declarations().iter();
                    self.add_all(aliased.flat_map(|found| found.members()));
                }
                self.run(node);
            }
            (_, Aim::Possible(_)) if declaration.is_type() => {
                declaration.bases().for_each(|written| self.run(written));
            }
            (_, Aim::Likely) if declaration.is_type() => {
                let body = declaration.type_body();
                let heading = node.children().filter(|part| Some(*part) != body);
                heading.for_each(|part| self.run(part));
            }
            (Constructor, Aim::Likely) => {
                self.add_all(self.delegates(declaration));
                self.run(node);
            }
            _ => self.run(node),
        }
        let members = declaration.members();
        let unnamed = members.filter(|member| self.runs_unnamed(declaration, *member));
        self.add_all(unnamed.collect_vec());
    }

    /// The constructors that one hands over to: those that it names, and the plain ones above it.
    fn delegates(&self, constructor: Declaration<'a>) -> Vec<Declaration<'a>> {
        let Some(owner) = constructor.owner() else {
            return Vec::new();
        };
        let above = owner.supertypes().flat_map(Node::identifiers);
        let names = constructor.node().identifiers().chain(above);
        names
            .flat_map(|name| self.scopes.all_members(owner, name.text()))
            .filter(|member| member.kind() == Constructor && member.name() != owner.name())
            .collect()
    }

    /// Whether an object of `class` is enough for `member` to run.
    fn runs_unnamed(&self, class: Declaration<'a>, member: Declaration<'a>) -> bool {
        let (name, is_likely) = (member.name(), self.aim == Aim::Likely);
        let overrides_a_library = || {
            let namesakes = self.scopes.all_members(class, name);
            namesakes.into_iter().all(Declaration::is_override)
        };
        let is_called_by_name = || match self.aim {
            Aim::Likely => USUALLY_CALLED.has(name),
            Aim::Possible(_) => {
                CALLED_BY_DART.has(name)
                    || Names(LIFECYCLE).has(name) && class.supertypes().next().is_some()
            }
        };
        match member.kind() {
            _ if member.has_modifier("static") => false,
            // JavaScript has one constructor, under this name.
            Constructor | EnumValue if is_likely => name == "constructor",
            Constructor | EnumValue => !member.has_modifier("factory"),
            Variable if member.value().is_some() && !member.has_modifier("late") => true,
            _ if member.is_operator() || name == "call" => true,
            _ => is_called_by_name() || overrides_a_library(),
        }
    }

    /// Keeps a type and its members out of reach. This must come before anything is reached.
    pub fn leave_out(&mut self, class: Declaration<'a>) {
        let left = class.members().chain([class]);
        self.reached
            .extend(left.map(|declaration| (declaration, 0)));
        self.read = self.reached.len();
    }

    /// Like [`Self::likely`] for a short walk through Dart, which is not worth parsing all imports ahead.
    pub fn nearby(model: &'m Semantics<'a>, from: &[Node<'a>], max_depth: usize) -> Self {
        let mut walk = Self::new(model, Aim::Likely, max_depth, Vec::new());
        from.iter().for_each(|node| walk.run(*node));
        walk
    }
}

impl<'a> Iterator for Walk<'_, 'a> {
    type Item = Rc<Mention<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.followed.is_empty() {
            let next = self.reached.get_index(self.read);
            let (&declaration, depth) = next.filter(|(_, depth)| **depth < self.max_depth)?;
            (self.read, self.depth) = (self.read + 1, depth + 1);
            self.read_declaration(declaration);
        }
        self.followed.pop_front()
    }
}
