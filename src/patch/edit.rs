//! Splicing text. Bytes that no edit covers stay as they are.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    /// Written with `\n`; it takes the file's own line ending.
    pub text: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("two edits overlap")]
    Overlap,
    #[error("an edit lies outside the text")]
    OutOfBounds,
}

impl Edit {
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { range, text }
    }

    pub fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self::replace(offset..offset, text)
    }

    pub fn delete(range: Range<usize>) -> Self {
        Self::replace(range, "")
    }
}

/// The line ending that most of `text` uses.
pub fn line_ending(text: &str) -> &'static str {
    if text.matches("\r\n").count() * 2 > text.matches('\n').count() {
        "\r\n"
    } else {
        "\n"
    }
}

/// Makes all edits at once. Insertions at one offset keep their order.
pub fn splice(text: &str, edits: impl IntoIterator<Item = Edit>) -> Result<String, EditError> {
    let mut edits: Vec<Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let ending = line_ending(text);
    // A BOM stays first, whatever is inserted at the start.
    let bom = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
    let mut result = text[..bom].to_owned();
    let mut done = bom;
    for edit in edits {
        let (start, end) = (edit.range.start.max(bom), edit.range.end.max(bom));
        if start < done {
            return Err(EditError::Overlap);
        }
        text.get(start..end).ok_or(EditError::OutOfBounds)?;
        result += &text[done..start];
        let inserted = edit.text.trim_start_matches('\u{feff}');
        result += &inserted.replace("\r\n", "\n").replace('\n', ending);
        done = end;
    }
    Ok(result + &text[done..])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn new_text_goes_after_the_bom_and_takes_the_files_line_ending() {
        let spliced = splice("\u{feff}b\r\n", [Edit::insert(0, "a\n")]);
        assert_eq!(spliced.unwrap(), "\u{feff}a\r\nb\r\n");
    }

    #[test]
    fn refuses_overlaps_and_split_characters() {
        assert_eq!(
            splice("abcd", [Edit::delete(0..2), Edit::delete(1..3)]),
            Err(EditError::Overlap)
        );
        assert_eq!(
            splice("é", [Edit::delete(0..1)]),
            Err(EditError::OutOfBounds)
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn untouched_bytes_stay(head in "[aé\r\n]{0,12}", old in "[b\r\n]{0,5}", tail in "[aé\r\n]{0,12}") {
            let range = head.len()..head.len() + old.len();
            let spliced = splice(&format!("{head}{old}{tail}"), [Edit::replace(range, "new")]);
            prop_assert_eq!(spliced, Ok(format!("{head}new{tail}")));
        }
    }
}
