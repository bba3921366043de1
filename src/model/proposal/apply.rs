//! Making all the edits of an answer at once, against the text that the prompt showed.

use std::sync::LazyLock;

use indexmap::IndexMap;
use itertools::Itertools;
use regex::Regex;

use super::{Operation, ProposedEdit, declaration, locate};
use crate::{
    mask::holds_mask,
    model::{
        context::{GAP, Shown},
        view::{View, Withheld, carry_back, masked},
    },
    patch::{Edit, Patch, splice},
    path::RelPath,
    syntax::Source,
};

pub fn patch_of(edits: &[ProposedEdit], view: &View, shown: &Shown) -> Result<Patch, String> {
    let mut by_file: IndexMap<RelPath, Vec<&ProposedEdit>> = IndexMap::new();
    for edit in edits {
        let path = view
            .path(&edit.path)
            .map_err(|error| format!("`{}`: {error}", edit.path))?;
        by_file.entry(path).or_default().push(edit);
    }
    let patch = by_file
        .iter()
        .try_fold(Patch::default(), |patch, (path, edits)| {
            let change = match view.source(path) {
                Ok(source) => edited(source, edits, shown),
                Err(Withheld::Missing) => created(path, edits),
                Err(withheld) => Err(format!("the file {withheld}")),
            };
            change
                .map(|change| patch.then(&change))
                .map_err(|error| format!("{path}: {error}"))
        })?;
    if patch.is_empty() {
        Err("its edits change nothing".to_owned())
    } else {
        Ok(patch)
    }
}

fn created(path: &RelPath, edits: &[&ProposedEdit]) -> Result<Patch, String> {
    let [
        ProposedEdit {
            operation: Operation::Create | Operation::Overwrite,
            content,
            ..
        },
    ] = edits
    else {
        return Err(
            "the file does not exist; use a path that was shown, or make it with a single `create`"
                .to_owned(),
        );
    };
    let content = unfenced(content);
    refuse_placeholders(&content, "")?;
    if path.is_root() || holds_mask(&content) {
        return Err("a new file needs a path, and may hold no masked secret".to_owned());
    }
    Ok(Patch::creating(
        path.clone(),
        format!("{}\n", content.trim_end()),
    ))
}

fn edited(real: &Source, edits: &[&ProposedEdit], shown: &Shown) -> Result<Patch, String> {
    let seen = Source::new(real.path().clone(), masked(real.text()));
    let splice_of = |edit: &&ProposedEdit| {
        let [target, content] = [&edit.target, &edit.content].map(|text| unfenced(text));
        refuse_placeholders(&content, seen.text())?;
        let whole = 0..seen.text().len();
        match edit.operation {
            Operation::Replace => locate::replacement(&seen, &target, &content, shown),
            Operation::ReplaceDeclaration => declaration::replacement(&seen, &target, &content, shown),
            Operation::Create if !seen.text().trim().is_empty() => {
                Err("the file exists; use `replace`, or `replace_declaration` with a new name to add to it".to_owned())
            }
            _ if !shown.covers(&seen, whole.clone()) => {
                Err("you have not seen all of the file, so it cannot be overwritten; use `replace`".to_owned())
            }
            _ => Ok(Edit::replace(whole, format!("{}\n", content.trim_end()))),
        }
    };
    let splices: Vec<Edit> = edits.iter().map(splice_of).try_collect()?;
    let distinct = splices
        .into_iter()
        .unique_by(|edit| (edit.range.clone(), edit.text.clone()));
    let after =
        splice(seen.text(), distinct).map_err(|error| format!("{error}; merge them into one"))?;
    carry_back(real, &after)
}

/// Code with `\n` endings, out of the Markdown fence that small models put it in.
fn unfenced(code: &str) -> String {
    let inside = || {
        Some(
            code.trim()
                .strip_prefix("```")?
                .strip_suffix("```")?
                .split_once('\n')?
                .1,
        )
    };
    inside().unwrap_or(code).replace("\r\n", "\n")
}

/// A placeholder stands for code that the model did not write out, and that would be lost.
fn refuse_placeholders(content: &str, original: &str) -> Result<(), String> {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        let dots = r"^\s*(\.\.\.|…)\s*$|\{\s*(\.\.\.|…)\s*\}|(//|/\*)\s*(\.\.\.|…)";
        let words = r"(//|/\*)\s*\(?(the )?(rest of (the )?(code|file|class|method|function)|(existing|other|remaining) (code|methods|members|imports|fields)( here| unchanged| remains?.*)?\W*$)";
        Regex::new(&format!("(?i){GAP}|{dots}|{words}")).unwrap()
    });
    let is_new = |line: &str| !original.lines().any(|old| old.trim() == line);
    match content
        .lines()
        .map(str::trim)
        .find(|line| PLACEHOLDER.is_match(line) && is_new(line))
    {
        Some(line) => Err(format!(
            "`{line}` is a placeholder; write the code out in full, or replace a smaller part"
        )),
        None => Ok(()),
    }
}
