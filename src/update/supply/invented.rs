//! Values that nothing in the project suggests.

use crate::{
    semantic::value::{Data, Expression, Slot, Writer},
    syntax::{Kind, Node},
};

/// A value that changes as little as it can where the app `reads` it. It is the same for slots that are alike.
pub fn invented<'a>(
    writer: &mut Writer<'a>,
    slot: &Slot<'a>,
    reads: &[Node<'_>],
) -> Option<Expression> {
    let slot = slot.unaliased(writer.code);
    let rejects_zero = |read: &Node<'_>| {
        let is_factor = |outer: Node<'_>| outer.sides_of(&["*", "/", "~/", "%"]).is_some();
        read.parent().is_some_and(is_factor) || read.enclosing(Kind::Assert).is_some()
    };
    match slot.type_.name() {
        _ if slot.type_.is_nullable => Some(Expression::literal("null")),
        "int" | "double" | "num" if reads.iter().any(rejects_zero) => Some(Expression::number(1.0)),
        "String" => writer.maker(Data::Typical).value(&Slot { seed: 0, ..slot }),
        _ => writer.maker(Data::Empty).value(&slot),
    }
}
