//! Texts that look alike and are not.

use super::{Situation, Topic, evidence::captured};
use crate::syntax::{Node, Source};

pub const CHARACTERS: Topic = Topic {
    kind: "invisible-characters",
    is_patchable: false,
    find,
    next_step: "Write that character in the expectation, or normalise the text in the app if it is unwanted.",
};

/// Each character, its name, and what it passes for.
const DISGUISED: &[(char, &str, &str)] = &[
    ('\u{a0}', "no-break space", " "),
    ('\u{2007}', "figure space", " "),
    ('\u{2009}', "thin space", " "),
    ('\u{200a}', "hair space", " "),
    ('\u{202f}', "narrow no-break space", " "),
    ('\u{ad}', "soft hyphen", ""),
    ('\u{200b}', "zero-width space", ""),
    ('\u{200e}', "left-to-right mark", ""),
    ('\u{200f}', "right-to-left mark", ""),
    ('\u{2060}', "word joiner", ""),
    ('\u{feff}', "byte order mark", ""),
    ('\u{2011}', "non-breaking hyphen", "-"),
    ('\u{2212}', "minus sign", "-"),
];

fn find(situation: Situation<'_>) -> Option<String> {
    let (expected, actual) = if let Some(text) = situation.unfound_text() {
        (text.clone(), shown_instead(situation, &text)?)
    } else {
        let (expected, actual) = situation.expected_and_actual()?;
        (expected.to_owned(), actual.to_owned())
    };
    let count = |text: &str, character: char| text.matches(character).count();
    let differs = |character| count(&actual, character) != count(&expected, character);
    let (character, name, _) = DISGUISED
        .iter()
        .find(|(disguised, ..)| differs(*disguised))?;
    // A test that spells the character is about it, and has found a bug.
    let own = situation
        .own_nodes()
        .into_iter()
        .flat_map(Node::descendants);
    let mut strings = own.filter_map(Node::string_value);
    let is_tested = strings.any(|text| text.contains(*character));
    (plain(&expected) == plain(&actual) && !is_tested).then(|| {
        let code_point = format!("U+{:04X}", u32::from(*character));
        let is_in_actual = count(&actual, *character) > count(&expected, *character);
        let (side, text) = if is_in_actual { ("actual", &actual) } else { ("expected", &expected) };
        let line = text.lines().find(|line| line.contains(*character)).unwrap_or_default();
        let shown = line.trim().replace(*character, &format!("<{code_point}>"));
        format!("The texts look identical, but differ by an invisible character, a {name} ({code_point}): the {side} one has {shown}.")
    })
}

fn plain(text: &str) -> String {
    let unmasked =
        |text: String, (character, _, look): &(char, &str, &str)| text.replace(*character, look);
    DISGUISED.iter().fold(text.to_owned(), unmasked)
}

/// A finder does not tell what was there. The app's own strings do, and so does a time that intl formats.
fn shown_instead(situation: Situation<'_>, text: &str) -> Option<String> {
    let files = situation.app_files();
    let nodes = files.iter().flat_map(|file| file.nodes());
    let mut strings = nodes.filter_map(Node::string_value);
    let formats_time = |file: &&Source| {
        let mut formats = ["jm", "jms", "add_jm", "add_jms"].into_iter();
        file.mentions("DateFormat") && formats.any(|format| file.mentions(format))
    };
    strings.find(|string| plain(string) == text).or_else(|| {
        let half =
            captured!(r"\d:\d\d ([AP]M)", text).filter(|_| files.iter().any(formats_time))?;
        Some(text.replace(&format!(" {half}"), &format!("\u{202f}{half}")))
    })
}
