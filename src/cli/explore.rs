//! `testmend explore`.

use anyhow::Result;

use super::{
    Context, Exit,
    options::{ModelOptions, TestOptions},
    prompt,
};
use crate::{
    explore::{self, Exploration},
    model::Model,
    outcome::State,
    project::{Project, config::Settings},
    report::{
        self,
        explore::{details, initialised, summary},
    },
    store::{Approval, Store},
    workspace::Workspace,
};

#[derive(clap::Args)]
pub struct Args {
    /// Write test/testmend_goals.dart, which declares `reachGoal`
    #[arg(long, conflicts_with = "again")]
    init: bool,
    /// Ignore the saved steps and evidence, and look for new ones
    #[arg(long)]
    again: bool,
    /// Save the steps without asking
    #[arg(short = 'y', long, visible_alias = "yes")]
    apply: bool,
    #[command(flatten)]
    tests: TestOptions,
    #[command(flatten)]
    model: ModelOptions,
}

pub async fn run(context: &Context, args: Args) -> Result<Exit> {
    let (project, settings) = context.open(args.model.over(args.tests.layer()))?;
    if args.init {
        return init(context, &project, &settings).await;
    }
    Model::check_settings(&settings)?;
    let workspace = Workspace::open(
        project,
        settings,
        args.tests.selection()?,
        context.progress.events(),
    )?;
    let (proven, mut exploration) = explore::explore(&workspace, args.again).await?;

    let has_patch = !proven.patch().is_empty();
    let is_unattended = args.apply || !workspace.settings.approval_required;
    let asks = has_patch && !is_unattended && !context.json && prompt::has_terminal();
    if asks {
        context.progress.pause();
        report::print(&details(&exploration));
    }
    if has_patch && (is_unattended || (asks && prompt::confirm("Save these steps?")?)) {
        let approval = if asks {
            Approval::ByPerson
        } else {
            Approval::Automatic
        };
        exploration.applied = Some(workspace.apply(&proven, approval)?);
        exploration.status = exploration.status.once_applied();
    }
    let with_details = !context.quiet && !asks;
    context.print(
        &exploration,
        || if with_details { details(&exploration) } else { String::new() } + &summary(&exploration),
    );
    Ok(exploration.status.into())
}

async fn init(context: &Context, project: &Project, settings: &Settings) -> Result<Exit> {
    let (file, proven) = explore::init(project, settings).await?;
    let mut exploration = Exploration {
        status: State::Green,
        ..Exploration::default()
    };
    if let Some(proven) = proven {
        exploration.applied =
            Some(Store::open(&project.root)?.apply(&proven, Approval::Automatic)?);
        (exploration.diff, exploration.files) = (proven.patch().unified_diff(), vec![file.clone()]);
    }
    context.print(&exploration, || {
        initialised(&file, exploration.applied.is_some())
    });
    Ok(Exit::Done)
}
