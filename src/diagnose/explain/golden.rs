//! Golden images. Only a person can tell a wanted change from a regression.

use super::{Situation, Topic, evidence::captured};

pub const MISMATCH: Topic = Topic {
    kind: "golden",
    is_patchable: false,
    find,
    next_step: "If the widget looks right, run `flutter test --update-goldens` on the system and SDK that made the other goldens.",
};

fn find(Situation { cause, .. }: Situation<'_>) -> Option<String> {
    let message = cause.message();
    if let Some(file) = captured!(r#"compared against non-existent file: "(.+?)""#, &message) {
        return Some(format!("The golden image {file} does not exist."));
    }
    let difference = captured!(
        r"Pixel test failed, (.*?)(?: diff detected|\.(?: |$))",
        &message
    )?;
    let file = captured!(r#"Golden "(.+?)""#, &message).unwrap_or_else(|| "its file".to_owned());
    let folder = cause.suite().parent().child("failures");
    Some(format!(
        "The rendered image differs from the golden {file} ({difference}); the differences are drawn in {folder} \
         by a run in place. Another system or SDK draws other pixels."
    ))
}
