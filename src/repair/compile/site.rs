//! The places of compile errors. They are read as text where possible: broken code has no reliable tree.

use std::ops::Range;

use itertools::Itertools;

use crate::{
    diagnose::{CompileError, Problem, explain::Situation},
    path::Location,
    project::Codebase,
    syntax::{Call, Declaration, DeclarationKind, Node, Source},
};

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub source: &'a Source,
    pub offset: usize,
    pub error: &'a CompileError,
    pub problem: Problem<'a>,
}

/// The errors in files that a patch may change.
pub fn sites(situation: Situation<'_>) -> impl Iterator<Item = Site<'_>> {
    all_sites(situation).filter(move |site| !situation.code.is_generated(site.source.path()))
}

pub fn all_sites(situation: Situation<'_>) -> impl Iterator<Item = Site<'_>> {
    let errors = || situation.cause.compile_errors();
    let open = errors().filter(|error| error.problem() == Problem::OpenBracket);
    let unbalanced = open.map(|error| &error.file).collect_vec();
    // After an open bracket, the compiler misreads the rest of the file.
    let is_trusted = move |error: &&CompileError| {
        !unbalanced.contains(&&error.file) || error.problem() == Problem::OpenBracket
    };
    errors().filter(is_trusted).filter_map(move |error| {
        let at = error.location.as_ref()?;
        let source = situation.code.source(&at.path)?;
        Some(Site {
            source,
            offset: source.offset_of(at.line, at.column)?,
            error,
            problem: error.problem(),
        })
    })
}

pub fn in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

impl<'a> Site<'a> {
    pub fn location(self) -> Location {
        self.source.location_of(self.offset)
    }

    pub fn node(self) -> Option<Node<'a>> {
        self.source.root()?.covering(self.offset..self.offset + 1)
    }

    /// The name that starts here.
    pub fn word(self) -> &'a str {
        let word = first_word(&self.source.text()[self.offset..]);
        // In a string, `$a$b` is two names.
        if self.before().ends_with('$') {
            word.split('$').next().unwrap_or(word)
        } else {
            word
        }
    }

    pub fn word_range(self) -> Range<usize> {
        self.offset..self.offset + self.word().len()
    }

    pub fn before(self) -> &'a str {
        &self.source.text()[..self.offset]
    }

    pub fn after_word(self) -> &'a str {
        &self.source.text()[self.word_range().end..]
    }

    /// The name before the dot that precedes the word. It is empty where an expression stands there.
    pub fn receiver(self) -> Option<&'a str> {
        let before = self.before().strip_suffix('.')?;
        let name = before.trim_end().rsplit(|c| !in_word(c)).next();
        name.filter(|_| !before.ends_with(".."))
    }

    /// The name after the dot that follows the word.
    pub fn selected(self) -> Option<&'a str> {
        let rest = self.after_word().trim_start().strip_prefix('.')?;
        Some(first_word(rest)).filter(|name| !name.is_empty())
    }

    /// The word, if the error says that it is unknown.
    pub fn unknown_name(self) -> Option<&'a str> {
        Some(self.word()).filter(|word| match self.problem {
            Problem::Undefined { name, .. } | Problem::UnknownLabel(name) => {
                name.split('.').contains(word)
            }
            other => other == Problem::UnknownSuperParameter,
        })
    }

    /// The project's type in which the compiler looked for the word.
    pub fn owner(self, code: &'a Codebase) -> Option<Declaration<'a>> {
        let name = match self.problem {
            Problem::Undefined {
                in_type: Some(name),
                ..
            } => name,
            _ if matches!(self.receiver()?, "this" | "super") => {
                return self.node()?.enclosing_type();
            }
            _ => self.receiver()?,
        };
        code.type_named(code.library_of(self.source), name)
    }

    /// The call whose arguments the error is about.
    pub fn call(self) -> Option<Call<'a>> {
        let mut around = self.node()?.enclosing_calls();
        around.find(|call| call.argument_list().range().contains(&self.offset))
    }
}

fn first_word(text: &str) -> &str {
    text.split(|c| !in_word(c)).next().unwrap_or_default()
}

/// The project's functions, methods and constructors that `call` may mean.
pub fn callees<'a>(code: &'a Codebase, call: Call<'a>) -> Vec<Declaration<'a>> {
    let declared = call.name_node().and_then(|name| code.declaration_of(name));
    match declared {
        Some(class) if class.is_type() => Vec::from_iter(class.member(call.name())),
        Some(function) => vec![function],
        None if call.class_name().is_some() => Vec::new(),
        None => {
            let mut named = code.declarations_named(call.name());
            named.retain(|found| found.kind() == DeclarationKind::Function);
            named
        }
    }
}

/// The files that the failing suites are compiled from, and that a patch may change.
pub fn compiled_files<'a>(code: &'a Codebase, situation: Situation<'_>) -> Vec<&'a Source> {
    let suites = situation.cause.suites().into_iter();
    let closure = code.closure(suites.flat_map(|suite| code.entry_points(suite)));
    let written = closure.files.iter().filter(|path| !code.is_generated(path));
    written.filter_map(|path| code.source(path)).collect()
}
