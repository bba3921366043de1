//! What the rules for missing ancestors share: whether the app has the ancestor, and where the test gets it.

use std::cmp::Reverse;

use itertools::Itertools;

use super::script::{Script, Tree};
use crate::{
    diagnose::explain::Situation,
    patch::Patch,
    repair::{
        Proposal,
        edit::{Draft, wrap::wrap},
    },
    syntax::Node,
    wiring::{App, Need, Wrapper, Writer},
};

/// The trees of the failing tests that lack what their widget needs.
pub struct Lack<'a> {
    situation: Situation<'a>,
    pub need: Need,
    /// Never empty.
    pub trees: Vec<Tree<'a>>,
}

impl<'a> Lack<'a> {
    /// Nothing if the app has the same fault.
    pub fn of(situation: Situation<'a>, need: Need) -> Option<Self> {
        let trees = Script::all(situation).iter().flat_map(Script::trees).filter(|it| !it.has(&need)).collect_vec();
        (!trees.is_empty() && fault_in_app(situation, &need).is_none()).then_some(Self { situation, need, trees })
    }

    pub fn draft(&self) -> Draft<'a> {
        Draft::new(self.situation.code, &self.situation.cause.first().test.suite)
    }

    /// Wraps each tree at one of its `places`.
    pub fn wrap(
        &self,
        places: impl Fn(&Tree<'a>) -> Vec<Node<'a>>,
        wrappers: impl Fn(&mut Writer<'a>) -> Option<Vec<Wrapper>>,
    ) -> Option<Patch> {
        let mut draft = self.draft();
        for place in most_shared(self.trees.iter().map(places).collect()) {
            let wrappers = wrappers(draft.writer(place))?;
            draft.edit(place, wrap(place, &wrappers));
        }
        Some(draft.finish())
    }

    /// `wrapper` completes "Wrap CouponField in …".
    pub fn proposal(&self, wrapper: &str, patch: Patch) -> Proposal {
        let name = self.trees[0].name();
        self.described(format!("Wrap {name} in {wrapper}"), patch)
    }

    pub fn described(&self, summary: String, patch: Patch) -> Proposal {
        let (name, need) = (self.trees[0].name(), &self.need);
        Proposal {
            diagnosis: format!("The test pumps {name} without {need}, which it needs above it."),
            summary,
            patch,
        }
    }
}

/// The places of one level, from its definition to its use.
pub fn places_at<'a>(tree: &Tree<'a>, level: usize) -> Vec<Node<'a>> {
    tree.levels.get(level).map(|level| level.places.iter().rev().copied().collect()).unwrap_or_default()
}

/// One place out of each list: the one that most lists have, and of those the first.
pub fn most_shared(choices: Vec<Vec<Node<'_>>>) -> Vec<Node<'_>> {
    let counts = choices.iter().flatten().counts();
    choices
        .iter()
        .filter_map(|places| places.iter().min_by_key(|place| Reverse(counts[place])))
        .copied()
        .unique()
        .collect()
}

pub fn fault_in_app(situation: Situation<'_>, need: &Need) -> Option<String> {
    let script = Script::first(situation)?;
    let app = App::around(situation.code, script.suite.path());
    script.trees().iter().filter_map(Tree::subject).find_map(|subject| {
        let site = app.shows_without(subject, need)?.node().location();
        Some(format!("The app itself shows {} without {need} ({site}), so it fails there too.", subject.name()))
    })
}
