//! Texts with holes, and the catalogues of translations that hold them.

use std::sync::LazyLock;

use regex::Regex;

use crate::{path::RelPath, project::Codebase};

/// The fixed parts of a text, between which values are filled in.
pub type Template = Vec<String>;

/// What stands in the holes of `template` to make `text`.
pub fn fillings<'t>(template: &[String], text: &'t str) -> Option<Vec<&'t str>> {
    let (first, rest) = template.split_first()?;
    let mut text = text.strip_prefix(first.as_str())?;
    let Some((last, between)) = rest.split_last() else {
        return text.is_empty().then(Vec::new);
    };
    text = text.strip_suffix(last.as_str())?;
    let mut fillings = Vec::new();
    for part in between {
        let (filling, after) = text.split_once(part.as_str())?;
        fillings.push(filling);
        text = after;
    }
    fillings.push(text);
    Some(fillings)
}

/// The project's files of translated messages.
pub fn catalogues(code: &Codebase) -> impl Iterator<Item = &RelPath> {
    code.paths().filter(|path| path.extension() == Some("arb"))
}

/// The text after the key on a line of JSON or YAML.
pub fn value_on(line: &str) -> Option<String> {
    let (_, value) = line.split_once(": ").or(line.split_once("\":"))?;
    let value = value.trim().trim_end_matches(',');
    Some(
        serde_json::from_str(value)
            .unwrap_or_else(|_| value.trim_matches(['\'', '{', '[']).to_owned()),
    )
}

/// A translated message, or each of its plural forms.
pub fn templates_of(message: &str) -> Vec<Template> {
    static FORM: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:=\d+|\w+)\s*\{((?:[^{}]|\{\w+\})*)\}").unwrap());
    static HOLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$?\{+\w*\}+|%[sd]").unwrap());
    let template = |text: &str| HOLE.split(text).map(str::to_owned).collect();
    match message
        .split_once("plural,")
        .or(message.split_once("select,"))
    {
        Some((_, forms)) => FORM
            .captures_iter(forms)
            .map(|form| template(&form[1]))
            .collect(),
        None => vec![template(message)],
    }
}
