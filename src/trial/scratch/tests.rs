use super::*;
use crate::testing::{Folder, path};

fn open(folder: &Folder, home: &str) -> (Scratch, Codebase) {
    let project = Project::find(&folder.path().join(home)).unwrap();
    let code = project.codebase().unwrap();
    (Scratch::open(&folder.path().join("cache"), &project, &code).unwrap(), code)
}

fn read(scratch: &Scratch, name: &str) -> Option<String> {
    fs::read_to_string(scratch.root().join(name)).ok()
}

#[test]
fn holds_exactly_the_variant_whatever_tests_left_behind() {
    let folder =
        Folder::with(&[("app/pubspec.yaml", "name: app"), ("app/lib/a.dart", "old"), ("app/test/a_test.dart", "test")]);
    let (mut scratch, code) = open(&folder, "app");
    let patch = Patch::creating(path("lib/a.dart"), "new").then(&Patch::creating(path("lib/new/b.dart"), "b"));
    scratch.sync(&code.with(&patch)).unwrap();
    assert_eq!(
        (read(&scratch, "lib/a.dart").unwrap(), read(&scratch, "lib/new/b.dart").unwrap()),
        ("new".into(), "b".into())
    );

    fs::write(scratch.root().join("test/a_test.dart"), "forged").unwrap();
    fs::write(scratch.root().join("litter"), "").unwrap();
    assert_eq!(scratch.rewritten().unwrap(), [path("test/a_test.dart")]);

    scratch.sync(&code).unwrap();
    assert_eq!(
        (read(&scratch, "lib/a.dart").unwrap(), read(&scratch, "test/a_test.dart").unwrap()),
        ("old".into(), "test".into())
    );
    assert!(!scratch.root().join("litter").exists() && !scratch.root().join("lib/new").exists());
    assert_eq!(folder.read("app/lib/a.dart").unwrap(), "old");
}

#[test]
fn a_patch_left_by_an_earlier_run_is_gone_even_at_the_same_size() {
    let folder = Folder::with(&[("app/pubspec.yaml", "name: app"), ("app/lib/a.dart", "old")]);
    let (mut scratch, code) = open(&folder, "app");
    scratch.sync(&code.with(&Patch::creating(path("lib/a.dart"), "new"))).unwrap();
    assert_eq!(read(&open(&folder, "app").0, "lib/a.dart").unwrap(), "old");
}

#[test]
fn absolute_dependencies_move_into_the_copy_and_outside_ones_stay() {
    let folder = Folder::with(&[
        ("repo/.git/HEAD", ""),
        ("repo/app/pubspec.yaml", "name: app\ndependencies: {core: {path: ../core}, far: {path: ../../far}}"),
        ("repo/core/pubspec.yaml", "name: core"),
        ("far/pubspec.yaml", "name: far"),
    ]);
    let core = url::Url::from_directory_path(folder.path().join("repo/core")).unwrap();
    let packages =
        serde_json::json!([{"name": "core", "rootUri": core.as_str()}, {"name": "far", "rootUri": "../../../far"}]);
    folder.write("repo/app/.dart_tool/package_config.json", &format!(r#"{{"packages": {packages}}}"#));

    let later = FileTime::from_unix_time(4_000_000_000, 0);
    filetime::set_file_mtime(folder.path().join("far/pubspec.yaml"), later).unwrap();

    let (mut scratch, code) = open(&folder, "repo/app");
    scratch.sync(&code).unwrap();
    let resolution = crate::project::Resolution::nearest(&scratch.root().join("app")).unwrap();
    assert_eq!(resolution.root_of("core").unwrap(), scratch.root().join("core"));
    assert_eq!(resolution.root_of("far").unwrap(), folder.path().join("far"));
    assert_eq!(FileTime::from_last_modification_time(&resolution.file.metadata().unwrap()), later);
}

#[cfg(unix)]
#[test]
fn links_lead_to_the_patched_code_and_the_repository_is_in_reach() {
    let folder = Folder::with(&[
        ("repo/.git/HEAD", ""),
        ("repo/data/prices.csv", "1"),
        ("repo/app/pubspec.yaml", "name: app"),
        ("repo/app/lib/a.dart", "old"),
    ]);
    std::os::unix::fs::symlink(folder.path().join("repo/app/lib"), folder.path().join("repo/app/alias")).unwrap();
    std::os::unix::fs::symlink("loop", folder.path().join("repo/app/loop")).unwrap();
    let (mut scratch, code) = open(&folder, "repo/app");
    scratch.sync(&code.with(&Patch::creating(path("lib/a.dart"), "new"))).unwrap();
    assert_eq!(read(&scratch, "alias/a.dart").unwrap(), "new");
    assert_eq!(read(&scratch, "../data/prices.csv").unwrap(), "1");
    assert_eq!(folder.read("repo/app/lib/a.dart").unwrap(), "old");
}
