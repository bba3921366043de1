//! From what the probes saw to finished tests: which cases to keep, what they assert and what they are called.

mod assertions;
mod choose;
mod name;
mod probe;
mod value;

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

pub use probe::{NO_LINTS, Probe};
pub use value::Observation;

use self::assertions::Speller;
use super::{
    draft::{Case, Suite},
    files::{Files, lines_of, tests_in},
    inputs::quoted,
};
use crate::{
    patch::Edit,
    wiring::{Import, Writer},
};

/// By series and case.
pub type Observations = BTreeMap<(usize, usize), Observation>;

/// Replaces a suite's probes with tests. Gives the series of each, by its full name.
pub fn write_tests(
    files: &mut Files<'_>,
    suite: &Suite,
    seen: &Observations,
) -> HashMap<String, usize> {
    let (code, file) = (files.original, files.source(&suite.path));
    let blank = crate::syntax::Source::new(suite.path.clone(), "");
    let near = code
        .source(&suite.source)
        .map_or(&blank, |it| code.library_of(it));
    let mut writer = Writer::new(code, &blank).near(near);
    let (mut finished, mut names) = (HashMap::new(), HashMap::new());
    for (index, series) in suite.series.iter().enumerate() {
        let seen = seen
            .range((index, 0)..(index + 1, 0))
            .map(|((_, case), it)| (*case, it))
            .collect_vec();
        let mut speller = Speller {
            writer: &mut writer,
            series,
            seen: &seen,
        };
        let asserted = seen
            .iter()
            .filter_map(|(case, it)| Some((*case, speller.statements(*case, it)?)));
        let mut asserted: HashMap<usize, Vec<String>> = asserted.collect();
        let usable = seen
            .iter()
            .filter(|(case, _)| asserted.contains_key(case))
            .copied()
            .collect_vec();
        for (case, observation) in choose::cases(series, &usable) {
            let name = name::of(series, &series.cases[case], observation, &usable);
            if names
                .insert(format!("{} {name}", series.group), index)
                .is_none()
            {
                finished.insert(
                    (index, case),
                    (name, asserted.remove(&case).unwrap_or_default()),
                );
            }
        }
    }
    let edits = tests_in(&file).into_iter().map(|test| {
        let lines = lines_of(test);
        let kept = test
            .full_name()
            .and_then(|it| suite.place_of(&it))
            .and_then(|it| Some((it, finished.get(&it)?)));
        let text = kept.map(|((series, case), (name, statements))| {
            finish(
                &file.text()[lines.clone()],
                &Suite::name_of(series, case),
                name,
                statements,
            )
        });
        Edit::replace(lines, text.unwrap_or_default())
    });
    files.edit(&suite.path, edits.collect_vec());
    files.tidy(&suite.path);
    let imports: Vec<(Import, String)> = writer.imports().cloned().collect();
    files.import(&suite.path, &imports);
    names
}

/// A probe's text, with whatever a rule added to it, as a test.
fn finish(probe: &str, probe_name: &str, name: &str, assertions: &[String]) -> String {
    let lines = probe.lines().collect_vec();
    let last = lines.iter().rposition(|line| line.contains(Case::PROBE));
    let mut body = String::new();
    for (index, line) in lines.iter().enumerate().skip(1) {
        if Some(index) == last {
            let gap = if body.is_empty() { "" } else { "\n" };
            body += &format!(
                "{gap}{}",
                assertions
                    .iter()
                    .map(|it| format!("      {it}\n"))
                    .format("")
            );
        } else if !line.contains(Case::PROBE) {
            body += &format!("{line}\n");
        }
    }
    // A notifier is read from its container even for a test that only looks at the state.
    let is_unused = |line: &&str| {
        let declared = line
            .trim_start()
            .strip_prefix("final ")
            .and_then(|it| it.split_once(" = container.read("));
        declared.is_some_and(|(variable, _)| !body.contains(&format!("{variable}.")))
    };
    let body = body
        .split_inclusive('\n')
        .filter(|line| !is_unused(line))
        .join("");
    let head = if body.contains("await ") {
        lines[0].to_owned()
    } else {
        lines[0].replace(" async {", " {")
    };
    format!(
        "{}\n{body}",
        head.replacen(&quoted(probe_name), &quoted(name), 1)
    )
}
