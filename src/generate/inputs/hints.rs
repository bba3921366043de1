//! What a piece of code compares its inputs with.

use std::collections::HashSet;

use itertools::Itertools;

use crate::{
    project::Codebase,
    syntax::{Declaration, DeclarationKind, Field, Kind, Node, Source},
};

/// How many calls deep the conditions of a library's other functions count.
const DEPTH: usize = 3;
const COMPARISONS: &[&str] = &["<", "<=", ">", ">=", "==", "!="];

/// A condition such as `age >= 18`.
#[derive(Clone, Copy, Debug)]
pub struct Limit<'a> {
    pub about: Node<'a>,
    pub value: f64,
    /// Whether the answer changes just below the value, and not just above it.
    pub turns_below: bool,
}

#[derive(Default)]
pub struct Hints<'a> {
    /// The code that was read.
    pub nodes: Vec<Node<'a>>,
    pub limits: Vec<Limit<'a>>,
    /// Strings that something equals, with that something.
    pub words: Vec<(Node<'a>, String)>,
    /// Strings that are looked for inside others.
    pub fragments: Vec<String>,
    /// Comparisons between two things of unknown value.
    pub rivalries: Vec<Node<'a>>,
    names: HashSet<&'a str>,
}

impl<'a> Hints<'a> {
    /// From `start`, and from what it names in its own library.
    pub fn of(code: &'a Codebase, start: &[Node<'a>]) -> Self {
        let mut hints = Self::default();
        let files = start
            .first()
            .map(|it| code.library_files(it.source()))
            .unwrap_or_default();
        let mut unread = files
            .into_iter()
            .flat_map(Source::declarations)
            .filter(|it| is_code(*it))
            .collect_vec();
        let mut level = start.to_vec();
        for _ in 0..DEPTH {
            hints.names.extend(
                level
                    .iter()
                    .flat_map(|it| it.identifiers())
                    .map(|it| plain(it.text())),
            );
            hints.nodes.append(&mut level);
            let named = unread
                .extract_if(.., |it| hints.mentions(it.name()))
                .map(Declaration::node);
            level = named
                .filter(|it| !hints.nodes.iter().any(|known| known.contains(*it)))
                .collect();
        }
        for node in hints.nodes.clone().into_iter().flat_map(Node::descendants) {
            hints.read(code, node);
        }
        hints
    }

    /// A private field counts for the parameter that fills it.
    pub fn mentions(&self, name: &str) -> bool {
        self.names.contains(plain(name))
    }

    /// The limits on `name` or on its length. Failing those, the ones on values that the code works out.
    pub fn limits_on(&self, name: &str, is_length: bool) -> Vec<Limit<'a>> {
        let fitting = self
            .limits
            .iter()
            .filter(|it| it.about.text().ends_with("length") == is_length)
            .copied();
        let (own, others): (Vec<_>, Vec<_>) = fitting.partition(|it| names(it.about, name));
        let limits = if own.is_empty() {
            others
                .into_iter()
                .filter(|it| self.feeds(name, it.about))
                .collect()
        } else {
            own
        };
        limits
            .into_iter()
            .unique_by(|it| (it.value.to_bits(), it.turns_below))
            .take(5)
            .collect()
    }

    pub fn words_for(&self, name: &str) -> Vec<String> {
        let fitting = self
            .words
            .iter()
            .filter(|(about, _)| names(*about, name) || self.feeds(name, *about));
        fitting
            .map(|(_, word)| word.clone())
            .unique()
            .take(8)
            .collect()
    }

    /// Whether `name` may go into `expression`, through a variable, a getter or another function's parameter.
    fn feeds(&self, name: &str, expression: Node<'a>) -> bool {
        let is_elsewhere = self
            .nodes
            .first()
            .is_some_and(|first| !first.contains(expression));
        let is_derived = |it: Node<'_>| {
            it.binding().is_none_or(|binding| {
                binding.node().parent().is_some_and(|it| it.is(Kind::Block))
                    || names(binding.node(), name)
            })
        };
        name == "this" || is_elsewhere || expression.identifiers().next().is_some_and(is_derived)
    }

    fn read(&mut self, code: &'a Codebase, node: Node<'a>) {
        if let Some([left, right]) = node.sides_of(COMPARISONS) {
            let (operator, known) = (node.operator(), self.limits.len() + self.words.len());
            self.compare(code, left, right, matches!(operator, "<" | ">="));
            self.compare(code, right, left, matches!(operator, ">" | "<="));
            if self.limits.len() + self.words.len() == known && !right.is(Kind::Null) {
                self.rivalries.push(node);
            }
        } else if let Some([left, right]) = node.sides_of(&["%", "~/"]) {
            self.compare(code, left, right, true);
        } else if let Some(about) = node
            .is(Kind::Pattern)
            .then(|| node.enclosing(Kind::Switch)?.condition())
            .flatten()
        {
            let turns_below = node.text().starts_with(">=")
                || (node.text().starts_with('<') && !node.text().starts_with("<="));
            node.children()
                .take(1)
                .for_each(|value| self.compare(code, about, value, turns_below));
        } else if let Some((call, about)) = node.as_call().and_then(|it| Some((it, it.receiver()?)))
        {
            let values = call.arguments().map(|it| it.value);
            match call.name() {
                "clamp" => values
                    .zip([true, false])
                    .for_each(|(it, is_low)| self.compare(code, about, it, is_low)),
                "contains" | "startsWith" | "endsWith" | "split" | "indexOf" | "replaceAll" => {
                    self.fragments.extend(
                        values
                            .take(1)
                            .filter_map(|it| constant(code, it).string_value()),
                    );
                }
                _ => {}
            }
        }
    }

    fn compare(&mut self, code: &'a Codebase, about: Node<'a>, with: Node<'a>, turns_below: bool) {
        let with = constant(code, with);
        let is_negative = with.is(Kind::Unary) && with.operator() == "-";
        let number = if is_negative {
            with.operands()
                .next()
                .and_then(|it| Some(-it.number_value()?))
        } else {
            with.number_value()
        };
        self.limits
            .extend(number.filter(|it| it.abs() < 1e12).map(|value| Limit {
                about,
                value,
                turns_below,
            }));
        self.words
            .extend(with.string_value().map(|word| (about, word)));
    }
}

pub fn names(node: Node<'_>, name: &str) -> bool {
    node.identifiers().any(|it| plain(it.text()) == plain(name))
}

fn plain(name: &str) -> &str {
    name.trim_start_matches('_')
}

fn is_code(declaration: Declaration<'_>) -> bool {
    declaration.kind() != DeclarationKind::Constructor
        && (declaration.function().is_some() || declaration.value().is_some())
}

/// The value behind the name of a constant. Anything else is itself.
fn constant<'a>(code: &'a Codebase, node: Node<'a>) -> Node<'a> {
    let declared = || match node.kind() {
        Kind::Access => code
            .definition(node.source(), node.field(Field::Object)?.text())?
            .member(node.field(Field::Property)?.text()),
        _ => code.binding_of(node)?.variable(),
    };
    let fixed = declared().filter(|it| it.has_modifier("const") || it.has_modifier("final"));
    fixed.and_then(Declaration::value).unwrap_or(node)
}
