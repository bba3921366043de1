//! A mock or a fake for a new collaborator, declared as the suite declares its others.
//!
//! Each choice depends on the file and its blocks more than on the call, so that calls agree on their edits.

use heck::{ToLowerCamelCase, ToUpperCamelCase};
use itertools::Itertools;

use super::{
    double_class::{doubles_in, existing_class, fake_class, generated_list, mock_class},
    home::{Home, holds_double},
    member::Member,
};
use crate::{
    patch::Edit,
    project::Codebase,
    repair::edit::statement::{after, before},
    semantic::{
        Names,
        library::Role,
        mocking::Mocker,
        value::{Limits, Slot, Writer},
    },
    syntax::{Declaration, DeclarationKind, Kind, Node, Source},
    update::Outdated,
};

/// Whether the tests in `file` would put a double in `slot`, and not the real thing.
pub fn is_collaborator<'a>(code: &'a Codebase, file: &'a Source, slot: &Slot<'a>) -> bool {
    let is_named_so = Role::Collaborator.has(slot.type_.name());
    let Some(class) = slot.class(code) else {
        return is_named_so;
    };
    let is_closed = ["sealed", "final", "base"]
        .iter()
        .any(|word| class.has_modifier(word));
    if is_closed || !class.is(DeclarationKind::Class) || code.inherits_role(class, Role::WidgetBase)
    {
        return false;
    }
    let is_container = code.container(class).is_some();
    let methods = || class.members_of(DeclarationKind::Function);
    let is_interface = class.is_abstract() && methods().any(|method| method.function().is_none());
    let is_async = methods()
        .filter_map(Declaration::type_)
        .any(|result| Names("Future Stream").has(result.type_name()));
    let does_work = is_named_so || is_async || is_container;
    (is_container || !code.has_equality(class))
        && (is_interface || does_work && code.mocker(file).is_some() || !code.may_construct(class))
}

/// An expression for `place` that gives a double for `slot`, and the edits that make it and answer its `members`.
pub fn double<'a>(
    outdated: Outdated<'a>,
    writer: &mut Writer<'a>,
    slot: &Slot<'a>,
    members: &[Member<'a>],
    place: Node<'a>,
) -> Option<(String, Vec<Edit>)> {
    let (code, home) = (outdated.code, Home::of(outdated.code, place));
    let existing = existing_class(code, place.source(), slot);
    if let Some(fake) = existing.filter(|class| !code.is_mock(*class)) {
        return Some((writer.declared(fake)? + "()", Vec::new()));
    }
    let mocker = match existing {
        Some(class) => code.mocker(class.node().source()),
        None => code.mocker(place.source()).or_else(|| {
            let has_fakes = doubles_in(code, place.source()).next().is_some();
            (writer.depends_on("mocktail") && !has_fakes).then_some(Mocker::Mocktail)
        }),
    };
    let can_make = |mocker: &Mocker| {
        *mocker == Mocker::Mocktail
            || existing.is_some()
            || outdated.has_generator && generated_list(place.source()).is_some()
    };
    let Some((mocker, home)) = mocker.filter(can_make).zip(home) else {
        return Some((
            fake_class(outdated, writer, slot, members)? + "()",
            Vec::new(),
        ));
    };
    let (class, mut edits) = match existing {
        Some(class) => (writer.declared(class)?, Vec::new()),
        None => mock_class(writer, mocker, slot)?,
    };
    let (name, mut lines) = (variable_name(code, slot, place), Vec::new());
    for member in members.iter().filter(|member| member.needs_stub(mocker)) {
        if let Some((stub, needed)) =
            member.stub(outdated, writer, mocker, &name, home.insertion.node())
        {
            lines.push(stub);
            edits.extend(needed);
        }
    }
    let Some(scope) = home.shared_in else {
        lines.insert(0, format!("final {name} = {class}();"));
        edits.extend(home.insertion.insert(&lines));
        return Some((name, edits));
    };
    let is_double = |written: Node<'a>| {
        code.definition(written.source(), written.type_name())
            .is_some_and(|class| code.is_double(class))
    };
    let has_own_type = mocker == Mocker::Mockito
        || variables_in(place.source())
            .filter_map(Declaration::type_)
            .any(is_double);
    let type_ = if has_own_type {
        class.clone()
    } else {
        writer.type_(&slot.type_.non_null())?
    };
    let declaration = format!("late {type_} {name};");
    let first_use = scope.children().position(|statement| {
        statement.test_blocks().next().is_some() || statement.is(Kind::FunctionDeclaration)
    });
    let variables = scope
        .children()
        .take(first_use?)
        .filter(|statement| statement.is(Kind::VariableDeclaration))
        .collect_vec();
    let last_double = variables.iter().rfind(|statement| {
        statement
            .declared()
            .into_iter()
            .any(|variable| holds_double(code, variable))
    });
    edits.push(match last_double.or(variables.last()) {
        Some(last) => after(*last, &[declaration]),
        None => before(scope.children().next()?, &[declaration, String::new()]),
    });
    lines.insert(0, format!("{name} = {class}();"));
    edits.extend(home.insertion.insert(&lines));
    Some((name, edits))
}

fn variables_in(file: &Source) -> impl Iterator<Item = Declaration<'_>> {
    file.nodes()
        .filter(|node| node.is(Kind::VariableDeclaration))
        .flat_map(Node::declared)
}

fn variable_name<'a>(code: &'a Codebase, slot: &Slot<'a>, place: Node<'a>) -> String {
    let mut doubles = variables_in(place.source()).filter(|variable| holds_double(code, *variable));
    let is_marked = doubles
        .next()
        .is_some_and(|first| first.name().starts_with("mock"));
    let marked = format!("mock{}", slot.name.to_upper_camel_case());
    let plain = [slot.name.clone(), slot.type_.name().to_lower_camel_case()];
    let is_free = |name: &String| {
        !variables_in(place.source()).any(|variable| variable.name() == name)
            && place.bindings().all(|seen| seen.name() != name)
    };
    let mut names = plain
        .into_iter()
        .filter(|_| !is_marked)
        .chain([marked.clone()]);
    names.find(is_free).unwrap_or(marked + "2")
}
