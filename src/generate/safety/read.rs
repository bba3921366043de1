//! What one piece of code names.

use super::{
    Culprit, foreign,
    scope::{Meaning, Scope},
};
use crate::syntax::{Binding, Declaration, DeclarationKind, Field, Kind, Node};

/// Arguments that only a gesture runs, unless the code calls them by name.
const HANDLERS: &[&str] = &[
    "onPressed",
    "onTap",
    "onLongPress",
    "onDoubleTap",
    "onSubmitted",
    "onFieldSubmitted",
    "onEditingComplete",
    "onDismissed",
    "onDeleted",
    "onSelected",
];

#[derive(Default)]
pub(super) struct Facts<'a> {
    /// Top-level declarations, static members and constructors.
    pub used: Vec<Declaration<'a>>,
    /// Every name that may be a member of some object.
    pub spelled: Vec<&'a str>,
    pub handed_over: Vec<&'a str>,
    pub handlers: Vec<(&'a str, Node<'a>)>,
    pub hazard: Option<Culprit>,
    pub chance: Option<Culprit>,
}

impl<'a> Facts<'a> {
    pub fn of(scope: &Scope<'a>, node: Node<'a>) -> Self {
        let mut facts = Self::default();
        if node.has_error() {
            facts.flag(
                node.identifiers().next().unwrap_or(node),
                "testmend cannot parse",
            );
        }
        let runs = |it: Node<'a>| it == node || (!is_inert(it, node) && handler(it).is_none());
        let mut words = Vec::new();
        for part in node.descendants_entering(runs) {
            match handler(part).filter(|_| part != node) {
                Some((label, value)) => facts.put_aside(scope, label, value),
                None if is_word(part) => words.push(part),
                None => {}
            }
        }
        facts.read(scope, node, &words);
        facts
    }

    fn put_aside(&mut self, scope: &Scope<'a>, label: &'a str, value: Node<'a>) {
        let mut eager = Self::default();
        let outside_closures = value.descendants_entering(|it| !it.is(Kind::Closure));
        eager.read(
            scope,
            value,
            &outside_closures
                .filter(|it| is_word(*it))
                .collect::<Vec<_>>(),
        );
        self.used.extend(
            eager
                .used
                .into_iter()
                .filter(|it| it.kind() != DeclarationKind::Function),
        );
        self.handed_over.extend(eager.spelled);
        self.hazard = self.hazard.take().or(eager.hazard);
        self.chance = self.chance.take().or(eager.chance);
        self.handlers.push((label, value));
    }

    fn read(&mut self, scope: &Scope<'a>, node: Node<'a>, words: &[Node<'a>]) {
        let text = |index: usize| words.get(index).map_or("", |it| it.text());
        let (source, owner) = (node.source(), node.enclosing_type());
        let is_indirect = node
            .declared()
            .iter()
            .any(|it| it.kind() == DeclarationKind::TypeAlias);
        for (index, &word) in words.iter().enumerate() {
            let (name, before) = (word.text(), text(index.wrapping_sub(1)));
            if !word.is(Kind::Identifier) {
                if matches!(name, "external" | "native") {
                    self.flag(word, "is code that testmend cannot read");
                }
                continue;
            }
            if word.is_argument_label() {
                continue;
            }
            let is_tested = matches!(text(index + 1), "==" | "!=") && text(index + 2) == "null";
            if !(HANDLERS.contains(&name) && (is_tested || is_declared(word))) {
                self.spelled.push(name);
            }
            let qualifier =
                matches!(before, "." | "?." | ".." | "?..").then(|| text(index.wrapping_sub(2)));
            let prefix = qualifier.filter(|it| scope.is_prefix(source, it));
            if qualifier.is_some() && prefix.is_none() {
                if let Some(why) = scope.hazard_of_member(source, name) {
                    self.flag(word, &why);
                }
                self.note_chance(word, foreign::is_chancy_member(name));
                continue;
            }
            let own = owner
                .into_iter()
                .flat_map(Declaration::members)
                .filter(|it| it.name() == name);
            let own: Vec<_> = own
                .filter(|it| it.kind() != DeclarationKind::Constructor && prefix.is_none())
                .collect();
            if !own.is_empty() {
                self.used
                    .extend(own.into_iter().filter(|it| it.has_modifier("static")));
                continue;
            }
            let member = (text(index + 1) == ".").then(|| text(index + 2));
            let meaning = scope.meaning(source, prefix, name);
            let is_local =
                || prefix.is_none() && (is_declared(word) || word.binding().is_some_and(is_inner));
            match meaning {
                Meaning::Own(declarations) if !is_local() => {
                    declarations
                        .into_iter()
                        .for_each(|it| self.use_(it, member, is_indirect));
                }
                Meaning::Outside(why) if !is_local() && !foreign::is_harmless(name, member) => {
                    self.flag(word, &why)
                }
                Meaning::Contained => {
                    if let Some(why) = foreign::hazard(name, member).filter(|_| !is_local()) {
                        self.flag(word, why);
                    }
                    self.note_chance(word, foreign::is_chancy(name, member));
                }
                _ => {}
            }
        }
    }

    /// Behind an alias, any member of a type may be meant.
    fn use_(&mut self, declaration: Declaration<'a>, member: Option<&str>, is_indirect: bool) {
        let known = self.used.len();
        self.used.extend(
            declaration
                .members()
                .filter(|it| is_indirect || Some(it.name()) == member),
        );
        if self.used.len() == known || is_indirect {
            self.used.push(declaration);
        }
    }

    fn flag(&mut self, word: Node<'_>, why: &str) {
        self.hazard.get_or_insert_with(|| culprit(word, why));
    }

    fn note_chance(&mut self, word: Node<'_>, is_chancy: bool) {
        if is_chancy {
            self.chance.get_or_insert_with(|| {
                culprit(word, "depends on the clock, the time zone or chance")
            });
        }
    }
}

fn culprit(word: Node<'_>, why: &str) -> Culprit {
    Culprit {
        name: word.text().to_owned(),
        why: why.to_owned(),
        at: word.location(),
    }
}

fn is_word(node: Node<'_>) -> bool {
    matches!(
        node.kind(),
        Kind::Identifier | Kind::Token | Kind::This | Kind::Super | Kind::Null
    )
}

/// A type runs nothing, unless `const`, `new`, an alias or a factory's `=` turns it into a constructor.
fn is_inert(node: Node<'_>, whole: Node<'_>) -> bool {
    let constructs = || {
        let follows_equals = node.source().text()[whole.range().start..node.range().start]
            .trim_end()
            .ends_with('=');
        follows_equals
            || node
                .parent()
                .is_some_and(|it| it.is(Kind::Call) || it.is(Kind::TypeDeclaration))
    };
    match node.kind() {
        Kind::Annotation | Kind::Comment | Kind::TypeArguments => true,
        Kind::Type => !constructs(),
        _ => false,
    }
}

/// The label and value of a gesture's handler, if nothing is called to make it.
fn handler(node: Node<'_>) -> Option<(&str, Node<'_>)> {
    let label = node
        .is(Kind::NamedArgument)
        .then(|| node.identifiers().next())??
        .text();
    let value = HANDLERS
        .contains(&label)
        .then(|| node.children().nth(1))??;
    let is_eager = value
        .descendants_entering(|it| !it.is(Kind::Closure))
        .any(|it| it.is(Kind::Call));
    (!is_eager).then_some((label, value))
}

fn is_declared(name: Node<'_>) -> bool {
    let is_parameter = name
        .ancestors()
        .take(3)
        .any(|it| it.is(Kind::Parameter) && it.range().end == name.range().end);
    let is_own_name = |it: Node<'_>| it.field(Field::Name) == Some(name) && !it.is(Kind::Type);
    is_parameter || name.parent().is_some_and(is_own_name)
}

fn is_inner(binding: Binding<'_>) -> bool {
    let is_top_level = binding.node().parent().is_some_and(|it| it.is(Kind::File));
    !is_top_level
        && !matches!(binding, Binding::Declared(it) if it.kind() == DeclarationKind::Constructor)
}
