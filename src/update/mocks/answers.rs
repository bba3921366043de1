//! The answers of stubs whose member now gives another type.

use itertools::Itertools;

use crate::{
    patch::Edit,
    repair::edit::wrap::unindented,
    semantic::value::{Constructor, Expression, Slot, Writer, has_word},
    syntax::{Call, Kind, Node},
    update::{
        Outdated,
        supply::{
            invented::invented,
            member::{Member, answer},
        },
    },
};

/// The edit with which the `thenReturn` or `thenAnswer` in `written` gives what it did, as the type of `new`.
pub fn retyped<'a>(
    outdated: Outdated<'a>,
    writer: &mut Writer<'a>,
    written: Call<'a>,
    old: &Slot<'a>,
    new: &Member<'a>,
) -> Option<Edit> {
    let result = &new.signature.result;
    let given = written
        .positional(0)
        .filter(|_| old.type_ != result.type_)?;
    let value = match (written.name(), given.as_function()) {
        ("thenReturn", _) => Some(given),
        ("thenAnswer", Some(function)) if function.block().is_some_and(Node::is_leaf) => None,
        ("thenAnswer", Some(function)) => Some(function.expression().filter(|value| {
            !function
                .parameters()
                .iter()
                .any(|used| used.name != "_" && value.has_name(used.name))
        })?),
        _ => return None,
    };
    let value = value.and_then(|value| {
        match value
            .as_call()
            .filter(|call| call.dotted_name() == "Future.value")
        {
            Some(future) => future.positional(0),
            None => Some(value),
        }
    });
    let (was, is) = (old.awaited(), result.awaited());
    let is_lost = |value: &Node<'_>| {
        was.type_.name() == "void"
            || is.type_.name() == "void"
            || value.is(Kind::Null) && !is.type_.is_nullable
    };
    let code = match value.filter(|value| !is_lost(value)) {
        Some(value) => converted(writer, value, &was, &is)?,
        None => new.result(outdated, writer, &[written.node()])?.code,
    };
    let range = written.name_node()?.range().start..written.node().range().end;
    Some(Edit::replace(range, answer(&result.type_, &code)))
}

/// `value`, which was one for `old`, as one for `new`.
fn converted<'a>(
    writer: &mut Writer<'a>,
    value: Node<'a>,
    old: &Slot<'a>,
    new: &Slot<'a>,
) -> Option<String> {
    let (text, inner) = (unindented(value), new.type_.arguments().last());
    let holds_old = inner.is_some_and(|inner| inner.non_null() == old.type_.non_null());
    let elements = || {
        Some(
            value
                .if_kind(Kind::List)
                .or(value.if_kind(Kind::SetOrMap))?
                .elements()
                .map(unindented)
                .collect_vec(),
        )
    };
    let is_collection = |slot: &Slot<'_>| matches!(slot.type_.name(), "List" | "Iterable" | "Set");
    let collection = |inside: &str| {
        if new.type_.name() == "Set" {
            format!("{{{inside}}}")
        } else {
            format!("[{inside}]")
        }
    };
    Some(match new.type_.name() {
        _ if writer.is_a(&old.type_, &new.type_) => text,
        _ if is_collection(new) && holds_old => collection(&text),
        _ if is_collection(new)
            && is_collection(old)
            && old.type_.arguments() == new.type_.arguments() =>
        {
            collection(&elements().map_or(format!("...{text}"), |elements| elements.join(", ")))
        }
        _ if is_collection(old) && old.type_.arguments() == [new.type_.non_null()] => {
            elements()?.into_iter().next()?
        }
        "Stream" if holds_old => format!("Stream.value({text})"),
        "Either" if holds_old => format!("{}({text})", writer.type_name("Right")?),
        _ => wrapped(writer, &Expression::computed(text), old, new)?.code,
    })
}

/// An object for `new` that holds `value`, as a page holds its items or a success its result.
fn wrapped<'a>(
    writer: &mut Writer<'a>,
    value: &Expression,
    old: &Slot<'a>,
    new: &Slot<'a>,
) -> Option<Expression> {
    let class = new.class(writer.code)?;
    let classes = [class]
        .into_iter()
        .chain(writer.code.implementations(class));
    let constructors = classes
        .flat_map(|class| Constructor::all_of(writer, class, Some(new)))
        .collect_vec();
    let holder = |constructor: &Constructor<'a>| {
        constructor
            .slots
            .iter()
            .position(|slot| slot.type_.non_null() == old.type_.non_null())
    };
    let is_failure = |constructor: &&Constructor<'a>| {
        has_word(&constructor.name, "failure failed error err left")
    };
    let mut fitting = constructors
        .iter()
        .filter(|constructor| !is_failure(constructor));
    let (constructor, held) =
        fitting.find_map(|constructor| Some((constructor, holder(constructor)?)))?;
    let argument = |(index, slot): (usize, &Slot<'a>)| match slot.is_required
        || !slot.is_named && index < held
    {
        _ if index == held => Some(value.clone()),
        true => invented(writer, slot, &[]),
        false => Some(Expression::default()),
    };
    let arguments: Vec<_> = constructor
        .slots
        .iter()
        .enumerate()
        .map(argument)
        .collect::<Option<_>>()?;
    Some(constructor.with(&arguments))
}
