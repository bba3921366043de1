//! `check`: one real run in the user's own folder, explained.

use anyhow::Result;

use super::{Account, Ending, Outcome, Session, schedule};
use crate::{
    diagnose::{self, explain::explain},
    event::Event,
    repair,
    runner::Job,
};

pub async fn check(session: &Session) -> Result<Outcome> {
    let Session {
        project,
        code,
        fleet,
        selected,
        settings,
        ..
    } = session;
    session.emit(Event::running("Running the tests", selected));
    let on_test = &|status| session.emit(Event::TestEnded(status));
    let job = Job {
        root: &project.root,
        patch: &code.patch(),
        only: &[],
        timeout: settings.test_timeout,
        stops_if_broken: false,
        on_test,
    };
    let mut results = fleet.run(selected, job).await?;
    results.retain(|suite, _| selected.contains(suite));

    let mut outcome = Outcome::of_results(&results)?;
    for cause in diagnose::causes(code, &results) {
        let situation = session.situation(code, &cause);
        let mut explanation = explain(situation);
        if let Some(candidate) = explanation
            .is_patchable
            .then(|| repair::candidates(situation))
            .into_iter()
            .flatten()
            .next()
        {
            explanation.text = format!(
                "{} `testmend fix` will try this: {}.",
                candidate.proposal.diagnosis, candidate.proposal.summary
            );
        }
        outcome
            .causes
            .push(Account::new(code, &cause, explanation, Ending::Diagnosed));
    }
    outcome.suites.ran_unpatched = results
        .iter()
        .filter(|(_, result)| result.has_verdict())
        .map(|(suite, _)| suite.clone())
        .collect();
    outcome.suites.not_run.extend(session.left_out(&[]));
    schedule::remember_failures(session, &outcome.causes);
    Ok(outcome)
}
