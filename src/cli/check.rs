//! `testmend check`.

use anyhow::Result;

use super::{Context, Exit, options::TestOptions, report_run::remember};
use crate::{
    event::Event,
    mend::{self, Outcome, Session},
    report::outcome::{details, summary},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    tests: TestOptions,
}

pub async fn run(context: &Context, args: Args) -> Result<Exit> {
    let (project, settings) = context.open(args.tests.layer())?;
    let session = Session::open(
        project,
        settings,
        args.tests.selection()?,
        context.progress.events(),
    )?;
    Ok(conclude(
        context,
        &session,
        &mend::check(&session).await?,
        !context.quiet,
    ))
}

/// Prints the outcome of a run and gives its exit code.
pub fn conclude(
    context: &Context,
    session: &Session,
    outcome: &Outcome,
    with_details: bool,
) -> Exit {
    if let Err(error) = remember(&session.project.root, outcome) {
        session.emit(Event::Notice(format!(
            "This run could not be kept for `testmend report`: {error:#}"
        )));
    }
    context.print(outcome, || if with_details { details(outcome) } else { String::new() } + &summary(outcome));
    outcome.into()
}
