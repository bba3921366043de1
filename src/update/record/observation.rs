//! What the Dart library reports: one line of JSON for each run of an assertion or a finder.

use indexmap::IndexMap;
use serde::Deserialize;

use crate::{diagnose::TestId, probe::Value};

#[derive(Debug, Deserialize)]
pub struct Observation {
    pub test: String,
    /// As the runner knows it.
    suite: Option<String>,
    pub place: usize,
    /// The places of the loops and helpers' calls that led there, innermost first, each with its round.
    pub trail: Vec<(usize, usize)>,
    pub seen: Seen,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Seen {
    Comparison(Option<Difference>),
    Verification {
        /// By position or label.
        arguments: Differences,
        times: Option<Difference>,
    },
    /// The mock got no call of the verified method, but one of the method that the change calls in its place.
    Substitute {
        method: String,
        /// By position or label.
        arguments: IndexMap<String, Value>,
    },
    Search {
        operands: Vec<Value>,
        result: Search,
    },
    /// A mock has answered with null, or with the error for a missing stub. This has no place.
    Unstubbed {
        class: String,
        member: String,
    },
}

/// How a finder fared.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Search {
    Found,
    /// It found nothing, and that may be what the test wants.
    Absent,
    /// It had to find something, and nothing has taken the place of that.
    Missed,
    Replaced {
        operand: usize,
        difference: Box<Difference>,
        /// Whether only the likeness of two texts speaks for it.
        is_guess: bool,
    },
}

/// `None` stands for a part that is as expected.
pub type Differences = IndexMap<String, Option<Difference>>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Difference {
    /// For a matcher, the list of its operands, if those are known.
    pub old: Value,
    pub new: Value,
    pub ending: Ending,
    pub parts: Option<Parts>,
    /// What `toString` gives for the old and the new object, if they are of one class.
    pub descriptions: Option<[String; 2]>,
    /// Between what two texts of JSON stand for.
    pub decoded: Option<Box<Difference>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    #[default]
    Value,
    Threw,
    /// With a value, where the test expects a throw.
    Returned,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Parts {
    /// Of a matcher. Those of `having` are its receiver and its matcher.
    Operands(Vec<Option<Difference>>),
    /// Of two objects of one class.
    Fields(Differences),
    /// The elements or entries that a collection should have.
    Items(Vec<Item>),
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Item {
    /// The index of the expected one that this is, or has become.
    pub from: Option<usize>,
    /// An entry's key, if that is new.
    pub key: Option<Value>,
    pub value: Value,
    pub difference: Option<Difference>,
}

impl Observation {
    pub fn is_of(&self, test: &TestId) -> bool {
        let is_suite = |path: &String| {
            let path = path.replace('\\', "/");
            let own = test.suite.as_str();
            path.ends_with(own) || own.ends_with(path.trim_start_matches("./"))
        };
        self.test == test.name && self.suite.as_ref().is_none_or(is_suite)
    }
}

impl Difference {
    pub fn between(old: Value, new: Value) -> Self {
        Self {
            old,
            new,
            ..Self::default()
        }
    }

    /// `None` if the two are the same.
    pub fn if_any(old: Value, new: Value) -> Option<Self> {
        (old != new).then(|| Self::between(old, new))
    }
}
