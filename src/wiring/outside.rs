//! Telling code that uses the network, the disk or a plugin.

use itertools::Itertools;

use super::widget;
use crate::{
    project::Codebase,
    semantic::value::{Data, Limits, MAX_DEPTH, Maker, Slot, Writer},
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

impl<'a> Limits<'a> for Codebase {
    fn may_construct(&self, class: Declaration<'a>) -> bool {
        let constructors = self.constructors(class).into_iter().flatten();
        let given = constructors
            .flat_map(|constructor| Slot::all_of(self, constructor))
            .collect_vec();
        let is_given =
            |made: Declaration<'_>| given.iter().any(|slot| slot.type_.name() == made.name());
        !reaches_outside(self, class.node(), 0)
            && made_in(self, class.node()).all(|made| is_given(made) || self.may_run(made.node()))
    }

    fn may_run(&self, expression: Node<'a>) -> bool {
        !reaches_outside(self, expression, MAX_DEPTH)
    }
}

impl<'a> Writer<'a> {
    /// A maker for a repair, which makes nothing that [`reaches_outside`].
    pub fn maker(&mut self, data: Data) -> Maker<'_, 'a> {
        let limits = self.code;
        Maker::new(self, limits, data)
    }
}

/// Whether running `node` may use the network, the disk or a plugin, through `depth` constructors.
pub fn reaches_outside(code: &Codebase, node: Node<'_>, depth: usize) -> bool {
    let (mut seen, mut level) = (vec![node], vec![node]);
    for _ in 0..depth {
        level = level
            .iter()
            .flat_map(|node| made_in(code, *node))
            .map(Declaration::node)
            .unique()
            .collect();
        level.retain(|node| !seen.contains(node));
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
