//! What leads to a declaration. The text only rules files out, so that most are never parsed.

use itertools::Itertools;
use regex::Regex;

use super::{Meaning, Semantics};
use crate::{
    path::RelPath,
    project::Codebase,
    syntax::{Declaration, Node, Source},
};

/// The files that may use one of the top-level `names` of another file.
pub fn files_naming(
    code: &Codebase,
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> Vec<&Source> {
    let is_public = |name: &String| !name.is_empty() && !name.starts_with('_') && name != "main";
    let names = names.into_iter().map(|name| regex::escape(name.as_ref()));
    let words = names.filter(is_public).unique().join("|");
    match Regex::new(&format!(r"(?-u:\b)(?:{words})(?-u:\b)")) {
        Ok(pattern) if !words.is_empty() => {
            code.sources_where(|file| pattern.is_match(file.text()))
        }
        _ => Vec::new(),
    }
}

/// Each place where code spells `name`, in the files that `among` selects.
pub fn uses_of<'a>(
    code: &'a Codebase,
    name: &'a str,
    among: impl Fn(&RelPath) -> bool + Sync,
) -> impl Iterator<Item = Node<'a>> {
    let roots = code.roots_where(move |file| file.mentions(name) && among(file.path()));
    let names = roots.flat_map(Node::identifiers);
    names.filter(move |used| used.text() == name)
}

/// The declarations in `file` that name `callee`, or a member of a value that may be it.
pub fn callers<'a>(
    model: &Semantics<'a>,
    callee: Declaration<'a>,
    file: &'a Source,
) -> Vec<Declaration<'a>> {
    // The name of a type also stands for its plain constructor.
    let is_callee = |found: &Declaration<'a>| *found == callee || Some(*found) == callee.owner();
    let may_mean_callee = |used: Node<'a>| match model.meaning(used) {
        Meaning::OfValue | Meaning::Outside { .. } => true,
        meaning => meaning.declarations().iter().any(is_callee),
    };
    let names = file.identifiers();
    let uses = names.filter(|used| {
        used.text() == callee.name() && !used.is_declared_here() && may_mean_callee(*used)
    });
    let callers = uses.filter_map(Node::enclosing_declaration).unique();
    callers.filter(|caller| *caller != callee).collect()
}
