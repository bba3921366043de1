//! Running failing tests once more, with instruments that print what a plain run does not show.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use crate::{
    diagnose::TestId,
    event::Reason,
    lab::{Experiment, Lab, Variant},
    patch::Patch,
};

/// What each of `tests` printed, if it still fails.
pub async fn printed(
    lab: &Lab,
    variant: &Variant,
    instruments: &Patch,
    tests: &[TestId],
) -> Result<BTreeMap<TestId, String>> {
    let suites = Vec::from_iter(tests.iter().map(|test| test.suite.clone()).unique());
    let names = Vec::from_iter(tests.iter().map(|test| test.name.as_str()).unique());
    let tree = variant.instrumented(instruments);
    let experiment = Experiment::afresh(&tree, &suites, &names, Reason::ProbeApp);
    let results = lab.run(experiment).await?.results;
    let of_test = tests.iter().filter_map(|test| {
        let mut failures = results.get(&test.suite)?.failures();
        let own = failures.find(|failure| failure.name == test.name)?;
        Some((test.clone(), own.log.printed.clone()))
    });
    Ok(of_test.collect())
}
