//! Values to call the code with: a typical one, and those on either side of its own conditions.

mod expression;
mod hints;
mod json;
mod object;
mod plain;

use itertools::Itertools;

pub use expression::{Expression, quoted};
pub use hints::{Hints, names};
pub use object::{Maker, heirs, slots_of};

use super::safety::{Gestures, Safety};
use crate::{
    project::{Codebase, base_name, type_arguments},
    syntax::Source,
    wiring::Writer,
};

/// How many constructors deep an argument is built.
const MAX_DEPTH: usize = 5;

/// Why an input is worth a test, the best reason first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Typical,
    /// Just below a limit. The next input lies just above it.
    Below,
    Above,
    /// One that the code names, or one of a few, as for an enum.
    Named,
    /// Null, empty or zero.
    Edge,
    /// Worth a test only if it leads to a new kind of result.
    Spare,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub value: Expression,
    /// For the test's name, such as "age is 17".
    pub says: String,
    pub role: Role,
}

/// Something to be filled: a parameter, or an element of one.
#[derive(Clone, Debug)]
pub struct Slot<'a> {
    pub name: String,
    pub type_: String,
    /// Where the type is written.
    pub file: &'a Source,
    pub is_named: bool,
    pub is_required: bool,
    /// Slots with different seeds get different typical values, so that swapping them shows.
    pub seed: usize,
    pub depth: usize,
}

impl<'a> Slot<'a> {
    pub fn new(name: &str, type_: &str, file: &'a Source) -> Self {
        Self {
            name: name.into(),
            type_: type_.into(),
            file,
            is_named: false,
            is_required: true,
            seed: 0,
            depth: 0,
        }
    }

    fn inner(&self, type_: &str, seed: usize) -> Self {
        Self {
            seed: self.seed + seed,
            depth: self.depth + 1,
            ..Self::new(&self.name, type_, self.file)
        }
    }

    fn input(&self, role: Role, value: Expression, described: &str) -> Input {
        Input {
            value,
            role,
            says: format!("{} is {described}", self.name),
        }
    }

    fn spelled(&self, role: Role, value: Expression) -> Input {
        let described = value.constant.clone().unwrap_or_else(|| value.code.clone());
        self.input(role, value, &described)
    }

    /// `value` as the argument for this slot.
    pub fn argument(&self, value: &Expression) -> Expression {
        if self.is_named {
            value.labelled(&self.name)
        } else {
            value.clone()
        }
    }
}

pub struct Inputs<'w, 'a> {
    pub code: &'a Codebase,
    pub safety: &'w Safety<'a>,
    pub writer: &'w mut Writer<'a>,
    pub hints: &'w Hints<'a>,
}

impl<'a> Inputs<'_, 'a> {
    /// The typical input first. Empty if no value of the type can be made.
    pub fn for_slot(&mut self, slot: &Slot<'a>) -> Vec<Input> {
        let mut inputs = if slot.depth > MAX_DEPTH {
            Vec::new()
        } else {
            self.of_type(slot)
        };
        if !slot.is_required && slot.is_named {
            inputs
                .iter_mut()
                .take(1)
                .for_each(|given| given.role = Role::Named);
            inputs.insert(
                0,
                slot.input(Role::Typical, Expression::literal(""), "left out"),
            );
        } else if slot.type_.ends_with('?') {
            inputs.push(slot.spelled(Role::Edge, Expression::literal("null")));
        }
        inputs
    }

    pub fn typical(&mut self, slot: &Slot<'a>) -> Option<Expression> {
        let hints = Hints::default();
        let mut plain = Inputs {
            hints: &hints,
            writer: &mut *self.writer,
            ..*self
        };
        plain.for_slot(slot).into_iter().next().map(|it| it.value)
    }

    fn of_type(&mut self, slot: &Slot<'a>) -> Vec<Input> {
        let (type_, name) = (slot.type_.trim_end_matches('?'), base_name(&slot.type_));
        if let Some(callback) = self.callback(slot) {
            return vec![slot.input(Role::Typical, callback, "given")];
        }
        if let Some(class) = self
            .code
            .definition(slot.file, name)
            .filter(|it| it.is_type())
        {
            return self.objects(class, slot);
        }
        let argument = |index: usize| {
            type_arguments(type_)
                .get(index)
                .map_or("String", |it| *it)
                .to_owned()
        };
        match name {
            "int" | "num" | "double" => plain::numbers(slot, self.hints),
            "String" | "Pattern" => plain::strings(slot, self.hints),
            "List" | "Iterable" => self.collections(slot, ['[', ']'], &argument(0)),
            "Set" => self.collections(slot, ['{', '}'], &argument(0)),
            "Map" => self
                .json(slot)
                .unwrap_or_else(|| self.maps(slot, &argument(0), &argument(1))),
            "Future" | "FutureOr" | "Stream" => {
                let inner = self.typical(&slot.inner(&argument(0), 0));
                let made = inner.map(|it| {
                    Expression::call(
                        &format!("{}.value", name.trim_end_matches("Or")),
                        &[it],
                        false,
                    )
                });
                made.map(|it| slot.input(Role::Typical, it, "given"))
                    .into_iter()
                    .collect()
            }
            "dynamic" | "Object" => self.json(slot).unwrap_or_else(|| self.anything(slot)),
            // A type variable.
            _ if name.len() == 1 => plain::numbers(&slot.inner("int", 0), self.hints),
            _ => plain::of_library(slot, self.writer).unwrap_or_else(|| self.stand_in(slot)),
        }
    }

    pub fn store(&mut self, type_: &str) -> Option<String> {
        // Any gesture may dispatch an action, and so run all of the middleware.
        self.writer.store(type_, |part| {
            self.safety.of(&[part], Gestures::Any).hazard.is_none()
        })
    }

    fn stand_in(&mut self, slot: &Slot<'a>) -> Vec<Input> {
        if let Some(store) = self.store(&slot.type_) {
            return vec![slot.input(Role::Typical, Expression::computed(store), "the app's")];
        }
        let is_needed =
            slot.is_required && !slot.type_.ends_with('?') && !slot.type_.starts_with('(');
        let fake = is_needed.then(|| self.writer.fake(&slot.type_)).flatten();
        fake.map(|it| slot.input(Role::Typical, Expression::computed(it), "a fake"))
            .into_iter()
            .collect()
    }

    fn collections(&mut self, slot: &Slot<'a>, brackets: [char; 2], element: &str) -> Vec<Input> {
        let empty = slot.input(Role::Edge, Expression::collection(brackets, &[]), "empty");
        let variants = self.for_slot(&slot.inner(element, 0));
        let some = (0..3)
            .filter_map(|seed| self.typical(&slot.inner(element, seed)))
            .unique()
            .collect_vec();
        if some.is_empty() {
            return vec![empty];
        }
        let of_length = |role, length: usize| {
            let elements = some.iter().cycle().take(length).cloned().collect_vec();
            let says = format!(
                "{} has {}",
                slot.name,
                crate::words::counted(length, "element")
            );
            Input {
                value: Expression::collection(brackets, &elements),
                says,
                role,
            }
        };
        let usual = some
            .len()
            .min(if some[0].code.contains('(') { 2 } else { 3 });
        let mut inputs = vec![of_length(Role::Typical, usual), empty];
        let lengths = plain::lengths(slot, self.hints)
            .into_iter()
            .filter(|(_, it)| *it <= 12 && brackets[0] == '[');
        inputs.extend(lengths.map(|(role, length)| of_length(role, length)));
        inputs.push(of_length(Role::Spare, 1));
        for variant in variants
            .into_iter()
            .skip(1)
            .filter(|it| it.role <= Role::Named)
            .take(6)
        {
            // Two that stay as they were tell a filter from its opposite.
            let elements = [variant.value]
                .into_iter()
                .chain(some.iter().skip(1).cloned())
                .unique()
                .collect_vec();
            let says = format!(
                "for one element {}",
                variant.says.replacen(&format!("{}.", slot.name), "", 1)
            );
            inputs.push(Input {
                value: Expression::collection(brackets, &elements),
                says,
                role: variant.role,
            });
        }
        inputs
    }

    fn maps(&mut self, slot: &Slot<'a>, key: &str, value: &str) -> Vec<Input> {
        let mut entry = |seed| {
            Some(
                self.typical(&slot.inner(value, seed))?
                    .labelled(&self.typical(&slot.inner(key, seed))?.code),
            )
        };
        let entries = (0..2).filter_map(&mut entry).unique().collect_vec();
        let map = |role, entries: &[_], described| {
            slot.input(role, Expression::collection(['{', '}'], entries), described)
        };
        vec![
            map(Role::Typical, &entries, "filled"),
            map(Role::Edge, &[], "empty"),
        ]
    }

    /// A closure that ignores its arguments.
    fn callback(&mut self, slot: &Slot<'a>) -> Option<Expression> {
        let (result, count) = plain::signature(self.code, slot)?;
        let parameters = (1..=count).map(|length| "_".repeat(length)).join(", ");
        let body = match result.as_str() {
            "void" | "" | "dynamic" => "{}".to_owned(),
            "Future<void>" => "async {}".to_owned(),
            _ => format!("=> {}", self.typical(&slot.inner(&result, 0))?.code),
        };
        Some(Expression::computed(format!("({parameters}) {body}")))
    }

    /// How many arguments a callback that returns nothing takes.
    pub fn arity_of_listener(&self, slot: &Slot<'a>) -> Option<usize> {
        plain::signature(self.code, slot)
            .filter(|(result, _)| matches!(result.as_str(), "void" | ""))
            .map(|it| it.1)
    }
}
