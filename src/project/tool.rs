//! What runs a package's tests.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Dart,
    Flutter,
    Node,
    /// Whatever `customTestCommand` names.
    Other,
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Dart => "dart",
            Self::Flutter => "flutter",
            Self::Node => "node",
            Self::Other => "other",
        })
    }
}
