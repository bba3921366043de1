//! New steps for goals whose saved ones no longer work.

use anyhow::Result;
use itertools::Itertools;

use super::expedition;
use crate::{
    diagnose::Cause,
    explore::{self, Findings, GoalOutcome, Purpose},
    mend::{
        Account, Ending, Mender, Repair,
        chain::{SearchState, Step},
        triage,
    },
    model::Connection,
    patch::Origin,
};

/// A goal that was never explored is left to `explore`, since its actions really happen.
pub fn can_heal(cause: &Cause) -> bool {
    cause
        .first()
        .missed_goal()
        .is_some_and(|missed| missed.has_steps())
}

impl Mender<'_> {
    /// Repairs or closes each of `causes`, all of which [`can_heal`].
    pub(in crate::mend) async fn heal(&mut self, causes: Vec<Cause>) -> Result<()> {
        self.flaky.extend(
            triage::find_flaky(self.lab, &self.variant, &causes.iter().collect_vec()).await?,
        );
        let causes = causes
            .into_iter()
            .filter_map(|cause| cause.without(&self.flaky))
            .collect_vec();
        if causes.is_empty() {
            return Ok(());
        }
        self.connect().await;
        let model = match &self.connection {
            Some(Connection::Ready(model)) => Some(model),
            _ => None,
        };
        let tests = causes
            .iter()
            .flat_map(|cause| &cause.failures)
            .map(|failure| failure.test.clone())
            .collect_vec();
        let (findings, cleared) =
            expedition(self.session, self.lab, &self.toolbox, model, Purpose::Heal)
                .run(&self.variant, &tests)
                .await?;

        let is_banned = self.setbacks.banned.contains(cleared.patch());
        let solved = explore::solved(&findings)
            .filter(|_| !is_banned && !cleared.patch().is_empty())
            .collect_vec();
        let gained = solved.iter().map(|(test, _)| (*test).clone()).collect();
        let (mut accounts, mut signatures) = (Vec::new(), Vec::new());
        for cause in &causes {
            let left = cause.clone().without(&gained);
            if left
                .as_ref()
                .is_none_or(|left| left.failures.len() < cause.failures.len())
            {
                let mut account = Account::new(
                    self.variant.code(),
                    cause,
                    self.explain(cause),
                    Ending::Repaired,
                );
                account.explanation = cause
                    .first()
                    .missed_goal()
                    .map(|missed| missed.to_string())
                    .unwrap_or_default();
                account.tests.retain(|test| gained.contains(test));
                accounts.push(account);
                signatures.push(self.signature(cause));
            }
            if let Some(left) = left {
                let note = self
                    .setbacks
                    .notes
                    .remove(&self.signature(&left))
                    .or_else(|| why_not(&findings, &left));
                self.close(&left, self.explain(&left), note);
            }
        }
        if !accounts.is_empty() {
            let new = solved
                .iter()
                .flat_map(|(_, goals)| *goals)
                .filter(|goal| goal.ending == explore::Ending::Found);
            let names = new
                .filter_map(|goal| goal.goal.as_ref())
                .map(|goal| format!("\"{goal}\""))
                .join(", ");
            self.variant = self
                .variant
                .with(&cleared)
                .expect("the patch was made for this variant");
            let step = Step {
                origin: Origin::Explore,
                diagnosis: accounts[0].explanation.clone(),
                summary: format!("Save new steps for {names}"),
                cleared,
                is_for_compile_error: false,
            };
            let search = SearchState {
                signatures,
                ..SearchState::default()
            };
            self.repairs.push(Repair {
                steps: vec![step],
                causes: accounts,
                gained,
                search,
            });
        }
        Ok(())
    }
}

fn why_not(findings: &Findings, cause: &Cause) -> Option<String> {
    let GoalOutcome {
        ending,
        actions,
        notes,
        ..
    } = findings.get(&cause.first().test)?.last()?;
    Some(format!(
        "Exploring again took {actions} actions and ended in \"{ending}\". {}",
        notes.join(" ")
    ))
}
