//! package:test's JSON reporter protocol, which Flutter uses too.

use serde::Deserialize;

use crate::runner::json;

/// Ids last for one run.
pub type Id = u64;

#[derive(Debug, Deserialize)]
#[serde(
    tag = "type",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Message {
    Start,
    Suite {
        suite: Suite,
    },
    Group {
        group: Group,
    },
    TestStart {
        test: Test,
        time: u64,
    },
    Print {
        #[serde(rename = "testID")]
        test: Id,
        message: String,
    },
    Error {
        #[serde(rename = "testID")]
        test: Id,
        error: String,
        stack_trace: String,
    },
    TestDone {
        #[serde(rename = "testID")]
        test: Id,
        result: String,
        #[serde(default)]
        skipped: bool,
        /// True for a step around the tests that passed.
        hidden: Option<bool>,
        time: u64,
    },
    Done {
        /// Null when the runner was closed early.
        success: Option<bool>,
    },
    #[serde(other)]
    Other,
}

#[derive(Debug, Deserialize)]
pub struct Suite {
    pub id: Id,
    pub path: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Group {
    pub id: Option<Id>,
    pub name: Option<String>,
    #[serde(rename = "suiteID")]
    pub suite: Id,
    #[serde(rename = "parentID")]
    pub parent: Option<Id>,
    #[serde(rename = "testCount")]
    pub test_count: usize,
}

#[derive(Debug, Deserialize)]
pub struct Test {
    pub id: Id,
    pub name: String,
    #[serde(rename = "suiteID")]
    pub suite: Id,
    #[serde(rename = "groupIDs")]
    pub groups: Vec<Id>,
    /// The file that declares it, which for a widget test is one of Flutter's.
    pub url: Option<String>,
    pub line: Option<usize>,
    pub column: Option<usize>,
    /// The place in the suite's own file, when `line` is inside a helper such as `testWidgets`.
    pub root_line: Option<usize>,
    pub root_column: Option<usize>,
}

impl Message {
    /// Finds the event on a line, even behind text that a test wrote without a line ending.
    pub fn parse(line: &str) -> Option<Self> {
        Self::with_prefix(line).map(|(_, event)| event)
    }

    /// The event on a line, and the text before it.
    pub fn with_prefix(line: &str) -> Option<(&str, Self)> {
        let mut starts = line.match_indices("{\"").map(|(start, _)| start).take(8);
        starts.find_map(|start| Some((&line[..start], json::parse(&line[start..])?)))
    }
}
