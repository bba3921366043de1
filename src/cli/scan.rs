//! `testmend scan`.

use anyhow::Result;

use super::{Context, Exit};
use crate::{project::config::Layer, report, scan};

pub fn run(context: &Context, is_verbose: bool) -> Result<Exit> {
    let (project, settings) = context.open(Layer::default())?;
    let survey = scan::survey(&project, &project.codebase()?, &settings)?;
    let rows = match (context.quiet, is_verbose) {
        (true, _) => 0,
        (_, true) => usize::MAX,
        _ => 20,
    };
    context.print(&survey, || report::scan::text(&survey, rows));
    Ok(Exit::Done)
}
