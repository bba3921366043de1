//! `replace_declaration`: putting new code in the place of a named declaration, or adding one.

use itertools::Itertools;

use super::locate::{indent_of, reindented};
use crate::{
    model::context::{Shown, is_named},
    patch::Edit,
    syntax::{Declaration, Kind, Source},
};

pub fn replacement(
    source: &Source,
    target: &str,
    content: &str,
    shown: &Shown,
) -> Result<Edit, String> {
    let name = target.trim().trim_end_matches("()");
    let mut found = source.declarations();
    if found.iter().any(|one| one.qualified_name() == name) {
        found.retain(|one| one.qualified_name() == name);
    } else {
        found.retain(|one| is_named(*one, name));
    }
    if found.is_empty() {
        return addition(source, name, content);
    }
    // A getter shares its name with its setter, and the new code shows which is meant.
    if found.len() > 1 {
        let written = as_members(source, content);
        found.retain(|old| {
            written
                .declarations()
                .iter()
                .any(|new| new.name() == old.name() && new.kind() == old.kind())
        });
    }
    let [old] = found[..] else {
        return Err(format!(
            "`{name}` names several declarations; write `Class.member`"
        ));
    };
    if old.node().declared().len() > 1 {
        return Err(format!(
            "`{name}` is declared together with other variables; use `replace`"
        ));
    }
    if !shown.covers(source, old.node().range()) {
        return Err(format!(
            "you have not seen all of `{name}`; ask for it with `need_context`, or use `replace`"
        ));
    }
    Ok(Edit::replace(
        start_of(old, content.trim())..old.node().range().end,
        fitted(content, old.node().indent()),
    ))
}

/// The old comment and annotations stay, unless the new code brings its own.
fn start_of(old: Declaration<'_>, content: &str) -> usize {
    let node = old.node();
    let annotations = node.descendants().filter(|part| part.is(Kind::Annotation));
    let mut start = node.range().start;
    if !content.starts_with('@') && !content.starts_with("//") {
        for annotation in annotations {
            if annotation.range().start == start {
                let rest = &node.source().text()[annotation.range().end..];
                start = annotation.range().end + rest.len() - rest.trim_start().len();
            }
        }
    }
    if let Some(exported) = node
        .token("export")
        .filter(|_| !content.contains("export "))
    {
        let keyword = node.token("default").unwrap_or(exported);
        start = node
            .all_children()
            .map(|part| part.range().start)
            .find(|at| *at > keyword.range().start)
            .unwrap_or(start);
    }
    if content.starts_with("///") {
        let comment = node
            .source()
            .line_range(old.first_line_with_comment())
            .unwrap_or_default();
        start = start.min(comment.start + node.source().indent_at(comment.start).len());
    }
    start
}

/// Adds `Cart.total` at the end of its class, and `total` at the end of the file.
fn addition(source: &Source, name: &str, content: &str) -> Result<Edit, String> {
    let (owner, member) = name
        .rsplit_once('.')
        .map_or((None, name), |(owner, member)| (Some(owner), member));
    let written = if owner.is_some() {
        as_members(source, content)
    } else {
        Source::new(source.path().clone(), content)
    };
    let body = owner.map(|owner| {
        source
            .declarations()
            .into_iter()
            .find(|found| found.name() == owner)?
            .type_body()
    });
    match body {
        _ if !written.declares(member) => {}
        None => {
            let gap = if source.text().ends_with('\n') {
                "\n"
            } else {
                "\n\n"
            };
            return Ok(Edit::insert(
                source.text().len(),
                format!("{gap}{}\n", fitted(content, "")),
            ));
        }
        Some(Some(body)) if body.text().ends_with('}') => {
            let inside = body.text()[..body.text().len() - 1].trim_end();
            let indent = format!("{}  ", body.indent());
            let closing = if body.line() < body.last_line() {
                ""
            } else {
                "\n"
            };
            let text = format!("\n\n{indent}{}{closing}", fitted(content, &indent));
            return Ok(Edit::insert(body.range().start + inside.len(), text));
        }
        Some(_) => {}
    }
    let declared = source
        .declarations()
        .iter()
        .take(30)
        .map(|found| found.qualified_name())
        .join(", ");
    Err(format!(
        "`{name}` is not declared there; the target must be a name such as one of: {declared}"
    ))
}

fn as_members(source: &Source, content: &str) -> Source {
    Source::new(
        source.path().clone(),
        format!("class Owner {{\n{content}\n}}"),
    )
}

/// A declaration ends at the depth at which it starts, unless its last line continues an expression.
fn fitted(content: &str, indent: &str) -> String {
    let lines = content.trim_matches('\n').trim_end().lines().collect_vec();
    let closing = lines
        .last()
        .filter(|last| last.trim_start().starts_with(['}', ')', ']']));
    reindented(
        content.trim(),
        closing.or(lines.first()).map_or("", |line| indent_of(line)),
        indent,
    )
}
