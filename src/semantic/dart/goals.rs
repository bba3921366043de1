//! Where the files of goal tests lie.

use crate::{
    path::RelPath,
    project::{Codebase, Package},
};

/// `cart_test.dart` has its steps in `cart_test.steps.dart`.
pub const STEPS_SUFFIX: &str = ".steps.dart";

impl Package {
    /// The file that declares `reachGoal`. It need not exist.
    pub fn goal_support(&self) -> RelPath {
        self.folder.child("test/testmend_goals.dart")
    }
}

impl Codebase {
    pub fn is_goal_support(&self, path: &RelPath) -> bool {
        self.package_of(path)
            .is_some_and(|package| package.goal_support() == *path)
    }

    pub fn is_steps_file(&self, path: &RelPath) -> bool {
        let is_named_so = path
            .as_str()
            .strip_suffix(STEPS_SUFFIX)
            .is_some_and(|suite| suite.ends_with("_test"));
        is_named_so && self.is_test_code(path)
    }

    /// Whether `explore` writes the file. It need not exist.
    pub fn is_goal_file(&self, path: &RelPath) -> bool {
        self.is_goal_support(path) || self.is_steps_file(path)
    }

    /// Whether a suite imports the support file, however indirectly.
    pub fn has_goals(&self, suite: &RelPath) -> bool {
        let support = self.package_of(suite).map(Package::goal_support);
        support.is_some_and(|support| {
            self.exists(&support) && self.closure([suite.clone()]).files.contains(&support)
        })
    }

    /// The suites that Flutter runs only on a device.
    pub fn integration_suites(
        &self,
        package: &Package,
    ) -> impl Iterator<Item = &RelPath> + use<'_> {
        let folder = package.folder.child("integration_test");
        self.paths()
            .filter(move |path| path.is_under(&folder) && path.as_str().ends_with("_test.dart"))
    }
}
