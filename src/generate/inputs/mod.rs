//! Values to call the code with: a typical one, and those on either side of its own conditions.

mod hints;
mod json;
mod object;
mod plain;

use itertools::Itertools;

pub use hints::{Hints, names};

use super::safety::{Gestures, Safety};
pub use crate::semantic::value::quoted;
use crate::{
    project::Codebase,
    semantic::value::{Data, Expression, Limits, MAX_DEPTH, Maker, Slot, Writer, typical_length},
    syntax::{Declaration, Node},
    words::counted,
};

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

impl Input {
    fn new(slot: &Slot<'_>, role: Role, value: Expression, described: &str) -> Self {
        let says = format!("{} is {described}", slot.name);
        Self { value, says, role }
    }

    /// One that is described by its own code.
    fn spelled(slot: &Slot<'_>, role: Role, value: Expression) -> Self {
        let described = value.constant.as_ref().unwrap_or(&value.code).clone();
        Self::new(slot, role, value, &described)
    }

    /// The history in which nothing has happened yet.
    pub fn at_first() -> Self {
        Self {
            value: Expression::default(),
            says: "at first".to_owned(),
            role: Role::Typical,
        }
    }

    /// Statements that run before the call that is tested.
    pub fn history(role: Role, code: String, doing: &str) -> Self {
        Self {
            value: Expression::computed(code),
            says: format!("after {doing}"),
            role,
        }
    }

    fn left_out(slot: &Slot<'_>) -> Option<Self> {
        (slot.is_named && !slot.is_required)
            .then(|| Self::new(slot, Role::Typical, Expression::default(), "left out"))
    }
}

/// Makes the first of `inputs` the only typical one.
fn with_one_typical(mut inputs: Vec<Input>) -> Vec<Input> {
    for input in inputs.iter_mut().skip(1) {
        if input.role == Role::Typical {
            input.role = Role::Named;
        }
    }
    inputs
}

impl<'a> Limits<'a> for Safety<'a> {
    fn may_construct(&self, class: Declaration<'a>) -> bool {
        self.is_harmless(class)
    }

    /// Any gesture may dispatch an action, and so run all of a store's middleware.
    fn may_run(&self, expression: Node<'a>) -> bool {
        self.of(&[expression], Gestures::Any).hazard.is_none()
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
        let slot = &slot.unaliased(self.code);
        let mut inputs = Vec::from_iter(Input::left_out(slot));
        let takes_null = inputs.is_empty() && slot.type_.is_nullable;
        if slot.depth <= MAX_DEPTH {
            inputs.extend(self.of_type(slot));
        }
        if takes_null {
            inputs.push(Input::spelled(
                slot,
                Role::Edge,
                Expression::literal("null"),
            ));
        }
        with_one_typical(inputs)
    }

    /// Only the typical input, unless the code reads the field.
    pub fn for_field(&mut self, slot: &Slot<'a>) -> Vec<Input> {
        if self.hints.mentions(&slot.name) && slot.depth < 4 {
            return self.for_slot(slot);
        }
        let typical = || {
            Some(Input::new(
                slot,
                Role::Typical,
                self.maker().value(slot)?,
                "typical",
            ))
        };
        Vec::from_iter(Input::left_out(slot).or_else(typical))
    }

    fn maker(&mut self) -> Maker<'_, 'a> {
        Maker::new(self.writer, self.safety, Data::Typical)
    }

    fn of_type(&mut self, slot: &Slot<'a>) -> Vec<Input> {
        let varied = match (slot.class(self.code), slot.type_.name()) {
            (Some(class), _) => self.objects(class, slot),
            (_, "int" | "num" | "double") => plain::numbers(slot, self.hints),
            (_, "String" | "Pattern") => plain::strings(slot, self.hints),
            (_, "List" | "Iterable" | "Set") => self.collections(slot),
            (_, "Map") => self.json(slot).unwrap_or_else(|| self.maps(slot)),
            (_, "dynamic" | "Object") => self.json(slot).unwrap_or_else(|| self.anything(slot)),
            _ => Vec::new(),
        };
        if varied.is_empty() {
            self.few(slot)
        } else {
            varied
        }
    }

    /// The typical value, and the one other that is worth a test for some types.
    fn few(&mut self, slot: &Slot<'a>) -> Vec<Input> {
        let other = match slot.type_.name() {
            "bool" => Some(Expression::literal("true")),
            "Duration" => Some(Expression::literal("Duration.zero")),
            "DateTime" => self.maker().non_null(&slot.inner(slot.type_.clone(), 1)),
            _ => None,
        };
        let typical = self.maker().non_null(slot).map(|value| {
            if other.is_some() || value.constant.is_some() {
                Input::spelled(slot, Role::Typical, value)
            } else {
                Input::new(slot, Role::Typical, value, "given")
            }
        });
        let other = other.map(|value| Input::spelled(slot, Role::Named, value));
        typical.into_iter().chain(other).collect()
    }

    fn collections(&mut self, slot: &Slot<'a>) -> Vec<Input> {
        let class = slot.type_.name();
        let empty = Input::new(
            slot,
            Role::Edge,
            Expression::collection(class, &[]),
            "empty",
        );
        let usual = self.maker().elements(slot);
        if usual.is_empty() {
            return vec![empty];
        }
        let of_length = |(role, length): (Role, usize)| {
            let elements = usual.iter().cycle().take(length).cloned().collect_vec();
            let says = format!("{} has {}", slot.name, counted(length, "element"));
            Input {
                value: Expression::collection(class, &elements),
                says,
                role,
            }
        };
        let mut inputs = vec![of_length((Role::Typical, typical_length(&usual))), empty];
        let lengths = plain::lengths(slot, self.hints).into_iter();
        let lengths = lengths.filter(|(_, length)| *length <= 12 && class != "Set");
        inputs.extend(lengths.chain([(Role::Spare, 1)]).map(of_length));
        let variants = self.for_slot(&slot.element(0, 0)).into_iter().skip(1);
        for Input { value, says, role } in variants
            .filter(|variant| variant.role <= Role::Named)
            .take(6)
        {
            // Two that stay as they were tell a filter from its opposite.
            let elements = [&value].into_iter().chain(&usual[1..]).unique().cloned();
            let value = Expression::collection(class, &elements.collect_vec());
            let says = format!(
                "for one element {}",
                says.replacen(&format!("{}.", slot.name), "", 1)
            );
            inputs.push(Input { value, says, role });
        }
        inputs
    }

    fn maps(&mut self, slot: &Slot<'a>) -> Vec<Input> {
        let filled = self.maker().non_null(slot);
        let filled = filled.map(|value| Input::new(slot, Role::Typical, value, "filled"));
        let empty = Input::new(
            slot,
            Role::Edge,
            Expression::collection("Map", &[]),
            "empty",
        );
        filled.into_iter().chain([empty]).collect()
    }
}
