//! Rules for a widget that is pumped without an ancestor that it has in the app.

pub mod contextless_navigation;
pub mod missing_app;
pub mod missing_inherited;
pub mod missing_localizations;
pub mod missing_material;
pub mod missing_provider;
pub mod missing_provider_scope;
pub mod missing_store;
pub mod provider_below_navigator;
mod supply;
pub mod untyped_provider;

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
    wiring::{App, Need, Wrapper, Writer, lookups, widget},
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
        let trees = Script::all(situation)
            .iter()
            .flat_map(Script::trees)
            .filter(|it| !it.has(&need))
            .collect_vec();
        (!trees.is_empty() && fault(situation, &need).is_none()).then_some(Self {
            situation,
            need,
            trees,
        })
    }

    pub fn draft(&self) -> Draft<'a> {
        Draft::new(
            self.situation.code,
            &self.situation.cause.first().test.suite,
        )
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

    /// The proposals for a need that a value meets.
    pub fn supplying(&self) -> Vec<Proposal> {
        self.supplied()
            .into_iter()
            .map(|patch| self.proposal(&self.need.to_string(), patch))
            .collect()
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
    tree.levels
        .get(level)
        .map(|level| level.places.iter().rev().copied().collect())
        .unwrap_or_default()
}

/// One place out of each list: the one that most lists have, and of those the first.
pub fn most_shared(choices: Vec<Vec<Node<'_>>>) -> Vec<Node<'_>> {
    let key = |place: &Node<'_>| (place.source().path().clone(), place.range());
    let counts = choices.iter().flatten().map(key).counts();
    choices
        .iter()
        .filter_map(|places| {
            places
                .iter()
                .min_by_key(|place| Reverse(counts[&key(place)]))
        })
        .copied()
        .unique()
        .collect()
}

/// The localisations or inherited widget whose look-up came back null.
fn null_lookup(Situation { code, cause, .. }: Situation<'_>) -> Option<Need> {
    let is_null = [
        "Null check operator",
        "!= null",
        "type 'Null' is not",
        "No instance of",
    ]
    .iter()
    .any(|it| cause.says(it));
    let top = cause
        .exception()
        .stack_locations()
        .next()
        .filter(|_| is_null)?;
    let place = code.source(&top.path)?.node_at(top)?;
    let member = place.enclosing_declaration()?;
    let line = place
        .statement()
        .filter(|_| !member.has_modifier("static"))
        .unwrap_or(member.node());
    let mut needs = lookups(code, line).into_iter().map(|(need, _)| need);
    // `S.current` is set by the delegate, and looks nothing up.
    let own = || {
        member
            .owner()
            .filter(|it| it.member("delegate").is_some())
            .map(|it| Need::Localizations(it.name().to_owned()))
    };
    needs
        .find(|need| matches!(need, Need::Localizations(_) | Need::Inherited(_)))
        .or_else(own)
}

pub fn fault_in_app(situation: Situation<'_>) -> Option<String> {
    fault(situation, &need(situation)?)
}

/// The ancestor whose absence is the cause.
pub fn need(situation: Situation<'_>) -> Option<Need> {
    let by_message = [
        missing_app::need,
        missing_material::need,
        missing_provider::need,
        missing_provider_scope::need,
        missing_store::need,
        contextless_navigation::need,
    ];
    let need = missing_localizations::need(situation)
        .or_else(|| by_message.iter().find_map(|need| need(situation.cause)));
    need.or_else(|| null_lookup(situation))
}

fn fault(situation: Situation<'_>, need: &Need) -> Option<String> {
    let script = Script::first(situation)?;
    let app = App::around(situation.code, script.suite.path());
    let trees = script.trees();
    // If the test has the ancestor, the widget that fails is on a route of its own.
    let failing = situation
        .cause
        .exception()
        .locations()
        .filter(|_| trees.iter().any(|tree| tree.has(need)))
        .find_map(|at| {
            let class = situation
                .code
                .source(&at.path)?
                .node_at(at)?
                .enclosing_type()?;
            Some(widget::owner(situation.code, class))
        });
    trees.iter().filter_map(Tree::subject).chain(failing).find_map(|subject| {
        let site = app.shows_without(subject, need)?.location();
        let (code, name) = (situation.code, subject.name());
        let mut built = widget::parts(code, subject).into_iter().flat_map(Node::calls);
        Some(match built.find(|call| need.is_met_by(code, *call) == Some(true)) {
            Some(own) => format!(
                "{name} builds {need} ({}), but the code that needs it is not below it, as happens in a dialog, a \
                 sheet or a pushed screen. The app has none further up, so it fails there too.",
                own.node().location()
            ),
            None => format!("The app itself shows {name} without {need} ({site}), so it fails there too."),
        })
    })
}
