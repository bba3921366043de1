//! Cutting a shell script into words and operators. Words keep their quotes, since a shell will read them again.

/// Whatever is in quotes or brackets stays within one word. A line break becomes `;`.
pub fn words(script: &str) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), String::new());
    let (mut quote, mut depth) = (None, 0_usize);
    let mut characters = script.chars().peekable();
    while let Some(character) = characters.next() {
        let is_bare = quote.is_none() && depth == 0;
        let redirects = word.ends_with(['<', '>']) || characters.peek() == Some(&'>');
        match character {
            '#' if is_bare && word.is_empty() => {
                while characters.next_if(|next| *next != '\n').is_some() {}
            }
            ' ' | '\t' | '\r' if is_bare => words.push(std::mem::take(&mut word)),
            ';' | '\n' if is_bare => words.extend([std::mem::take(&mut word), ";".to_owned()]),
            '&' | '|' if is_bare && !redirects => {
                let second = characters.next_if_eq(&character);
                let operator = [character].into_iter().chain(second).collect();
                words.extend([std::mem::take(&mut word), operator]);
            }
            '\\' if quote != Some('\'') => {
                word.extend([character].into_iter().chain(characters.next()))
            }
            _ => {
                match (quote, character) {
                    (None, '\'' | '"' | '`') => quote = Some(character),
                    (None, '(') => depth += 1,
                    (None, ')') => depth = depth.saturating_sub(1),
                    _ => quote = quote.filter(|open| *open != character),
                }
                word.push(character);
            }
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

/// The text of a word, unless the shell would compute it.
pub fn literal(word: &str) -> Option<String> {
    let is_computed = word.contains(['$', '`', '*', '~']);
    shlex::split(word).filter(|_| !is_computed)?.pop()
}

pub fn is_assignment(word: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

/// A command's leading `NAME=value` words, also behind `cross-env`, and the rest of it.
pub fn after_assignments(command: &[String]) -> (&[String], &[String]) {
    let is_leading = |word: &&String| is_assignment(word) || *word == "cross-env";
    command.split_at(command.iter().take_while(is_leading).count())
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select};

    use super::*;
    use crate::testing::seeded;

    const WORDS: [&str; 8] = [
        "a",
        "'b && c'",
        r#""d \" ; e""#,
        "$(f | g)",
        "2>&1",
        r"h\ i",
        "é#j",
        "(k && l)",
    ];

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn words_come_back_whole(
            parts in prop::collection::vec((select(&WORDS[..]), select(&["&&", "||", ";", "|", " "][..])), 1..6),
            gap in select(&["", " "][..]),
        ) {
            let tokens: Vec<&str> = parts.iter().flat_map(|(word, operator)| [*word, *operator]).collect();
            let expected: Vec<&str> = tokens.iter().copied().filter(|token| *token != " ").collect();
            prop_assert_eq!(words(&tokens.join(gap)), expected);
        }
    }
}
