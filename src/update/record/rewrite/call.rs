//! Values that are made by a call, argument by argument.

use std::sync::LazyLock;

use indexmap::IndexMap;
use itertools::Itertools;
use regex::{Captures, Regex};

use super::{
    Change, Changes, Rewriter,
    collection::{Slot, edits_for},
    fitted,
};
use crate::{
    patch::Edit,
    probe::Value,
    semantic::value::Expression,
    syntax::{Binding, Call},
    update::record::{
        input::holds_input,
        observation::{Difference, Differences},
        site::keyed_arguments,
        trace::Traced,
        value::is_null,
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
            (Value::Text(_), Value::Text(_), "jsonEncode" | "json.encode") => {
                return self.update(&at.at(call.positional(0)?), difference.decoded.as_ref()?);
            }
            (Value::Code(old), Value::Code(new), "DateTime.parse") => {
                let written = at.at(call.positional(0)?).settled().node.string_value()?;
                let new = date_like(&written, old, new)?;
                first(Value::Text(written), Value::Text(new))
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

    /// Turns `call` into one of `method` on the same object. Named arguments that are null were left out.
    pub(super) fn other_call(
        &mut self,
        call: Call<'a>,
        method: &str,
        arguments: &IndexMap<String, Value>,
    ) -> Option<Changes<'a>> {
        let mut written = Vec::new();
        for (key, value) in arguments {
            self.vet(&Value::Opaque, value)?;
            let argument = self.speller(call.node()).expression(value)?;
            match key.parse::<usize>() {
                Ok(_) => written.push(argument.code),
                Err(_) if is_null(value) => {}
                Err(_) => written.push(argument.labelled(key).code),
            }
        }
        let place = call.name_node()?.range().start..call.node().range().end;
        let text = format!("{method}({})", written.join(", "));
        self.edit(call.node(), [Edit::replace(place, text)])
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
        let (call, parameters) = (at.caller(helper)?, helper.parameters());
        let next = parameters.get(call.values().count()).map(|next| next.name);
        let is_given = call.argument_for(parameter.name, &parameters).is_some();
        (!is_given && (parameter.is_named || next == Some(parameter.name))).then_some(())?;
        if holds_input(
            self.context.code,
            &self.context.expectations,
            Binding::Parameter(parameter, helper),
        ) {
            return None;
        }
        self.vet(&difference.old, &difference.new)?;
        let mut argument = self.speller(call.node()).expression(&difference.new)?;
        if parameter.is_named {
            argument = argument.labelled(parameter.name);
        }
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
}

/// The arguments in a recorded date, if `constructor` makes it.
fn date_parts(code: &str, constructor: &str) -> Option<Vec<i64>> {
    let list = code
        .strip_prefix(constructor)?
        .strip_prefix('(')?
        .strip_suffix(')')?;
    list.split(", ").map(|part| part.parse().ok()).collect()
}

/// The recorded date `new` in the format of `written`, which spells the date `old`.
fn date_like(written: &str, old: &str, new: &str) -> Option<String> {
    const PARTS_UP_TO_SECONDS: usize = 6;
    static DIGITS: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]+").unwrap());
    let constructor = old.split('(').next()?;
    let respelled = |date: &str| {
        let parts = date_parts(date, constructor)?;
        let room = DIGITS.find_iter(written).count().min(PARTS_UP_TO_SECONDS);
        let mut numbers =
            (0..).map(|index| parts.get(index).copied().unwrap_or(i64::from(index < 3)));
        let digits = |old: &Captures<'_>| {
            format!("{:01$}", numbers.next().unwrap_or_default(), old[0].len())
        };
        (parts.len() <= room).then(|| DIGITS.replacen(written, room, digits).into_owned())
    };
    respelled(new).filter(|_| respelled(old).as_deref() == Some(written))
}
