use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use super::*;
use crate::{
    model::provider::script::{Script, answer, ending_in, error},
    project::{
        History,
        config::{ProviderName, Settings},
    },
    testing::Case,
};

fn proposal(outcome: &str, requests: &[&str], edits: Value) -> String {
    json!({ "diagnosis": "the\nreason", "outcome": outcome, "requests": requests, "edits": edits })
        .to_string()
}

fn replacing(content: &str) -> String {
    let path = "lib/src/shipping/shipping_rates.dart";
    let edit = json!({ "path": path, "operation": "replace", "target": "isMember &&", "content": content, "reason": "" });
    proposal("patch", &[], json!([edit]))
}

/// How a conversation ends in which every patch fails, and the messages of each request.
async fn talk(answers: impl IntoIterator<Item = ResponseTemplate>) -> (Reply, Vec<Vec<String>>) {
    let (case, script) = (
        Case::recorded("dart-wrong-operator"),
        Script::of(answers).await,
    );
    let model = script.model(ProviderName::OpenaiCompatible).await;
    let (history, settings) = (&History::default(), &Settings::default());
    let mut conversation = Conversation::new(
        &model,
        &Question {
            breakage: None,
            intent: crate::guard::Intent::Repair,
            code: &case.code,
            history,
            settings,
            causes: &case.causes,
            hints: &[],
        },
    );
    let ending = loop {
        match conversation.next(&model, &|_| ()).await.unwrap() {
            Reply::Patch { .. } => {
                conversation.discard(&Feedback::StillFails(case.causes[0].failures.clone()))
            }
            ending => break ending,
        }
    };
    let texts = |body: &Value| {
        body["messages"]
            .as_array()
            .unwrap()
            .iter()
            .map(|message| message["content"].as_str().unwrap().to_owned())
            .collect()
    };
    (ending, script.questions().await.iter().map(texts).collect())
}

#[tokio::test]
async fn a_verdict_ends_the_conversation_with_its_reason() {
    let (ending, requests) = talk([answer(&proposal("test_is_wrong", &[], json!([])))]).await;
    assert!(
        matches!(ending, Reply::TestIsWrong(reason) if reason == "the reason")
            && requests.len() == 1
    );
    let (ending, requests) = talk([answer(&proposal("cannot_fix", &[], json!([])))]).await;
    assert!(
        matches!(ending, Reply::CannotFix(reason) if reason == "the reason") && requests.len() == 1
    );
}

#[tokio::test]
async fn context_is_given_twice_and_further_requests_use_up_the_attempts() {
    let (ending, requests) =
        talk([answer(&proposal("need_context", &["Warehouse"], json!([])))]).await;
    assert!(matches!(ending, Reply::OutOfAttempts(_)));
    assert_eq!(
        requests.len(),
        CONTEXT_ROUNDS + Settings::default().max_attempts
    );
    assert!(
        !requests[0][1].contains("class Warehouse") && requests[1][3].contains("class Warehouse")
    );
}

#[tokio::test]
async fn each_request_extends_the_last_and_says_what_was_wrong() {
    let (ending, requests) = talk([
        answer("{\"outcome\": 1}"),
        answer(&replacing("isMember ||")),
    ])
    .await;
    assert!(
        requests
            .iter()
            .tuple_windows()
            .all(|(earlier, later)| later.starts_with(earlier))
    );
    assert!(
        requests[1][3].contains("\"diagnosis\" is a required property"),
        "{}",
        requests[1][3]
    );
    assert!(requests[2][5].contains("a test still fails") && requests[2][5].contains("Expected:"));
    assert!(matches!(ending, Reply::OutOfAttempts(last) if last.contains("repeats a patch")));
}

#[tokio::test]
async fn a_cut_off_answer_is_never_used_even_if_it_parses() {
    let (ending, _) = talk([ending_in(
        json!("length"),
        json!({ "content": replacing("isMember ||") }),
    )])
    .await;
    assert!(matches!(ending, Reply::OutOfAttempts(last) if last.contains("cut off")));
}

#[tokio::test]
async fn an_overflow_shrinks_the_prompt_until_nothing_is_left() {
    let (ending, requests) = talk([error(400, "context_length_exceeded")]).await;
    assert!(matches!(ending, Reply::OutOfAttempts(last) if last.contains("does not fit")));
    assert!(
        requests.len() > 1
            && requests
                .iter()
                .tuple_windows()
                .all(|(a, b)| b[1].len() < a[1].len())
    );
}
