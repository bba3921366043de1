//! Answering `need_context`.

use itertools::Itertools;

use super::excerpts::Excerpts;
use crate::{
    model::{
        message::shortened,
        view::{View, Withheld},
    },
    syntax::Declaration,
};

const MAX_REQUESTS: usize = 6;
const MAX_MATCHES: usize = 4;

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
        problem
            .err()
            .map(|problem| format!("`{}` {problem}.\n", shortened(request, 100)))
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
            || format!("{} in the project", Withheld::Missing),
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
