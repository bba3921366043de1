//! New statements and declarations: the dependencies, mocks and stubs that a change brings the need for.

use super::{
    Update,
    double::{mocked_module, stubbed_member},
    reject_edit, review_edit,
};
use crate::guard::{
    prelude::*,
    test_diff::{ClaimKind, Edit, Link, core_of, home_of, is_test, key_of, tests_in, words_in},
    test_edit::{IMPLICIT_MEMBERS, uses_outer_name},
};

const FAILING_ANSWERS: Names = Names("thenThrow mockRejected* rejects throws");
/// Calls that leave mocks and timers as a test finds them.
const MOCK_RESETS: Names = Names(
    "clearAllMocks resetAllMocks restoreAllMocks mockClear mockReset mockRestore resetHistory restore",
);

impl<'a> Update<'_, 'a> {
    pub(super) fn judge_new_item(
        &self,
        new: Node<'a>,
        place: Option<(Node<'a>, usize)>,
    ) -> Option<Objection> {
        let edit = &Edit::Added { new, place };
        if let Some(objection) = place.and_then(|(holder, _)| self.shadowing(edit, holder, new)) {
            return Some(objection);
        }
        let mut assertions = self.after.assertions(new).into_iter();
        let is_moved = |assertion: Node<'a>| {
            assertion
                .ancestors()
                .any(|around| self.relocated.contains(&around))
        };
        let accident = |assertion| {
            self.accident(
                &Edit::Added {
                    new: assertion,
                    place,
                },
                None,
                assertion,
            )
            .filter(|_| !is_moved(assertion) && tests_in(new).next().is_none())
        };
        if let Some(objection) = assertions.find_map(accident) {
            return Some(objection);
        }
        (!self.is_preparation(new) && !self.only_checks(core_of(new).bare()))
            .then(|| review_edit(edit, "which cannot be shown to be only set-up"))
    }

    /// One more assertion makes a test stricter, unless it does some of the work, or uses up a mock's calls.
    fn only_checks(&self, new: Node<'a>) -> bool {
        let is_forbidden = |subject: Node<'a>| {
            let mut beside = home_of(new)
                .into_iter()
                .flat_map(|home| self.after.assertions(home));
            let member = |call: Node<'a>| Link::of(call.produced()).map(Link::word);
            beside.any(|other| {
                self.after.claim(other).is_some_and(|other| {
                    other.node != new
                        && other.is_negative()
                        && other.subject.and_then(member) == member(subject)
                })
            })
        };
        self.after.claim(new).is_some_and(|claim| match claim.kind {
            ClaimKind::Verification => !claim.subject.is_some_and(is_forbidden),
            ClaimKind::Assertion => claim.values().all(|value| self.is_only_built(value)),
            ClaimKind::Matcher | ClaimKind::Finder => false,
        })
    }

    /// A local that takes over a name which the old code around it has from elsewhere.
    fn shadowing(&self, edit: &Edit<'a>, holder: Node<'a>, new: Node<'a>) -> Option<Objection> {
        require(!holder.is(Kind::File) && !new.is(Kind::Member))?;
        let parameter = new
            .if_kind(Kind::Parameter)
            .and_then(|own| own.field(Field::Name).or(own.child(Kind::Identifier)));
        let mut names = new
            .declared()
            .into_iter()
            .map(Declaration::name)
            .chain(parameter.map(Node::text));
        let name = names.find(|name| uses_outer_name(holder, name))?;
        let old_use = holder.bare_names().find(|used| used.text() == name)?;
        let predicate = format!("which takes the place of the `{name}` that the test used");
        Some(if self.before.helper(old_use).is_some() {
            review_edit(edit, &predicate)
        } else {
            reject_edit(edit, &predicate)
        })
    }

    fn is_preparation(&self, new: Node<'a>) -> bool {
        let core = core_of(new).bare();
        let hook = core
            .as_call()
            .and_then(Call::as_any_test_block)
            .filter(|_| tests_in(core).next().is_none());
        match core.as_call() {
            _ if new.is(Kind::Parameter) || new.is(Kind::Directive) => true,
            _ if new.is(Kind::File) => self.is_harmless_file(new),
            _ if new.is(Kind::Member) => new
                .declared()
                .into_iter()
                .all(|member| self.completes_double(member)),
            _ if let Some(callback) = hook.and_then(|hook| hook.callback()) => callback
                .body()
                .statements()
                .into_iter()
                .all(|inner| self.is_preparation(inner)),
            _ if let Some(target) = core.assigned() => {
                self.is_new_slot(target)
                    && core
                        .field(Field::Right)
                        .is_some_and(|value| self.is_only_built(value))
            }
            Some(call) if let Some(uri) = mocked_module(call) => self.is_new_dependency(core, &uri),
            Some(call) if let Some(member) = stubbed_member(call) => self.is_new_stub(call, member),
            Some(call) => {
                MOCK_RESETS.has(call.name()) && !home_of(core).is_some_and(is_test)
                    || Role::Placeholder.has(call.name())
                        && self.is_only_built(call.argument_list())
            }
            // What a function or a class does is judged where it is used.
            None => {
                !new.declared().is_empty()
                    && new
                        .declared()
                        .iter()
                        .filter(|own| own.function().is_none())
                        .filter_map(|own| own.value())
                        .all(|value| self.is_only_built(value))
            }
        }
    }

    /// Dart runs nothing on importing a file. Jest takes a file in `__mocks__` in the place of a package unasked.
    fn is_harmless_file(&self, root: Node<'a>) -> bool {
        let is_implicit = root.path().components().contains("__mocks__");
        !is_implicit
            && root
                .children()
                .all(|item| self.is_preparation(item) && tests_in(item).next().is_none())
    }

    fn completes_double(&self, member: Declaration<'a>) -> bool {
        let Some(class) = member.owner() else {
            return false;
        };
        let base = class
            .superclass()
            .and_then(|base| self.after.in_app(base.identifiers().last()?));
        let real = base.and_then(|base| self.diff.after.member_of(base, member.name()));
        let replaces_code =
            real.is_some_and(|real| real.body().is_some() && !self.change.declares(real.name()));
        let code = member.body().or(member.value());
        let reaches_out = code.is_some_and(|code| {
            code.assignment_targets().any(|target| {
                target
                    .first_name()
                    .and_then(|name| self.after.helper(name))
                    .is_some_and(|own| !class.contains(own.node()) && !self.is_added(own.node()))
            })
        });
        !IMPLICIT_MEMBERS.has(member.name()) && !replaces_code && !reaches_out
    }

    /// A variable that the patch declares, or a member that a double needs now.
    fn is_new_slot(&self, target: Node<'a>) -> bool {
        let is_new = |name: Node<'a>| {
            self.after
                .helper(name)
                .is_some_and(|own| self.is_added(own.node()))
        };
        let is_on_double = target.source().is_javascript()
            && target.is(Kind::Access)
            && target.last_name().is_some_and(|member| {
                self.change.puts_in(member.text()) && !self.change.rewrites(member.text())
            });
        target.first_name().is_some_and(is_new) || is_on_double
    }

    /// Whether the change imports the module, and the old code did not.
    fn is_new_dependency(&self, place: Node<'a>, uri: &str) -> bool {
        let name = uri
            .rsplit('/')
            .next()
            .and_then(|file| file.split('.').next())
            .unwrap_or(uri);
        let was_used = self
            .diff
            .before
            .source(place.path())
            .is_some_and(|file| file.imports().any(|import| import.uri == uri));
        !was_used
            && words_in(name).all(|word| self.change.puts_in(word))
            && !self.change.rewrites(name)
    }

    /// An answer for a member that had none, and that hides no code which the change rewrote.
    fn is_new_stub(&self, stub: Call<'a>, member: Node<'a>) -> bool {
        let (links, name) = (Link::chain(stub.node()), key_of(member));
        let target = |call: Call<'a>| {
            stubbed_member(call).map(|member| member.with_qualifier().spelling().join(""))
        };
        let around = stub.node().statements_around().filter(|other| {
            !self.is_added(*other)
                && !other.contains(stub.node())
                && tests_in(*other).next().is_none()
        });
        let is_repeated = around
            .flat_map(Node::calls)
            .any(|other| !self.is_added(other.node()) && target(other) == target(stub));
        let is_on_real_code =
            member.is(Kind::String) && (!self.change.puts_in(&name) || self.change.rewrites(&name));
        let mut answers = links
            .iter()
            .skip(1)
            .filter_map(|link| link.call)
            .map(Call::argument_list);
        let fails = links.iter().any(|link| FAILING_ANSWERS.has(link.word()));
        !is_repeated
            && !is_on_real_code
            && !fails
            && answers.all(|answer| self.is_only_built(answer))
    }
}
