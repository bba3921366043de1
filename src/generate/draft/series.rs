//! The probes of one suite.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use itertools::Itertools;

use crate::{
    path::RelPath,
    probe::{
        Hints, Input,
        grid::{self, Dimensions},
        recorder,
    },
    semantic::value::quoted,
    syntax::{Kind, Type},
};

/// Lets what a call has set going happen.
pub const SETTLE: &str = "await Future<void>.delayed(Duration.zero);";

/// The index of a series in its suite, and that of a case in the series.
pub type Place = (usize, usize);

#[derive(Default)]
pub struct Suite {
    pub path: RelPath,
    pub source: RelPath,
    pub series: Vec<Series>,
    /// Once its probes have become tests, the series of each by its full name.
    pub tests: HashMap<String, usize>,
    /// The rules that mended it.
    pub repairs: Vec<String>,
}

/// The probes that do one thing, each with other inputs.
#[derive(Default)]
pub struct Series {
    /// An index into the list of subjects.
    pub subject: usize,
    pub group: String,
    /// How each test's name starts, such as "add" or "tapping Save".
    pub doing: String,
    pub form: Form,
    pub dimensions: Dimensions,
    pub cases: Vec<Case>,
    pub watched: Watched,
    /// Whether it shows a widget through the harness's `pumpApp`.
    pub pumps_app: bool,
    /// The words in the code's own strings, which tell one kind of result from another.
    pub vocabulary: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub enum Form {
    Call(Callee),
    /// What a new object holds.
    #[default]
    Start,
    /// What a widget shows.
    Show {
        /// The texts that it builds whatever happens.
        steady: Vec<String>,
        is_chancy: bool,
    },
    /// What a gesture changes.
    Gesture,
}

#[derive(Clone, Debug, Default)]
pub struct Callee {
    /// The written type, or that of its future. `None` if it returns nothing.
    pub result: Option<Type>,
    pub is_future: bool,
    pub is_getter: bool,
    /// Whether its effect comes after it has returned.
    pub settles: bool,
    /// The exceptions that the code throws on purpose.
    pub throws: Vec<String>,
}

/// The expressions that probes read, each with what it tells.
pub type Watched = IndexMap<String, Aspect>;

#[derive(Clone, Debug)]
pub enum Aspect {
    /// How many widgets there are of this description.
    Widgets(String),
    /// The calls of this callback.
    Calls(String),
    Property(String),
    /// Whether a button is.
    Enabled,
    Notifications,
}

#[derive(Clone, Debug, Default)]
pub struct Case {
    /// An index into each dimension.
    pub choice: Vec<usize>,
    /// Those of the [`recorder`] are no part of the finished test.
    pub statements: Vec<String>,
    pub call: String,
}

impl Series {
    pub fn new(group: &str, doing: &str, form: Form, hints: &Hints<'_>) -> Self {
        let strings = hints.descendants().filter(|node| node.is(Kind::String));
        let fixed = strings.flat_map(|string| string.text_around(string.interpolations()));
        Self {
            group: group.to_owned(),
            doing: doing.to_owned(),
            form,
            vocabulary: fixed.flat_map(words).map_into().collect(),
            ..Self::default()
        }
    }

    /// Adds up to `budget` cases. `spell` gives the statements and the call for one input of each dimension.
    pub fn fill(&mut self, budget: usize, spell: impl Fn(&[&Input]) -> (Vec<String>, String)) {
        for choice in grid::choices(&self.dimensions, budget) {
            let (statements, call) = spell(&grid::chosen(&self.dimensions, &choice));
            self.cases.push(Case {
                choice,
                statements,
                call,
            });
        }
    }

    pub fn inputs(&self, case: usize) -> Vec<&Input> {
        grid::chosen(&self.dimensions, &self.cases[case].choice)
    }

    pub fn is_widget(&self) -> bool {
        matches!(self.form, Form::Show { .. } | Form::Gesture)
    }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
}

impl Suite {
    /// The place of the probe with this name, as a runner or the recorder reports it.
    pub fn place_of(&self, name: &str) -> Option<Place> {
        let (series, case) = name.rsplit_once('#')?.1.split_once('.')?;
        let (series, case): Place = (series.parse().ok()?, case.parse().ok()?);
        (case < self.series.get(series)?.cases.len()).then_some((series, case))
    }

    /// The series of the probe or test with this full name.
    pub fn series_of(&self, name: &str) -> Option<&Series> {
        let index = self.tests.get(name).copied();
        Some(&self.series[index.or_else(|| Some(self.place_of(name)?.0))?])
    }

    pub(super) fn probes(&self) -> String {
        let mut groups: IndexMap<&str, Vec<String>> = IndexMap::new();
        for (index, series) in self.series.iter().enumerate() {
            let (function, parameter) = match series.is_widget() {
                true => ("testWidgets", "tester"),
                false => ("test", ""),
            };
            for (number, case) in series.cases.iter().enumerate() {
                let name = format!("#{index}.{number}");
                let (start, body) = (recorder::start(&name), case.statements.join("\n      "));
                let head = format!("{function}('{name}', ({parameter}) async {{");
                let probe = format!("    {head}\n      {start}\n      {body}\n    }});\n");
                groups.entry(&series.group).or_default().push(probe);
            }
        }
        let group = |(name, probes): (&str, Vec<String>)| {
            let (name, probes) = (quoted(name), probes.join("\n"));
            format!("  group({name}, () {{\n{probes}  }});\n")
        };
        groups.into_iter().map(group).join("\n")
    }
}
