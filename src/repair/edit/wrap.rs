//! Putting a widget around an expression or an element into a list, with `const` where it then belongs.

use crate::{
    patch::Edit,
    syntax::{Argument, Binding, Call, Kind, Node},
    wiring::{PAGE_WIDTH, Wrapper, indented},
};

/// `wrappers` go around `widget`, the first outermost.
pub fn wrap(widget: Node<'_>, wrappers: &[Wrapper]) -> Vec<Edit> {
    let is_in_constant = constant_around(widget).is_some();
    let is_constant = is_in_constant || widget.token("const").is_some() || names_constant(widget);
    // The keyword goes before the outermost widget that is constant.
    let last_variable = wrappers.iter().rposition(|wrapper| !wrapper.is_const);
    let variable = last_variable.map_or(0, |last| last + 1);
    let keyword = |depth: usize| {
        let can_take = depth < wrappers.len() || widget.is(Kind::Call);
        let takes = is_constant && depth == variable && can_take && !(is_in_constant && depth == 0);
        if takes { "const " } else { "" }
    };
    let spelled = |column: Option<usize>| {
        let own = unindented(widget);
        let mut text = keyword(wrappers.len()).to_owned() + own.trim_start_matches("const ");
        for (depth, wrapper) in wrappers.iter().enumerate().rev() {
            let indent = depth * "  home: ".len() + keyword(depth).len();
            let around = wrapper.around(&text, column.map(|column| column + indent));
            text = keyword(depth).to_owned() + &around;
        }
        text
    };
    let mut edits = replace_with_room(widget, spelled);
    if variable > 0 {
        edits.extend(make_variable(widget));
    }
    edits
}

/// Adds `item` to a list of arguments or elements, before `next` or else at its end.
pub fn insert_item(list: Node<'_>, next: Option<Node<'_>>, item: &str) -> Edit {
    let Some(neighbour) = next.or(list.elements().last()) else {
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
    let is_child = |argument: &Argument<'_>| matches!(argument.label, Some("home" | "child"));
    let next = call.arguments().find(is_child).map(|child| child.node);
    if let Some(next) = next.filter(|next| !starts_line(*next) && !arguments.is_empty()) {
        let text = [arguments, &[unindented(next)]].concat().join(",\n");
        return replace_with_room(next, |_| text.clone());
    }
    let inserted = |argument: &String| insert_item(call.argument_list(), next, argument);
    arguments.iter().map(inserted).collect()
}

/// Gives `call` its one type argument, which goes after `name`.
pub fn type_argument(call: Call<'_>, name: Node<'_>, type_: &str) -> Edit {
    let end = name.range().end;
    let range = call.type_arguments().map_or(end..end, Node::range);
    Edit::replace(range, format!("<{type_}>"))
}

/// Lets something that is not constant stand at `node`: a `const` around it moves to its neighbours.
pub fn make_variable(node: Node<'_>) -> Vec<Edit> {
    let Some(keyword) = constant_around(node) else {
        return Vec::new();
    };
    let can_be_const = |node: &Node<'_>| matches!(node.kind(), Kind::Call | Kind::List);
    let Some(holder) = keyword.parent().filter(can_be_const) else {
        return vec![Edit::replace(keyword.range(), "final")];
    };
    let lists = lists_around(node).filter(|list| holder.contains(*list));
    let values = lists
        .flat_map(Node::children)
        .filter_map(|item| match item.kind() {
            Kind::NamedArgument => item.children().nth(1),
            _ => Some(item),
        });
    let neighbours = values.filter(|value| !value.contains(node) && value.token("const").is_none());
    let mark = |value: Node<'_>| Edit::insert(value.range().start, "const ");
    let marks = neighbours.filter(can_be_const).map(mark);
    marks.chain([deleting(keyword)]).collect()
}

/// Removes a keyword with the space after it.
pub fn deleting(keyword: Node<'_>) -> Edit {
    let rest = &keyword.source().text()[keyword.range().end..];
    Edit::delete(keyword.range().start..keyword.range().end + rest.len() - rest.trim_start().len())
}

/// The `const` that makes `node` a constant from outside.
pub fn constant_around(node: Node<'_>) -> Option<Node<'_>> {
    around(node).filter_map(|outer| outer.token("const")).last()
}

/// The nodes around `node`, up to its statement or function.
fn around(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let outer = node.ancestors().skip(1);
    outer.take_while(|outer| !matches!(outer.kind(), Kind::FunctionBody | Kind::Block))
}

fn lists_around(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    around(node).filter(|outer| matches!(outer.kind(), Kind::Arguments | Kind::List))
}

fn names_constant(node: Node<'_>) -> bool {
    let variable = node.binding().and_then(Binding::variable);
    variable.is_some_and(|variable| variable.has_modifier("const"))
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
pub fn replace_with_room(node: Node<'_>, spelled: impl Fn(Option<usize>) -> String) -> Vec<Edit> {
    let flat = spelled(None);
    let fits = |before: usize, rest: usize| {
        !flat.contains('\n') && before + flat.len() + rest <= PAGE_WIDTH
    };
    let hugging: Vec<_> = lists_around(node)
        .filter(|list| list.child(Kind::Comment).is_none())
        .take_while(|list| list.line() == node.line() && list.last_line() == node.last_line())
        .collect();

    let (mut edits, mut indent) = (Vec::new(), node.indent().to_owned());
    let mut before = node.location().column - 1;
    let mut rest = node.source().rest_of_line(node.range().end).len();
    for list in hugging.into_iter().rev() {
        let items: Vec<_> = list.elements().collect();
        let own = items.iter().find(|item| item.contains(node));
        let Some((own, last)) = own.zip(items.last()).filter(|_| !fits(before, rest)) else {
            break;
        };
        for item in &items {
            let gap_start = node.source().text()[..item.range().start].trim_end().len();
            let gap = gap_start..item.range().start;
            edits.push(Edit::replace(gap, format!("\n{indent}  ")));
        }
        let end = last.range().end..list.range().end - 1;
        edits.push(Edit::replace(end, format!(",\n{indent}")));
        indent += "  ";
        before = indent.len() + node.range().start - own.range().start;
        rest = own.range().end - node.range().end + ",".len();
    }
    let text = spelled((!fits(before, rest)).then_some(before));
    edits.push(Edit::replace(node.range(), indented(&text, &indent)));
    edits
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
