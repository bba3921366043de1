use std::cell::LazyCell;

use itertools::Itertools;

use super::{
    scope::{names_at, stray_name},
    site::{Fix, proposal, sites},
};
use crate::{
    diagnose::explain::Situation,
    patch::Edit,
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
        let is_successor = |new: &&str| code.tells_of_rename(&notes, old, new);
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
