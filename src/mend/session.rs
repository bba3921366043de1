//! Everything that a command learns about the project before it runs a test.

use std::{cell::OnceCell, collections::BTreeMap};

use anyhow::{Context, Result, bail};
use camino::Utf8PathBuf;
use globset::GlobSet;
use itertools::Itertools;

use super::toolbox::Toolbox;
use crate::{
    diagnose::{Cause, explain::Situation},
    event::{Event, Events, counted},
    path::RelPath,
    project::{Codebase, Git, History, Listing, Project, Sdk, config::Settings},
    runner::Fleet,
    store::{SnapshotId, Stale, Store},
    trial::{Impact, Proven, inputs},
};

/// Which of the project's suites the user wants green.
#[derive(Debug, Default)]
pub struct Selection {
    /// `--test`; empty means all.
    pub globs: GlobSet,
    /// `--changed`: only suites that the changes since this revision affect.
    pub changed_since: Option<String>,
    /// `--from`: results that need not be got again.
    pub imported: Vec<Utf8PathBuf>,
    /// `-d`: where the integration tests run. Without it they do not.
    pub device: Option<String>,
}

pub struct Session {
    pub project: Project,
    pub settings: Settings,
    pub code: Codebase,
    pub git: Option<Git>,
    pub history: History,
    pub fleet: Fleet,
    pub selected: Vec<RelPath>,
    /// The other suites that could run, each with the option that leaves it out.
    pub(super) unselected: BTreeMap<RelPath, &'static str>,
    pub imported: Vec<Utf8PathBuf>,
    pub device: Option<String>,
    pub events: Events,
    impact: OnceCell<Impact>,
}

/// The suites of the packages that the user asked for, as far as `globs` match them. Fails if there is none.
pub fn selected_suites(
    project: &Project,
    code: &Codebase,
    fleet: &Fleet,
    globs: &GlobSet,
) -> Result<Vec<RelPath>> {
    let is_own = |suite: &&RelPath| {
        code.package_of(suite)
            .is_some_and(|package| package.is_selected)
    };
    let is_named = |suite: &&RelPath| globs.is_empty() || globs.is_match(suite.as_str());
    let selected = fleet
        .suites
        .iter()
        .filter(is_own)
        .filter(is_named)
        .cloned()
        .collect_vec();
    let folder = project.home.on_disk(&project.root);
    match fleet
        .suites
        .iter()
        .chain(fleet.unrunnable.keys())
        .filter(is_own)
        .count()
    {
        _ if !selected.is_empty() => Ok(selected),
        0 => bail!(
            "found no tests in {folder}; Dart's are the files under test/ that end in _test.dart"
        ),
        own => {
            bail!(
                "`--test`, `testPatterns` and `exclude` leave nothing of the {} in {folder}",
                counted(own, "suite")
            )
        }
    }
}

impl Session {
    pub fn open(
        project: Project,
        settings: Settings,
        selection: Selection,
        events: Events,
    ) -> Result<Self> {
        let code = project.codebase()?;
        project.learn_secrets(&code, &settings);
        let mut fleet = Fleet::new(&project, &code, &settings)?;
        if let Some(device) = &selection.device {
            fleet.add_device(&project, &code, &settings, device)?;
        }
        if let Err(refusal) = Git::find(&project.root) {
            events(Event::Warning(format!(
                "your own changes cannot be recognised: {refusal:#}"
            )));
        }
        let git = Git::open(&project.root);
        let history = History::read(git.as_ref(), &code).context("cannot read the git history")?;
        let selected = selected_suites(&project, &code, &fleet, &selection.globs)?;
        let others = fleet
            .suites
            .iter()
            .filter(|suite| selected.binary_search(suite).is_err());
        let unselected = others
            .map(|suite| (suite.clone(), "`--test` leaves it out"))
            .collect();
        let mut session = Self {
            unselected,
            project,
            settings,
            code,
            git,
            history,
            fleet,
            selected,
            imported: selection.imported,
            device: selection.device,
            events,
            impact: OnceCell::new(),
        };
        if let Some(revision) = &selection.changed_since {
            let affected = session.affected_since_revision(revision)?;
            let unaffected = session
                .selected
                .extract_if(.., |suite| !affected.contains(suite));
            session
                .unselected
                .extend(unaffected.map(|suite| (suite, "your changes cannot affect it")));
        }
        Ok(session)
    }

    /// A session for Dart suites that are yet to be written. They run on the SDK's own runner.
    pub fn for_new_suites(
        project: Project,
        settings: Settings,
        code: Codebase,
        selected: Vec<RelPath>,
        events: Events,
    ) -> Result<Self> {
        let settings = Settings {
            custom_test_command: None,
            ..settings
        };
        let mut fleet = Fleet::new(&project, &code, &settings)?;
        for (package, suites) in &selected.iter().chunk_by(|suite| code.package_of(suite)) {
            let package = package.context("a new suite lies in no package")?;
            fleet.add_dart(
                &project,
                &code,
                package,
                &suites.cloned().collect_vec(),
                &settings.test_args,
            )?;
        }
        let (history, unselected, imported, impact) = Default::default();
        Ok(Self {
            project,
            settings,
            code,
            git: None,
            history,
            fleet,
            selected,
            unselected,
            imported,
            device: None,
            events,
            impact,
        })
    }

    pub fn impact(&self) -> &Impact {
        self.impact.get_or_init(|| {
            Impact::new(
                &self.code,
                &self
                    .fleet
                    .suites
                    .iter()
                    .chain(self.fleet.unrunnable.keys())
                    .cloned()
                    .collect_vec(),
                &self.fleet.resolutions,
            )
        })
    }

    pub(super) fn toolbox(&self) -> Toolbox {
        let Self { project, code, .. } = self;
        let package = self
            .selected
            .first()
            .and_then(|suite| code.package_of(suite))
            .unwrap_or(&project.packages[0]);
        // Under `customTestCommand` there may be none. The toolbox says what that costs once it needs one.
        let sdk =
            Sdk::find(&package.folder.on_disk(&project.root), package.tool).unwrap_or_default();
        let events = self.events.clone();
        Toolbox::new(
            project,
            &sdk,
            Box::new(move |notice| events(Event::Notice(notice))),
        )
    }

    pub fn emit(&self, event: Event) {
        (self.events)(event);
    }

    pub fn situation<'a>(&'a self, code: &'a Codebase, cause: &'a Cause) -> Situation<'a> {
        Situation {
            code,
            history: &self.history,
            cause,
        }
    }

    /// Writes a proven patch to the user's files, if its proof still holds.
    pub fn apply(&self, proven: &Proven, summary: String) -> Result<SnapshotId> {
        let store = Store::open(&self.project.root)?;
        self.ensure_unchanged(proven)?;
        store.apply(proven, summary)
    }

    /// Fails if a file that the results relied on has been saved, added or removed since the session began.
    fn ensure_unchanged(&self, proven: &Proven) -> Result<()> {
        let (then, now) = (self.code.listing(), Listing::of(&self.project)?);
        let paths = then.files.keys().merge(now.files.keys()).dedup();
        let changed = paths.filter(|path| then.files.get(*path) != now.files.get(*path));
        let matters = |path: &&RelPath| {
            !Impact::is_litter(&self.code, path)
                && !self
                    .impact()
                    .affected(&self.code, &[], path, &self.fleet.suites)
                    .is_empty()
        };
        let beyond = inputs::changed(&proven.inputs).map(|path| path.display().to_string());
        match changed
            .filter(matters)
            .map(RelPath::to_string)
            .chain(beyond)
            .collect_vec()
        {
            relied_on if relied_on.is_empty() => Ok(()),
            relied_on => bail!(Stale(relied_on)),
        }
    }
}
