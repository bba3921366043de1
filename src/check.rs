//! `check`: one real run in the user's own folder, explained.

use anyhow::Result;

use crate::{
    culprit,
    diagnose::{self, explain::explain},
    event::{Event, Reason},
    outcome::{Attribution, CauseEnding, CauseOutcome, Outcome, last_failures},
    repair::{self, Proposal},
    runner::Job,
    workspace::Workspace,
};

pub async fn check(workspace: &Workspace) -> Result<Outcome> {
    let Workspace {
        project,
        code,
        runners,
        selected,
        settings,
        history,
        ..
    } = workspace;
    workspace.emit(Event::running(Reason::FindFailures, selected));
    let on_test = &|status| workspace.emit(Event::TestEnded(status));
    let job = Job {
        root: &project.root,
        patch: &code.patch(),
        only: &[],
        timeout: settings.test_timeout,
        stops_if_broken: false,
        on_test,
    };
    let mut results = runners.run(selected, job).await?;
    results.retain(|suite, _| selected.contains(suite));

    let mut outcome = Outcome::of_results(&results)?;
    for cause in diagnose::causes(code, &results) {
        let situation = workspace.situation(code, &cause);
        let mut explanation = explain(situation);
        if explanation.is_patchable
            && let Some(candidate) = repair::candidates(situation).into_iter().next()
        {
            let Proposal {
                diagnosis, summary, ..
            } = candidate.proposal;
            explanation.text = match repair::runtime::is_guess(candidate.rule) {
                true => format!(
                    "{} `testmend fix` will try a guess: {summary}.",
                    explanation.text
                ),
                false => format!("{diagnosis} `testmend fix` will try this: {summary}."),
            };
        }
        let culprits = culprit::evident(code, history, &cause);
        let attribution = history
            .bases
            .first()
            .map(|base| Attribution::showing(&base.change, &culprits));
        outcome.causes.push(CauseOutcome {
            attribution: attribution.unwrap_or_default(),
            ..CauseOutcome::new(code, &cause, explanation, CauseEnding::Diagnosed)
        });
    }
    outcome.suites.ran_unpatched = results
        .iter()
        .filter(|(_, result)| result.has_verdict())
        .map(|(suite, _)| suite.clone())
        .collect();
    outcome.suites.not_run.extend(workspace.left_out(&[]));
    last_failures::remember(&project.root, &outcome.causes);
    Ok(outcome)
}
