//! One input, with why it is tried and what a test's name says of it.

use crate::semantic::value::{Expression, Slot};

/// Why an input is worth a test, the best reason first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Merit {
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

/// What the words for an input are about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Value,
    /// An object of which there is nothing special to say.
    TypicalObject,
    /// One element of a collection.
    Element,
    /// The first element of a list that the receiver holds, which may be empty.
    OwnElement,
    /// What happened before. Its code is statements, one to a line.
    History,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub value: Expression,
    /// For the test's name, such as "age is 17".
    pub says: String,
    pub merit: Merit,
    pub topic: Topic,
}

impl Input {
    pub fn new(merit: Merit, value: Expression, says: String) -> Self {
        Self {
            value,
            says,
            merit,
            topic: Topic::Value,
        }
    }

    #[must_use]
    pub fn about(self, topic: Topic) -> Self {
        Self { topic, ..self }
    }

    /// One of which a name says that `slot` is `what`.
    pub(super) fn of(slot: &Slot<'_>, merit: Merit, value: Expression, what: &str) -> Self {
        Self::new(merit, value, format!("{} is {what}", slot.name))
    }

    /// One that is described by its own code.
    pub(super) fn spelled(slot: &Slot<'_>, merit: Merit, value: Expression) -> Self {
        let code = value.constant.as_ref().unwrap_or(&value.code).clone();
        Self::of(slot, merit, value, &code)
    }

    pub(super) fn typical(slot: &Slot<'_>, value: Expression) -> Self {
        Self::of(slot, Merit::Typical, value, "typical").about(Topic::TypicalObject)
    }

    pub(super) fn empty(slot: &Slot<'_>) -> Self {
        let value = Expression::collection(slot.type_.name(), &[]);
        Self::of(slot, Merit::Edge, value, "empty")
    }

    pub(super) fn left_out(slot: &Slot<'_>) -> Option<Self> {
        let nothing = Self::of(slot, Merit::Typical, Expression::default(), "left out");
        (slot.is_named && !slot.is_required).then_some(nothing)
    }

    /// The history in which nothing has happened yet.
    pub fn at_first() -> Self {
        Self::new(Merit::Typical, Expression::default(), "at first".into()).about(Topic::History)
    }

    /// Statements that run before the call that is tested.
    pub fn history(merit: Merit, code: String, doing: &str) -> Self {
        Self::new(merit, Expression::computed(code), format!("after {doing}")).about(Topic::History)
    }

    /// Whether it is an argument that is left out, or a history in which nothing has happened.
    pub fn is_nothing(&self) -> bool {
        self.value.code.is_empty()
    }
}
