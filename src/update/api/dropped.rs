//! Finding the value for a new parameter among those that calls no longer pass.

use itertools::Itertools;

use super::{
    argument_list::Item,
    arguments::{const_keyword, is_literal, parameters_for},
    follower::{Follower, Moved, is_callable},
};
use crate::{
    semantic::{mocking::is_argument_matcher, value::Slot},
    syntax::{Argument, Declaration, DeclarationKind, Node, Parameter, Shape, Type},
};

/// A value that the old call passed and the new one has no parameter for.
#[derive(Clone)]
pub struct Dropped<'a> {
    pub name: &'a str,
    pub type_: Option<Type>,
    pub value: Node<'a>,
}

impl<'a> Follower<'a> {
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

    /// A value for a new parameter that the test already has, in another place or form.
    pub fn found_value(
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
        let chosen = taken_out.or_else(|| {
            dropped
                .iter()
                .find_map(|flag| self.flag_as_enum(flag.value, &slot, flag.name))
        });
        chosen.or_else(|| self.passed_elsewhere(moved, &slot))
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
}
