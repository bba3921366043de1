//! Edits that follow a changed signature.

use super::{Update, double::stubbed_member, user_change::Signature};
use crate::{
    guard::{
        prelude::*,
        test_diff::{Edit, key_of, label_of, value_of},
    },
    syntax::Parameter,
};

impl<'a> Update<'_, 'a> {
    /// Whether a parameter or a result that came, went, moved or has another type calls for the edit.
    pub(super) fn follows_signature(&self, edit: &Edit<'a>) -> bool {
        match *edit {
            _ if edit
                .after()
                .is_some_and(|new| self.is_in_overriding_head(new)) =>
            {
                true
            }
            Edit::Replaced { old, new }
                if self.follows_embedded_data(old, new) || is_unimplemented(old) =>
            {
                true
            }
            Edit::Added { new, .. } => {
                self.is_for_new_parameter(new)
                    || self.is_new_key(new)
                    || new.enclosing(Kind::Annotation).is_some()
                    || self.takes_other_type(new)
            }
            Edit::Removed { old, .. } => {
                self.is_for_removed_parameter(old)
                    || self.is_old_key(old)
                    || old.enclosing(Kind::Annotation).is_some()
            }
            Edit::Moved { old, new } => self.keeps_parameter(old, new),
            Edit::Replaced { old, new } if is_key(old) && is_key(new) => {
                self.change.takes_out(&key_of(old)) && self.change.puts_in(&key_of(new))
            }
            // No type calls for another number in place of a number.
            Edit::Replaced { old, new }
                if old.kind() == new.kind()
                    && matches!(old.kind(), Kind::Number | Kind::String | Kind::Boolean) =>
            {
                self.is_inside_new_argument(new)
            }
            Edit::Wrapped { old, .. } if self.reads_result(edit) && self.has_other_type(old) => {
                true
            }
            Edit::Unwrapped { inner, .. }
                if self.reads_result(edit) && self.has_other_type(inner) =>
            {
                true
            }
            _ => edit
                .after()
                .is_some_and(|new| self.is_inside_new_argument(new) || self.takes_other_type(new)),
        }
    }

    /// Whether the longer side only takes a member of the shorter one, or casts it.
    fn reads_result(&self, edit: &Edit<'a>) -> bool {
        let (outer, inner) = match *edit {
            Edit::Wrapped { new, inner, .. } => (new, inner),
            Edit::Unwrapped { old, inner, .. } => (old, inner),
            _ => return false,
        };
        let mut around = inner
            .ancestors()
            .skip(1)
            .take_while(|around| outer.contains(*around));
        around.all(|around| {
            !matches!(
                around.kind(),
                Kind::Arguments | Kind::Binary | Kind::Conditional | Kind::Closure
            )
        })
    }

    /// Whether some old code, or a variable in it, comes from something whose type has changed.
    pub(super) fn has_other_type(&self, old: Node<'a>) -> bool {
        let names = self.before.sources(old).into_iter().flat_map(Node::names);
        names.unique().any(|name| self.change.retypes(name))
    }

    /// Whether the node is part of a value for a parameter, or of an answer for a member, that has another type.
    fn takes_other_type(&self, new: Node<'a>) -> bool {
        let is_retyped = |signature: &Signature<'a>, parameter: &Parameter<'a>| {
            let mut kept = signature.parameters.kept.iter();
            kept.any(|(was, is)| {
                is.node == parameter.node && self.change.retypes_parameter(signature, was, is)
            })
        };
        new.ancestors()
            .any(|argument| self.is_given_to(argument, true, is_retyped))
            || self.is_other_answer(new)
    }

    /// Whether the node is part of what a stub or a fake answers for another member, or for one with another type.
    pub(super) fn is_other_answer(&self, new: Node<'a>) -> bool {
        let around = || new.ancestors().skip(1);
        let fake = around()
            .find(|own| own.is(Kind::Member))
            .and_then(|member| member.declared().pop()?.name_node());
        let mut answered = around()
            .filter_map(Node::as_call)
            .filter_map(stubbed_member)
            .chain(fake);
        answered.any(|member| {
            self.change.retypes(member.text())
                || self.replaced.contains(&member) && self.change.puts_in(member.text())
        })
    }

    /// Whether the node is among the parameters of a fake's member, whose original the change has touched.
    fn is_in_overriding_head(&self, new: Node<'a>) -> bool {
        let member = new
            .enclosing(Kind::Member)
            .and_then(|member| member.declared().pop());
        member.is_some_and(|own| {
            own.parameters()
                .iter()
                .any(|parameter| parameter.node.contains(new))
                && own
                    .owner()
                    .is_some_and(|owner| owner.supertypes().next().is_some())
                && self.change.rewrites(own.name())
        })
    }

    pub(super) fn is_inside_new_argument(&self, new: Node<'a>) -> bool {
        new.ancestors()
            .any(|argument| self.is_given_to(argument, true, is_added))
    }

    fn is_for_new_parameter(&self, argument: Node<'a>) -> bool {
        let is_needed = |signature: &Signature<'a>, parameter: &Parameter<'a>| {
            let mut kept = signature.parameters.kept.iter();
            is_added(signature, parameter)
                || kept.any(|(was, is)| {
                    is.node == parameter.node && is.is_required && !was.is_required
                })
        };
        twins_of(argument).any(|twin| self.is_given_to(twin, true, is_needed))
            || self.is_newly_passed(argument)
            || self.extends_helper(argument)
            || self.extends_spied_call(argument)
    }

    fn is_newly_passed(&self, argument: Node<'a>) -> bool {
        let given = call_given(argument).zip(argument.argument_label());
        given.is_some_and(|(call, label)| self.change.starts_passing(call.name(), label.text()))
    }

    fn is_for_removed_parameter(&self, argument: Node<'a>) -> bool {
        twins_of(argument).any(|twin| self.is_given_to(twin, false, is_removed))
    }

    fn keeps_parameter(&self, old: Node<'a>, new: Node<'a>) -> bool {
        let Some(call) = call_given(new).filter(|_| call_given(old).is_some()) else {
            // One side is a receiver, which is judged with its call, or lies in an object of options.
            let is_option = |part: Node<'a>| part.is_child_of(Kind::SetOrMap);
            let is_reshaped = || {
                new.enclosing_calls().any(|call| {
                    self.change.signatures(call.name()).iter().any(|own| {
                        own.parameters.added.len() + own.parameters.removed.len() > 0
                            || own
                                .parameters
                                .kept
                                .iter()
                                .any(|(was, is)| was.name != is.name)
                    })
                })
            };
            return (call_given(old).is_some() || call_given(new).is_some())
                && (!is_option(old) && !is_option(new) || is_reshaped());
        };
        self.change.signatures(call.name()).iter().any(|signature| {
            let was = signature.old.and_then(|own| parameter_for(old, own));
            was.zip(parameter_for(new, signature.new))
                .is_some_and(|(was, is)| {
                    let mut kept = signature.parameters.kept.iter();
                    kept.any(|pair| (pair.0.node, pair.1.node) == (was.node, is.node))
                        || is_removed(signature, &was) && is_added(signature, &is)
                })
        })
    }

    /// Whether `argument`, of new code or of old, is given to a parameter of a changed function that `fits`.
    fn is_given_to(
        &self,
        argument: Node<'a>,
        is_new: bool,
        fits: impl Fn(&Signature<'a>, &Parameter<'a>) -> bool,
    ) -> bool {
        let mut signatures = call_given(argument)
            .into_iter()
            .flat_map(|call| self.change.signatures(call.name()));
        signatures.any(|signature| {
            let callee = if is_new {
                Some(signature.new)
            } else {
                signature.old
            };
            callee
                .and_then(|callee| parameter_for(argument, callee))
                .is_some_and(|parameter| fits(&signature, &parameter))
        })
    }

    /// Whether the argument is for a parameter that the patch gives a helper. What that does is judged where it is used.
    fn extends_helper(&self, argument: Node<'a>) -> bool {
        let helper = call_given(argument).and_then(|call| self.after.helper(call.name_node()?));
        let helper = helper.map(|own| own.member(own.name()).unwrap_or(own));
        helper
            .and_then(|helper| parameter_for(argument, helper))
            .is_some_and(|parameter| self.is_added(parameter.node))
    }

    /// `expect(mailer.send).toHaveBeenCalledWith(…)`, where the app now passes more.
    fn extends_spied_call(&self, argument: Node<'a>) -> bool {
        let claim = call_given(argument).and_then(|call| self.after.claim(call.node()));
        let Some(spied) = claim.and_then(|claim| claim.subject?.last_name()) else {
            return false;
        };
        let most = |nodes: &mut dyn Iterator<Item = Node<'a>>| {
            let calls = nodes.filter_map(|node| node.as_call_of(&[spied.text()]));
            calls.map(|call| call.arguments().count()).max()
        };
        let (was, is) = (
            most(&mut self.change.app.removed()),
            most(&mut self.change.app.added()),
        );
        was.is_some() && is > was
    }

    /// An entry of a map, an object or a fixture whose key the change brings.
    fn is_new_key(&self, entry: Node<'a>) -> bool {
        entry.is_child_of(Kind::SetOrMap)
            && label_of(entry).is_some_and(|key| self.change.puts_in(&key))
    }

    fn is_old_key(&self, entry: Node<'a>) -> bool {
        entry.is_child_of(Kind::SetOrMap)
            && label_of(entry).is_some_and(|key| self.change.takes_out(&key))
    }
}

/// Whether this is the `throw` of a fake's member that nothing was to call.
fn is_unimplemented(old: Node<'_>) -> bool {
    old.is(Kind::Throw)
        && old.enclosing(Kind::Member).is_some()
        && old
            .names()
            .any(|name| Vocabulary::of(old).stub_errors.has(name))
}

fn is_key(node: Node<'_>) -> bool {
    node.parent().is_some_and(|holder| {
        [Field::Key, Field::Index]
            .into_iter()
            .any(|field| holder.field(field) == Some(node))
    })
}

/// The arguments that are spelled like this one. Any of them may be the one that came or went.
fn twins_of(argument: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let all = call_given(argument).into_iter().flat_map(Call::arguments);
    all.map(|other| other.node)
        .filter(move |other| other.spelled_like(argument))
}

/// The call of which this is an argument.
pub fn call_given(argument: Node<'_>) -> Option<Call<'_>> {
    argument
        .parent()?
        .if_kind(Kind::Arguments)?
        .parent()?
        .as_call()
}

fn parameter_for<'a>(argument: Node<'a>, callee: Declaration<'a>) -> Option<Parameter<'a>> {
    let (call, parameters) = (call_given(argument)?, callee.parameters());
    let takes = |own: &&Parameter<'a>| match argument.argument_label() {
        Some(label) => own.is_named && own.label() == label.text(),
        None => call.argument_for(own.name, &parameters) == Some(value_of(argument)),
    };
    parameters.iter().find(takes).copied()
}

fn is_added(signature: &Signature<'_>, parameter: &Parameter<'_>) -> bool {
    signature
        .parameters
        .added
        .iter()
        .any(|own| own.node == parameter.node)
}

fn is_removed(signature: &Signature<'_>, parameter: &Parameter<'_>) -> bool {
    signature
        .parameters
        .removed
        .iter()
        .any(|own| own.node == parameter.node)
}
