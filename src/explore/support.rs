//! The support file that users get, and what is added to it and to a suite while that is explored.

use std::{collections::HashSet, ops::Range};

use heck::ToSnakeCase;
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{
    patch::{Change, Edit, Patch, digest, splice},
    path::RelPath,
    project::{Codebase, Package},
    semantic::{
        Design, STEPS_SUFFIX,
        library::{CUPERTINO, MATERIAL},
    },
};

const TEMPLATE: &str = include_str!("dart/testmend_goals.dart");
const EXPLORER: &str = include_str!("dart/explorer.dart");
const LIST_START: &str = "// Start of the list of saved steps.";
const LIST_END: &str = "// End of the list of saved steps.";
/// The group in which a suite's tests are repeated.
pub const ROUND: &str = "round";

/// The support file for the copy of Material that `package` uses.
fn template(code: &Codebase, package: &Package) -> String {
    let users = code.sources_where(|file| {
        let is_candidate = file.path().is_under(&package.lib()) && file.mentions("material_ui");
        is_candidate && Design::of_library(file) == Some(Design::Packages)
    });
    if users.is_empty() {
        return TEMPLATE.to_owned();
    }
    let import = |uri: &str| format!("import '{uri}'");
    let moved = |text: String, uri| text.replace(&import(uri), &import(Design::Packages.uri(uri)));
    // `cupertino_ui` comes with `material_ui`, so the app need not list it.
    let lints =
        "\n\n// ignore_for_file: depend_on_referenced_packages, directives_ordering\n\nimport";
    let text = TEMPLATE.replacen("\n\nimport", lints, 1);
    [MATERIAL, CUPERTINO].into_iter().fold(text, moved)
}

/// The patch that creates a package's support file, or brings its code and its list of steps files up to date.
pub fn refresh(code: &Codebase, package: &Package) -> Patch {
    let path = package.goal_support();
    let before = code.text(&path);
    let template = template(code, package);
    // It stands for the code, so that a file which a formatter has laid out anew still counts as current.
    let revision = format!("Revision: {}", &digest(&template)[..8]);
    let fresh = template.replace("Revision: unreleased", &revision);
    let current = before
        .as_deref()
        .filter(|text| text.contains(&revision) && list_in(text).is_some());
    let text = current.unwrap_or(&fresh);
    let range = list_in(text).expect("the template has a list");
    let list = list_of_steps(code, package);
    let bare = |code: &str| code.replace(|c: char| c.is_whitespace() || c == ',', "");
    let edit = (bare(&text[range.clone()]) != bare(&list)).then(|| Edit::replace(range, list));
    let after = splice(text, edit).expect("the list lies within the text");
    replacing(code, path, after)
}

/// The same for every package that holds one of `paths`.
pub fn refresh_around<'p>(code: &Codebase, paths: impl Iterator<Item = &'p RelPath>) -> Patch {
    let packages = paths.filter_map(|path| code.package_of(path)).dedup();
    let patches = packages.map(|package| refresh(code, package));
    patches.fold(Patch::default(), |all, patch| all.then(&patch))
}

fn replacing(code: &Codebase, path: RelPath, text: String) -> Patch {
    let (before, after) = (code.text(&path), Some(text.into()));
    Patch::from_iter([(path, Change { before, after })])
}

fn list_in(text: &str) -> Option<Range<usize>> {
    let start = text.find(LIST_START)? + LIST_START.len();
    Some(start..start + text[start..].find(LIST_END)?)
}

/// Imports every steps file, so that it is compiled into the tests and no test has to name it.
fn list_of_steps(code: &Codebase, package: &Package) -> String {
    let is_own =
        |path: &&RelPath| code.is_steps_file(path) && code.package_of(path) == Some(package);
    let (mut imports, mut entries, mut prefixes) = (String::new(), String::new(), HashSet::new());
    for file in code.paths().filter(is_own) {
        let stem = file.file_name().trim_end_matches(STEPS_SUFFIX);
        let name = format!("steps_{}", stem.trim_end_matches("_test"));
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let (name, mut number) = (name.to_snake_case(), 1);
        let mut prefix = name.clone();
        while prefixes.contains(&prefix) {
            number += 1;
            prefix = format!("{name}{number}");
        }
        let suite = file.relative_to(&package.folder);
        let suite = uri(&suite.replace(STEPS_SUFFIX, ".dart"));
        let steps = uri(&file.relative_to(&package.goal_support().parent()));
        imports += &format!("import '{steps}' as {prefix};\n");
        entries += &format!("\n  '/{suite}': {prefix}.json,");
        prefixes.insert(prefix);
    }
    let gap = if imports.is_empty() { "" } else { "\n" };
    format!("\n{imports}{gap}const _savedSteps = <String, String>{{{entries}{gap}}};\n")
}

fn uri(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'_')
        .remove(b'-');
    utf8_percent_encode(path, ESCAPED).to_string()
}

/// Makes `reachGoal` take its orders from the channel. The address is compiled in, which also gets it to a device.
pub fn connected(code: &Codebase, package: &Package, port: u16, token: &str) -> Patch {
    let header = "import 'dart:io' as io;\nimport 'package:flutter/foundation.dart' show debugPrintSynchronously;";
    let explorer = EXPLORER
        .replace("part of 'testmend_goals.dart';", "")
        .replace("_port = 0", &format!("_port = {port}"))
        .replace("_token = ''", &format!("_token = '{token}'"));
    let text = template(code, package)
        .replace(LIST_START, header)
        .replace("return _replay(walk);", "return _explore(walk);");
    replacing(code, package.goal_support(), text + &explorer)
}

/// Makes `suite` declare its tests `count` times, each time in the group [`ROUND`]. Its lines keep their numbers.
/// `None` for a `main` that a group cannot call.
pub fn repeated(
    code: &Codebase,
    package: &Package,
    suite: &RelPath,
    count: usize,
) -> Option<Patch> {
    let source = code.source(suite)?;
    let all = source.declarations().into_iter();
    let main = all.filter(|own| own.name() == "main").exactly_one().ok()?;
    if main.function()?.is_async() || !main.parameters().is_empty() {
        return None;
    }
    let name = main.name_node()?.range();
    let mut directives = source.directives().iter();
    let first_import = directives.find(|one| !one.uri.is_empty())?.range.start;
    let support = uri(&package.goal_support().relative_to(&suite.parent()));
    let import = format!("import '{support}' as testmend_goals; ");
    let call = format!(
        "\nvoid main() => testmend_goals.testmendRounds('{ROUND}', {count}, _declareTests);\n"
    );
    let edits = [
        Edit::insert(first_import, import),
        Edit::replace(name, "_declareTests"),
        Edit::insert(source.text().len(), call),
    ];
    Patch::editing(source, edits).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{codebase, path};

    fn refreshed(code: &Codebase) -> (Codebase, String) {
        let code = code.with(&refresh(code, &code.packages()[0]));
        let text = code
            .text(&path("test/testmend_goals.dart"))
            .unwrap()
            .to_string();
        (code, text)
    }

    #[test]
    fn lists_every_steps_file_under_a_name_of_its_own() {
        let files = [
            "integration_test/app_test.steps.dart",
            "test/app_test.steps.dart",
            "test/l'é $_test.steps.dart",
        ];
        let (_, text) = refreshed(&codebase(&files.map(|file| (file, ""))));
        insta::assert_snapshot!(text[list_in(&text).unwrap()].trim(), @r"
        import '../integration_test/app_test.steps.dart' as steps_app;
        import 'app_test.steps.dart' as steps_app2;
        import 'l%27%C3%A9%20%24_test.steps.dart' as steps_l;

        const _savedSteps = <String, String>{
          '/integration_test/app_test.dart': steps_app.json,
          '/test/app_test.dart': steps_app2.json,
          '/test/l%27%C3%A9%20%24_test.dart': steps_l.json,
        };
        ");
    }

    #[test]
    fn a_current_file_keeps_its_layout_and_an_old_one_is_replaced() {
        let steps = ("test/a_test.steps.dart", "");
        let (_, text) = refreshed(&codebase(&[steps]));
        let with =
            |text: &str| refreshed(&codebase(&[steps, ("test/testmend_goals.dart", text)])).1;
        let laid_out = text
            .replace(".json,\n}", ".json}")
            .replace("\n  ", "\n\t")
            .replace('\n', "\r\n");
        assert_eq!(with(&laid_out), laid_out);
        assert_eq!(with(&laid_out.replace("Revision: ", "Revision: 0")), text);
    }

    #[test]
    fn the_file_imports_the_copy_of_material_that_the_app_does() {
        let for_sdk = refreshed(&codebase(&[])).1;
        let (_, text) = refreshed(&codebase(&[
            (
                "lib/a.dart",
                "import 'package:material_ui/material_ui.dart';",
            ),
            ("test/testmend_goals.dart", &for_sdk),
        ]));
        assert!(text.contains("material_ui.dart'") && text.contains("cupertino_ui.dart'"));
        assert!(!text.contains(MATERIAL) && for_sdk.contains(MATERIAL));
    }

    #[test]
    fn the_file_that_users_get_has_no_channel() {
        let code = codebase(&[]);
        assert!(!refreshed(&code).1.contains("dart:io"));
        let explored = code.with(&connected(&code, &code.packages()[0], 4711, "abc"));
        let source = explored.source(&path("test/testmend_goals.dart")).unwrap();
        assert!(source.valid_root().is_some());
        assert!(
            ["_port = 4711", "_token = 'abc'", "return _explore("]
                .iter()
                .all(|part| source.text().contains(part))
        );
    }

    #[test]
    fn only_a_plain_main_is_repeated() {
        let repeats = |main: &str| {
            let code = codebase(&[(
                "test/a/a_test.dart",
                &format!("library;\nimport 'b.dart';\n{main}"),
            )]);
            let (suite, package) = (path("test/a/a_test.dart"), &code.packages()[0]);
            code.with(&repeated(&code, package, &suite, 9)?)
                .text(&suite)
        };
        let start = "library;\nimport '../testmend_goals.dart' as testmend_goals; import 'b.dart';\nvoid _declareTests() {}";
        assert!(repeats("void main() {}").unwrap().starts_with(start));
        assert_eq!(repeats("Future<void> main() async {}"), None);
        assert_eq!(repeats("void main(List<String> arguments) {}"), None);
    }
}
