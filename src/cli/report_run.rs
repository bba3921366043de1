//! `testmend report`.

use anyhow::{Context as _, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::{Context, Exit};
use crate::{
    cache::Cache,
    mask::mask_strings,
    outcome::{Outcome, Record},
    project::Project,
    report::{self, junit, markdown},
};

const LATEST: &str = "last-run.json";

#[derive(clap::Args)]
pub struct Args {
    /// Markdown fits a pull request
    #[arg(long, default_value = "markdown", conflicts_with = "json")]
    format: Format,
    /// Write it to FILE instead of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<Utf8PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "md")]
    Markdown,
    Json,
    #[value(alias = "xml")]
    Junit,
}

/// Secrets are masked now, since a later command may not know the same ones.
pub fn remember(root: &Utf8Path, outcome: &Outcome) -> Result<()> {
    let cache = Cache::of(root)?;
    // If the write fails, no older run may pass for this one.
    cache.forget(LATEST);
    cache.write(LATEST, &mask_strings(&Record::of(outcome)))
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let record = Cache::of(&Project::find(&context.folder)?.root)?.read::<Record>(LATEST);
    let record =
        record.context("there is no run to report; run `testmend check`, `plan` or `fix` first")?;
    let text = match if context.json {
        Format::Json
    } else {
        args.format
    } {
        Format::Markdown => markdown::render(&record.outcome),
        Format::Json => report::json(&record.outcome),
        Format::Junit => junit::render(&record)?,
    };
    match args.out.map(|file| context.folder.join(file)) {
        Some(file) => crate::store::write_output(&file, &text)?,
        None => report::print(&text),
    }
    Ok(Exit::Done)
}
