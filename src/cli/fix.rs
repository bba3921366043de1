//! `testmend plan` and `testmend fix`.

use std::iter::zip;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::{
    Context, Exit,
    check::conclude,
    options::{ModelOptions, TestOptions},
    patch_file, prompt,
};
use crate::{
    event::Event,
    model::Model,
    plan::{Choice, Plan},
    store::Approval,
    workspace::{Selection, Workspace},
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
    fn open(self, context: &Context) -> Result<Workspace> {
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
        Workspace::open(project, settings, selection, context.progress.events())
    }
}

pub async fn plan(context: &Context, args: PlanArgs) -> Result<Exit> {
    let workspace = args.options.open(context)?;
    let plan = Plan::make(&workspace).await?;
    let (proven, outcome) = plan.prove(&plan.everything(), Approval::Automatic).await?;
    plan.save().await;
    if let Some(file) = args.out.map(|file| context.folder.join(file)) {
        patch_file::write(&workspace, proven.patch(), &file)?;
    }
    Ok(conclude(context, &workspace, &outcome, !context.quiet))
}

pub async fn fix(context: &Context, args: FixArgs) -> Result<Exit> {
    let workspace = args.options.open(context)?;
    let files = workspace.history.uncommitted.paths().count();
    if files > 0 && !workspace.settings.allow_dirty {
        workspace.emit(Event::Uncommitted(files));
    }
    let plan = Plan::make(&workspace).await?;
    let (_, mut proposed) = plan.prove(&plan.everything(), Approval::Automatic).await?;

    let (chosen, approval) = if args.apply || !workspace.settings.approval_required {
        (plan.accepted(), Approval::Automatic)
    } else if !context.json && !proposed.repairs.is_empty() && prompt::has_terminal() {
        context.progress.pause();
        (prompt::choose(&proposed)?, Approval::ByPerson)
    } else {
        (Choice::new(), Approval::Automatic)
    };
    let with_details = !context.quiet && approval == Approval::Automatic;
    if !chosen.is_empty() {
        let (proven, mut outcome) = plan.prove(&chosen, approval).await?;
        if !proven.patch().is_empty() {
            outcome.applied = Some(workspace.apply(&proven, approval)?);
            outcome.status = outcome.status.once_applied();
            return Ok(conclude(context, &workspace, &outcome, with_details));
        }
        // Only the second proof shows that what was chosen needs what was not.
        proposed.causes = outcome.causes;
        for (repair, as_chosen) in zip(&mut proposed.repairs, outcome.repairs) {
            repair.findings = as_chosen.findings;
        }
    }
    plan.save().await;
    Ok(conclude(context, &workspace, &proposed, with_details))
}
