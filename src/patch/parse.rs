//! Reading unified diffs, as git and `diff -u` write them.
//!
//! A part that is passed over here could still be applied by another tool, so whatever is not understood is an error.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use diffy::{
    Line,
    patch_set::{FileMode, FileOperation, FilePatch, ParseOptions, PatchKind, PatchSet},
};
use itertools::Itertools;

const GIT_HEADER: &str = "diff --git ";

/// What a diff says about one file.
#[derive(Debug)]
pub struct FileDiff<'a> {
    /// The paths that the header may mean, without its `a/` or `b/`, the likeliest first. Never empty.
    pub names: Vec<String>,
    pub operation: Operation,
    pub oddity: Option<Oddity>,
    hunks: Option<diffy::Patch<'a, str>>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Operation {
    Create,
    Modify,
    Delete,
    Rename { from: String },
    Copy { from: String },
}

impl Operation {
    /// The other file that the text comes from.
    pub fn source(&self) -> Option<&String> {
        match self {
            Self::Rename { from } | Self::Copy { from } => Some(from),
            Self::Create | Self::Modify | Self::Delete => None,
        }
    }
}

/// A change to something other than text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oddity {
    Binary,
    Link,
    Submodule,
    /// An untracked clone inside the project.
    Repository,
    Mode,
}

/// The text of a diff however it was saved, with `\n` for every line ending.
pub fn decode(bytes: &[u8]) -> String {
    let (mut text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.starts_with('\x1b') {
        text = anstream::adapter::strip_str(&text).to_string().into();
    }
    let is_ended = text.is_empty() || text.ends_with('\n');
    text.replace("\r\n", "\n") + if is_ended { "" } else { "\n" }
}

/// The files of a decoded diff, in order. A file may come several times, as in a series of commits.
pub fn parse(diff: &str) -> Result<Vec<FileDiff<'_>>> {
    let is_left_out = |line: &&str| line.starts_with("Only in ") && line.contains(": ");
    if let Some(line) = diff.lines().find(is_left_out) {
        bail!("the diff leaves out a whole file (\"{line}\"); make it with `diff -ruN`");
    }
    let headers = diff.match_indices(GIT_HEADER).map(|(at, _)| at);
    let starts = headers.filter(|at| diff[..*at].ends_with('\n'));
    let bounds = [0].into_iter().chain(starts).chain([diff.len()]);
    let sections = bounds.tuple_windows().map(|(start, end)| &diff[start..end]);
    let files: Vec<FileDiff<'_>> = sections.map(parse_section).flatten_ok().try_collect()?;

    let starts_hunk = |line: &&str| line.starts_with("@@ -") || line.starts_with("@@@ -");
    let written = diff.lines().filter(starts_hunk).count();
    let patches = files.iter().flat_map(|file| &file.hunks);
    let read: usize = patches.map(|patch| patch.hunks().len()).sum();
    ensure!(
        read == written,
        "the diff has a hunk that belongs to no file, or whose line counts are wrong"
    );
    ensure!(
        !files.is_empty() || diff.trim().is_empty(),
        "this is not a unified diff; make one with `git diff` or `diff -u`"
    );
    Ok(files)
}

/// One git header with what follows it, or what precedes the first. Plain diffs may stand in either.
fn parse_section(section: &str) -> Result<Vec<FileDiff<'_>>> {
    let mut files = Vec::new();
    let first_line = section.lines().next().unwrap_or_default();
    let context = || format!("cannot read the diff that starts with \"{first_line}\"");
    if section.starts_with(GIT_HEADER) {
        for file in PatchSet::parse(section, ParseOptions::gitdiff()).take(1) {
            files.push(FileDiff::new(file.with_context(context)?));
        }
    }
    let is_header = |(old, new): (&str, &str)| old.starts_with("--- ") && new.starts_with("+++ ");
    if section.lines().tuple_windows().any(is_header) {
        let patches = files.iter().flat_map(|file| &file.hunks);
        let already_read = patches.filter(|patch| patch.original().is_some()).count();
        for file in PatchSet::parse(section, ParseOptions::unidiff()).skip(already_read) {
            files.push(FileDiff::new(file.with_context(context)?));
        }
    }
    let is_plain = !section.starts_with(GIT_HEADER);
    let lines = section.lines().filter(|_| is_plain);
    let pairs =
        lines.filter_map(|line| line.strip_prefix("Binary files ")?.strip_suffix(" differ"));
    for (old, new) in pairs.filter_map(|pair| pair.split_once(" and ")) {
        files.push(FileDiff {
            names: names_of(old, new),
            operation: Operation::Modify,
            oddity: Some(Oddity::Binary),
            hunks: None,
        });
    }
    Ok(files)
}

impl<'a> FileDiff<'a> {
    fn new(file: FilePatch<'a, str>) -> Self {
        let (names, operation) = match file.operation() {
            FileOperation::Create(name) => (vec![without_side(name).to_owned()], Operation::Create),
            FileOperation::Delete(name) => (vec![without_side(name).to_owned()], Operation::Delete),
            FileOperation::Modify { original, modified } => {
                (names_of(original, modified), Operation::Modify)
            }
            FileOperation::Rename { from, to } => {
                let from = from.to_string();
                (vec![to.to_string()], Operation::Rename { from })
            }
            FileOperation::Copy { from, to } => {
                let from = from.to_string();
                (vec![to.to_string()], Operation::Copy { from })
            }
        };
        let oddity = match (file.old_mode(), file.new_mode()) {
            (Some(FileMode::Symlink), _) | (_, Some(FileMode::Symlink)) => Some(Oddity::Link),
            (Some(FileMode::Gitlink), _) | (_, Some(FileMode::Gitlink)) => Some(Oddity::Submodule),
            _ if file.patch().is_binary() => Some(Oddity::Binary),
            (None, Some(FileMode::Executable)) => Some(Oddity::Mode),
            (Some(old), Some(new)) if old != new => Some(Oddity::Mode),
            _ => None,
        };
        let hunks = match file.into_patch() {
            PatchKind::Text(patch) => Some(patch),
            PatchKind::Binary(_) => None,
        };
        Self {
            names,
            operation,
            oddity,
            hunks,
        }
    }

    /// `text` with the hunks applied, if their context is found in it.
    pub fn applied_to(&self, text: &str) -> Option<String> {
        self.hunks.as_ref().map_or(Some(text.to_owned()), |hunks| {
            diffy::apply(text, hunks).ok()
        })
    }

    /// `text` with the hunks taken back, if their result is found in it.
    pub fn undone_in(&self, text: &str) -> Option<String> {
        self.hunks.as_ref().map_or(Some(text.to_owned()), |hunks| {
            diffy::apply(text, &hunks.reverse()).ok()
        })
    }

    /// Whether the diff quotes a line of `text` with other characters in the place of its accents.
    pub fn garbles(&self, text: &str) -> bool {
        let is_doubtful = |c: char| !c.is_ascii() || c == '?';
        let in_ascii = |line: &str| line.trim_end().replace(is_doubtful, "");
        let accented = text.lines().filter(|line| !line.is_ascii());
        let accented: HashSet<_> = accented.map(in_ascii).collect();
        let hunks = self.hunks.iter().flat_map(|patch| patch.hunks());
        hunks.flat_map(|hunk| hunk.lines()).any(|line| {
            let (Line::Context(line) | Line::Delete(line) | Line::Insert(line)) = line;
            line.contains(is_doubtful) && accented.contains(&in_ascii(line)) && !text.contains(line)
        })
    }
}

/// A name without the `a/`, `b/`, `i/` or `w/` that git puts before it.
fn without_side(name: &str) -> &str {
    let mut sides = ["a/", "b/", "c/", "i/", "o/", "w/"].iter();
    let rest = sides.find_map(|side| name.strip_prefix(side));
    rest.unwrap_or(name)
}

/// `diff -u` names two files, such as `old/lib/a.dart` and `lib/a.dart`, or `a.dart.orig` and `a.dart`.
fn names_of(old: &str, new: &str) -> Vec<String> {
    let (old_path, new_path) = (without_side(old), without_side(new));
    if old == new || old_path == new_path {
        let has_no_side = old == new && !old.starts_with("b/");
        return vec![if has_no_side { new } else { new_path }.to_owned()];
    }
    let pairs = old.rsplit('/').zip(new.rsplit('/'));
    let shared = pairs.take_while(|(old, new)| old == new).count();
    let parts = new.split('/').collect_vec();
    let endings = (parts.len() - shared..parts.len()).map(|start| parts[start..].join("/"));
    let names = endings.chain([new_path, old_path].map(str::to_owned));
    names.unique().collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{
        patch::{Change, Patch},
        testing::{path, seeded},
    };

    const HUNK: &str = "@@ -1 +1 @@\n-a\n+b\n";

    fn names(diff: &str) -> String {
        parse(&decode(diff.as_bytes()))
            .unwrap()
            .iter()
            .map(|file| file.names[0].clone())
            .join(" ")
    }

    #[test]
    fn finds_the_path_in_every_kind_of_header() {
        for header in [
            "diff --git a/lib/é b.dart b/lib/é b.dart\nindex 1..2 100644\n--- a/lib/é b.dart\t\n+++ b/lib/é b.dart\t\n",
            "diff --git \"a/lib/\\303\\251 b.dart\" \"b/lib/\\303\\251 b.dart\"\n--- \"a/lib/\\303\\251 b.dart\"\n+++ \"b/lib/\\303\\251 b.dart\"\n",
            "--- lib/é b.dart.orig\t2024-01-01 10:00:00 +0100\n+++ lib/é b.dart\t2024-01-01 10:00:01 +0100\n",
            "diff -ru old/lib/x new/lib/x\r\n--- old/lib/é b.dart\r\n+++ new/lib/é b.dart\r\n",
            "\u{feff}From 1 Mon\nSubject: x\n\n---\n lib | 2\n\n--- i/lib/é b.dart\n+++ w/lib/é b.dart\n",
        ] {
            assert_eq!(
                names(&format!("{header}{HUNK}-- \n2.39.0\n")),
                "lib/é b.dart",
                "{header}"
            );
        }
    }

    #[test]
    fn a_plain_diff_cannot_hide_before_or_after_one_of_git() {
        let plain = |name: &str| format!("--- a/{name}\n+++ b/{name}\n{HUNK}");
        let diff = format!(
            "{}diff --git a/y b/y\n{}{}",
            plain("x"),
            plain("y"),
            plain("z")
        );
        assert_eq!(names(&diff), "x y z");
    }

    #[test]
    fn reads_what_has_no_hunks() {
        let diff = "diff --git a/x b/x\nold mode 100644\nnew mode 100755\ndiff --git a/y b/z\nrename from y\nrename to z\n\
                    diff --git a/p b/p\nindex 1..2 100644\nBinary files a/p and b/p differ\n";
        let files = parse(diff).unwrap();
        assert_eq!(
            files.iter().map(|file| file.oddity).collect_vec(),
            [Some(Oddity::Mode), None, Some(Oddity::Binary)]
        );
        assert_eq!(
            files[1].operation,
            Operation::Rename {
                from: "y".to_owned()
            }
        );
    }

    #[test]
    fn what_is_not_understood_is_an_error() {
        let header = "--- a/x\n+++ b/x\n";
        for diff in [
            "hello\n",
            HUNK,
            &format!("{header}@@ -1,5 +1 @@\n-a\n"),
            &format!("{header}{HUNK}junk\n{HUNK}"),
        ] {
            assert!(parse(diff).is_err(), "{diff}");
        }
    }

    #[test]
    fn reads_what_powershell_and_a_coloured_git_write() {
        assert_eq!(decode(b"\x1b[32m+\ta\x1b[m\r\n"), "+\ta\n");
        let bytes = "\u{feff}é\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect_vec();
        assert_eq!(decode(&bytes), "é\n");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_printed_patch_reads_back(
            before in r"((a|b|-- a|\+\+ b|@@ -1|diff --git |)\n){1,9}c?",
            after in r"((a|b|-- a|\+\+ b|@@ -1|diff --git |)\n){0,9}d",
        ) {
            let change = Change { before: Some(before.as_str().into()), after: Some(after.as_str().into()) };
            let printed = Patch::from_iter([(path("lib/a b.dart"), change)]).unified_diff();
            let [file] = &parse(&printed).unwrap()[..] else { panic!("{printed}") };
            prop_assert_eq!(file.applied_to(&before), Some(after.clone()));
            prop_assert_eq!(file.undone_in(&after), Some(before));
        }

        #[test]
        fn no_text_panics(text in r#"(diff --git a/x b/x|--- a/x|\+\+\+ "|@@ -[0-9],[0-9] \+[0-9] @@|[-+ \\]é?|rename to |\n){0,14}"#) {
            for file in parse(&decode(text.as_bytes())).unwrap_or_default() {
                prop_assert!(!file.names.is_empty());
                let _ = (file.applied_to("é\n"), file.undone_in("é\n"));
            }
        }
    }
}
