//! Assets and fonts that cannot be loaded.

use super::{Situation, Topic, evidence::captured};
use crate::path::RelPath;

pub const MISSING: Topic = Topic {
    kind: "missing-asset",
    is_patchable: false,
    find: |situation| {
        let asset = unloadable(situation)?;
        Some(format!("The asset {asset} is missing from the project."))
    },
    next_step: "Restore the file, or remove its use. It may be ignored by git or stored in Git LFS.",
};

pub const MISNAMED: Topic = Topic {
    kind: "misnamed-asset",
    is_patchable: true,
    find: misnamed,
    next_step: "Make the path in the code, the file and the `assets` list of `pubspec.yaml` agree.",
};

pub const FETCHED_FONT: Topic = Topic {
    kind: "fetched-font",
    is_patchable: false,
    find: |Situation { cause, .. }| {
        let text = format!("{} {}", cause.first().printed, cause.message());
        let is_about_fonts = cause.says("font") || cause.says("GoogleFonts");
        let font = captured!(
            r"google_fonts was unable to load font (\S+)|allowRuntimeFetching is false but font (\S+)|Failed to load font with url:? (\S*gstatic\S+)",
            &text
        );
        font.filter(|_| is_about_fonts)
            .map(|font| format!("google_fonts cannot load {font}, since tests have no network."))
    },
    next_step: "Bundle the font as an asset, and set `GoogleFonts.config.allowRuntimeFetching = false` in the tests.",
};

fn unloadable(Situation { cause, .. }: Situation<'_>) -> Option<String> {
    let message = cause.message();
    captured!(
        r#"Unable to load asset: (?:"(.+?)"|(\S+))|No file or variants found for asset: (\S+?)\.?(?: |$)|unable to (?:find directory entry|locate asset entry) in pubspec.yaml: "?([^\s"]+)"#,
        &message
    )
}

fn misnamed(situation: Situation<'_>) -> Option<String> {
    let (code, asset) = (situation.code, unloadable(situation)?);
    let package = code.package_of(situation.cause.suite())?;
    let wanted = package.folder.join(&asset).ok()?;
    if code.exists(&wanted) {
        let stamp = code.listing().files.get(&wanted);
        let is_empty = stamp.is_some_and(|stamp| stamp.bytes == 0);
        return (!is_empty).then(|| {
            format!(
                "The asset {asset} exists, but is not bundled: `pubspec.yaml` does not declare it."
            )
        });
    }
    // `step1.png` is no misspelling of `step2.png`, and a file that the code names is another asset.
    let plain = |path: &RelPath| path.file_name().to_lowercase().replace(['-', '_', ' '], "");
    let digits = |name: &str| name.matches(char::is_numeric).collect::<String>();
    let is_like = |path: &&RelPath| {
        let (found, wanted) = (plain(path), plain(&wanted));
        digits(&found) == digits(&wanted)
            && strsim::damerau_levenshtein(&found, &wanted) <= usize::from(wanted.len() > 8)
    };
    let is_named = |path: &RelPath| {
        let spelled = path.strip_folder(&package.folder).unwrap_or_default();
        code.has_source(|file| file.text().contains(spelled))
    };
    let own = code.paths().filter(|path| path.is_under(&package.folder));
    let found = own.filter(is_like).find(|path| !is_named(path))?;
    Some(format!(
        "The asset {asset} does not exist, but {found} does."
    ))
}
