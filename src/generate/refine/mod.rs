//! One package's drafts on their way to finished tests. Whatever fails a stage is dropped, with the reason.

mod analyze;
mod drafts;
mod endless;
mod observe;
mod vet;

use anyhow::Result;
use itertools::Itertools;

pub use drafts::{Drafts, variant};

use super::{
    account::{Skip, SkipKind, Subject, TestFile},
    draft::{Series, Suite},
    files::blocks_in,
    record,
};
use crate::{
    event::{Event, Reason},
    patch::Patch,
    scan::Confidence,
    syntax::TestBlockKind,
};

/// The patch with the tests that pass. `subjects` learn how many each got, or why none.
pub async fn finish(
    mut drafts: Drafts<'_>,
    subjects: &mut [Subject],
) -> Result<(Patch, Vec<TestFile>)> {
    vet::drop_unsafe(&mut drafts);
    drafts.workspace.emit(Event::TypeCheckingDrafts);
    analyze::drop_what_does_not_compile(&mut drafts).await?;
    for (index, seen) in observe::recordings(&mut drafts).await? {
        record::write_tests(&mut drafts.files, &mut drafts.suites[index], &seen);
    }
    verify(&mut drafts).await?;
    let standing = drafts.standing().into_iter();
    let files = standing.map(|index| account_for(&drafts, &drafts.suites[index], subjects));
    let files = files.collect_vec();
    for series in drafts.suites.iter().flat_map(|suite| &suite.series) {
        let subject = &mut subjects[series.subject];
        subject.skipped = (subject.tests == 0).then(|| skip(&drafts, series));
    }
    Ok((drafts.files.patch(), files))
}

async fn verify(drafts: &mut Drafts<'_>) -> Result<()> {
    let (workspace, lab) = (drafts.workspace, &drafts.workspace.lab);
    for round in 0.. {
        workspace.emit(Event::TidyingTests);
        analyze::polish(drafts).await?;
        let (tree, standing) = (variant(lab, &drafts.files.patch())?, drafts.standing());
        let paths = drafts.paths(&standing);
        let mut failed = lab.results(&tree, &paths, Reason::RunNewTests).await?;
        failed.retain(|_, result| !result.is_green());
        if failed.is_empty() {
            break;
        }
        for (index, path) in standing.into_iter().zip(paths) {
            let Some(result) = failed.get(&path) else {
                continue;
            };
            let dropped = drafts.drop_failures(index, result);
            if dropped == 0 || round >= drafts::MAX_ROUNDS {
                drafts.drop_failed_suite(index, result);
            }
        }
    }
    Ok(())
}

/// Why the subject of `series` got no test.
fn skip(drafts: &Drafts<'_>, series: &Series) -> Skip {
    match (drafts.losses.get(&series.subject), &drafts.advice) {
        (None, _) => {
            SkipKind::NothingToAssert.because("no probe saw a steady result or effect to assert")
        }
        (Some(Skip { kind, reason }), Some(advice))
            if *kind == SkipKind::Fails && series.pumps_app =>
        {
            kind.because(format!("{}. {advice}", reason.trim_end_matches('.')))
        }
        (Some(loss), _) => loss.clone(),
    }
}

fn account_for(drafts: &Drafts<'_>, suite: &Suite, subjects: &mut [Subject]) -> TestFile {
    let [file, harness] = [&suite.path, &drafts.harness].map(|path| drafts.files.source(path));
    let mut tests = 0;
    for test in blocks_in(&file, TestBlockKind::Test) {
        if let Some(series) = test.full_name().and_then(|name| suite.series_of(&name)) {
            subjects[series.subject].tests += 1;
            tests += 1;
        }
    }
    let shared = || harness.top_level();
    let fakes = shared().filter(|own| drafts.workspace.code.is_double(*own));
    let fakes = fakes.map(|fake| fake.name()).collect_vec();
    let used = shared().filter(|own| file.mentions(own.name()));
    let mut names = used.flat_map(|own| own.node().identifiers());
    let confidence = if !suite.repairs.is_empty() {
        Confidence::Low
    } else if names.any(|name| fakes.contains(&name.text())) {
        Confidence::Medium
    } else {
        Confidence::High
    };
    TestFile {
        path: suite.path.clone(),
        source: suite.source.clone(),
        tests,
        confidence,
        repairs: suite.repairs.clone(),
    }
}
