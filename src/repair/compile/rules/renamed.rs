use std::{cell::LazyCell, collections::BTreeMap, ops::Range};

use itertools::Itertools;

use crate::{
    diagnose::{Problem, explain::Situation},
    patch::Edit,
    project::Codebase,
    repair::{
        Proposal, Rule,
        compile::{
            fix::{Fix, proposal},
            scope::{names_at, stray_name},
            site::{Site, compiled_files, sites},
        },
    },
    semantic::Symbol,
    syntax::{Declaration, Directive, Node, Source},
};

pub const RULE: Rule = Rule {
    name: "renamed",
    about: "Updates the uses and overrides of a type, member, function or parameter whose new name is shown by \
            uncommitted changes, recent commits, the changelog or its doc comment.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let code = situation.code;
    let notes = LazyCell::new(|| code.release_notes());
    let strays = sites(situation)
        .filter_map(|site| Some((site, stray_name(situation, site)?)))
        .collect_vec();
    let orphans = sites(situation).flat_map(|site| orphans_at(code, site));
    let olds = strays.iter().map(|(_, old)| *old).chain(orphans).unique();
    let by_history = BTreeMap::from_iter(olds.map(|old| (old, situation.history.new_names(old))));

    let mut fixes = Vec::new();
    for (site, old) in strays {
        let in_scope = names_at(code, site);
        let recorded = &by_history[old];
        let announced = in_scope.iter().copied().filter(|new| {
            recorded.iter().any(|name| name == new) || code.tells_of_rename(&notes, old, new)
        });
        // Scope is not known behind a `show`, a prefix or an extension.
        let unseen = || {
            let new = recorded.iter().exactly_one().ok()?.as_str();
            code.has_source(|file| file.mentions(new)).then_some(new)
        };
        let new = announced
            .at_most_one()
            .ok()
            .and_then(|new| new.or_else(unseen));
        let is_known = in_scope.contains(&old) && !matches!(site.receiver(), Some("super"));
        if let Some(new) = new.filter(|_| !is_known) {
            fixes.push(renaming(site.source, site.word_range(), new));
        }
    }
    let files = LazyCell::new(|| compiled_files(code, situation));
    for (old, all) in &by_history {
        let mentioning = || files.iter().filter(|file| file.mentions(old));
        for (new, file) in all
            .iter()
            .flat_map(|new| mentioning().map(move |file| (new, file)))
        {
            let silent = overrides(code, file, old, new).chain(listings(code, file, old, new));
            fixes.extend(silent.map(|name| renaming(file, name.range(), new)));
        }
    }
    proposal(fixes)
}

fn renaming<'a>(source: &'a Source, range: Range<usize>, new: &str) -> Fix<'a> {
    let old = &source.text()[range.clone()];
    let diagnosis = format!("`{old}` was renamed `{new}`, and some code still uses the old name.");
    let summary = format!("Change {old} to {new} in {}", source.path());
    Fix::new(source, vec![Edit::replace(range, new)], diagnosis, summary)
}

/// The members that override nothing, in a class that is said to lack some.
fn orphans_at<'a>(code: &'a Codebase, site: Site<'a>) -> Vec<&'a str> {
    let class = (site.problem == Problem::Unimplemented).then(|| site.node()?.enclosing_type());
    let members = class.flatten().into_iter().flat_map(Declaration::members);
    let orphans = members.filter(|member| !inherits(code, *member, member.name()));
    orphans.map(Declaration::name).collect()
}

/// Whether the type that holds `member` inherits `name` from one of the project's.
fn inherits(code: &Codebase, member: Declaration<'_>, name: &str) -> bool {
    let lineage = member
        .owner()
        .into_iter()
        .flat_map(|owner| code.lineage(owner));
    lineage.skip(1).any(|above| above.member(name).is_some())
}

/// An override that kept the old name may compile, and is no longer called.
fn overrides<'a>(
    code: &'a Codebase,
    file: &'a Source,
    old: &str,
    new: &str,
) -> impl Iterator<Item = Node<'a>> {
    let is_left_behind = move |member: &Declaration<'_>| {
        let lacks_new = |owner: Declaration<'_>| owner.member(new).is_none();
        member.name() == old
            && member.owner().is_some_and(lacks_new)
            && inherits(code, *member, new)
    };
    let left_behind = file.declarations().into_iter().filter(is_left_behind);
    left_behind.filter_map(Declaration::name_node)
}

/// The old name in a `show` or `hide`.
fn listings<'a>(
    code: &'a Codebase,
    file: &'a Source,
    old: &str,
    new: &str,
) -> impl Iterator<Item = Node<'a>> {
    let is_stale = move |directive: &Directive| {
        let provides = |name| code.export(file.path(), &directive.uri, Symbol::Name(name));
        provides(old).is_none() && provides(new).is_some()
    };
    let uses = file.identifiers().filter(move |name| name.text() == old);
    uses.filter(move |name| {
        let mut directives = file.directives().iter();
        directives
            .any(|directive| directive.range.contains(&name.range().start) && is_stale(directive))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::compile::testing::{broken, once};
    use crate::repair::harness::Sample;

    const CART: &str = "class Cart {\n  int sum() => 1;\n  int size() => 2;\n}\n";

    fn calling_total(cart: &str, changelog: &str) -> Sample {
        let caller = "import 'cart.dart';\nf(Cart c) => c.«total|The method 'total' isn't defined for the type 'Cart'.»();\n";
        broken(&[
            ("lib/a.dart", caller),
            ("lib/cart.dart", cart),
            ("CHANGELOG.md", changelog),
        ])
    }

    #[test]
    fn the_changelog_or_a_comment_names_the_successor() {
        for note in [
            "- Renamed `Cart.total` to `Cart.sum`, and added `size`.",
            "* **Breaking**: total() is now\n  sum().",
            "- `sum` replaces `total`.",
            "- total -> sum",
        ] {
            assert!(
                calling_total(CART, note)
                    .repair(&RULE)
                    .ends_with("c.sum();\n"),
                "{note}"
            );
        }
        let recalling = CART.replace("  int size", "  /// Formerly `total`.\n  int size");
        assert!(
            calling_total(&recalling, "")
                .repair(&RULE)
                .ends_with("c.size();\n")
        );
    }

    #[test]
    fn history_names_the_successor() {
        let sample = once(
            calling_total(CART, ""),
            "lib/cart.dart",
            Some(&CART.replace("size", "total")),
        );
        assert!(sample.repair(&RULE).ends_with("c.size();\n"));
    }

    #[test]
    fn overrides_and_show_clauses_follow_though_they_are_no_error() {
        let caller =
            "import 'cart.dart' show Bag;\nclass Gift extends «Bag|Type 'Bag' not found.» {}\n";
        let sample = broken(&[("lib/a.dart", caller), ("lib/cart.dart", CART)]);
        let sample = once(sample, "lib/cart.dart", Some(&CART.replace("Cart", "Bag")));
        assert_eq!(
            sample.repaired(&RULE, "lib/a.dart"),
            "import 'cart.dart' show Cart;\nclass Gift extends Cart {}\n"
        );

        let heir = "import 'cart.dart';\nclass Gift extends Cart {\n  @override\n  \
                    int total() => super.«total|Superclass has no method named 'total'.»() + 1;\n}\n";
        let sample = broken(&[("lib/a.dart", heir), ("lib/cart.dart", CART)]);
        let sample = once(sample, "lib/cart.dart", Some(&CART.replace("sum", "total")));
        assert!(
            sample
                .repair(&RULE)
                .ends_with("+  int sum() => super.sum() + 1;\n")
        );
    }

    #[test]
    fn a_mere_mention_proves_nothing() {
        for note in [
            "",
            "- Added `total` to `sum` up.",
            "- Renamed `sum` to `total`.",
        ] {
            calling_total(CART, note).is_left_alone_by(&RULE);
        }
    }
}
