use std::{collections::BTreeMap, iter::repeat};

use itertools::Itertools;

use crate::{
    diagnose::{Problem, explain::Situation},
    project::Codebase,
    repair::{
        Proposal, Rule,
        compile::{
            fix::{Fix, proposal},
            site::sites,
        },
        edit::import::extend_clause,
    },
    semantic::{Symbol, library::FLUTTER_FILES},
    syntax::{Declaration, DeclarationKind, Directive, Source},
};

pub const RULE: Rule = Rule {
    name: "ambiguous-import",
    about: "Hides a name that a dependency also exports, as after an upgrade. The project's own declaration wins, \
            and a package's wins over Flutter's.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let code = situation.code;
    let mut hidden = BTreeMap::new();
    for site in sites(situation) {
        let library = code.library_of(site.source);
        let clashes = match site.problem {
            Problem::Ambiguous(name) => losers(code, library, name)
                .into_iter()
                .zip(repeat(name))
                .collect(),
            Problem::AmbiguousMember(name) => rival_extensions(code, library, name),
            _ => Vec::new(),
        };
        for (import, name) in clashes {
            let entry = hidden.entry((library.path(), import.range.start));
            entry.or_insert((library, import, Vec::new())).2.push(name);
        }
    }
    proposal(hidden.into_values().map(|(library, import, names)| {
        let (path, listed) = (library.path(), names.iter().unique().join(", "));
        let edits = vec![extend_clause(library, import, "hide", &names)];
        let diagnosis = format!("{path} gets `{listed}` from two places.");
        let summary = format!("Hide {listed} from {} in {path}", import.uri);
        Fix::new(library, edits, diagnosis, summary)
    }))
}

/// The imports that should hide `name`, if one declaration has the best claim to it.
fn losers<'a>(code: &Codebase, library: &'a Source, name: &str) -> Vec<&'a Directive> {
    let offer = |import: &'a Directive| {
        let is_plain = import.prefix.is_none() && !import.uri.starts_with("dart:");
        let export = code.export_through(library.path(), import, Symbol::Name(name));
        Some((import, export.filter(|_| is_plain)?.origin))
    };
    let offered = library.imports().filter_map(offer).collect_vec();
    let best = offered.iter().max_set_by_key(|(import, origin)| {
        let is_flutters = FLUTTER_FILES.has(origin.as_str());
        (!import.shown.is_empty(), code.exists(origin), !is_flutters)
    });
    let Ok(winner) = best.iter().map(|(_, origin)| origin).all_equal_value() else {
        return Vec::new();
    };
    let losers = offered.iter().filter(|(_, origin)| origin != winner);
    losers.map(|(import, _)| *import).collect()
}

/// The imported extensions that have a `member` which one of the library's own has too.
fn rival_extensions<'a>(
    code: &'a Codebase,
    library: &'a Source,
    member: &str,
) -> Vec<(&'a Directive, &'a str)> {
    let owners = code
        .declarations_named(member)
        .into_iter()
        .filter_map(Declaration::owner);
    let (own, others): (Vec<_>, Vec<_>) = owners
        .filter(|owner| owner.is(DeclarationKind::Extension))
        .partition(|extension| extension.path() == library.path());
    let names = others.iter().map(|extension| extension.name());
    let imports = library.imports().filter(|_| !own.is_empty());
    imports
        .cartesian_product(names)
        .filter(|(import, name)| {
            code.export_through(library.path(), import, Symbol::Name(name))
                .is_some()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::compile::testing::{broken, broken_with};

    const USE: &str = "var a = «Badge|'Badge' is imported from both 'x' and 'y'.»();\n";
    const BADGE: &str = "class Badge {}\n";

    #[test]
    fn flutters_newcomer_is_hidden() {
        for other in ["badge.dart", "package:badges/badges.dart"] {
            let code = format!("import 'package:flutter/material.dart';\nimport '{other}';\n{USE}");
            let files = [("lib/a.dart", code.as_str()), ("lib/badge.dart", BADGE)];
            let (_folder, sample) = broken_with(
                &files,
                &[
                    ("flutter/material.dart", BADGE),
                    ("badges/badges.dart", BADGE),
                ],
            );
            assert!(
                sample
                    .repair(&RULE)
                    .ends_with("+import 'package:flutter/material.dart' hide Badge;\n")
            );
        }
    }

    #[test]
    fn a_files_own_extension_wins() {
        let code = "import 'b.dart';\nextension on int { get twice => 2; }\n\
                    var a = 1.«twice|The property 'twice' is defined in multiple extensions for 'int'.»;\n";
        let sample = broken(&[
            ("lib/a.dart", code),
            ("lib/b.dart", "extension Sums on int { get twice => 2; }"),
        ]);
        assert!(
            sample
                .repair(&RULE)
                .ends_with("+import 'b.dart' hide Sums;\n")
        );
    }

    #[test]
    fn two_of_the_projects_own_are_for_its_owner_to_settle() {
        let code = format!("import 'b.dart';\nimport 'c.dart';\n{USE}");
        broken(&[
            ("lib/a.dart", &code),
            ("lib/b.dart", BADGE),
            ("lib/c.dart", BADGE),
        ])
        .is_left_alone_by(&RULE);
    }
}
