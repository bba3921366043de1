//! Directives may change as long as each name that the old code uses keeps its meaning.

use itertools::Itertools;

use super::{Objections, Proof};
use crate::{
    guard::{
        objection::{Objection, reject, review},
        scene::counterpart,
        vocabulary::set_up::{FRAMEWORK_NAMES, FRAMEWORKS},
    },
    project::Codebase,
    semantic::Target,
    syntax::{Declaration, Directive, DirectiveKind, Kind, Node},
};

impl<'a> Proof<'_, 'a> {
    pub(super) fn imports(&self) -> Objections {
        let [old, new] = [self.old_root, self.new_root].map(|root| root.source().directives());
        let lost = old
            .iter()
            .filter(|it| !new.iter().any(|kept| covers(kept, it)))
            .collect_vec();
        let gained = new
            .iter()
            .filter(|it| !old.iter().any(|known| covers(known, it)))
            .collect_vec();
        let mut objections = self.annotations();
        objections.extend(
            lost.into_iter()
                .filter_map(|directive| self.lost(directive)),
        );
        objections.extend(
            gained
                .into_iter()
                .filter_map(|directive| self.gained(directive)),
        );
        objections
    }

    /// `@Skip`, `@TestOn`, `@Tags`, `@Timeout` and `@Retry` stand on the first directive.
    fn annotations(&self) -> Objections {
        let [old, new] = [self.old_root, self.new_root].map(|root| {
            let directives = root.children().filter(|node| node.is(Kind::Directive));
            directives
                .flat_map(Node::descendants)
                .filter(|node| node.is(Kind::Annotation))
                .collect_vec()
        });
        let without = |these: &[Node<'a>], those: &[Node<'a>]| {
            these
                .iter()
                .copied()
                .filter(|it| !those.iter().any(|other| other.spelled_like(*it)))
                .collect_vec()
        };
        let differing = [without(&old, &new), without(&new, &old)].concat();
        differing
            .into_iter()
            .map(|it| {
                reject(
                    it,
                    "an annotation of the file decides whether and how its tests run",
                )
            })
            .collect()
    }

    fn lost(&self, directive: &Directive) -> Option<Objection> {
        let (before, after) = (self.scene.before, self.scene.after);
        let (old, new) = (self.old_root.source(), self.new_root.source());
        let at = self.old_root.covering(directive.range.clone())?;
        let is_import = directive.kind == DirectiveKind::Import;
        let mut names = self
            .used_names()
            .into_iter()
            .filter(|name| directive.admits(name));
        let is_lost = |name: &&str| {
            let mut same = new
                .directives()
                .iter()
                .filter(|it| it.uri == directive.uri && it.prefix == directive.prefix);
            !same.any(|kept| kept.admits(name))
        };
        let stolen = match before.resolve(old.path(), &directive.uri) {
            Target::File(file)
                if !before.exists(&file) || !after.exists(&file) && !before.is_test_code(&file) =>
            {
                None
            }
            _ if directive.kind == DirectiveKind::Library => None,
            _ if !is_import || !directive.conditional_uris.is_empty() => {
                return Some(reject(at, "only a plain import may be removed or changed"));
            }
            Target::File(file) => names.filter(is_lost).find(|name| {
                let Some(was) = before
                    .source(&file)
                    .and_then(|library| before.exported(library, name))
                else {
                    return false;
                };
                let has_moved = counterpart(after, was).is_none();
                let home = |found: Declaration<'a>| found.node().source().path();
                !has_moved
                    && after
                        .definition(new, name)
                        .is_none_or(|now| home(now) != home(was))
            }),
            _ => {
                let has_framework = new
                    .directives()
                    .iter()
                    .any(|it| FRAMEWORKS.has(&it.uri) && it.shown.is_empty());
                let is_hidden = |name: &str| {
                    new.directives()
                        .iter()
                        .any(|it| it.hidden.iter().any(|it| it == name))
                };
                names.find(|name| {
                    let needs_framework =
                        FRAMEWORKS.has(&directive.uri) && FRAMEWORK_NAMES.has(name);
                    let has_stand_in = || {
                        after.definition(new, name).is_some()
                            && !is_own(before, self.old_root, name)
                    };
                    is_lost(name)
                        && (needs_framework && (!has_framework || is_hidden(name))
                            || has_stand_in())
                })
            }
        };
        stolen.map(|name| {
            reject(
                at,
                format!("without this import, `{name}` no longer means what it did"),
            )
        })
    }

    /// A new import is a danger only to names that it can win: those of `dart:` libraries, and of removed imports.
    fn gained(&self, directive: &Directive) -> Option<Objection> {
        let (after, new) = (self.scene.after, self.new_root.source());
        let at = self.new_root.covering(directive.range.clone())?;
        let (before, old) = (self.scene.before, self.old_root.source());
        let is_broken = |it: &Directive| matches!(before.resolve(old.path(), &it.uri), Target::File(it) if !before.exists(&it));
        if !directive.conditional_uris.is_empty()
            || matches!(directive.kind, DirectiveKind::Part | DirectiveKind::PartOf)
        {
            let mends_one = self.old_root.source().directives().iter().any(|old| {
                old.kind == directive.kind
                    && self
                        .scene
                        .before
                        .resolve_source(new.path(), &old.uri)
                        .is_none()
            });
            return (!mends_one).then(|| reject(at, "only a plain import or export may be added"));
        }
        let library = after.resolve_source(new.path(), &directive.uri)?;
        let names = self
            .used_names()
            .into_iter()
            .filter(|name| FRAMEWORK_NAMES.has(name) && directive.admits(name));
        let names = names.filter(|name| !is_own(before, self.old_root, name));
        let brought = names
            .filter_map(|name| after.exported(library, name))
            .collect_vec();
        // An app may have a `verify` of its own, and nothing shows what the file that is gone used to declare.
        let is_the_apps = |it: &Declaration<'a>| {
            !self.is_test_code(*it)
                && counterpart(before, *it).is_some_and(|was| was.node().spelled_like(it.node()))
        };
        let stand_in = brought
            .iter()
            .find(|it| !is_the_apps(it) || !old.directives().iter().any(is_broken));
        Some(match stand_in {
            Some(it) => reject(
                at,
                format!(
                    "this import brings in another `{}` than the test library's",
                    it.name()
                ),
            ),
            None => review(
                at,
                format!(
                    "`{}` now means the app's own, not a test library's",
                    brought.first()?.name()
                ),
            ),
        })
    }

    fn used_names(&self) -> Vec<&'a str> {
        let code = self
            .old_root
            .children()
            .filter(|node| !node.is(Kind::Directive));
        let names = code
            .flat_map(Node::identifiers)
            .unique_by(|name| name.dotted_name());
        names
            .filter(|name| name.dotted_name() == name.text())
            .map(Node::text)
            .collect()
    }
}

/// Whether the name already meant something of the project's.
fn is_own(before: &Codebase, old_root: Node<'_>, name: &str) -> bool {
    before.definition(old_root.source(), name).is_some()
}

/// Whether `wider` lets through all that `narrower` does.
fn covers(wider: &Directive, narrower: &Directive) -> bool {
    (wider.kind, &wider.prefix) == (narrower.kind, &narrower.prefix)
        && wider.uris().eq(narrower.uris())
        && wider.hidden.iter().all(|name| !narrower.admits(name))
        && (wider.shown.is_empty()
            || !narrower.shown.is_empty() && narrower.shown.iter().all(|it| wider.admits(it)))
}
