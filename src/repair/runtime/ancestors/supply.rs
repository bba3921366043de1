//! Giving a tree a provider of a value, at the place from which the test's own objects can be seen.

use itertools::Itertools;

use super::{Lack, most_shared, places_at};
use crate::{
    patch::{Edit, Patch},
    repair::{
        edit::wrap::{insert_item, make_variable, wrap},
        runtime::script::{Script, Tree},
    },
    syntax::{Kind, Node},
    wiring::{App, AtHand, Need, Wrapper, Writer, needs_of, provider},
};

/// One way to supply one tree.
#[derive(Clone)]
struct Offer<'a> {
    place: Node<'a>,
    needs: Vec<Need>,
    at_hand: Vec<AtHand>,
    /// Whether it hands out the test's own object, and how many of the test's objects it uses.
    reuse: (bool, usize),
}

impl<'a> Lack<'a> {
    /// The best patch first. Another follows if a shared helper could be edited or spared.
    pub fn supplied(&self) -> Vec<Patch> {
        let scripts = Script::all(self.situation);
        let of_script = |script: &Script<'a>| {
            script
                .trees()
                .iter()
                .filter(|it| !it.has(&self.need))
                .map(|tree| self.offers(script, tree))
                .collect_vec()
        };
        let offers = scripts.iter().flat_map(of_script).collect_vec();
        let is_app_wide = self.is_app_wide();
        [is_app_wide, !is_app_wide]
            .into_iter()
            .filter_map(|shares| self.patch(&offers, shares))
            .dedup()
            .collect()
    }

    fn patch(&self, offers: &[Vec<Offer<'a>>], edits_helpers: bool) -> Option<Patch> {
        let suites = self.situation.cause.suites();
        let choices = offers.iter().map(|offers| {
            let all = offers.iter().map(|offer| offer.place).collect_vec();
            let own = all
                .iter()
                .copied()
                .filter(|it| suites.contains(it.source().path()))
                .collect_vec();
            if edits_helpers || own.is_empty() {
                all
            } else {
                own
            }
        });
        let mut draft = self.draft();
        for place in most_shared(choices.collect()) {
            let offer = offers.iter().flatten().find(|offer| offer.place == place)?;
            let wrappers = draft.writer(place).supply(&offer.needs, &offer.at_hand)?;
            draft.edit(
                place,
                listed(place, &wrappers).unwrap_or_else(|| wrap(place, &wrappers)),
            );
        }
        Some(draft.finish())
    }

    /// Those that make the most of what the test has. A fresh object would not be the one that it prepared.
    fn offers(&self, script: &Script<'a>, tree: &Tree<'a>) -> Vec<Offer<'a>> {
        let code = script.code;
        let looked_up = tree
            .subject()
            .map(|subject| needs_of(code, subject))
            .unwrap_or_default();
        let (mut offers, mut provided) = (Vec::new(), Vec::new());
        for (index, level) in tree.levels.iter().enumerate() {
            let providers = level.call.into_iter().flat_map(provider::all_in);
            let own = providers
                .filter_map(|it| provider::provided_type(code, it))
                .map(|it| AtHand::provided(&it))
                .collect_vec();
            for place in places_at(tree, index) {
                let in_list = if joinable(place).is_some() {
                    own.as_slice()
                } else {
                    &[]
                };
                let at_hand = [&script.at_hand(place), &provided, in_list].concat();
                let mut writer = Writer::new(code, place.source()).near(script.suite);
                let is_shared =
                    |other: &&Need| writer.is_made_from(&self.need, other) && !tree.has(other);
                let needs = looked_up
                    .iter()
                    .filter(is_shared)
                    .chain([&self.need])
                    .cloned()
                    .collect_vec();
                let Some(wrappers) = writer.supply(&needs, &at_hand) else {
                    continue;
                };
                let arguments = wrappers.iter().flat_map(|it| &it.arguments).collect_vec();
                let is_own = arguments.last().is_some_and(|last| {
                    at_hand
                        .iter()
                        .any(|it| last.ends_with(&format!(": {}", it.expression)))
                });
                let is_used = |it: &&AtHand| {
                    arguments
                        .iter()
                        .any(|argument| uses(argument, &it.expression))
                };
                let reuse = (is_own, at_hand.iter().filter(is_used).count());
                offers.push(Offer {
                    place,
                    needs,
                    at_hand,
                    reuse,
                });
            }
            provided.extend(own);
        }
        if self.is_mocked_by(script) {
            offers.retain(|offer| offer.reuse.0);
        }
        offers.into_iter().max_set_by_key(|offer| offer.reuse)
    }

    /// Whether the test makes a mock or a fake of what is to be provided.
    fn is_mocked_by(&self, script: &Script<'a>) -> bool {
        let (Need::Provided(wanted), code) = (&self.need, script.code) else {
            return false;
        };
        let steps = script.steps();
        let mut made = steps
            .iter()
            .filter_map(|step| code.type_named(script.suite, step.call.class_name()?));
        made.any(|it| {
            code.is_test_code(it.node().source().path()) && code.inherits(it, &[wanted.name()])
        })
    }

    /// Whether every screen has it in the app, so that every test may have it.
    fn is_app_wide(&self) -> bool {
        let app = App::around(
            self.situation.code,
            &self.situation.cause.first().test.suite,
        );
        self.need == Need::ProviderScope
            || app.has_at_root(&self.need)
            || (app.roots().is_empty() && self.trees.len() > 1)
    }
}

fn uses(argument: &str, expression: &str) -> bool {
    let value = argument
        .split_once(": ")
        .map_or(argument, |(_, value)| value);
    value.match_indices(expression).any(|(start, _)| {
        let ends = &value[start + expression.len()..];
        !value[..start].ends_with(char::is_alphanumeric)
            && (ends.is_empty() || ends.starts_with([',', ')']))
    })
}

fn joinable(place: Node<'_>) -> Option<Node<'_>> {
    provider::list(place.as_call()?).filter(|list| list.is(Kind::List))
}

/// Adds the providers to the `MultiProvider` at `place`, if it takes their kind.
fn listed(place: Node<'_>, wrappers: &[Wrapper]) -> Option<Vec<Edit>> {
    let (list, kind) = (
        joinable(place)?,
        place.as_call()?.class_name()?.strip_prefix("Multi")?,
    );
    let fits = |it: &Wrapper| {
        it.constructor.contains(&format!("{kind}<")) && !it.constructor.starts_with("StoreProvider")
    };
    let items = wrappers.iter().map(Wrapper::without_child).join(", ");
    // One that is listed may read the new one, unless the new one reads it.
    let next = list
        .children()
        .find(|it| !it.is(Kind::TypeArguments))
        .filter(|_| !items.contains("context.read<"));
    let is_constant = list.token("const").is_some();
    (wrappers.iter().all(fits) && !is_constant)
        .then(|| [vec![insert_item(list, next, &items)], make_variable(list)].concat())
}
