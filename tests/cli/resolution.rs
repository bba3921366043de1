//! Nothing runs on an SDK or on packages other than those that the project asks for.

use crate::support::{Sandbox, pubspec, suite};

/// A workspace whose member `app` uses the member `core` and the path dependency `units`.
fn workspace() -> Sandbox {
    let project = Sandbox::empty();
    let plain =
        |name: &str, more: &str| format!("name: {name}\nenvironment: {{sdk: ^3.6.0}}\n{more}\n");
    let app = "resolution: workspace\ndependencies: {core: ^1.0.0-0, units: {path: ../v1}}";
    project.write("pubspec.yaml", plain("all", "workspace: [app, core]"));
    project.write("app/pubspec.yaml", pubspec("app", app));
    project.write(
        "app/test/a_test.dart",
        suite("core/a.dart", "test('a', () {});"),
    );
    project.write(
        "core/pubspec.yaml",
        plain("core", "version: 1.0.0-dev\nresolution: workspace"),
    );
    project.write("core/lib/a.dart", "");
    project.write(
        "v1/pubspec.yaml",
        plain("units", "dependencies: {base: {path: ../base}}"),
    );
    project.write("v2/pubspec.yaml", plain("units", ""));
    project.write("base/pubspec.yaml", plain("base", ""));
    project.resolve("");
    project
}

#[test]
fn an_edit_is_stale_only_if_it_changes_the_resolution() {
    let project = workspace();
    project.edit("app/pubspec.yaml", "name: app", "# A note.\nname: app");
    project.run(&["-C", "app", "doctor"], 0);
    for (file, from, to, expected) in [
        (
            "app/pubspec.yaml",
            "../v1",
            "../v2",
            "takes units from another source",
        ),
        (
            "app/pubspec.yaml",
            ", units: {path: ../v1}",
            "",
            "app no longer depends on units",
        ),
        (
            "core/pubspec.yaml",
            "1.0.0-dev",
            "2.0.0",
            "app needs core ^1.0.0-0, and has 2.0.0",
        ),
        (
            "core/pubspec.yaml",
            "3.6.0",
            "3.7.0",
            "language version of core",
        ),
        (
            "v1/pubspec.yaml",
            "dependencies: {base: {path: ../base}}",
            "",
            "units no longer depends on base",
        ),
        (
            "v1/pubspec.yaml",
            "{base:",
            "{more: any, base:",
            "more has not been fetched",
        ),
        (
            "pubspec_overrides.yaml",
            "{test:",
            "{units: {path: v2}, test:",
            "takes units from another source",
        ),
        (
            "pubspec.yaml",
            "[app, core]",
            "[app, core, v2]",
            "is new, renamed or moved",
        ),
    ] {
        let before = project.read(file);
        project.edit(file, from, to);
        let error = project
            .run(&["-C", "app", "fix", "--apply"], 2)
            .stderr
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        assert!(
            error.contains(expected) && error.contains("dart pub get"),
            "{error}"
        );
        project.write(file, before);
    }
}

#[test]
fn a_pinned_sdk_that_is_absent_is_named() {
    let project = crate::wrong_fee(&[]);
    for (file, text) in [
        (".tool-versions", "dart 0.1.2"),
        ("mise.toml", "tools.dart = '0.1.3'"),
        (".tool-versions", "flutter 0.1.4"),
        (".puro.json", r#"{"env": "0.1.5"}"#),
        (".fvmrc", r#"{"flutter": "0.1.6"}"#),
    ] {
        project.write(file, text);
        assert!(
            project
                .run(&["check"], 2)
                .stderr
                .contains(&format!("{file} pins")),
            "{file}"
        );
        std::fs::remove_file(project.root.join(file)).unwrap();
    }
    project.write(".tool-versions", "dart 3");
    project.run(&["doctor"], 0);
}
