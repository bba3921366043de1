//! Values that are made by a call: objects, records, dates and durations.

use itertools::Itertools;

use super::{
    Change, Changes, Rewriter,
    collection::{Slot, edits_for},
    fitted,
};
use crate::{
    probe::Value,
    semantic::value::Expression,
    syntax::{Binding, Call, Declaration, Kind, Node},
    update::record::{
        input::holds_input,
        object::{self, counts_for_equality, is_default},
        observation::{Difference, Differences, Parts},
        site::keyed_arguments,
        trace::{Traced, constructor_called, fields_of},
        value::{class_of, is_null},
    },
};

impl<'a> Rewriter<'_, 'a> {
    pub(super) fn arguments(
        &mut self,
        at: &Traced<'a>,
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        let Some(call) = at.node.as_call() else {
            return self.record(at, &self.fields(difference)?);
        };
        let first = |old: Value, new: Value| {
            Differences::from([("0".to_owned(), Some(Difference::between(old, new)))])
        };
        let code = |number: i64| Value::Code(number.to_string());
        let differences = match (
            &difference.old,
            &difference.new,
            call.dotted_name().as_str(),
        ) {
            (Value::Object(..), Value::Object(..), _) => return self.object(at, call, difference),
            (Value::Text(old), Value::Text(new), _) if call.name().starts_with("trim") => {
                let literal = at.at(call.receiver()?);
                let whole = literal.settled().node.string_value()?;
                let untrimmed = Difference::between(
                    Value::Text(whole.clone()),
                    Value::Text(whole.replacen(old, new, 1)),
                );
                return self.update(&literal, &untrimmed);
            }
            (Value::Uri(old), Value::Uri(new), "Uri.parse") => {
                first(Value::Text(old.clone()), Value::Text(new.clone()))
            }
            (Value::Color(old), Value::Color(new), "Color") => {
                first(code((*old).into()), code((*new).into()))
            }
            (Value::Micros(old), Value::Micros(new), "Duration") => {
                let unit = call.arguments().exactly_one().ok()?.label?;
                let count = |micros: i64| Expression::duration_in(unit, micros).map(code);
                Differences::from([(
                    unit.to_owned(),
                    Some(Difference::between(count(*old)?, count(*new)?)),
                )])
            }
            (Value::Code(old), Value::Code(new), name @ ("DateTime" | "DateTime.utc")) => {
                let (old, new) = (date_parts(old, name)?, date_parts(new, name)?);
                let count = call.values().count().max(new.len());
                let part = |parts: &[i64], index: usize| {
                    code(parts.get(index).copied().unwrap_or(i64::from(index < 3)))
                };
                let difference = |index: usize| match call.positional(index) {
                    Some(_) => Difference::if_any(part(&old, index), part(&new, index)),
                    None => Some(Difference::between(Value::Opaque, part(&new, index))),
                };
                (0..count)
                    .map(|index| (index.to_string(), difference(index)))
                    .collect()
            }
            _ => return None,
        };
        self.call_with(at, call, &differences, &[])
    }

    /// Updates the arguments that `differences` has keys for, adds those that are missing, and removes the `needless`.
    pub(super) fn call_with(
        &mut self,
        at: &Traced<'a>,
        call: Call<'a>,
        differences: &Differences,
        needless: &[String],
    ) -> Option<Changes<'a>> {
        let given = keyed_arguments(call).collect_vec();
        let (mut changes, mut slots) = (Vec::new(), Vec::new());
        for (index, (key, value)) in given
            .iter()
            .enumerate()
            .filter(|(_, (key, _))| !needless.contains(key))
        {
            changes.extend(self.argument(
                &at.at(*value),
                differences.get(key).and_then(Option::as_ref),
            )?);
            slots.push(Slot::Kept(index));
        }
        let mut positions = call
            .arguments()
            .filter(|argument| argument.label.is_none())
            .count()..;
        let missing = differences
            .iter()
            .filter(|(key, _)| given.iter().all(|(own, _)| own != *key));
        for (key, difference) in
            missing.filter_map(|(key, difference)| Some((key, difference.as_ref()?)))
        {
            self.vet(&difference.old, &difference.new)?;
            let value = self.speller(at.node).expression(&difference.new)?;
            let argument = match key.parse::<usize>() {
                Ok(position) => (positions.next() == Some(position)).then_some(value)?,
                Err(_) => value.labelled(key),
            };
            let (text, consequences) = fitted(&argument, call.node(), None);
            slots.push(Slot::New(text));
            changes.extend(consequences);
        }
        let parts = call.arguments().map(|argument| argument.node).collect_vec();
        changes.extend(self.rearrange(call.node(), call.argument_list(), &parts, &slots)?);
        Some(changes)
    }

    /// Where a helper's call relies on a default, which other calls may do too, it gets an argument.
    pub(super) fn in_place_of_default(
        &mut self,
        at: &Traced<'a>,
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        let Binding::Parameter(parameter, helper) = at.node.binding()? else {
            return None;
        };
        let call = at
            .caller(helper)
            .filter(|call| parameter.is_named && call.named(parameter.name).is_none())?;
        if holds_input(
            self.context.code,
            &self.context.expectations,
            Binding::Parameter(parameter, helper),
        ) {
            return None;
        }
        self.vet(&difference.old, &difference.new)?;
        let argument = self
            .speller(call.node())
            .expression(&difference.new)?
            .labelled(parameter.name);
        let parts = call.arguments().map(|argument| argument.node).collect_vec();
        let slots = (0..parts.len())
            .map(Slot::Kept)
            .chain([Slot::New(argument.code)])
            .collect_vec();
        let change = |edit| Change {
            node: call.argument_list(),
            file: call.node().source(),
            edit,
        };
        Some(
            edits_for(call.argument_list(), &parts, &slots)
                .into_iter()
                .map(change)
                .collect(),
        )
    }

    fn record(&mut self, at: &Traced<'a>, fields: &Differences) -> Option<Changes<'a>> {
        let mut changes = Vec::new();
        for (name, value) in fields_of(self.context.code, at.node) {
            changes.extend(self.part(&at.at(value), fields.get(&name)?.as_ref())?);
        }
        Some(changes).filter(|changes| !changes.is_empty())
    }

    fn object(
        &mut self,
        at: &Traced<'a>,
        call: Call<'a>,
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        let fields = self.fields(difference)?;
        if call.name() == "copyWith" {
            return self
                .can_copy(difference, &fields)
                .then(|| self.call_with(at, call, &fields, &[]))?;
        }
        let (mut differences, mut needless) = (Differences::new(), Vec::new());
        if let Some(constructor) = constructor_called(self.context.code, call) {
            let parameters = constructor.parameters();
            for (field, difference) in fields
                .into_iter()
                .filter(|(_, difference)| difference.is_some())
            {
                let index = parameters
                    .iter()
                    .position(|parameter| parameter.label() == field)?;
                let parameter = &parameters[index];
                if parameter.is_named
                    && call.named(&field).is_some()
                    && is_default(parameter, &difference.as_ref()?.new)
                {
                    needless.push(field.clone());
                }
                differences.insert(
                    if parameter.is_named {
                        field
                    } else {
                        index.to_string()
                    },
                    difference,
                );
            }
        } else {
            let class = class_of(&difference.new)?;
            let names =
                object::foreign(class).filter(|_| call.name() == class || call.name() == "Key")?;
            let by_position = names.into_iter().enumerate();
            differences.extend(
                by_position
                    .map(|(index, name)| (index.to_string(), fields.get(name).cloned().flatten())),
            );
        }
        self.call_with(at, call, &differences, &needless)
    }

    /// A fixture that cannot be changed, with what differs from it: `ada.copyWith(age: 37)` or `{...json, 'age': 37}`.
    pub(super) fn derived(
        &mut self,
        at: &Traced<'a>,
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        let node = at.node;
        let is_fixture =
            matches!(node.kind(), Kind::Identifier | Kind::Access) || at.source().is_some();
        let mut parts = Vec::new();
        let expression = match (
            &difference.old,
            difference.parts.as_ref().filter(|_| is_fixture)?,
        ) {
            (Value::Map(old), Parts::Items(items)) => {
                let kept = items
                    .iter()
                    .filter(|item| item.from.is_some() && item.key.is_none());
                parts.push(
                    (kept.count() == old.len())
                        .then(|| Expression::literal(format!("...{}", node.text())))?,
                );
                for item in items
                    .iter()
                    .filter(|item| item.from.is_none() || item.difference.is_some())
                {
                    self.vet(&difference.old, &item.value)?;
                    let key = item
                        .key
                        .as_ref()
                        .or_else(|| Some(&old.get(item.from?)?.0))?;
                    parts.push(self.speller(node).entry(key, &item.value)?);
                }
                Expression::collection("Map", &parts)
            }
            _ => {
                let fields = self
                    .fields(difference)
                    .filter(|fields| self.can_copy(difference, fields))?;
                for (name, field) in fields
                    .iter()
                    .filter_map(|(name, field)| Some((name, field.as_ref()?)))
                {
                    self.vet(&field.old, &field.new)?;
                    parts.push(self.speller(node).expression(&field.new)?.labelled(name));
                }
                Expression::call(&format!("{}.copyWith", node.text()), &parts, false)
            }
        };
        let (text, mut changes) = fitted(&expression, node.parent()?, None);
        changes.extend(self.replace(node, text)?);
        Some(changes)
    }

    /// The fields that make two objects of one class unequal, with those that do not differ.
    fn fields(&self, difference: &Difference) -> Option<Differences> {
        let Some(Parts::Fields(fields)) = &difference.parts else {
            return None;
        };
        let class = self.class(&difference.new);
        let mut fields = fields.clone();
        fields.retain(|name, _| {
            class.is_none_or(|class| counts_for_equality(self.context.code, class, name))
        });
        fields.values().any(Option::is_some).then_some(fields)
    }

    /// Whether `copyWith` can set the `fields`. One that is written by hand ignores null.
    fn can_copy(&self, difference: &Difference, fields: &Differences) -> bool {
        let method = self
            .class(&difference.new)
            .and_then(|class| self.context.code.member_of(class, "copyWith"));
        let mut changed = fields
            .iter()
            .filter_map(|(name, field)| Some((name, field.as_ref()?)));
        method.is_some_and(|method| {
            let takes = |name: &str| {
                method
                    .parameters()
                    .iter()
                    .any(|parameter| parameter.label() == name && !is_callback(parameter.node))
            };
            self.context.code.is_generated(method.path())
                || changed.all(|(name, field)| takes(name) && !is_null(&field.new))
        })
    }

    fn class(&self, value: &Value) -> Option<Declaration<'a>> {
        self.context.code.type_named(self.suite, class_of(value)?)
    }
}

fn is_callback(parameter: Node<'_>) -> bool {
    parameter.has_word("Function") || parameter.has_name("ValueGetter")
}

/// The arguments in a recorded date, if `constructor` makes it.
fn date_parts(code: &str, constructor: &str) -> Option<Vec<i64>> {
    let list = code
        .strip_prefix(constructor)?
        .strip_prefix('(')?
        .strip_suffix(')')?;
    list.split(", ").map(|part| part.parse().ok()).collect()
}
