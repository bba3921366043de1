//! Links, so that what lies around the packages is where their tests expect it.

use std::{fs, io};

use camino::Utf8Path;
use itertools::Itertools;

use super::remove;
use crate::{path::RelPath, platform, project::Project};

/// Rebuilds the way from the top of the repository down to each package, linking to everything beside it.
pub(super) fn mirror(project: &Project, top: &Utf8Path) -> io::Result<()> {
    let packages = project
        .packages
        .iter()
        .filter_map(|package| RelPath::under(&project.repository, &package.folder.on_disk(&project.root)))
        .collect_vec();
    let is_copied = |path: &RelPath| packages.iter().any(|package| path.is_under(package));
    let way = packages.iter().flat_map(RelPath::ancestors).sorted().dedup().collect_vec();
    for folder in &way {
        let copy = folder.on_disk(top);
        if !copy.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            remove(&copy)?;
            fs::create_dir_all(&copy)?;
        }
        if is_copied(folder) {
            continue;
        }
        let beside = |place: &Utf8Path| -> io::Result<Vec<String>> {
            let names = place.read_dir_utf8()?.flatten().map(|entry| entry.file_name().to_owned());
            Ok(names.filter(|name| !way.contains(&folder.child(name))).collect())
        };
        beside(&copy)?.iter().try_for_each(|name| remove(&copy.join(name)))?;
        let original = folder.on_disk(&project.repository);
        for name in
            beside(&original)?.iter().filter(|name| !matches!(name.as_str(), ".git" | ".testmend" | ".dart_tool"))
        {
            // Without the right to make links, only tests that read outside their package are lost.
            let _ = platform::link(&original.join(name), &copy.join(name));
        }
    }
    Ok(())
}

/// Copies a link of the project. One that leads into a package leads into its copy, where the patch is.
pub(super) fn relink(link: &RelPath, original: &Utf8Path, root: &Utf8Path, packages: &[RelPath]) -> io::Result<()> {
    let Ok(target) = platform::canonical(&link.on_disk(original)) else { return Ok(()) };
    let inside = RelPath::under(original, &target).filter(|path| packages.iter().any(|package| path.is_under(package)));
    platform::link(&inside.map_or(target, |path| path.on_disk(root)), &link.on_disk(root))
}
