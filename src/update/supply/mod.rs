//! Values for parameters that are new.

pub mod double;
mod double_class;
pub mod former;
mod home;
pub mod invented;
pub mod matcher;
pub mod member;
mod overriding;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use self::{
    double::{double, is_collaborator},
    invented::invented,
    matcher::matcher,
    member::Member,
};
use super::Outdated;
use crate::{
    patch::Edit,
    repair::edit::{
        prerequisites,
        wrap::{constant_around, deleting, make_variable},
    },
    semantic::{
        mocking::Mocker,
        value::{Expression, Slot, Writer},
    },
    syntax::{Call, Declaration, DeclarationKind, Parameter, Source},
};

pub struct Supplied {
    /// The value, without a label.
    pub code: String,
    /// What it needs in the call's file. Several calls may ask for the same edit.
    pub edits: Vec<Edit>,
}

/// A value for `parameter` of `callee`, as they are now, in a `call` of test code.
pub fn argument<'a>(
    outdated: Outdated<'a>,
    call: Call<'a>,
    callee: Declaration<'a>,
    parameter: &Parameter<'a>,
) -> Option<Supplied> {
    let (code, file) = (outdated.code, call.node().source());
    let slot = Slot::of(code, callee, parameter);
    let slot = callee
        .owner()
        .into_iter()
        .chain([callee])
        .fold(slot, |slot, generic| {
            let type_ = slot.type_.in_instance_of(generic, &call.types());
            Slot { type_, ..slot }.within(generic)
        });
    // The test need not import the parameter's type yet.
    let writer = &mut Writer::new(code, file).near(slot.file);
    let (value, mut edits) = if code.is_mock_call(call) {
        matcher(
            writer,
            code.mocker(file).unwrap_or(Mocker::Mocktail),
            &slot,
            call.node(),
        )
    } else {
        value(outdated, writer, call, callee, parameter, &slot)?
    };
    let is_in_constant = call
        .const_keyword()
        .or(constant_around(call.node()))
        .is_some();
    if value.constant.is_none() {
        edits.extend(without_const(call));
    }
    let code = value
        .constant
        .filter(|_| is_in_constant)
        .unwrap_or(value.code);
    let new = edits.iter().map(|edit| &edit.text).chain([&code]).join(" ");
    let edits = [prerequisites(writer, new), edits].concat();
    Some(Supplied { code, edits })
}

fn value<'a>(
    outdated: Outdated<'a>,
    writer: &mut Writer<'a>,
    call: Call<'a>,
    callee: Declaration<'a>,
    parameter: &Parameter<'a>,
    slot: &Slot<'a>,
) -> Option<(Expression, Vec<Edit>)> {
    let (code, names) = (outdated.code, former::aliases(callee, parameter.name));
    let reads = former::reads_of(outdated, callee, &names);
    let is_compared = callee.is(DeclarationKind::Constructor)
        && callee.owner().is_some_and(|class| code.has_equality(class));
    // `DateTime.now()` or a new object would differ between a test's input and what it expects.
    let is_steady = |value: &Expression| !is_compared || value.constant.is_some();
    let known = former::own_value(outdated, writer, callee, slot, &names)
        .or_else(|| former::read_value(outdated, writer, slot, &reads))
        .filter(is_steady)
        .or_else(|| writer.known_argument(call, callee, parameter));
    if known.is_none() && is_collaborator(code, writer.file, slot) {
        let members = members_used(outdated, slot, writer.file, callee);
        if let Some((name, edits)) = double(outdated, writer, slot, &members, call.node()) {
            return Some((Expression::computed(name), edits));
        }
    }
    let in_app = |writer: &mut Writer<'a>| {
        let files = code
            .sources_where(|file| file.mentions(callee.name()) && !code.is_test_code(file.path()));
        writer
            .passed_in(&files, callee, parameter)
            .filter(|value| value.constant.is_some())
    };
    let value = known
        .or_else(|| in_app(writer))
        .or_else(|| invented(writer, slot, &reads))?;
    Some((value, Vec::new()))
}

/// What the changed code that the tests in `file` name asks of the collaborator in `slot`.
fn members_used<'a>(
    outdated: Outdated<'a>,
    slot: &Slot<'a>,
    file: &Source,
    callee: Declaration<'a>,
) -> Vec<Member<'a>> {
    let is_tested = |other: &&Source| {
        let mut declared = other
            .top_level()
            .filter(|found| found.name() != slot.type_.name());
        other.path() == callee.path()
            || other.mentions(slot.type_.name())
                && declared.any(|found| found.is_type() && file.mentions(found.name()))
    };
    let files = outdated.changed_app_files().into_iter().filter(is_tested);
    Member::for_double(outdated.code, slot, files.flat_map(Source::identifiers))
}

/// The edits that let `call` take an argument that is no constant.
fn without_const(call: Call<'_>) -> Vec<Edit> {
    let mut edits = make_variable(call.node());
    // A neighbour that makes the same call gets such an argument too.
    edits.retain(|edit| {
        let list = call
            .node()
            .source()
            .root()
            .and_then(|root| root.covering(edit.range.start..edit.range.start + 1));
        let starts_here = list
            .into_iter()
            .flat_map(|node| node.ancestors())
            .take_while(|node| node.range().start == edit.range.start);
        let mut calls = starts_here
            .last()
            .into_iter()
            .flat_map(|neighbour| neighbour.calls());
        !edit.range.is_empty() || !calls.any(|other| other.names() == call.names())
    });
    edits.extend(call.const_keyword().map(deleting));
    edits
}
