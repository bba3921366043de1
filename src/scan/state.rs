//! Which state management a package uses. Dependencies, imports and names must match exactly.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::Serialize;

use crate::{
    path::RelPath,
    project::{Package, Tool},
    semantic::library::{LIBRARIES, Library, Role},
    syntax::{DirectiveKind, Kind, Node},
    words::counted,
};

/// The libraries for state management.
fn approaches() -> impl Iterator<Item = &'static Library> {
    let has_signs = |library: &&Library| !library.names(Role::Sign).0.is_empty();
    LIBRARIES.iter().filter(has_signs)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

impl std::fmt::Display for Confidence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug, Serialize)]
pub struct Usage {
    pub approach: &'static str,
    /// High if the code uses it, medium if it is only imported, low if it is only a dependency.
    pub confidence: Confidence,
    /// How many files use it.
    pub files: usize,
    pub evidence: Vec<String>,
}

/// What one file shows of one approach.
pub(super) struct Sign {
    approach: &'static str,
    path: RelPath,
    is_imported: bool,
    /// The first telling name, and its line.
    used: Option<(&'static str, usize)>,
}

pub(super) fn signs(package: &Package, root: Node<'_>) -> Vec<Sign> {
    let (source, mut imports) = (root.source(), root.directives());
    imports.retain(|directive| directive.kind == DirectiveKind::Import);
    let uris = imports
        .iter()
        .flat_map(|one| one.uri.strip_prefix("package:"));
    let imported = uris.filter_map(|uri| uri.split('/').next()).collect_vec();
    let sign = |approach: &Library| {
        let packages = || approach.packages.iter();
        let is_imported = packages().any(|name| imported.contains(&name));
        let is_built_in = approach.packages.0.is_empty() && package.tool == Tool::Flutter;
        (is_imported || is_built_in || packages().any(|name| package.depends_on(name)))
            .then_some(())?;
        let shared = approach.names(Role::SharedSign).iter();
        let mut names = approach
            .names(Role::Sign)
            .iter()
            .chain(shared.filter(|_| is_imported));
        let used = names.find_map(|name| Some((name, first_use(root, name)?.line())));
        let path = source.path().clone();
        (is_imported || used.is_some()).then_some(Sign {
            approach: approach.name,
            path,
            is_imported,
            used,
        })
    };
    approaches().filter_map(sign).collect()
}

/// Where a file first spells `name`, unless it declares that itself. The text only says where to look in the tree.
fn first_use<'a>(root: Node<'a>, name: &str) -> Option<Node<'a>> {
    let starts = root.source().text().match_indices(name);
    let mut places = starts.filter_map(|(at, _)| root.covering(at..at + name.len()));
    let used = places.find(|node| node.is(Kind::Identifier) && node.text() == name);
    used.filter(|_| root.declarations().all(|own| own.name() != name))
}

pub(super) fn usages<'a>(package: &Package, signs: impl Iterator<Item = &'a Sign>) -> Vec<Usage> {
    let by_approach = signs.into_group_map_by(|sign| sign.approach);
    let usage = |approach: &Library| {
        let signs = by_approach.get(approach.name).into_iter().flatten();
        let packages = approach.packages.iter();
        let own = packages.filter(|name| package.depends_on(name));
        let mut evidence = own.map(|name| format!("depends on {name}")).collect_vec();
        let importers = signs.clone().filter(|sign| sign.is_imported).count();
        if importers > 0 {
            evidence.push(format!("imported by {}", counted(importers, "file")));
        }
        let uses = signs.filter_map(|sign| Some((sign.used?, &sign.path)));
        let examples = uses.clone().unique_by(|((name, _), _)| *name).take(3);
        evidence.extend(examples.map(|((name, line), path)| format!("{name} at {path}:{line}")));
        let files = uses.count();
        let confidence = match (files, importers) {
            (0, 0) => Confidence::Low,
            (0, _) => Confidence::Medium,
            _ => Confidence::High,
        };
        (!evidence.is_empty()).then_some(Usage {
            approach: approach.name,
            confidence,
            files,
            evidence,
        })
    };
    approaches()
        .filter_map(usage)
        .sorted_by_key(|usage| Reverse((usage.confidence, usage.files)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::dart;

    fn found(dependencies: &str, text: &str) -> String {
        let pubspec =
            format!("name: app\ndependencies: {{flutter: {{sdk: flutter}}, {dependencies}}}");
        let package = Package::parse(RelPath::root(), &pubspec).unwrap();
        let signs = signs(&package, dart(text).root().unwrap());
        usages(&package, signs.iter())
            .iter()
            .map(|usage| format!("{} {}", usage.approach, usage.confidence))
            .join(", ")
    }

    #[test]
    fn look_alikes_are_no_evidence() {
        let text = "import 'package:path_provider/path_provider.dart'; import 'package:get_it/get_it.dart';
                    // setState(() {});
                    var a = ['ValueNotifier', resetState(), MyBlocBuilder(), Provider()];";
        assert_eq!(found("path_provider: any, get_it: any", text), "");
    }

    #[test]
    fn confidence_grows_with_the_evidence() {
        let import = "import 'package:bloc/bloc.dart';";
        assert_eq!(found("bloc: any", ""), "Bloc low");
        assert_eq!(found("bloc: any", import), "Bloc medium");
        assert_eq!(
            found(
                "bloc: any",
                &format!("{import} class A extends Cubit<int> {{}}")
            ),
            "Bloc high"
        );
    }

    #[test]
    fn a_shared_name_belongs_to_the_imported_package() {
        let text = "import 'package:flutter_riverpod/flutter_riverpod.dart'; final a = Provider((ref) => 1);";
        assert_eq!(
            found("provider: any, flutter_riverpod: any", text),
            "Riverpod high, Provider low"
        );
    }
}
