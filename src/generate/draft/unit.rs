//! Probes for functions, methods, getters, events and providers.

use itertools::Itertools;

use super::{
    drafter::{Drafted, Drafter},
    history::histories,
    member::content_of,
    receiver::{self, Receiver},
    series::{Aspect, Callee, Form, Series, Watched},
};
use crate::{
    probe::{Hints, Input, invocation, recorder},
    semantic::{
        library::Role,
        value::{Expression, Slot},
    },
    syntax::{Declaration, DeclarationKind, Kind, Node, Type},
};

/// Code that waits takes real time.
const PROBES_THAT_WAIT: usize = 8;

/// What leads up to the call of a series, and what that is given.
#[derive(Default)]
struct Setting<'a> {
    hints: Hints<'a>,
    /// Statements that come first.
    opening: Vec<String>,
    receiver: Option<Receiver<'a>>,
    histories: Vec<Input>,
    slots: Vec<Slot<'a>>,
}

impl<'a> Setting<'a> {
    fn new(hints: Hints<'a>, slots: Vec<Slot<'a>>) -> Self {
        Self {
            hints,
            slots,
            ..Self::default()
        }
    }
}

/// A top-level or static function or getter, or a constructor.
pub fn function<'a>(drafter: &mut Drafter<'_, 'a>, function: Declaration<'a>) -> Drafted {
    drafter.vet(function)?;
    let hints = drafter.hints(&[function.node()]);
    let (owner, name) = (function.owner().map(Declaration::name), function.name());
    let (group, doing) = owner.map_or((name, ""), |owner| (owner, name));
    let series = Series::new(group, doing, form_of(function, &hints), &hints);
    let mut setting = Setting::new(hints, Slot::all_of(drafter.code, function));
    setting.opening = drafter.registrations(&setting.hints.nodes)?;
    let is_const = function.has_modifier("const");
    filled(drafter, series, setting, |arguments| match owner {
        Some(class) if function.kind() == DeclarationKind::Constructor => {
            Expression::call(&[class, name].iter().dedup().join("."), arguments, is_const).code
        }
        _ => invocation(owner.unwrap_or_default(), function, arguments),
    })
}

pub fn method<'a>(
    drafter: &mut Drafter<'_, 'a>,
    class: Declaration<'a>,
    method: Declaration<'a>,
) -> Drafted {
    drafter.vet(method)?;
    let hints = drafter.hints(&[method.node()]);
    let receiver = Receiver::new(drafter, class, &hints)?;
    let doing = match method.kind() {
        DeclarationKind::Setter => &format!("setting {}", method.name()),
        _ => method.name(),
    };
    let series = Series::new(class.name(), doing, form_of(method, &hints), &hints);
    let slots = match method.name() {
        "==" => vec![receiver::slot_for("other", class)],
        _ => Slot::all_of(drafter.code, method),
    };
    let (mut setting, variable) = (Setting::new(hints, slots), receiver.variable.clone());
    if receiver.is_mutable {
        setting.histories = histories(drafter, class, &variable, &setting.hints);
    }
    setting.receiver = Some(receiver);
    let call = |given: &[_]| invocation(&variable, method, given) + content_of(method);
    filled(drafter, series, setting, call)
}

pub fn event<'a>(
    drafter: &mut Drafter<'_, 'a>,
    bloc: Declaration<'a>,
    event: Declaration<'a>,
    handler: Node<'a>,
) -> Drafted {
    let hints = drafter.hints(&[handler]);
    let receiver = Receiver::new(drafter, bloc, &hints)?;
    let callee = Callee {
        settles: true,
        ..Callee::default()
    };
    let series = Series::new(bloc.name(), event.name(), Form::Call(callee), &hints);
    let mut setting = Setting::new(hints, vec![receiver::slot_for("event", event)]);
    setting.histories = histories(drafter, bloc, &receiver.variable, &setting.hints);
    let add = format!("{}.add", receiver.variable);
    setting.receiver = Some(receiver);
    let call = |given: &[_]| Expression::call(&add, given, false).code;
    filled(drafter, series, setting, call)
}

/// What a state container holds when it is new, and what its derived fields make of later states.
pub fn initial_state<'a>(drafter: &mut Drafter<'_, 'a>, class: Declaration<'a>) -> Option<Drafted> {
    let is_holder = |found: Declaration<'_>| !found.is_private() && !content_of(found).is_empty();
    let is_container = drafter.code.container(class).is_some()
        || receiver::provider_of(drafter.code, class).is_some()
        || class.members().any(is_holder);
    if !is_container || class.kind() != DeclarationKind::Class || class.is_abstract() {
        return None;
    }
    let values = class.members().filter_map(Declaration::value);
    let derived =
        values.filter(|value| value.descendants().any(|node| node.as_function().is_some()));
    let mut setting = Setting::new(drafter.hints(&derived.collect_vec()), Vec::new());
    let receiver = match Receiver::new(drafter, class, &setting.hints) {
        Ok(receiver) if receiver.watched.is_empty() => return None,
        Ok(receiver) => receiver,
        Err(skip) => return Some(Err(skip)),
    };
    if !setting.hints.nodes.is_empty() {
        setting.histories = histories(drafter, class, &receiver.variable, &setting.hints);
    }
    setting.receiver = Some(receiver);
    let series = Series::new(class.name(), "", Form::Start, &setting.hints);
    Some(filled(drafter, series, setting, |_| "null".to_owned()))
}

/// A variable that holds a Riverpod provider or a Redux reducer. `None` for any other.
pub fn variable<'a>(drafter: &mut Drafter<'_, 'a>, variable: Declaration<'a>) -> Option<Drafted> {
    let (code, value, name) = (drafter.code, variable.value()?.as_call()?, variable.name());
    let mut setting = Setting::new(drafter.hints(&[variable.node()]), Vec::new());
    let mut read = None;
    if Role::ReducerCombiner.has(value.name()) {
        let written = || Some(variable.type_()?.type_parameters().next()?.as_type());
        let state = value.types().into_iter().next().or_else(written)?;
        let slots = [("state", state), ("action", Type::named("dynamic"))];
        let slots = slots.map(|(name, type_)| Slot::new(name, type_, drafter.source));
        setting.slots = slots.into();
    } else {
        receiver::provider_kind(variable).filter(|kind| !Role::NotifierProvider.has(kind))?;
        let opening = &mut setting.opening;
        read = Some(receiver::read_from_container(drafter, variable, opening));
        // A provider names its notifier near the start of its declaration.
        let definition = |name: Node<'a>| code.definition(name.source(), name.text());
        let watched = setting
            .hints
            .nodes
            .iter()
            .flat_map(|node| node.identifiers().filter_map(definition))
            .flat_map(|found| found.node().identifiers().take(6).filter_map(definition))
            .unique()
            .filter(|found| found.is_type())
            .find_map(|class| Some((class, receiver::provider_of(code, class)?)));
        if let Some((class, provider)) = watched {
            let notifier = receiver::notifier_of(&drafter.writer.declared(provider)?);
            setting.histories = histories(drafter, class, &notifier, &setting.hints);
        }
    }
    let callee = Callee {
        result: Some(Type::named("dynamic")),
        is_getter: read.is_some(),
        ..Callee::default()
    };
    let series = Series::new(name, "", Form::Call(callee), &setting.hints);
    let reduce = |given: &[_]| Expression::call(name, given, false).code;
    let call = |given: &[_]| read.clone().unwrap_or_else(|| reduce(given));
    let vetted = drafter.vet(variable);
    Some(vetted.and_then(|()| filled(drafter, series, setting, call)))
}

/// `series` with its cases. `call` spells the call for some arguments.
fn filled<'a>(
    drafter: &mut Drafter<'_, 'a>,
    mut series: Series,
    setting: Setting<'a>,
    call: impl Fn(&[Expression]) -> String,
) -> Drafted {
    let (hints, receiver) = (&setting.hints, setting.receiver.as_ref());
    let mut dimensions = receiver.map_or(Vec::new(), |own| own.dimensions.clone());
    let history_at = dimensions.len();
    dimensions.extend((!setting.histories.is_empty()).then_some(setting.histories));
    let arguments_at = dimensions.len();
    for slot in &setting.slots {
        let mut inputs = drafter.dimension(slot, hints)?;
        inputs.splice(1..1, receiver.and_then(|own| own.element_for(slot)));
        dimensions.push(inputs);
    }
    let callee = match &series.form {
        Form::Call(callee) => callee.clone(),
        _ => Callee::default(),
    };
    let changed = receiver.filter(|_| !callee.is_getter);
    let mutable = changed.filter(|own| own.is_mutable);
    let mut watched = mutable.map_or(Watched::new(), |own| own.watched.clone());
    let mut listening = Vec::new();
    if let Some(Receiver { variable, .. }) = changed.filter(|_| hints.mentions("notifyListeners")) {
        watched.insert("notifications".to_owned(), Aspect::Notifications);
        listening.push("var notifications = 0;".to_owned());
        listening.push(format!("{variable}.addListener(() => notifications++);"));
    }
    let is_stream = callee.result.is_some_and(|type_| type_.name() == "Stream");
    let budget = match is_stream || hints.mentions("delayed") {
        true => PROBES_THAT_WAIT,
        false => drafter.budget,
    };
    (series.dimensions, series.watched) = (dimensions, watched.clone());
    series.fill(budget, |inputs| {
        let made = receiver.map_or(Vec::new(), |own| own.statements(&inputs[..history_at]));
        let mut statements = [&setting.opening[..], &made].concat();
        for history in &inputs[history_at..arguments_at] {
            statements.extend(history.value.code.lines().map_into());
        }
        statements.extend_from_slice(&listening);
        let given = setting.slots.iter().zip(&inputs[arguments_at..]);
        let arguments = given.map(|(slot, input)| slot.argument(&input.value));
        let call =
            call(&arguments.collect_vec()) + if is_stream { ".take(3).toList()" } else { "" };
        statements.push(recorder::call(&call, watched.keys(), callee.settles));
        (statements, call)
    });
    Ok(vec![series])
}

fn form_of(function: Declaration<'_>, hints: &Hints<'_>) -> Form {
    let (body, written) = (function.function(), function.type_().map(Node::as_type));
    let is_async = body.is_some_and(|body| body.is_async());
    let name = written.as_ref().map(Type::name);
    let wrapper = name.filter(|name| matches!(*name, "Future" | "FutureOr" | "Stream"));
    let result = match (function.kind(), &written, wrapper) {
        (DeclarationKind::Constructor, ..) => function.owner().map(|own| Type::named(own.name())),
        (DeclarationKind::Setter, ..) => None,
        (_, Some(_), None | Some("Stream")) => written.clone(),
        (_, Some(future), _) if let [awaited, ..] = future.arguments() => Some(awaited.clone()),
        _ => body.and_then(|body| body.results().next().map(|_| Type::named("dynamic"))),
    };
    Form::Call(Callee {
        result: result.filter(|type_| type_.name() != "void"),
        is_future: wrapper.is_some() || (is_async && written.is_none()),
        is_getter: function.kind() == DeclarationKind::Getter,
        settles: is_async && name == Some("void"),
        throws: hints.descendants().filter_map(thrown).map_into().collect(),
    })
}

/// The type of what `node` throws on purpose.
fn thrown(node: Node<'_>) -> Option<&str> {
    match (node.kind(), node.as_call()) {
        (Kind::Throw, _) => node.calls().next()?.class_name(),
        (Kind::Assert, _) => Some("AssertionError"),
        (_, Some(call)) if call.name() == "parse" => Some("FormatException"),
        (_, Some(call)) if call.name().starts_with("check") => call.class_name(),
        _ => None,
    }
}
