//! Where Dart's URIs point.

use percent_encoding::percent_decode_str;

use crate::{path::RelPath, project::Codebase, semantic::Target};

pub fn resolve(code: &Codebase, from: &RelPath, uri: &str) -> Target {
    let uri = percent_decode_str(uri).decode_utf8_lossy();
    let file =
        |folder: RelPath, rest: &str| folder.join(rest).map_or(Target::Unknown, Target::File);
    match uri.split_once(':') {
        Some(("dart", library)) => Target::Sdk(library.to_owned()),
        Some(("package", rest)) => {
            let (name, rest) = rest.split_once('/').unwrap_or((rest, ""));
            let own = code.package_of(from).filter(|package| package.name == name);
            match own.or_else(|| code.package_named(name)) {
                Some(package) => file(package.lib(), rest),
                None => Target::Dependency(name.to_owned()),
            }
        }
        Some(_) => Target::Unknown,
        None if !uri.contains("..") && !uri.starts_with('/') => file(from.parent(), &uri),
        // Inside `lib/` a relative URI is resolved against a `package:` one, which it cannot leave.
        None => {
            let lib = code.package_of(from).map(|package| package.lib());
            match lib.and_then(|lib| Some((from.strip_folder(&lib)?, lib))) {
                Some((inside, lib)) => file(lib, &within_lib(inside, &uri)),
                None => file(from.parent(), &uri),
            }
        }
    }
}

/// Follows `uri` from the file `inside` of `lib/`. Steps above `lib/` stay there.
fn within_lib(inside: &str, uri: &str) -> String {
    let start = if uri.starts_with('/') { "" } else { inside };
    let mut parts: Vec<&str> = start.split('/').collect();
    parts.pop();
    for step in uri.split('/').filter(|step| !matches!(*step, "" | ".")) {
        match step {
            ".." => _ = parts.pop(),
            _ => parts.push(step),
        }
    }
    parts.join("/")
}
