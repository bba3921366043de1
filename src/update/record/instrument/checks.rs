//! The instruments of assertions, matchers and finders.

use itertools::Itertools;

use super::{
    PREFIX,
    edits::{FileEdits, first_argument},
};
use crate::{
    path::Location,
    semantic::{Names, value::quoted},
    syntax::{Argument, Call, Kind, Node},
    update::record::{
        claim::{Claim, Relation},
        site::{MATCHERS, is_from_library},
    },
};

/// Where a finder may find nothing without being out of date.
const SEARCHES: Names = Names("*UntilVisible evaluate widgetList elementList any");

impl<'a> FileEdits<'_, 'a> {
    pub(super) fn check(&mut self, call: Call<'a>) -> Option<()> {
        let (reporter, actual) = (self.reporter(call.node()), call.positional(0)?);
        self.redirect(call, &format!("check({reporter}, "));
        // A closure loses the promotion of variables, so it catches only where something did throw.
        let lines = actual.line()..=actual.last_line();
        let is_here = |at: &&Location| at.path == *actual.path() && lines.contains(&at.line);
        self.of.throwing.iter().any(is_here).then_some(())?;
        if actual.awaited().is_some() {
            self.open(actual.range().start, "await ");
            self.wrap(actual, "attemptLater(() async => ");
        } else if !actual.has(Kind::Await) {
            self.wrap(actual, "attempt(() => ");
        }
        Some(())
    }

    pub(super) fn swapped(&mut self, call: Call<'a>) -> Option<()> {
        let reporter = self.reporter(call.node());
        self.redirect(call, &format!("checkSwapped({reporter}, "));
        Some(())
    }

    pub(super) fn states(&mut self, argument: Argument<'a>) -> Option<()> {
        let reporter = self.reporter(argument.node);
        self.wrap(argument.value, &format!("expecting({reporter}, "));
        Some(())
    }

    pub(super) fn claim(&mut self, node: Node<'a>, claim: Claim<'a>) -> Option<()> {
        let (reporter, start) = (self.reporter(node), node.range().start);
        let (actual, expected) = (claim.actual.range(), claim.expected.range());
        match claim.relation {
            Relation::Equals if expected.start < actual.start => {
                self.wrap(node, &format!("isEqualSwapped({reporter}, "));
                self.replace(node, expected.end..actual.start, ", ");
            }
            Relation::Equals => {
                self.wrap(node, &format!("isEqual({reporter}, "));
                self.replace(node, actual.end..expected.start, ", ");
            }
            Relation::Method(name) => {
                self.open(
                    start,
                    format!("{PREFIX}.holds({reporter}, {}, ", quoted(name)),
                );
                self.replace(node, actual.end..first_argument(node.as_call()?), ", ");
            }
            // What follows the test needs its promotion.
            Relation::Is if claim.actual.is(Kind::Identifier) && node.is_child_of(Kind::Binary) => {
                let (name, class) = (claim.actual.text(), claim.expected.text().lines().join(" "));
                self.open(
                    start,
                    format!("{PREFIX}.isOf({reporter}, {name}, <{class}>[]) && "),
                );
            }
            Relation::Is => {
                self.open(start, format!("{PREFIX}.isOf({reporter}, "));
                self.replace(node, actual.end..expected.start, ", <");
                self.close(expected.end, ">[])");
            }
        }
        Some(())
    }

    pub(super) fn finder(&mut self, call: Call<'a>, kinds: &[&str]) -> Option<()> {
        let function = if kinds.len() == 1 {
            "finder"
        } else {
            "finderOfTwo"
        };
        let mut around = call.node().enclosing_calls().take(3);
        let may_miss = around.any(|outer| SEARCHES.has(outer.name()));
        let kinds = kinds.iter().map(|kind| quoted(kind)).join(", ");
        let (reporter, make) = (self.reporter(call.node()), call.dotted_name());
        let opening = format!("{function}({reporter}, [{kinds}], {may_miss}, {make}, ");
        self.redirect(call, &opening);
        Some(())
    }

    /// A matcher does not tell what it was made from, so its call does.
    pub(super) fn matcher(&mut self, call: Call<'a>) -> Option<()> {
        let (name, operands) = (call.name(), call.values().collect_vec());
        if name == "having" && operands.len() == 3 && call.receiver().is_some() {
            let untyped = untyped_reader(operands[0]).unwrap_or("null".to_owned());
            let callee = call.name_node()?.range().start..first_argument(call);
            self.replace(call.node(), callee, &format!("$having({untyped}, "));
            return Some(());
        }
        (MATCHERS.has(name) && is_from_library(self.of.code, call)).then_some(())?;
        let opening = format!("made({}, {}, ", quoted(name), operands.len());
        self.wrap(call.node(), &opening);
        for operand in operands {
            self.wrap(operand, "operand(");
        }
        Some(())
    }
}

/// `(dynamic e) => e.message` for a closure that only reads fields.
fn untyped_reader(closure: Node<'_>) -> Option<String> {
    let function = closure.as_function()?;
    let (parameter, path) = (function.parameters().pop()?.name, function.expression()?);
    let is_step =
        |part: Node<'_>| matches!(part.kind(), Kind::Access | Kind::Identifier | Kind::Token);
    let spelled = path.tokens().map(Node::text).join("");
    path.descendants()
        .all(is_step)
        .then(|| format!("(dynamic {parameter}) => {spelled}"))
}
