//! A test may follow a rename, if the project's history or notes show that there was one.

use itertools::Itertools;

use super::Proof;
use crate::{
    guard::vocabulary::set_up::FRAMEWORK_NAMES,
    patch::Change,
    path::RelPath,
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
        let holds_both = |change: &Change| {
            change.before.as_ref().is_some_and(|it| it.contains(from))
                && change.after.as_ref().is_some_and(|it| it.contains(to))
        };
        let past = scene.history.patches().flat_map(|patch| patch.changes()).filter(|(_, change)| holds_both(change));
        let by_history = past.filter(|(path, _)| !scene.before.is_test_code(path)).any(|(path, change)| {
            let [before, after] = [&change.before, &change.after].map(|text| source(path, text.as_deref()));
            renames(&before, &after, from, to)
        });
        by_history
            || scene.app_files().any(|file| file.old.zip(file.new).is_some_and(|(a, b)| renames(a, b, from, to)))
            || self.is_announced(old, to)
    }

    /// Notes count only as they were before the patch, and only if the old name is really gone.
    fn is_announced(&self, old: Node<'a>, to: &str) -> bool {
        let (code, from) = (self.scene.before, old.text());
        let stays = |it: &Declaration<'_>| it.owner().is_none_or(|owner| owner.member(to).is_some());
        code.tells_of_rename(&code.release_notes(), from, to)
            && !code.declarations_named(from).iter().any(|it| stays(it) && !self.is_test_code(*it))
    }
}

fn source(path: &RelPath, text: Option<&str>) -> Source {
    Source::new(path.clone(), text.unwrap_or_default())
}

/// Whether, in one scope, `from` went and `to` came, and nothing else explains either.
fn renames(before: &Source, after: &Source, from: &str, to: &str) -> bool {
    let (old, new) = (scopes(before), scopes(after));
    old.iter().filter(|(_, names)| names.iter().any(|it| it.0 == from)).any(|(scope, old_names)| {
        let Some((_, new_names)) = new.iter().find(|(other, _)| other == scope) else { return false };
        let only_in = |these: &[(&str, String)], those: &[(&str, String)]| {
            let own = these.iter().filter(|(name, _)| those.iter().all(|(other, _)| other != name));
            own.map(|(name, shape)| ((*name).to_owned(), shape.clone())).collect_vec()
        };
        let (gone, come) = (only_in(old_names, new_names), only_in(new_names, old_names));
        let position = |names: &[(String, String)], name: &str| names.iter().position(|it| it.0 == name);
        let (Some(was), Some(is)) = (position(&gone, from), position(&come, to)) else { return false };
        let twins = come.iter().filter(|(_, shape)| *shape == gone[was].1).count();
        gone.len() == come.len() && was == is || gone[was].1 == come[is].1 && twins == 1
    })
}

/// The file, each type and each parameter list, with the names in it and how each is declared.
fn scopes(file: &Source) -> Vec<(String, Vec<(&str, String)>)> {
    let shape = |node: Node<'_>, name: &str| node.tokens().map(Node::text).filter(|word| *word != name).join(" ");
    let declarations = file.declarations().into_iter().flat_map(|found| {
        let own =
            (found.owner().map_or("", Declaration::name).to_owned(), (found.name(), shape(found.node(), found.name())));
        let parameters = found.parameters().into_iter();
        parameters.map(move |it| (found.qualified_name() + "()", (it.name, shape(it.node, it.name)))).chain([own])
    });
    declarations.into_group_map().into_iter().collect()
}
