use std::{cell::LazyCell, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;

use super::{
    scope::{names_at, stray_name},
    site::{Fix, in_word, proposal, sites},
};
use crate::{
    diagnose::explain::Situation,
    patch::Edit,
    project::Codebase,
    repair::{Proposal, Rule},
};

pub const RULE: Rule = Rule {
    name: "renamed",
    about: "Updates the uses of a type, member, function or parameter whose new name is shown by uncommitted changes, \
            recent commits, the changelog or its doc comment.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let code = situation.code;
    let notes = LazyCell::new(|| code.release_notes());
    proposal(sites(situation).filter_map(|site| {
        let old = stray_name(situation, site)?;
        let is_successor =
            |new: &&str| notes.iter().any(|(_, note)| announces(note, old, new)) || recalls(code, old, new);
        let names = Some(names_at(code, site)).filter(|names| !names.contains(&old))?;
        let new = names.into_iter().filter(is_successor).exactly_one().ok()?;
        Some(Fix {
            source: site.source,
            edits: vec![Edit::replace(site.word_range(), new)],
            diagnosis: format!("`{old}` was renamed `{new}`, and some code still uses the old name."),
            summary: format!("Change {old} to {new} in {}", site.source.path()),
        })
    }))
}

/// Whether a note says that `old` became `new`.
fn announces(note: &str, old: &str, new: &str) -> bool {
    static PAIR: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let name = |group| format!(r"`?(?:[\w$]+\.)*(?<{group}>[\w$]+)(?:\([^)]*\)|:)?`?");
        let forward = r"(?:is now(?: called| named)?|(?:(?:was|is|has been) )?(?:renamed(?: to| as)?|replaced (?:by|with))|becomes|became|to|with|->|=>|→)";
        let backward = r"(?:replaces|instead of|in place of|\(?(?:formerly|previously|was|renamed from))";
        [format!("{} {forward} {}", name("old"), name("new")), format!("{},? {backward} {}", name("new"), name("old"))]
            .map(|pattern| Regex::new(&pattern).unwrap())
    });
    static RENAMING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)renam|replac|is now|becomes|became|instead of|formerly|previously|[-=]>|→").unwrap()
    });
    let pairs = || {
        note.match_indices(old)
            .chain(note.match_indices(new))
            .flat_map(|(at, _)| PAIR.iter().filter_map(move |pair| pair.captures_at(note, at)))
    };
    note.contains(old) && RENAMING.is_match(note) && pairs().any(|pair| &pair["old"] == old && &pair["new"] == new)
}

/// Whether the comment on a declaration of `new` gives `old` as its former name.
fn recalls(code: &Codebase, old: &str, new: &str) -> bool {
    static FORMER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)renamed|formerly|previously|used to be|was (?:called|named|`)|replaces").unwrap()
    });
    let files = code.sources_where(|file| file.mentions(old) && file.declares(new));
    files.into_iter().flat_map(|file| file.declarations()).filter(|found| found.name() == new).any(|found| {
        let node = found.node();
        let above = node.source().text()[..node.range().start].trim_end().lines().rev();
        let comment = above.take_while(|line| line.trim_start().starts_with("//")).join(" ");
        FORMER.is_match(&comment) && comment.split(|c| !in_word(c)).contains(&old)
    })
}

#[cfg(test)]
mod tests {
    use super::{super::testing::broken, *};
    use crate::repair::harness::Sample;

    const CART: &str = "class Cart {\n  int sum() => 1;\n  int size() => 2;\n}\n";

    fn calling_total(cart: &str, changelog: &str) -> Sample {
        let caller =
            "import 'cart.dart';\nf(Cart c) => c.«total|The method 'total' isn't defined for the type 'Cart'.»();\n";
        broken(&[("lib/a.dart", caller), ("lib/cart.dart", cart), ("CHANGELOG.md", changelog)])
    }

    #[test]
    fn the_changelog_or_a_comment_names_the_successor() {
        for note in [
            "- Renamed `Cart.total` to `Cart.sum`, and added `size`.",
            "* **Breaking**: total() is now\n  sum().",
            "- `sum` replaces `total`.",
            "- total -> sum",
        ] {
            assert!(calling_total(CART, note).repair(&RULE).ends_with("c.sum();\n"), "{note}");
        }
        let recalling = CART.replace("  int size", "  /// Formerly `total`.\n  int size");
        assert!(calling_total(&recalling, "").repair(&RULE).ends_with("c.size();\n"));
    }

    #[test]
    fn a_mere_mention_proves_nothing() {
        for note in ["", "- Added `total` to `sum` up.", "- Renamed `sum` to `total`."] {
            calling_total(CART, note).is_left_alone_by(&RULE);
        }
    }
}
