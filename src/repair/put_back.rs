//! The smallest pieces in which a change can be taken back: an operator, a literal, a clause.

use std::{collections::HashMap, ops::Range, sync::LazyLock};

use itertools::Itertools;
use regex::{Match, Regex};
use similar::{DiffTag, TextDiff};

use crate::{
    patch::{Edit, Patch, hunks},
    path::RelPath,
    project::Codebase,
};

/// How much of a line must survive a move for it to count as the same one.
const MIN_LIKENESS: f32 = 0.6;
/// Beyond this, comparing every old line with every new one is not worth its time.
const MAX_MOVED_LINES: usize = 200;

/// One difference between the user's file and the base, as the edit that takes it back.
#[derive(Clone, Debug)]
pub struct Piece {
    pub path: RelPath,
    pub edit: Edit,
    /// How many tokens go and come.
    pub size: usize,
}

/// Some tokens of a text, in any language.
#[derive(Clone)]
struct Tokens<'a> {
    text: &'a str,
    all: Vec<Match<'a>>,
    /// Where the stretch that holds them starts.
    start: usize,
}

/// The pieces of `undoing`, the smallest first. Those that the user's renames would leave uncompilable speak the new
/// names, and a rename is no piece.
pub fn pieces(undoing: &Patch) -> Vec<Piece> {
    let (mut pairs, mut new_lines, mut old_lines) = (Vec::new(), Vec::new(), Vec::new());
    for (path, change) in undoing.changes() {
        let [new, old] = change.texts();
        if change.before.is_some() && change.after.is_some() {
            pairs.push((
                path,
                Tokens::of(new, 0..new.len()),
                Tokens::of(old, 0..old.len()),
            ));
        }
        for hunk in hunks(new, old) {
            new_lines.extend(Tokens::of_lines(new, hunk.before).map(|line| (path, line)));
            old_lines.extend(Tokens::of_lines(old, hunk.after));
        }
    }
    // A refactoring moves code, which a comparison of whole files takes for one deletion and one insertion.
    if new_lines.len().max(old_lines.len()) <= MAX_MOVED_LINES {
        pairs.extend(new_lines.into_iter().filter_map(|(path, line)| {
            Some((path, line.clone(), line.most_like(&old_lines)?.clone()))
        }));
    }
    let renames = HashMap::from_iter(pairs.iter().flat_map(|(_, new, old)| renames(new, old)));
    let all = pairs.iter().flat_map(|(path, new, old)| {
        differences(new, old, &renames)
            .into_iter()
            .map(|(edit, size)| Piece {
                path: (*path).clone(),
                edit,
                size,
            })
    });
    let distinct = all.unique_by(|piece| {
        (
            piece.path.clone(),
            piece.edit.range.clone(),
            piece.edit.text.trim().to_owned(),
        )
    });
    distinct.sorted_by_key(|piece| piece.size).collect()
}

/// The patch that takes back all of `pieces`, unless they overlap or leave code that does not parse.
pub fn patch_of<'p>(code: &Codebase, pieces: impl IntoIterator<Item = &'p Piece>) -> Option<Patch> {
    let mut patch = Patch::default();
    for (path, pieces) in pieces.into_iter().into_group_map_by(|piece| &piece.path) {
        let edits = pieces.iter().map(|piece| piece.edit.clone());
        patch = patch.then(&Patch::editing(code.source(path)?, edits).ok()?);
    }
    let parses = |code: &Codebase, path| {
        code.source(path)
            .is_some_and(|file| file.valid_root().is_some())
    };
    let after = code.with(&patch);
    let is_sound = patch
        .paths()
        .all(|path| parses(&after, path) || !parses(code, path));
    (is_sound && !patch.is_empty()).then_some(patch)
}

/// Each name of `old` that is gone, with the new one that stands in its place and is declared besides.
fn renames<'a>(new: &Tokens<'a>, old: &Tokens<'a>) -> Vec<(&'a str, &'a str)> {
    let count = |text: &str, name: &str| {
        text.split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| *word == name)
            .count()
    };
    let (now, then) = (new.words(), old.words());
    let swaps = changed_runs(&now, &then)
        .into_iter()
        .filter(|(here, there)| here.len() == there.len());
    let pairs = swaps
        .flat_map(|(here, there)| there.zip(here))
        .map(|(there, here)| (then[there], now[here]));
    let is_name = |word: &str| word.starts_with(|c: char| c.is_alphabetic() || c == '_');
    pairs
        .filter(|(from, to)| {
            is_name(from)
                && is_name(to)
                && count(new.text, from) < count(old.text, from)
                && count(new.text, to) >= count(old.text, to) + 2
        })
        .collect()
}

fn differences(
    new: &Tokens<'_>,
    old: &Tokens<'_>,
    renames: &HashMap<&str, &str>,
) -> Vec<(Edit, usize)> {
    let then = old
        .words()
        .into_iter()
        .map(|word| *renames.get(word).unwrap_or(&word))
        .collect_vec();
    let spelled = |run: Range<usize>| {
        run.map(|index| {
            format!(
                "{}{}",
                &old.text[old.end_before(index)..old.all[index].start()],
                then[index]
            )
        })
        .join("")
    };
    let edit = |(here, there): (Range<usize>, Range<usize>)| {
        let size = here.len() + there.len();
        let edit = if here.is_empty() || there.is_empty() {
            Edit::replace(
                new.end_before(here.start)..new.end_before(here.end),
                spelled(there),
            )
        } else {
            Edit::replace(
                new.all[here.start].start()..new.end_before(here.end),
                spelled(there).trim_start(),
            )
        };
        (edit, size)
    };
    changed_runs(&new.words(), &then)
        .into_iter()
        .map(edit)
        .collect()
}

fn changed_runs(now: &[&str], then: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    let diff = TextDiff::configure().diff_slices(now, then);
    let changed = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
    changed.map(|op| (op.old_range(), op.new_range())).collect()
}

impl<'a> Tokens<'a> {
    fn of(text: &'a str, range: Range<usize>) -> Self {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"//.*|'[^'\n$]*'|"[^"\n$]*"|\d+\.\d+|\w+|[-+*/%<>=!&|?~^]+|\S"#).unwrap()
        });
        let next = |from: usize| TOKEN.find_at(&text[..range.end], from);
        let all = std::iter::successors(next(range.start), |token| next(token.end()));
        Self {
            text,
            all: all
                .filter(|token| !token.as_str().starts_with("//"))
                .collect(),
            start: range.start,
        }
    }

    fn of_lines(text: &'a str, lines: Range<usize>) -> impl Iterator<Item = Self> {
        let ranges = text.split_inclusive('\n').scan(0, |end, line| {
            Some(std::mem::replace(end, *end + line.len())..*end)
        });
        ranges
            .skip(lines.start)
            .take(lines.len())
            .map(|range| Self::of(text, range))
    }

    fn words(&self) -> Vec<&'a str> {
        self.all.iter().map(Match::as_str).collect()
    }

    /// Where the token before the one at `index` ends.
    fn end_before(&self, index: usize) -> usize {
        self.all[..index].last().map_or(self.start, Match::end)
    }

    fn most_like<'o>(&self, others: &'o [Self]) -> Option<&'o Self> {
        let rated = others.iter().map(|other| {
            (
                TextDiff::configure()
                    .diff_slices(&self.words(), &other.words())
                    .ratio(),
                other,
            )
        });
        let (likeness, best) = rated.max_by(|a, b| a.0.total_cmp(&b.0))?;
        (likeness >= MIN_LIKENESS).then_some(best)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{
        patch::Change,
        testing::{codebase, path, seeded},
    };

    const FILE: &str = "lib/a.dart";

    fn undoing(before: &str, now: &str) -> Patch {
        Patch::from_iter([(
            path(FILE),
            Change::new(Some(now.into()), Some(before.into())),
        )])
    }

    /// The file with each piece taken back alone.
    fn each_put_back(before: &str, now: &str) -> Vec<String> {
        let code = codebase(&[(FILE, now)]);
        let patches = pieces(&undoing(before, now))
            .into_iter()
            .filter_map(|piece| patch_of(&code, [&piece]));
        patches
            .map(|patch| code.with(&patch).text(&path(FILE)).unwrap().to_string())
            .collect()
    }

    #[test]
    fn one_operator_comes_back_and_the_renames_stay() {
        let before = "bool isFree(int t, int l) => t >= l;\n";
        let now =
            "/// Whether it ships free.\nbool isFree(int total, int limit) => total > limit;\n";
        assert_eq!(
            each_put_back(before, now),
            [now.replace("total >", "total >=")]
        );
    }

    #[test]
    fn an_operator_is_found_in_code_that_has_moved() {
        let before = "int fee(int days) {\n  if (days <= 3 && days != 0) return 0;\n  return days * 20 + 100 - rebate(days, 1);\n}\n";
        let now = "int fee(int days) {\n  if (_isGrace(days)) return 0;\n  return days * 20 + 100 - rebate(days, 1);\n}\n\n\
                   bool _isGrace(int days) {\n  if (days < 3 && days != 0) return true;\n  return false;\n}\n";
        assert!(each_put_back(before, now).contains(&now.replace("days < 3", "days <= 3")));
    }

    #[test]
    fn a_dropped_clause_comes_back_under_the_new_names() {
        let before = "bool may(User u) => u.isAdult && !u.isBanned;\n";
        let now = "bool may(User user) => user.isAdult;\n";
        assert_eq!(
            each_put_back(before, now),
            ["bool may(User user) => user.isAdult && !user.isBanned;\n"]
        );
    }

    #[test]
    fn a_text_is_one_piece_and_line_endings_stay() {
        let now = "f() => [\r\n  'Buy it now',\r\n  2.5,\r\n];\r\n";
        let before = now.replace("Buy it now", "Pay").replace("2.5", "1.25");
        assert_eq!(
            each_put_back(&before, now),
            [now.replace("Buy it now", "Pay"), now.replace("2.5", "1.25")]
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn every_piece_can_be_spliced(before in "[ab1é+'\" /\n(]{0,40}", now in "[ab1é+'\" /\n(]{0,40}") {
            for piece in pieces(&undoing(&before, &now)) {
                prop_assert!(crate::patch::splice(&now, [piece.edit]).is_ok());
            }
        }
    }
}
