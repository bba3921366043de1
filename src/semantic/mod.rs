//! What code means: the one model that the guard, the rules, prompts, impact, `scan` and `generate` ask.
//!
//! [`Semantics`] says what a name refers to, and a [`Walk`] what code leads to. It remembers its answers, so
//! whoever has many questions keeps one. Single questions can be put to the [`Codebase`] itself.
//! What differs between languages lies in `dart` and `javascript`.

mod assertion;
mod dart;
mod effect;
mod imports;
mod javascript;
pub mod library;
mod meaning;
mod memo;
mod mention;
mod names;
mod namesake;
mod places;
mod related_tests;
mod renames;
mod role;
mod scopes;
mod semantics;
mod test_code;
#[cfg(test)]
mod tests;
mod types;
mod unsteady;
mod users;
pub mod value;
mod walk;

pub use assertion::assertions_in;
pub use assertion::names_assertion;
pub use dart::{goals::STEPS_SUFFIX, marks, members::LIFECYCLE, sdk::sdk_libraries};
pub use effect::{Ability, Effect};
pub use meaning::{Meaning, Symbol, Target};
pub use names::Names;
pub use namesake::{is_namesake, stem_of, subject_of, suites_for};
pub use related_tests::related_tests;
pub use renames::new_names;
pub use semantics::{Semantics, chance_table, outside_table};
pub use unsteady::{may_open_files, varies_between_runs};
pub use users::{callers, files_naming, uses_of};
pub use walk::{Gestures, Reached, Walk};

use self::{
    dart::{exports::Exports, sdk},
    scopes::Scopes,
};
use crate::{
    path::RelPath,
    project::{Codebase, Export},
    syntax::{Declaration, Directive, Node, Source},
};

impl Codebase {
    /// The project's declaration that a name refers to where it stands, be it local, a member or top-level.
    pub fn declaration_of<'a>(&'a self, name: Node<'a>) -> Option<Declaration<'a>> {
        let meaning = Semantics::new(self).meaning(name);
        meaning.declarations().first().copied()
    }

    /// The project's top-level declaration that `name` means in `source`, under any import prefix.
    pub fn definition<'a>(&'a self, source: &'a Source, name: &str) -> Option<Declaration<'a>> {
        Scopes::new(self).definition(source, name)
    }

    /// The top-level declaration that importing `library` provides under `name`, through any barrels.
    pub fn exported<'a>(&'a self, library: &'a Source, name: &str) -> Option<Declaration<'a>> {
        let provided = Exports::new(self).provided(library, Symbol::Name(name));
        provided.first().map(|found| found.declaration)
    }

    /// A library, its parts and all of the project's files that it exports.
    pub fn provided_files<'a>(&'a self, library: &'a Source) -> Vec<&'a Source> {
        Exports::new(self).provided_files(library)
    }

    /// What `uri`, written in the file `from`, provides for `symbol`.
    pub fn export(&self, from: &RelPath, uri: &str, symbol: Symbol<'_>) -> Option<Export> {
        Exports::new(self).export(from, uri, symbol)
    }

    /// What an import or export lets through for `symbol`.
    pub fn export_through(
        &self,
        from: &RelPath,
        directive: &Directive,
        symbol: Symbol<'_>,
    ) -> Option<Export> {
        self.export(from, &directive.uri, symbol)
            .filter(|export| directive.admits(&export.name))
    }

    /// How many names a dependency's library exports.
    pub fn breadth(&self, from: &RelPath, uri: &str) -> usize {
        dart::fetched::namespace(self.dependencies(from), uri).len()
    }

    /// Whether code in `source` can use `symbol`, after `prefix` if there is one.
    pub fn can_see(&self, source: &Source, prefix: Option<&str>, symbol: Symbol<'_>) -> bool {
        let library = self.library_of(source);
        let is_own = || !Exports::new(self).own(library, symbol).is_empty();
        let provides = |import: &Directive| {
            symbol.fits(prefix, import.prefix.as_deref())
                && self
                    .export_through(library.path(), import, symbol)
                    .is_some()
        };
        prefix.is_none() && (sdk::export(sdk::CORE, symbol).is_some() || is_own())
            || library.imports().any(provides)
    }

    /// The types, members, functions and variables that `from` is likely to lead to, nearest first.
    pub fn reach<'a>(
        &'a self,
        from: impl IntoIterator<Item = Node<'a>>,
        max_depth: usize,
    ) -> Vec<Reached<'a>> {
        Walk::likely(&Semantics::new(self), &Vec::from_iter(from), max_depth).declarations()
    }
}
