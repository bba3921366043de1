//! From what the probes saw to finished tests: which cases to keep, what they assert and what they are called.

mod assertions;
mod choose;
mod name;

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::{
    draft::{Place, Suite},
    files::{Files, blocks_in, lines_of},
};
use crate::{
    patch::Edit,
    probe::{Recording, recorder},
    semantic::value::{Writer, quoted},
    syntax::{Node, Source, TestBlock, TestBlockKind},
};

pub type Recordings = BTreeMap<Place, Recording>;

/// Replaces a suite's probes with tests.
pub fn write_tests(files: &mut Files<'_>, suite: &mut Suite, recordings: &Recordings) {
    let (code, blank) = (files.original, Source::new(suite.path.clone(), ""));
    let near = code.library_of(code.source(&suite.source).unwrap_or(&blank));
    let mut writer = Writer::new(code, &blank).near(near);
    let mut finished = HashMap::new();
    for (index, series) in suite.series.iter().enumerate() {
        let own = recordings.range((index, 0)..(index + 1, 0));
        let mut all = own.map(|((_, case), seen)| (*case, seen)).collect_vec();
        let asserted = all.iter().filter_map(|&(case, seen)| {
            let statements = assertions::of(&mut writer, series, (case, seen), &all)?;
            Some((case, statements))
        });
        let asserted: HashMap<_, _> = asserted.collect();
        all.retain(|(case, _)| asserted.contains_key(case));
        for (case, seen) in choose::cases(series, &all) {
            let name = name::of(series, case, seen, all[0].1);
            let full_name = format!("{} {name}", series.group);
            if suite.tests.insert(full_name, index).is_none() {
                finished.insert((index, case), (name, asserted[&case].clone()));
            }
        }
    }
    let path = &suite.path;
    let ending = |probe: TestBlock<'_>| finished.get(&suite.place_of(&probe.full_name()?)?);
    files.retain_tests(path, |probe| ending(probe).is_some());
    rewrite(files, suite, |probe| {
        let (name, assertions) = ending(probe)?;
        as_test(probe, name, assertions)
    });
    rewrite(files, suite, needless_parts);
    files.import(path, writer.imports());
}

fn rewrite(
    files: &mut Files<'_>,
    suite: &Suite,
    edits: impl Fn(TestBlock<'_>) -> Option<Vec<Edit>>,
) {
    let file = files.source(&suite.path);
    let tests = blocks_in(&file, TestBlockKind::Test).into_iter();
    files.edit(&suite.path, tests.filter_map(edits).flatten());
}

/// Puts `assertions` in the place of a probe's reporting. Whatever a rule has added to it stays.
fn as_test(probe: TestBlock<'_>, name: &str, assertions: &[String]) -> Option<Vec<Edit>> {
    let mut reporting = recorder::statements_in(probe.call.node());
    let first = probe
        .callback()?
        .block()?
        .children()
        .find(|one| !reporting.contains(one));
    let last = reporting.pop()?;
    let has_set_up = first.is_some_and(|first| first.range().start < last.range().start);
    let gap = if has_set_up { "\n" } else { "" };
    let ending = format!("{gap}      {}\n", assertions.join("\n      "));
    let mut edits = Vec::from_iter(reporting.into_iter().map(lines_of).map(Edit::delete));
    edits.push(Edit::replace(lines_of(last), ending));
    let title = probe.call.positional(0)?;
    edits.push(Edit::replace(title.range(), quoted(name)));
    Some(edits)
}

/// Removes an `async` with no `await`, and the notifier that a test of its state has read in vain.
fn needless_parts(test: TestBlock<'_>) -> Option<Vec<Edit>> {
    let callback = test.callback()?;
    let (body, block) = (callback.body(), callback.block()?);
    let unused = block.declarations().filter(|local| {
        let call = local.value().and_then(Node::as_call);
        let mut uses = block
            .identifiers()
            .filter(|name| name.is_bare_name() && !name.is_declared_here());
        call.is_some_and(|call| call.names() == ["container", "read"])
            && uses.all(|name| name.text() != local.name())
    });
    let mut needless = unused.map(|local| lines_of(local.node())).collect_vec();
    if !body.has_word("await") {
        needless.push(body.range().start..block.range().start);
    }
    Some(needless.into_iter().map(Edit::delete).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{patch::splice, testing::dart};

    fn edited(text: &str, edits: impl Fn(TestBlock<'_>) -> Option<Vec<Edit>>) -> String {
        let file = dart(text);
        let test = file.root().unwrap().test_blocks().next().unwrap();
        splice(text, edits(test).unwrap()).unwrap()
    }

    #[test]
    fn a_test_keeps_what_a_rule_added_and_texts_that_look_like_code() {
        let probe = "main() {
    test('#0.0', () async {
      $probe.start('#0.0');
      final notes = container.read(provider.notifier);
      addedByRule(r'await $probe.notes.');
      await $probe.call(() => f(), {}, false);
    });\n}";
        let assertions = ["expect(f().notes, 1);".to_owned()];
        let test = edited(probe, |probe| as_test(probe, "works", &assertions));
        let expected = "main() {
    test('works', () {
      addedByRule(r'await $probe.notes.');

      expect(f().notes, 1);
    });\n}";
        assert_eq!(edited(&test, needless_parts), expected);
    }
}
