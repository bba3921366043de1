//! Finding the project's types, and what they inherit from.

use super::Codebase;
use crate::syntax::{Binding, Declaration, Kind, Node, Source};

/// A type, then those of its supertypes that `definition` finds.
pub(super) fn lineage<'a>(
    heir: Declaration<'a>,
    mut definition: impl FnMut(&'a Source, &'a str) -> Option<Declaration<'a>>,
) -> Vec<Declaration<'a>> {
    let mut lineage = vec![heir];
    let mut next = 0;
    while let Some(below) = lineage.get(next).copied() {
        for written in below.supertypes() {
            let above = definition(written.source(), written.type_name());
            lineage.extend(above.filter(|above| !lineage.contains(above)));
        }
        next += 1;
    }
    lineage
}

impl Codebase {
    /// A type, then those of its supertypes that the project declares.
    pub fn lineage<'a>(&'a self, heir: Declaration<'a>) -> Vec<Declaration<'a>> {
        lineage(heir, |source, name| self.definition(source, name))
    }

    /// The types that inherit from `class` and lie in a file that names it.
    pub fn heirs<'a>(&'a self, class: Declaration<'a>) -> Vec<Declaration<'a>> {
        let files = self.sources_where(|file| file.mentions(class.name()));
        let types = files
            .into_iter()
            .filter_map(Source::root)
            .flat_map(Node::declarations);
        types
            .filter(|heir| *heir != class && self.lineage(*heir).contains(&class))
            .collect()
    }

    /// The names of all that `class` extends, mixes in or implements, nearest first.
    pub fn supertype_names<'a>(&'a self, class: Declaration<'a>) -> impl Iterator<Item = &'a str> {
        let lineage = self.lineage(class).into_iter();
        lineage
            .flat_map(Declaration::supertypes)
            .map(Node::type_name)
    }

    /// Whether `heir` is one of the types `names`, or inherits from one.
    pub fn inherits(&self, heir: Declaration<'_>, names: &[&str]) -> bool {
        names.contains(&heir.name()) || self.supertype_names(heir).any(|name| names.contains(&name))
    }

    /// The type that a message or a stack trace about `near` calls `name`. It need not be imported there.
    pub fn type_named<'a>(&'a self, near: &'a Source, name: &str) -> Option<Declaration<'a>> {
        self.definition(near, name)
            .filter(|found| found.is_type())
            .or_else(|| {
                let imported = self.closure([near.path().clone()]).files;
                let mut types = self
                    .declarations_named(name)
                    .into_iter()
                    .filter(|found| found.is_type());
                types.find(|found| imported.contains(found.node().source().path()))
            })
    }

    /// What a name refers to, in its own file or an imported one.
    pub fn binding_of<'a>(&'a self, name: Node<'a>) -> Option<Binding<'a>> {
        let imported = || {
            self.definition(name.source(), name.text())
                .filter(|_| name.is(Kind::Identifier))
        };
        name.binding().or_else(|| imported().map(Binding::Declared))
    }
}
