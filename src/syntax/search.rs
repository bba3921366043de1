//! Short ways to search a whole file.

use super::{Call, Kind, Node, Source};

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

    /// The text from `offset` to the end of its line.
    pub fn rest_of_line(&self, offset: usize) -> &str {
        self.text()[offset..].lines().next().unwrap_or_default()
    }
}
