//! Files among the tests that hold inputs, expected values or tables.

use serde_json::Value;

use super::{Update, accident::marks_in};
use crate::guard::{
    prelude::*,
    test_diff::{Purpose, words_in},
};

impl<'a> Update<'_, 'a> {
    pub(super) fn judge_data_file(
        &self,
        Revision { path, old, new, .. }: Revision<'a>,
    ) -> Option<Objection> {
        let (old, Some(new)) = (old?.text(), new.map(Source::text)) else {
            return Some(review(path, "the patch deletes data of the tests"));
        };
        let purposes = self
            .after
            .uses_of_file(path)
            .into_iter()
            .map(|used| used.purpose);
        let purposes = purposes
            .filter(|purpose| *purpose != Purpose::Note)
            .collect_vec();
        let parse =
            |text: &str| serde_saphyr::from_str::<Value>(text.trim_start_matches('\u{feff}')).ok();
        let values = parse(old).zip(parse(new));
        let rows = |value: &Value| {
            value
                .as_array()
                .map(Vec::len)
                .or(value.as_object().map(|rows| rows.len()))
        };
        let lines = |text: &str| text.lines().count();
        let is_shorter = match &values {
            Some((was, is)) if rows(was).is_some() => rows(is) < rows(was),
            _ => lines(new) < lines(old),
        };
        if let Some(mark) = marks_in(new).find(|mark| !old.contains(mark) && !self.is_meant(mark)) {
            return Some(reject(
                path,
                format!("the new data records an accident: \"{mark}\""),
            ));
        }
        if is_shorter && purposes.contains(&Purpose::Table) {
            let is_deleted = |line: &str| {
                !new.contains(line) && words_in(line).any(|word| self.change.deletes(word))
            };
            return Some(match old.lines().any(is_deleted) {
                true => review(
                    path,
                    "rows of the table are removed, since your change deleted what they check",
                ),
                false => reject(
                    path,
                    "rows of the table are removed, although what they check is still there",
                ),
            });
        }
        let is_expected =
            !purposes.is_empty() && purposes.iter().all(|purpose| *purpose == Purpose::Expected);
        let follows = values.is_some_and(|(was, is)| self.follows_keys(&was, &is));
        (!is_expected && !follows).then(|| {
            review(
                path,
                "the data changes, and tests may take it as their input",
            )
        })
    }

    /// Like [`Self::follows_keys`], for JSON in a string.
    pub(super) fn follows_embedded_data(&self, old: Node<'a>, new: Node<'a>) -> bool {
        let parse = |text: Node<'a>| serde_json::from_str::<Value>(&text.string_value()?).ok();
        parse(old)
            .zip(parse(new))
            .is_some_and(|(was, is)| was != is && self.follows_keys(&was, &is))
    }

    /// Whether the data differs only by keys that the change puts in, takes out or renames.
    fn follows_keys(&self, old: &Value, new: &Value) -> bool {
        match (old, new) {
            (Value::Object(was), Value::Object(is)) => {
                let stays = |(key, value): (&String, &Value)| {
                    is.get(key).map_or_else(
                        || self.change.takes_out(key),
                        |now| self.follows_keys(value, now),
                    )
                };
                was.iter().all(stays)
                    && is
                        .keys()
                        .all(|key| was.contains_key(key) || self.change.puts_in(key))
            }
            (Value::Array(was), Value::Array(is)) => {
                was.len() == is.len()
                    && was
                        .iter()
                        .zip(is)
                        .all(|(was, is)| self.follows_keys(was, is))
            }
            (Value::String(was), Value::String(is)) => was == is || self.change.renames(was, is),
            _ => old == new,
        }
    }
}
