//! Taking statements, declarations and items out of a file, with their commas, comments and blank lines.

use std::ops::Range;

use itertools::Itertools;

use crate::{patch::Edit, syntax::Source};

/// The edits that remove `parts`, which may overlap.
pub fn cutting(file: &Source, parts: impl IntoIterator<Item = Range<usize>>) -> Vec<Edit> {
    let text: &str = file.text();
    let parts = parts.into_iter().map(|part| with_comma(text, part));
    let runs = joined(text, parts).into_iter();
    let runs = runs.map(|run| lines_of(text, &run).unwrap_or_else(|| within_line(text, run)));
    // Two runs are neighbours once the comment between them has gone.
    let runs = joined(text, runs).into_iter();
    runs.map(|run| Edit::delete(with_gap(text, run))).collect()
}

/// One range for each run of `parts` that only white space separates.
fn joined(text: &str, parts: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let join = |first: Range<usize>, next: Range<usize>| match next.start <= first.end
        || is_blank(&text[first.end..next.start])
    {
        true => Ok(first.start..first.end.max(next.end)),
        false => Err((first, next)),
    };
    parts
        .sorted_by_key(|part| part.start)
        .coalesce(join)
        .collect()
}

/// A link of a chain, which starts with its dot, leaves the comma to the chain.
fn with_comma(text: &str, part: Range<usize>) -> Range<usize> {
    let is_link = text[part.clone()].starts_with('.') && !text[part.clone()].starts_with("...");
    match text[part.end..].trim_start().strip_prefix(',') {
        Some(rest) if !is_link => part.start..text.len() - rest.len(),
        _ => part,
    }
}

/// The lines that `run` has to itself, and the comment above them unless that introduces more.
fn lines_of(text: &str, run: &Range<usize>) -> Option<Range<usize>> {
    let start = text[..run.start].rfind('\n').map_or(0, |end| end + 1);
    let mut below = text[run.end..].split_inclusive('\n');
    let rest = below.next().unwrap_or_default();
    if !is_blank(&text[start..run.start]) || !is_blank(rest) && !is_comment(rest) {
        return None;
    }
    let next = below.next().unwrap_or_default();
    let ends_paragraph = is_blank(next) || is_comment(next) || is_closing(next);
    let is_own = |line: &&str| is_comment(line) && (ends_paragraph || line.contains("///"));
    let above = text[..start].split_inclusive('\n').rev().take_while(is_own);
    Some(start - above.map(str::len).sum::<usize>()..run.end + rest.len())
}

fn within_line(text: &str, run: Range<usize>) -> Range<usize> {
    let (before, after) = (
        text[..run.start].trim_end(),
        text[run.end..].trim_start_matches(' '),
    );
    match before.strip_suffix(',') {
        Some(kept) if is_closing(after) => kept.len()..run.end,
        _ if text[run.clone()].starts_with('.') || after.starts_with(['\r', '\n']) => {
            before.len()..run.end
        }
        _ => run.start..text.len() - after.len(),
    }
}

/// Whole lines take a blank one along, where that would be left beside another or at either end of a block.
fn with_gap(text: &str, run: Range<usize>) -> Range<usize> {
    let above = text[..run.start]
        .split_inclusive('\n')
        .next_back()
        .unwrap_or("\n");
    let below = text[run.end..]
        .split_inclusive('\n')
        .next()
        .unwrap_or_default();
    let opens = above.trim_end().ends_with(['{', '[', '(']);
    if !above.ends_with('\n') {
        run
    } else if is_blank(above) && (below.is_empty() || is_closing(below)) {
        run.start.saturating_sub(above.len())..run.end
    } else if is_blank(below) && (is_blank(above) || opens) {
        run.start..run.end + below.len()
    } else {
        run
    }
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with("//")
}

fn is_closing(text: &str) -> bool {
    text.trim_start().starts_with(['}', ']', ')'])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{
        patch::splice,
        syntax::Kind,
        testing::{dart, seeded},
    };

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_other_items_stay_and_parse(
            items in prop::collection::vec((any::<bool>(), "( |\n  |\r\n|\n\n  |\n  // é\n  | // so\n)"), 1..6),
            end in "(|,|,\n|\n)",
        ) {
            let written = items.iter().enumerate().map(|(index, (_, gap))| format!("{gap}{index}")).join(",");
            let file = dart(&format!("var a = [{written}{end}];\n"));
            let numbers = file.nodes().filter(|node| node.is(Kind::Number));
            let (cut, kept): (Vec<_>, Vec<_>) = numbers.zip(&items).partition(|(_, (is_cut, _))| *is_cut);
            let edits = cutting(&file, cut.iter().map(|(number, _)| number.range()));
            let after = dart(&splice(file.text(), edits).unwrap());
            prop_assert!(after.valid_root().is_some(), "{}", after.text());
            let left = after.nodes().filter(|node| node.is(Kind::Number)).map(|node| node.text());
            prop_assert!(left.eq(kept.iter().map(|(number, _)| number.text())));
        }
    }
}
