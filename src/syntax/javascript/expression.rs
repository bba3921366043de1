//! Where JavaScript's expressions differ from Dart's.

use crate::{
    syntax::{Field, Kind, Node},
    words::Names,
};

/// Through these, code can reach anything by a name that it computes.
const GATEWAYS: Names = Names("process global globalThis require import Function");

pub fn assigned(node: Node<'_>) -> Option<Node<'_>> {
    match node.kind() {
        Kind::Assignment => node.field(Field::Left),
        _ if node.grammar_kind() == "update_expression" => node.grammar_field("argument"),
        _ => None,
    }
}

/// `typeof:it` for a name whose presence is tested, and `process[]` for a gateway that is indexed or passed on.
pub fn telling_use(name: Node<'_>) -> Option<String> {
    let source = name.source();
    let user = (source.is_javascript() && name.is_bare_name()).then(|| name.parent())??;
    if user.token("typeof").is_some() {
        return Some(format!("typeof:{}", name.text()));
    }
    let is_plain = || {
        let mut imports = source.directives().iter();
        user.is(Kind::Access)
            || name.grammar_kind() == "type_identifier"
            || imports.any(|import| import.range.contains(&name.range().start))
    };
    (GATEWAYS.has(name.text()) && !is_plain()).then(|| format!("{}[]", name.text()))
}
