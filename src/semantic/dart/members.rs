//! The code that Dart and Flutter run without anyone naming it.

use crate::{
    semantic::Names,
    syntax::{Kind, Node},
};

/// What frameworks call by name, with or without an `@override`.
pub const LIFECYCLE: &str = "build createState createElement createRenderObject updateRenderObject initState dispose \
    activate deactivate didChangeDependencies didUpdateWidget didChangeAppLifecycleState reassemble \
    updateShouldNotify paint shouldRepaint onInit onReady onClose onStart onDelete dependencies close onChange \
    onCreate onEvent onTransition onError noSuchMethod debugFillProperties";

/// What the SDK may call on any object.
pub const CALLED_BY_DART: Names =
    Names("toString toJson hashCode compareTo iterator moveNext current length props");

/// Those of both lists that nearly every use of a class runs.
pub const USUALLY_CALLED: Names = Names("build createState toString");

/// Arguments that only a gesture runs, unless the code calls them by name.
const HANDLERS: Names = Names(
    "onPressed onTap onLongPress onDoubleTap onSubmitted onFieldSubmitted onEditingComplete \
     onDismissed onDeleted onSelected",
);

/// Whether a name is one of the [`HANDLERS`]. It is asked of every name, and its start rules most out.
pub fn is_handler(name: &str) -> bool {
    name.starts_with("on") && HANDLERS.has(name)
}

/// The label and value of a named argument that handles a gesture, if nothing is called to make the value.
pub fn gesture_handler(argument: Node<'_>) -> Option<(&str, Node<'_>)> {
    let label = argument.identifiers().next()?.text();
    let value = is_handler(label).then(|| argument.children().nth(1))??;
    let mut eager = value.descendants_entering(|part| !part.is(Kind::Closure));
    (!eager.any(|part| part.is(Kind::Call))).then_some((label, value))
}
