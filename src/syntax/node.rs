//! A node together with its text. No walk here recurses, so deep nesting cannot overflow the stack.

use std::{
    fmt,
    hash::{Hash, Hasher},
    iter,
    ops::Range,
};

use itertools::Itertools;

use super::{Field, Kind, Source, dart, javascript};
use crate::path::Location;

#[derive(Clone, Copy)]
pub struct Node<'a> {
    raw: tree_sitter::Node<'a>,
    tree: &'a tree_sitter::Tree,
    source: &'a Source,
}

impl<'a> Node<'a> {
    pub(super) fn root_of(tree: &'a tree_sitter::Tree, source: &'a Source) -> Self {
        let raw = tree.root_node();
        Self { raw, tree, source }
    }

    fn wrap(self, raw: tree_sitter::Node<'a>) -> Self {
        Self { raw, ..self }
    }

    pub fn source(self) -> &'a Source {
        self.source
    }

    pub fn kind(self) -> Kind {
        if self.source.is_javascript() {
            javascript::kind_of(self.raw)
        } else {
            dart::kind_of(self.raw)
        }
    }

    pub fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    /// This node, if it is of that kind.
    pub fn if_kind(self, kind: Kind) -> Option<Self> {
        self.is(kind).then_some(self)
    }

    pub fn range(self) -> Range<usize> {
        self.raw.byte_range()
    }

    pub fn text(self) -> &'a str {
        &self.source.text()[self.range()]
    }

    /// The text on one line, for quoting in a sentence.
    pub fn flat_text(self) -> String {
        self.text().split_whitespace().join(" ")
    }

    /// The line on which the node starts, counted from 1.
    pub fn line(self) -> usize {
        self.raw.start_position().row + 1
    }

    pub fn last_line(self) -> usize {
        self.raw.end_position().row + 1
    }

    pub fn location(self) -> Location {
        self.source.location_of(self.range().start)
    }

    /// The white space that starts the node's first line.
    pub fn indent(self) -> &'a str {
        self.source.indent_at(self.range().start)
    }

    pub fn has_error(self) -> bool {
        self.raw.has_error()
    }

    pub fn contains(self, other: Self) -> bool {
        self.source.path() == other.source.path()
            && self.range().start <= other.range().start
            && other.range().end <= self.range().end
    }

    pub fn parent(self) -> Option<Self> {
        self.raw.parent().map(|raw| self.wrap(raw))
    }

    /// This node, then each one around it.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        // tree-sitter finds each parent from the root, so one descent serves for all.
        let descent = iter::successors(Some(self.tree.root_node()), |outer| {
            outer.child_with_descendant(self.raw)
        });
        let around: Vec<_> = descent.take_while(|outer| *outer != self.raw).collect();
        iter::once(self).chain(around.into_iter().rev().map(move |raw| self.wrap(raw)))
    }

    /// The nearest node of a kind, starting with this one.
    pub fn enclosing(self, kind: Kind) -> Option<Self> {
        self.ancestors().find(|node| node.is(kind))
    }

    /// The statement, directly inside a block, that holds this node.
    pub fn statement(self) -> Option<Self> {
        self.ancestors()
            .find(|node| node.parent().is_some_and(|parent| parent.is(Kind::Block)))
    }

    /// The smallest named node that spans `range`.
    pub fn covering(self, range: Range<usize>) -> Option<Self> {
        self.raw
            .named_descendant_for_byte_range(range.start, range.end)
            .map(|raw| self.wrap(raw))
    }

    pub fn field(self, field: Field) -> Option<Self> {
        if field == Field::Property && self.is_shorthand() {
            return self.child(Kind::Identifier);
        }
        let part = self.grammar_field(field.grammar_name())?;
        match part.grammar_kind() {
            "else_clause" => part.children().next(),
            _ => Some(part),
        }
    }

    /// Every child: keywords, punctuation and comments too.
    pub fn all_children(self) -> impl Iterator<Item = Self> {
        let mut cursor = self.raw.walk();
        let mut has_more = cursor.goto_first_child();
        iter::from_fn(move || {
            let child = has_more.then(|| self.wrap(cursor.node()))?;
            has_more = cursor.goto_next_sibling();
            Some(child)
        })
    }

    /// The children that carry meaning: no keywords, punctuation or comments.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.all_children()
            .filter(|child| !matches!(child.kind(), Kind::Token | Kind::Comment))
    }

    pub fn child(self, kind: Kind) -> Option<Self> {
        self.all_children().find(|child| child.is(kind))
    }

    /// Whether a node of this kind lies anywhere in this one.
    pub fn has(self, kind: Kind) -> bool {
        self.descendants().any(|node| node.is(kind))
    }

    /// Whether `word` is one of its names, keywords or marks, not part of a longer one or of a string.
    pub fn has_word(self, word: &str) -> bool {
        self.tokens().any(|token| token.text() == word)
    }

    pub fn is_top_level(self) -> bool {
        self.parent().is_some_and(|parent| parent.is(Kind::File))
    }

    /// A keyword or punctuation mark that is a direct child, such as `const` or `async`.
    pub fn token(self, text: &str) -> Option<Self> {
        self.all_children()
            .find(|child| child.is(Kind::Token) && child.text() == text)
    }

    /// This node and everything in it, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.descendants_entering(|_| true)
    }

    /// Like [`Self::descendants`], but nodes that `enter` refuses are yielded without their insides.
    pub fn descendants_entering(self, enter: impl Fn(Self) -> bool) -> impl Iterator<Item = Self> {
        let mut cursor = self.raw.walk();
        let mut finished = false;
        iter::from_fn(move || {
            if finished {
                return None;
            }
            let node = self.wrap(cursor.node());
            if !(enter(node) && cursor.goto_first_child()) {
                while !finished && !cursor.goto_next_sibling() {
                    finished = !cursor.goto_parent();
                }
            }
            Some(node)
        })
    }

    /// How many levels lie below this node.
    pub fn height(self) -> usize {
        let mut open: Vec<usize> = Vec::new();
        let depth = |node: Self| {
            open.truncate(open.partition_point(|end| *end > node.range().start));
            open.push(node.range().end);
            open.len() - 1
        };
        self.descendants().map(depth).max().unwrap_or_default()
    }

    /// The words and marks that spell this node, without comments. A string is one token.
    pub fn tokens(self) -> impl Iterator<Item = Self> {
        self.descendants_entering(|node| !matches!(node.kind(), Kind::Comment | Kind::String))
            .filter(|node| {
                node.is(Kind::String) || (node.raw.child_count() == 0 && !node.is(Kind::Comment))
            })
    }

    /// Whether two nodes differ only in layout and comments.
    pub fn spelled_like(self, other: Node<'_>) -> bool {
        let spelling = self.tokens().map(Node::text);
        spelling.eq(other.tokens().map(Node::text))
    }

    /// Every name in this node, those inside string interpolations included.
    pub fn identifiers(self) -> impl Iterator<Item = Self> {
        self.descendants().filter(|node| node.is(Kind::Identifier))
    }

    /// The expression itself, without parentheses or `await` around it.
    pub fn bare(self) -> Self {
        let inner = |node: &Self| match node.kind() {
            Kind::Parenthesized | Kind::Await => node.children().next(),
            Kind::Unary => node.children().next().filter(|first| first.is(Kind::Await)),
            _ => None,
        };
        iter::successors(Some(self), inner).last().unwrap_or(self)
    }

    pub(super) fn grammar_kind(self) -> &'a str {
        self.raw.kind()
    }

    pub(super) fn grammar_field(self, name: &str) -> Option<Self> {
        self.raw.child_by_field_name(name).map(|raw| self.wrap(raw))
    }

    pub(super) fn grammar_child(self, kinds: &[&str]) -> Option<Self> {
        self.all_children()
            .find(|child| kinds.contains(&child.grammar_kind()))
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} `{}`", self.kind(), self.text())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::testing::{dart, seeded};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn ancestors_are_the_chain_of_parents(text in "(class |if |[ab]|[(){};.=,' ]){0,30}") {
            let source = dart(&text);
            for node in source.root().unwrap().descendants() {
                let parents = std::iter::successors(Some(node), |inner| inner.parent());
                prop_assert!(node.ancestors().eq(parents));
            }
        }
    }

    #[test]
    fn spelling_ignores_layout_and_comments_but_not_strings() {
        let [a, b, c] = [
            "var a = f('x y');",
            "var a = /* why */\n f( 'x y' ); // so",
            "var a = f('x  y');",
        ]
        .map(dart);
        assert!(a.root().unwrap().spelled_like(b.root().unwrap()));
        assert!(!a.root().unwrap().spelled_like(c.root().unwrap()));
    }

    #[test]
    fn walks_deep_nesting_without_overflowing() {
        let source = dart(&format!(
            "var a = {}1{};",
            "f(".repeat(5000),
            ")".repeat(5000)
        ));
        assert_eq!(source.root().unwrap().calls().count(), 5000);
    }
}
