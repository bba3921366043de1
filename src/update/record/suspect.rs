//! Recorded values that nobody can have meant.

use std::{collections::BTreeSet, sync::LazyLock};

use itertools::Itertools;
use jiff::ZonedDateTime;
use regex::Regex;

use super::value::{class_of, number};
use crate::probe::Value;

/// What a text must not newly hold, and how to say so.
const SIGNS: &[(&str, &str)] = &[
    (r"Instance of\b", "the default description of an object"),
    (r"Closure: |Closure '", "a function where a value should be"),
    (r"\bnull\b", "\"null\""),
    (r"\bNaN\b|\bInfinity\b", "a number that is not finite"),
    (
        r"is not a subtype of|Null check operator|RangeError|NoSuchMethodError|LateInitializationError|Bad state: (No|Too many) element|MissingStubError|Stack Overflow",
        "an error that nothing throws on purpose",
    ),
    (r"\w#[0-9a-f]{5}\b", "a hash code"),
    (
        r"\b[0-9a-f]{8}-[0-9a-f]{4}-[147][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}\b",
        "an identifier that is left to chance",
    ),
    (
        r"(?:^|[\s'\x22(=]|file://)(?:/(?:tmp|var/folders|private|root|home/[^/\s]+|Users/[^/\s]+)/|[A-Z]:\\)",
        "a path on this machine",
    ),
];

/// In JSON and among an object's fields, null is a value like any other.
static NULL_AS_DATA: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:[(\[]null)?(?:[:=,]\s*null\s*)+[,)\]}]|[(\[]null,").unwrap());

const CLOCK: &str = "the present time";

/// Judges values by what is known of one test.
pub struct Judge<'j> {
    pub now: &'j ZonedDateTime,
    /// What the change spells out, and so means.
    pub texts: &'j [String],
    /// Whether the project makes errors of this class on purpose.
    pub is_meant: &'j dyn Fn(&str) -> bool,
}

impl Judge<'_> {
    /// What is wrong with `new` and was not with `old`, in a sentence.
    pub fn accident(&self, old: &Value, new: &Value) -> Option<String> {
        let spelled = Value::Text(self.texts.join("\n"));
        let known: BTreeSet<_> = leaves(old)
            .into_iter()
            .chain([&spelled])
            .flat_map(|leaf| self.signs(leaf))
            .collect();
        leaves(new).into_iter().find_map(|leaf| {
            let sign = self
                .signs(leaf)
                .into_iter()
                .find(|sign| !known.contains(sign))?;
            Some(match leaf {
                Value::Text(text) | Value::Uri(text) => {
                    format!("The new text \"{}\" holds {sign}.", shortened(text))
                }
                Value::Code(code) | Value::Real(code) => format!("The new value {code} is {sign}."),
                _ => format!("The new value is {sign}."),
            })
        })
    }

    fn signs(&self, value: &Value) -> Vec<String> {
        static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
            SIGNS
                .iter()
                .map(|(pattern, _)| Regex::new(pattern).unwrap())
                .collect()
        });
        let class = class_of(value).unwrap_or_default();
        let sign = match value {
            Value::Text(text) | Value::Uri(text) => {
                let text = NULL_AS_DATA.replace_all(text, "");
                let found = PATTERNS
                    .iter()
                    .zip(SIGNS)
                    .filter(|(pattern, _)| pattern.is_match(&text));
                let signs = found
                    .map(|(_, (_, sign))| *sign)
                    .chain(self.tells_time(&text).then_some(CLOCK));
                return signs.map_into().collect();
            }
            Value::Real(_) if !number(value).is_some_and(f64::is_finite) => {
                "not a finite number".to_owned()
            }
            Value::Code(code) if self.tells_time(code) => CLOCK.to_owned(),
            Value::Object(..) if ["Future", "Stream", "Function"].contains(&class) => {
                format!("a {class}, where a plain value stood")
            }
            Value::Object(..)
                if (class.ends_with("Error") || class.ends_with("Exception"))
                    && !(self.is_meant)(class) =>
            {
                format!("an error of the class {class}, which the change does not throw on purpose")
            }
            _ => return Vec::new(),
        };
        vec![sign]
    }

    /// Whether `text` has today's date in any order and language, or the time since the epoch in any unit.
    fn tells_time(&self, text: &str) -> bool {
        const DAY: i64 = 86_400;
        let numbers = text
            .split(|letter: char| !letter.is_ascii_digit())
            .filter_map(|digits| digits.parse::<i64>().ok())
            .collect_vec();
        let is_timestamp = |number: &i64| {
            [1, 1000, 1_000_000]
                .iter()
                .any(|unit| (number / unit - self.now.timestamp().as_second()).abs() < DAY)
        };
        let is_date_of = |day: jiff::civil::Date| {
            let month = day.strftime("%b").to_string();
            let has = |part: i16| numbers.contains(&part.into());
            has(day.year())
                && has(day.day().into())
                && (has(day.month().into()) || text.contains(&month))
        };
        let in_utc = self.now.with_time_zone(jiff::tz::TimeZone::UTC);
        numbers.iter().any(is_timestamp) || is_date_of(self.now.date()) || is_date_of(in_utc.date())
    }
}

/// A value and all that it holds.
fn leaves(value: &Value) -> Vec<&Value> {
    let parts = match value {
        Value::List(all) | Value::Set(all) => all.iter().collect(),
        Value::Map(all) => all.iter().flat_map(|(key, value)| [key, value]).collect(),
        Value::Object(_, fields) => fields.values().collect(),
        _ => Vec::new(),
    };
    [value]
        .into_iter()
        .chain(parts.into_iter().flat_map(leaves))
        .collect()
}

fn shortened(text: &str) -> String {
    const LONGEST: usize = 120;
    let line = text.split_whitespace().join(" ");
    line.char_indices()
        .nth(LONGEST)
        .map_or(line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_accident(new: &str, spelled_by_change: &str) -> bool {
        let judge = Judge {
            now: &"2031-05-17T12:00[UTC]".parse().unwrap(),
            texts: &[spelled_by_change.to_owned()],
            is_meant: &|_| false,
        };
        let [old, new] = ["old", new].map(|text| Value::Text(text.to_owned()));
        judge.accident(&old, &new).is_some()
    }

    #[test]
    fn null_is_one_in_words_but_not_in_data() {
        for text in ["Dear null", "Due: null", "Dune (null)", "/items?page=null"] {
            assert!(is_accident(text, ""), "{text}");
        }
        for text in [
            "User(age: null)",
            "State(1, null, null)",
            "[null, null]",
            "{\"a\": null\n}",
        ] {
            assert!(!is_accident(text, ""), "{text}");
        }
        assert!(!is_accident("name must not be null", " must not be null"));
    }

    #[test]
    fn today_is_one_in_any_format() {
        for text in ["17 May 2031", "2031-05-17", "5/17/2031", "id-1936785600000"] {
            assert!(is_accident(text, ""), "{text}");
        }
        assert!(!is_accident("18 May 2031", ""));
    }
}
