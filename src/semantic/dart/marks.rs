//! The marks by which `generate` knows its own files, and the part of each that it may rewrite.

use std::ops::Range;

use itertools::Itertools;

use crate::syntax::Source;

/// Starts a line of every generated file. Removing it makes the file the user's.
pub const OWNER: &str = "// testmend:generated";
pub const BEGIN: &str = "// testmend:begin";
pub const END: &str = "// testmend:end";

/// The whole lines between the two marks of a generated file.
pub fn region(text: &str) -> Option<Range<usize>> {
    let line_of = |mark: &str| {
        let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |end| end + 1);
        let is_blank = |before: &str| before.chars().all(|c| " \t\u{feff}".contains(c));
        let starts = text.match_indices(mark).map(|(at, _)| line_start(at)..at);
        let alone = starts.filter(|before| is_blank(&text[before.clone()]));
        Some(alone.exactly_one().ok()?.start)
    };
    let (_, begin, end) = (line_of(OWNER)?, line_of(BEGIN)?, line_of(END)?);
    let start = begin + text[begin..].find('\n')? + 1;
    (start <= end).then_some(start..end)
}

/// Whether `after` is a generated file that is new, or differs only in its region, imports and ignored lints.
pub fn is_regenerated(before: Option<&Source>, after: &Source) -> bool {
    users_lines(after)
        .is_some_and(|kept| before.is_none_or(|before| users_lines(before) == Some(kept)))
}

fn users_lines(file: &Source) -> Option<Vec<String>> {
    let mut text = file.text().to_string();
    let region = region(&text)?;
    text.replace_range(region.clone(), "");
    let is_above = |import: &Range<usize>| import.end <= region.start;
    let imports = file.imports().map(|import| import.range.clone());
    for import in imports.filter(is_above).rev() {
        text.replace_range(import, "");
    }
    let is_own = |line: &&str| !line.trim().is_empty() && !line.starts_with("// ignore_for_file:");
    let own = text.lines().filter(is_own);
    Some(own.map(str::to_owned).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::dart;

    fn file(import: &str, inside: &str, outside: &str) -> Source {
        dart(&format!(
            "{OWNER}\r\n{import}\r\nmain() {{\r\n  {BEGIN}\r\n{inside}\r\n  {END}\r\n{outside}}}"
        ))
    }

    #[test]
    fn only_the_region_and_the_imports_may_change() {
        let before = file("import 'a.dart';", "old();", "mine();");
        assert!(is_regenerated(
            Some(&before),
            &file("import 'b.dart';", "fresh();", "mine();")
        ));
        assert!(!is_regenerated(
            Some(&before),
            &file("import 'a.dart';", "old();", "")
        ));
    }

    #[test]
    fn a_file_without_all_its_marks_is_the_users() {
        let generated = file("", "", "");
        assert!(is_regenerated(None, &generated) && !is_regenerated(None, &dart("main() {}")));
        for mark in [OWNER, BEGIN, END] {
            assert!(!is_regenerated(
                Some(&dart(&generated.text().replace(mark, ""))),
                &generated
            ));
        }
        assert_eq!(region(file("", END, "").text()), None);
    }
}
