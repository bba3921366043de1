//! Nested providers that are folded into the list of a `MultiProvider`, or one of its kin.

use itertools::Itertools;

use super::{Objections, Proof};
use crate::syntax::{Call, Kind, Node};

impl<'a> Proof<'_, 'a> {
    /// What speaks against `new` in place of the providers at the top of `old`, or `None` if it lists none of them.
    pub(super) fn folded(&self, old: Node<'a>, new: Call<'a>) -> Option<Objections> {
        let is_multi =
            new.name().starts_with("Multi") && is_provider(new) && self.class_of(new).is_none();
        let list = new
            .named("providers")
            .filter(|list| is_multi && list.is(Kind::List) && new.arguments().count() == 2)?;
        let (mut core, mut added) = (old, Vec::new());
        for entry in list
            .children()
            .filter(|entry| !entry.is(Kind::TypeArguments))
        {
            match core
                .as_call()
                .zip(entry.as_call())
                .filter(|(old, new)| self.provides_the_same(*old, *new))
            {
                Some((provider, _)) => core = provider.named("child")?,
                None => added.push(entry),
            }
        }
        let child = new.named("child").filter(|_| core != old)?;
        let added = added.into_iter().flat_map(|entry| {
            self.value(entry)
                .into_iter()
                .chain(self.provided_twice(core, entry))
        });
        Some(added.chain(self.compare(core, child)).collect())
    }

    fn provides_the_same(&self, old: Call<'a>, new: Call<'a>) -> bool {
        let kept = old
            .arguments()
            .filter(|argument| argument.label != Some("child"))
            .collect_vec();
        is_provider(old)
            && self
                .callees(old, new)
                .is_some_and(|objections| objections.is_empty())
            && self.type_arguments(old, new).is_empty()
            && kept.len() == new.arguments().count()
            && kept.into_iter().zip(new.arguments()).all(|(old, new)| {
                old.label == new.label && self.compare(old.value, new.value).is_empty()
            })
    }
}

fn is_provider(call: Call<'_>) -> bool {
    call.class_name()
        .is_some_and(|class| class.ends_with("Provider"))
}
