//! Where JavaScript's expressions differ from Dart's.

use crate::syntax::{Field, Kind, Node};

/// Through these, code can reach anything by a name that it computes.
const GATEWAYS: [&str; 6] = [
    "process",
    "global",
    "globalThis",
    "require",
    "import",
    "Function",
];

pub fn assigned(node: Node<'_>) -> Option<Node<'_>> {
    match node.kind() {
        Kind::Assignment => node.field(Field::Left),
        _ => node
            .grammar_field("argument")
            .filter(|_| node.grammar_kind() == "update_expression"),
    }
}

/// `typeof:it` for a name whose presence is tested, and `process[]` for a gateway that is indexed or passed on.
pub fn telling_use(name: Node<'_>) -> Option<String> {
    let user = name
        .parent()
        .filter(|_| name.source().is_javascript() && name.is_bare_name())?;
    if user.token("typeof").is_some() {
        return Some(format!("typeof:{}", name.text()));
    }
    let is_plain = || {
        user.is(Kind::Access)
            || name.grammar_kind() == "type_identifier"
            || name
                .source()
                .directives()
                .iter()
                .any(|import| import.range.contains(&name.range().start))
    };
    (GATEWAYS.contains(&name.text()) && !is_plain()).then(|| format!("{}[]", name.text()))
}
