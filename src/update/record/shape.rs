//! The parts of the tables, rows and helpers in which tests keep their values.

use itertools::Itertools;

use crate::{
    project::Codebase,
    syntax::{Call, Declaration, DeclarationKind, Field, Kind, Node, Parameter},
};

/// The name by which a function is called, also where a variable holds it.
pub fn helper_name(function: Node<'_>) -> Option<&str> {
    match function.kind() {
        Kind::Closure => Some(variable_holding(function)?.name()),
        _ => Some(
            function
                .declared()
                .pop()
                .filter(|found| found.function().is_some())?
                .name(),
        ),
    }
}

/// The variable that starts with `value`.
pub fn variable_holding(value: Node<'_>) -> Option<Declaration<'_>> {
    let mut around = value.ancestors().skip(1).take(4).flat_map(Node::declared);
    around.find(|variable| variable.value() == Some(value))
}

/// What a loop or the closure of a `forEach` runs over.
pub fn iterated(repetition: Node<'_>) -> Option<Node<'_>> {
    match repetition.kind() {
        Kind::Loop => repetition.field(Field::Value),
        Kind::Closure => repetition
            .parent()?
            .parent()?
            .as_call_of(&["forEach"])?
            .receiver(),
        _ => None,
    }
}

/// The value that `final (a, b) = value` takes apart.
pub fn destructured(declaration: Node<'_>) -> Option<Node<'_>> {
    declaration.child(Kind::Pattern)?;
    let value = declaration.children().last();
    value.filter(|_| declaration.is_child_of(Kind::VariableDeclaration))
}

/// The name of a record's field or a list's element at `index`.
pub fn position_name(index: usize) -> String {
    format!("${}", index + 1)
}

/// The elements or entries of a collection literal without spreads, conditions and loops.
pub fn plain_elements(literal: Node<'_>) -> Option<Vec<Node<'_>>> {
    let is_plain = |element: &Node<'_>| {
        !matches!(element.kind(), Kind::If | Kind::Loop) && !element.text().starts_with("...")
    };
    let elements = matches!(literal.kind(), Kind::List | Kind::SetOrMap)
        .then(|| literal.elements().collect_vec())?;
    elements.iter().all(is_plain).then_some(elements)
}

/// The name and the value of each field of a record, a map's entry or a constructor's call.
pub fn fields_of<'a>(code: &'a Codebase, node: Node<'a>) -> Vec<(String, Node<'a>)> {
    match node.kind() {
        Kind::MapEntry => {
            let sides = [("key", Field::Key), ("value", Field::Value)].into_iter();
            sides
                .filter_map(|(name, side)| Some((name.to_owned(), node.field(side)?)))
                .collect()
        }
        Kind::Record => {
            // The grammar gives a record's only field no node of its own.
            let parts = node.children().collect_vec();
            let is_lone = parts.len() == 1
                || parts
                    .first()
                    .is_some_and(|first| first.text().ends_with(':'));
            let fields = if is_lone { vec![node] } else { parts };
            let mut positions = (0..).map(position_name);
            let named = |field: Node<'a>| {
                let label = field
                    .children()
                    .next()
                    .filter(|first| first.text().ends_with(':'));
                let label = label.and_then(Node::first_name).map(Node::text);
                let name = label.map(str::to_owned).or_else(|| positions.next())?;
                Some((name, field.children().last()?))
            };
            fields.into_iter().filter_map(named).collect()
        }
        _ => {
            let call = node.as_call();
            let parameters = call
                .and_then(|call| constructor_called(code, call))
                .map_or(Vec::new(), Declaration::parameters);
            let given = |parameter: &Parameter<'a>| {
                Some((
                    parameter.label().to_owned(),
                    call?.argument_for(parameter.name, &parameters)?,
                ))
            };
            parameters.iter().filter_map(given).collect()
        }
    }
}

/// The project's constructor that `call` runs.
pub fn constructor_called<'a>(code: &'a Codebase, call: Call<'a>) -> Option<Declaration<'a>> {
    let class = code.definition(call.node().source(), call.class_name()?)?;
    let mut constructors = class.members_of(DeclarationKind::Constructor);
    constructors.find(|constructor| constructor.name() == call.name())
}

/// The fields that lead from the value that a pattern takes apart to its variable `name`.
pub fn fields_to(name: Node<'_>) -> Vec<String> {
    let patterns = name
        .ancestors()
        .skip(1)
        .take_while(|outer| outer.is(Kind::Pattern));
    let field = |(inner, outer): (Node<'_>, Node<'_>)| {
        let before = outer
            .all_children()
            .take_while(|part| *part != inner)
            .collect_vec();
        let is_positional =
            |pair: &[Node<'_>]| pair[1].is(Kind::Pattern) && !pair[0].text().ends_with(':');
        Some(match before.last()?.text() {
            ":" => name.text().to_owned(),
            label if label.ends_with(':') => label.trim_end_matches([':', ' ']).to_owned(),
            _ => position_name(before.windows(2).filter(|pair| is_positional(pair)).count()),
        })
    };
    let mut fields = patterns.tuple_windows().filter_map(field).collect_vec();
    fields.reverse();
    fields
}
