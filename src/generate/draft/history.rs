//! What may have happened to an object before the call that is tested.

use itertools::Itertools;

use super::{drafter::Drafter, member, receiver::slot_for, series::SETTLE};
use crate::{
    probe::{Hints, Input, Merit, invocation},
    semantic::{Names, value::Slot},
    syntax::{
        Declaration,
        DeclarationKind::{Function, Setter},
        Node, Type,
    },
    words::counted,
};

const MAX_COMMANDS: usize = 5;
/// The names of methods and events that fill something or count it up, in lower case.
const GROWING: Names =
    Names("add* *add *added insert* *insert incre* push* *push put* *put append* *append");

/// A way to change the object.
struct Command {
    /// Such as "calling add".
    doing: String,
    /// Two calls with different arguments.
    calls: [String; 2],
}

/// Nothing first, then calls of the methods that change `target`.
pub fn histories<'a>(
    drafter: &mut Drafter<'_, 'a>,
    class: Declaration<'a>,
    target: &str,
    hints: &Hints<'a>,
) -> Vec<Input> {
    let mut histories = vec![Input::at_first()];
    let commands = commands(drafter, class, target);
    // The first command usually fills or counts up, and the others work on what it left.
    let Some((first, others)) = commands.split_first() else {
        return histories;
    };
    let (twice, doing_twice) = (first.calls.join("\n"), format!("{} twice", first.doing));
    let mut add = |merit, code, doing: &str| histories.push(Input::history(merit, code, doing));
    add(Merit::Spare, twice.clone(), &doing_twice);
    for Command { doing, calls } in &commands {
        add(Merit::Spare, calls[0].clone(), doing);
    }
    for Command { doing, calls } in others {
        let code = format!("{twice}\n{}", calls[0]);
        add(Merit::Spare, code, &format!("{doing_twice} and {doing}"));
    }
    let belows = hints.limits.iter().map(|limit| limit.below() as usize);
    let belows = belows.filter(|below| (1..=100).contains(below));
    let on_one_line = first.calls[0].replace('\n', " ");
    for below in belows.unique().take(2) {
        for (merit, times) in [(Merit::Below, below), (Merit::Above, below + 1)] {
            let code = match times {
                1 => first.calls[0].clone(),
                _ => format!("for (var i = 0; i < {times}; i++) {{ {on_one_line} }}"),
            };
            let doing = format!("{} {}", first.doing, counted(times, "time"));
            add(merit, code, &doing);
        }
    }
    histories
}

/// Those that make something grow come first, and setters last.
fn commands<'a>(
    drafter: &mut Drafter<'_, 'a>,
    class: Declaration<'a>,
    target: &str,
) -> Vec<Command> {
    let mut changers = member::all_of(drafter.code, class);
    changers.retain(|found| is_command(drafter, *found));
    let events = member::events(drafter.code, class);
    changers.extend(events.into_iter().map(|(event, _)| event));
    changers.sort_by_key(|found| (!grows(*found), found.kind() == Setter));
    let command = |found: Declaration<'a>| {
        let doing = match found.kind() {
            Function => format!("calling {}", found.name()),
            Setter => format!("setting {}", found.name()),
            _ => found.name().to_owned(),
        };
        let [one, other] = [0, 1].map(|seed| statements(drafter, target, found, seed));
        Some(Command {
            doing,
            calls: [one?, other?],
        })
    };
    let commands = changers.into_iter().filter_map(command);
    commands.take(MAX_COMMANDS).collect()
}

/// Those that call a method of `target`, or add an event to it.
fn statements<'a>(
    drafter: &mut Drafter<'_, 'a>,
    target: &str,
    found: Declaration<'a>,
    seed: usize,
) -> Option<String> {
    if found.is_type() {
        let mut slot = slot_for("event", found);
        slot.seed = seed;
        let event = drafter.maker().value(&slot)?;
        return Some(format!("{target}.add({});\n{SETTLE}", event.code));
    }
    let mut arguments = Vec::new();
    for mut slot in Slot::all_of(drafter.code, found) {
        slot.seed += seed;
        arguments.push(slot.argument(&drafter.maker().argument(&slot)?));
    }
    let is_future = found.type_().map(Node::type_name) == Some("Future");
    let wait = if is_future { "await " } else { "" };
    Some(format!("{wait}{};", invocation(target, found, &arguments)))
}

fn is_command<'a>(drafter: &Drafter<'_, 'a>, found: Declaration<'a>) -> bool {
    let (code, node, name) = (drafter.code, found.node(), found.name());
    let changes = || node.descendants().any(|part| part.assigned().is_some());
    matches!(found.kind(), Function | Setter)
        && name.starts_with(char::is_lowercase)
        && !(found.has_modifier("static") || member::is_hook(code, found) || name == "dispose")
        && !code.is_generated(node.source().path())
        && (found.type_().map(Node::as_type).is_none_or(is_void) || changes() || grows(found))
        && drafter.vet(found).is_ok()
}

/// Whether a result is nothing, now or in the future.
fn is_void(type_: Type) -> bool {
    type_.arguments().first().unwrap_or(&type_).name() == "void"
}

fn grows(changer: Declaration<'_>) -> bool {
    GROWING.has(&changer.name().to_lowercase())
}
