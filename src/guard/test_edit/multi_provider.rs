//! Nested providers that are folded into the list of a `MultiProvider`, or one of its kin.

use super::{
    ancestor::provided_twice,
    call::{callees, is_provider, type_arguments},
    proof::{Objections, Proof},
    value,
};
use crate::guard::prelude::*;

/// What speaks against `new` in place of the providers at the top of `old`, or `None` if it lists none of them.
pub fn folded<'a>(proof: &Proof<'a>, old: Node<'a>, new: Call<'a>) -> Option<Objections> {
    require(new.name().starts_with("Multi") && is_provider(new) && proof.class_of(new).is_none())?;
    let (list, child) = (new.named("providers")?, new.named("child")?);
    require(list.is(Kind::List) && new.arguments().count() == 2)?;
    let (mut core, mut added) = (old, Vec::new());
    for entry in list.elements() {
        match (core.as_call(), entry.as_call()) {
            (Some(old), Some(new)) if provides_the_same(proof, old, new) => {
                core = old.named("child")?
            }
            _ => added.push(entry),
        }
    }
    require(core != old)?;
    let mut objections = Vec::new();
    for entry in added {
        objections.extend(value::judge(proof, entry));
        objections.extend(provided_twice(proof, core, entry));
    }
    objections.extend(proof.compare(core, child));
    Some(objections)
}

fn provides_the_same(proof: &Proof<'_>, old: Call<'_>, new: Call<'_>) -> bool {
    let kept = || old.arguments().filter(|given| given.label != Some("child"));
    let is_same = |(old, new): (Argument<'_>, Argument<'_>)| {
        old.label == new.label && proof.compare(old.value, new.value).is_empty()
    };
    is_provider(old)
        && callees(proof, old, new).is_some_and(|objections| objections.is_empty())
        && type_arguments(proof, old, new).is_empty()
        && kept().count() == new.arguments().count()
        && kept().zip(new.arguments()).all(is_same)
}
