//! Giving a tree a provider of a value, at the place from which the test's own objects can be seen.

use itertools::Itertools;

use super::lack::{Lack, most_shared, places_at};
use crate::{
    diagnose::explain::Situation,
    patch::{Edit, Patch},
    repair::{
        Proposal,
        edit::{
            Draft,
            wrap::{insert_item, make_variable, wrap},
        },
        runtime::script::{Script, Tree, at_hand_in},
    },
    semantic::{
        library::{Role, Sought},
        value::Data,
    },
    syntax::{Call, Kind, Node, Type},
    wiring::{
        App, AtHand, Need, Wrapper, Writer, is_made_from, needs_of, provided_value, provider,
        supply,
    },
};

/// One way to supply one tree.
#[derive(Clone)]
struct Way<'a> {
    place: Node<'a>,
    needs: Vec<Need>,
    at_hand: Vec<AtHand>,
    /// Whether it hands out the test's own object, and how many of the test's objects it uses.
    reuse: (bool, usize),
}

/// The proposals for a need that a value meets. A second follows if a shared helper could be edited or spared.
pub fn supplying(lack: Option<Lack<'_>>) -> Vec<Proposal> {
    let Some(lack) = &lack else {
        return Vec::new();
    };
    let mut ways = Vec::new();
    for script in &Script::all(lack.situation) {
        let lacking = Tree::all(script)
            .into_iter()
            .filter(|tree| !tree.has(&lack.need));
        ways.extend(lacking.map(|tree| best_ways(&lack.need, script, &tree)));
    }
    let app = App::around(lack.situation.code, lack.situation.cause.suite());
    // What every screen has in the app, every test may have.
    let is_app_wide = lack.need == Need::ProviderScope
        || app.has_at_root(&lack.need)
        || (app.roots().is_empty() && lack.trees.len() > 1);
    let patches = [is_app_wide, !is_app_wide].map(|shares| patch(lack.situation, &ways, shares));
    let proposal = |patch| lack.wrapped_in(&lack.need.to_string(), patch);
    patches
        .into_iter()
        .flatten()
        .dedup()
        .map(proposal)
        .collect()
}

fn patch<'a>(
    situation: Situation<'a>,
    ways: &[Vec<Way<'a>>],
    edits_helpers: bool,
) -> Option<Patch> {
    let suites = situation.cause.suites();
    let choices = ways.iter().map(|ways| {
        let mut places = ways.iter().map(|way| way.place).collect_vec();
        let is_own = |place: &Node<'_>| suites.contains(place.source().path());
        if !edits_helpers && places.iter().any(is_own) {
            places.retain(is_own);
        }
        places
    });
    let mut draft = Draft::of(situation);
    for place in most_shared(choices.collect()) {
        let way = ways.iter().flatten().find(|way| way.place == place)?;
        let wrappers = wrappers(draft.writer(place), &way.needs, &way.at_hand)?;
        let edits = listed(place, &wrappers).unwrap_or_else(|| wrap(place, &wrappers));
        draft.edit(place, edits);
    }
    Some(draft.finish())
}

/// A repair makes up no data.
fn wrappers(writer: &mut Writer<'_>, needs: &[Need], at_hand: &[AtHand]) -> Option<Vec<Wrapper>> {
    let supplied = supply(&mut writer.maker(Data::Forbidden), needs, at_hand);
    let supplied = supplied.inspect_err(|need| tracing::debug!("no value can be made for {need}"));
    Some(supplied.ok()?.into_iter().map(|(_, made)| made).collect())
}

/// Those that make the most of what the test has. A fresh object would not be the one that it prepared.
fn best_ways<'a>(need: &Need, script: &Script<'a>, tree: &Tree<'a>) -> Vec<Way<'a>> {
    let code = script.code;
    let looked_up = tree.subject().map(|subject| needs_of(code, subject));
    let (mut ways, mut provided) = (Vec::new(), Vec::new());
    for (index, level) in tree.levels.iter().enumerate() {
        let providers = level.call.into_iter().flat_map(provider::all_in);
        let types = providers.filter_map(|call| provider::provided_type(code, call));
        let own = types.map(|type_| provided_value(&type_)).collect_vec();
        for place in places_at(tree, index) {
            let mut at_hand = at_hand_in(script, place, script.phase_of(place));
            at_hand.extend_from_slice(&provided);
            if joinable(place).is_some() {
                at_hand.extend_from_slice(&own);
            }
            let mut writer = Writer::new(code, place.source()).near(script.suite);
            let mut needs = looked_up.clone().unwrap_or_default();
            needs.retain(|other| is_made_from(&writer, need, other) && !tree.has(other));
            needs.push(need.clone());
            let Some(wrappers) = wrappers(&mut writer, &needs, &at_hand) else {
                continue;
            };
            let arguments = Vec::from_iter(wrappers.iter().flat_map(|wrapper| &wrapper.arguments));
            let is_given =
                |last: &&String, own: &AtHand| last.ends_with(&format!(": {}", own.expression));
            let is_own = arguments
                .last()
                .is_some_and(|last| at_hand.iter().any(|own| is_given(last, own)));
            let is_used =
                |own: &&AtHand| arguments.iter().any(|given| uses(given, &own.expression));
            let reuse = (is_own, at_hand.iter().filter(is_used).count());
            ways.push(Way {
                place,
                needs,
                at_hand,
                reuse,
            });
        }
        provided.extend(own);
    }
    if matches!(need, Need::Provided(wanted) if is_mocked_by(script, wanted)) {
        ways.retain(|way| way.reuse.0);
    }
    ways.into_iter().max_set_by_key(|way| way.reuse)
}

/// Whether the test makes a mock or a fake of what is to be provided.
fn is_mocked_by(script: &Script<'_>, wanted: &Type) -> bool {
    let (code, steps) = (script.code, script.steps().into_iter());
    let mut made = steps.filter_map(|step| code.type_named(script.suite, step.call.class_name()?));
    made.any(|class| code.is_in_tests(class.node()) && code.inherits(class, &[wanted.name()]))
}

fn uses(argument: &str, expression: &str) -> bool {
    let (_, value) = argument.split_once(": ").unwrap_or(("", argument));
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
    let list = joinable(place)?;
    let kind = place.as_call()?.class_name()?.strip_prefix("Multi")?;
    let fits = |wrapper: &Wrapper| {
        let (class, _) = wrapper.constructor.split_once('<').unwrap_or_default();
        class.ends_with(kind) && !Role::Supplies(Sought::Store).has(class)
    };
    let items = wrappers.iter().map(Wrapper::without_child).join(", ");
    // One that is listed may read the new one, unless the new one reads it.
    let reads_others = items.contains("context.read<");
    let next = list.elements().next().filter(|_| !reads_others);
    let is_constant = list.token("const").is_some();
    (wrappers.iter().all(fits) && !is_constant)
        .then(|| [vec![insert_item(list, next, &items)], make_variable(list)].concat())
}

/// The providers whose value would do, but which hand it out under another type.
pub fn mistyped<'a>(lack: &Lack<'a>) -> Vec<Call<'a>> {
    let (Need::Provided(wanted), code) = (&lack.need, lack.situation.code) else {
        return Vec::new();
    };
    let would_do = |call: &Call<'a>| {
        let writer = Writer::new(code, call.node().source());
        provider::provided_type(code, *call)
            .is_some_and(|given| !given.is_like(wanted) && writer.is_a(&given, wanted))
    };
    // A provider may reach the tree by a way that cannot be followed, such as a record or a spread list.
    let scripts = Script::all(lack.situation);
    let made = scripts.iter().flat_map(Script::steps).map(|step| step.call);
    let calls = lack.trees.iter().flat_map(Tree::calls).chain(made);
    let providers = calls.flat_map(provider::all_in).filter(would_do);
    providers.unique_by(|call| call.node()).collect()
}
