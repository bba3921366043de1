//! What a prompt shows of tests that are out of date: the change, and the test code whole, since any use may be stale.

use itertools::Itertools;

use super::{
    Context, Excerpts, Passage, Run, Shown, budget::LONG_OPENING, changes, describe,
    representatives, suspects,
};
use crate::diagnose::{Breakage, Cause, Culprit};

impl Context {
    pub(super) fn opening_of_update(&self, breakage: &Breakage, limit: usize) -> Passage {
        let (view, failures, limit) = (
            &self.view,
            representatives(&self.causes),
            limit.min(LONG_OPENING),
        );
        let mut text = describe(view, &failures, Run::Unpatched, limit / 8);
        text += &changes::culprits(view, &self.history, breakage, limit / 5);

        let suites = self
            .causes
            .iter()
            .flat_map(Cause::suites)
            .unique()
            .cloned()
            .collect_vec();
        let loaded = view.code.closure(suites.clone()).files;
        let change = &self.history.bases[breakage.base].change;
        let changed = change.changes().filter(|(path, _)| loaded.contains(*path));
        let hunks = changed.flat_map(|(path, change)| {
            change.hunks().into_iter().map(|hunk| Culprit {
                path: path.clone(),
                hunk,
            })
        });
        let others = hunks
            .filter(|hunk| !breakage.culprits.contains(hunk))
            .collect_vec();
        text += &changes::listed(
            view,
            "\nThe rest of the change:\n",
            change,
            &others,
            limit / 6,
        );

        let nothing = Shown::default();
        let (mut excerpts, for_tests) = (
            Excerpts::new(view, &nothing),
            limit.saturating_sub(text.len()) * 4 / 5,
        );
        let named = failures
            .iter()
            .flat_map(|failure| suspects::places(failure))
            .map(|at| &at.path);
        let files = named
            .chain(&suites)
            .chain(&loaded)
            .unique()
            .filter(|path| view.code.is_test_code(path));
        self.add_tests(&mut excerpts, &failures, for_tests / 2);
        for file in files.filter_map(|path| view.source(path).ok()) {
            excerpts.add_file(file, for_tests);
        }
        let (tests, mut shown) = excerpts.finish();
        text += &tests;
        let code = self.more(&shown, limit.saturating_sub(text.len()));
        shown.include(&code.shown);
        Passage {
            text: text + &code.text,
            shown,
        }
    }
}
