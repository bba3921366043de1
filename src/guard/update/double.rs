//! Mocks, fakes and stubs may stand in for what the code needs, but not for the code that is tested.

use super::{Update, reject_edit};
use crate::guard::{
    prelude::*,
    test_diff::{ClaimKind, Edit, Link, Purpose, Side, home_of, is_test, key_of},
};

/// Calls that replace a member of a real object, which they are given with the member's name.
const SPIES: Names = Names("spyOn stub method replace replaceProperty");
const MODULE_MOCKS: Names =
    Names("jest.mock jest.doMock vi.mock vi.doMock mock.module jest.unstable_mockModule");
const ANSWERS: Names = Names("then* mock* returns resolves rejects throws callsFake");

/// The member for which this call gives an answer.
pub fn stubbed_member(call: Call<'_>) -> Option<Node<'_>> {
    let links = Link::chain(call.node());
    let first = links.first()?;
    if let Some(when) = first
        .call
        .filter(|_| Names("when whenListen").has(first.word()))
    {
        let target = when.positional(0)?.produced();
        let uncast = target
            .if_kind(Kind::Cast)
            .and_then(|cast| cast.children().next())
            .unwrap_or(target);
        return uncast
            .field(Field::Index)
            .or_else(|| Some(Link::of(uncast)?.name));
    }
    let answer = links
        .iter()
        .position(|link| link.call.is_some() && ANSWERS.has(link.word()));
    let spied = links
        .iter()
        .filter(|link| SPIES.has(link.word()))
        .find_map(|link| link.call?.positional(1));
    let named = links[..answer.unwrap_or(0)]
        .iter()
        .rfind(|link| link.call.is_none())
        .map(|link| link.name);
    spied
        .or(named)
        .filter(|_| call.node().source().is_javascript())
}

/// The module that this call replaces.
pub fn mocked_module(call: Call<'_>) -> Option<String> {
    let name = call.names().into_iter().rev().take(2).rev().join(".");
    call.positional(0)
        .filter(|_| MODULE_MOCKS.has(&name))?
        .string_value()
}

impl<'a> Update<'_, 'a> {
    /// A double, a stub or a widget of the test's own in the place of what its assertions are about.
    pub(super) fn stand_in(&self, edit: &Edit<'a>) -> Option<Objection> {
        let is_faked = match *edit {
            Edit::Added { new, .. } => self.stubs_subject(new),
            Edit::Replaced { old, new } | Edit::Reshaped { old, new } => {
                self.replaces_subject(old, new)
            }
            _ => false,
        };
        is_faked.then(|| reject_edit(edit, "which stands in for the very code that is tested"))
    }

    fn replaces_subject(&self, old: Node<'a>, new: Node<'a>) -> bool {
        let class = |side: &Side<'a>, node: Node<'a>| {
            let name = Link::chain(node).first()?.name;
            side.declaration(name).filter(|found| found.is_type())
        };
        let Some(real) =
            class(self.before, old).filter(|class| !self.diff.before.is_test_code(class.path()))
        else {
            return false;
        };
        let is_double =
            class(self.after, new).is_some_and(|class| self.diff.after.is_test_code(class.path()));
        let is_shown = Link::chain(new)
            .first()
            .is_some_and(|link| Names("Text RichText").has(link.word()));
        let uses = self.after.uses(new);
        let is_pumped = new
            .enclosing_calls()
            .any(|call| call.name() == "pumpWidget")
            && self
                .diff
                .before
                .supertype_names(real)
                .any(|name| Role::WidgetBase.has(name));
        let is_built = new.ancestors().any(|around| {
            around
                .argument_label()
                .is_some_and(|label| label.text() == "build")
        });
        is_double
            && (is_built
                && new
                    .enclosing_calls()
                    .nth(1)
                    .is_some_and(|call| call.as_any_test_block().is_some())
                || uses.iter().any(|used| used.purpose == Purpose::Subject))
            || (is_double || is_shown) && is_pumped
    }

    fn stubs_subject(&self, new: Node<'a>) -> bool {
        let mut stubs = new
            .calls()
            .filter_map(|call| Some((call, stubbed_member(call)?)));
        let replaces = |(call, member): (Call<'a>, Node<'a>)| {
            let only_watches = Link::chain(call.node())
                .last()
                .is_some_and(|link| link.word() == "spyOn");
            !only_watches && self.is_asserted(new, &key_of(member), stubbed_object(call))
        };
        let overwrites = |target: Node<'a>| {
            let is_function = target
                .parent()
                .and_then(|assignment| assignment.field(Field::Right))
                .is_some_and(|value| {
                    value.is(Kind::Closure)
                        || value
                            .as_call()
                            .is_some_and(|call| call.class_name().is_none())
                });
            is_function
                && target.is(Kind::Access)
                && target
                    .last_name()
                    .is_some_and(|member| self.is_asserted(new, member.text(), None))
        };
        let overrides = |member: Declaration<'a>| {
            let base = member.owner().and_then(|owner| {
                self.after.in_app(
                    owner
                        .superclass()
                        .or(owner
                            .supertypes()
                            .next()
                            .filter(|_| new.source().is_javascript()))?
                        .identifiers()
                        .last()?,
                )
            });
            base.is_some_and(|base| !base.is_abstract())
                && self.is_asserted(new, member.name(), None)
        };
        let mocks_subject = |uri: String| {
            let imports = new.source().imports().filter(|import| import.uri == uri);
            let mut names = imports.flat_map(|import| import.prefix.iter().chain(&import.shown));
            names.any(|name| self.is_asserted(new, name, None))
        };
        stubs.any(replaces)
            || new.assignment_targets().any(overwrites)
            || new
                .if_kind(Kind::Member)
                .is_some_and(|member| member.declared().into_iter().any(overrides))
            || new.calls().filter_map(mocked_module).any(mocks_subject)
    }

    /// Whether an assertion that code at `place` can affect is about the result of `name`, of `object` if given.
    fn is_asserted(&self, place: Node<'a>, name: &str, object: Option<Node<'a>>) -> bool {
        let test = home_of(place).filter(|home| is_test(*home));
        let assertions = test
            .or(place.source().root())
            .map_or(Vec::new(), |scope| self.after.assertions(scope));
        let claims = assertions
            .into_iter()
            .filter_map(|assertion| self.after.claim(assertion));
        let of_results = claims.filter(|claim| {
            claim.kind == ClaimKind::Assertion
                && !claim
                    .checks
                    .iter()
                    .any(|check| Names("*Called* called* callCount").has(check.word))
        });
        let mut subjects = of_results
            .filter_map(|claim| claim.subject)
            .flat_map(|subject| self.after.sources(subject));
        subjects.any(|subject| {
            let links = Link::chain(subject.produced().bare());
            let root = links.first().map(|link| link.word());
            let is_same_object = object.is_none_or(|object| root == Some(object.text()));
            is_same_object
                && links.iter().any(|link| link.word() == name)
                && !links.iter().any(|link| link.word() == "mock")
        })
    }
}

/// The variable whose member Dart's `when` stubs.
fn stubbed_object(call: Call<'_>) -> Option<Node<'_>> {
    let when = Link::chain(call.node())
        .first()?
        .call
        .filter(|when| when.name() == "when")?;
    Some(Link::chain(when.positional(0)?.produced()).first()?.name)
}
