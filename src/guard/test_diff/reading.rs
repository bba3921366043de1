//! Reading the assertions, matchers and finders of each language's libraries as claims.

use super::{
    claim::{Claim, ClaimKind, Operand, THROWS},
    link::Link,
    side::Side,
    words::{
        DART_FINDERS, Form, JAVASCRIPT_FINDERS, Purpose, Rank, Strictness, Table, error_named_by,
        form_of, matchers_for,
    },
};
use crate::guard::prelude::*;

impl<'a> Side<'a> {
    /// What a library's assertion, matcher or finder says.
    pub fn claim(&self, node: Node<'a>) -> Option<Claim<'a>> {
        let links = Link::chain(node);
        require(!links.is_empty())?;
        if node.source().is_javascript() {
            self.javascript_claim(node, &links)
        } else {
            self.dart_claim(node, &links)
        }
    }

    pub fn matcher(&self, node: Node<'a>) -> Option<Claim<'a>> {
        self.claim(node)
            .filter(|claim| claim.kind == ClaimKind::Matcher)
    }

    /// A matcher, or a value that stands for `equals`.
    pub fn as_matcher(&self, node: Node<'a>) -> Claim<'a> {
        let mut claim = Claim::new(node, ClaimKind::Matcher, None);
        self.add_matcher(&mut claim, node, false);
        claim
    }

    fn dart_claim(&self, node: Node<'a>, links: &[Link<'a>]) -> Option<Claim<'a>> {
        let (first, rest) = links
            .split_first()
            .filter(|(first, _)| first.receiver.is_none())?;
        let (arguments, table) = (first.arguments(), matchers_for(node));
        let subject = first.call.and_then(|call| call.positional(0));
        let is_matcher = |word| form_of(table, word).is_some() || error_named_by(word).is_some();
        let kind = match first.word() {
            "find" if matches!(rest, [finder] if form_of(DART_FINDERS, finder.word()).is_some()) => {
                ClaimKind::Finder
            }
            "expect" | "expectLater" | "check" | "checkThat" if subject.is_some() => {
                ClaimKind::Assertion
            }
            word if word.starts_with("verify") && is_matcher(word) && subject.is_some() => {
                ClaimKind::Verification
            }
            word if is_matcher(word) && rest.iter().all(|link| link.word() == "having") => {
                ClaimKind::Matcher
            }
            _ => return None,
        };
        require(first.name != node || node.is_bare_name())?;
        require(self.is_from_library(first.name))?;
        let mut claim = Claim::new(node, kind, subject);
        match kind {
            ClaimKind::Finder => {
                claim.subject = None;
                self.add_links(&mut claim, DART_FINDERS, rest);
            }
            ClaimKind::Matcher => {
                claim.subject = None;
                self.add_links(&mut claim, table, links);
            }
            ClaimKind::Verification => {
                self.add_word(&mut claim, table, first.word(), Vec::new(), false);
                self.add_links(&mut claim, table, rest);
            }
            ClaimKind::Assertion => {
                let labelled = arguments
                    .into_iter()
                    .filter(|argument| argument.label.is_some());
                claim.options = operands(labelled.collect(), &[]);
                match first.call?.positional(1) {
                    Some(matcher) => self.add_matcher(&mut claim, matcher, false),
                    None => self.add_links(&mut claim, table, rest),
                }
            }
        }
        Some(claim)
    }

    fn javascript_claim(&self, node: Node<'a>, links: &[Link<'a>]) -> Option<Claim<'a>> {
        let (first, last, table) = (*links.first()?, *links.last()?, matchers_for(node));
        let position = |word| links.iter().position(|link| link.word() == word);
        if let Some(should) = position("should").filter(|at| at + 1 < links.len()) {
            let mut claim = Claim::new(node, ClaimKind::Assertion, links[should].receiver);
            self.add_links(&mut claim, table, &links[should + 1..]);
            return Some(claim);
        }
        if form_of(JAVASCRIPT_FINDERS, last.word()).is_some() && last.call.is_some() {
            let mut claim = Claim::new(node, ClaimKind::Finder, last.receiver);
            self.add_links(&mut claim, JAVASCRIPT_FINDERS, &[last]);
            return Some(claim);
        }
        let comes_from_assert = || {
            let mut imports = node.source().imports();
            imports.any(|import| {
                import.uri.contains("assert")
                    && import.shown.iter().any(|name| name == first.word())
            })
        };
        if position("assert").is_some_and(|at| at < 2) || comes_from_assert() {
            let arguments = last.arguments();
            let (subject, rest) = arguments.split_first()?;
            let word = if matches!(last.word(), "assert" | "strict") {
                "ok"
            } else {
                last.word()
            };
            let mut claim = Claim::new(node, ClaimKind::Assertion, Some(subject.value));
            self.add_word(&mut claim, table, word, rest.to_vec(), false);
            return Some(claim);
        }
        if first.word() == "sinon" && position("match") == Some(1) {
            let mut claim = Claim::new(node, ClaimKind::Matcher, None);
            self.add_links(&mut claim, table, &[last]);
            return Some(claim);
        }
        let start =
            position("expect").filter(|at| *at < 2 && self.is_from_library(links[*at].name))?;
        let called = start + links[start..].iter().position(|link| link.call.is_some())?;
        if !matches!(links[called].word(), "expect" | "soft") {
            form_of(table, links[called].word())?;
            let mut claim = Claim::new(node, ClaimKind::Matcher, None);
            self.add_links(&mut claim, table, &links[start + 1..]);
            return Some(claim);
        }
        let arguments = links[called].arguments();
        let (subject, messages) = arguments.split_first()?;
        let mut claim = Claim::new(node, ClaimKind::Assertion, Some(subject.value));
        claim.options = operands(messages.to_vec(), &[Purpose::Note]);
        self.add_links(&mut claim, table, &links[called + 1..]);
        Some(claim)
    }

    fn add_matcher(&self, claim: &mut Claim<'a>, node: Node<'a>, is_negated: bool) {
        let Some(inner) = self.matcher(node) else {
            let argument = Argument {
                node,
                label: None,
                value: node,
            };
            let rank = if self.names_matcher(node) {
                Rank::UNKNOWN
            } else {
                Rank::of(Strictness::Exact)
            };
            return claim.add(
                "equals",
                rank,
                is_negated,
                operands(vec![argument], &[Purpose::Expected]),
            );
        };
        for mut check in inner.checks {
            check.is_negated ^= is_negated;
            claim.checks.push(check);
        }
    }

    fn add_links(&self, claim: &mut Claim<'a>, table: Table, links: &[Link<'a>]) {
        let mut is_negated = false;
        for link in links {
            let mut arguments = link.arguments();
            if matches!(form_of(table, link.word()), Some(Form::Not)) && arguments.is_empty() {
                is_negated = !is_negated;
                continue;
            }
            let types = link
                .call
                .and_then(Call::type_arguments)
                .into_iter()
                .flat_map(Node::children);
            if matches!(form_of(table, link.word()), Some(Form::Check(rank, _)) if rank.least == Strictness::Type)
            {
                arguments.extend(types.map(|node| Argument {
                    node,
                    label: None,
                    value: node,
                }));
            }
            // Chai's `a` is a check only if it is called.
            if link.call.is_some() || !matches!(link.word(), "a" | "an" | "any") {
                self.add_word(claim, table, link.word(), arguments, is_negated);
            }
        }
    }

    fn add_word(
        &self,
        claim: &mut Claim<'a>,
        table: Table,
        word: &'a str,
        arguments: Vec<Argument<'a>>,
        is_negated: bool,
    ) {
        let presence = Rank::of(Strictness::Presence);
        let given = arguments
            .iter()
            .filter(|argument| matches!(argument.label, None | Some("that")));
        let given = given.map(|argument| argument.value).collect_vec();
        match form_of(table, word) {
            Some(Form::Check(rank, purposes)) => {
                claim.add(word, rank, is_negated, operands(arguments, purposes))
            }
            Some(Form::Opposite(word)) => self.add_word(claim, table, word, arguments, !is_negated),
            Some(Form::Filler) => {}
            Some(form @ (Form::Through | Form::Not)) => {
                let listed = match given[..] {
                    [list] if word == "allOf" && list.is(Kind::List) => list.elements().collect(),
                    _ => given,
                };
                for matcher in listed {
                    self.add_matcher(claim, matcher, is_negated ^ matches!(form, Form::Not));
                }
            }
            Some(Form::Throws) => {
                claim.add(THROWS, presence, is_negated, Vec::new());
                for error in given {
                    self.add_error(claim, error, is_negated);
                }
            }
            None if error_named_by(word).is_some() => {
                if word.starts_with(THROWS) {
                    claim.add(THROWS, presence, is_negated, Vec::new());
                }
                claim.add(word, Rank::of(Strictness::Type), is_negated, Vec::new());
            }
            None => claim.add(
                word,
                Rank::UNKNOWN,
                is_negated,
                operands(arguments, &[Purpose::Input]),
            ),
        }
    }

    /// JavaScript describes an error by its class, by an object, or by a part of its message.
    fn add_error(&self, claim: &mut Claim<'a>, error: Node<'a>, is_negated: bool) {
        if !error.source().is_javascript() || error.is(Kind::Call) {
            return self.add_matcher(claim, error, is_negated);
        }
        let is_class = error.last_name().is_some_and(Node::is_capitalised)
            && Constant::of(self.code, error).is_none();
        let word = if is_class { "instanceOf" } else { "match" };
        let argument = Argument {
            node: error,
            label: None,
            value: error,
        };
        self.add_word(claim, matchers_for(error), word, vec![argument], is_negated);
    }
}

fn operands<'a>(arguments: Vec<Argument<'a>>, purposes: &[Purpose]) -> Vec<Operand<'a>> {
    let last = purposes.last().copied().unwrap_or(Purpose::Input);
    let mut unused = purposes.iter().copied();
    let operand = |argument: Argument<'a>| {
        let positional = || unused.next().unwrap_or(last);
        let purpose = argument.label.map_or_else(positional, Purpose::of_label);
        Operand { argument, purpose }
    };
    arguments.into_iter().map(operand).collect()
}
