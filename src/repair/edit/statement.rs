//! Adding statements to blocks and hooks.

use itertools::Itertools;

use super::wrap::{gap, starts_line, unindented};
use crate::{
    patch::Edit,
    syntax::{Declaration, Function, Kind, Node},
    wiring::indented,
};

/// `lines` are whole statements. They go above any comment that introduces `statement`.
pub fn before(statement: Node<'_>, lines: &[String]) -> Edit {
    let siblings = statement.parent().into_iter().flat_map(Node::all_children);
    let earlier = siblings.take_while(|node| *node != statement).collect_vec();
    let introduces = |node: &Node<'_>| node.is(Kind::Comment) && starts_line(*node);
    let first = earlier.into_iter().rev().take_while(introduces).last();
    let gap = gap(statement);
    let spelled = |line: &String| indented(line, statement.indent()) + &gap;
    let text: String = lines.iter().map(spelled).collect();
    let text = text.replace(&format!("{gap}{gap}"), &format!("\n{gap}"));
    Edit::insert(first.unwrap_or(statement).range().start, text)
}

pub fn after(statement: Node<'_>, lines: &[String]) -> Edit {
    let mut end = statement.range().end;
    let rest = statement.source().rest_of_line(end);
    if rest.trim_start().starts_with("//") {
        end += rest.len();
    }
    let spelled = |line: &String| match line.as_str() {
        "" => "\n".to_owned(),
        line => gap(statement) + &indented(line, statement.indent()),
    };
    Edit::insert(end, lines.iter().map(spelled).join(""))
}

/// Adds `members` at the end of a class.
pub fn appended(class: Declaration<'_>, members: &[String]) -> Option<Edit> {
    let body = class.type_body().filter(|_| !members.is_empty())?;
    let apart = members
        .iter()
        .flat_map(|member| [String::new(), member.clone()])
        .collect_vec();
    Some(match class.members().last() {
        Some(last) => after(last.node(), &apart),
        None => Edit::insert(
            body.range().end - 1,
            format!("\n  {}\n", indented(&members.join("\n\n"), "  ")),
        ),
    })
}

/// Runs `lines` after the statement that holds `node`. A closure written with `=>` gets a block for them,
/// so its result must be of no use.
pub fn after_evaluating(node: Node<'_>, lines: &[String]) -> Option<Edit> {
    if let Some(statement) = own_statement(node) {
        return Some(after(statement, lines));
    }
    let function = node.enclosing_function()?;
    let own = format!("{};", unindented(function.expression()?));
    let is_closure = function.body().is_child_of(Kind::Closure);
    is_closure.then(|| with_block(function, &[&[own], lines].concat()))
}

/// Makes `lines` the whole body of `function`.
pub fn with_block(function: Function<'_>, lines: &[String]) -> Edit {
    let (body, block) = (function.body(), block(lines, function.is_async()));
    Edit::replace(body.range(), indented(&block, body.indent()))
}

/// Removes a statement, with its line if it has that to itself.
pub fn remove(statement: Node<'_>) -> Edit {
    let before = statement.source().text()[..statement.range().start].trim_end_matches([' ', '\t']);
    let line_above = before.strip_suffix('\n');
    let kept = line_above.map_or(before, |above| above.trim_end_matches('\r'));
    Edit::delete(kept.len()..statement.range().end)
}

/// Lets `function` await.
pub fn make_async(function: Function<'_>) -> Vec<Edit> {
    if function.is_async() {
        return Vec::new();
    }
    let keyword = Edit::insert(function.body().range().start, "async ");
    make_awaitable(function)
        .into_iter()
        .chain([keyword])
        .collect()
}

/// Awaits `call`, and lets the function around it do so.
pub fn await_call(call: Node<'_>) -> impl Iterator<Item = Edit> + use<> {
    let header = call.enclosing_function().map(make_async);
    let keyword = Edit::insert(call.range().start, "await ");
    header.into_iter().flatten().chain([keyword])
}

/// A function that returns `void` cannot be awaited, even if it is `async`.
pub fn make_awaitable(function: Function<'_>) -> Option<Edit> {
    let written = function.return_type()?;
    (written.text() == "void").then(|| Edit::replace(written.range(), "Future<void>"))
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
        _ => format!("{name}(() {});", block(lines, awaits(lines))),
    }
}

/// Whether one of the statements that a rule has spelled awaits.
pub fn awaits(lines: &[String]) -> bool {
    lines.iter().any(|line| line.starts_with("await "))
}

/// The body of a function that runs `lines`.
fn block(lines: &[String], is_async: bool) -> String {
    let spelled = |line: &String| format!("  {}\n", indented(line, "  "));
    let statements: String = lines.iter().map(spelled).collect();
    format!("{}{{\n{statements}}}", if is_async { "async " } else { "" })
}

/// The statement that holds `node`, unless `node` is in a function written with `=>`.
pub fn own_statement(node: Node<'_>) -> Option<Node<'_>> {
    node.statement()
        .filter(|statement| statement.enclosing_function() == node.enclosing_function())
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
