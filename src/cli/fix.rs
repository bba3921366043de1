//! `testmend plan` and `testmend fix`.

use std::iter::{repeat_n, zip};

use anyhow::Result;
use camino::Utf8PathBuf;
use itertools::Itertools;

use super::{
    Context, Exit,
    check::conclude,
    options::{ModelOptions, TestOptions},
    patch_file, prompt,
};
use crate::{
    event::{Event, counted},
    mend::{Ending, Outcome, Plan, Planner, Selection, Session, State},
    model::Model,
    trial::Proven,
};

#[derive(clap::Args)]
struct RepairOptions {
    /// Start from results that `--reporter json` wrote, in CI for instance, instead of running every suite
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = "Tests")]
    from: Vec<Utf8PathBuf>,
    #[command(flatten)]
    tests: TestOptions,
    #[command(flatten)]
    model: ModelOptions,
}

#[derive(clap::Args)]
pub struct PlanArgs {
    /// Save the patch for `git apply`
    #[arg(long, value_name = "FILE")]
    out: Option<Utf8PathBuf>,
    #[command(flatten)]
    options: RepairOptions,
}

#[derive(clap::Args)]
pub struct FixArgs {
    /// Apply what the guard accepts without asking
    #[arg(short = 'y', long, visible_alias = "yes")]
    apply: bool,
    #[command(flatten)]
    options: RepairOptions,
}

impl RepairOptions {
    fn open(self, context: &Context) -> Result<Session> {
        let (project, settings) = context.open(self.model.over(self.tests.layer()))?;
        Model::check_settings(&settings)?;
        let selection = Selection {
            imported: self
                .from
                .iter()
                .map(|file| context.folder.join(file))
                .collect(),
            ..self.tests.selection()?
        };
        Session::open(project, settings, selection, context.progress.events())
    }
}

pub async fn plan(context: &Context, args: PlanArgs) -> Result<Exit> {
    let session = args.options.open(context)?;
    let planner = Planner::open(&session)?;
    let plan = planner.plan().await?;
    let (proven, outcome) = planner
        .prove(&plan, &vec![true; plan.repairs.len()])
        .await?;
    planner.save(&plan).await;
    if let Some(file) = args.out.map(|file| context.folder.join(file)) {
        patch_file::write(&session, proven.patch(), &file)?;
    }
    Ok(conclude(context, &session, &outcome, !context.quiet))
}

pub async fn fix(context: &Context, args: FixArgs) -> Result<Exit> {
    let session = args.options.open(context)?;
    warn_if_dirty(&session);
    let planner = Planner::open(&session)?;
    let plan = planner.plan().await?;
    let (_, mut proposed) = planner
        .prove(&plan, &vec![true; plan.repairs.len()])
        .await?;

    let is_unattended = args.apply || !session.settings.approval_required;
    let asks =
        !is_unattended && !context.json && !plan.repairs.is_empty() && prompt::has_terminal();
    let wanted = if asks {
        context.progress.pause();
        prompt::choose(&proposed).await?
    } else {
        proposed
            .repairs
            .iter()
            .map(|repair| is_unattended && repair.findings.is_empty())
            .collect()
    };

    let chosen = if wanted.contains(&true) {
        Some(planner.prove(&plan, &wanted).await?)
    } else {
        None
    };
    let outcome = match chosen {
        Some((proven, outcome)) if !proven.patch().is_empty() => {
            apply(&session, &plan, &proven, outcome)?
        }
        fruitless => {
            // Only the second proof shows that what was chosen needs what was not.
            if let Some((_, outcome)) = fruitless {
                proposed.causes = outcome.causes;
                zip(&mut proposed.repairs, outcome.repairs)
                    .for_each(|(repair, it)| repair.findings = it.findings);
            }
            planner.save(&plan).await;
            proposed
        }
    };
    Ok(conclude(
        context,
        &session,
        &outcome,
        !context.quiet && !asks,
    ))
}

fn apply(session: &Session, plan: &Plan, proven: &Proven, mut outcome: Outcome) -> Result<Outcome> {
    let included = plan
        .repairs
        .iter()
        .zip(&outcome.repairs)
        .filter(|(_, summary)| summary.included);
    outcome.applied =
        Some(session.apply(proven, title(included.map(|(repair, _)| repair.summary())))?);
    if outcome.status == State::Repairable {
        outcome.status = State::Repaired;
    }
    // The causes come in the order of their repairs. One that a person approved no longer needs review.
    let applied = zip(&plan.repairs, &outcome.repairs)
        .flat_map(|(repair, it)| repeat_n(it.included, repair.causes.len()));
    for (cause, _) in zip(&mut outcome.causes, applied).filter(|(_, is_applied)| *is_applied) {
        cause.ending = Ending::Repaired;
    }
    Ok(outcome)
}

/// What `rollback` calls the change: one line, however many repairs it holds.
fn title(summaries: impl Iterator<Item = String>) -> String {
    let mut summaries = summaries.unique();
    let first = summaries.next().unwrap_or_default();
    match summaries.count() {
        0 => first,
        more => format!("{first} (and {})", counted(more, "more repair")),
    }
}

fn warn_if_dirty(session: &Session) {
    let changed = session.history.uncommitted.paths().count();
    if changed > 0 && !session.settings.allow_dirty {
        session.emit(Event::Notice(format!(
            "You have uncommitted changes in {}, so a repair will be mixed with them in `git diff`. `--allow-dirty` silences this.",
            counted(changed, "file")
        )));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_names_one_repair_and_counts_the_rest() {
        let of = |summaries: &[&str]| title(summaries.iter().map(ToString::to_string));
        assert_eq!(
            [of(&["Add a"]), of(&["Add a", "Add b", "Add c"])],
            ["Add a", "Add a (and 2 more repairs)"]
        );
    }
}
