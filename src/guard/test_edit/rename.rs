//! A test may follow a rename, if the project's history or notes show that there was one.

use super::Proof;
use crate::{
    guard::vocabulary::set_up::FRAMEWORK_NAMES,
    patch::{Change, Patch},
    semantic::new_names,
    syntax::{Declaration, Kind, Node, Source},
};

impl<'a> Proof<'_, 'a> {
    pub(super) fn is_renamed(&self, old: Node<'a>, new: Node<'a>) -> bool {
        let (from, to, scene) = (old.text(), new.text(), self.scene);
        if !old.is(Kind::Identifier)
            || !new.is(Kind::Identifier)
            || from == to
            || FRAMEWORK_NAMES.has(from) && old.is_bare_name()
        {
            return false;
        }
        // Flutter renamed its theme classes.
        if from.ends_with("Theme") && to.strip_suffix("Data") == Some(from) {
            return true;
        }
        let shows_it = |patch: &Patch| {
            let is_concerned = |change: &Change| {
                change.before.as_ref().is_some_and(|it| it.contains(from))
                    || change.after.as_ref().is_some_and(|it| it.contains(to))
            };
            let in_app = patch
                .changes()
                .filter(|(path, it)| is_concerned(it) && !scene.before.is_test_code(path));
            new_names(
                &in_app
                    .map(|(path, it)| (path.clone(), it.clone()))
                    .collect(),
                from,
            )
            .iter()
            .any(|it| it == to)
        };
        let text = |side: Option<&Source>| side.map(|file| file.text().clone());
        let own = scene.app_files().map(|it| {
            (
                it.path.clone(),
                Change {
                    before: text(it.old),
                    after: text(it.new),
                },
            )
        });
        scene.history.patches().any(shows_it)
            || shows_it(&own.collect())
            || self.is_announced(old, to)
    }

    /// Notes count only as they were before the patch, and only if the old name is really gone.
    fn is_announced(&self, old: Node<'a>, to: &str) -> bool {
        let (code, from) = (self.scene.before, old.text());
        let stays =
            |it: &Declaration<'_>| it.owner().is_none_or(|owner| owner.member(to).is_some());
        code.tells_of_rename(&code.release_notes(), from, to)
            && !code
                .declarations_named(from)
                .iter()
                .any(|it| stays(it) && !self.is_test_code(*it))
    }
}
