//! What names and URIs refer to.

use std::slice;

use crate::{
    path::RelPath,
    syntax::{Binding, Declaration, DeclarationKind, Source},
};

/// Where a name is declared.
#[derive(Clone, Debug)]
pub enum Meaning<'a> {
    /// In a function around it.
    Local(Binding<'a>),
    /// In the type around it, or in the one that is named before its dot. A getter and its setter are two.
    Member(Vec<Declaration<'a>>),
    /// At the top level of a file of the project.
    TopLevel {
        /// A conditional import gives one for each platform.
        declarations: Vec<Declaration<'a>>,
        /// The default URI of that import.
        switch: Option<&'a str>,
    },
    /// In no scope of the project: in a library, which `Exports::libraries` names, or else in a supertype.
    Outside { prefix: Option<&'a str> },
    /// In the type of the value before its dot, or in an extension of that type.
    OfValue,
    /// In an import, as its prefix.
    Prefix,
    /// Nowhere: it labels an argument or a field.
    Label,
    /// In code that cannot be read, because it is `external` or has a syntax error.
    Unreadable,
}

impl<'a> Meaning<'a> {
    pub fn declarations(&self) -> &[Declaration<'a>] {
        match self {
            Self::Local(Binding::Declared(declaration)) => slice::from_ref(declaration),
            Self::Member(declarations) | Self::TopLevel { declarations, .. } => declarations,
            _ => &[],
        }
    }

    pub fn is_in_project(&self) -> bool {
        use Meaning::{Local, Member, TopLevel};
        matches!(self, Local(_) | Member(_) | TopLevel { .. })
    }
}

/// Where the URI of a directive points.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// A path in the project. The file may be missing.
    File(RelPath),
    /// `dart:NAME`.
    Sdk(String),
    /// A package outside the project.
    Dependency(String),
    /// Anything else, such as a path above the project root.
    Unknown,
}

/// Something that an import can bring into scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol<'a> {
    /// A top-level name.
    Name(&'a str),
    /// A member of an extension.
    Member(&'a str),
}

impl<'a> Symbol<'a> {
    pub fn name(self) -> &'a str {
        let (Self::Name(name) | Self::Member(name)) = self;
        name
    }

    /// The top-level declaration in `file` that is this name, or that holds this member.
    pub fn declared_in(self, file: &Source) -> Option<Declaration<'_>> {
        self.declarations_in(file).next()
    }

    pub(super) fn declarations_in(self, file: &Source) -> impl Iterator<Item = Declaration<'_>> {
        let may_declare = match self {
            Self::Name(name) => file.declares(name),
            Self::Member(name) => file.declares(name) && file.mentions("extension"),
        };
        let is_wanted = move |found: &Declaration<'_>| match self {
            Self::Name(name) => found.name() == name,
            Self::Member(name) => {
                found.kind() == DeclarationKind::Extension && found.member(name).is_some()
            }
        };
        let declared = may_declare.then(|| file.top_level());
        declared.into_iter().flatten().filter(is_wanted)
    }

    /// Whether an import's prefix suits the one that is written. An extension applies under any.
    pub(super) fn fits(self, written: Option<&str>, imported: Option<&str>) -> bool {
        written == imported || matches!(self, Self::Member(_))
    }

    /// The name, after a dot for a member.
    pub(super) fn key(self) -> String {
        match self {
            Self::Name(name) => name.to_owned(),
            Self::Member(name) => format!(".{name}"),
        }
    }
}
