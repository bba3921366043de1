use super::Check;
use crate::{
    guard::{
        objection::{Objection, reject, review},
        scene::{Revision, Scene},
        vocabulary::files::{DEVICES, PROTECTED, REFERENCE_DATA, SCRIPTS},
    },
    mask::is_secret_file,
    patch::Origin,
    path::RelPath,
    project::Codebase,
    syntax::Language,
};

pub const CHECK: Check = Check { name: "path", run };

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    scene
        .files
        .iter()
        .filter_map(|file| judge(scene, *file))
        .collect()
}

fn judge(scene: &Scene<'_>, Revision { path, old, new, .. }: Revision<'_>) -> Option<Objection> {
    let code = scene.before;
    let why = match forbidden(code, path) {
        Some(why) => why,
        None if code.exists(path) && old.is_none() => "is not text, so the guard cannot read it",
        None if old.is_none() && new.is_some() && has_twin(scene.after, path) => {
            "differs from another only in letter case, so on some systems it overwrites that one"
        }
        None if *scene.origin != Origin::External
            && scene.settings.exclude.is_match(path.as_str()) =>
        {
            "is excluded in the settings"
        }
        None if is_run_unread(code, path) => {
            return Some(review(path, "the file is a script that other tools run"));
        }
        None => return None,
    };
    Some(reject(path, format!("the file {why}")))
}

/// Why no patch may write the file, whatever it holds. Completes "the file …".
pub fn forbidden(code: &Codebase, path: &RelPath) -> Option<&'static str> {
    let generated = || {
        code.is_generated(path)
            .then_some("is generated; change its input and run the generator")
    };
    let reference = || {
        is_reference_data(code, path).then_some("is a fixture or golden that tests compare with")
    };
    unsafe_place(code, path)
        .or_else(generated)
        .or_else(reference)
}

/// Why not even a generator may write the file.
pub fn unsafe_place(code: &Codebase, path: &RelPath) -> Option<&'static str> {
    let lower = in_lower_case(path);
    let protected = || {
        PROTECTED
            .iter()
            .find(|group| lower.components().any(|part| group.names.has(part)))
    };
    match () {
        () if lower.components().any(is_treacherous) => {
            Some("has a name that some systems read as another path")
        }
        () if code.package_of(path).is_none() || path.is_root() => {
            Some("lies outside the project's packages")
        }
        () if code
            .listing()
            .links
            .iter()
            .any(|link| lower.is_under(&in_lower_case(link))) =>
        {
            Some("is a link or lies behind one")
        }
        () if is_secret_file(path) || is_secret_file(&lower) => Some("holds secrets"),
        () => protected().map(|group| group.why),
    }
}

fn in_lower_case(path: &RelPath) -> RelPath {
    RelPath::root().child(&path.as_str().to_lowercase())
}

/// Separators, streams, devices and short names on Windows; characters that macOS ignores.
fn is_treacherous(name: &str) -> bool {
    let is_ignored = |c| matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}');
    let stem = name.split('.').next().unwrap_or_default().trim_end();
    let is_short_name = stem
        .rsplit_once('~')
        .is_some_and(|(_, number)| number.parse::<u8>().is_ok());
    name.contains(|c: char| c.is_control() || is_ignored(c) || r#"\:<>"|?*"#.contains(c))
        || name.ends_with(['.', ' '])
        || DEVICES.has(stem)
        || is_short_name
}

/// Whether the path, or a folder on it, is spelled in another case by some other file.
fn has_twin(code: &Codebase, path: &RelPath) -> bool {
    let differs_in_case = |other: &RelPath| {
        let first_difference = path
            .components()
            .zip(other.components())
            .find(|(own, theirs)| own != theirs);
        first_difference.is_some_and(|(own, theirs)| own.to_lowercase() == theirs.to_lowercase())
    };
    code.paths().any(differs_in_case)
}

/// Data among the tests, or data elsewhere that tests name and the app does not.
fn is_reference_data(code: &Codebase, path: &RelPath) -> bool {
    if Language::of(path).is_some()
        || matches!(path.file_name(), "pubspec.yaml" | "package.json")
            && !code.lies_among_tests(path)
    {
        return false;
    }
    let is_read_only_by_tests = || {
        let readers = code.sources_where(|file| file.text().contains(path.file_name()));
        !readers.is_empty()
            && readers
                .iter()
                .all(|reader| code.is_test_code(reader.path()))
    };
    code.lies_among_tests(path)
        || in_lower_case(path)
            .components()
            .any(|part| REFERENCE_DATA.has(part))
        || is_read_only_by_tests()
}

/// A shell script, or a build hook, which Dart runs before the tests.
fn is_run_unread(code: &Codebase, path: &RelPath) -> bool {
    SCRIPTS.has(in_lower_case(path).file_name())
        || code
            .package_of(path)
            .is_some_and(|package| path.is_under(&package.folder.child("hook")))
}
