//! Looking at the screen on which a finder found nothing. Flutter does not say what was there instead.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{doubt::MARK, script::Script};
use crate::{
    diagnose::{
        TestId,
        explain::{Situation, captured},
    },
    patch::Patch,
    repair::edit::{Draft, import::add_directive, statement::before},
    syntax::DirectiveKind,
};

const LIBRARY: &str = "testmend_screen.dart";
const NEAREST: usize = 5;
/// Of hundreds of types on a screen, only those this alike are worth naming.
const MIN_LIKENESS_OF_TYPES: f64 = 0.4;

/// A run in which some tests report their screen just before they fail.
pub struct Look {
    pub instruments: Patch,
    sought: IndexMap<TestId, Sought>,
}

struct Sought {
    /// `text`, `key` or `type`.
    by: &'static str,
    value: String,
}

impl Look {
    /// `None` if no cause is such a finder's.
    pub fn at<'a>(situations: impl Iterator<Item = Situation<'a>>) -> Option<Self> {
        let (mut draft, mut libraries, mut sought) = (None, Vec::new(), IndexMap::new());
        for situation in situations {
            let stop = || Script::first(situation)?.stops().pop();
            let Some((wanted, stop)) =
                Sought::by(situation).and_then(|wanted| Some((wanted, stop()?)))
            else {
                continue;
            };
            let (draft, library) = (
                draft.get_or_insert_with(|| Draft::of(situation)),
                situation.code.library_of(stop.source()),
            );
            draft.edit_file(
                library,
                add_directive(
                    library,
                    DirectiveKind::Import,
                    LIBRARY,
                    " as testmend_screen",
                ),
            );
            draft.edit(
                stop,
                [before(stop, &["testmend_screen.report();".to_owned()])],
            );
            libraries.push(library.path().parent().child(LIBRARY));
            sought.insert(situation.cause.first().test.clone(), wanted);
        }
        let text = include_str!("screen.dart").replace("MARK", MARK);
        let created = libraries
            .into_iter()
            .unique()
            .map(|path| Patch::creating(path, text.as_str()));
        let instruments = created.fold(draft?.finish(), |all, one| all.then(&one));
        Some(Self {
            instruments,
            sought,
        })
    }

    pub fn tests(&self) -> impl Iterator<Item = &TestId> {
        self.sought.keys()
    }

    /// A sentence on what is likest to what `test` looked for, from all that it `printed`.
    pub fn nearest(&self, test: &TestId, printed: &str) -> Option<String> {
        let report = printed
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix(MARK))?;
        self.sought[test].nearest_on(&serde_json::from_str(report).ok()?)
    }
}

impl Sought {
    fn by(situation: Situation<'_>) -> Option<Self> {
        let message = situation.cause.message();
        let finder = captured!(r"(?:Found 0|zero) widgets (with .*)", &message)?;
        let by_text = finder
            .starts_with("with text")
            .then(|| situation.unfound_text())
            .flatten();
        let ways = [
            ("text", by_text),
            ("key", captured!(r"^with key (\[.*?\])[:> ]", &finder)),
            ("type", captured!(r#"^with type "(.*?)""#, &finder)),
        ];
        let known = ways.into_iter().find_map(|(by, value)| Some((by, value?)));
        let (by, value) = known.unwrap_or(("text", String::new()));
        Some(Self { by, value })
    }

    fn nearest_on(&self, screen: &HashMap<String, Vec<String>>) -> Option<String> {
        let likeness = |other: &str| {
            let [own, other] = [self.value.as_str(), other].map(str::to_lowercase);
            strsim::sorensen_dice(&own, &other).max(strsim::normalized_levenshtein(&own, &other))
        };
        let ranked = |by: &str| {
            let is_near = |one: &&String| match by {
                "type" => likeness(one) >= MIN_LIKENESS_OF_TYPES,
                // An icon is a text of one private character.
                _ => one.chars().any(|c| {
                    !c.is_whitespace() && !matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..)
                }),
            };
            let all = screen.get(by).into_iter().flatten().filter(is_near);
            let sorted = all.sorted_by(|a, b| likeness(b).total_cmp(&likeness(a)));
            let mark = if by == "text" { '"' } else { '`' };
            Some(
                sorted
                    .take(NEAREST)
                    .map(|one| format!("{mark}{one}{mark}"))
                    .join(", "),
            )
            .filter(|list| !list.is_empty())
        };
        let own = ranked(self.by).filter(|_| !self.value.is_empty());
        let own = own.map(|list| format!("The nearest {}s on the screen: {list}.", self.by));
        own.or_else(|| {
            Some(format!(
                "The screen shows {}.",
                ranked("text").unwrap_or("no text".to_owned())
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::runtime::testing::widget_test;

    fn told(finder: &str) -> Option<String> {
        let message = format!("Expected: one\n  Actual: _Finder:<Found {finder}: []>");
        let sample = widget_test("", "expect(it, findsOne);", &message).at("expect(it");
        let look = Look::at([sample.situation()].into_iter())?;
        assert!(
            look.instruments
                .unified_diff()
                .contains("+    testmend_screen.report();")
        );
        let screen = serde_json::json!({
            "text": ["Cart", "\u{e047}", "Total: 12 €"],
            "key": [],
            "type": ["Padding", "FilledButton"],
        });
        look.nearest(
            &sample.cause.first().test,
            &format!("noise\n{MARK}{screen}\n"),
        )
    }

    #[test]
    fn names_the_likest_of_the_kind_that_was_sought() {
        for (finder, sentence) in [
            (
                "0 widgets with text \"Total: 10 €\"",
                "The nearest texts on the screen: \"Total: 12 €\", \"Cart\".",
            ),
            (
                "0 widgets with type \"TextButton\"",
                "The nearest types on the screen: `FilledButton`.",
            ),
            (
                "0 widgets with key [<'cart'>]",
                "The screen shows \"Cart\", \"Total: 12 €\".",
            ),
        ] {
            assert_eq!(told(finder).unwrap(), sentence);
        }
        assert_eq!(told("2 widgets with text \"Cart\""), None);
    }
}
