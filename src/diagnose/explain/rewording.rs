//! Text that was changed on purpose, while a test still expects the old words.

use itertools::Itertools;

use super::{Situation, Topic, evidence::captured};
use crate::{
    patch::{Patch, hunks},
    path::Location,
    syntax::{Kind, Node, Source},
};

pub const OUTDATED: Topic = Topic {
    kind: "outdated-expectation",
    is_patchable: false,
    find,
    next_step: "If the new wording is right, `testmend update` writes it into the test.",
};

/// A comment speaks of the strings on so many lines below it.
const LINES_BELOW_COMMENT: usize = 4;

fn find(situation: Situation<'_>) -> Option<String> {
    let (expected, actual) = match situation.unfound_text() {
        Some(text) => (text, None),
        None => situation
            .expected_and_actual()
            .and_then(|(expected, actual)| Some((unquoted(expected)?, Some(unquoted(actual)?))))?,
    };
    let files = situation.app_files();
    let mut strings = files.iter().flat_map(|file| strings_in(file)).collect_vec();
    // The app can still say it, so this is about when it does.
    if strings.iter().any(|string| can_spell(*string, &expected)) {
        return None;
    }
    if let Some(actual) = &actual {
        strings.retain(|string| can_spell(*string, actual));
    }
    let wording = Wording {
        situation,
        expected: &expected,
        strings,
        is_seen: actual.is_some(),
    };
    let evidence = wording.in_history().or_else(|| wording.in_notes(&files))?;
    Some(format!(
        "The test expects \"{expected}\", which is out of date: the text was deliberately reworded. {evidence}"
    ))
}

struct Wording<'a> {
    situation: Situation<'a>,
    expected: &'a str,
    /// The app's strings that may have taken its place.
    strings: Vec<Node<'a>>,
    /// Whether the failure showed the new text, so that `strings` can only be the ones at fault.
    is_seen: bool,
}

impl Wording<'_> {
    fn in_history(&self) -> Option<String> {
        let mut changes = self.situation.history.patches().flat_map(Patch::changes);
        changes.find_map(|(path, change)| {
            let mut current = self.strings.clone();
            current.retain(|string| string.source().path() == path);
            current.first()?;
            let (before, after) = (change.before.clone()?, change.after.clone()?);
            let hunks = hunks(&before, &after);
            let [before, after] = [before, after].map(|text| Source::new(path.clone(), text));
            let old = strings_in(&before).find(|string| can_spell(*string, self.expected))?;
            let line = old.line() - 1;
            let hunk = hunks.iter().find(|hunk| hunk.before.contains(&line))?;
            let is_fresh = |new: &Node<'_>| {
                hunk.after.contains(&(new.line() - 1))
                    && strings_in(&before).all(|earlier| earlier.text() != new.text())
            };
            let mut fresh = strings_in(&after).filter(is_fresh);
            let new =
                fresh.find_map(|new| current.iter().find(|kept| kept.text() == new.text()))?;
            // A slip is a bug, and so is a change to what is interpolated.
            let [old_words, new_words] = [old, *new].map(|string| fixed_parts(string).concat());
            let is_reworded = strsim::damerau_levenshtein(&old_words, &new_words) > 2;
            let (text, at) = (new.text(), new.location());
            is_reworded.then(|| format!("A recent change made it {text} at {at}."))
        })
    }

    fn in_notes(&self, files: &[&Source]) -> Option<String> {
        let released = self.situation.code.release_notes().into_iter();
        let released = released.map(|(path, note)| (path.to_string(), note, None));
        let comments = files.iter().flat_map(|file| comments_in(file));
        let mut notes =
            released.chain(comments.map(|(end, note)| (end.to_string(), note, Some(end))));
        let (place, note, _) = notes.find(|(_, note, end)| self.is_told_by(note, end.as_ref()))?;
        Some(format!("{place} says: {}.", note.trim_end_matches('.')))
    }

    fn is_told_by(&self, note: &str, comment_end: Option<&Location>) -> bool {
        if self.strings.is_empty() || captured!(r"\b(TODO|FIXME|BUG)\b", note).is_some() {
            return false;
        }
        if let Some((before, after)) = quotation(note, self.expected) {
            return captured!(r"(?i)\b(instead of|rather than|in place of|from|was|formerly|previously|replaces|no longer \w+|used to \w+|old \w+|not),?:? (?:the )?$", before).is_some()
                || captured!(r"(?i)^,? (?:\w+ )?(to|with|→|->|=>|is now|now reads|now says|became|becomes|(?:was|has been) (?:re\w+ed|changed))\W", after).is_some();
        }
        let says_reworded = captured!(r"(?i)\b(reword|rephras|relabel|now (?:reads|says)|new (?:wording|copy|label)|(?:wording|copy|label|text|message) (?:was )?(?:changed|updated))", note).is_some();
        let is_meant = |string: &&Node<'_>| {
            let is_below = comment_end.is_some_and(|end| {
                end.path == *string.source().path()
                    && (end.line..=end.line + LINES_BELOW_COMMENT).contains(&string.line())
            });
            let is_quoted = |text: String| quotation(note, &text).is_some();
            is_below || string.string_value().is_some_and(is_quoted)
        };
        // Without the old words, the link is that no test has caught up with the new ones.
        let is_untested = |string: &Node<'_>| {
            let code = self.situation.code;
            let is_tested = |text: String| {
                code.has_source(|file| {
                    code.is_test_code(file.path()) && file.text().contains(&text)
                })
            };
            !self.expected.contains(char::is_numeric)
                && string.string_value().is_some_and(|text| !is_tested(text))
                && !self.is_input()
        };
        let mut meant = self.strings.iter().filter(is_meant);
        says_reworded && meant.any(|string| self.is_seen || is_untested(string))
    }

    /// Whether the test hands the text to the app, besides looking for it.
    fn is_input(&self) -> bool {
        let own = self.situation.own_nodes().into_iter();
        let is_part = |text: String| text.len() > 2 && self.expected.contains(&text);
        let nodes = own.flat_map(Node::descendants);
        let mut uses = nodes.filter(|node| node.string_value().is_some_and(is_part));
        uses.any(|node| {
            node.enclosing_calls().next().is_none_or(|call| {
                call.names().first() != Some(&"find") && call.as_test_block().is_none()
            })
        })
    }
}

fn unquoted(printed: &str) -> Option<String> {
    captured!(
        r"^(?:contains |a string (?:starting|ending) with )?'(.*)'$",
        printed
    )
    .map(|text| text.replace("\\'", "'"))
}

/// The note before and after `text`, where it stands in quotation marks.
fn quotation<'a>(note: &'a str, text: &str) -> Option<(&'a str, &'a str)> {
    const MARKS: [char; 8] = ['"', '\'', '`', '*', '“', '”', '‘', '’'];
    let places = note.match_indices(text);
    let mut sides = places.map(|(at, _)| (&note[..at], &note[at + text.len()..]));
    let (before, after) = sides.find(|(before, after)| {
        !text.is_empty() && before.ends_with(MARKS) && after.starts_with(MARKS)
    })?;
    Some((
        before.trim_end_matches(MARKS),
        after.trim_start_matches(MARKS),
    ))
}

fn strings_in(file: &Source) -> impl Iterator<Item = Node<'_>> {
    let top_level = file.root().into_iter().flat_map(Node::children);
    let code = top_level.filter(|node| !node.is(Kind::Directive));
    code.flat_map(Node::descendants)
        .filter(|node| node.is(Kind::String))
}

/// Each run of comment lines as one note, with the place of its last line.
fn comments_in(file: &Source) -> Vec<(Location, String)> {
    let comments = Vec::from_iter(file.nodes().filter(|node| node.is(Kind::Comment)));
    let runs = comments.chunk_by(|above, below| above.last_line() + 1 >= below.line());
    let note = |run: &[Node<'_>]| {
        let mut end = run[0].location();
        end.line = run[run.len() - 1].last_line();
        let lines = run.iter().flat_map(|comment| comment.text().lines());
        let mut words = lines.map(|line| line.trim_matches(['/', '*', ' ']));
        (end, words.join(" "))
    };
    runs.map(note).collect()
}

/// The text of a string literal around its interpolations.
fn fixed_parts(string: Node<'_>) -> Vec<String> {
    if let Some(value) = string.string_value() {
        return vec![value];
    }
    let parts = string.text_around(string.interpolations());
    let unquoted = |part: &str| part.trim_matches(['\'', '"']).to_owned();
    parts.into_iter().map(unquoted).collect()
}

/// Whether some values for its interpolations make `string` read `text`. One that is nearly all gaps says nothing.
fn can_spell(string: Node<'_>, text: &str) -> bool {
    let parts = fixed_parts(string);
    let [first, middle @ .., last] = parts.as_slice() else {
        return parts.concat() == text;
    };
    let mut rest = text
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    for part in middle {
        rest = rest.and_then(|rest| Some(rest.split_once(part)?.1));
    }
    parts.concat().matches(char::is_alphabetic).count() > 1 && rest.is_some()
}
