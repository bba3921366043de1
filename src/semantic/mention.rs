//! One use of a name, and all that its place tells.

use std::cell::OnceCell;

use super::{
    effect::{Ability, Effect, Effects},
    meaning::Meaning,
};
use crate::syntax::{Declaration, Node};

/// One use of a name.
#[derive(Clone, Debug)]
pub struct Mention<'a> {
    pub name: Node<'a>,
    pub meaning: Meaning<'a>,
    /// The word after its dot.
    pub member: Option<&'a str>,
    /// The type in whose body it stands.
    pub owner: Option<Declaration<'a>>,
    pub is_called: bool,
    /// Whether it is part of a written type or an annotation, which runs nothing.
    pub is_inert: bool,
    /// False where a function of this name would only be declared, tested or handed over. A getter still runs.
    pub may_call: bool,
    /// The label of the gesture's handler that it waits for.
    pub handler: Option<&'a str>,
    pub(super) effects: OnceCell<Effects>,
}

impl Mention<'_> {
    /// The effect that a table gives this name. A local counts, as it may hold what a library made.
    pub(super) fn listed_in(&self, table: &[Ability]) -> Option<Effect> {
        let is_shorthand = || self.name.parent().is_some_and(Node::is_shorthand);
        let has_member = |row: &&Ability| {
            let mut members = row.names.iter().filter_map(|name| name.split_once('.'));
            members.any(|(_, member)| member == self.name.text())
        };
        if matches!(self.meaning, Meaning::OfValue)
            && let Some(row) = table.iter().find(has_member).filter(|_| is_shorthand())
        {
            return Some(row.effect);
        }
        let spelling = match self.meaning {
            Meaning::OfValue => format!(".{}", self.name.text()),
            Meaning::Local(_) if self.member.is_some() => self.name.text().to_owned(),
            Meaning::Outside { .. } => self.name.text().to_owned(),
            _ => return None,
        };
        let has_name = |row: &&Ability| row.names.has_dotted(&spelling, self.member);
        Some(table.iter().find(has_name)?.effect)
    }
}
