//! What is particular to a Node package.

use serde::Serialize;
use serde_json::Value;

use crate::{
    path::RelPath,
    project::{Codebase, Package, Project},
};

const LOCK_FILES: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
    ("npm-shrinkwrap.json", "npm"),
];

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeFacts {
    /// From `packageManager` or a lock file, in the package or above it.
    pub package_manager: Option<String>,
    pub module_type: &'static str,
}

impl NodeFacts {
    pub(super) fn of(project: &Project, code: &Codebase, package: &Package) -> Self {
        let field = |folder: &RelPath, name: &str| {
            let text = code.text(&folder.child("package.json"))?;
            let manifest: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
            Some(manifest[name].as_str()?.to_owned())
        };
        let manager_in = |folder: RelPath| {
            let has = |file| folder.child(file).on_disk(&project.root).is_file();
            match field(&folder, "packageManager") {
                Some(named) => named.split('@').next().map(str::to_owned),
                None => LOCK_FILES
                    .iter()
                    .find_map(|(file, manager)| has(file).then(|| manager.to_string())),
            }
        };
        let is_module = field(&package.folder, "type").as_deref() == Some("module");
        Self {
            package_manager: package.folder.ancestors().find_map(manager_in),
            module_type: if is_module { "module" } else { "commonjs" },
        }
    }
}

/// Whether a script is more than a tool's configuration or a list of types.
pub(super) fn is_source(path: &RelPath) -> bool {
    let name = path.file_name();
    let mut endings = name.split('.').skip(1);
    !name.starts_with('.') && !endings.any(|part| matches!(part, "config" | "d"))
}
