//! How a value gets a name: by a declaration, an assignment, a parameter or a result.

use std::iter;

use super::{Flow, Trail, collections::Slot};
use crate::{
    guard::{
        prelude::*,
        test_diff::{Link, Purpose},
    },
    syntax::Parameter,
};

impl<'a> Flow<'_, 'a> {
    pub(super) fn assign(&mut self, assignment: Node<'a>, trail: Trail<'a>) -> Option<()> {
        let target = assignment.field(Field::Left)?;
        // What a module exports is followed by its own name.
        require(!matches!(target.names().next(), Some("module" | "exports")))?;
        match target.last_name().and_then(|name| self.side.helper(name)) {
            Some(variable) => self.bind(variable.name_node()?, scope_of(variable.node()), trail),
            None => self.end(&trail, Purpose::Input, None),
        }
    }

    /// The result of the function with this body.
    pub(super) fn give_back(&mut self, body: Node<'a>, mut trail: Trail<'a>) -> Option<()> {
        let caller = trail.callers.pop_if(|caller| {
            let callee = Link::of(*caller).and_then(|link| self.side.helper(link.name));
            callee.and_then(Declaration::body) == Some(body)
        });
        let Some(next) = caller.or(body.parent().filter(|holder| holder.is(Kind::Closure))) else {
            let function = body.ancestors().flat_map(Node::declared).next()?;
            return self.bind(function.name_node()?, scope_of(function.node()), trail);
        };
        self.pending.push((next, trail));
        None
    }

    pub(super) fn bind_parameter(
        &mut self,
        parameter: Parameter<'a>,
        body: Node<'a>,
        trail: Trail<'a>,
    ) -> Option<()> {
        let name = || {
            parameter
                .node
                .identifiers()
                .find(|name| name.text() == parameter.name)
        };
        self.bind(
            parameter.node.child(Kind::Pattern).or_else(name)?,
            Some(body),
            trail,
        )
    }

    /// Goes on wherever the name, or the fitting name of the pattern, is used: in `scope`, or else in any test code.
    pub(super) fn bind(
        &mut self,
        target: Node<'a>,
        scope: Option<Node<'a>>,
        mut trail: Trail<'a>,
    ) -> Option<()> {
        let fields = fields_of(target);
        if !fields.is_empty() {
            let slot = trail.slots.pop();
            for (index, (label, inner)) in fields.into_iter().enumerate() {
                let fits = |slot: &Slot| {
                    slot.name.as_deref() == Some(label.unwrap_or(inner.text()))
                        || label.is_none() && slot.index == Some(index)
                };
                if slot.as_ref().is_none_or(fits) {
                    self.bind(inner, scope, trail.clone());
                }
            }
            return None;
        }
        let name = target.identifiers().last().unwrap_or(target);
        let reads = self.side.reads(name, scope);
        self.pending
            .extend(reads.iter().copied().zip(iter::repeat(trail)));
        None
    }
}

/// The block in which a declaration holds, unless it is a member or lies at the top level.
pub(super) fn scope_of(declaration: Node<'_>) -> Option<Node<'_>> {
    let scope = declaration.ancestors().skip(1).find(|around| {
        matches!(
            around.kind(),
            Kind::Block | Kind::Loop | Kind::TypeDeclaration
        )
    });
    scope.filter(|scope| !scope.is(Kind::TypeDeclaration))
}

/// The name or pattern to which `holder` gives the value `part`.
pub(super) fn declared_by<'a>(holder: Node<'a>, part: Node<'a>) -> Option<Node<'a>> {
    let named = holder
        .field(Field::Name)
        .filter(|_| holder.field(Field::Value) == Some(part));
    named.or(holder
        .child(Kind::Pattern)
        .filter(|pattern| *pattern != part && holder.token("=").is_some()))
}

/// The parameter whose default holds `value`, and the body of its function.
pub(super) fn defaulted_by(value: Node<'_>) -> Option<(Parameter<'_>, Node<'_>)> {
    let function = value.enclosing_function()?;
    let mut parameters = function.parameters().into_iter();
    let parameter =
        parameters.find(|own| default_of(own).is_some_and(|default| default.contains(value)))?;
    Some((parameter, function.body()))
}

pub fn default_of<'a>(parameter: &Parameter<'a>) -> Option<Node<'a>> {
    parameter
        .node
        .field(Field::Value)
        .or(parameter.default_value())
}

/// The parts of a pattern, each with its label. A name has none.
fn fields_of(pattern: Node<'_>) -> Vec<(Option<&str>, Node<'_>)> {
    let inside = pattern
        .all_children()
        .skip_while(|part| !matches!(part.text(), "(" | "[" | "{"))
        .skip(1);
    let parts = inside
        .filter(|part| !matches!(part.text(), ")" | "]" | "}"))
        .collect_vec();
    let fields = parts.split(|part| part.text() == ",").filter_map(|field| {
        let (first, last) = (*field.first()?, *field.last()?);
        let inner = last
            .field(Field::Value)
            .or(last.field(Field::Left))
            .unwrap_or(last);
        let name = inner.field(Field::Name).unwrap_or(inner);
        let label = match last.field(Field::Key) {
            Some(key) => Some(key.text()),
            None if first.text() == ":" => Some(name.text()),
            None => first.first_name().filter(|_| first != last).map(Node::text),
        };
        Some((label, name))
    });
    fields.collect()
}
