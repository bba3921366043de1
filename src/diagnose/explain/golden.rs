//! Golden images. Only a person can tell a wanted change from a regression.

use itertools::Itertools;

use super::{Situation, Topic, evidence::captured};
use crate::{path::RelPath, platform::shell};

pub const MISMATCH: Topic = Topic {
    kind: "golden",
    is_patchable: false,
    find,
    next_step: "Renew goldens only on the system and SDK that made the others, since another draws other pixels.",
};

fn find(Situation { code, cause, .. }: Situation<'_>) -> Option<String> {
    let messages = cause
        .failures
        .iter()
        .map(|failure| failure.exception.flat_message());
    let named = |message: String| captured!(r#"(?:Golden|non-existent file:) "(.+?)""#, &message);
    let files = messages.filter_map(named).unique().join(", ");
    let what = if cause.says("compared against non-existent file") {
        format!("The golden image {files} does not exist.")
    } else {
        let difference = captured!(
            r"Pixel test failed, (.*?)(?: diff detected|\.(?: |$))",
            &cause.message()
        )?;
        let folder = cause.suite().parent().child("failures");
        format!(
            "The rendered image differs from the golden {files} ({difference}); a run in place draws the differences in {folder}."
        )
    };
    let package = &code.package_of(cause.suite())?.folder;
    let suites = cause
        .suites()
        .into_iter()
        .filter(|suite| suite.is_under(package));
    let suites = suites
        .map(|suite| shell::typed(&suite.relative_to(package)))
        .join(" ");
    let place = if *package == RelPath::root() {
        String::new()
    } else {
        format!(" in {package}")
    };
    Some(format!(
        "{what} If the widget looks right, `flutter test --update-goldens {suites}`{place} renews it."
    ))
}
