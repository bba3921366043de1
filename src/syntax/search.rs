//! Short ways to search a file or a node.

use super::{Call, Declaration, Function, Kind, Node, Source};

impl Source {
    /// Every node, in source order. A file that cannot be parsed has none.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.root().into_iter().flat_map(Node::descendants)
    }

    pub fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        self.nodes().filter_map(Node::as_call)
    }

    pub fn identifiers(&self) -> impl Iterator<Item = Node<'_>> {
        self.nodes().filter(|node| node.is(Kind::Identifier))
    }

    pub fn top_level(&self) -> impl Iterator<Item = Declaration<'_>> {
        self.root().into_iter().flat_map(Node::declarations)
    }

    /// The text from `offset` to the end of its line.
    pub fn rest_of_line(&self, offset: usize) -> &str {
        self.text()[offset..].lines().next().unwrap_or_default()
    }
}

impl Node<'_> {
    pub fn has_name(self, name: &str) -> bool {
        self.identifiers().any(|used| used.text() == name)
    }

    pub fn is_child_of(self, kind: Kind) -> bool {
        self.parent().is_some_and(|parent| parent.is(kind))
    }

    /// The items of a collection literal or an argument list.
    pub fn elements(self) -> impl Iterator<Item = Self> {
        self.children().filter(|item| !item.is(Kind::TypeArguments))
    }

    /// What a closure returns in the end. Any other node is itself.
    pub fn produced(self) -> Self {
        self.as_function()
            .and_then(Function::result)
            .unwrap_or(self)
    }
}

impl<'a> Function<'a> {
    /// The last expression that it returns.
    pub fn result(self) -> Option<Node<'a>> {
        self.results().last()
    }
}
