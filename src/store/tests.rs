use std::fs;

use proptest::prelude::*;

use super::*;
use crate::{
    patch::Change,
    testing::{Folder, path, seeded},
};

const BEFORE: &str = "\u{feff}one\r\ntwo\r\nthree";
const AFTER: &str = "\u{feff}one\r\n2\r\nthree";

fn change(name: &str, before: Option<&str>, after: &str) -> FileChange {
    FileChange::of_text(
        &path(name),
        &Change {
            before: before.map(Into::into),
            after: Some(after.into()),
        },
    )
}

fn repair() -> Vec<FileChange> {
    vec![
        change("lib/a.dart", Some(BEFORE), AFTER),
        change("lib/new/é b.dart", None, "new"),
    ]
}

fn project() -> (Folder, Store) {
    let folder = Folder::with(&[("lib/a.dart", BEFORE)]);
    let store = Store::open(folder.path()).unwrap();
    (folder, store)
}

fn repaired() -> (Folder, Store) {
    let (folder, store) = project();
    store.transact("repair".to_owned(), None, repair()).unwrap();
    (folder, store)
}

fn assert_untouched(folder: &Folder) {
    assert_eq!(folder.read("lib/a.dart").unwrap(), BEFORE);
    assert_eq!(fs::read_dir(folder.path().join("lib")).unwrap().count(), 1);
}

#[test]
fn rollback_is_byte_exact_and_happens_once() {
    let (folder, store) = repaired();
    assert_eq!(folder.read("lib/a.dart").unwrap(), AFTER);
    store.roll_back(None, false).unwrap();
    assert_untouched(&folder);
    assert_eq!(
        store.roll_back(None, false).unwrap(),
        Rollback::NothingToUndo
    );
}

#[test]
fn rollback_keeps_later_edits_beside_the_repair() {
    let (folder, store) = repaired();
    folder.write("lib/a.dart", &AFTER.replace("three", "mine"));
    store.roll_back(None, false).unwrap();
    assert_eq!(
        folder.read("lib/a.dart").unwrap(),
        BEFORE.replace("three", "mine")
    );
}

#[test]
fn an_overlapping_edit_needs_force_and_can_be_got_back() {
    let (folder, store) = repaired();
    fs::write(folder.path().join("lib/a.dart"), b"\xff mine").unwrap();
    assert_eq!(
        store.roll_back(None, false).unwrap(),
        Rollback::Conflict {
            id: 1,
            files: vec![path("lib/a.dart")]
        }
    );
    assert!(folder.read("lib/new/é b.dart").is_some());

    let Rollback::RolledBack { saved_as, .. } = store.roll_back(None, true).unwrap() else {
        panic!()
    };
    assert_untouched(&folder);
    store.roll_back(Some(saved_as), false).unwrap();
    assert_eq!(
        fs::read(folder.path().join("lib/a.dart")).unwrap(),
        b"\xff mine"
    );
}

#[test]
fn a_file_edited_since_it_was_read_stops_the_whole_patch() {
    let (folder, store) = project();
    folder.write("lib/new/é b.dart", "mine");
    assert!(
        store
            .transact("repair".to_owned(), None, repair())
            .unwrap_err()
            .is::<Stale>()
    );
    assert_eq!(
        (
            folder.read("lib/a.dart").unwrap(),
            folder.read("lib/new/é b.dart").unwrap()
        ),
        (BEFORE.into(), "mine".into())
    );
}

#[test]
fn a_half_made_change_is_taken_back() {
    let (folder, store) = project();
    let snapshot = Snapshot::new(
        1,
        "repair".to_owned(),
        None,
        vec![path("lib/new")],
        repair(),
    );
    store
        .disk
        .write(&journal(), Some(&snapshot.to_bytes()))
        .unwrap();
    folder.write("lib/a.dart", AFTER);
    folder.write("lib/new/.é b.dart.testmend-draft", "ne");

    assert!(store.recover().unwrap().unwrap().contains("taken back"));
    assert_untouched(&folder);
    assert_eq!(store.recover().unwrap(), None);
}

#[test]
fn a_damaged_snapshot_is_refused_and_never_skipped() {
    let (folder, store) = repaired();
    let file = ".testmend/snapshots/1.json";
    folder.write(file, &folder.read(file).unwrap().replace("two", "too"));
    assert!(
        format!("{:#}", store.roll_back(None, true).unwrap_err())
            .contains("does not match its checksum")
    );
    assert_eq!(folder.read("lib/a.dart").unwrap(), AFTER);
}

#[test]
fn opens_a_snapshot_of_format_1() {
    let folder = Folder::with(&[
        ("lib/a.dart", "after\n"),
        (
            ".testmend/snapshots/1.json",
            include_str!("../../fixtures/formats/snapshot-1.json"),
        ),
    ]);
    Store::open(folder.path())
        .unwrap()
        .roll_back(None, false)
        .unwrap();
    assert_eq!(folder.read("lib/a.dart").unwrap(), "before\n");
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

    use super::*;

    #[test]
    fn keeps_the_mode_and_refuses_a_read_only_file() {
        let (folder, store) = project();
        let file = folder.path().join("lib/a.dart");
        fs::set_permissions(&file, fs::Permissions::from_mode(0o444)).unwrap();
        assert!(
            store
                .transact("repair".to_owned(), None, repair())
                .unwrap_err()
                .to_string()
                .contains("read-only")
        );
        assert_untouched(&folder);

        fs::set_permissions(&file, fs::Permissions::from_mode(0o750)).unwrap();
        store.transact("repair".to_owned(), None, repair()).unwrap();
        assert_eq!(
            fs::metadata(&file).unwrap().permissions().mode() & 0o777,
            0o750
        );
    }

    #[test]
    fn a_removed_file_comes_back_with_its_mode() {
        let (folder, store) = project();
        let file = folder.path().join("lib/a.dart");
        fs::set_permissions(&file, fs::Permissions::from_mode(0o710)).unwrap();
        let removal = FileChange::of_text(
            &path("lib/a.dart"),
            &Change {
                before: Some(BEFORE.into()),
                after: None,
            },
        );
        store
            .transact("remove".to_owned(), None, vec![removal])
            .unwrap();
        store.roll_back(None, false).unwrap();
        assert_eq!(fs::metadata(&file).unwrap().mode() & 0o777, 0o710);
    }

    /// Only root can give files away, so for any other user the owner is that user.
    #[test]
    fn all_that_is_written_belongs_to_the_projects_owner() {
        let folder = Folder::with(&[("lib/a.dart", BEFORE)]);
        let entries = || {
            ignore::WalkBuilder::new(folder.path())
                .standard_filters(false)
                .build()
                .flatten()
        };
        if rustix::process::geteuid().is_root() {
            entries().for_each(|entry| chown(entry.path(), Some(1234), Some(5678)).unwrap());
        }
        let owner_of = |path: &std::path::Path| {
            path.metadata()
                .map(|file| (file.uid(), file.gid()))
                .unwrap()
        };
        let owner = owner_of(folder.path().as_ref());
        let assert_owned =
            || entries().for_each(|entry| assert_eq!(owner_of(entry.path()), owner, "{entry:?}"));

        let store = Store::open(folder.path()).unwrap();
        store.transact("repair".to_owned(), None, repair()).unwrap();
        write_output(&folder.path().join("fix.diff"), "text").unwrap();
        assert_owned();
        store.roll_back(None, false).unwrap();
        assert_owned();
        store.roll_back(Some(2), false).unwrap();
        assert_owned();
        assert_eq!(
            fs::metadata(folder.path().join(FOLDER)).unwrap().mode() & 0o777,
            0o700
        );
    }

    #[test]
    fn writes_through_no_link_even_inside_the_project() {
        let (folder, store) = project();
        fs::rename(folder.path().join("lib"), folder.path().join("real")).unwrap();
        symlink("real", folder.path().join("lib")).unwrap();
        assert!(store.transact("repair".to_owned(), None, repair()).is_err());
        assert_eq!(folder.read("real/a.dart").unwrap(), BEFORE);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn undoing_keeps_a_line_added_later(before in "([a-f]\n){1,8}", after in "([a-f]\n){1,8}") {
        let file = change("a", Some(&format!("top\n{before}")), &format!("top\n{after}"));
        let undo = file.undone(Some(format!("mine\ntop\n{after}").into_bytes())).unwrap();
        let expected = format!("mine\ntop\n{before}");
        prop_assert_eq!(undo.after(), Some(expected.as_bytes()));
    }
}
