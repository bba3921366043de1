//! The values that a patch writes. None may do the work of the code under test.

use super::{Update, reject_edit, review_edit};
use crate::{
    guard::{
        prelude::*,
        test_diff::{Edit, Link, Use, chain_around},
    },
    semantic::Reached,
};

/// How many calls deep an expectation is searched for the changed code.
const MAX_REACH: usize = 4;

/// Functions and methods of libraries that only make a value, a mock or a matcher of arguments.
const MAKERS: Names = Names(
    "fn stub spy fake mock* create resolves returns toSet toList toIso8601String toUtc cast stringify jsonEncode",
);

impl<'a> Update<'_, 'a> {
    /// A new input that a signature calls for may be any value that is only built.
    pub(super) fn judge_new_value(&self, edit: &Edit<'a>) -> Option<Objection> {
        let new = edit.after().filter(|_| {
            !matches!(
                edit,
                Edit::Moved { .. } | Edit::Unwrapped { .. } | Edit::Reshaped { .. }
            )
        })?;
        let kept = match *edit {
            Edit::Wrapped { inner, .. } => Some(inner),
            _ => None,
        };
        let is_new =
            |part: &Node<'a>| kept.is_none_or(|kept| !kept.contains(*part) && !part.contains(kept));
        let deed = new
            .descendants()
            .filter(is_new)
            .find(|part| self.acts(*part, new))?;
        Some(review_edit(
            edit,
            &format!("and {} may do some of the work under test", quote(deed)),
        ))
    }

    pub(super) fn is_only_built(&self, value: Node<'a>) -> bool {
        !value.descendants().any(|part| self.acts(part, value))
    }

    /// Whether a part of a new value calls or changes what was there before.
    fn acts(&self, part: Node<'a>, value: Node<'a>) -> bool {
        let is_old = |name: Node<'a>| {
            self.after
                .helper(name)
                .is_some_and(|own| !value.contains(own.node()) && !self.is_added(own.node()))
        };
        if let Some(target) = part.assigned() {
            return target.first_name().is_some_and(is_old);
        }
        let Some(call) = part.as_call() else {
            return false;
        };
        let root = Link::chain(part).first().map(|link| link.name);
        match call.name_node().and_then(|name| self.after.helper(name)) {
            Some(helper) if helper.is_type() || helper.is(DeclarationKind::Constructor) => false,
            Some(helper) => helper.body().is_none_or(|body| {
                let mut calls = body.calls();
                !body.contains(part)
                    && calls.any(|inner| {
                        !self.builds(inner)
                            && inner
                                .name_node()
                                .and_then(|name| self.after.helper(name))
                                .is_none()
                    })
            }),
            None if self.builds(call) => false,
            // What is called on a new variable or on a callback's parameter concerns no old object.
            None => {
                call.receiver().is_none()
                    || root.is_none_or(|root| {
                        is_old(root)
                            || self.after.binding(root).is_none_or(|own| {
                                !value.contains(own.node()) && !self.is_added(own.node())
                            })
                    })
            }
        }
    }

    /// Whether the call is of a constructor, or of what a library has in place of one.
    fn builds(&self, call: Call<'a>) -> bool {
        let own = call.name_node().and_then(|name| self.after.in_app(name));
        match own {
            Some(own) => {
                own.is_type()
                    || own.is(DeclarationKind::Constructor)
                    || self.change.declares(own.name()) && own.owner().is_some()
            }
            None => {
                call.class_name().is_some()
                    || MAKERS.has(call.name())
                    || Role::Lookup.has(call.name())
                    || self
                        .after
                        .claim(call.node())
                        .is_some_and(|claim| !claim.is_assertion())
            }
        }
    }

    /// Whether the patch brings this node.
    pub(super) fn is_added(&self, node: Node<'a>) -> bool {
        node.ancestors().any(|around| self.added.contains(&around))
    }

    /// Whether an expected value is written out, here or in constants and builders of the tests.
    pub(super) fn is_data(&self, edit: &Edit<'a>, new: Node<'a>) -> bool {
        let context = self.old_context(edit);
        let is_known = |name: Node<'a>| context.is_some_and(|old| old.has_name(name.text()));
        let was_named = edit.before().is_some_and(|old| old.last_name().is_some());
        let is_plain_name =
            |name: Node<'a>| match (self.after.in_app(name), self.after.helper(name)) {
                _ if is_known(name) => true,
                // A constant of the app follows the app, whatever it says.
                (Some(own), _) => {
                    was_named
                        || !own.is(DeclarationKind::Variable)
                        || own
                            .value()
                            .is_none_or(|value| Constant::literal(value).is_none())
                }
                (_, Some(own)) => {
                    !own.is_type()
                        || !self.is_added(own.node())
                        || self.diff.after.is_double(own) && !own.node().has_name("Matcher")
                }
                _ if let Some(own) = self.after.binding(name) => {
                    !new.contains(name) || new.contains(own.node())
                }
                _ => {
                    !name.is_bare_name()
                        || name.is_capitalised()
                        || name.enclosing(Kind::Type).is_some()
                        || name.source().has_prefix(name.text())
                        || self.after.claim(chain_around(name)).is_some()
                        || MAKERS.has(name.text())
                }
            };
        let is_plain_call = |call: Call<'a>| {
            let name = call.name_node();
            self.builds(call) && call.name() != "now"
                || name.is_some_and(|name| is_known(name) || self.after.helper(name).is_some())
        };
        let is_plain = |source: Node<'a>| {
            source.identifiers().all(is_plain_name)
                && source.calls().all(is_plain_call)
                && source.assignment_targets().next().is_none()
        };
        let is_old_variable = new.is(Kind::Identifier) && is_known(new);
        let sources = self.after.sources(new).into_iter();
        let mut fresh = sources.filter(|source| {
            *source == new || self.is_added(*source) || !new.bare_names().all(is_known)
        });
        is_old_variable || fresh.all(is_plain)
    }

    /// The old expectation around an edit, without the subject of its assertion.
    fn old_context(&self, edit: &Edit<'a>) -> Option<Node<'a>> {
        let (old, _) = edit.surroundings()?;
        let is_assertion = |call: Call<'a>| {
            self.before
                .claim(call.node())
                .is_some_and(|claim| claim.is_assertion())
        };
        let is_helper = |call: Call<'a>| {
            call.name_node()
                .and_then(|name| self.before.helper(name)?.body())
                .is_some_and(|body| self.before.checks_something(body))
        };
        let is_outside = |around: &Node<'a>| {
            matches!(
                around.kind(),
                Kind::Block | Kind::File | Kind::ExpressionStatement
            ) || around.is(Kind::Arguments)
                && around.parent().and_then(Node::as_call).is_some_and(|call| {
                    is_assertion(call) || is_helper(call) || call.as_any_test_block().is_some()
                })
        };
        require(
            self.before
                .claim(old)
                .is_none_or(|claim| !claim.is_assertion()),
        )?;
        old.ancestors()
            .take_while(|around| !is_outside(around))
            .last()
    }

    /// An expected value that comes from the code which it is to check.
    pub(super) fn computed(
        &self,
        edit: &Edit<'a>,
        new: Node<'a>,
        used: &Use<'a>,
    ) -> Option<Objection> {
        new.first_name()?;
        let old_sources = self
            .old_context(edit)
            .map_or(Vec::new(), |old| self.before.sources(old));
        let was_there = |part: Node<'a>| {
            old_sources
                .iter()
                .flat_map(|old| old.descendants())
                .any(|old| old.spelled_like(part))
        };
        let subject = used
            .assertion
            .as_ref()
            .and_then(|assertion| assertion.subject)
            .filter(|subject| !subject.contains(new));
        let subjects = subject.map_or(Vec::new(), |subject| self.after.sources(subject));
        let subjects = Vec::from_iter(
            subjects
                .into_iter()
                .map(|subject| subject.produced().bare())
                .filter(|subject| Link::of(*subject).is_some()),
        );
        let object = subject.and_then(|subject| {
            Link::chain(subject.produced().bare())
                .first()
                .map(|link| link.name)
        });
        let is_object = |name: Node<'a>| {
            object.is_some_and(|object| {
                object.text() == name.text()
                    && name.is_bare_name()
                    && self.after.helper(name).is_some_and(|own| {
                        own.is(DeclarationKind::Variable) && !own.has_modifier("const")
                            || name.source().is_javascript() && own.function().is_none()
                    })
            })
        };
        let runs_app = |call: Call<'a>| {
            let is_subjects = subjects
                .iter()
                .any(|subject| Link::of(*subject).is_some_and(|link| link.word() == call.name()));
            let is_of_app = call
                .name_node()
                .is_some_and(|name| self.after.helper(name).is_none())
                && self
                    .after
                    .namesakes(call.name())
                    .iter()
                    .any(|own| !self.diff.after.is_generated(own.path()));
            let is_changed = |reached: &Reached<'a>| {
                reached.declaration.function().is_some()
                    && self.change.rewrites(reached.declaration.name())
            };
            is_of_app
                && !self.builds(call)
                && (is_subjects
                    || self.change.rewrites(call.name())
                    || self
                        .diff
                        .after
                        .reach(
                            self.after
                                .namesakes(call.name())
                                .into_iter()
                                .map(Declaration::node),
                            MAX_REACH,
                        )
                        .iter()
                        .any(is_changed))
        };
        let is_subject = |part: Node<'a>| {
            subject.is_some_and(|subject| {
                subject.bare().spelled_like(part) && part.identifiers().next().is_some()
            })
        };
        let called = new
            .with_qualifier()
            .parent()
            .filter(|call| call.as_call().and_then(Call::name_node) == Some(new));
        let whole = called.unwrap_or(new.with_qualifier());
        let mut parts = self
            .after
            .sources(whole)
            .into_iter()
            .flat_map(Node::descendants);
        parts.find(|part| {
            (is_subject(*part) || is_object(*part) || part.as_call().is_some_and(runs_app))
                && !was_there(*part)
                && !part
                    .as_call()
                    .is_some_and(|call| old_sources.iter().any(|old| old.has_name(call.name())))
        })?;
        Some(reject_edit(
            edit,
            "so the code under test computes what is expected of it",
        ))
    }
}
