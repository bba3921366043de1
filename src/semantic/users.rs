//! What leads to a declaration. The text only rules files out, so that most are never parsed.

use itertools::Itertools;
use regex::Regex;

use super::{Meaning, Model};
use crate::{
    project::Codebase,
    syntax::{Declaration, Source},
};

/// The files that may use one of the top-level `names` of another file.
pub fn files_naming<'a>(code: &'a Codebase, names: &[String]) -> Vec<&'a Source> {
    let public = names
        .iter()
        .filter(|name| !name.is_empty() && !name.starts_with('_') && *name != "main");
    let words = public.unique().map(|name| regex::escape(name)).join("|");
    match Regex::new(&format!(r"(?-u:\b)(?:{words})(?-u:\b)")) {
        Ok(pattern) if !words.is_empty() => {
            code.sources_where(|file| pattern.is_match(file.text()))
        }
        _ => Vec::new(),
    }
}

/// The declarations in `file`, apart from types, that name `callee` or a member of a value that may be it.
pub fn callers<'a>(
    model: &Model<'a>,
    callee: Declaration<'a>,
    file: &'a Source,
) -> Vec<Declaration<'a>> {
    let name = callee.name();
    let calls = |caller: &Declaration<'a>| {
        let uses = caller
            .node()
            .identifiers()
            .filter(|used| used.text() == name);
        uses.filter(|used| Some(*used) != caller.name_node())
            .any(|used| match model.meaning(used) {
                Meaning::OfValue | Meaning::Outside { .. } => true,
                // The name of a type also stands for its plain constructor.
                meaning => meaning
                    .declarations()
                    .iter()
                    .any(|found| *found == callee || Some(*found) == callee.owner()),
            })
    };
    let others = file
        .declarations()
        .into_iter()
        .filter(|found| *found != callee && !found.is_type());
    others.filter(calls).collect()
}
