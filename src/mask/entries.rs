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
pub type NamedValue = (String, String);

pub fn in_file(path: &RelPath, text: &str) -> Vec<NamedValue> {
    let text = text.trim_start_matches('\u{feff}');
    let file_name = path.file_name().to_lowercase();
    let (stem, extension) = file_name.rsplit_once('.').unwrap_or((&file_name, ""));
    let password = |value: &str| ("password".to_owned(), value.to_owned());
    let parsed = match extension {
        "yaml" | "yml" => serde_saphyr::from_str(text)
            .ok()
            .map(|yaml| leaves("", &yaml)),
        "xml" | "plist" => in_xml(text),
        "pgpass" => {
            let passwords = text.lines().filter_map(|line| line.splitn(5, ':').nth(4));
            Some(passwords.map(password).collect())
        }
        _ if file_name.ends_with("netrc") => {
            let pairs = text.split_whitespace().tuple_windows();
            let passwords = pairs.filter(|(word, _)| *word == "password");
            Some(passwords.map(|(_, value)| password(value)).collect())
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
pub fn in_json(name: &str, text: &str) -> Option<Vec<NamedValue>> {
    let text = Some(text).filter(|text| text.trim_start().starts_with(['{', '[', '/']))?;
    let document: Value = jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()?;
    Some(leaves(name, &document))
}

/// An entry's name ends with its own key, after those of the objects around it.
fn leaves(name: &str, value: &Value) -> Vec<NamedValue> {
    let of_member = |(key, member): (&String, &Value)| match name {
        "" => leaves(key, member),
        outer => leaves(&format!("{outer}.{key}"), member),
    };
    match value {
        Value::Object(members) => members.iter().flat_map(of_member).collect(),
        Value::Array(items) => items.iter().flat_map(|item| leaves(name, item)).collect(),
        Value::String(text) => vec![(name.to_owned(), text.clone())],
        other => vec![(name.to_owned(), other.to_string())],
    }
}

fn in_xml(text: &str) -> Option<Vec<NamedValue>> {
    let options = roxmltree::ParsingOptions {
        allow_dtd: true,
        ..Default::default()
    };
    let document = roxmltree::Document::parse_with_options(text, options).ok()?;
    let entry = |element: roxmltree::Node<'_, '_>| {
        let before = element.prev_sibling_element();
        let plist_key = before.filter(|key| key.has_tag_name("key"));
        let given = plist_key
            .and_then(|key| key.text())
            .or(element.attribute("name"));
        let name = given.unwrap_or(element.tag_name().name());
        let value = element.attribute("value").or(element.text())?;
        Some((name.to_owned(), value.to_owned()))
    };
    let nodes = document.descendants();
    let elements = nodes.filter(|node| node.is_element() && !node.has_tag_name("key"));
    Some(elements.filter_map(entry).collect())
}

/// Lines such as `export NAME = "value" # comment`, in dotenv, shell, properties, INI and TOML files, and in code.
fn assignments(path: &RelPath, text: &str) -> Vec<NamedValue> {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        let name = r#"(?m)^[ \t#;/]*(?:[a-zA-Z]+[ \t]+){0,3}(?:\$env:)?["']?(?<name>[\w.-]+)["']?[ \t]*(?:: *string *=|[=:])"#;
        let quoted = r#""""(?s:.*?)"""|'''(?s:.*?)'''|"(?s:\\.|[^"\\])*"|'[^']*'|`[^`]*`"#;
        let ending = r"[ \t]*[,;]?[ \t]*(?:(?:#|//).*)?\r?$";
        let value = format!(r"\s*r?(?<quoted>{quoted}){ending}|(?<bare>(?:\\\r?\n|[^\r\n])*)");
        Regex::new(&format!("{name}(?:{value})")).unwrap()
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
        let entry = |value| (line["name"].to_owned(), unquoted(value).to_owned());
        values.into_iter().map(entry).collect_vec()
    };
    // Old Macs end a line with a lone carriage return.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    ASSIGNMENT.captures_iter(&text).flat_map(entries).collect()
}

/// For shells a comment starts at a `#` after a space, and for some loaders at any `#`.
fn without_comment(bare: &str) -> Vec<&str> {
    let comment = [" #", "\t#"].iter().flat_map(|mark| bare.find(mark)).min();
    let value = &bare[..comment.unwrap_or(bare.len())];
    let head = value.split_once('#').map(|(head, _)| head);
    let head = head.filter(|head| head.trim().len() >= 6);
    head.into_iter().chain([value]).collect()
}

fn unquoted(value: &str) -> &str {
    const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];
    value.trim().trim_matches(QUOTES)
}
