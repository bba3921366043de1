//! The public names of the packages that `pub get` fetched. Each file is read once, when it is first needed.

use std::{collections::HashMap, sync::Arc};

use crate::{
    path::RelPath,
    project::{Dependencies, Export, Namespaces},
    semantic::Symbol,
    syntax::Source,
};

type Namespace = HashMap<Arc<str>, Export>;

pub fn export(dependencies: &Dependencies, uri: &str, symbol: Symbol<'_>) -> Option<Export> {
    namespace(dependencies, uri).get(&*symbol.key()).cloned()
}

pub fn namespace(dependencies: &Dependencies, uri: &str) -> Arc<Namespace> {
    // The lock is held throughout, or another thread would take a placeholder for the answer.
    let known = dependencies.namespaces.lock();
    read(
        dependencies,
        &mut known.expect("no panic under the lock"),
        uri,
    )
}

pub fn source(dependencies: &Dependencies, uri: &str) -> Option<Source> {
    Some(Source::new(
        Dependencies::path_of(uri)?,
        dependencies.text_of(uri)?,
    ))
}

/// `uri`, written in the dependency's file `from`, as any other file would write it.
pub fn absolute(from: &RelPath, uri: &str) -> String {
    match from.parent().join(uri) {
        Ok(path) if !uri.contains(':') => format!("package:{path}"),
        _ => uri.to_owned(),
    }
}

fn read(dependencies: &Dependencies, known: &mut Namespaces, uri: &str) -> Arc<Namespace> {
    if let Some(namespace) = known.get(uri) {
        return namespace.clone();
    }
    // A cycle of exports ends at this placeholder.
    known.insert(uri.to_owned(), Arc::default());
    let Some(library) = source(dependencies, uri) else {
        return Arc::default();
    };
    let (outline, mut namespace) = (library.outline(), Namespace::new());
    for link in &outline.exports_and_parts {
        let names = read(dependencies, known, &absolute(library.path(), &link.uri));
        let admitted = names.iter().filter(|(_, export)| link.admits(&export.name));
        namespace.extend(admitted.map(|(key, export)| (key.clone(), export.clone())));
    }
    let names = outline.names.iter().map(|name| (Symbol::Name(name), name));
    let members = outline.extension_members.iter();
    for (symbol, name) in names.chain(members.map(|(owner, name)| (Symbol::Member(name), owner))) {
        let (name, origin) = (name.as_str().into(), library.path().clone());
        namespace.insert(symbol.key().into(), Export { name, origin });
    }
    let namespace = Arc::new(namespace);
    known.insert(uri.to_owned(), namespace.clone());
    namespace
}
