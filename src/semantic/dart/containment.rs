//! Whether a name stays inside the test, judged by the library that declares it. In doubt, it does not.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

use super::{
    dependencies::{self, Dependencies},
    exports::{Exports, Link},
    library::{FLUTTER_FILES, OUTSIDE, Role},
};
use crate::{
    semantic::{Ability, Effect, Meaning, Names, Symbol, mention::Mention},
    syntax::{Directive, Source},
};

/// How a name may reach outside, as the end of a sentence that starts with "which".
pub fn breach<'a>(exports: &Exports<'a>, mention: &Mention<'a>) -> Option<String> {
    let (source, name, member) = (mention.name.source(), mention.name.text(), mention.member);
    static ONLY_DATA: LazyLock<Vec<Names>> = LazyLock::new(|| Role::OnlyData.lists().collect());
    let is_named = |names: &Names| names.has_dotted(name, member);
    let uri = match mention.meaning {
        Meaning::Unreadable => return Some(Effect::HiddenCode.predicate().to_owned()),
        // Which branch of a conditional import runs is the compiler's choice.
        Meaning::TopLevel { switch, .. } => switch,
        Meaning::OfValue => open_library(exports, source, None, Symbol::Member(name)),
        Meaning::Outside { .. } if ONLY_DATA.iter().any(is_named) => None,
        // Such as a type parameter.
        Meaning::Outside { .. } if mention.name.is_declared_here() => None,
        Meaning::Outside { prefix } => match listed(name, member) {
            Some(effect) => return Some(effect.predicate().to_owned()),
            None => open_library(exports, source, prefix, Symbol::Name(name)),
        },
        Meaning::Local(_) | Meaning::Member(_) | Meaning::Prefix | Meaning::Label => None,
    }?;
    Some(format!(
        "comes from {uri} and may use files, the network, processes or plugins"
    ))
}

/// The URI of a library that is not contained and may declare `symbol`.
fn open_library<'a>(
    exports: &Exports<'a>,
    source: &'a Source,
    prefix: Option<&str>,
    symbol: Symbol<'_>,
) -> Option<&'a str> {
    let (dependencies, known) = (exports.code.dependencies(source.path()), &exports.contained);
    let is_open = |uri: &'a str| !known.get(uri, || is_contained(dependencies, uri));
    let links = exports.outside(source);
    let is_suspect = |link: &&Link<'a>| symbol.fits(prefix, link.prefix()) && is_open(link.uri);
    let first_open = links.iter().find(is_suspect)?.uri;
    let mut libraries = exports.libraries(source, prefix, symbol);
    if let (Symbol::Name(name), []) = (symbol, &*libraries) {
        // An unknown name may be any library's. In lower case it is likelier inherited.
        return (prefix.is_some() || name.starts_with(char::is_uppercase)).then_some(first_open);
    }
    // Many a plugin passes on some of Flutter's own names.
    libraries.retain(|(_, export)| !FLUTTER_FILES.has(export.origin.as_str()));
    let mut uris = libraries.into_iter().map(|(uri, _)| uri);
    uris.find(|uri| is_open(uri))
}

/// The effect of a name from one of the [`Role::FullyListed`] libraries.
fn listed(name: &str, member: Option<&str>) -> Option<Effect> {
    static ROWS: LazyLock<Vec<&Ability>> = LazyLock::new(|| {
        let is_fully_listed = |row: &&Ability| Role::FullyListed.has(row.libraries.0);
        OUTSIDE.iter().filter(is_fully_listed).collect()
    });
    let row = ROWS.iter().find(|row| row.names.has_dotted(name, member))?;
    Some(row.effect)
}

/// Whether a `dart:` or `package:` library, with all that it imports, stays inside the test.
fn is_contained(dependencies: &Dependencies, uri: &str) -> bool {
    let (mut seen, mut unvisited) = (HashSet::new(), vec![uri.to_owned()]);
    while let Some(uri) = unvisited.pop() {
        if Role::FullyListed.has(&uri) || !seen.insert(uri.clone()) {
            continue;
        }
        let file = dependencies.source(&uri);
        let Some(file) = file.filter(|file| !may_use_listed(file)) else {
            return false;
        };
        let linked = file.directives().iter().flat_map(Directive::uris);
        unvisited.extend(linked.map(|linked| dependencies::absolute(file.path(), linked)));
    }
    true
}

/// Dependencies are too much text to parse, so a listed name counts wherever it is spelled outside a comment.
fn may_use_listed(file: &Source) -> bool {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\b([A-Z]\w*|rootBundle)\b(?:\.(\w+))?").unwrap());
    let lines = file.text().lines();
    let code = lines.filter(|line| !line.trim_start().starts_with("//"));
    let mut names = code.flat_map(|line| NAME.captures_iter(line));
    names.any(|name| listed(&name[1], name.get(2).map(|member| member.as_str())).is_some())
}
