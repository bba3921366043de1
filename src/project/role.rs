//! What a file is for.

use super::{Codebase, node_role};
use crate::path::RelPath;

const TEST_FOLDERS: &[&str] = &["test", "integration_test", "test_driver"];
const GENERATED_SUFFIXES: &[&str] =
    &[".g.dart", ".freezed.dart", ".mocks.dart", ".gr.dart", ".gen.dart", ".chopper.dart", ".pb.dart"];

impl Codebase {
    /// Whether a file is a test, or a helper, mock or fixture for tests.
    pub fn is_test_code(&self, path: &RelPath) -> bool {
        if let Some(inside) = self.inside_node_package(path) {
            return node_role::is_test_code(&inside);
        }
        let inside =
            self.package_of(path).and_then(|package| path.strip_folder(&package.folder)).unwrap_or(path.as_str());
        inside.split_once('/').is_some_and(|(top, _)| TEST_FOLDERS.contains(&top))
    }

    /// Whether a code generator writes the file. It need not exist.
    pub fn is_generated(&self, path: &RelPath) -> bool {
        self.inside_node_package(path).is_some_and(|inside| node_role::is_generated(&inside))
            || GENERATED_SUFFIXES.iter().any(|suffix| path.as_str().ends_with(suffix))
    }
}
