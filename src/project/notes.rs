//! What the project's authors wrote about their changes.

use itertools::Itertools;

use super::Codebase;
use crate::path::RelPath;

const NOTE_FILES: [&str; 6] = ["change", "history", "migrat", "news", "release", "upgrad"];

impl Codebase {
    /// Each bullet or paragraph of the changelogs and migration guides, on one line, with its file.
    pub fn release_notes(&self) -> Vec<(&RelPath, String)> {
        let is_notes = |path: &&RelPath| {
            let name = path.file_name().to_lowercase();
            matches!(path.extension(), None | Some("md" | "txt"))
                && NOTE_FILES.iter().any(|start| name.starts_with(start))
        };
        let files = self.paths().filter(is_notes).filter_map(|path| self.source(path));
        files.flat_map(|file| entries(file.text()).into_iter().map(|entry| (file.path(), entry))).collect()
    }
}

fn entries(text: &str) -> Vec<String> {
    let lines = text.lines().map(str::trim).collect_vec();
    let continues = |line: &str| !line.is_empty() && !line.starts_with(['-', '*', '#', '|']);
    let entries = lines.chunk_by(|_, next| continues(next)).map(|entry| entry.join(" "));
    entries.map(|entry| entry.trim_matches(['-', '*', ' ']).to_owned()).filter(|entry| !entry.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::codebase;

    #[test]
    fn a_wrapped_bullet_is_one_note() {
        let code = codebase(&[("CHANGELOG.md", "- One\r\n  more.\r\n* Two\r\n\r\nThree"), ("README.md", "- No")]);
        let notes: Vec<_> = code.release_notes().into_iter().map(|(_, note)| note).collect();
        assert_eq!(notes, ["One more.", "Two", "Three"]);
    }
}
