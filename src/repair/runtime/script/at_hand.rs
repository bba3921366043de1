//! The objects that a test has at a place, in variables or together in a class of its own, as in `deps.cart`.

use itertools::Itertools;

use super::{Phase, Script};
use crate::{
    syntax::{Binding, Declaration, DeclarationKind, Kind, Node, Type},
    wiring::AtHand,
};

/// The variables and parameters that hold something for new code at `place` that will run in `phase`, nearest first.
/// One that is never set counts too: it is meant for the object, and another rule can fill it.
pub fn at_hand_in<'a>(script: &Script<'a>, place: Node<'a>, phase: Phase) -> Vec<AtHand> {
    let code = script.code;
    let is_filled = |value: Node<'_>| match phase == script.phase_of(place) {
        true => script.runs_before(value, place),
        false => script.phase_of(value) <= phase,
    };
    let is_called_later = place.ancestors().any(|around| {
        around.as_function().is_some()
            && !around.is(Kind::Closure)
            && script.main().is_none_or(|main| !around.contains(main))
    });
    let assigned = |name: &str| {
        let values = script
            .nodes
            .iter()
            .flat_map(|node| node.assignments_to(name));
        values
            .filter(|value| is_called_later || is_filled(*value))
            .last()
    };
    let at_hand = |binding: Binding<'a>| {
        let (name, variable) = (binding.name(), binding.variable());
        let value = variable.and_then(|variable| variable.value().or_else(|| assigned(name)));
        let is_set = match binding {
            Binding::Parameter(..) => !is_nullable(binding),
            _ => value.is_some() || variable?.owner().is_some() || is_never_set(variable?),
        };
        let type_ = is_set.then(|| {
            code.type_of_binding(binding)
                .or_else(|| code.type_of(value?))
        })??;
        let mark = if is_nullable(binding) { "!" } else { "" };
        Some(AtHand::new(format!("{name}{mark}"), type_))
    };
    let bindings = place.bindings().unique_by(|binding| binding.name());
    let mut found = bindings.filter_map(at_hand).collect_vec();
    let is_used = |own: &AtHand| {
        script
            .test()
            .is_some_and(|test| test.has_name(&own.expression))
    };
    found.sort_by_cached_key(|own| !is_used(own));
    for fixture in found.clone() {
        let fields = fixture_fields(script, &fixture.type_).into_iter();
        for field in fields
            .map(Binding::Declared)
            .filter(|field| !is_nullable(*field))
        {
            let expression = format!("{}.{}", fixture.expression, field.name());
            let type_ = code.type_of_binding(field);
            found.extend(type_.map(|type_| AtHand::new(expression, type_)));
        }
    }
    found
}

/// A mock that a test can name.
pub struct HeldMock<'a> {
    /// A variable, or a field of a fixture.
    pub expression: String,
    /// What fills the variable.
    pub filled_by: Node<'a>,
    pub class: Declaration<'a>,
}

pub fn mocks_held<'a>(script: &Script<'a>) -> Vec<HeldMock<'a>> {
    let (code, nodes) = (
        script.code,
        script.nodes.iter().flat_map(|node| node.descendants()),
    );
    let variables = nodes
        .flat_map(Node::declared)
        .chain(script.suite.top_level());
    let filled =
        variables.filter_map(|variable| Some((variable.name(), script.value_of(variable)?)));
    let mut held = Vec::new();
    for (name, filled_by) in filled {
        let fields = code
            .type_of(filled_by)
            .into_iter()
            .flat_map(|type_| fixture_fields(script, &type_));
        let fields =
            fields.filter_map(|field| Some((format!("{name}.{}", field.name()), field.value()?)));
        for (expression, value) in [(name.to_owned(), filled_by)].into_iter().chain(fields) {
            let class = code
                .type_of(value)
                .and_then(|type_| code.type_named(script.suite, type_.name()));
            let mock = class.filter(|class| code.is_mock(*class));
            held.extend(mock.map(|class| HeldMock {
                expression,
                filled_by,
                class,
            }));
        }
    }
    held
}

/// The public fields of `type_`, if it is a class of the test's own. Those of a mock or a fake belong to what it
/// stands for.
fn fixture_fields<'a>(script: &Script<'a>, type_: &Type) -> Vec<Declaration<'a>> {
    let code = script.code;
    let class = code.type_named(script.suite, type_.name());
    let lineage = class.map(|class| code.lineage(class)).unwrap_or_default();
    let is_known = |above: Node<'_>| {
        lineage
            .iter()
            .any(|known| known.name() == above.type_name())
    };
    let is_own = |class: &Declaration<'_>| {
        code.is_in_tests(class.node()) && class.supertypes().all(is_known)
    };
    if !lineage.iter().all(is_own) {
        return Vec::new();
    }
    let members = lineage.into_iter().flat_map(Declaration::members);
    let fields = members.filter(|member| member.kind() == DeclarationKind::Variable);
    fields
        .filter(|field| !field.is_private() && !field.has_modifier("static"))
        .collect()
}

/// A `late` variable that no code assigns.
pub fn is_never_set(variable: Declaration<'_>) -> bool {
    let scope = variable.node().parent().into_iter();
    let mut assigned = scope.flat_map(|scope| scope.assignments_to(variable.name()));
    variable.has_modifier("late") && variable.value().is_none() && assigned.next().is_none()
}

fn is_nullable(binding: Binding<'_>) -> bool {
    let written = binding.type_();
    written.is_some_and(|written| written.as_type().is_nullable)
}
