//! Answering `need_context`.

use itertools::Itertools;

use super::excerpts::Excerpts;
use crate::{
    model::{
        message::{fenced, shortened},
        view::{View, Withheld},
    },
    semantic::Symbol,
    syntax::Declaration,
};

const MAX_REQUESTS: usize = 6;
const MAX_MATCHES: usize = 4;
const MAX_HEADING_BYTES: usize = 2500;

/// Whether `total`, `Cart.total` or `Cart.new` names a declaration.
pub fn is_named(found: Declaration<'_>, name: &str) -> bool {
    let is_plain_constructor = |owner| found.name() == owner && found.owner().is_some();
    found.name() == name
        || found.qualified_name() == name
        || name.strip_suffix(".new").is_some_and(is_plain_constructor)
}

/// Adds what was asked for to `excerpts`, and returns a remark on each request that could not be met.
pub fn answer<'a>(
    view: &'a View,
    requests: &[String],
    excerpts: &mut Excerpts<'a>,
    limit: usize,
) -> String {
    let requests = requests
        .iter()
        .map(|request| request.trim().trim_matches('`').trim_end_matches("()"));
    let remark = |request: &str| {
        let problem = add_files(view, request, excerpts, limit).or_else(|problem| match problem {
            None => add_symbol(view, request, excerpts, limit),
            Some(problem) => Err(problem),
        });
        problem.err().map(|problem| {
            let stop = if problem.ends_with("```") { "" } else { "." };
            format!("`{}` {problem}{stop}\n", shortened(request, 100))
        })
    };
    requests
        .unique()
        .take(MAX_REQUESTS)
        .filter_map(remark)
        .join("")
}

/// The error is `None` if no file has that path or ends in it.
fn add_files<'a>(
    view: &'a View,
    request: &str,
    excerpts: &mut Excerpts<'a>,
    limit: usize,
) -> Result<(), Option<String>> {
    let asked = view
        .path(request)
        .map_err(|_| "is not in the project".to_owned())?;
    let ending = format!("/{asked}");
    let mut paths = view
        .code
        .paths()
        .filter(|path| **path == asked || path.as_str().ends_with(&ending));
    let path = if view.code.exists(&asked) {
        &asked
    } else {
        paths.next().ok_or(None)?
    };
    let source = view.source(path).map_err(|withheld| withheld.to_string())?;
    if !excerpts.add_file(source, limit) {
        excerpts.add_outline(source, limit);
        return Err(Some(
            "is too long to show whole; ask for the declarations that you need".to_owned(),
        ));
    }
    Ok(())
}

fn add_symbol<'a>(
    view: &'a View,
    request: &str,
    excerpts: &mut Excerpts<'a>,
    limit: usize,
) -> Result<(), String> {
    let last_name = request
        .trim_end_matches(".new")
        .rsplit('.')
        .next()
        .unwrap_or_default();
    let found = view
        .code
        .declarations_named(last_name)
        .into_iter()
        .filter(|found| is_named(*found, request));
    let (open, withheld): (Vec<_>, Vec<_>) =
        found.partition(|one| view.source(one.node().source().path()).is_ok());
    if open.is_empty() {
        let reason = withheld
            .first()
            .and_then(|found| view.source(found.node().source().path()).err());
        return Err(reason.map_or_else(
            || {
                in_dependency(view, request)
                    .unwrap_or(format!("{} in the project", Withheld::Missing))
            },
            |withheld| format!("is in a file that {withheld}"),
        ));
    }
    for found in open.into_iter().take(MAX_MATCHES) {
        if !excerpts.add_node(found.node(), found.first_line_with_comment(), limit) {
            excerpts.add_outline(found.node().source(), limit);
            return Err("is too long to show whole".to_owned());
        }
    }
    Ok(())
}

/// Completes a sentence about a name that one of the project's files gets from a dependency, with its signatures.
fn in_dependency(view: &View, request: &str) -> Option<String> {
    let (code, name) = (&view.code, request.split('.').next()?);
    let users = code.sources_where(|file| file.mentions(name));
    let (user, origin) = users.iter().find_map(|user| {
        let mut imports = code.library_of(user).imports();
        let export = imports
            .find_map(|import| code.export_through(user.path(), import, Symbol::Name(name)))?;
        Some((user, export.origin))
    })?;
    let file = code
        .dependencies(user.path())
        .source(&format!("package:{origin}"));
    let declared = file
        .iter()
        .find_map(|file| Symbol::Name(name).declared_in(file));
    let members = declared.into_iter().flat_map(Declaration::members);
    let asked = members
        .filter(|member| !member.is_private() && (request == name || is_named(*member, request)));
    let heading = |found: Declaration<'_>| {
        let (node, body) = (found.node(), found.type_body().or(found.body()));
        let end = body.map_or(node.range().end, |body| body.range().start);
        node.source().text()[node.range().start..end]
            .split_whitespace()
            .join(" ")
    };
    let headings = shortened(
        &declared.into_iter().chain(asked).map(heading).join("\n"),
        MAX_HEADING_BYTES,
    );
    let headings = if headings.is_empty() {
        headings
    } else {
        format!(":\n{}", fenced("dart", &headings))
    };
    Some(format!(
        "is declared in {origin}, outside the project, and cannot be edited{}",
        headings.trim_end()
    ))
}
