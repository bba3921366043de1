//! The taps and typing that a widget's code invites.

use itertools::Itertools;

use super::drafter::Drafter;
use crate::{
    probe::{Input, Merit, recorder},
    semantic::{
        library::Role,
        value::{Slot, has_word, quoted, typical_text},
    },
    syntax::{Call, Field, Kind, Node, Type},
    wiring::widget,
};

const MAX_GESTURES: usize = 8;
const SETTLE: &str = "await settle(tester);";

pub struct Gesture {
    /// Such as "tapping Save".
    pub name: String,
    /// One to a line.
    pub statements: String,
    /// What may be done before it.
    pub histories: Vec<Input>,
}

impl Gesture {
    fn new(name: String, statements: &str) -> Self {
        Self {
            name,
            statements: format!("{statements}\n{SETTLE}"),
            histories: Vec::new(),
        }
    }
}

/// Something on the screen, and what to call it.
struct Control {
    finder: String,
    label: String,
}

impl Control {
    /// The statements that use a method of the tester on it, with the `rest` of the arguments.
    fn given(&self, method: &str, rest: &str) -> String {
        let (check, finder) = (recorder::require_one(&self.finder), &self.finder);
        format!("{check}\nawait tester.{method}({finder}{rest});")
    }
}

/// The gestures on what `calls` construct.
pub fn on<'a>(drafter: &mut Drafter<'_, 'a>, calls: &[Call<'a>]) -> Vec<Gesture> {
    let widgets = calls
        .iter()
        .filter(|call| widget::constructed(**call).is_some());
    let (fields, others): (Vec<Call<'a>>, _) =
        widgets.partition(|call| Role::TextField.has(call.name()));
    let is_tappable = |call: &Call<'_>| {
        let handler = call.named("onPressed").or(call.named("onTap"));
        handler.is_some_and(|handler| !handler.is(Kind::Null)) || Role::Toggle.has(call.name())
    };
    let mut taps = others
        .into_iter()
        .filter(is_tappable)
        .filter_map(|call| control(drafter, call))
        .unique_by(|button| button.finder.clone())
        .take(MAX_GESTURES)
        .map(|button| {
            Gesture::new(
                format!("tapping {}", button.label),
                &button.given("tap", ""),
            )
        })
        .collect_vec();

    let (mut typings, mut filled, mut barely_filled) = (Vec::new(), String::new(), String::new());
    for call in fields.into_iter().take(MAX_GESTURES) {
        let Some(field) = control(drafter, call) else {
            continue;
        };
        let mut keyboard = call
            .named("keyboardType")
            .into_iter()
            .flat_map(Node::identifiers);
        let is_numeric = keyboard.any(|name| has_word(name.text(), "number"));
        let name = field.label.replace(['"', '\''], "");
        let typical = typical_text(&Slot::new(&name, Type::named("String"), drafter.source), "");
        let enter = |text: &str| field.given("enterText", &format!(", {}", quoted(text)));
        let mut typing = enter(if is_numeric { "42" } else { &typical });
        filled += &format!("{typing}\n");
        barely_filled += &format!("{}\n", enter("x"));
        let handler = call.named("onSubmitted").or(call.named("onFieldSubmitted"));
        if handler.is_some() {
            typing += "\nawait tester.testTextInput.receiveAction(TextInputAction.done);";
        }
        let verb = handler.map_or("typing in", |_| "submitting");
        typings.push(Gesture::new(format!("{verb} {}", field.label), &typing));
    }
    let history = |code, doing: &str| Input::history(Merit::Spare, code, doing);
    let mut histories = Vec::new();
    if !typings.is_empty() {
        histories.push(history(filled + SETTLE, "typing"));
        histories.push(history(barely_filled + SETTLE, "typing one letter"));
    }
    for tap in &taps {
        histories.push(history(tap.statements.clone(), &tap.name));
    }
    for tap in &mut taps {
        tap.histories.clone_from(&histories);
    }
    taps.into_iter().chain(typings).collect()
}

fn control<'a>(drafter: &mut Drafter<'_, 'a>, call: Call<'a>) -> Option<Control> {
    let class = widget::constructed(call)?;
    let is_handler = |label: &str| label.starts_with("on");
    let shown = call
        .arguments()
        .filter(|given| !given.label.is_some_and(is_handler));
    let is_eager = |node: Node<'_>| !node.is(Kind::Closure);
    let inside = shown.flat_map(|given| given.value.descendants_entering(is_eager));
    let inside = inside.collect_vec();
    let calls = || inside.iter().filter_map(|node| node.as_call());
    let hint = |call: Call<'a>| call.named("labelText").or(call.named("hintText"));
    let hint = || calls().filter_map(hint).find_map(Node::string_value);
    let text = calls().find_map(literal_text).or_else(hint);
    let icon = inside.iter().find(|node| is_icon(**node));
    let tooltip = call.named("tooltip").and_then(Node::string_value);
    let by_text = |start: &str, text: &str| {
        (
            format!("find.{start}{})", quoted(text)),
            format!("\"{text}\""),
        )
    };
    let key = key_of(call);
    // A page's title often repeats its button's text.
    let is_button = class.ends_with("Button") && call.name() == class && !class.starts_with('_');
    let (finder, label) = match (Role::TextField.has(class), tooltip, text, icon) {
        (true, _, Some(text), _) => by_text(&format!("widgetWithText({class}, "), &text),
        (false, _, Some(text), _) if is_button && key.is_none() => {
            let class = drafter.writer.type_name(class)?;
            by_text(&format!("widgetWithText({class}, "), &text)
        }
        (false, _, Some(text), _) => by_text("text(", &text),
        (false, Some(tooltip), ..) => by_text("byTooltip(", &tooltip),
        (false, .., Some(icon)) => {
            let label = format!("the {} icon", icon.field(Field::Property)?.text());
            (format!("find.byIcon({})", icon.text()), label)
        }
        _ => {
            let name = drafter.writer.type_name(class)?;
            (format!("find.byType({name})"), format!("the {class}"))
        }
    };
    let finder = key.as_deref().map_or(finder, key_finder);
    Some(Control { finder, label })
}

/// What `Text('…')` shows.
pub fn literal_text(call: Call<'_>) -> Option<String> {
    (call.name() == "Text").then(|| call.positional(0)?.string_value())?
}

/// The literal string in a widget's key.
pub fn key_of(widget: Call<'_>) -> Option<String> {
    let key = widget.named("key")?.as_call()?;
    let string = key.positional(0)?.string_value();
    string.filter(|_| Role::StringKey.has(key.name()))
}

pub fn key_finder(key: &str) -> String {
    format!("find.byKey(const Key({}))", quoted(key))
}

/// Such as `Icons.add` or `Icons.adaptive.share`.
pub fn is_icon(node: Node<'_>) -> bool {
    let is_set = |node: Node<'_>| matches!(node.text(), "Icons" | "Icons.adaptive");
    !is_set(node) && node.field(Field::Object).is_some_and(is_set)
}
