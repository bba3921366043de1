//! What code outside the project can do.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

use crate::{path::RelPath, project::Dependencies};

const CONTAINED_SDK: &[&str] = &[
    "core",
    "async",
    "collection",
    "convert",
    "math",
    "typed_data",
    "ui",
    "developer",
];

/// Packages that can reach outside only through [`HAZARDS`]. Any other is judged by its text.
const KNOWN: &[&str] = &[
    "flutter",
    "flutter_test",
    "flutter_localizations",
    "test",
    "meta",
    "get",
];

const HAZARDS: &[(&str, &str)] = &[
    (
        "MethodChannel OptionalMethodChannel EventChannel BasicMessageChannel SystemChannels ServicesBinding \
         AndroidView UiKitView AppKitView PlatformViewLink PlatformViewsService HtmlElementView",
        "calls a plugin",
    ),
    (
        "NetworkImage NetworkAssetBundle GetConnect GetHttpClient GetSocket",
        "uses the network",
    ),
    (
        "FileImage rootBundle DefaultAssetBundle PlatformAssetBundle",
        "reads files",
    ),
    ("compute", "starts an isolate"),
];

/// Why a name from a contained library reaches outside all the same. `member` follows it after a dot.
pub(super) fn hazard(name: &str, member: Option<&str>) -> Option<&'static str> {
    match (name, member) {
        ("Image", Some("network")) | ("FadeInImage", Some("assetNetwork" | "memoryNetwork")) => {
            Some("uses the network")
        }
        ("Image", Some("file")) | ("ImmutableBuffer", Some("fromFilePath")) => Some("reads files"),
        _ => HAZARDS
            .iter()
            .find(|(names, _)| names.split_whitespace().any(|it| it == name))
            .map(|(_, why)| *why),
    }
}

/// The names of `dart:io` that are only data. No test runs on a phone, so those two answers never differ.
pub(super) fn is_harmless(name: &str, member: Option<&str>) -> bool {
    let is_data = [
        "HttpStatus",
        "HttpHeaders",
        "HttpException",
        "SocketException",
        "FileSystemException",
    ];
    is_data.contains(&name) || matches!((name, member), ("Platform", Some("isAndroid" | "isIOS")))
}

/// Two runs may agree on these by luck, or until tomorrow.
pub(super) fn is_chancy(name: &str, member: Option<&str>) -> bool {
    matches!(member, Some("now" | "timestamp"))
        && matches!(name, "DateTime" | "TimeOfDay" | "clock")
        || matches!(
            name,
            "Random"
                | "Stopwatch"
                | "showDatePicker"
                | "showDateRangePicker"
                | "CalendarDatePicker"
        )
}

pub(super) fn is_chancy_member(name: &str) -> bool {
    matches!(
        name,
        "shuffle" | "toLocal" | "toUtc" | "timeZoneName" | "timeZoneOffset"
    ) || name.ends_with("SinceEpoch")
}

/// Whether a `dart:` or `package:` library, with all that it imports, stays inside the test.
pub(super) fn is_contained(dependencies: &Dependencies, uri: &str) -> bool {
    static LINK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m)^\s*(?:import|export|part)\s*r?['"][^;]*;"#).unwrap());
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"['"]([^'"]+\.dart|dart:\w+)['"]"#).unwrap());
    let (mut seen, mut unvisited) = (HashSet::new(), vec![uri.to_owned()]);
    while let Some(uri) = unvisited.pop() {
        if let Some(library) = uri.strip_prefix("dart:") {
            if !CONTAINED_SDK.contains(&library) {
                return false;
            }
            continue;
        }
        let Some(file) = uri
            .strip_prefix("package:")
            .and_then(|it| RelPath::new(it).ok())
        else {
            return false;
        };
        if file
            .components()
            .next()
            .is_some_and(|package| KNOWN.contains(&package))
            || !seen.insert(file.clone())
        {
            continue;
        }
        let Some(text) = dependencies
            .text_of(&uri)
            .filter(|text| !names_a_hazard(text))
        else {
            return false;
        };
        for linked in LINK
            .find_iter(&text)
            .flat_map(|link| QUOTED.captures_iter(link.as_str()))
        {
            let relative = file
                .parent()
                .join(&linked[1])
                .ok()
                .filter(|_| !linked[1].contains(':'));
            unvisited
                .push(relative.map_or_else(|| linked[1].to_owned(), |it| format!("package:{it}")));
        }
    }
    true
}

fn names_a_hazard(text: &str) -> bool {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\b([A-Z]\w*|rootBundle)\b(?:\.(\w+))?").unwrap());
    let code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let mut names = code.flat_map(|line| NAME.captures_iter(line));
    names.any(|it| hazard(&it[1], it.get(2).map(|member| member.as_str())).is_some())
}
