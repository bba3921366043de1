//! Objects and records, field by field.

use super::{Changes, Rewriter, fitted};
use crate::{
    probe::Value,
    semantic::value::Expression,
    syntax::{Call, Declaration, Kind, Node},
    update::record::{
        object::{self, counts_for_equality, is_default},
        observation::{Difference, Differences, Parts},
        shape::{constructor_called, fields_of},
        trace::Traced,
        value::{class_of, is_null},
    },
};

impl<'a> Rewriter<'_, 'a> {
    pub(super) fn record(&mut self, at: &Traced<'a>, fields: &Differences) -> Option<Changes<'a>> {
        let mut changes = Vec::new();
        for (name, value) in fields_of(self.context.code, at.node) {
            changes.extend(self.part(&at.at(value), fields.get(&name)?.as_ref())?);
        }
        Some(changes).filter(|changes| !changes.is_empty())
    }

    pub(super) fn object(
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
    pub(super) fn fields(&self, difference: &Difference) -> Option<Differences> {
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

    pub(super) fn class(&self, value: &Value) -> Option<Declaration<'a>> {
        self.context.code.type_named(self.suite, class_of(value)?)
    }
}

fn is_callback(parameter: Node<'_>) -> bool {
    parameter.has_word("Function") || parameter.has_name("ValueGetter")
}
