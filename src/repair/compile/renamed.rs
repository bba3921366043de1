use std::{cell::LazyCell, collections::HashMap, ops::Range};

use itertools::Itertools;

use super::{
    scope::{names_at, stray_name},
    site::{Fix, Site, compiled_files, proposal, sites},
};
use crate::{
    diagnose::{Problem, explain::Situation},
    patch::Edit,
    project::Codebase,
    repair::{Proposal, Rule},
    semantic::Symbol,
    syntax::{Declaration, Kind, Node, Source},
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
    let olds = strays
        .iter()
        .map(|(_, old)| *old)
        .chain(sites(situation).flat_map(|site| orphans_at(code, site)));
    let by_history: HashMap<_, _> = olds
        .unique()
        .map(|old| (old, situation.history.new_names(old)))
        .collect();

    let mut fixes = Vec::new();
    for (site, old) in strays {
        let in_scope = names_at(code, site);
        let is_recorded = |new: &&str| by_history[old].iter().any(|it| it == new);
        let announced = in_scope
            .iter()
            .copied()
            .filter(|new| is_recorded(new) || code.tells_of_rename(&notes, old, new));
        // Scope is not known behind a `show`, a prefix or an extension.
        let unseen = || {
            by_history[old]
                .iter()
                .exactly_one()
                .ok()
                .map(String::as_str)
                .filter(|new| still_exists(code, new))
        };
        let new = announced
            .at_most_one()
            .ok()
            .and_then(|new| new.or_else(unseen));
        let is_known = in_scope.contains(&old) && !matches!(site.receiver(), Some("super"));
        fixes.extend(
            new.filter(|_| !is_known)
                .map(|new| renaming(site.source, site.word_range(), new)),
        );
    }
    let files = LazyCell::new(|| compiled_files(code, situation));
    for (old, new) in by_history
        .iter()
        .flat_map(|(old, all)| all.iter().map(move |new| (*old, new)))
        .sorted()
    {
        for file in files.iter().filter(|file| file.mentions(old)) {
            let silent = overrides(code, file, old, new).chain(listings(code, file, old, new));
            fixes.extend(silent.map(|name| renaming(file, name.range(), new)));
        }
    }
    proposal(fixes)
}

fn renaming<'a>(source: &'a Source, range: Range<usize>, new: &str) -> Fix<'a> {
    let old = &source.text()[range.clone()];
    Fix {
        source,
        edits: vec![Edit::replace(range, new)],
        diagnosis: format!("`{old}` was renamed `{new}`, and some code still uses the old name."),
        summary: format!("Change {old} to {new} in {}", source.path()),
    }
}

fn still_exists(code: &Codebase, name: &str) -> bool {
    !code.sources_where(|file| file.mentions(name)).is_empty()
}

/// The members that override nothing, in a class that is said to lack some.
fn orphans_at<'a>(code: &'a Codebase, site: Site<'a>) -> Vec<&'a str> {
    let class = site
        .node()
        .filter(|_| site.problem == Problem::Unimplemented)
        .and_then(Node::enclosing_type);
    let members = class
        .into_iter()
        .flat_map(Declaration::members)
        .filter(|it| !inherits(code, *it, it.name()));
    members.map(Declaration::name).collect()
}

/// Whether the type that holds `member` inherits `name` from one of the project's.
fn inherits(code: &Codebase, member: Declaration<'_>, name: &str) -> bool {
    member.owner().is_some_and(|owner| {
        code.lineage(owner)
            .iter()
            .skip(1)
            .any(|above| above.member(name).is_some())
    })
}

/// An override that kept the old name may compile, and is no longer called.
fn overrides<'a>(
    code: &'a Codebase,
    file: &'a Source,
    old: &str,
    new: &str,
) -> impl Iterator<Item = Node<'a>> {
    let is_left_behind = move |member: &Declaration<'_>| {
        member.name() == old
            && member
                .owner()
                .is_some_and(|owner| owner.member(new).is_none())
            && inherits(code, *member, new)
    };
    file.declarations()
        .into_iter()
        .filter(is_left_behind)
        .filter_map(Declaration::name_node)
}

/// The old name in a `show` or `hide`.
fn listings<'a>(
    code: &'a Codebase,
    file: &'a Source,
    old: &str,
    new: &str,
) -> impl Iterator<Item = Node<'a>> {
    let is_stale = move |name: &Node<'_>| {
        let directive = file
            .directives()
            .iter()
            .find(|it| it.range.contains(&name.range().start));
        let provides = |name| {
            directive.is_some_and(|it| {
                code.export(file.path(), &it.uri, Symbol::Name(name))
                    .is_some()
            })
        };
        name.text() == old && !provides(old) && provides(new)
    };
    let directives = file
        .root()
        .into_iter()
        .flat_map(Node::children)
        .filter(|node| node.is(Kind::Directive));
    directives.flat_map(Node::identifiers).filter(is_stale)
}

#[cfg(test)]
mod tests {
    use super::{
        super::testing::{broken, once},
        *,
    };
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
