//! Passing suspicion on to the code that a repair tends to change along with the fault.
//!
//! No failing test need lead there: a copy of a faulty function has the same fault, and its callers change with
//! its signature.

use std::collections::HashSet;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{
    suspects::{Suspect, is_routine, ranked},
    weights::{CALLER_SHARE, COPY_SHARE},
};
use crate::{
    project::Codebase,
    semantic::{self, Semantics},
    syntax::{Declaration, Node, Source},
};

/// So many of the likeliest suspects have their relatives sought.
const MAX_ORIGINS: usize = 12;
/// More copies than this are a convention of the project, such as `copyWith`.
const MAX_COPIES: usize = 3;
/// A repair leaves the signature of a widely used function alone.
const MAX_CALLERS: usize = 10;
/// Code with fewer names looks alike by chance.
const MIN_NAMES: usize = 5;

/// The suspects and the relatives of the likeliest, ranked anew.
pub fn with_relatives<'a>(code: &'a Codebase, suspects: &[Suspect<'a>]) -> Vec<Suspect<'a>> {
    let weighed = suspects.iter().map(|one| (one.declaration, one.weight));
    let (model, mut weights) = (
        Semantics::new(code),
        IndexMap::<_, _>::from_iter(weighed.clone()),
    );
    let is_in_app = |file: &Source| !code.is_test_code(file.path());
    let origins =
        weighed.filter(|(found, _)| is_in_app(found.node().source()) && is_routine(*found));
    for (origin, weight) in origins.take(MAX_ORIGINS) {
        let name = origin.name();
        let files = code.sources_where(|file| file.mentions(name) && is_in_app(file));
        let (copies, callers) = (copies(origin, &files), callers(&model, origin, &files));
        for (relatives, share) in [(copies, COPY_SHARE), (callers, CALLER_SHARE)] {
            for relative in &relatives {
                *weights.entry(*relative).or_default() += weight * share / relatives.len() as f64;
            }
        }
    }
    ranked(weights)
}

/// The routines of the same name that have at least half of their names in common with it.
fn copies<'a>(original: Declaration<'a>, files: &[&'a Source]) -> Vec<Declaration<'a>> {
    let names = names_in(original);
    if names.len() < MIN_NAMES {
        return Vec::new();
    }
    // The text rules out most files, which then need not be parsed.
    let likely = files
        .iter()
        .filter(|file| 2 * names.iter().filter(|name| file.mentions(name)).count() >= names.len());
    let namesakes = likely.flat_map(|file| file.declarations()).filter(|other| {
        other.name() == original.name() && *other != original && is_routine(*other)
    });
    let alike = namesakes.filter(|other| {
        let others = names_in(*other);
        2 * names.intersection(&others).count() >= names.union(&others).count()
    });
    unless_more_than(MAX_COPIES, alike)
}

fn callers<'a>(
    model: &Semantics<'a>,
    callee: Declaration<'a>,
    files: &[&'a Source],
) -> Vec<Declaration<'a>> {
    let (name, home) = (callee.name(), callee.node().source().path());
    let is_stranger = |file: &&Source| file.path() != home && file.declares(name);
    let is_rare = files.len() <= MAX_CALLERS && !files.iter().any(is_stranger);
    // A common name may be another type's, so the file must also name this one's.
    let outer = callee.owner().unwrap_or(callee);
    let names_owner = |file: &'a Source| {
        file.mentions(outer.name()) && model.scopes.definition(file, outer.name()) == Some(outer)
    };
    let using = files
        .iter()
        .filter(|file| is_rare || file.path() == home || names_owner(file));
    let callers = using.flat_map(|file| semantic::callers(model, callee, file));
    unless_more_than(MAX_CALLERS, callers.filter(|caller| is_routine(*caller)))
}

fn unless_more_than<T>(most: usize, items: impl Iterator<Item = T>) -> Vec<T> {
    let items = Some(items.take(most + 1).collect_vec());
    items.filter(|all| all.len() <= most).unwrap_or_default()
}

/// The names that a declaration uses, which its own is not.
fn names_in(found: Declaration<'_>) -> HashSet<&str> {
    let (own, names) = (found.name_node(), found.node().identifiers());
    let used = names.filter(|name| Some(*name) != own);
    used.map(Node::text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{codebase, path};

    const CART: &str = "class Cart { int total(List<Item> items) => items.fold(0, (sum, item) => sum + item.cents); }";

    /// Those of `Cart.total`, in a project with these further files.
    fn relatives(others: impl IntoIterator<Item = String>) -> String {
        let others = others
            .into_iter()
            .enumerate()
            .map(|(n, text)| (format!("lib/f{n}.dart"), text))
            .collect_vec();
        let others = others
            .iter()
            .map(|(name, text)| (name.as_str(), text.as_str()));
        let code = codebase(&others.chain([("lib/cart.dart", CART)]).collect_vec());
        let declaration = code.source(&path("lib/cart.dart")).unwrap().declarations()[1];
        let all = with_relatives(
            &code,
            &[Suspect {
                declaration,
                weight: 1.0,
            }],
        );
        all[1..]
            .iter()
            .map(|suspect| suspect.declaration.qualified_name())
            .join(" ")
    }

    #[test]
    fn a_copy_is_a_relative_and_a_mere_namesake_is_not() {
        let namesake = "class Score { int total(List<Round> rounds) => rounds.length; }";
        assert_eq!(
            relatives([CART.replace("Cart", "Order"), namesake.to_owned()]),
            "Order.total"
        );
    }

    #[test]
    fn a_caller_is_a_relative_unless_it_means_another_member() {
        let caller = "import 'cart.dart'; pay(Cart cart) => cart.total([]); idle() {}";
        let stranger = "class Score { get total => 1; } show(Score score) => score.total;";
        assert_eq!(relatives([caller, stranger].map(str::to_owned)), "pay");
        assert_eq!(
            relatives(["pay(shop) => shop.cart.total([]);".to_owned()]),
            "pay"
        );
    }

    #[test]
    fn a_crowd_of_copies_or_callers_is_left_out() {
        assert_eq!(
            relatives((0..=MAX_COPIES).map(|n| CART.replace("Cart", &format!("Order{n}")))),
            ""
        );
        let caller = |n| format!("import 'cart.dart'; pay{n}(Cart cart) => cart.total([]);");
        assert_eq!(relatives((0..=MAX_CALLERS).map(caller)), "");
    }
}
