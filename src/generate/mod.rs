//! Tests for untested code that pass the first time.
//!
//! [`draft`] writes *probes*, which call the code with [`inputs`] from its own conditions and report what happens.
//! In the [`workshop`], those that [`safety`] clears run in the scratch copy, [`record`] turns the few telling ones
//! into tests, and these run again.

mod account;
mod draft;
mod files;
mod inputs;
mod record;
mod safety;
mod targets;
mod workshop;

use std::time::Duration;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

pub use account::{Generation, SkipKind, Subject};

use self::{
    draft::Harness,
    files::Files,
    safety::Safety,
    targets::Target,
    workshop::{Drafts, Workshop},
};
use crate::{
    event::{Event, Events},
    lab::{self, Proven, Purpose},
    patch::Patch,
    path::RelPath,
    project::{Codebase, Package, Project, config::Settings},
    syntax::Source,
    workspace::Workspace,
};

/// A made-up input can send code into an endless loop, so every run has a deadline.
const TIME_TO_START: Duration = Duration::from_secs(180);
const TIME_PER_SUITE: Duration = Duration::from_secs(15);

pub struct Request {
    /// Files and folders. Empty means every untested source.
    pub paths: Vec<RelPath>,
    /// Whether the regions of generated files are written anew.
    pub force: bool,
}

/// Tests that are ready to be written.
pub struct Proof {
    pub workspace: Workspace,
    pub proven: Proven,
}

pub async fn run(
    project: Project,
    settings: Settings,
    request: &Request,
    events: Events,
) -> Result<(Generation, Option<Proof>)> {
    events(Event::ReadingCode);
    let code = project.codebase()?;
    project.learn_secrets(&code, &settings);
    let (targets, untouched) = targets::find(&project, &code, &settings, request)?;
    let mut generation = Generation {
        untouched,
        ..Generation::default()
    };
    if targets.is_empty() {
        return Ok((generation, None));
    }
    // Whether a dependency is safe is read from its text, so unresolved packages must be reported first.
    let suites = targets.iter().map(|it| it.suite.clone()).collect_vec();
    let timeout = |suites: usize| TIME_TO_START + TIME_PER_SUITE.mul_f64(suites as f64);
    let workspace =
        Workspace::for_new_suites(project, settings, code.clone(), suites, timeout, events)?;
    let mut all = Vec::new();
    for (package, targets) in &targets.iter().chunk_by(|it| it.package) {
        all.push(drafts(
            &code,
            package,
            &targets.collect_vec(),
            request.force,
            &mut generation.subjects,
        )?);
    }
    all.retain(|drafts| !drafts.suites.is_empty());
    if all.is_empty() {
        return Ok((generation, None));
    }

    let mut patch = Patch::default();
    for drafts in all {
        let (written, files) = Workshop::open(&workspace, drafts)?
            .finish(&mut generation.subjects)
            .await?;
        generation.files.extend(
            files
                .into_iter()
                .filter(|it| written.change(&it.path).is_some()),
        );
        patch = patch.then(&written);
    }
    if patch.is_empty() {
        return Ok((generation, None));
    }
    generation.diff = patch.unified_diff();
    let (variant, purpose) = (
        workshop::variant(&workspace.lab, &patch)?,
        Purpose::NewTests(format!("Generate {}", generation.what())),
    );
    let proven = match lab::prove(&workspace.lab, &variant, purpose, &Default::default()).await? {
        Ok(proven) => proven,
        Err(harms) => {
            let tests = harms.iter().flat_map(|it| {
                it.broken
                    .iter()
                    .chain(&it.lost)
                    .map(move |name| format!("{}: {name}", it.suite))
            });
            bail!(
                "nothing was written, since the new files would harm these tests: {}",
                tests.format("; ")
            )
        }
    };
    Ok((generation, Some(Proof { workspace, proven })))
}

fn drafts(
    code: &Codebase,
    package: &Package,
    targets: &[&Target<'_>],
    force: bool,
    subjects: &mut Vec<Subject>,
) -> Result<Drafts> {
    let places = ["harness", "generated_harness"]
        .map(|name| package.folder.child(&format!("test/support/{name}.dart")));
    let path = targets::available(code, places.clone()).with_context(|| {
        format!(
            "there is no place for the harness: {} is not testmend's",
            places[1]
        )
    })?;
    let blanks = targets
        .iter()
        .map(|it| &it.suite)
        .chain([&path])
        .map(|it| Source::new(it.clone(), ""))
        .collect_vec();
    let (safety, mut files) = (Safety::new(code), Files::new(code));
    let mut harness = Harness::new(&blanks[targets.len()], package);
    let drafted = targets.iter().zip(&blanks).filter_map(|(target, blank)| {
        draft::draft(target, blank, &safety, &mut harness, &mut files, subjects)
    });
    let suites = drafted.collect();
    let advice = harness.write(&safety, &mut files, force);
    Ok(Drafts {
        package: package.clone(),
        harness: path,
        advice,
        suites,
        texts: files.texts,
    })
}
