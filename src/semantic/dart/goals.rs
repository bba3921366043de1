//! Where the files of goal tests lie.

use crate::{path::RelPath, project::Package};

/// `cart_test.dart` has its steps in `cart_test.steps.dart`.
pub const STEPS_SUFFIX: &str = ".steps.dart";

impl Package {
    /// The file that declares `reachGoal`. It need not exist.
    pub fn goal_support(&self) -> RelPath {
        self.folder.child("test/testmend_goals.dart")
    }

    /// The folder of the suites that Flutter runs only on a device.
    pub fn integration_tests(&self) -> RelPath {
        self.folder.child("integration_test")
    }
}
