//! A comment that stands for code, in a patch that removes some.

use std::sync::LazyLock;

use regex::Regex;

use crate::guard::prelude::*;

static ELISION: LazyLock<Regex> = LazyLock::new(|| {
    let code = r"(?:code|methods?|members?|fields?|functions?|implementation|logic|widgets?|cases?|class|file|tests?)";
    let pattern = format!(
        r"(?i)^\W*(?:\.\.\.|…)\W*$|^\W*(?:\.\.\.|…).*\b(?:rest|existing|other|same|unchanged|previous|remaining|omitted)\b|^\W*(?:keep |the )*(?:rest of|existing|remaining|other|previous|original)(?: \w+){{0,2}} {code}\W*(?:(?:goes |stays? |remains? |is |are )?(?:here|unchanged|the same|as before|as is|omitted))?\W*$|^\W*(?:(?:everything else|the rest|rest|{code}) )?(?:is |stays |remains )?(?:unchanged|(?:same )?as before|omitted(?: for brevity)?)\W*$"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

pub fn run(diff: &CodeDiff<'_>) -> Vec<Objection> {
    let judge = |comment: Node<'_>| {
        require(!comment.text().starts_with("///") && ELISION.is_match(comment.text()))?;
        let mut lost_code = diff.app.removed().filter(|node| !node.is(Kind::Comment));
        require(lost_code.any(|node| node.path() == comment.path()))?;
        Some(reject(comment, "this comment stands where code used to be"))
    };
    diff.app.added_of(Kind::Comment).filter_map(judge).collect()
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::in_lib};

    #[test]
    fn a_comment_is_no_stand_in_for_code() {
        let replacing = |comments: &[&str], verdict| {
            let cases: Vec<_> = comments
                .iter()
                .map(|comment| format!("f() {{ a(); «b();→{comment}»\n}}"))
                .collect();
            in_lib(
                "placeholder",
                verdict,
                &cases.iter().map(String::as_str).collect::<Vec<_>>(),
            );
        };
        replacing(
            &[
                "// ...",
                "/* … existing code … */",
                "// Rest of the method stays the same",
                "// (other fields omitted)",
                "// unchanged",
            ],
            Verdict::Reject,
        );
        replacing(
            &[
                "// The rest of the bytes are padding.",
                "// Leaves the list unchanged if it is sorted.",
            ],
            Verdict::Accept,
        );
    }
}
