//! Where a program starts.

use super::{Declaration, Node, Source};

impl Source {
    /// The code that runs when the file does: Dart's `main`, or all of a script.
    pub fn entry_code(&self) -> Vec<Node<'_>> {
        let root = self.root().into_iter();
        if self.is_javascript() {
            return root.flat_map(Node::children).collect();
        }
        let declared = root.flat_map(Node::declarations);
        let mains = declared.filter(|found| found.name() == "main");
        mains.map(Declaration::node).collect()
    }
}
