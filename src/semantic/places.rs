//! Finding code by its place in the project.

use crate::{
    path::{Location, RelPath},
    project::Codebase,
    syntax::{Node, Source},
};

impl Codebase {
    pub fn node_at(&self, place: &Location) -> Option<Node<'_>> {
        self.source(&place.path)?.node_at(place)
    }

    pub fn is_in_tests(&self, node: Node<'_>) -> bool {
        self.is_test_code(node.source().path())
    }

    /// The file at `path`, and all of the project's that it imports at any depth.
    pub fn imported_files(&self, path: &RelPath) -> Vec<&Source> {
        let paths = self.closure([path.clone()]).files;
        paths.iter().filter_map(|path| self.source(path)).collect()
    }

    pub fn has_source(&self, fits: impl Fn(&Source) -> bool + Sync) -> bool {
        !self.sources_where(fits).is_empty()
    }
}
