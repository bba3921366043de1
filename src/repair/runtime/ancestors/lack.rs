//! The trees that lack an ancestor, and whether the app lacks it too.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::{
    diagnose::explain::{Situation, unseen_design},
    patch::Patch,
    repair::{
        Proposal,
        edit::{Draft, wrap::wrap},
        runtime::script::{Script, Tree},
    },
    syntax::Node,
    wiring::{App, Need, Wrapper, Writer, lookups, widget},
};

/// The trees of the failing tests that lack what their widget needs.
pub struct Lack<'a> {
    pub situation: Situation<'a>,
    pub need: Need,
    /// Never empty.
    pub trees: Vec<Tree<'a>>,
}

impl<'a> Lack<'a> {
    /// Nothing if the app has the same fault.
    pub fn of(situation: Situation<'a>, need: Need) -> Option<Self> {
        if unseen_design(situation).is_some() {
            tracing::debug!("an ancestor from the test's copy of Material would not be seen");
            return None;
        }
        let mut trees = Vec::from_iter(Script::all(situation).iter().flat_map(Tree::all));
        trees.retain(|tree| !tree.has(&need));
        if trees.is_empty() {
            tracing::debug!("no pumped tree is seen to lack {need}");
            return None;
        }
        fault_of(situation, &need).is_none().then_some(Self {
            situation,
            need,
            trees,
        })
    }

    /// Puts `wrappers` around each tree, below its app and scopes. `what` completes "Wrap CouponField in …".
    pub fn wrapping(
        &self,
        what: &str,
        wrappers: impl Fn(&mut Writer<'a>) -> Vec<Wrapper>,
    ) -> Proposal {
        let mut draft = Draft::of(self.situation);
        let places = |tree| places_at(tree, tree.below_scopes());
        for place in most_shared(self.trees.iter().map(places).collect()) {
            let wrappers = wrappers(draft.writer(place));
            draft.edit(place, wrap(place, &wrappers));
        }
        self.wrapped_in(what, draft.finish())
    }

    pub fn wrapped_in(&self, what: &str, patch: Patch) -> Proposal {
        self.described(&format!("Wrap {} in {what}", self.trees[0].name()), patch)
    }

    pub fn described(&self, summary: &str, patch: Patch) -> Proposal {
        let (name, need) = (self.trees[0].name(), &self.need);
        let diagnosis = format!("The test pumps {name} without {need}, which it needs above it.");
        Proposal::new(diagnosis, summary, patch)
    }
}

/// The places of one level, from its definition to its use.
pub fn places_at<'a>(tree: &Tree<'a>, level: usize) -> Vec<Node<'a>> {
    let level = tree.levels.get(level).into_iter();
    level
        .flat_map(|level| &level.places)
        .rev()
        .copied()
        .collect()
}

/// One place out of each list: the one that most lists have, and of those the first.
pub fn most_shared(choices: Vec<Vec<Node<'_>>>) -> Vec<Node<'_>> {
    let counts = choices.iter().flatten().copied().counts();
    let lists = choices.into_iter().map(Vec::into_iter);
    let best = lists.filter_map(|places| places.min_by_key(|place| Reverse(counts[place])));
    best.unique().collect()
}

/// The localisations or inherited widget whose look-up came back null.
pub fn null_lookup(Situation { code, cause, .. }: Situation<'_>) -> Option<Need> {
    let is_null = cause.says_any(&[
        "Null check operator",
        "!= null",
        "type 'Null' is not",
        "No instance of",
    ]);
    let top = cause.exception().stack_locations().next();
    let place = code.node_at(top.filter(|_| is_null)?)?;
    let member = place.enclosing_declaration()?;
    let line = place.statement().filter(|_| !member.has_modifier("static"));
    let looked_up = lookups(code, line.unwrap_or(member.node())).into_iter();
    // `S.current` is set by the delegate, and looks nothing up.
    let strings = member
        .owner()
        .filter(|class| class.member("delegate").is_some());
    let own = strings.map(|class| Need::Localizations(class.name().to_owned()));
    let mut needs = looked_up.map(|(need, _)| need).chain(own);
    needs.find(|need| matches!(need, Need::Localizations(_) | Need::Inherited(_)))
}

/// Says how the app itself fails to meet `need`, if it does.
pub fn fault_of(situation: Situation<'_>, need: &Need) -> Option<String> {
    let Situation { code, cause, .. } = situation;
    let (trees, app) = (
        Tree::all(&Script::first(situation)?),
        App::around(code, cause.suite()),
    );
    // If the test has the ancestor, the widget that fails is on a route of its own.
    let has_ancestor = trees.iter().any(|tree| tree.has(need));
    let mut places = cause.exception().locations().filter(|_| has_ancestor);
    let failing =
        places.find_map(|at| Some(widget::owner(code, code.node_at(at)?.enclosing_type()?)));
    let mut subjects = trees.iter().filter_map(Tree::subject).chain(failing);
    let (subject, site) =
        subjects.find_map(|subject| Some((subject, app.shows_without(subject, need)?)))?;
    let (name, site) = (subject.name(), site.location());
    tracing::debug!("the app shows {name} without {need} at {site}");
    Some(
        match widget::calls(code, subject).find(|call| need.is_seen_in(code, *call)) {
            Some(own) => format!(
                "{name} builds {need} ({}), but the code that needs it is not below it, as happens in a dialog, a \
                 sheet or a pushed screen. The app has none further up, so it fails there too.",
                own.node().location()
            ),
            None => format!(
                "The app itself shows {name} without {need} ({site}), so it fails there too."
            ),
        },
    )
}
