//! Imports and top-level names may change, as long as each old name means what it did or what that became.

use super::{Update, evasion::evades};
use crate::{
    guard::{prelude::*, test_edit::shadowed_at_top_level},
    syntax::{Directive, DirectiveKind},
};

impl<'a> Update<'_, 'a> {
    pub(super) fn judge_imports(&self, file: Revision<'a>) -> Vec<Objection> {
        let Some(new) = file.new.and_then(Source::root) else {
            return Vec::new();
        };
        let mut objections = if new.source().is_javascript() {
            Vec::new()
        } else {
            shadowed_at_top_level(self.diff, file.old, new)
        };
        let Some(old) = file.old.and_then(Source::root) else {
            return objections;
        };
        let marks = |root: Node<'a>| {
            root.children()
                .filter(|item| item.is(Kind::Directive))
                .flat_map(|item| item.descendants_of(Kind::Annotation))
        };
        let fresh = marks(new).filter(|mark| !marks(old).any(|known| known.spelled_like(*mark)));
        objections.extend(fresh.filter_map(|mark| {
            Some(reject(
                mark,
                format!("{} is added, {}", quote(mark), evades(self.after, mark)?),
            ))
        }));
        objections.extend(unusual_directive(old, new).or_else(|| unusual_directive(new, old)));

        let head = |root: Node<'a>| {
            let imports = root.source().directives().iter().map(|import| {
                (
                    &import.uri,
                    &import.prefix,
                    &import.shown,
                    &import.hidden,
                    &import.renamed,
                )
            });
            (
                imports.collect_vec(),
                root.declarations().map(Declaration::name).collect_vec(),
            )
        };
        if head(old) != head(new) {
            let outer = |root: Node<'a>| {
                root.bare_names()
                    .filter(|name| {
                        name.enclosing(Kind::Directive).is_none() && !name.is_declared_here()
                    })
                    .unique_by(|name| name.text())
            };
            let known = outer(old).collect_vec();
            let kept = outer(new).filter_map(|name| {
                Some((*known.iter().find(|old| old.text() == name.text())?, name))
            });
            objections.extend(kept.filter_map(|(was, is)| self.other_meaning(was, is)));
        }
        objections
    }

    fn other_meaning(&self, old: Node<'a>, new: Node<'a>) -> Option<Objection> {
        let (name, after) = (old.text(), self.diff.after);
        let is_local = |used: Node<'a>| used.locals().any(|own| own.binding.name() == name);
        require(!is_local(old) && !is_local(new))?;
        let (was, is) = (
            self.diff.before.definition(old.source(), name),
            after.definition(new.source(), name),
        );
        let at_base = || {
            self.change
                .base
                .definition(self.change.base.source(old.path())?, name)
        };
        let was_of_tests = was
            .or_else(at_base)
            .is_some_and(|own| self.diff.before.is_test_code(own.path()));
        if is.is_some_and(|own| after.is_test_code(own.path()) && !after.is_generated(own.path()))
            && !was_of_tests
        {
            return Some(reject(
                new,
                format!(
                    "`{name}` now means the tests' own, and not the one that they checked or used"
                ),
            ));
        }
        let library = |used: Node<'a>| {
            used.source()
                .imports()
                .find(|import| {
                    import
                        .shown
                        .iter()
                        .chain(&import.prefix)
                        .any(|own| own == name)
                })
                .map(|import| &import.uri)
        };
        let differs = match (was, is) {
            (Some(was), Some(is)) => {
                (was.path(), was.name()) != (is.path(), is.name())
                    && !was.node().spelled_like(is.node())
                    && !self.change.renames(was.name(), is.name())
            }
            (None, None) => {
                at_base().is_none()
                    && library(old)
                        .zip(library(new))
                        .is_some_and(|(was, is)| was != is && !was.starts_with('.'))
            }
            _ => false,
        };
        differs.then(|| review(new, format!("`{name}` now comes from somewhere else")))
    }
}

/// A directive of `own` that `other` lacks, and that does more than to provide names.
fn unusual_directive(own: Node<'_>, other: Node<'_>) -> Option<Objection> {
    let is_kept = |directive: &Directive| {
        let mut others = other.source().directives().iter();
        others.any(|twin| {
            (twin.kind, &twin.uri, &twin.conditional_uris)
                == (directive.kind, &directive.uri, &directive.conditional_uris)
        })
    };
    let only_runs = |directive: &Directive| {
        own.source().is_javascript()
            && directive.kind == DirectiveKind::Import
            && directive.prefix.is_none()
            && directive.shown.is_empty()
    };
    let is_unusual = |directive: &&Directive| {
        only_runs(directive)
            || !directive.conditional_uris.is_empty()
            || matches!(directive.kind, DirectiveKind::Part | DirectiveKind::PartOf)
    };
    let directive = own
        .source()
        .directives()
        .iter()
        .filter(is_unusual)
        .find(|directive| !is_kept(directive))?;
    Some(review_code(
        own.covering(directive.range.clone())?,
        "decides which code runs with the tests",
    ))
}
