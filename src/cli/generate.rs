//! `testmend generate`.

use std::num::NonZeroU64;

use anyhow::{Context as _, Result};
use camino::Utf8PathBuf;

use super::{Context, Exit, options::milliseconds, prompt};
use crate::{
    generate::{self, NewTests, Options},
    path::RelPath,
    platform::canonical,
    project::config::Layer,
    report::{
        self,
        generate::{details, summary},
    },
    store::Approval,
};

#[derive(clap::Args)]
pub struct Args {
    /// Sources or folders to test [default: every untested source]
    #[arg(value_name = "PATH")]
    paths: Vec<Utf8PathBuf>,
    /// Write the tests without asking
    #[arg(short = 'y', long, visible_alias = "yes")]
    apply: bool,
    /// Also rewrite the marked regions of files that were generated before
    #[arg(long)]
    force: bool,
    /// End a test run after this long [default: 180, and 15 for each suite]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<NonZeroU64>,
}

pub async fn run(context: &Context, args: Args, is_verbose: bool) -> Result<Exit> {
    let test_timeout_ms = args.timeout.map(milliseconds);
    let (project, settings) = context.open(Layer {
        test_timeout_ms,
        ..Layer::default()
    })?;
    let inside = |path: &Utf8PathBuf| {
        let found =
            canonical(&context.folder.join(path)).with_context(|| format!("cannot open {path}"))?;
        RelPath::under(&project.root, &found)
            .with_context(|| format!("{path} lies outside the project"))
    };
    let options = Options {
        paths: args.paths.iter().map(inside).collect::<Result<_>>()?,
        force: args.force,
    };
    let mut is_wanted = args.apply || !settings.approval_required;
    let (mut generation, new_tests) =
        generate::run(project, settings, &options, context.progress.events()).await?;

    let asks = new_tests.is_some() && !is_wanted && !context.json && prompt::has_terminal();
    if asks {
        context.progress.pause();
        report::print(&details(&generation, is_verbose));
        is_wanted = prompt::confirm(&format!("Write {}?", generation.what()))?;
    }
    if let Some(NewTests { workspace, proven }) = new_tests.as_ref().filter(|_| is_wanted) {
        generation.applied = Some(workspace.apply(
            proven,
            if asks {
                Approval::ByPerson
            } else {
                Approval::Automatic
            },
        )?);
    }
    let shown = if context.quiet || asks {
        String::new()
    } else {
        details(&generation, is_verbose)
    };
    context.print(&generation, || shown + &summary(&generation));
    Ok(if new_tests.is_some() && !is_wanted {
        Exit::NotApplied
    } else {
        Exit::Done
    })
}
