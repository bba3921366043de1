//! The project as a model sees it: some files withheld, secrets masked, `\n` endings and no BOM.
//!
//! Masking keeps line numbers, so an edit to the masked text is carried back to the real file line by line.

use std::ops::Range;

use globset::GlobSet;
use itertools::Itertools;

use crate::{
    mask::{MASK, is_secret_file, mask, secrets},
    patch::{Edit, Hunk, Patch, hunks},
    path::RelPath,
    project::{Codebase, config::Settings},
    syntax::Source,
};

pub struct View {
    pub code: Codebase,
    exclude: GlobSet,
    max_file_bytes: usize,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Withheld {
    #[error("does not exist")]
    Missing,
    #[error("may hold secrets, and is never shown or edited")]
    Secret,
    #[error("is excluded by the user")]
    Excluded,
    #[error("is generated: change its source instead")]
    Generated,
    #[error("is too large to show or edit, or is not text")]
    Unwieldy,
}

impl View {
    pub fn new(code: &Codebase, settings: &Settings) -> Self {
        Self {
            code: code.clone(),
            exclude: settings.exclude.clone(),
            max_file_bytes: settings.max_file_bytes,
        }
    }

    pub fn source(&self, path: &RelPath) -> Result<&Source, Withheld> {
        if is_secret_file(path) {
            return Err(Withheld::Secret);
        }
        if self.exclude.is_match(path.as_str()) {
            return Err(Withheld::Excluded);
        }
        if self.code.is_generated(path) {
            return Err(Withheld::Generated);
        }
        match self.code.source(path) {
            Some(source) if source.text().len() <= self.max_file_bytes => Ok(source),
            None if !self.code.exists(path) => Err(Withheld::Missing),
            _ => Err(Withheld::Unwieldy),
        }
    }

    /// Whether lines of the file may be shown. Those of a test that is too large to edit may: no repair goes without.
    pub fn may_quote(&self, path: &RelPath) -> bool {
        match self.source(path) {
            Err(Withheld::Unwieldy) => self.code.is_code(path) && self.code.lies_among_tests(path),
            other => other.is_ok(),
        }
    }

    /// A path as models write it: plain, with backslashes, or as a `package:` URI.
    pub fn path(&self, written: &str) -> Result<RelPath, String> {
        let written = written.trim().replace('\\', "/");
        let in_package = written
            .strip_prefix("package:")
            .and_then(|uri| uri.split_once('/'));
        let path = match in_package
            .and_then(|(name, rest)| Some((self.code.package_named(name)?, rest)))
        {
            Some((package, rest)) => package.lib().join(rest),
            None => RelPath::new(&written),
        };
        path.map_err(|error| format!("{error}; write it as the prompt does"))
    }
}

/// What a model is shown of a file's text.
pub fn masked(text: &str) -> String {
    mask(text)
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
}

/// The patch that does to the real file what `edited` does to its masked text.
pub fn carry_back(source: &Source, edited: &str) -> Result<Patch, String> {
    let real = source.text();
    let starts = [0]
        .into_iter()
        .chain(real.match_indices('\n').map(|(end, _)| end + 1))
        .collect_vec();
    let offset = |line: usize| starts.get(line).copied().unwrap_or(real.len());
    let new_lines = edited.split_inclusive('\n').collect_vec();
    let edit = |hunk: Hunk| {
        Edit::replace(
            offset(hunk.before.start)..offset(hunk.before.end),
            new_lines[hunk.after].concat(),
        )
    };
    let mut edits = hunks(&masked(real), edited)
        .into_iter()
        .map(edit)
        .collect_vec();
    restore_secrets(real, &mut edits).ok_or(
        "a masked secret was dropped, changed, copied or made up; keep each mask as it is, where it is, and add none",
    )?;
    Patch::editing(source, edits).map_err(|error| error.to_string())
}

/// Puts each secret that the edits cover back in the place of its mask.
fn restore_secrets(real: &str, edits: &mut [Edit]) -> Option<()> {
    let is_touched = |secret: &Range<usize>| {
        edits
            .iter()
            .any(|edit| edit.range.start < secret.end && secret.start < edit.range.end)
    };
    let touched = secrets(real).into_iter().filter(is_touched).collect_vec();
    // Masks may look alike, so where there are several, the word before each must show which is which.
    let is_same_place = |old: &str, new: &str| {
        touched.len() == 1 || last_word(&masked(old)) == last_word(&masked(new))
    };
    let (mut next_edit, mut done) = (0, 0);
    for range in &touched {
        while !edits.get(next_edit)?.text[done..].contains(MASK) {
            (next_edit, done) = (next_edit + 1, 0);
        }
        let text = &mut edits[next_edit].text;
        let start = done + text[done..].find(MASK)?;
        is_same_place(line_before(real, range.start), line_before(text, start)).then_some(())?;
        text.replace_range(start..start + MASK.len(), &real[range.clone()]);
        done = start + range.len();
    }
    // The file itself may spell out what a mask looks like.
    let masks = |text: &str| text.matches(MASK).count();
    let (old, new) = edits.iter().fold((0, 0), |(old, new), edit| {
        (
            old + masks(&real[edit.range.clone()]),
            new + masks(&edit.text),
        )
    });
    let is_covered = |secret: &Range<usize>| {
        edits
            .iter()
            .any(|edit| edit.range.start <= secret.start && secret.end <= edit.range.end)
    };
    (new <= old && touched.iter().all(is_covered)).then_some(())
}

fn line_before(text: &str, offset: usize) -> &str {
    text[..offset].rsplit('\n').next().unwrap_or_default()
}

fn last_word(text: &str) -> Option<String> {
    text.rsplit(|c: char| !c.is_alphanumeric())
        .find(|word| !word.is_empty())
        .map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{dart, seeded};

    const LIVE: &str = concat!("sk-", "live4fT9xQ2mLp8ZrW1vB7nK3hD6sJ0a");
    const SPARE: &str = concat!("sk-", "spare8Hq3Vz5Yc1Nw7Rb2Kd9Gm4Xt6Lp");

    fn after(real: &str, edit: impl Fn(String) -> String) -> Result<String, String> {
        let source = dart(real);
        let patch = carry_back(&source, &edit(masked(real)))?;
        Ok(patch
            .change(source.path())
            .map_or(real, |change| change.after.as_deref().unwrap())
            .to_owned())
    }

    #[test]
    fn an_edit_across_secrets_leaves_each_in_its_place() {
        let real = format!(
            "\u{feff}final a = Api(\r\n  live: '{LIVE}', tries: 1,\r\n  spare: '{SPARE}', tries: 1);\r\n"
        );
        assert!(!masked(&real).contains(LIVE));
        assert_eq!(
            after(&real, |text| text.replace("tries: 1", "tries: 3")),
            Ok(real.replace("tries: 1", "tries: 3"))
        );
    }

    #[test]
    fn a_secret_is_never_dropped_swapped_or_written_as_a_mask() {
        let real = format!("var live = '{LIVE}', spare = '{SPARE}';\n");
        let [live, spare] = [LIVE, SPARE].map(masked);
        for edited in [
            format!("var live = '{live}', spare = '';\n"),
            format!("var spare = '{spare}', live = '{live}';\n"),
            format!("{}var copy = '{live}';\n", masked(&real)),
        ] {
            assert!(after(&real, |_| edited.clone()).is_err(), "{edited}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn lines_that_are_not_edited_keep_their_bytes(head in "(\u{feff})?([aé ]{0,3}\r?\n){0,4}", tail in "\n([bé]{1,3}\r?\n){0,4}c?") {
            let real = format!("{head}f('{LIVE}', old);{tail}");
            let edited = after(&real, |text| text.replace("old", "new")).unwrap();
            let line = format!("f('{LIVE}', new);");
            let is_intact = edited.starts_with(&format!("{head}{line}")) && edited.ends_with(&tail);
            prop_assert!(is_intact, "{:?}", edited);
        }
    }
}
