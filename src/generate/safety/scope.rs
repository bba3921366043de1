//! What a name means in a library: the project's own code, a library that stays inside the test, or one that may not.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    rc::Rc,
};

use super::foreign;
use crate::{
    path::RelPath,
    project::{Codebase, Symbol, Target},
    syntax::{Declaration, Directive, Node, Source},
};

#[derive(Clone)]
pub(super) enum Meaning<'a> {
    Own(Vec<Declaration<'a>>),
    Contained,
    /// With the end of a sentence that says why.
    Outside(String),
}

/// A library that can reach outside, as one file sees it.
struct Door<'a> {
    prefix: Option<&'a str>,
    /// The file that names it, and how.
    from: &'a RelPath,
    directive: &'a Directive,
}

type Memo<K, V> = RefCell<HashMap<K, V>>;

pub(super) struct Scope<'a> {
    pub code: &'a Codebase,
    meanings: Memo<(&'a RelPath, Option<&'a str>, &'a str), Meaning<'a>>,
    doors: Memo<&'a RelPath, Rc<[Door<'a>]>>,
    contained: Memo<&'a str, bool>,
}

impl<'a> Scope<'a> {
    pub fn new(code: &'a Codebase) -> Self {
        Self {
            code,
            meanings: Memo::default(),
            doors: Memo::default(),
            contained: Memo::default(),
        }
    }

    pub fn is_prefix(&self, source: &'a Source, word: &str) -> bool {
        self.code
            .library_of(source)
            .imports()
            .any(|import| import.prefix.as_deref() == Some(word))
    }

    pub fn meaning(
        &self,
        source: &'a Source,
        prefix: Option<&'a str>,
        name: &'a str,
    ) -> Meaning<'a> {
        let look_up = || self.look_up(self.code.library_of(source), prefix, name);
        self.meanings
            .borrow_mut()
            .entry((source.path(), prefix, name))
            .or_insert_with(look_up)
            .clone()
    }

    /// Why an extension member of this name may reach outside.
    pub fn hazard_of_member(&self, source: &'a Source, name: &str) -> Option<String> {
        let doors = self.doors(self.code.library_of(source));
        doors
            .iter()
            .find(|door| self.provides(door, Symbol::Member(name)))
            .map(why)
    }

    fn look_up(&self, library: &'a Source, prefix: Option<&str>, name: &str) -> Meaning<'a> {
        let namesakes = |file: &'a Source| {
            let files = self
                .code
                .library_files(file)
                .into_iter()
                .filter(|it| it.declares(name));
            let declared = files.filter_map(Source::root).flat_map(Node::declarations);
            declared.filter(|it| it.name() == name).collect::<Vec<_>>()
        };
        if let Some(own) =
            Some(namesakes(library)).filter(|own| prefix.is_none() && !own.is_empty())
        {
            return Meaning::Own(own);
        }
        let doors = self.doors(library);
        let doors = || doors.iter().filter(|door| door.prefix == prefix);
        let door = doors().find(|door| self.provides(door, Symbol::Name(name)));
        let is_switched = door.is_some_and(|door| !door.directive.conditional_uris.is_empty());
        let fitting = library
            .imports()
            .filter(|it| it.prefix.as_deref() == prefix && it.admits(name));
        let mut files =
            fitting.filter_map(|import| self.code.resolve_source(library.path(), &import.uri));
        if let Some(found) = files
            .find_map(|file| self.code.exported(file, name))
            .filter(|_| !is_switched)
        {
            return Meaning::Own(namesakes(found.node().source()));
        }
        // A name that nothing is known to declare may be the door's. In lower case it is likelier an inherited member.
        let is_unknown = || {
            (prefix.is_some() || name.starts_with(char::is_uppercase))
                && !self.code.can_see(library, prefix, Symbol::Name(name))
        };
        let door = door.or_else(|| doors().next().filter(|_| is_unknown()));
        door.map_or(Meaning::Contained, |door| Meaning::Outside(why(door)))
    }

    fn provides(&self, door: &Door<'_>, symbol: Symbol<'_>) -> bool {
        let export = self.code.export_through(door.from, door.directive, symbol);
        // Many a plugin passes on some of Flutter's own names.
        export.is_some_and(|it| {
            !it.origin
                .components()
                .next()
                .is_some_and(|it| matches!(it, "flutter" | "sky_engine"))
        })
    }

    fn doors(&self, library: &'a Source) -> Rc<[Door<'a>]> {
        let find = || {
            let (mut doors, mut seen) = (Vec::new(), HashSet::new());
            let mut unvisited: Vec<_> = library
                .imports()
                .map(|it| (it.prefix.as_deref(), library.path(), it))
                .collect();
            while let Some((prefix, from, directive)) = unvisited.pop() {
                // Which branch of a conditional import runs is the compiler's choice.
                let file = self.code.resolve_source(from, &directive.uri);
                match file.filter(|_| directive.conditional_uris.is_empty()) {
                    Some(file) if seen.insert((prefix, file.path())) => {
                        let exports = file.exports();
                        unvisited.extend(exports.map(|export| (prefix, file.path(), export)));
                    }
                    None if !directive.uris().all(|uri| self.is_contained(from, uri)) => {
                        doors.push(Door {
                            prefix,
                            from,
                            directive,
                        });
                    }
                    _ => {}
                }
            }
            doors.into()
        };
        self.doors
            .borrow_mut()
            .entry(library.path())
            .or_insert_with(find)
            .clone()
    }

    fn is_contained(&self, from: &RelPath, uri: &'a str) -> bool {
        let judge = || foreign::is_contained(self.code.dependencies(from), uri);
        matches!(
            self.code.resolve(from, uri),
            Target::Sdk(_) | Target::Dependency(_)
        ) && *self.contained.borrow_mut().entry(uri).or_insert_with(judge)
    }
}

fn why(door: &Door<'_>) -> String {
    format!(
        "comes from {} and may use files, the network, processes or plugins",
        door.directive.uri
    )
}
