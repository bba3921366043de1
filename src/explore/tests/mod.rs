//! The search, the shortening and the model's walk, on simulated apps.

mod simulated;

use std::rc::Rc;

use futures_util::FutureExt;
use itertools::Itertools;
use proptest::prelude::*;
use serde_json::json;

use super::{
    Finder, GoalEnding,
    app::{App, Goal, Move, Screen},
    evidence::ScreenEvidence,
    outcome::SearchResult,
    saved::SavedGoal,
    search::RESTARTS_PER_ATTEMPT,
    seek::seek,
    step::GoalStep,
};
use crate::{
    event::Events,
    model::{
        Model,
        script::{Script, answer},
    },
    project::config::ProviderName,
    testing::seeded,
};
use simulated::{Page, Simulated, back, tap};

const TEAS: [&str; 8] = [
    "Assam", "Chai", "Jasmine", "Matcha", "Mint", "Oolong", "Rooibos", "Sencha",
];

#[derive(Clone, Copy, Default, PartialEq)]
enum At {
    #[default]
    Home,
    Teas,
    Tea(usize),
    Cart,
    Confirmation,
    Receipt,
}

#[derive(Clone, Copy, Default)]
struct Shop {
    at: At,
    cart: [bool; TEAS.len()],
}

/// Adding a tea shows no sign, and no page but the cart shows what is in it.
fn shop(pay: &'static str, after_paying: At) -> Simulated<Shop, impl Fn(&Shop) -> Page<Shop>> {
    Simulated::new(move |shop: &Shop| {
        let to = |at| Shop { at, ..*shop };
        let held = TEAS
            .iter()
            .zip(shop.cart)
            .filter(|(_, is_held)| *is_held)
            .map(|(tea, _)| tea)
            .join(" and ");
        match shop.at {
            At::Home => Page::titled("Shop")
                .button("Help", None)
                .button("Teas", to(At::Teas))
                .button("Basket", to(At::Cart)),
            At::Teas => (0..TEAS.len())
                .fold(Page::titled("Teas"), |page, tea| {
                    page.button(TEAS[tea], to(At::Tea(tea)))
                })
                .offering(back(), to(At::Home)),
            At::Tea(tea) => {
                let mut fuller = *shop;
                fuller.cart[tea] = true;
                Page::titled(TEAS[tea])
                    .button("Share", *shop)
                    .button("Add", fuller)
                    .offering(back(), to(At::Teas))
            }
            At::Cart => Page::titled(format!("Basket: {held}"))
                .button(pay, to(after_paying))
                .offering(back(), to(At::Home)),
            At::Confirmation => Page::titled("Sure?")
                .button("Cancel", to(At::Cart))
                .button("Yes", to(At::Receipt)),
            At::Receipt => Page::titled(format!("Paid for {held}")).goal_if(held == "Oolong"),
        }
    })
}

fn goal(text: &str, attempts: usize) -> Goal {
    Goal {
        text: text.to_owned(),
        attempts,
        has_verify: true,
        ..Goal::default()
    }
}

fn oolong() -> Goal {
    goal("add Oolong and pay for it", 10)
}

fn saved(evidence: ScreenEvidence) -> SavedGoal {
    let steps = vec![
        tap("Teas"),
        tap("Oolong"),
        tap("Add"),
        back(),
        back(),
        tap("Basket"),
        tap("Pay"),
    ];
    SavedGoal {
        test: String::new(),
        goal: oolong().text,
        steps,
        evidence,
    }
}

fn silent() -> Events {
    Rc::new(|_| {})
}

fn sought(app: &mut impl App, goal: &Goal, saved: Option<&SavedGoal>) -> SearchResult {
    seek(app, goal, saved, None, &silent())
        .now_or_never()
        .unwrap()
        .unwrap()
}

fn labels(sought: &SearchResult) -> String {
    sought
        .steps
        .iter()
        .map(|step| step.label.as_deref().unwrap_or("<"))
        .join(" ")
}

#[test]
fn finds_a_step_whose_effect_shows_only_pages_later() {
    let found = sought(&mut shop("Pay", At::Receipt), &oolong(), None);
    assert_eq!(
        (found.ending, labels(&found).as_str()),
        (GoalEnding::Found, "Teas Oolong Add < < Basket Pay")
    );
}

#[test]
fn saved_steps_that_work_are_kept_and_others_guide_the_search() {
    let saved = saved(ScreenEvidence::default());
    assert_eq!(
        sought(&mut shop("Pay", At::Receipt), &oolong(), Some(&saved)).ending,
        GoalEnding::Kept
    );

    let vague = goal("it works", 10);
    let renamed = sought(&mut shop("Order", At::Receipt), &vague, Some(&saved));
    assert_eq!(labels(&renamed), "Teas Oolong Add < < Basket Order");
    let confirmed = sought(&mut shop("Pay", At::Confirmation), &vague, Some(&saved));
    assert_eq!(labels(&confirmed), "Teas Oolong Add < < Basket Pay Yes");
}

#[test]
fn a_broken_feature_is_not_reached_and_a_crash_is_reported() {
    let result = sought(
        &mut shop("Pay", At::Cart),
        &oolong(),
        Some(&saved(ScreenEvidence::default())),
    );
    assert_eq!(result.ending, GoalEnding::BudgetSpent);
    assert!(
        result
            .notes
            .contains(&"The app threw after tap \"Help\": boom".to_owned()),
        "{:?}",
        result.notes
    );
}

#[test]
fn saved_evidence_stands_in_for_verify_with_no_model() {
    let goal = Goal {
        has_verify: false,
        ..oolong()
    };
    let saved = saved(ScreenEvidence {
        shows: vec!["Paid for Oolong".to_owned()],
        hides: Vec::new(),
    });
    let healed = sought(&mut shop("Order", At::Receipt), &goal, Some(&saved));
    assert_eq!(
        (healed.ending, &healed.evidence),
        (GoalEnding::Found, &saved.evidence)
    );
    assert_eq!(
        sought(&mut shop("Pay", At::Receipt), &goal, None).ending,
        GoalEnding::NeedsModel
    );
}

#[test]
fn each_way_of_failing_has_its_name() {
    let ending = |next: fn(u8) -> Option<u8>| {
        let page = |at: &u8| {
            next(*at)
                .into_iter()
                .fold(Page::titled(at.to_string()), |page, to| {
                    page.button("On", to)
                })
        };
        sought(&mut Simulated::new(page), &goal("never", 5), None).ending
    };
    assert_eq!(ending(|at| Some(at + 1)), GoalEnding::BudgetSpent);
    assert_eq!(ending(|at| Some((at + 1) % 3)), GoalEnding::GoingInCircles);
    assert_eq!(
        ending(|at| (at < 2).then_some(at + 1)),
        GoalEnding::NoActionLeft
    );
}

#[test]
fn a_target_named_by_a_secret_is_named_by_its_position() {
    let step = tap(&format!("sk-{}", "aB3dE5fG7h".repeat(4)));
    let moves = vec![Move {
        step,
        position: 2,
        context: Vec::new(),
        state: None,
        is_obscured: false,
    }];
    assert_eq!(
        Screen {
            moves,
            ..Screen::default()
        }
        .without_secret_names()
        .moves[0]
            .step
            .to_string(),
        "tap #3"
    );
}

proptest! {
    #![proptest_config(seeded())]

    /// Each page is a row of the pages that its buttons open. Page 1 is the goal.
    #[test]
    fn on_any_small_app_the_steps_are_found_work_and_fit(links in prop::collection::vec([0..12usize, 0..12, 0..12], 12)) {
        const ATTEMPTS: usize = 11;
        let page = |at: &usize| {
            let buttons = ["A", "B", "C"].into_iter().zip(links[*at]);
            buttons.fold(Page::titled(at.to_string()), |page, (label, to)| page.button(label, to)).goal_if(*at == 1)
        };
        let mut app = Simulated::new(page);
        let result = sought(&mut app, &goal("x", ATTEMPTS), None);
        prop_assert!(app.longest_walk <= ATTEMPTS && app.starts <= ATTEMPTS * RESTARTS_PER_ATTEMPT);

        let spread = |pages: Vec<usize>, _| pages.iter().flat_map(|at| links[*at]).chain([0]).unique().collect();
        prop_assert_eq!(result.ending == GoalEnding::Found, (0..ATTEMPTS).fold(vec![0], spread).contains(&1));
        let mut works = |steps: &[GoalStep]| {
            app.walk(steps, |_| false).now_or_never().unwrap().unwrap().is_some_and(|(end, _)| end.objection.is_none())
        };
        if result.ending == GoalEnding::Found {
            prop_assert!(works(&result.steps));
            prop_assert!(!result.steps.iter().cloned().combinations(result.steps.len() - 1).any(|fewer| works(&fewer)));
        }
    }
}

/// A model that picks these actions in turn, and then says that line 1 shows the goal.
async fn picking(actions: &[usize]) -> (Script, Model) {
    let choice = |action: usize| {
        let evidence = if action == 0 { vec![1] } else { Vec::new() };
        answer(&json!({ "reason": "so", "evidence": evidence, "reached": action == 0, "action": action }).to_string())
    };
    let script = Script::of(actions.iter().copied().chain([0]).map(choice)).await;
    let model = script.model(ProviderName::OpenaiCompatible).await;
    (script, model)
}

async fn guided(goal: &Goal, model: &Model) -> SearchResult {
    seek(
        &mut shop("Pay", At::Receipt),
        goal,
        None,
        Some(model),
        &silent(),
    )
    .await
    .unwrap()
}

#[tokio::test]
async fn a_model_judges_a_goal_without_verify_and_its_detours_are_dropped() {
    let (script, model) = picking(&[1, 2, 1, 3, 6, 2, 3, 9, 3, 1]).await;
    let found = guided(
        &Goal {
            has_verify: false,
            ..oolong()
        },
        &model,
    )
    .await;
    assert_eq!(labels(&found), "Teas Oolong Add < < Basket Pay");
    assert_eq!(found.evidence.shows, ["Paid for Oolong"]);

    let second = &script.questions().await[1];
    assert_eq!(
        second["response_format"]["json_schema"]["schema"]["properties"]["action"]["enum"],
        json!([0, 1, 2, 3])
    );
    insta::assert_snapshot!(second["messages"][1]["content"].as_str().unwrap(), @r#"
    Goal: add Oolong and pay for it
    Steps left: 9

    Steps so far:
    1. tap "Help" (failed, and was undone)

    Screen:
    1. Shop

    Actions:
    1. tap "Help"
    2. tap "Teas"
    3. tap "Basket"
    "#);
}

#[tokio::test]
async fn with_verify_a_models_word_counts_for_nothing_and_the_search_takes_over() {
    let found = guided(&oolong(), &picking(&[]).await.1).await;
    assert_eq!((found.finder, found.steps.len()), (Some(Finder::Search), 7));
    assert_eq!(
        guided(&oolong(), &picking(&[2, 6, 2, 3, 9, 3, 1]).await.1)
            .await
            .finder,
        Some(Finder::Model)
    );
}

#[tokio::test]
async fn a_model_is_held_to_the_list_the_budget_and_to_moving_on() {
    let ending = async |actions: &[usize], attempts| {
        let (script, model) = picking(actions).await;
        let result = guided(
            &Goal {
                has_verify: false,
                attempts,
                ..oolong()
            },
            &model,
        )
        .await;
        (
            result.ending,
            result.steps.len(),
            script.questions().await.len(),
        )
    };
    assert_eq!(ending(&[4, 4], 10).await, (GoalEnding::NeedsModel, 0, 2));
    assert_eq!(ending(&[2, 1, 1], 2).await, (GoalEnding::BudgetSpent, 2, 3));
    assert_eq!(
        ending(&[3, 2, 3, 2, 3], 10).await,
        (GoalEnding::GoingInCircles, 4, 5)
    );
    assert_eq!(ending(&[], 10).await, (GoalEnding::NotReplayed, 0, 1));
}
