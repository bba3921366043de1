//! JSON as Dart and JavaScript write it. Their strings may hold half of a character, which Rust's cannot.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::DeserializeOwned;

/// Each lone surrogate becomes U+FFFD.
pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Option<T> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(?<lone>\\ud[89a-f]..)").unwrap()
    });
    let whole = |escape: &Captures<'_>| match escape.name("lone") {
        Some(_) => "\u{fffd}".to_owned(),
        None => escape[0].to_owned(),
    };
    serde_json::from_str(&ESCAPE.replace_all(text, whole)).ok()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select};

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_string_is_read(units in prop::collection::vec(select(vec![0xd83d_u16, 0xde00, 0x5c, 0x41]), 0..8)) {
            let spelt = |unit: &u16| if *unit == 0x5c { r"\\".to_owned() } else { format!("\\u{unit:04x}") };
            let text = format!(r#""{}\\ud83d""#, units.iter().map(spelt).collect::<String>());
            prop_assert_eq!(parse(&text), Some(String::from_utf16_lossy(&units) + r"\ud83d"));
        }
    }
}
