//! Telling code that uses the network, the disk or a plugin.

use itertools::Itertools;

use super::{
    constructor::{constructors, parameter_type},
    instance::MAX_DEPTH,
    widget,
};
use crate::{
    project::{Codebase, base_name},
    syntax::{Declaration, Node},
};

/// A class that names one of these reaches outside the test.
const OUTSIDE: &[&str] = &[
    "File",
    "Directory",
    "Process",
    "Socket",
    "HttpClient",
    "WebSocket",
    "WebSocketChannel",
    "http",
    "Dio",
    "FirebaseAuth",
    "FirebaseFirestore",
    "FirebaseDatabase",
    "Supabase",
    "openDatabase",
    "Hive",
    "MethodChannel",
];

/// Whether a class stays inside the test, given harmless dependencies.
pub(super) fn is_harmless<'a>(code: &'a Codebase, class: Declaration<'a>) -> bool {
    let given = constructors(class)
        .into_iter()
        .flat_map(Declaration::parameters);
    let given = given
        .filter_map(|it| parameter_type(code, class, &it))
        .collect_vec();
    let made = made_in(code, class.node())
        .filter(|it| given.iter().all(|type_| base_name(type_) != it.name()));
    !reaches_outside(code, class.node(), 0)
        && !made
            .into_iter()
            .any(|it| reaches_outside(code, it.node(), MAX_DEPTH))
}

/// Whether running `node` may use the network, the disk or a plugin, through `depth` constructors.
pub fn reaches_outside(code: &Codebase, node: Node<'_>, depth: usize) -> bool {
    let (mut seen, mut level) = (vec![node], vec![node]);
    for _ in 0..depth {
        level = level
            .iter()
            .flat_map(|it| made_in(code, *it))
            .map(Declaration::node)
            .unique()
            .collect();
        level.retain(|it| !seen.contains(it));
        seen.extend(&level);
    }
    seen.into_iter()
        .flat_map(Node::identifiers)
        .any(|name| OUTSIDE.contains(&name.text()))
}

fn made_in<'a>(code: &'a Codebase, node: Node<'a>) -> impl Iterator<Item = Declaration<'a>> {
    node.calls()
        .filter_map(widget::constructed)
        .unique()
        .filter_map(move |name| code.definition(node.source(), name))
}
