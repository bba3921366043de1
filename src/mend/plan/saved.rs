//! Keeping a plan, so that `fix` straight after `plan` applies the very patch that was shown.

use std::{collections::BTreeMap, env, fmt::Write, fs};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Plan, Planner};
use crate::{
    patch::digest,
    trial::{Impact, Ledger},
};

const FILE: &str = "plan.json";
/// Tests also depend on the clock and the machine, which no fingerprint covers.
const LIFETIME: SignedDuration = SignedDuration::from_hours(1);
/// What a shell changes by itself from one command to the next.
const SHELL_VARIABLES: [&str; 6] = ["_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES"];

#[derive(Serialize, Deserialize)]
struct Saved<P, L> {
    fingerprint: String,
    made: Timestamp,
    plan: P,
    ledger: L,
}

impl Planner<'_> {
    /// A cache that cannot be written costs only time, so it is no error.
    pub async fn save(&self, plan: &Plan) {
        if plan.is_final && !plan.repairs.is_empty() {
            let saved = Saved {
                fingerprint: self.fingerprint().await,
                made: Timestamp::now(),
                plan,
                ledger: &*self.lab.ledger.borrow(),
            };
            let _ = self.cache.write(
                FILE,
                &crate::mask::mask_strings_except(&saved, &["before", "after"]),
            );
        }
    }

    /// Takes the saved plan, if it was made for this very tree and these settings.
    pub(super) async fn saved_plan(&self) -> Option<Plan> {
        let saved: Saved<Plan, Ledger> = self.cache.read(FILE)?;
        self.cache.forget(FILE);
        (Timestamp::now().duration_since(saved.made) < LIFETIME
            && saved.fingerprint == self.fingerprint().await)
            .then(|| {
                self.lab.ledger.replace(saved.ledger);
                saved.plan
            })
    }

    async fn fingerprint(&self) -> String {
        let session = self.session;
        let mut facts = format!(
            "{} {} {:?} {:?}",
            env!("CARGO_PKG_VERSION"),
            session.settings.fingerprint,
            session.selected,
            session.fleet.commands()
        );
        // Builds from git share a version.
        let _ = write!(
            facts,
            "{:?}",
            env::current_exe()
                .and_then(|program| program.metadata()?.modified())
                .ok()
        );
        let _ = write!(
            facts,
            "{:?}",
            session.git.as_ref().map(|git| git.commit("HEAD").ok())
        );
        for (path, stamp) in session
            .code
            .listing()
            .files
            .iter()
            .filter(|(path, _)| !Impact::is_litter(&session.code, path))
        {
            let _ = write!(facts, "{path} {stamp:?}");
        }
        for source in session.code.sources_where(|_| true) {
            facts += &digest(source.text().as_bytes());
        }
        for file in session
            .fleet
            .resolutions
            .iter()
            .map(|resolution| &resolution.file)
            .chain(&session.imported)
        {
            facts += &digest(fs::read(file).unwrap_or_default());
        }
        let variables =
            env::vars_os().filter(|(name, _)| SHELL_VARIABLES.iter().all(|own| name != own));
        let _ = write!(facts, "{:?}", variables.collect::<BTreeMap<_, _>>());
        digest(facts + &self.lab.surroundings().await)
    }
}
