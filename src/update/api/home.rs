//! Reaching a declaration that has moved to another class, or out of one.

use itertools::Itertools;

use super::follower::{Follower, Moved, is_callable};
use crate::{
    patch::Edit,
    syntax::{Declaration, DeclarationKind, Node},
};

/// How a declaration is reached.
#[derive(Clone, Copy, PartialEq)]
pub enum Home<'a> {
    TopLevel,
    Type(Declaration<'a>),
    Object(Declaration<'a>),
}

impl<'a> Home<'a> {
    pub fn of(found: Declaration<'a>) -> Self {
        match found.owner() {
            Some(owner) if found.is_instance_member() => Self::Object(owner),
            Some(owner) if !found.is_unnamed_constructor() => Self::Type(owner),
            _ => Self::TopLevel,
        }
    }
}

impl<'a> Follower<'a> {
    pub fn is_same_home(&self, from: Home<'a>, to: Home<'a>) -> bool {
        match (from, to) {
            (Home::Type(from), Home::Type(to)) => self.api.successor(from) == Some(to),
            (Home::Object(from), Home::Object(to)) => {
                let inherits = |from| {
                    self.outdated.code.lineage(from).contains(&to)
                        || self.outdated.code.lineage(to).contains(&from)
                };
                from.is(DeclarationKind::Extension)
                    || to.is(DeclarationKind::Extension)
                    || self.api.successor(from).is_some_and(inherits)
            }
            _ => from == to,
        }
    }

    /// Writes another receiver, or none.
    pub fn follow_move(&mut self, moved: Moved<'a>, to: Home<'a>) -> Option<()> {
        let Moved { usage, old, new } = moved;
        if usage.is_cascaded() || usage.name.is_label() {
            return None;
        }
        let object = usage.receiver.filter(|_| old.is_instance_member());
        let mut head = match to {
            Home::TopLevel => self.writer.declared(new.owner().unwrap_or(new))?,
            Home::Type(owner) => format!("{}.{}", self.writer.declared(owner)?, new.name()),
            Home::Object(owner) => format!("{}.{}", self.new_receiver(moved, owner)?, new.name()),
        };
        if usage
            .call
            .is_some_and(|call| call.const_keyword().is_some())
            && is_callable(new)
            && !new.is(DeclarationKind::Function)
        {
            head.insert_str(0, "const ");
        }
        let own = usage
            .call
            .and_then(|call| call.type_arguments())
            .filter(|_| new.type_variables().next().is_some());
        head.extend(own.map(|arguments| self.editor.text(arguments)));
        if usage.call.is_none() {
            head.extend(new.is_unnamed_constructor().then_some(".new"));
            self.editor.replace(usage.whole, head);
            return self.follow_form(moved, object);
        }
        self.follow_form(moved, object)?;
        self.editor.add([Edit::replace(usage.head(), head)]);
        Some(())
    }

    /// The object of the type `owner` on which a member is used that was found elsewhere.
    fn new_receiver(&mut self, moved: Moved<'a>, owner: Declaration<'a>) -> Option<String> {
        let Moved { usage, old, new } = moved;
        let extended = owner
            .supertypes()
            .next()
            .filter(|_| owner.is(DeclarationKind::Extension));
        let wanted = extended.map_or(owner.name(), Node::type_name);
        let has_type = |written: Option<Node<'_>>| {
            written
                .is_some_and(|written| self.api.renamed_type(&written.as_type()).name() == wanted)
        };
        let removed = self.api.parameters(old, new).removed;
        let given = usage.bind(&old.parameters())?.into_iter();
        let mut dropped =
            given.filter(|(parameter, _)| removed.iter().any(|other| other.node == parameter.node));
        if let Some((_, argument)) =
            dropped.find(|(parameter, _)| has_type(parameter.type_) || extended.is_some())
        {
            return Some(self.editor.operand(argument.value));
        }
        let holds_one = |member: &Declaration<'_>| {
            !is_callable(*member) && !member.is_private() && has_type(member.type_())
        };
        if let Home::Object(from) = Home::of(old) {
            let field = self
                .api
                .successor(from)?
                .members()
                .filter(holds_one)
                .exactly_one()
                .ok()?;
            return Some(format!(
                "{}.{}",
                self.editor.operand(usage.receiver?),
                field.name()
            ));
        }
        let is_made_here = |member: &Declaration<'_>| {
            !member.is_private() && member.value().is_some_and(|value| value.has_name(wanted))
        };
        match owner.members().find(|member| {
            !member.is_instance_member() && (holds_one(member) || is_made_here(member))
        }) {
            Some(shared) => Some(format!(
                "{}.{}",
                self.writer.declared(owner)?,
                shared.name()
            )),
            None => self.construct(moved, owner, &self.dropped_by(moved)),
        }
    }
}
