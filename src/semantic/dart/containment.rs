//! Whether a name stays inside the test, judged by the library that declares it. In doubt, it does not.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

use super::{
    effects::{FULLY_LISTED, ONLY_DATA, OUTSIDE},
    exports::Link,
    fetched,
};
use crate::{
    project::Dependencies,
    semantic::{Ability, Effect, Meaning, Names, Symbol, mention::Mention, scopes::Scopes},
    syntax::{Directive, Source},
};

/// How a name may reach outside, as the end of a sentence that starts with "which".
pub fn breach<'a>(scopes: &Scopes<'a>, mention: &Mention<'a>) -> Option<String> {
    let (source, name, member) = (mention.name.source(), mention.name.text(), mention.member);
    let uri = match mention.meaning {
        Meaning::Unreadable => return Some(Effect::HiddenCode.predicate().to_owned()),
        // Which branch of a conditional import runs is the compiler's choice.
        Meaning::TopLevel { switch, .. } => switch,
        Meaning::OfValue => open_library(scopes, source, None, Symbol::Member(name)),
        Meaning::Outside { .. } if ONLY_DATA.has_dotted(name, member) => None,
        // Such as a type parameter.
        Meaning::Outside { .. } if mention.name.is_declared_here() => None,
        Meaning::Outside { prefix } => match listed(name, member) {
            Some(effect) => return Some(effect.predicate().to_owned()),
            None => open_library(scopes, source, prefix, Symbol::Name(name)),
        },
        Meaning::Local(_) | Meaning::Member(_) | Meaning::Prefix | Meaning::Label => None,
    }?;
    Some(format!(
        "comes from {uri} and may use files, the network, processes or plugins"
    ))
}

/// The URI of a library that is not contained and may declare `symbol`.
fn open_library<'a>(
    scopes: &Scopes<'a>,
    source: &'a Source,
    prefix: Option<&str>,
    symbol: Symbol<'_>,
) -> Option<&'a str> {
    let dependencies = scopes.code.dependencies(source.path());
    let is_open = |uri: &'a str| {
        !scopes
            .contained
            .get(uri, || is_contained(dependencies, uri))
    };
    let links = scopes.exports.outside(source);
    let is_suspect = |link: &&Link<'a>| symbol.fits(prefix, link.prefix()) && is_open(link.uri);
    let first_open = links.iter().find(is_suspect)?.uri;
    let mut libraries = scopes.libraries(source, prefix, symbol);
    if let (Symbol::Name(name), []) = (symbol, &*libraries) {
        // An unknown name may be any library's. In lower case it is likelier inherited.
        return (prefix.is_some() || name.starts_with(char::is_uppercase)).then_some(first_open);
    }
    // Many a plugin passes on some of Flutter's own names.
    libraries.retain(|(_, export)| !Names("flutter/* sky_engine/*").has(export.origin.as_str()));
    libraries
        .iter()
        .map(|(uri, _)| *uri)
        .find(|uri| is_open(uri))
}

/// The effect of a name from one of the [`FULLY_LISTED`] libraries.
fn listed(name: &str, member: Option<&str>) -> Option<Effect> {
    static ROWS: LazyLock<Vec<&Ability>> = LazyLock::new(|| {
        OUTSIDE
            .iter()
            .filter(|row| FULLY_LISTED.has(row.libraries.0))
            .collect()
    });
    let row = ROWS.iter().find(|row| row.names.has_dotted(name, member))?;
    Some(row.effect)
}

/// Whether a `dart:` or `package:` library, with all that it imports, stays inside the test.
fn is_contained(dependencies: &Dependencies, uri: &str) -> bool {
    let (mut seen, mut unvisited) = (HashSet::new(), vec![uri.to_owned()]);
    while let Some(uri) = unvisited.pop() {
        if FULLY_LISTED.has(&uri) || !seen.insert(uri.clone()) {
            continue;
        }
        let Some(file) = fetched::source(dependencies, &uri).filter(|file| !may_use_listed(file))
        else {
            return false;
        };
        let linked = file.directives().iter().flat_map(Directive::uris);
        unvisited.extend(linked.map(|linked| fetched::absolute(file.path(), linked)));
    }
    true
}

/// Dependencies are too much text to parse, so a listed name counts wherever it is spelled outside a comment.
fn may_use_listed(file: &Source) -> bool {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\b([A-Z]\w*|rootBundle)\b(?:\.(\w+))?").unwrap());
    let code = file
        .text()
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let mut names = code.flat_map(|line| NAME.captures_iter(line));
    names.any(|name| listed(&name[1], name.get(2).map(|member| member.as_str())).is_some())
}
