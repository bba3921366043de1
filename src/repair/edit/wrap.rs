//! Putting a widget around an expression or an element into a list, with `const` where it then belongs.

use super::statement::{gap, starts_line};
use crate::{
    patch::Edit,
    syntax::{Binding, Call, Kind, Node},
    wiring::{PAGE_WIDTH, Wrapper, indented},
};

/// `wrappers` go around `widget`, the first outermost.
pub fn wrap(widget: Node<'_>, wrappers: &[Wrapper]) -> Vec<Edit> {
    let is_in_constant = constant_around(widget).is_some();
    let is_constant = is_in_constant || widget.token("const").is_some() || names_constant(widget);
    // The keyword goes before the outermost widget that is constant.
    let variable = wrappers
        .iter()
        .rposition(|wrapper| !wrapper.is_const)
        .map_or(0, |last| last + 1);
    let keyword = |depth: usize| {
        let can_take = depth < wrappers.len() || widget.is(Kind::Call);
        if is_constant && depth == variable && can_take && !(is_in_constant && depth == 0) {
            "const "
        } else {
            ""
        }
    };
    let spelled = |column: Option<usize>| {
        let child = format!(
            "{}{}",
            keyword(wrappers.len()),
            unindented(widget).trim_start_matches("const ")
        );
        wrappers
            .iter()
            .enumerate()
            .rfold(child, |child, (depth, wrapper)| {
                let taken =
                    column.map(|column| column + depth * "  home: ".len() + keyword(depth).len());
                format!("{}{}", keyword(depth), wrapper.around(&child, taken))
            })
    };
    let mut edits = replace_with_room(widget, spelled);
    edits.extend(if variable > 0 {
        make_variable(widget)
    } else {
        Vec::new()
    });
    edits
}

/// Adds `item` to a list of arguments or elements, before `next` or else at its end.
pub fn insert_item(list: Node<'_>, next: Option<Node<'_>>, item: &str) -> Edit {
    let last = list
        .children()
        .filter(|it| !it.is(Kind::TypeArguments))
        .last();
    let Some(neighbour) = next.or(last) else {
        return Edit::insert(list.range().end - 1, item);
    };
    let gap = gap(neighbour);
    let item = indented(item, neighbour.indent());
    match next {
        Some(next) => Edit::insert(next.range().start, format!("{item},{gap}")),
        None => Edit::insert(neighbour.range().end, format!(",{gap}{item}")),
    }
}

/// Adds named arguments before the `home` or `child` of `call`, each on a line of its own.
pub fn add_arguments(call: Call<'_>, arguments: &[String]) -> Vec<Edit> {
    let list = call.argument_list();
    let next = call
        .arguments()
        .find(|it| matches!(it.label, Some("home" | "child")))
        .map(|it| it.node);
    match next.filter(|it| !starts_line(*it) && !arguments.is_empty()) {
        Some(next) => replace_with_room(next, |_| {
            [arguments, &[unindented(next)]].concat().join(",\n")
        }),
        None => arguments
            .iter()
            .map(|argument| insert_item(list, next, argument))
            .collect(),
    }
}

/// Gives `call` its one type argument, which goes after `name`.
pub fn type_argument(call: Call<'_>, name: Node<'_>, type_: &str) -> Edit {
    let end = name.range().end;
    Edit::replace(
        call.type_arguments().map_or(end..end, Node::range),
        format!("<{type_}>"),
    )
}

/// Lets something that is not constant stand at `node`: a `const` around it moves to its neighbours.
pub fn make_variable(node: Node<'_>) -> Vec<Edit> {
    let Some(keyword) = constant_around(node) else {
        return Vec::new();
    };
    let Some(holder) = keyword
        .parent()
        .filter(|it| matches!(it.kind(), Kind::Call | Kind::List))
    else {
        return vec![Edit::replace(keyword.range(), "final")];
    };
    let lists = node
        .ancestors()
        .skip(1)
        .take_while(|it| holder.contains(*it));
    let items = lists
        .filter(|it| matches!(it.kind(), Kind::Arguments | Kind::List))
        .flat_map(Node::children);
    let values = items.filter_map(|it| {
        if it.is(Kind::NamedArgument) {
            it.children().nth(1)
        } else {
            Some(it)
        }
    });
    let neighbours =
        values.filter(|it| !it.contains(node) && matches!(it.kind(), Kind::Call | Kind::List));
    let marks = neighbours
        .filter(|it| it.token("const").is_none())
        .map(|it| Edit::insert(it.range().start, "const "));
    marks.chain([deleting(keyword)]).collect()
}

/// Removes a keyword with the space after it.
pub fn deleting(keyword: Node<'_>) -> Edit {
    let rest = &keyword.source().text()[keyword.range().end..];
    Edit::delete(keyword.range().start..keyword.range().end + rest.len() - rest.trim_start().len())
}

/// The `const` that makes `node` a constant from outside.
pub fn constant_around(node: Node<'_>) -> Option<Node<'_>> {
    let around = node
        .ancestors()
        .skip(1)
        .take_while(|it| !matches!(it.kind(), Kind::FunctionBody | Kind::Block));
    around.filter_map(|it| it.token("const")).last()
}

fn names_constant(node: Node<'_>) -> bool {
    node.binding()
        .and_then(Binding::variable)
        .is_some_and(|variable| variable.has_modifier("const"))
}

/// The node's text, as if its first line were not indented.
pub fn unindented(node: Node<'_>) -> String {
    let text = node.text().replace("\r\n", "\n");
    if text.contains("'''") || text.contains("\"\"\"") {
        text
    } else {
        text.replace(&format!("\n{}", node.indent()), "\n")
    }
}

/// Replaces `node`, and splits the lists around it on its line until the new text fits.
/// `spelled` gives the text for a column, or on as few lines as it can.
fn replace_with_room(node: Node<'_>, spelled: impl Fn(Option<usize>) -> String) -> Vec<Edit> {
    let flat = spelled(None);
    let fits = |before: usize, rest: usize| {
        !flat.contains('\n') && before + flat.len() + rest <= PAGE_WIDTH
    };
    let around = node
        .ancestors()
        .skip(1)
        .take_while(|it| !matches!(it.kind(), Kind::FunctionBody | Kind::Block));
    let lists = around.filter(|it| {
        matches!(it.kind(), Kind::Arguments | Kind::List) && it.child(Kind::Comment).is_none()
    });
    let hugging: Vec<_> = lists
        .take_while(|it| it.line() == node.line() && it.last_line() == node.last_line())
        .collect();

    let (mut edits, mut indent) = (Vec::new(), node.indent().to_owned());
    let mut before = node.location().column - 1;
    let mut rest = node.source().text()[node.range().end..]
        .lines()
        .next()
        .map_or(0, str::len);
    for list in hugging.into_iter().rev() {
        let items: Vec<_> = list
            .children()
            .filter(|it| !it.is(Kind::TypeArguments))
            .collect();
        let (Some(own), Some(last)) = (items.iter().find(|it| it.contains(node)), items.last())
        else {
            break;
        };
        if fits(before, rest) {
            break;
        }
        for item in &items {
            let gap_start = node.source().text()[..item.range().start].trim_end().len();
            edits.push(Edit::replace(
                gap_start..item.range().start,
                format!("\n{indent}  "),
            ));
        }
        edits.push(Edit::replace(
            last.range().end..list.range().end - 1,
            format!(",\n{indent}"),
        ));
        indent += "  ";
        before = indent.len() + node.range().start - own.range().start;
        rest = own.range().end - node.range().end + ",".len();
    }
    let text = if fits(before, rest) {
        flat
    } else {
        spelled(Some(before))
    };
    edits.push(Edit::replace(node.range(), indented(&text, &indent)));
    edits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{patch::splice, testing::dart};

    fn wrapped(code: &str, is_const: bool) -> String {
        let source = dart(code);
        let widget = source
            .root()
            .unwrap()
            .calls()
            .find(|call| call.name() == "W")
            .unwrap()
            .node();
        splice(
            code,
            wrap(
                widget,
                &[Wrapper {
                    is_const,
                    ..Wrapper::with("P".into(), Vec::new())
                }],
            ),
        )
        .unwrap()
    }

    #[test]
    fn const_moves_out_to_a_constant_wrapper() {
        assert_eq!(
            wrapped("var a = const W();", true),
            "var a = const P(child: W());"
        );
        assert_eq!(
            wrapped("var a = const A(b: W());", true),
            "var a = const A(b: P(child: W()));"
        );
        assert_eq!(wrapped("var a = W();", true), "var a = P(child: W());");
    }

    #[test]
    fn const_moves_in_from_any_other() {
        assert_eq!(
            wrapped("var a = const W();", false),
            "var a = P(child: const W());"
        );
        assert_eq!(
            wrapped("var a = const A(K(), b: W());", false),
            "var a = A(const K(), b: P(child: const W()));"
        );
        assert_eq!(
            wrapped("const a = W();", false),
            "final a = P(child: const W());"
        );
        assert_eq!(
            wrapped("f() { const a = W(); }", false),
            "f() { final a = P(child: const W()); }"
        );
    }

    #[test]
    fn a_tall_widget_is_indented() {
        assert_eq!(
            wrapped("f() {\n  pump(W(\n    1,\n  ));\n}", true),
            "f() {\n  pump(\n    P(\n      child: W(\n        1,\n      ),\n    ),\n  );\n}"
        );
    }
}
