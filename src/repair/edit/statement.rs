//! Adding statements to blocks and hooks.

use itertools::Itertools;

use super::wrap::unindented;
use crate::{
    patch::Edit,
    syntax::{Function, Kind, Node},
    wiring::indented,
};

/// `lines` are whole statements. They go above any comment that introduces `statement`.
pub fn before(statement: Node<'_>, lines: &[String]) -> Edit {
    let earlier = statement
        .parent()
        .into_iter()
        .flat_map(Node::all_children)
        .take_while(|it| *it != statement)
        .collect_vec();
    let introduces = |it: &&Node<'_>| it.is(Kind::Comment) && starts_line(**it);
    let first = earlier
        .iter()
        .rev()
        .take_while(introduces)
        .last()
        .copied()
        .unwrap_or(statement);
    let gap = gap(statement);
    Edit::insert(
        first.range().start,
        lines
            .iter()
            .map(|line| indented(line, statement.indent()) + &gap)
            .join("")
            .replace(&format!("{gap}{gap}"), &format!("\n{gap}")),
    )
}

pub fn after(statement: Node<'_>, lines: &[String]) -> Edit {
    let rest = statement.source().text()[statement.range().end..]
        .lines()
        .next()
        .unwrap_or_default();
    let end = statement.range().end
        + if rest.trim_start().starts_with("//") {
            rest.len()
        } else {
            0
        };
    let gap = gap(statement);
    let spelled = |line: &String| {
        if line.is_empty() {
            "\n".to_owned()
        } else {
            format!("{gap}{}", indented(line, statement.indent()))
        }
    };
    Edit::insert(end, lines.iter().map(spelled).join(""))
}

/// Runs `lines` after the statement that holds `node`. A closure written with `=>` gets a block for them,
/// so its result must be of no use.
pub fn after_evaluating(node: Node<'_>, lines: &[String]) -> Option<Edit> {
    if let Some(statement) = own_statement(node) {
        return Some(after(statement, lines));
    }
    let function = node
        .enclosing_function()
        .filter(|it| it.body().parent().is_some_and(|it| it.is(Kind::Closure)))?;
    Some(with_block(
        function,
        &[&[format!("{};", unindented(function.expression()?))], lines].concat(),
    ))
}

/// Makes `lines` the whole body of `function`.
pub fn with_block(function: Function<'_>, lines: &[String]) -> Edit {
    let body = function.body();
    Edit::replace(
        body.range(),
        indented(&block(lines, function.is_async()), body.indent()),
    )
}

/// Removes a statement, with its line if it has that to itself.
pub fn remove(statement: Node<'_>) -> Edit {
    let before = statement.source().text()[..statement.range().start].trim_end_matches([' ', '\t']);
    Edit::delete(
        before
            .strip_suffix('\n')
            .map_or(before, |it| it.trim_end_matches('\r'))
            .len()..statement.range().end,
    )
}

/// Lets `function` await.
pub fn make_async(function: Function<'_>) -> Vec<Edit> {
    if function.is_async() {
        return Vec::new();
    }
    let returned = function
        .return_type()
        .filter(|written| written.text() == "void");
    let future = returned.map(|written| Edit::replace(written.range(), "Future<void>"));
    future
        .into_iter()
        .chain([Edit::insert(function.body().range().start, "async ")])
        .collect()
}

/// A call of `setUp` or another hook that runs `lines`.
pub fn hook(name: &str, lines: &[String]) -> String {
    match lines {
        [only] if !only.contains('\n') && !only.contains(" = ") => {
            let call = only.trim_start_matches("await ").trim_end_matches(';');
            call.strip_suffix("()").map_or_else(
                || format!("{name}(() => {call});"),
                |function| format!("{name}({function});"),
            )
        }
        _ => format!(
            "{name}(() {});",
            block(lines, lines.iter().any(|line| line.starts_with("await ")))
        ),
    }
}

/// The body of a function that runs `lines`.
fn block(lines: &[String], is_async: bool) -> String {
    let statements = lines
        .iter()
        .map(|line| format!("  {}\n", indented(line, "  ")))
        .join("");
    format!("{}{{\n{statements}}}", if is_async { "async " } else { "" })
}

/// The statement that holds `node`, unless `node` is in a function written with `=>`.
pub fn own_statement(node: Node<'_>) -> Option<Node<'_>> {
    node.statement()
        .filter(|statement| statement.enclosing_function() == node.enclosing_function())
}

pub fn starts_line(node: Node<'_>) -> bool {
    node.location().column == node.indent().len() + 1
}

/// What separates `node` from a neighbour.
pub fn gap(node: Node<'_>) -> String {
    if starts_line(node) {
        format!("\n{}", node.indent())
    } else {
        " ".to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{patch::splice, testing::dart};

    #[test]
    fn comments_stay_with_their_statement() {
        let source = dart("f() {\n  // Why.\n  a(); // So.\n}\n");
        let statement = source
            .root()
            .unwrap()
            .calls()
            .next()
            .unwrap()
            .node()
            .statement()
            .unwrap();
        let edits = [
            before(statement, &["x();".into(), String::new()]),
            after(statement, &[String::new(), "y();".into()]),
        ];
        assert_eq!(
            splice(source.text(), edits).unwrap(),
            "f() {\n  x();\n\n  // Why.\n  a(); // So.\n\n  y();\n}\n"
        );
    }
}
