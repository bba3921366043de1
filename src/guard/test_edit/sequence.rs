//! Finding each old statement or declaration again among the new ones.

use itertools::Itertools;

use super::{
    Objections, Proof, addition::Spot, call_of, is_assertion, rejects, set_up::is_movable,
};
use crate::{
    guard::{
        checks::statements,
        objection::{Objection, quote, reject},
    },
    syntax::{Call, Kind, Node, TestBlockKind},
};

impl<'a> Proof<'_, 'a> {
    /// The declarations of a file or a type, whose order means nothing.
    pub(super) fn declarations(&self, old: Node<'a>, new: Node<'a>) -> Objections {
        let items = |holder: Node<'a>| holder.children().filter(|item| !item.is(Kind::Directive));
        let mut unmatched = items(new).collect_vec();
        let mut objections = Vec::new();
        for item in items(old) {
            let is_renamed = |other: &Node<'a>| {
                let [old_name, new_name] =
                    [item, *other].map(|it| it.declared().pop().and_then(|it| it.name_node()));
                old_name
                    .zip(new_name)
                    .is_some_and(|(old, new)| self.is_renamed(old, new))
            };
            let same = unmatched
                .iter()
                .position(|other| identity(*other) == identity(item));
            match same.or_else(|| unmatched.iter().position(is_renamed)) {
                Some(index) => objections.extend(self.compare(item, unmatched.remove(index))),
                None => objections.push(removed(item)),
            }
        }
        objections.extend(
            unmatched
                .into_iter()
                .flat_map(|item| self.new_declaration(old, item)),
        );
        objections
    }

    /// The statements of `old_block`, which must keep their order.
    pub(super) fn statements(
        &self,
        old_block: Node<'a>,
        old: Vec<Node<'a>>,
        new: Vec<Node<'a>>,
    ) -> Objections {
        let mut origins: Vec<Option<usize>> = vec![None; new.len()];
        let (mut next, mut objections) = (0, Vec::new());
        for (position, &statement) in old.iter().enumerate() {
            let passes_a_check = |index: usize| {
                statement.declared().is_empty()
                    && new[index..next]
                        .iter()
                        .filter_map(|it| call_of(*it))
                        .any(is_assertion)
            };
            let earlier = (0..next).filter(|index| {
                origins[*index].is_none() && is_movable(statement, &old) && !passes_a_check(*index)
            });
            let found = self
                .find(statement, &new, next..new.len())
                .or_else(|| self.find(statement, &new, earlier));
            let altered = || {
                let is_fresh =
                    |candidate: Node<'a>| old.iter().all(|known| !known.spelled_like(candidate));
                let index = (next..new.len())
                    .find(|at| is_fresh(new[*at]) && resembles(statement, new[*at]))?;
                Some((index, self.statement(statement, new[index])))
            };
            match found {
                None if self.is_moved_into_set_up(statement, new.first().copied()) => {}
                found => match found.or_else(altered) {
                    Some((index, remarks)) => {
                        (origins[index], next) = (Some(position), next.max(index + 1));
                        objections.extend(remarks);
                    }
                    None => objections.push(removed(statement)),
                },
            }
        }
        for (index, &statement) in new
            .iter()
            .enumerate()
            .filter(|(index, _)| origins[*index].is_none())
        {
            let position = origins[..index]
                .iter()
                .flatten()
                .max()
                .map_or(0, |last| last + 1);
            let (earlier, later) = old.split_at(position);
            objections.extend(self.addition(
                statement,
                Spot {
                    block: old_block,
                    earlier,
                    later,
                },
            ));
        }
        objections
    }

    /// The first of `candidates` that `old` is found in, or failing that, that a person could approve.
    fn find(
        &self,
        old: Node<'a>,
        new: &[Node<'a>],
        candidates: impl Iterator<Item = usize>,
    ) -> Option<(usize, Objections)> {
        let name = identity(old);
        let mut approvable = None;
        for index in candidates.filter(|index| identity(new[*index]) == name) {
            let objections = self.statement(old, new[index]);
            if objections.is_empty() || name.is_some() {
                return Some((index, objections));
            }
            approvable =
                approvable.or_else(|| (!rejects(&objections)).then_some((index, objections)));
        }
        approvable
    }

    fn is_moved_into_set_up(&self, statement: Node<'a>, neighbour: Option<Node<'a>>) -> bool {
        let hook = call_of(statement).filter(|it| {
            it.as_test_block()
                .is_some_and(|it| it.kind == TestBlockKind::SetUp)
        });
        if let Some(hook) = hook.and_then(|hook| hook.positional(0)?.as_function()) {
            return statements(hook.body())
                .into_iter()
                .all(|inner| self.is_moved_into_set_up(inner, neighbour));
        }
        let is_same =
            |call: Call<'a>| call_of(statement).is_some_and(|old| self.calls(old, call).is_empty());
        let is_run_before = |place: Node<'a>| {
            let around = place
                .ancestors()
                .filter(|node| node.is(Kind::Block))
                .flat_map(Node::children);
            let blocks = around
                .filter(|it| !it.contains(place))
                .filter_map(|it| call_of(it)?.as_test_block());
            blocks
                .filter(|block| block.kind == TestBlockKind::SetUp)
                .any(|hook| hook.call.node().calls().any(is_same))
        };
        self.is_hoistable(statement)
            && !is_run_before(statement)
            && neighbour.is_some_and(is_run_before)
    }
}

/// What a test, a group or a declaration is called. Other statements are known only by their content.
fn identity(node: Node<'_>) -> Option<String> {
    match call_of(node).and_then(|call| call.as_test_block()) {
        Some(block) if matches!(block.kind, TestBlockKind::Test | TestBlockKind::Group) => {
            let description = block.call.positional(0)?;
            // `group(Cart, …)` follows a rename of the class.
            description.is(Kind::String).then(|| {
                description
                    .string_value()
                    .unwrap_or(description.text().to_owned())
            })
        }
        _ => node
            .declared()
            .first()
            .map(|declared| format!("{:?} {}", declared.kind(), declared.name())),
    }
}

/// Whether one statement is likely an edit of the other. It only decides how the change is reported.
fn resembles(old: Node<'_>, new: Node<'_>) -> bool {
    let first_word = |node: Node<'_>| node.identifiers().next().map(|name| name.text().to_owned());
    identity(old) == identity(new)
        && first_word(old) == first_word(new)
        && call_of(old).map(|call| call.name()) == call_of(new).map(|call| call.name())
}

fn removed(node: Node<'_>) -> Objection {
    let call = call_of(node);
    let what = match call
        .and_then(|call| call.as_test_block())
        .and_then(|block| block.full_name())
    {
        Some(name) => format!("the test \"{name}\""),
        None if call.is_some_and(is_assertion) => format!("the assertion {}", quote(node)),
        None => quote(node),
    };
    reject(node, format!("{what} is removed, replaced or moved"))
}
