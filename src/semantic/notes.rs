//! What the project's authors wrote about their changes.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use crate::project::Codebase;
use crate::{path::RelPath, syntax::Declaration, words::Names};

const NOTE_FILES: Names = Names("change* history* migrat* news* release* upgrad*");

impl Codebase {
    /// Each bullet or paragraph of the changelogs and migration guides, on one line, with its file.
    pub fn release_notes(&self) -> Vec<(&RelPath, String)> {
        let is_notes = |path: &&RelPath| {
            matches!(path.extension(), None | Some("md" | "txt"))
                && NOTE_FILES.has(&path.file_name().to_lowercase())
        };
        let mut notes = Vec::new();
        for path in self.paths().filter(is_notes) {
            let text = self.text(path).unwrap_or_default();
            notes.extend(entries(&text).into_iter().map(|entry| (path, entry)));
        }
        notes
    }

    /// Whether one of the release `notes`, or the comment on a declaration of `new`, says that `old` became `new`.
    pub fn tells_of_rename(&self, notes: &[(&RelPath, String)], old: &str, new: &str) -> bool {
        notes.iter().any(|(_, note)| announces(note, old, new)) || recalls(self, old, new)
    }
}

/// Whether a note says that `old` became `new`.
fn announces(note: &str, old: &str, new: &str) -> bool {
    static PAIR: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let name = |group| format!(r"`?(?:[\w$]+\.)*(?<{group}>[\w$]+)(?:\([^)]*\)|:)?`?");
        let forward = r"(?:is now(?: called| named)?|(?:(?:was|is|has been) )?(?:renamed(?: to| as)?|replaced (?:by|with))|becomes|became|to|with|->|=>|→)";
        let backward =
            r"(?:replaces|instead of|in place of|\(?(?:formerly|previously|was|renamed from))";
        [
            format!("{} {forward} {}", name("old"), name("new")),
            format!("{},? {backward} {}", name("new"), name("old")),
        ]
        .map(|pattern| Regex::new(&pattern).unwrap())
    });
    static RENAMING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)renam|replac|is now|becomes|became|instead of|formerly|previously|[-=]>|→")
            .unwrap()
    });
    let places = note.match_indices(old).chain(note.match_indices(new));
    let pairs_at = |(at, _)| PAIR.iter().flat_map(move |pair| pair.captures_at(note, at));
    let is_wanted = |pair: Captures<'_>| &pair["old"] == old && &pair["new"] == new;
    note.contains(old) && RENAMING.is_match(note) && places.flat_map(pairs_at).any(is_wanted)
}

/// Whether the comment on a declaration of `new` gives `old` as its former name.
fn recalls(code: &Codebase, old: &str, new: &str) -> bool {
    static FORMER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)renamed|formerly|previously|used to be|was (?:called|named|`)|replaces")
            .unwrap()
    });
    let files = code.sources_where(|file| file.mentions(old) && file.declares(new));
    let mut declared = files.into_iter().flat_map(|file| file.declarations());
    let is_mark = |c: char| !c.is_alphanumeric() && c != '_' && c != '$';
    let gives_old_name = |found: Declaration<'_>| {
        let before = &found.node().source().text()[..found.node().range().start];
        let is_comment = |line: &&str| line.trim_start().starts_with("//");
        let above = before.trim_end().lines().rev();
        let comment = above.take_while(is_comment).join(" ");
        FORMER.is_match(&comment) && comment.split(is_mark).contains(&old)
    };
    declared.any(|found| found.name() == new && gives_old_name(found))
}

fn entries(text: &str) -> Vec<String> {
    let lines = text.lines().map(str::trim).collect_vec();
    let continues = |line: &str| !line.is_empty() && !line.starts_with(['-', '*', '#', '|']);
    let entry = |lines: &[&str]| lines.join(" ").trim_matches(['-', '*', ' ']).to_owned();
    let entries = lines.chunk_by(|_, next| continues(next)).map(entry);
    entries.filter(|entry| !entry.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::codebase;

    #[test]
    fn a_wrapped_bullet_is_one_note() {
        let code = codebase(&[
            ("CHANGELOG.md", "- One\r\n  more.\r\n* Two\r\n\r\nThree"),
            ("README.md", "- No"),
        ]);
        let notes: Vec<_> = code
            .release_notes()
            .into_iter()
            .map(|(_, note)| note)
            .collect();
        assert_eq!(notes, ["One more.", "Two", "Three"]);
    }
}
