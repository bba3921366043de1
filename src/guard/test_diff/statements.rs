//! Lining up the statements of a block or a file.

use super::{
    Edit, Side, TestDiff,
    align::is_handed_back,
    claim::ClaimKind,
    link::Link,
    pairing::{Pairing, Words},
    sequence::{SAME_PLACE, key_of, unchanged_ends},
};
use crate::{guard::prelude::*, syntax::TestBlockKind};

/// How alike two statements must be to count as versions of each other.
const MIN_LIKENESS: f32 = 0.45;

/// Statements of different sorts are never versions of each other.
#[derive(PartialEq)]
enum Sort {
    Block(TestBlockKind),
    Assertion,
    Other(Kind),
}

impl<'a> TestDiff<'a> {
    pub(super) fn align_statements(&mut self, old: Node<'a>, new: Node<'a>) {
        let (mut was, mut is) = (statements_of(old), statements_of(new));
        drop_split_cascades(&mut was, &mut is);
        let mut pairing = unchanged_ends(&was, &is);
        pairing.by_key(
            |index| statement_key(&self.before, was[index]),
            |index| statement_key(&self.after, is[index]),
        );
        let describe = |side: &Side<'a>, statement: &Node<'a>| {
            (sort_of(side, *statement), Words::of(*statement))
        };
        let before = Vec::from_iter(
            was.iter()
                .map(|statement| describe(&self.before, statement)),
        );
        let after = Vec::from_iter(is.iter().map(|statement| describe(&self.after, statement)));
        let keeps_count = pairing.gone.len() == pairing.come.len();
        let is_only_one = keeps_count && pairing.gone.len() == 1;
        pairing.in_order(|old, new| {
            let ((was, old_words), (is, new_words)) = (&before[old], &after[new]);
            match old_words.likeness(new_words) {
                // A call may have become an assignment, or the other way round.
                likeness
                    if was != is
                        && [was, is].iter().all(|sort| {
                            matches!(sort, Sort::Other(Kind::Call | Kind::Assignment))
                        })
                        && likeness >= MIN_LIKENESS + SAME_PLACE / 2.0 =>
                {
                    likeness
                }
                _ if was != is => 0.0,
                likeness
                    if *was == Sort::Assertion
                        || is_only_one && *was != Sort::Block(TestBlockKind::Test) =>
                {
                    SAME_PLACE + likeness
                }
                likeness
                    if likeness >= MIN_LIKENESS
                        || keeps_count
                            && likeness >= SAME_PLACE
                            && matches!(was, Sort::Other(_)) =>
                {
                    likeness
                }
                _ => 0.0,
            }
        });
        // Tests and hooks are only registered where they stand, and declarations mostly just declared.
        let acts = |index: usize| {
            !matches!(before[index].0, Sort::Block(_)) && !is_declaration(was[index])
        };
        let acting = Pairing {
            pairs: pairing
                .pairs
                .iter()
                .copied()
                .filter(|pair| acts(pair.0))
                .collect(),
            ..Pairing::new(0, 0)
        };
        let moved = acting
            .ordered()
            .into_iter()
            .filter(|(.., has_moved)| *has_moved);
        self.edits.extend(moved.map(|(old, new, _)| Edit::Moved {
            old: was[old],
            new: is[new],
        }));
        for (old, new, _) in pairing.ordered() {
            self.align_statement(was[old], is[new], new + 1 < is.len());
        }
        let block = |code: Node<'a>| {
            code.child(Kind::Block)
                .filter(|_| code.is(Kind::FunctionBody))
                .unwrap_or(code)
        };
        self.note_rest(&pairing, (block(old), was), (block(new), is));
    }

    fn align_statement(&mut self, old: Node<'a>, new: Node<'a>, is_followed: bool) {
        let (was, is) = (core_of(old), core_of(new));
        let returns = |statement: Node<'_>| statement.is(Kind::Return);
        if returns(new) && !returns(old) && is_followed
            || returns(old)
                && !returns(new)
                && !is_handed_back(is.bare())
                && old.parent().and_then(|block| block.children().last()) != Some(old)
        {
            return self.edits.push(Edit::Replaced { old, new });
        }
        if is_handed_back(was) && !is_handed_back(is.bare()) && was.is(Kind::Call) {
            self.edits.push(Edit::Unawaited { old: was, new: is });
        }
        self.align(was, is);
    }
}

/// The statements of a block, a body or a file, without those that only import.
fn statements_of(code: Node<'_>) -> Vec<Node<'_>> {
    if !code.is(Kind::File) {
        return code.statements();
    }
    let imports = |item: &Node<'_>| {
        let loads = || {
            code.source().directives().iter().any(|import| {
                item.children().any(|part| {
                    part.field(Field::Value)
                        .is_some_and(|value| value.range() == import.range)
                })
            })
        };
        item.is(Kind::Directive)
            || item.is(Kind::VariableDeclaration) && item.children().count() == 1 && loads()
    };
    code.children().filter(|item| !imports(item)).collect()
}

/// Leaves out each old cascade, and the new statements that take its steps one by one.
fn drop_split_cascades<'a>(old: &mut Vec<Node<'a>>, new: &mut Vec<Node<'a>>) {
    old.retain(|statement| {
        let Some(wanted) = cascade_of(*statement).map(|_| steps_of(*statement)) else {
            return true;
        };
        let run = (0..new.len()).find_map(|start| {
            let mut rest = &wanted[..];
            let mut run = new[start..].iter().take(wanted.len()).map_while(|next| {
                rest = rest.strip_prefix(&steps_of(*next)[..])?;
                Some(rest.is_empty())
            });
            Some(start..=start + run.position(|is_whole| is_whole).filter(|last| *last > 0)?)
        });
        run.map(|run| new.drain(run).count()).is_none()
    });
}

fn cascade_of(statement: Node<'_>) -> Option<Node<'_>> {
    let variable = statement.declared().pop();
    variable
        .map_or(Some(core_of(statement)), Declaration::value)?
        .if_kind(Kind::Cascade)
}

/// What a statement does, without any `await`: `a..b()..c();` gives `a.b()` and `a.c()`.
fn steps_of(statement: Node<'_>) -> Vec<String> {
    let spelled = |code: Node<'_>| {
        code.spelling()
            .filter(|word| !matches!(*word, "await" | ";"))
            .join("")
    };
    let variable = statement.declared().pop();
    let Some((target, cascade)) =
        cascade_of(statement).and_then(|cascade| Some((cascade.children().next()?, cascade)))
    else {
        return vec![spelled(statement)];
    };
    let whole = spelled(statement);
    let declaration = variable
        .and_then(|_| whole.split("..").next())
        .map(str::to_owned);
    let receiver = variable.map_or_else(|| spelled(target), |own| own.name().to_owned());
    let steps = cascade
        .children()
        .skip(1)
        .map(|section| format!("{receiver}.{}", spelled(section).trim_start_matches('.')));
    declaration.into_iter().chain(steps).collect()
}

/// A statement without its `return`, its semicolon or its `export`.
pub fn core_of(statement: Node<'_>) -> Node<'_> {
    let exported = statement
        .token("export")
        .and_then(|_| statement.children().exactly_one().ok());
    exported
        .or(statement.returned_value())
        .unwrap_or(statement.without_semicolon())
}

fn is_declaration(statement: Node<'_>) -> bool {
    let runs = |value: Node<'_>| {
        !value.is(Kind::Closure) && value.calls().any(|call| call.class_name().is_none())
            || value.has(Kind::Access) && !value.has(Kind::Call)
    };
    let declared = statement.declared();
    !declared.is_empty()
        && (statement.is_top_level() || !declared.iter().filter_map(|own| own.value()).any(runs))
}

fn sort_of<'a>(side: &Side<'a>, statement: Node<'a>) -> Sort {
    let core = core_of(statement).bare();
    match core.as_call().and_then(Call::as_any_test_block) {
        Some(block) => Sort::Block(block.kind),
        None if side.claim(core).is_some_and(|claim| claim.is_assertion()) => Sort::Assertion,
        None if Link::of(core).is_some()
            || !core.is(statement.kind())
                && !core.is(Kind::Assignment)
                && statement.declared().is_empty() =>
        {
            Sort::Other(Kind::Call)
        }
        None if statement
            .parent()
            .is_some_and(|body| matches!(body.kind(), Kind::FunctionBody | Kind::Closure))
            && !core.is(Kind::Assignment) =>
        {
            Sort::Other(Kind::Call)
        }
        None => Sort::Other(core.kind()),
    }
}

/// What a statement is known by, wherever it stands: its name, or the subject of its assertion.
fn statement_key<'a>(side: &Side<'a>, statement: Node<'a>) -> Option<String> {
    let core = core_of(statement).bare();
    if let Some(block) = core.as_call().and_then(Call::as_any_test_block) {
        let name = block
            .call
            .positional(0)
            .filter(|name| !name.is(Kind::Closure));
        return Some(format!(
            "{:?} {}",
            block.kind,
            name.map(key_of).unwrap_or_default()
        ));
    }
    if let Some(declared) = statement.declared().last() {
        return Some(format!("declares {}", declared.name()));
    }
    let Some(claim) = side.claim(core) else {
        return Some(statement.spelling().join(" "));
    };
    // What a finder or a verification names is itself expected, and may be what its neighbour named.
    let subject = claim
        .subject
        .filter(|subject| claim.kind == ClaimKind::Assertion && side.claim(*subject).is_none())?;
    Some(format!("asserts {}", subject.spelling().join(" ")))
}
