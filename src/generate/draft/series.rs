//! The probes of one suite.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::{
    generate::inputs::{Hints, Input, quoted},
    path::RelPath,
    syntax::{Kind, Node, Type},
};

pub struct Suite {
    pub path: RelPath,
    pub source: RelPath,
    pub series: Vec<Series>,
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
    /// The inputs for each thing that varies, the typical one first.
    pub dimensions: Vec<Vec<Input>>,
    pub cases: Vec<Case>,
    /// The words in the code's own strings, which tell one kind of result from another.
    pub vocabulary: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub enum Form {
    Call {
        /// The written type, or that of its future. `None` if it returns nothing.
        result: Option<Type>,
        is_future: bool,
        is_getter: bool,
        /// Whether its effect comes after it has returned.
        settles: bool,
        /// The exceptions that the code throws on purpose.
        throws: Vec<String>,
    },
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
pub struct Case {
    /// An index into each dimension.
    pub choice: Vec<usize>,
    /// One statement each. Those that hold [`Case::PROBE`] are no part of the finished test.
    pub statements: Vec<String>,
    pub call: String,
}

impl Case {
    /// The prefix of the probe library.
    pub const PROBE: &str = "$probe.";
}

impl Series {
    pub fn calls(&self, function: &str) -> bool {
        let call = format!("{function}(");
        self.cases
            .iter()
            .flat_map(|case| &case.statements)
            .any(|statement| statement.contains(&call))
    }

    pub fn with_vocabulary(self, hints: &Hints<'_>) -> Self {
        let strings = hints
            .nodes
            .iter()
            .flat_map(|it| it.descendants())
            .filter(|it| it.is(Kind::String));
        let fixed = strings.flat_map(|it| it.text_around(it.interpolations()));
        Self {
            vocabulary: fixed.flat_map(words).map(str::to_owned).collect(),
            ..self
        }
    }

    pub fn is_widget(&self) -> bool {
        matches!(self.form, Form::Show { .. } | Form::Gesture)
    }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
}

/// The argument that tells a probe which expressions to read.
pub fn watch_list(expressions: &[String]) -> String {
    format!(
        "{{{}}}",
        expressions
            .iter()
            .map(|it| format!("{}: () => {it}", quoted(it)))
            .format(", ")
    )
}

/// The types of what `nodes` throw on purpose.
pub fn thrown_in(nodes: &[Node<'_>]) -> Vec<String> {
    let thrown = nodes
        .iter()
        .flat_map(|it| it.descendants())
        .filter_map(|node| match node.kind() {
            Kind::Throw => node.calls().next()?.class_name(),
            Kind::Assert => Some("AssertionError"),
            _ => node
                .as_call()
                .filter(|it| it.name().starts_with("check") || it.name() == "parse")
                .map(|it| match it.name() {
                    "parse" => "FormatException",
                    _ => it.class_name().unwrap_or_default(),
                }),
        });
    thrown.unique().map(str::to_owned).collect()
}

impl Suite {
    /// The name of a probe, from which [`Self::place_of`] finds it again.
    pub fn name_of(series: usize, case: usize) -> String {
        format!("#{series}.{case}")
    }

    /// The series and case of the probe with this full name.
    pub fn place_of(&self, name: &str) -> Option<(usize, usize)> {
        let (series, case) = name.rsplit_once('#')?.1.split_once('.')?;
        let (series, case): (usize, usize) = (series.parse().ok()?, case.parse().ok()?);
        self.series
            .get(series)?
            .cases
            .get(case)
            .map(|_| (series, case))
    }

    pub(super) fn probes(&self) -> String {
        let probe = |index: usize, series: &Series, number: usize, case: &Case| {
            let name = quoted(&Self::name_of(index, number));
            let (function, parameter) = if series.is_widget() {
                ("testWidgets", "tester")
            } else {
                ("test", "")
            };
            let named = format!("      {}start({name});\n", Case::PROBE);
            let body = case
                .statements
                .iter()
                .map(|it| format!("      {it}\n"))
                .join("");
            format!("    {function}({name}, ({parameter}) async {{\n{named}{body}    }});\n")
        };
        let mut groups: IndexMap<&str, Vec<String>> = IndexMap::new();
        for (index, series) in self.series.iter().enumerate() {
            let probes = series
                .cases
                .iter()
                .enumerate()
                .map(|(number, case)| probe(index, series, number, case));
            groups.entry(&series.group).or_default().extend(probes);
        }
        groups
            .iter()
            .map(|(name, all)| {
                format!(
                    "  group({}, () {{\n{}  }});\n",
                    quoted(name),
                    all.join("\n")
                )
            })
            .join("\n")
    }
}
