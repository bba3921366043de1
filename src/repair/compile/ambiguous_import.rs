use itertools::Itertools;

use super::site::{Fix, proposal, sites};
use crate::{
    diagnose::{Problem, explain::Situation},
    project::{Codebase, Export},
    repair::{Proposal, Rule, edit::import::extend_clause},
    semantic::Symbol,
    syntax::{Directive, Source},
};

pub const RULE: Rule = Rule {
    name: "ambiguous-import",
    about: "Hides a name that a dependency also exports, as after an upgrade. The project's own declaration wins, \
            and a package's wins over Flutter's.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let code = situation.code;
    let clashes = sites(situation).filter_map(|site| match site.problem {
        Problem::Ambiguous(name) => Some((code.library_of(site.source), name)),
        _ => None,
    });
    let losers = clashes.flat_map(|(library, name)| {
        losers(code, library, name)
            .into_iter()
            .map(move |import| (library, import, name))
    });
    let by_import =
        losers.into_group_map_by(|(library, import, _)| (library.path(), import.range.start));
    proposal(
        by_import
            .into_iter()
            .sorted_by_key(|(key, _)| *key)
            .map(|(_, hidden)| {
                let (library, import, _) = hidden[0];
                let names = hidden
                    .iter()
                    .map(|(_, _, name)| *name)
                    .unique()
                    .collect_vec();
                let listed = names.join(", ");
                Fix {
                    source: library,
                    edits: vec![extend_clause(library, import, "hide", &names)],
                    diagnosis: format!("{} gets `{listed}` from two imports.", library.path()),
                    summary: format!("Hide {listed} from {} in {}", import.uri, library.path()),
                }
            }),
    )
}

/// The imports that should hide `name`, if one declaration has the best claim to it.
fn losers<'a>(code: &Codebase, library: &'a Source, name: &str) -> Vec<&'a Directive> {
    let plain = library
        .imports()
        .filter(|import| import.prefix.is_none() && !import.uri.starts_with("dart:"));
    let offered = plain.filter_map(|import| {
        Some((
            import,
            code.export_through(library.path(), import, Symbol::Name(name))?,
        ))
    });
    let offered = offered.collect_vec();
    let claim = |(import, export): &&(&Directive, Export)| {
        (
            !import.shown.is_empty(),
            code.exists(&export.origin),
            !export.origin.as_str().starts_with("flutter/"),
        )
    };
    let best = offered
        .iter()
        .max_set_by_key(claim)
        .into_iter()
        .map(|(_, export)| &export.origin)
        .all_equal_value();
    let Ok(winner) = best else { return Vec::new() };
    offered
        .iter()
        .filter(|(_, export)| export.origin != *winner)
        .map(|(import, _)| *import)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::{
        super::testing::{broken, broken_with},
        *,
    };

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
