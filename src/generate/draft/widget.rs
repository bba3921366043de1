//! Probes for widgets: what they show, and what gestures change.

use itertools::Itertools;

use super::{
    drafter::{Drafted, Drafter},
    gestures,
    series::{Aspect, Form, Series, Watched},
};
use crate::{
    generate::account::SkipKind,
    probe::{Input, recorder::look},
    project::Codebase,
    semantic::{
        Gestures,
        library::{self, MATERIAL, Role},
        value::{Constructor, Expression, Slot},
    },
    syntax::{Call, Declaration, Kind, Node, Shape},
    wiring::{self, widget},
};

const PROBES_PER_WIDGET: usize = 14;
const PROBES_PER_GESTURE: usize = 6;

pub fn draft<'a>(drafter: &mut Drafter<'_, 'a>, class: Declaration<'a>) -> Drafted {
    if class.is_abstract() {
        return Err(SkipKind::Indirect.because("it is abstract"));
    }
    if let Some(hazard) = drafter.safety.of_declaration(class, Gestures::None).hazard {
        return Err(SkipKind::Unsafe.because(hazard));
    }
    let (code, parts) = (drafter.code, parts_of(drafter.code, class));
    let calls = parts.iter().flat_map(|part| part.calls()).collect_vec();
    let hints = drafter.hints(&parts);
    let constructors = Constructor::all_of(&mut drafter.writer, class, None);
    let Some(constructor) = constructors.first() else {
        return Err(SkipKind::NoInput.because("it has no public constructor"));
    };
    let form = Form::Show {
        steady: steady_texts(&parts),
        is_chancy: false,
    };
    let mut shown = Series::new(class.name(), "", form, &hints);
    for slot in &constructor.slots {
        shown.dimensions.push(drafter.dimension(slot, &hints)?);
    }
    let surroundings = drafter.surroundings(&wiring::needs_of(code, class))?;
    let pumps_app = !calls.iter().copied().any(widget::is_app);
    let function = if pumps_app { "pumpApp" } else { "pumpRoot" };
    let (open, close) = parent_for(drafter, &parts).unwrap_or_default();
    let scopes = match surroundings.scopes.as_slice() {
        [] => String::new(),
        scopes => format!(", scopes: [{}]", scopes.join(", ")),
    };
    let pumping = |widget: Expression| {
        let pump = format!(
            "await {function}(tester, {open}{}{close}{scopes});",
            widget.code
        );
        [&surroundings.registrations[..], &[pump]].concat()
    };
    let mut watched = watched_in(drafter, &parts, &calls);
    (shown.watched, shown.pumps_app) = (watched.clone(), pumps_app);
    shown.fill(PROBES_PER_WIDGET, |inputs| {
        let mut statements = pumping(constructor.with(inputs.iter().map(|input| &input.value)));
        statements.push(look("after", watched.keys()));
        (statements, String::new())
    });

    let (mut opening, mut values) = (Vec::new(), Vec::new());
    for (slot, inputs) in constructor.slots.iter().zip(&shown.dimensions) {
        let calls = format!("{}Calls", slot.name);
        let Some((declaration, listener)) = listener(code, slot, &calls) else {
            values.push(inputs[0].value.clone());
            continue;
        };
        opening.push(declaration);
        values.push(Expression::computed(listener));
        watched.insert(calls, Aspect::Calls(slot.name.clone()));
    }
    opening.extend(pumping(constructor.with(&values)));
    let mut all = vec![shown];
    for gesture in gestures::on(drafter, &calls) {
        let mut series = Series::new(class.name(), &gesture.name, Form::Gesture, &hints);
        let histories = [Input::at_first()].into_iter().chain(gesture.histories);
        series.dimensions = vec![histories.take(PROBES_PER_GESTURE).collect()];
        (series.watched, series.pumps_app) = (watched.clone(), pumps_app);
        series.fill(PROBES_PER_GESTURE, |history| {
            let mut statements = opening.clone();
            statements.extend(history[0].value.code.lines().map_into());
            statements.push(look("before", watched.keys()));
            statements.extend(gesture.statements.lines().map_into());
            statements.push(look("after", watched.keys()));
            (statements, String::new())
        });
        all.push(series);
    }
    Ok(all)
}

/// The widget's classes, and those of the private widgets that only it can show.
fn parts_of<'a>(code: &'a Codebase, class: Declaration<'a>) -> Vec<Node<'a>> {
    let (mut parts, mut next) = (widget::parts(code, class), 0);
    while let Some(part) = parts.get(next) {
        let shown = part.calls().filter_map(|call| widget::class_of(code, call));
        let private = shown.filter(|class| class.is_private());
        let inner = private.flat_map(|class| widget::parts(code, class));
        let new = inner.filter(|part| !parts.contains(part));
        parts.extend(new.unique().collect_vec());
        next += 1;
    }
    parts
}

/// The code before and after a widget that builds something which needs a certain parent.
fn parent_for(drafter: &mut Drafter<'_, '_>, parts: &[Node<'_>]) -> Option<(String, &'static str)> {
    let classes = parts.iter().take(2).flat_map(|part| part.declared());
    let builds = classes.filter_map(|class| class.member("build")?.function());
    let mut results = builds.flat_map(|build| build.results());
    let root = results.find_map(|result| result.as_call()?.class_name())?;
    let parent = |role| match role {
        Role::ChildOf(parent, label) => Some((parent, label)),
        _ => None,
    };
    let (parent, label) = library::details(root, parent).next()?;
    let parent = drafter.writer.name(parent, MATERIAL);
    Some((format!("{parent}({label}: ["), "])"))
}

/// Finders and properties to read, beside the texts that the probe finds by itself.
fn watched_in<'a>(
    drafter: &mut Drafter<'_, 'a>,
    parts: &[Node<'a>],
    calls: &[Call<'a>],
) -> Watched {
    let (writer, mut watched) = (&mut drafter.writer, Watched::new());
    for key in calls.iter().copied().filter_map(gestures::key_of).take(6) {
        let aspect = Aspect::Widgets(format!("\"{key}\""));
        watched.insert(gestures::key_finder(&key), aspect);
    }
    for &call in calls {
        let own = widget::class_of(writer.code, call).and_then(|own| writer.declared(own));
        let counted = widget::constructed(call).filter(|name| Role::Counted.has(name));
        let Some(name) = own.or_else(|| Some(writer.name(counted?, MATERIAL))) else {
            continue;
        };
        let by_type = format!("find.byType({name})");
        watched.insert(by_type.clone(), Aspect::Widgets(name.clone()));
        let finder = gestures::key_of(call).map_or(by_type, |key| gestures::key_finder(&key));
        let (property, aspect) = match (counted, call.named("onPressed").map(Node::kind)) {
            (Some(class), _) if Role::Valued.has(class) => {
                ("value", Aspect::Property("the value".to_owned()))
            }
            (Some(_), Some(Kind::Conditional)) => ("onPressed != null", Aspect::Enabled),
            _ => continue,
        };
        let reading = format!("tester.widget<{name}>({finder}).{property}");
        watched.insert(reading, aspect);
    }
    let nodes = parts.iter().flat_map(|part| part.descendants());
    let icons = nodes.filter(|node| gestures::is_icon(*node));
    for icon in icons.map(Node::text).unique().take(8) {
        watched.insert(format!("find.byIcon({icon})"), Aspect::Widgets(icon.into()));
    }
    for name in Role::TextField.all().chain(["Key", "Icons"]) {
        writer.name(name, MATERIAL);
    }
    watched
}

/// For a callback that returns nothing: the declaration of the variable `calls`, and a callback that fills it.
fn listener<'a>(code: &'a Codebase, slot: &Slot<'a>, calls: &str) -> Option<(String, String)> {
    let Shape::Function(result, parameters) = slot.unaliased(code).type_.shape else {
        return None;
    };
    match (result.name(), parameters.len()) {
        ("void" | "dynamic", 0) => Some((format!("var {calls} = 0;"), format!("() => {calls}++"))),
        ("void" | "dynamic", 1) => Some((
            format!("final {calls} = <Object?>[];"),
            format!("{calls}.add"),
        )),
        _ => None,
    }
}

/// The literal texts of a `build` that has no branch above them.
fn steady_texts(parts: &[Node<'_>]) -> Vec<String> {
    let steady = |call: Call<'_>| {
        use Kind::{Closure, Conditional, If, Loop, Switch};
        let (text, member) = (
            gestures::literal_text(call)?,
            call.node().enclosing_declaration()?,
        );
        let mut around = call.node().ancestors().map(Node::kind);
        let is_steady = member.name() == "build"
            && member.function()?.results().count() == 1
            && !around.any(|kind| matches!(kind, If | Conditional | Switch | Loop | Closure));
        is_steady.then_some(text)
    };
    let calls = parts.iter().take(2).flat_map(|part| part.calls());
    calls.filter_map(steady).collect()
}
