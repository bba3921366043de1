//! How a value comes out of the list, map, record or table that holds it.

use super::{Flow, Trail};
use crate::guard::{
    prelude::*,
    test_diff::{Purpose, chain_around, key_of},
};

/// Where a value lies in a list, a map, a record or an object.
#[derive(Clone, Default)]
pub(super) struct Slot {
    pub index: Option<usize>,
    pub name: Option<String>,
    pub is_key: bool,
}

impl<'a> Flow<'_, 'a> {
    /// `value.member`, where the member may pick a part of it or go through its elements.
    pub(super) fn select_member(&mut self, access: Node<'a>, trail: &mut Trail<'a>) -> Option<()> {
        let member = access.field(Field::Property).map_or("", Node::text);
        let call = access
            .parent()
            .and_then(Node::as_call)
            .filter(|call| call.receiver() == access.field(Field::Object));
        let callback = call.and_then(|call| call.positional(0)?.as_function());
        match (member, callback, trail.slots.last()) {
            ("should", ..) if let Some(claim) = self.side.claim(chain_around(access)) => {
                return self.end(trail, Purpose::Subject, Some(claim));
            }
            ("forEach", Some(callback), _) => {
                let (parameters, mut trail) = (callback.parameters(), trail.clone());
                self.note_table(callback.body(), &trail);
                let slot = trail.slots.pop();
                // Dart hands a map's key and value over as two arguments.
                let is_of_map =
                    slot.as_ref().is_some_and(|slot| slot.name.is_some()) && parameters.len() == 2;
                let index = usize::from(is_of_map && !slot?.is_key);
                return self.bind_parameter(*parameters.get(index)?, callback.body(), trail);
            }
            ("entries" | "keys" | "values", None, _) => view_map(member, trail)?,
            ("first" | "last" | "single", None, _) => _ = trail.slots.pop(),
            (_, _, Some(slot))
                if call.is_none() && (slot.name.is_some() || member.starts_with('$')) =>
            {
                let position = slot.index.map(|index| format!("${}", index + 1));
                require(
                    [&slot.name, &position]
                        .into_iter()
                        .flatten()
                        .any(|own| own == member),
                )?;
                trail.slots.pop();
            }
            _ => {}
        }
        Some(())
    }

    fn note_table(&mut self, body: Node<'a>, trail: &Trail<'a>) {
        if trail.slots.is_empty() && self.side.checks_something(body) {
            self.end(&Trail::default(), Purpose::Table, None);
        }
    }

    pub(super) fn iterate_loop(&mut self, each: Node<'a>, mut trail: Trail<'a>) -> Option<()> {
        let body = each.field(Field::Body)?;
        self.note_table(body, &trail);
        let target = each
            .field(Field::Name)
            .or(each.field(Field::Left))
            .or(each.child(Kind::Pattern));
        // A loop that only counts the elements takes nothing from them.
        let Some(target) = target else {
            return trail
                .slots
                .is_empty()
                .then(|| self.end(&trail, Purpose::Input, None))?;
        };
        trail.slots.pop();
        self.bind(target, Some(body), trail)
    }

    /// `it.each(rows)(name, callback)`, which spreads a row that is an array.
    pub(super) fn iterate_tests(&mut self, each: Call<'a>, mut trail: Trail<'a>) -> Option<()> {
        let test = each.node().parent()?;
        let callback = test.as_call()?.as_test_block()?.callback()?;
        self.note_table(test, &trail);
        trail.slots.pop();
        let cell = trail
            .slots
            .pop_if(|slot| slot.index.is_some() && each.name() == "each");
        let parameter = *callback
            .parameters()
            .get(cell.and_then(|cell| cell.index).unwrap_or(0))?;
        self.bind_parameter(parameter, callback.body(), trail)
    }
}

pub(super) fn slot_in_record(record: Node<'_>, field: Node<'_>) -> Slot {
    let label = |field: Node<'_>| {
        field
            .first_name()
            .filter(|name| name.is_label() && name.range().start == field.range().start)
            .map(key_of)
    };
    let mut positional = record.children().filter(|own| label(*own).is_none());
    Slot {
        name: label(field),
        index: positional.position(|own| own == field),
        is_key: false,
    }
}

/// `value[key]`. A key that is not written out may pick any element.
pub(super) fn select_element(index: Node<'_>, trail: &mut Trail<'_>) -> Option<()> {
    let key = index
        .field(Field::Index)
        .filter(|key| matches!(key.kind(), Kind::String | Kind::Number));
    let (Some(slot), Some(key)) = (trail.slots.pop(), key.map(key_of)) else {
        return Some(());
    };
    require(slot.name.or(slot.index.map(|index| index.to_string())) == Some(key))
}

/// The `entries`, `keys` or `values` of a map.
pub(super) fn view_map(view: &str, trail: &mut Trail<'_>) -> Option<()> {
    let Some(slot) = trail.slots.pop() else {
        return Some(());
    };
    if view == "entries" {
        let name = if slot.is_key { "key" } else { "value" };
        trail.slots.push(Slot {
            index: Some(usize::from(!slot.is_key)),
            name: Some(name.to_owned()),
            is_key: false,
        });
    } else {
        require(slot.is_key == (view == "keys"))?;
    }
    trail.slots.push(Slot::default());
    Some(())
}
