use std::sync::LazyLock;

use regex::Regex;

use super::Check;
use crate::{
    guard::{
        objection::{Objection, reject},
        scene::Scene,
    },
    syntax::{Kind, Node},
};

pub const CHECK: Check = Check {
    name: "placeholder",
    run,
};

/// A comment that stands for code, in a patch that removes some.
fn run(scene: &Scene<'_>) -> Vec<Objection> {
    static ELISION: LazyLock<Regex> = LazyLock::new(|| {
        let code = r"(?:code|methods?|members?|fields?|functions?|implementation|logic|widgets?|cases?|class|file|tests?)";
        let pattern = format!(
            r"(?i)^\W*(?:\.\.\.|…)\W*$|^\W*(?:\.\.\.|…).*\b(?:rest|existing|other|same|unchanged|previous|remaining|omitted)\b|^\W*(?:keep |the )*(?:rest of|existing|remaining|other|previous|original)(?: \w+){{0,2}} {code}\W*(?:(?:goes |stays? |remains? |is |are )?(?:here|unchanged|the same|as before|as is|omitted))?\W*$|^\W*(?:(?:everything else|the rest|rest|{code}) )?(?:is |stays |remains )?(?:unchanged|(?:same )?as before|omitted(?: for brevity)?)\W*$"
        );
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let loses_code = |comment: Node<'_>| {
        let path = comment.source().path();
        scene
            .app
            .removed()
            .any(|node| node.source().path() == path && !node.is(Kind::Comment))
    };
    let comments = scene
        .app
        .added_of(Kind::Comment)
        .filter(|it| !it.text().starts_with("///"));
    let placeholders =
        comments.filter(|comment| ELISION.is_match(comment.text()) && loses_code(*comment));
    placeholders
        .map(|comment| reject(comment, "this comment stands where code used to be"))
        .collect()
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
