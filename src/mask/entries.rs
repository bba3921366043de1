//! The names and values in a file of settings.
//!
//! Loaders disagree about quotes and comments, and a test may print what any of them reads. So nothing here is an
//! error, and a line may give several values.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::{path::RelPath, syntax::Language};

/// A name and its value.
pub type Entry = (String, String);

pub fn in_file(path: &RelPath, text: &str) -> Vec<Entry> {
    let text = text.trim_start_matches('\u{feff}');
    let file_name = path.file_name().to_lowercase();
    let (stem, extension) = file_name.rsplit_once('.').unwrap_or((&file_name, ""));
    let password = |value: &str| ("password".to_owned(), value.to_owned());
    let parsed = match extension {
        "yaml" | "yml" => serde_saphyr::from_str(text)
            .ok()
            .map(|document| leaves("", &document)),
        "xml" | "plist" => in_xml(text),
        "pgpass" => Some(
            text.lines()
                .filter_map(|line| line.splitn(5, ':').nth(4))
                .map(password)
                .collect(),
        ),
        _ if file_name.ends_with("netrc") => {
            let pairs = text.split_whitespace().tuple_windows();
            Some(
                pairs
                    .filter(|(word, _)| *word == "password")
                    .map(|(_, value)| password(value))
                    .collect(),
            )
        }
        _ => in_json("", text),
    };
    let entries = parsed.unwrap_or_else(|| assignments(path, text));
    let is_one_value = entries.is_empty()
        && text.trim().lines().count() == 1
        && !text.starts_with(['#', '/', '{']);
    if is_one_value && Language::of(path).is_none() {
        vec![(stem.to_owned(), text.trim().to_owned())]
    } else {
        entries
    }
}

/// The entries of a JSON object or array that is called `name`.
pub fn in_json(name: &str, text: &str) -> Option<Vec<Entry>> {
    let text = Some(text).filter(|text| text.trim_start().starts_with(['{', '[', '/']))?;
    let document: Value = jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()?;
    Some(leaves(name, &document))
}

/// An entry's name ends with its own key, after those of the objects around it.
fn leaves(name: &str, value: &Value) -> Vec<Entry> {
    match value {
        Value::Object(members) => members
            .iter()
            .flat_map(|(key, member)| leaves(key_in(name, key).as_str(), member))
            .collect(),
        Value::Array(items) => items.iter().flat_map(|item| leaves(name, item)).collect(),
        Value::String(text) => vec![(name.to_owned(), text.clone())],
        other => vec![(name.to_owned(), other.to_string())],
    }
}

fn key_in(outer: &str, key: &str) -> String {
    if outer.is_empty() {
        key.to_owned()
    } else {
        format!("{outer}.{key}")
    }
}

fn in_xml(text: &str) -> Option<Vec<Entry>> {
    let options = roxmltree::ParsingOptions {
        allow_dtd: true,
        ..Default::default()
    };
    let document = roxmltree::Document::parse_with_options(text, options).ok()?;
    let entry = |element: roxmltree::Node<'_, '_>| {
        let plist_key = element
            .prev_sibling_element()
            .filter(|key| key.has_tag_name("key"))
            .and_then(|key| key.text());
        let name = plist_key
            .or(element.attribute("name"))
            .unwrap_or(element.tag_name().name());
        Some((
            name.to_owned(),
            element.attribute("value").or(element.text())?.to_owned(),
        ))
    };
    Some(
        document
            .descendants()
            .filter(|node| node.is_element() && !node.has_tag_name("key"))
            .filter_map(entry)
            .collect(),
    )
}

/// Lines such as `export NAME = "value" # comment`, in dotenv, shell, properties, INI and TOML files, and in code.
fn assignments(path: &RelPath, text: &str) -> Vec<Entry> {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        let name = r#"(?m)^[ \t#;/]*(?:[a-zA-Z]+[ \t]+){0,3}(?:\$env:)?["']?(?<name>[\w.-]+)["']?[ \t]*(?:: *string *=|[=:])"#;
        let quoted = [
            r#""""(?s:.*?)""""#,
            r"'''(?s:.*?)'''",
            r#""(?s:\\.|[^"\\])*""#,
            r"'[^']*'",
            "`[^`]*`",
        ]
        .join("|");
        let ending = r"[ \t]*[,;]?[ \t]*(?:(?:#|//).*)?\r?$";
        Regex::new(&format!(
            r"{name}(?:\s*r?(?<quoted>{quoted}){ending}|(?<bare>(?:\\\r?\n|[^\r\n])*))"
        ))
        .unwrap()
    });
    let entries = |line: Captures<'_>| {
        let values = match line.name("bare").map(|bare| bare.as_str()) {
            None => vec![unquoted(&line["quoted"])],
            Some(_) if Language::of(path).is_some() => Vec::new(),
            // A URL on a line of its own is no name and value.
            Some(bare) if bare.starts_with("//") => vec![line.get_match().as_str()],
            Some(bare) if path.extension() == Some("properties") => vec![bare],
            Some(bare) => without_comment(bare),
        };
        values
            .into_iter()
            .map(|value| (line["name"].to_owned(), unquoted(value).to_owned()))
            .collect_vec()
    };
    // Old Macs end a line with a lone carriage return.
    ASSIGNMENT
        .captures_iter(&text.replace("\r\n", "\n").replace('\r', "\n"))
        .flat_map(entries)
        .collect()
}

/// For shells a comment starts at a `#` after a space, and for some loaders at any `#`.
fn without_comment(bare: &str) -> Vec<&str> {
    let value = [" #", "\t#"]
        .iter()
        .filter_map(|mark| bare.find(mark))
        .min()
        .map_or(bare, |end| &bare[..end]);
    let head = value
        .split_once('#')
        .map(|(head, _)| head)
        .filter(|head| head.trim().len() >= 6);
    head.into_iter().chain([value]).collect()
}

fn unquoted(value: &str) -> &str {
    value
        .trim()
        .trim_matches(['"', '\'', '`', '“', '”', '‘', '’'])
}
