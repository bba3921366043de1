//! What may have happened to an object before the call that is tested.

use itertools::Itertools;

use super::{Drafter, is_hook, unit::invocation};
use crate::{
    generate::inputs::{Hints, Input, Role},
    project::Codebase,
    semantic::value::Slot,
    syntax::{Declaration, DeclarationKind, Node, Type},
    words::counted,
};

const MAX_COMMANDS: usize = 5;
/// How the names of methods and events that fill something or count it up tend to start or end.
const GROWING: [&str; 7] = ["add", "added", "insert", "incre", "push", "put", "append"];
pub const SETTLE: &str = "await Future<void>.delayed(Duration.zero);";

/// A way to change the object.
struct Command {
    /// Such as "calling add".
    doing: String,
    /// Two calls with different arguments.
    calls: [String; 2],
}

impl<'a> Drafter<'_, 'a> {
    /// Nothing first, then calls of the methods that change `target`.
    pub(super) fn histories(
        &mut self,
        class: Declaration<'a>,
        target: &str,
        hints: &Hints<'a>,
    ) -> Vec<Input> {
        let mut histories = vec![Input::at_first()];
        let commands = self.commands(class, target);
        // The first command usually fills or counts up, and the others work on what it left.
        let Some((first, others)) = commands.split_first() else {
            return histories;
        };
        let (twice, doing_twice) = (first.calls.join("\n"), format!("{} twice", first.doing));
        let mut add = |role, code, doing: &str| histories.push(Input::history(role, code, doing));
        add(Role::Spare, twice.clone(), &doing_twice);
        for Command { doing, calls } in &commands {
            add(Role::Spare, calls[0].clone(), doing);
        }
        for Command { doing, calls } in others {
            let code = format!("{twice}\n{}", calls[0]);
            add(Role::Spare, code, &format!("{doing_twice} and {doing}"));
        }
        let belows = hints
            .limits
            .iter()
            .map(|limit| (limit.value - f64::from(limit.turns_below)) as usize);
        for below in belows
            .filter(|below| (1..=100).contains(below))
            .unique()
            .take(2)
        {
            for (role, times) in [(Role::Below, below), (Role::Above, below + 1)] {
                let code = match times {
                    1 => first.calls[0].clone(),
                    _ => format!(
                        "for (var i = 0; i < {times}; i++) {{ {} }}",
                        first.calls[0].replace('\n', " ")
                    ),
                };
                let doing = format!("{} {}", first.doing, counted(times, "time"));
                add(role, code, &doing);
            }
        }
        histories
    }

    fn commands(&mut self, class: Declaration<'a>, target: &str) -> Vec<Command> {
        let code = self.code;
        let is_command = |member: &Declaration<'a>| {
            let changes = || {
                member
                    .node()
                    .descendants()
                    .any(|node| node.assigned().is_some())
            };
            matches!(
                member.kind(),
                DeclarationKind::Function | DeclarationKind::Setter
            ) && member.name().starts_with(char::is_lowercase)
                && !(member.has_modifier("static")
                    || is_hook(code, *member)
                    || member.name() == "dispose")
                && (member
                    .type_()
                    .is_none_or(|written| is_void(&written.as_type()))
                    || changes()
                    || grows(member.name()))
                && self.vet(*member).is_ok()
        };
        let members = code
            .lineage(class)
            .into_iter()
            .flat_map(Declaration::members);
        let methods = members
            .filter(|member| !code.is_generated(member.node().source().path()))
            .filter(is_command)
            .collect_vec();
        let mut commands = Vec::new();
        let mut add = |doing: String, [one, other]: [Option<String>; 2]| {
            commands.extend(one.zip(other).map(|calls| Command {
                doing,
                calls: calls.into(),
            }));
        };
        for method in methods {
            let wait = if method
                .type_()
                .is_some_and(|written| written.type_name() == "Future")
            {
                "await "
            } else {
                ""
            };
            let call = |seed| {
                let mut value = |mut slot: Slot<'a>| {
                    slot.seed += seed;
                    Some(slot.argument(&self.maker().argument(&slot)?))
                };
                let arguments: Vec<_> = Slot::all_of(code, method)
                    .into_iter()
                    .map(&mut value)
                    .collect::<Option<_>>()?;
                Some(format!("{wait}{};", invocation(target, method, &arguments)))
            };
            let verb = if method.kind() == DeclarationKind::Setter {
                "setting"
            } else {
                "calling"
            };
            add(format!("{verb} {}", method.name()), [0, 1].map(call));
        }
        for (event, _) in events(code, class) {
            let call = |seed| {
                let slot = Slot {
                    seed,
                    ..Slot::new("event", Type::named(event.name()), event.node().source())
                };
                Some(format!(
                    "{target}.add({});\n{SETTLE}",
                    self.maker().value(&slot)?.code
                ))
            };
            add(event.name().to_owned(), [0, 1].map(call));
        }
        commands.sort_by_key(|command| {
            (
                !grows(command.doing.rsplit(' ').next().unwrap_or_default()),
                command.doing.starts_with("setting"),
            )
        });
        commands.truncate(MAX_COMMANDS);
        commands
    }
}

/// Whether a result is nothing, now or in the future.
fn is_void(type_: &Type) -> bool {
    type_.arguments().first().unwrap_or(type_).name() == "void"
}

fn grows(name: &str) -> bool {
    let name = name.to_lowercase();
    GROWING
        .iter()
        .any(|word| name.starts_with(word) || name.ends_with(word))
}

/// The events that a bloc handles, each with its handler.
pub fn events<'a>(code: &'a Codebase, class: Declaration<'a>) -> Vec<(Declaration<'a>, Node<'a>)> {
    let constructors = class
        .members()
        .filter(|member| member.kind() == DeclarationKind::Constructor);
    let registrations = constructors
        .flat_map(|constructor| constructor.node().calls())
        .filter(|call| call.name() == "on");
    let handled = registrations.filter_map(|call| {
        let event = code.definition(class.node().source(), call.types().first()?.name())?;
        let handler = call.positional(0)?;
        (!event.is_private()).then(|| {
            (
                event,
                class
                    .member(handler.text())
                    .map_or(handler, Declaration::node),
            )
        })
    });
    handled.unique_by(|(event, _)| *event).collect()
}
