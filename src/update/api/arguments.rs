//! Giving a call the arguments that its callee takes now.

use itertools::Itertools;

use super::{
    follower::{Follower, Moved, is_callable, title},
    resolver::COPY_WITH,
    usage::Usage,
};
use crate::{
    patch::Edit,
    repair::edit::wrap::{constant_around, gap},
    semantic::{
        mocking::is_argument_matcher,
        value::{Slot, quoted},
    },
    syntax::{Argument, Call, Declaration, DeclarationKind, Kind, Node, Parameter, Shape, Type},
    update::supply::{self, double::is_collaborator},
};

/// An argument of the new call.
struct Item<'a> {
    parameter: Parameter<'a>,
    value: String,
    /// The argument that it is made from.
    source: Option<Node<'a>>,
}

/// A value that the old call passed and the new one has no parameter for.
#[derive(Clone)]
pub struct Dropped<'a> {
    pub name: &'a str,
    pub type_: Option<Type>,
    pub value: Node<'a>,
}

impl<'a> Follower<'a> {
    /// `object` was the receiver, and may be an argument now.
    pub fn follow_arguments(&mut self, moved: Moved<'a>, object: Option<Node<'a>>) -> Option<()> {
        let (Moved { usage, new, .. }, call) = (moved, moved.usage.call?);
        let suits_new = usage.bind(&parameters_for(usage, new)).is_some();
        if suits_new && usage.name.text() == new.name() && !self.is_as_at_base(usage, 0) {
            return Some(());
        }
        let Some(items) = self.items(moved, object) else {
            return suits_new.then_some(());
        };
        let before = self.editor.text(call.argument_list());
        self.write_arguments(call, items);
        if self.editor.text(call.argument_list()) != before {
            let name = title(new);
            self.tell(
                format!("`{name}` takes other parameters now."),
                format!("Update the arguments of {name}"),
            );
        }
        Some(())
    }

    /// The arguments for a use that was no call.
    pub fn first_arguments(
        &mut self,
        moved: Moved<'a>,
        object: Option<Node<'a>>,
    ) -> Option<String> {
        Some(self.items(moved, object)?.iter().map(Item::text).join(", "))
    }

    pub fn dropped_by(&self, Moved { usage, old, new }: Moved<'a>) -> Vec<Dropped<'a>> {
        let Some(given) = usage.call.and(usage.bind(&parameters_for(usage, old))) else {
            return Vec::new();
        };
        let removed = self.api.parameters(old, new).removed;
        let dropped = given
            .into_iter()
            .filter(|(parameter, _)| removed.iter().any(|other| other.node == parameter.node));
        let described = |(parameter, argument): (Parameter<'a>, Argument<'a>)| Dropped {
            name: parameter.label(),
            type_: self.old_type(old, &parameter),
            value: argument.value,
        };
        dropped.map(described).collect()
    }

    /// A new object of `class`, made from `values` of the same names, and otherwise from new ones.
    pub fn construct(
        &mut self,
        moved: Moved<'a>,
        class: Declaration<'a>,
        values: &[Dropped<'a>],
    ) -> Option<String> {
        let mut name = self
            .writer
            .declared(class)
            .filter(|_| class.is(DeclarationKind::Class) && !class.is_abstract())?;
        let Some(constructors) = self.outdated.code.constructors(class) else {
            return Some(format!("{name}()"));
        };
        let (constructor, mut items) = (*constructors.first()?, Vec::new());
        for parameter in constructor.parameters() {
            let value = match values.iter().find(|value| value.name == parameter.label()) {
                Some(given) => self.passed(
                    given.value,
                    given.type_.as_ref(),
                    &self.slot(constructor, &parameter),
                    given.name,
                ),
                None if parameter.is_required => {
                    self.supplied(moved.usage.call?, constructor, &parameter)?
                }
                None => continue,
            };
            items.push(Item {
                parameter,
                value,
                source: None,
            });
        }
        if !constructor.is_unnamed_constructor() {
            name = format!("{name}.{}", constructor.name());
        }
        let is_constant = constructor.has_modifier("const")
            && values.len() == items.len()
            && values.iter().all(|given| is_literal(given.value));
        let keyword = if is_constant {
            const_keyword(
                values
                    .first()
                    .map_or(moved.usage.whole, |given| given.value),
            )
        } else {
            ""
        };
        Some(format!(
            "{keyword}{name}({})",
            items.iter().map(Item::text).join(", ")
        ))
    }

    /// The type that a parameter had, in today's names.
    pub fn old_type(&self, old: Declaration<'a>, parameter: &Parameter<'a>) -> Option<Type> {
        let (type_, file) = self.outdated.base.parameter_type(old, parameter)?;
        Some(
            self.api.renamed_type(
                &Slot::new("", type_, file)
                    .unaliased(self.outdated.base)
                    .type_,
            ),
        )
    }

    pub fn slot(&self, callee: Declaration<'a>, parameter: &Parameter<'a>) -> Slot<'a> {
        let code = self.outdated.code;
        let (type_, file) = code
            .parameter_type(callee, parameter)
            .unwrap_or((Type::named("dynamic"), self.file));
        Slot::new(parameter.label(), type_, file).unaliased(code)
    }

    /// The new arguments in the order of their parameters, unless a required one cannot be had.
    fn items(&mut self, moved: Moved<'a>, object: Option<Node<'a>>) -> Option<Vec<Item<'a>>> {
        let Moved { usage, old, new } = moved;
        let given = usage.bind(&parameters_for(usage, old))?;
        let kept = self.api.parameters(old, new).kept;
        let mut items = Vec::new();
        let mut skipped: Vec<Parameter<'a>> = Vec::new();
        for parameter in parameters_for(usage, new) {
            let was = kept
                .iter()
                .find(|(_, is)| is.node == parameter.node)
                .map(|(was, _)| was);
            let argument =
                was.and_then(|was| given.iter().find(|(other, _)| other.node == was.node));
            let value = match (argument, was) {
                (Some((was, argument)), _) => {
                    self.kept_value(moved, was, &parameter, argument.value)
                }
                (None, Some(was)) => parameter
                    .is_required
                    .then(|| self.former_default(was, &self.slot(new, &parameter)))
                    .flatten(),
                (None, None) => self.found_value(moved, &parameter, object),
            };
            let value = match value {
                Some(value) => value,
                None if parameter.is_required => self.supplied(usage.call?, new, &parameter)?,
                None => {
                    skipped.extend((!parameter.is_named).then_some(parameter));
                    continue;
                }
            };
            for before in skipped.drain(..) {
                let value = self.former_default(&before, &self.slot(new, &before))?;
                items.push(Item {
                    parameter: before,
                    value,
                    source: None,
                });
            }
            items.push(Item {
                parameter,
                value,
                source: argument.map(|(_, argument)| argument.node),
            });
        }
        Some(items)
    }

    /// `None` if the parameter no longer takes that value.
    fn kept_value(
        &mut self,
        moved: Moved<'a>,
        was: &Parameter<'a>,
        is: &Parameter<'a>,
        value: Node<'a>,
    ) -> Option<String> {
        let (from, to) = (self.old_type(moved.old, was), self.slot(moved.new, is));
        let has_new_type = from
            .as_ref()
            .is_some_and(|from| from.shape != to.type_.shape);
        if is_argument_matcher(value) {
            let has_new_label =
                was.is_named != is.is_named || is.is_named && was.label() != is.label();
            return Some(if has_new_label {
                self.matcher_for(value, is)
            } else {
                self.editor.text(value)
            });
        }
        if value.is(Kind::Null) {
            let was_nullable = from.is_some_and(|from| from.is_nullable);
            return (to.type_.is_nullable || !was_nullable || to.type_.name() == "dynamic")
                .then(|| "null".to_owned());
        }
        if let Some(from) = from.filter(|_| has_new_type) {
            let hint = format!("{} {}", was.label(), moved.old.name());
            let converted = self
                .argument_by_example(moved, is, false)
                .or_else(|| self.converted(value, &from, &to, &hint));
            // Anything else is the test's own data, which a made-up value cannot replace.
            let is_replaceable =
                || is_literal(value) || is_collaborator(self.outdated.code, self.file, &to);
            if converted.is_some() || self.resolver.has_wrong_type(value) && is_replaceable() {
                return converted;
            }
        }
        Some(self.editor.text(value))
    }

    /// What a parameter was when it was left out.
    fn former_default(&mut self, parameter: &Parameter<'a>, slot: &Slot<'a>) -> Option<String> {
        let Some(default) = parameter.default_value() else {
            return slot.type_.is_nullable.then(|| "null".to_owned());
        };
        let is_public = |name: Node<'_>| name.is_capitalised() && !name.text().starts_with('_');
        default
            .bare_names()
            .all(is_public)
            .then(|| default.text().to_owned())
    }

    /// A value for a new parameter that the test already has, in another place or form.
    fn found_value(
        &mut self,
        moved: Moved<'a>,
        parameter: &Parameter<'a>,
        object: Option<Node<'a>>,
    ) -> Option<String> {
        let (slot, dropped) = (self.slot(moved.new, parameter), self.dropped_by(moved));
        let is_for_object = |owner: Declaration<'_>| {
            let extended = owner
                .supertypes()
                .next()
                .filter(|_| owner.is(DeclarationKind::Extension));
            self.api
                .renamed_type(&extended.map_or(Type::named(owner.name()), Node::as_type))
                .name()
                == slot.type_.name()
        };
        if let Some(object) = object.filter(|_| moved.old.owner().is_some_and(is_for_object)) {
            return Some(self.editor.text(object));
        }
        if dropped.iter().any(|given| is_argument_matcher(given.value)) {
            return None;
        }
        let by_example = self.argument_by_example(moved, parameter, true);
        let gathered = by_example.or_else(|| self.gathered(moved, &slot, &dropped));
        let taken_out =
            gathered.or_else(|| dropped.iter().find_map(|given| self.part_of(given, &slot)));
        taken_out.or_else(|| self.passed_elsewhere(moved, &slot))
    }

    /// An object or a record that takes the place of several parameters.
    fn gathered(
        &mut self,
        moved: Moved<'a>,
        slot: &Slot<'a>,
        dropped: &[Dropped<'a>],
    ) -> Option<String> {
        if let Shape::Record(fields) = &slot.type_.shape {
            let field = |label: &str| {
                Some(format!(
                    "{label}: {}",
                    self.editor
                        .text(dropped.iter().find(|given| given.name == label)?.value)
                ))
            };
            let fields = fields
                .iter()
                .map(|part| field(part.label.as_deref()?))
                .collect::<Option<Vec<_>>>()?;
            return Some(format!("({})", fields.join(", ")));
        }
        let class = slot.class(self.outdated.code)?;
        let parameters = self
            .outdated
            .code
            .constructors(class)?
            .first()?
            .parameters();
        let taken = dropped
            .iter()
            .filter(|given| parameters.iter().any(|own| own.label() == given.name));
        let taken = taken.cloned().collect_vec();
        (!taken.is_empty()).then(|| self.construct(moved, class, &taken))?
    }

    /// The field of a dropped object that a new parameter is named after, as `id` or `userId` is after `user.id`.
    fn part_of(&self, given: &Dropped<'a>, slot: &Slot<'a>) -> Option<String> {
        let class = self
            .writer
            .class_named(given.type_.as_ref()?.name())
            .or_else(|| self.resolver.class(self.file, given.type_.as_ref()?.name()))?;
        let is_meant = |name: &str| {
            slot.name == name
                || slot
                    .name
                    .eq_ignore_ascii_case(&format!("{}{name}", given.name))
        };
        let field = class.members().find(|member| {
            member.is_instance_member() && !is_callable(*member) && is_meant(member.name())
        })?;
        let constructed = given
            .value
            .as_call()
            .filter(|call| call.name() == class.name());
        let passed = constructed.and_then(|call| {
            call.argument_for(field.name(), &class.member(class.name())?.parameters())
        });
        Some(passed.map_or_else(
            || format!("{}.{}", self.editor.operand(given.value), field.name()),
            |value| self.editor.text(value),
        ))
    }

    /// The nearest argument of this name that another call of the same class has lost, as when it moves between
    /// the constructor and a method.
    fn passed_elsewhere(&mut self, moved: Moved<'a>, slot: &Slot<'a>) -> Option<String> {
        let here = moved.usage.whole;
        let relatives = self.moved.iter().filter(|other| {
            other.old != moved.old
                && other.new.owner().is_some()
                && other.new.owner() == moved.new.owner()
        });
        let lost = relatives
            .flat_map(|other| self.dropped_by(*other))
            .filter(|given| given.name == slot.name && !is_argument_matcher(given.value));
        let is_seen_here = |name: Node<'a>| {
            name.binding()
                .is_none_or(|own| here.bindings().any(|other| other.node() == own.node()))
        };
        let distance = |given: &Dropped<'a>| {
            let in_other_test = given
                .value
                .enclosing_test_blocks()
                .next()
                .is_some_and(|block| {
                    block.call.positional(1).is_some() && !block.call.node().contains(here)
                });
            (
                in_other_test,
                here.ancestors()
                    .position(|around| around.contains(given.value)),
            )
        };
        let given = lost
            .filter(|given| given.value.bare_names().all(is_seen_here))
            .min_by_key(distance)?;
        Some(self.passed(given.value, given.type_.as_ref(), slot, given.name))
    }

    fn supplied(
        &mut self,
        call: Call<'a>,
        callee: Declaration<'a>,
        parameter: &Parameter<'a>,
    ) -> Option<String> {
        let supplied = supply::argument(self.outdated, call, callee, parameter)?;
        self.editor.add(supplied.edits);
        Some(supplied.code)
    }

    /// A matcher of a named argument repeats its label.
    fn matcher_for(&self, matcher: Node<'a>, parameter: &Parameter<'a>) -> String {
        let label = parameter.is_named.then(|| quoted(parameter.label()));
        let name = matcher.used_name().map_or("", Node::text);
        match matcher.as_call().filter(|_| !name.ends_with("Named")) {
            Some(call) => {
                let others = call
                    .arguments()
                    .filter(|argument| argument.label != Some("named"));
                let mut all = others
                    .map(|argument| self.editor.text(argument.node))
                    .chain(label.map(|label| format!("named: {label}")));
                format!(
                    "{}({})",
                    self.editor
                        .text_in(Usage::of(call.name_node().unwrap_or(matcher)).head()),
                    all.join(", ")
                )
            }
            None => {
                let plain = name.trim_end_matches("Named");
                label.map_or(plain.to_owned(), |label| format!("{plain}Named({label})"))
            }
        }
    }

    /// Edits the list in place, so that its layout and comments stay.
    fn write_arguments(&mut self, call: Call<'a>, items: Vec<Item<'a>>) {
        let items = in_written_order(items);
        let (kept, dropped): (Vec<_>, Vec<_>) = call
            .arguments()
            .map(|argument| argument.node)
            .partition(|node| items.iter().any(|item| item.source == Some(*node)));
        let Some(last) = kept.last() else {
            if !(items.is_empty() && dropped.is_empty()) {
                self.editor.replace(
                    call.argument_list(),
                    format!("({})", items.iter().map(Item::text).join(", ")),
                );
            }
            return;
        };
        let mut rest = items.iter().peekable();
        for place in &kept {
            let own = rest
                .by_ref()
                .take_while_inclusive(|item| item.source.is_none() || place == last);
            let text = own.map(Item::text).join(&format!(",{}", gap(*place)));
            if !text
                .split_whitespace()
                .eq(self.editor.text(*place).split_whitespace())
            {
                self.editor.replace(*place, text);
            }
        }
        let all = call
            .arguments()
            .map(|argument| argument.node.range())
            .collect_vec();
        for (index, range) in all
            .iter()
            .enumerate()
            .filter(|(_, range)| dropped.iter().any(|node| node.range() == **range))
        {
            let is_trailing = range.start > last.range().start;
            self.editor.add([Edit::delete(if is_trailing {
                all[index - 1].end..range.end
            } else {
                range.start..all[index + 1].start
            })]);
        }
    }
}

impl Item<'_> {
    fn text(&self) -> String {
        match self.parameter.is_named {
            true => format!("{}: {}", self.parameter.label(), self.value),
            false => self.value.clone(),
        }
    }
}

/// The positional ones, and then the named ones as the test had them, each new one after the one that it follows in
/// the declaration. Where the test has mixed both kinds and the positional ones keep their order, so do all.
fn in_written_order(items: Vec<Item<'_>>) -> Vec<Item<'_>> {
    let start = |item: &Item<'_>| item.source.map(|node| node.range().start);
    let positional = items.iter().filter(|item| !item.parameter.is_named);
    let keeps_kind = |item: &Item<'_>| {
        item.source
            .is_none_or(|node| node.is(Kind::NamedArgument) == item.parameter.is_named)
    };
    let keeps_order = positional.filter_map(start).is_sorted() && items.iter().all(keeps_kind);
    let mut previous = 0;
    let ranked = items.into_iter().map(|item| {
        previous = start(&item).unwrap_or(previous);
        let is_placed_by_text = keeps_order || item.parameter.is_named;
        (
            (
                !keeps_order && item.parameter.is_named,
                is_placed_by_text.then_some(previous),
            ),
            item,
        )
    });
    ranked
        .sorted_by_key(|(rank, _)| *rank)
        .map(|(_, item)| item)
        .collect()
}

/// A generated `copyWith` takes any of the constructor's parameters, by name.
fn parameters_for<'a>(usage: Usage<'_>, callee: Declaration<'a>) -> Vec<Parameter<'a>> {
    let mut parameters = callee.parameters();
    if usage.name.text() == COPY_WITH && callee.name() != COPY_WITH {
        for parameter in &mut parameters {
            (parameter.is_named, parameter.is_required) = (true, false);
        }
    }
    parameters
}

pub fn is_literal(value: Node<'_>) -> bool {
    matches!(
        value.kind(),
        Kind::Number | Kind::Boolean | Kind::String | Kind::Null
    ) && !value.has(Kind::Interpolation)
}

/// What makes a constant of an object that is written at `place`.
pub fn const_keyword(place: Node<'_>) -> &'static str {
    if constant_around(place).is_some() {
        ""
    } else {
        "const "
    }
}
