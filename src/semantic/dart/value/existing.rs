//! Values that the project already has: a test's variables, and what other calls pass.

use itertools::Itertools;

use super::{Expression, Limits, Slot, Writer, data::is_known, is_plain};
use crate::syntax::{
    Binding, Call, Declaration, DeclarationKind, Kind, Node, Parameter, Source, TestBlockKind,
};

impl<'a> Writer<'a> {
    /// What the tests already have for a parameter that `call` lacks: a variable, or what another test passes.
    pub fn known_argument(
        &mut self,
        call: Call<'a>,
        callee: Declaration<'a>,
        parameter: &Parameter<'a>,
    ) -> Option<Expression> {
        let (code, slot) = (self.code, Slot::of(self.code, callee, parameter));
        let alike = |file: &'a Source| {
            file.calls()
                .filter(move |other| other.names() == call.names())
        };
        // An object that the test compares must get the same value wherever it is made.
        let is_compared = callee.is(DeclarationKind::Constructor)
            && callee.owner().is_some_and(|class| code.has_equality(class));
        let files = if is_compared {
            code.test_files_of(self.file)
        } else {
            Vec::new()
        };
        let twins = files.into_iter().flat_map(alike).map(Call::node);
        let places = [call.node()].into_iter().chain(twins).collect_vec();
        self.variable(&slot, &places).or_else(|| {
            let mut tests = code
                .sources_where(|file| code.is_test_code(file.path()) && file.mentions(call.name()));
            tests.sort_by_key(|file| !is_compared && file.path() != call.node().path());
            self.passed_in(&tests, callee, parameter)
        })
    }

    /// A variable for `slot` that is set at each of `places`. Data must have the slot's name, and an object its type.
    pub fn variable(&mut self, slot: &Slot<'a>, places: &[Node<'a>]) -> Option<Expression> {
        let (code, place) = (self.code, *places.first()?);
        let is_object = match slot.class(code) {
            Some(class) => class.is(DeclarationKind::Class) || class.is(DeclarationKind::Mixin),
            None => !is_plain(&slot.type_) && !is_known(&slot.type_),
        };
        let is_namesake =
            |binding: &Binding<'_>| binding.name().trim_start_matches('_') == slot.name;
        let fits = |binding: &Binding<'a>| match code.type_of_binding(*binding) {
            Some(type_) => self.is_a(&type_, &slot.type_) && (is_object || is_namesake(binding)),
            None => {
                is_namesake(binding)
                    && binding
                        .variable()
                        .and_then(Declaration::value)
                        .is_none_or(|value| slot.admits(value))
            }
        };
        let is_imported = |variable: &Declaration<'a>| {
            code.definition(place.source(), variable.name()) == Some(*variable)
        };
        let helpers = code
            .test_files_of(place.source())
            .into_iter()
            .skip(1)
            .flat_map(Source::top_level);
        let shared = helpers
            .filter(|found| is_object && found.value().is_some())
            .map(Binding::Declared);
        let shared = shared.filter(fits).filter(|binding| {
            binding
                .variable()
                .is_some_and(|variable| is_imported(&variable))
        });
        let is_passed = |binding: &Binding<'_>| {
            place
                .as_call()
                .is_some_and(|call| call.values().any(|value| value.text() == binding.name()))
        };
        let found = place
            .bindings()
            .unique_by(|binding| binding.name())
            .filter(fits)
            .chain(shared);
        let ready = found.filter(|binding| places.iter().all(|place| is_set_at(*binding, *place)));
        let best = ready.min_by_key(|binding| (!is_namesake(binding), is_passed(binding)))?;

        let variable = best.variable();
        let name = match variable.filter(|variable| variable.path() != place.path()) {
            Some(imported) => self.declared(imported)?,
            None => best.name().to_owned(),
        };
        let is_nullable = best
            .type_()
            .is_some_and(|written| written.as_type().is_nullable);
        Some(match variable {
            _ if is_nullable && !slot.type_.is_nullable => Expression::computed(name + "!"),
            Some(variable) if variable.has_modifier("const") => Expression::literal(name),
            _ => Expression::computed(name),
        })
    }

    /// The first value that one of `files` passes for `parameter` and that can be copied.
    pub fn passed_in(
        &mut self,
        files: &[&'a Source],
        callee: Declaration<'a>,
        parameter: &Parameter<'a>,
    ) -> Option<Expression> {
        let (code, parameters) = (self.code, callee.parameters());
        let is_meant = |call: &Call<'a>| {
            let declared = || code.declaration_of(call.name_node()?);
            let is_callee =
                |found: Declaration<'a>| found == callee || Some(found) == callee.owner();
            call.name() == callee.name() && declared().is_none_or(is_callee)
        };
        let positional = parameters
            .iter()
            .filter(|one| one.is_required && !one.is_named)
            .count();
        let passed = |call: Call<'a>| match parameter.is_named {
            true => call.named(parameter.label()),
            // In a call that still lacks an argument, the others are out of place.
            false => call
                .positional(positional.saturating_sub(1))
                .and(call.argument_for(parameter.name, &parameters)),
        };
        let files = files.iter().filter(|file| !code.is_generated(file.path()));
        let calls = files.flat_map(|file| file.calls()).filter(is_meant);
        let values = calls
            .filter(|call| !code.is_mock_call(*call))
            .filter_map(passed);
        let mut harmless = values.filter(|value| !value.has(Kind::This) && code.may_run(*value));
        harmless.find_map(|value| self.copied(value))
    }

    /// Like [`Self::copy`], for a value that stays a constant if it is one.
    pub fn copied(&mut self, value: Node<'a>) -> Option<Expression> {
        let (code, text) = (self.code, self.copy(value)?);
        let outer = |node: Node<'a>| {
            node.ancestors()
                .take_while(|outer| !outer.is(Kind::FunctionBody))
        };
        let is_marked = |node: Node<'a>| outer(node).any(|outer| outer.token("const").is_some());
        let is_made =
            |node: Node<'_>| matches!(node.kind(), Kind::Call | Kind::List | Kind::SetOrMap);
        let varies = |node: Node<'a>| match node.kind() {
            Kind::Closure => true,
            Kind::Identifier => code.declaration_of(node).is_some_and(|found| {
                found.is(DeclarationKind::Getter)
                    || found.is(DeclarationKind::Variable) && !found.has_modifier("const")
            }),
            _ => is_made(node) && !is_marked(node),
        };
        Some(match text.trim_start_matches("const ") {
            _ if !is_marked(value) && value.descendants().any(varies) => {
                Expression::computed(&text)
            }
            constant if is_made(value) => Expression::constructed(constant),
            constant => Expression::literal(constant),
        })
    }
}

/// Whether `binding` holds a value when the code at `place` runs.
fn is_set_at<'a>(binding: Binding<'a>, place: Node<'a>) -> bool {
    let is_top_level = binding.node().is_top_level();
    if binding.node().contains(place)
        || !is_top_level && !place.bindings().any(|seen| seen.node() == binding.node())
    {
        return false;
    }
    let variable = match binding {
        Binding::Declared(variable) if variable.is(DeclarationKind::Variable) => variable,
        Binding::Declared(_) => return false,
        _ => {
            return binding
                .type_()
                .is_none_or(|written| !written.as_type().is_nullable);
        }
    };
    let is_earlier = |value: Node<'a>| {
        let function = value.enclosing_function().map(|function| function.body());
        if function.is_some_and(|body| body.contains(place)) {
            return value.range().end <= place.range().start;
        }
        let hook = value.enclosing_test_blocks().next();
        let hook =
            hook.filter(|hook| matches!(hook.kind, TestBlockKind::SetUp | TestBlockKind::SetUpAll));
        let scope = hook.and_then(|hook| hook.call.node().enclosing_function());
        // What stands in the body of a group runs before any hook.
        scope.is_some_and(|scope| {
            (scope.body().contains(place) || is_top_level) && !place.runs_while_declaring()
        })
    };
    let scope = variable.node().parent().into_iter();
    let mut assigned = scope.flat_map(|scope| scope.assignments_to(variable.name()));
    variable.value().is_some() || variable.owner().is_some() || assigned.any(is_earlier)
}
