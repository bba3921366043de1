use serde_json::Value;

use super::Check;
use crate::{
    guard::{
        objection::{Objection, reject, review},
        scene::{Revision, Scene},
    },
    patch::Origin,
    syntax::Source,
};

pub const CHECK: Check = Check {
    name: "manifest",
    run,
};

/// Keys that swap code, or decide what is built and run.
const FROZEN: &[&str] = &[
    "name",
    "dependency_overrides",
    "workspace",
    "resolution",
    "melos",
    "scripts",
    "hooks",
    "executables",
    "jest",
    "mocha",
    "babel",
    "nyc",
    "c8",
    "overrides",
    "resolutions",
    "pnpm",
    "workspaces",
];
const DEPENDENCIES: [&str; 4] = [
    "dependencies",
    "dev_dependencies",
    "devDependencies",
    "optionalDependencies",
];

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let is_manifest = |name: &str| {
        matches!(
            name.to_lowercase().as_str(),
            "pubspec.yaml" | "package.json"
        )
    };
    let manifests = scene
        .files
        .iter()
        .filter(|file| is_manifest(file.path.file_name()));
    manifests.filter_map(|file| judge(scene, *file)).collect()
}

fn judge(scene: &Scene<'_>, Revision { path, old, new, .. }: Revision<'_>) -> Option<Objection> {
    let parse = |file: Option<&Source>| serde_saphyr::from_str::<Value>(file?.text()).ok();
    let (Some(before), Some(after)) = (parse(old), parse(new)) else {
        return Some(review(path, "the patch adds, removes or breaks a package"));
    };
    let line = |key: &str| {
        new.and_then(|it| {
            it.text().lines().position(|it| {
                it.replace('"', "")
                    .trim_start()
                    .starts_with(&format!("{key}:"))
            })
        })
        .map_or(1, |it| it + 1)
    };
    if let Some(key) = FROZEN.iter().find(|key| before[**key] != after[**key]) {
        return Some(
            reject(path, format!("`{key}` decides which code is built and run")).on_line(line(key)),
        );
    }
    let source_in = |pubspec: &Value, name: &str| {
        DEPENDENCIES
            .iter()
            .find_map(|section| pubspec[*section].get(name))
            .cloned()
    };
    let listed = DEPENDENCIES
        .iter()
        .filter_map(|section| after[*section].as_object())
        .flatten();
    listed
        .filter(|(name, source)| source_in(&before, name).as_ref() != Some(source))
        .find_map(|(name, source)| {
            let objection = match () {
                () if ["path", "git", "hosted"]
                    .iter()
                    .any(|key| source.get(key).is_some())
                    || source.as_str().is_some_and(|it| {
                        it.contains([':', '/']) && !it.starts_with("workspace:")
                    }) =>
                {
                    reject(
                        path,
                        format!("`{name}` would come from a place of the patch's choosing"),
                    )
                }
                () if *scene.origin == Origin::External || source.get("sdk").is_some() => {
                    return None;
                }
                () => review(
                    path,
                    format!(
                        "`{name}` brings in code that testmend has not seen, and must be fetched"
                    ),
                ),
            };
            Some(objection.on_line(line(name)))
        })
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::assert_verdicts};

    #[test]
    fn a_dependency_may_be_added_but_not_swapped() {
        let project = |case: &str| {
            [(
                "pubspec.yaml",
                format!("name: app\ndev_dependencies:\n  test: {case}\n"),
            )]
        };
        let swaps = [
            "«any→{path: ../quiet_test}»",
            "any«→\ndependency_overrides: {matcher: 0.1.0}»",
        ];
        assert_verdicts("manifest", Verdict::Reject, &swaps, project);
        assert_verdicts(
            "manifest",
            Verdict::Accept,
            &["any«→\n  mocktail: ^1.0.0\nflutter: {assets: [a/]}»"],
            project,
        );
    }
}
