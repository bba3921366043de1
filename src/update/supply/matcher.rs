//! Matching any argument in a stub or a `verify`.

use crate::{
    patch::Edit,
    repair::{
        edit::statement::{before, own_statement},
        runtime::{Insertion, script::Phase},
    },
    semantic::{
        Names,
        mocking::Mocker,
        value::{Data, Expression, Slot, Writer},
    },
    syntax::{Call, Node, Shape, Type},
};

/// The types for which mocktail has a fallback value of its own.
const NEED_NO_FALLBACK: Names =
    Names("bool int double num String List Iterable Map Set DateTime Object dynamic Function");

/// What matches every argument for `slot` at `place`, and the edits that register a fallback value for it.
pub fn matcher<'a>(
    writer: &mut Writer<'a>,
    mocker: Mocker,
    slot: &Slot<'a>,
    place: Node<'a>,
) -> (Expression, Vec<Edit>) {
    let any = mocker.any(writer, slot.is_named.then_some(&slot.name));
    let edits = (mocker == Mocker::Mocktail)
        .then(|| fallback(writer, &slot.unaliased(writer.code).type_, place));
    (
        Expression::computed(any),
        edits.flatten().unwrap_or_default(),
    )
}

fn fallback<'a>(writer: &mut Writer<'a>, type_: &Type, place: Node<'a>) -> Option<Vec<Edit>> {
    let code = writer.code;
    let entry_points = code.entry_points(place.path());
    let files = entry_points
        .iter()
        .filter_map(|path| code.source(path))
        .flat_map(|file| code.test_files_of(file));
    let registered = files
        .flat_map(|file| file.calls())
        .filter(|call| call.name() == "registerFallbackValue");
    // One in another group may come too late.
    let is_in_time = |call: &Call<'a>| {
        let scope = call.node().enclosing_test_blocks().nth(1);
        scope.is_none_or(|group| group.call.node().contains(place))
    };
    let mut types = registered
        .filter(is_in_time)
        .filter_map(|call| code.type_of(call.positional(0)?));
    let is_built_in = type_.is_nullable
        || NEED_NO_FALLBACK.has(type_.name())
        || matches!(type_.shape, Shape::Function(..));
    if is_built_in || types.any(|given| writer.is_a(&given, type_)) {
        return None;
    }
    let value = writer.maker(Data::Empty).unused(type_)?.code;
    let lines = [format!(
        "{}({value});",
        writer.library_name("registerFallbackValue")
    )];
    let main = place
        .source()
        .top_level()
        .find(|found| found.name() == "main");
    let in_hook =
        main.and_then(|main| Insertion::first_in_hook(main.function()?.block()?, Phase::SetUpAll));
    match in_hook.filter(|_| !place.runs_while_declaring()) {
        // Several types may need the same hook, and their edits must not overlap.
        Some(Insertion::InArrow(only)) => {
            Some(Insertion::NewHook("setUpAll", only.statement()?).insert(&lines))
        }
        Some(insertion) => Some(insertion.insert(&lines)),
        None => Some(vec![before(own_statement(place)?, &lines)]),
    }
}
