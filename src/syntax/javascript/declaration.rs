//! What JavaScript declares, also by assigning to `exports` or to a prototype.

use super::directive::required_by;
use crate::syntax::{DeclarationKind, Field, Kind, Node, Parameter};

/// For each name that `node` declares: the whole, with any `export` before it, and the part that holds the name.
/// The functions in a top-level object count, since that is how many modules export them.
pub fn heads(node: Node<'_>) -> Vec<(Node<'_>, Node<'_>, DeclarationKind)> {
    let inner = node.grammar_field("declaration").unwrap_or(node);
    let is_export = |node: &Node<'_>| node.grammar_kind() == "export_statement";
    let whole = inner.parent().filter(is_export).unwrap_or(inner);
    let heads: Vec<Node<'_>> = match inner.kind() {
        Kind::VariableDeclaration => inner.children().filter(is_own_variable).collect(),
        Kind::ExpressionStatement if whole.is_top_level() => {
            inner.children().filter(sets_property).collect()
        }
        Kind::TypeDeclaration | Kind::FunctionDeclaration | Kind::Member => vec![inner],
        _ if is_export(&inner) && inner.field(Field::Value).is_some() => vec![inner],
        _ => Vec::new(),
    };
    let values = heads.iter().filter_map(|head| value(*head));
    let objects = values.filter(|value| value.is(Kind::SetOrMap) && whole.is_top_level());
    let entries = objects.flat_map(Node::children);
    let functions = entries.filter(|entry| callable(*entry).is_some());
    let functions = functions.map(|entry| (entry, entry, kind_of(entry)));
    let own = heads.iter().map(|head| (whole, *head, kind_of(*head)));
    functions.chain(own).collect()
}

/// `const { a } = require('b')` declares nothing of its own.
fn is_own_variable(variable: &Node<'_>) -> bool {
    let part = |field| variable.field(field);
    part(Field::Name).is_some_and(|name| name.is(Kind::Identifier))
        && part(Field::Value).and_then(required_by).is_none()
}

fn sets_property(expression: &Node<'_>) -> bool {
    let side = |field| expression.if_kind(Kind::Assignment)?.field(field);
    side(Field::Left).is_some_and(|left| left.is(Kind::Access))
        && side(Field::Right).and_then(required_by).is_none()
}

fn kind_of(head: Node<'_>) -> DeclarationKind {
    match head.grammar_kind() {
        "enum_declaration" => DeclarationKind::Enum,
        "type_alias_declaration" => DeclarationKind::TypeAlias,
        _ if head.is(Kind::TypeDeclaration) => DeclarationKind::Class,
        _ if head.token("get").is_some() => DeclarationKind::Getter,
        _ if head.token("set").is_some() => DeclarationKind::Setter,
        "method_definition" if name(head).is_some_and(|name| name.text() == "constructor") => {
            DeclarationKind::Constructor
        }
        _ if callable(head).is_some() => DeclarationKind::Function,
        _ => DeclarationKind::Variable,
    }
}

/// `module.exports = …` is named `exports`, and `export default …` is named `default`.
pub fn name(head: Node<'_>) -> Option<Node<'_>> {
    let assigned = || head.field(Field::Left)?.field(Field::Property);
    head.field(Field::Name)
        .or_else(|| head.field(Field::Key))
        .or_else(assigned)
        .or_else(|| head.token("default"))
}

pub fn value(head: Node<'_>) -> Option<Node<'_>> {
    head.field(Field::Value)
        .or_else(|| head.field(Field::Right))
}

/// The node that has the parameters and the body: the head itself, or the closure that it is given.
pub fn callable(head: Node<'_>) -> Option<Node<'_>> {
    let has_parameters = head.is(Kind::Closure) || head.grammar_field("parameters").is_some();
    let own = has_parameters.then_some(head);
    own.or_else(|| value(head)?.if_kind(Kind::Closure))
}

pub fn parameters(head: Node<'_>) -> Vec<Parameter<'_>> {
    let Some(function) = callable(head) else {
        return Vec::new();
    };
    let list = function.grammar_field("parameters");
    let listed = list.into_iter().flat_map(Node::children);
    let lone = function.grammar_field("parameter");
    listed.chain(lone).map(parameter).collect()
}

fn parameter(node: Node<'_>) -> Parameter<'_> {
    let pattern = node.grammar_field("pattern").unwrap_or(node);
    Parameter {
        node,
        name: pattern.text().trim_start_matches('.'),
        type_: node.child(Kind::Type),
        is_named: false,
        is_required: node.grammar_kind() != "optional_parameter"
            && node.field(Field::Value).is_none(),
    }
}

/// The names after `extends` and `implements`.
pub fn supertypes(head: Node<'_>) -> Vec<Node<'_>> {
    let clause = head.grammar_child(&["class_heritage", "extends_type_clause"]);
    let is_entered = |part: Node<'_>| !part.is(Kind::TypeArguments);
    let clauses = clause.into_iter();
    let parts = clauses.flat_map(|clause| clause.descendants_entering(is_entered));
    parts.filter(|part| part.is(Kind::Identifier)).collect()
}
