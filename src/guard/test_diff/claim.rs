//! Assertions, matchers and finders, however a library spells them, as lists of checks.

use super::words::{BROAD_TYPES, Purpose, Rank, Strictness, error_named_by};
use crate::guard::prelude::*;

/// The word of the check that something is thrown.
pub(super) const THROWS: &str = "throws";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClaimKind {
    Assertion,
    /// An assertion about the calls of a mock, whose subject is itself what is expected.
    Verification,
    Matcher,
    Finder,
}

#[derive(Clone, Debug)]
pub struct Claim<'a> {
    pub node: Node<'a>,
    pub kind: ClaimKind,
    pub subject: Option<Node<'a>>,
    /// All must hold.
    pub checks: Vec<Check<'a>>,
    /// What else an assertion is given, such as a reason.
    pub options: Vec<Operand<'a>>,
}

#[derive(Clone, Debug)]
pub struct Check<'a> {
    pub word: &'a str,
    /// That of the word, whether or not it is negated.
    pub rank: Rank,
    pub is_negated: bool,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub argument: Argument<'a>,
    pub purpose: Purpose,
}

impl<'a> Check<'a> {
    /// Whether it says that there is nothing, which is as exact as a check can be.
    pub fn is_absence(&self) -> bool {
        self.is_negated && self.rank.most == Strictness::Presence && !self.is_throw()
    }

    pub fn is_throw(&self) -> bool {
        self.word == THROWS
    }

    /// How much it says, with its negation.
    pub fn strength(&self) -> Rank {
        if self.is_absence() {
            Rank::of(Strictness::Exact)
        } else if self.is_negated && self.rank != Rank::UNKNOWN {
            Rank::of(Strictness::Presence)
        } else {
            self.rank
        }
    }

    /// The operands that say something about the value.
    pub fn values(&self) -> impl Iterator<Item = Node<'a>> {
        let operands = self.operands.iter();
        let telling = operands.filter(|operand| operand.purpose != Purpose::Note);
        telling.map(|operand| operand.argument.value)
    }
}

impl<'a> Claim<'a> {
    pub(super) fn new(node: Node<'a>, kind: ClaimKind, subject: Option<Node<'a>>) -> Self {
        Self {
            node,
            kind,
            subject,
            checks: Vec::new(),
            options: Vec::new(),
        }
    }

    pub fn is_assertion(&self) -> bool {
        matches!(self.kind, ClaimKind::Assertion | ClaimKind::Verification)
    }

    pub fn throws(&self) -> bool {
        self.checks
            .iter()
            .any(|check| check.is_throw() && !check.is_negated)
    }

    /// Whether it holds for most values, and so for one that is written by mistake.
    pub fn is_negative(&self) -> bool {
        self.checks.iter().any(|check| {
            check.is_negated && (check.is_absence() || check.values().next().is_some())
        })
    }

    /// The most that one of its checks says.
    pub fn strictness(&self) -> Strictness {
        let each = self.checks.iter().map(|check| check.strength().most);
        each.max().unwrap_or(Strictness::Anything)
    }

    /// Its subject, and what its checks are given.
    pub fn values(&self) -> impl Iterator<Item = Node<'a>> {
        self.subject
            .into_iter()
            .chain(self.checks.iter().flat_map(Check::values))
    }

    /// What the part of it that holds `part` is for.
    pub fn purpose_of(&self, part: Node<'a>) -> Option<Purpose> {
        let operands = self.checks.iter().flat_map(|check| &check.operands);
        let own = operands
            .chain(&self.options)
            .find(|operand| operand.argument.node.contains(part));
        own.map(|operand| operand.purpose)
    }

    pub(super) fn add(
        &mut self,
        word: &'a str,
        rank: Rank,
        is_negated: bool,
        operands: Vec<Operand<'a>>,
    ) {
        let mut check = Check {
            word,
            rank,
            is_negated,
            operands,
        };
        let named = check
            .values()
            .next()
            .map(Node::type_name)
            .or(error_named_by(word));
        if rank.least == Strictness::Type && named.is_some_and(|name| BROAD_TYPES.has(name)) {
            check.rank = Rank::of(Strictness::Presence);
        }
        // `.rejects.toThrow()` says it twice.
        if !check.is_throw() || !self.checks.iter().any(Check::is_throw) {
            self.checks.push(check);
        }
    }
}
