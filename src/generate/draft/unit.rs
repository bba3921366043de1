//! Probes for functions, methods, getters, events and providers.

use itertools::Itertools;

use super::{
    Case, Drafted, Drafter, Form, Series, grid,
    harness::services_of,
    receiver::{self, Receiver},
    series::{thrown_in, watch_list},
};
use crate::{
    generate::{
        account::{Skip, SkipKind},
        inputs::{Hints, Input},
    },
    semantic::{
        library::Role,
        value::{Expression, Slot},
    },
    syntax::{Declaration, DeclarationKind, Node, Type},
};

/// Code that waits takes real time.
const PROBES_THAT_WAIT: usize = 8;
const OPERATORS: &[&str] = &[
    "==", "+", "-", "*", "/", "%", "~/", "<", "<=", ">", ">=", "&", "|", "^", "<<", ">>", ">>>",
];

/// What a series calls, and on what.
struct Plan<'p, 'a> {
    hints: &'p Hints<'a>,
    receiver: Option<&'p Receiver<'a>>,
    /// Statements that come first.
    opening: Vec<String>,
    histories: Vec<Input>,
    slots: Vec<Slot<'a>>,
    call: &'p dyn Fn(&[Expression]) -> String,
}

impl<'p, 'a> Plan<'p, 'a> {
    fn new(
        hints: &'p Hints<'a>,
        receiver: Option<&'p Receiver<'a>>,
        slots: Vec<Slot<'a>>,
        call: &'p dyn Fn(&[Expression]) -> String,
    ) -> Self {
        Self {
            hints,
            receiver,
            opening: Vec::new(),
            histories: Vec::new(),
            slots,
            call,
        }
    }
}

impl<'a> Drafter<'_, 'a> {
    /// A top-level or static function or getter, or a constructor.
    pub(super) fn function(&mut self, function: Declaration<'a>) -> Drafted {
        self.vet(function)?;
        let hints = Hints::of(self.code, &[function.node()]);
        let owner = function.owner().map_or("", Declaration::name);
        let is_constructor = function.kind() == DeclarationKind::Constructor;
        let is_const = function.has_modifier("const");
        let call = |arguments: &[Expression]| match function.name() {
            _ if !is_constructor => invocation(owner, function, arguments),
            name if name == owner => Expression::call(name, arguments, is_const).code,
            name => Expression::call(&format!("{owner}.{name}"), arguments, is_const).code,
        };
        let needs = services_of(self.code, hints.nodes.iter().copied());
        let opening = self.surroundings(&needs)?.registrations;
        let slots = Slot::all_of(self.code, function);
        let plan = Plan {
            opening,
            ..Plan::new(&hints, None, slots, &call)
        };
        let (group, doing) = if owner.is_empty() {
            (function.name(), "")
        } else {
            (owner, function.name())
        };
        self.series(group, doing, form_of(function, &hints), &plan)
    }

    pub(super) fn method(&mut self, class: Declaration<'a>, method: Declaration<'a>) -> Drafted {
        self.vet(method)?;
        let hints = Hints::of(self.code, &[method.node()]);
        let receiver = self.receiver(class, &hints)?;
        let mut slots = Slot::all_of(self.code, method);
        if method.name() == "==" {
            slots = vec![Slot::new(
                "other",
                Type::named(class.name()),
                class.node().source(),
            )];
        }
        let content = receiver::content_of(method);
        let call =
            |arguments: &[Expression]| invocation(&receiver.variable, method, arguments) + content;
        let histories = if receiver.is_mutable {
            self.histories(class, &receiver.variable, &hints)
        } else {
            Vec::new()
        };
        let plan = Plan {
            histories,
            ..Plan::new(&hints, Some(&receiver), slots, &call)
        };
        let doing = if method.kind() == DeclarationKind::Setter {
            format!("setting {}", method.name())
        } else {
            method.name().to_owned()
        };
        self.series(class.name(), &doing, form_of(method, &hints), &plan)
    }

    pub(super) fn event(
        &mut self,
        bloc: Declaration<'a>,
        event: Declaration<'a>,
        handler: Node<'a>,
    ) -> Drafted {
        let hints = Hints::of(self.code, &[handler]);
        let receiver = self.receiver(bloc, &hints)?;
        let call = |arguments: &[Expression]| {
            Expression::call(&format!("{}.add", receiver.variable), arguments, false).code
        };
        let histories = self.histories(bloc, &receiver.variable, &hints);
        let slots = vec![Slot::new(
            "event",
            Type::named(event.name()),
            event.node().source(),
        )];
        let plan = Plan {
            histories,
            ..Plan::new(&hints, Some(&receiver), slots, &call)
        };
        let form = Form::Call {
            result: None,
            is_future: false,
            is_getter: false,
            settles: true,
            throws: Vec::new(),
        };
        self.series(bloc.name(), event.name(), form, &plan)
    }

    /// What a state container holds when it is new, and what its derived fields make of later states.
    pub(super) fn initial_state(&mut self, class: Declaration<'a>) -> Option<Drafted> {
        let is_container = self.code.container(class).is_some()
            || self.provider_of(class).is_some()
            || class
                .members()
                .any(|member| !member.is_private() && !receiver::content_of(member).is_empty());
        if !is_container || class.kind() != DeclarationKind::Class || class.is_abstract() {
            return None;
        }
        let values = class.members().filter_map(Declaration::value);
        let derived =
            values.filter(|value| value.descendants().any(|node| node.as_function().is_some()));
        let hints = Hints::of(self.code, &derived.collect_vec());
        let receiver = match self.receiver(class, &hints) {
            Ok(receiver) if receiver.watched.is_empty() => return None,
            Ok(receiver) => receiver,
            Err(skip) => return Some(Err(skip)),
        };
        let mut plan = Plan::new(&hints, Some(&receiver), Vec::new(), &|_| "null".to_owned());
        if !hints.nodes.is_empty() {
            plan.histories = self.histories(class, &receiver.variable, &hints);
        }
        Some(self.series(class.name(), "", Form::Start, &plan))
    }

    /// A variable that holds a Riverpod provider or a Redux reducer. `None` for any other.
    pub(super) fn variable(&mut self, variable: Declaration<'a>) -> Option<Drafted> {
        let (value, name) = (variable.value()?.as_call()?, variable.name());
        let hints = Hints::of(self.code, &[variable.node()]);
        let (mut opening, mut histories, mut slots, mut read) = Default::default();
        if Role::ReducerCombiner.has(value.name()) {
            let written = || {
                variable
                    .type_()?
                    .type_parameters()
                    .next()
                    .map(Node::as_type)
            };
            let state = value.types().into_iter().next().or_else(written)?;
            slots = vec![
                Slot::new("state", state, self.source),
                Slot::new("action", Type::named("dynamic"), self.source),
            ];
        } else {
            receiver::provider_kind(variable).filter(|kind| !kind.ends_with("NotifierProvider"))?;
            read = Some(self.read_from_container(variable, &mut opening));
            let classes = hints
                .nodes
                .iter()
                .flat_map(|node| node.identifiers())
                .filter_map(|name| self.code.definition(name.source(), name.text()));
            let classes = classes
                .flat_map(|found| found.node().identifiers().take(6))
                .filter_map(|name| self.code.definition(name.source(), name.text()));
            if let Some((class, provider)) = classes
                .unique()
                .filter(|found| found.is_type())
                .find_map(|class| Some((class, self.provider_of(class)?)))
            {
                let notifier = format!(
                    "container.read({}.notifier)",
                    self.writer.declared(provider)?
                );
                histories = self.histories(class, &notifier, &hints);
            }
        }
        let call = |arguments: &[Expression]| {
            read.clone()
                .unwrap_or_else(|| Expression::call(name, arguments, false).code)
        };
        let form = Form::Call {
            result: Some(Type::named("dynamic")),
            is_future: false,
            is_getter: read.is_some(),
            settles: false,
            throws: Vec::new(),
        };
        let plan = Plan {
            opening,
            histories,
            ..Plan::new(&hints, None, slots, &call)
        };
        Some(
            self.vet(variable)
                .and_then(|()| self.series(name, "", form, &plan)),
        )
    }

    pub(super) fn dimension(
        &mut self,
        slot: &Slot<'a>,
        hints: &Hints<'a>,
    ) -> Result<Vec<Input>, Skip> {
        let inputs = Some(self.inputs(hints).for_slot(slot)).filter(|inputs| !inputs.is_empty());
        inputs.ok_or_else(|| {
            SkipKind::NoInput.because(format!("no {} can be made for `{}`", slot.type_, slot.name))
        })
    }

    fn series(&mut self, group: &str, doing: &str, form: Form, plan: &Plan<'_, 'a>) -> Drafted {
        let mut dimensions = plan
            .receiver
            .map(|receiver| receiver.dimensions.clone())
            .unwrap_or_default();
        let made_from = dimensions.len();
        dimensions.extend((!plan.histories.is_empty()).then(|| plan.histories.clone()));
        let given_from = dimensions.len();
        for slot in &plan.slots {
            let mut inputs = self.dimension(slot, plan.hints)?;
            inputs.splice(
                1..1,
                plan.receiver
                    .and_then(|receiver| receiver.own_element(slot)),
            );
            dimensions.push(inputs);
        }
        let (is_getter, settles, is_stream) = match &form {
            Form::Call {
                is_getter,
                settles,
                result,
                ..
            } => (
                *is_getter,
                *settles,
                result.as_ref().map(Type::name) == Some("Stream"),
            ),
            _ => (false, false, false),
        };
        let listened = plan
            .receiver
            .filter(|_| plan.hints.mentions("notifyListeners") && !is_getter);
        let mut watched = plan
            .receiver
            .filter(|receiver| receiver.is_mutable && !is_getter)
            .map(|receiver| receiver.watched.clone())
            .unwrap_or_default();
        watched.extend(listened.map(|_| "notifications".to_owned()));
        let case = |choice: Vec<usize>| {
            let values = dimensions
                .iter()
                .zip(&choice)
                .map(|(inputs, index)| &inputs[*index].value)
                .collect_vec();
            let mut statements = plan.opening.clone();
            statements.extend(
                plan.receiver
                    .into_iter()
                    .flat_map(|receiver| receiver.statements(&values[..made_from])),
            );
            statements.extend(
                values[made_from..given_from]
                    .iter()
                    .flat_map(|history| history.code.lines())
                    .map(str::to_owned),
            );
            if let Some(Receiver { variable, .. }) = listened {
                statements.extend([
                    "var notifications = 0;".to_owned(),
                    format!("{variable}.addListener(() => notifications++);"),
                ]);
            }
            let arguments = plan
                .slots
                .iter()
                .zip(&values[given_from..])
                .map(|(slot, value)| slot.argument(value));
            let call = (plan.call)(&arguments.collect_vec())
                + if is_stream { ".take(3).toList()" } else { "" };
            statements.push(format!(
                "await {}call(() => {call}, {}, {settles});",
                Case::PROBE,
                watch_list(&watched)
            ));
            Case {
                choice,
                statements,
                call,
            }
        };
        let waits = is_stream || plan.hints.mentions("delayed");
        let cases = grid::choices(
            &dimensions,
            if waits { PROBES_THAT_WAIT } else { self.budget },
        )
        .into_iter()
        .map(case)
        .collect();
        let series = Series {
            group: group.to_owned(),
            doing: doing.to_owned(),
            form,
            dimensions,
            cases,
            ..Series::default()
        };
        Ok(vec![series.with_vocabulary(plan.hints)])
    }
}

/// `member` used on `target`, which is empty for a top-level one.
pub fn invocation(target: &str, member: Declaration<'_>, arguments: &[Expression]) -> String {
    let name = member.name();
    let access = if target.is_empty() {
        name.to_owned()
    } else {
        format!("{target}.{name}")
    };
    match (member.kind(), arguments) {
        (DeclarationKind::Getter, _) => access,
        (DeclarationKind::Setter, [value]) => format!("{access} = {}", value.code),
        (_, [value]) if OPERATORS.contains(&name) => format!("{target} {name} {}", value.code),
        (_, [index]) if name == "[]" => format!("{target}[{}]", index.code),
        (_, [index, value]) if name == "[]=" => {
            format!("{target}[{}] = {}", index.code, value.code)
        }
        (_, []) if matches!(name, "-" | "~") => format!("{name}{target}"),
        _ => Expression::call(&access, arguments, false).code,
    }
}

fn form_of(function: Declaration<'_>, hints: &Hints<'_>) -> Form {
    let is_async = function
        .function()
        .is_some_and(|function| function.is_async());
    let written = function.type_().map(Node::as_type);
    let name = written.as_ref().map(Type::name);
    let wrapper = name.filter(|name| matches!(*name, "Future" | "FutureOr" | "Stream"));
    let has_result = || {
        function
            .function()
            .is_some_and(|function| function.results().next().is_some())
    };
    let result = match (function.kind(), &written, wrapper) {
        (DeclarationKind::Constructor, ..) => {
            function.owner().map(|class| Type::named(class.name()))
        }
        (DeclarationKind::Setter, ..) => None,
        (_, Some(_), None | Some("Stream")) => written.clone(),
        _ => {
            let awaited = written.iter().flat_map(Type::arguments).next();
            awaited
                .cloned()
                .or_else(|| has_result().then(|| Type::named("dynamic")))
        }
    };
    Form::Call {
        result: result.filter(|type_| type_.name() != "void"),
        is_future: wrapper.is_some() || (is_async && written.is_none()),
        is_getter: function.kind() == DeclarationKind::Getter,
        settles: is_async && name == Some("void"),
        throws: thrown_in(&hints.nodes),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::dart;

    #[test]
    fn operators_are_written_as_operators() {
        let source =
            dart("class A { operator []=(a, b) {} operator <<(a) => 1; operator ~() => 1; }");
        let called = |member: Declaration<'_>| {
            invocation(
                "a",
                member,
                &vec![Expression::literal("1"); member.parameters().len()],
            )
        };
        assert_eq!(
            source.declarations()[0].members().map(called).join("; "),
            "a[1] = 1; a << 1; ~a"
        );
    }
}
