//! The taps and typing that a widget's code invites.

use itertools::Itertools;

use super::{Case, Drafter};
use crate::{
    generate::inputs::{Input, Role},
    semantic::{
        library::Role::{TextField, Toggle},
        value::{Slot, has_word, quoted, typical_text},
    },
    syntax::{Call, Field, Kind, Node, Type},
    wiring::widget,
};

const MAX_GESTURES: usize = 8;

#[derive(Clone)]
pub struct Gesture {
    /// Such as "tapping Save".
    pub name: String,
    /// One to a line.
    pub statements: String,
    /// What may be done before it.
    pub histories: Vec<Input>,
}

/// Something on the screen, and what to call it.
struct Control {
    finder: String,
    label: String,
}

impl Control {
    /// A probe that finds none or several ends there, and so yields no test.
    fn with(&self, statement: &str) -> String {
        format!(
            "if (!{}isUnique({})) return;\n{statement}",
            Case::PROBE,
            self.finder
        )
    }
}

impl<'a> Drafter<'_, 'a> {
    pub(super) fn gestures_in(&mut self, parts: &[Node<'a>]) -> Vec<Gesture> {
        let calls = parts
            .iter()
            .flat_map(|part| part.calls())
            .filter(|call| widget::constructed(*call).is_some());
        let (fields, others): (Vec<_>, Vec<_>) = calls.partition(|call| TextField.has(call.name()));
        let is_tappable = |call: &Call<'_>| {
            call.named("onPressed")
                .or(call.named("onTap"))
                .is_some_and(|handler| !handler.is(Kind::Null))
                || Toggle.has(call.name())
        };
        let buttons = others
            .into_iter()
            .filter(is_tappable)
            .filter_map(|call| self.control(call));
        let tap = |control: Control| Gesture {
            name: format!("tapping {}", control.label),
            statements: control.with(&format!(
                "await tester.tap({});\nawait settle(tester);",
                control.finder
            )),
            histories: Vec::new(),
        };
        let taps = buttons
            .unique_by(|control| control.finder.clone())
            .take(MAX_GESTURES)
            .map(tap)
            .collect_vec();

        let (mut typings, mut fillings) = (Vec::new(), [Vec::new(), Vec::new()]);
        for call in fields.into_iter().take(MAX_GESTURES) {
            let Some(field) = self.control(call) else {
                continue;
            };
            let is_numeric = call.named("keyboardType").is_some_and(|kind| {
                kind.identifiers()
                    .any(|name| has_word(name.text(), "number"))
            });
            let slot = Slot::new(
                &field.label.replace(['"', '\''], ""),
                Type::named("String"),
                self.source,
            );
            let typical = typical_text(&slot, "");
            let text = quoted(if is_numeric { "42" } else { &typical });
            let enter = |text: &str| {
                field.with(&format!(
                    "await tester.enterText({}, {text});",
                    field.finder
                ))
            };
            fillings[0].push(enter(&text));
            fillings[1].push(enter("'x'"));
            let submits = call
                .named("onSubmitted")
                .or(call.named("onFieldSubmitted"))
                .is_some();
            let done = if submits {
                "\nawait tester.testTextInput.receiveAction(TextInputAction.done);"
            } else {
                ""
            };
            typings.push(Gesture {
                name: format!(
                    "{} {}",
                    if submits { "submitting" } else { "typing in" },
                    field.label
                ),
                statements: format!("{}{done}\nawait settle(tester);", enter(&text)),
                histories: Vec::new(),
            });
        }
        let history = |code, says: &str| Input::history(Role::Spare, code, says);
        let filled = fillings
            .iter()
            .zip(["typing", "typing one letter"])
            .filter(|(all, _)| !all.is_empty());
        let filled =
            filled.map(|(all, says)| history(all.join("\n") + "\nawait settle(tester);", says));
        let tapped = taps
            .iter()
            .map(|tap| history(tap.statements.clone(), &tap.name));
        let histories = filled.chain(tapped).collect_vec();
        taps.iter()
            .map(|tap| Gesture {
                histories: histories.clone(),
                ..tap.clone()
            })
            .chain(typings)
            .collect()
    }

    fn control(&mut self, call: Call<'a>) -> Option<Control> {
        let class = widget::constructed(call)?;
        let own = call
            .arguments()
            .filter(|argument| !argument.label.is_some_and(|label| label.starts_with("on")));
        let inside = own
            .flat_map(|argument| {
                argument
                    .value
                    .descendants_entering(|node| !node.is(Kind::Closure))
            })
            .collect_vec();
        let calls = || inside.iter().filter_map(|node| node.as_call());
        let text = calls()
            .filter(|call| call.name() == "Text")
            .find_map(|call| call.positional(0)?.string_value());
        let hint = || {
            calls().find_map(|call| {
                call.named("labelText")
                    .or(call.named("hintText"))?
                    .string_value()
            })
        };
        let icon = inside.iter().find(|node| is_icon(**node));
        let tooltip = call.named("tooltip").and_then(Node::string_value);
        let named = |finder: String, label: &str| {
            Some(Control {
                finder,
                label: format!("\"{label}\""),
            })
        };
        let key = key_finder(call);
        // A page's title often repeats its button's text.
        let is_button =
            class.ends_with("Button") && call.name() == class && !class.starts_with('_');
        let control = match (TextField.has(class), tooltip, text.or_else(hint), icon) {
            (true, _, Some(label), _) => named(
                format!("find.widgetWithText({class}, {})", quoted(&label)),
                &label,
            ),
            (false, _, Some(text), _) if is_button && key.is_none() => {
                let class = self.writer.type_name(class)?;
                named(
                    format!("find.widgetWithText({class}, {})", quoted(&text)),
                    &text,
                )
            }
            (false, _, Some(text), _) => named(format!("find.text({})", quoted(&text)), &text),
            (false, Some(tooltip), ..) => {
                named(format!("find.byTooltip({})", quoted(&tooltip)), &tooltip)
            }
            (false, .., Some(icon)) => {
                let label = format!("the {} icon", icon.field(Field::Property)?.text());
                Some(Control {
                    finder: format!("find.byIcon({})", icon.text()),
                    label,
                })
            }
            _ => Some(Control {
                finder: format!("find.byType({})", self.writer.type_name(class)?),
                label: format!("the {class}"),
            }),
        }?;
        let finder = key.unwrap_or(control.finder);
        Some(Control { finder, ..control })
    }
}

pub fn key_finder(call: Call<'_>) -> Option<String> {
    let key = call
        .named("key")?
        .as_call()
        .filter(|key| matches!(key.name(), "Key" | "ValueKey"))?;
    Some(format!(
        "find.byKey(const Key({}))",
        quoted(&key.positional(0)?.string_value()?)
    ))
}

/// Such as `Icons.add` or `Icons.adaptive.share`.
pub fn is_icon(node: Node<'_>) -> bool {
    node.text() != "Icons.adaptive"
        && node
            .field(Field::Object)
            .is_some_and(|object| matches!(object.text(), "Icons" | "Icons.adaptive"))
}
