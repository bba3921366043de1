//! Where `flutter gen-l10n` writes. Its files have no header to know them by.

use camino::Utf8Path;
use serde::Deserialize;

use super::document::read_document;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Settings {
    arb_dir: Option<String>,
    output_dir: Option<String>,
    output_localization_file: Option<String>,
}

/// The file with the class of localised strings, relative to the package in `folder`.
pub(super) fn output_in(folder: &Utf8Path) -> Option<String> {
    let settings: Settings = read_document(&folder.join("l10n.yaml")).ok()?;
    let folder = settings.output_dir.or(settings.arb_dir);
    let file = settings.output_localization_file;
    Some(format!(
        "{}/{}",
        folder
            .as_deref()
            .unwrap_or("lib/l10n")
            .trim_end_matches('/'),
        file.as_deref().unwrap_or("app_localizations.dart")
    ))
}
