//! The binary against a real Ollama and a real llama-server, which `scripts/with-model-servers` starts.
//!
//! A relay changes each question just enough to provoke one behaviour of the server, since a model this small
//! cannot be talked into it. Every reply reaches testmend as the server wrote it.

mod support;

use std::{
    env,
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};
use support::{Sandbox, provider::Provider, repository, suite};
use wiremock::{Request, ResponseTemplate};

/// A provider, and the variable that holds its server's address.
type Server = (&'static str, &'static str);

const OLLAMA: Server = ("ollama", "REAL_OLLAMA_URL");
const OLLAMA_AS_COMPATIBLE: Server = ("openai-compatible", "REAL_OLLAMA_URL");
const LLAMA_SERVER: Server = ("openai-compatible", "REAL_LLAMA_SERVER_URL");

fn address(variable: &str) -> String {
    env::var(variable).expect("run these tests through scripts/with-model-servers")
}

fn wrong_fee() -> Sandbox {
    let tests = suite("app/fee.dart", "test('doubles', () => expect(fee(3), 6));");
    Sandbox::package(&[
        ("lib/fee.dart", "int fee(int hours) => hours - 2;\n"),
        ("test/fee_test.dart", &tests),
    ])
}

/// On a thread of its own, because the relay's is already running a future.
fn forward(origin: &str, request: &Request, body: &Value) -> (u16, Value) {
    let exchange = async {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let forwarded = client.request(
            request.method.clone(),
            format!("{origin}{}", request.url.path()),
        );
        let response = if body.is_null() {
            forwarded
        } else {
            forwarded.json(body)
        }
        .send()
        .await
        .unwrap();
        (response.status().as_u16(), response.json().await.unwrap())
    };
    thread::scope(|scope| {
        scope
            .spawn(|| tokio::runtime::Runtime::new().unwrap().block_on(exchange))
            .join()
            .unwrap()
    })
}

/// Makes one attempt at a repair, which fails. Returns the report and the server's first reply.
fn attempt((provider, variable): Server, provoke: fn(&mut Value)) -> (Value, Value) {
    let replies = Arc::new(Mutex::new(Vec::new()));
    let (origin, seen) = (address(variable), replies.clone());
    let relay = Provider::serving(move |request, _| {
        let mut body: Value = request.body_json().unwrap_or_default();
        let is_question = body["messages"].is_array();
        if is_question {
            provoke(&mut body);
        }
        let (status, reply) = forward(&origin, request, &body);
        seen.lock()
            .unwrap()
            .extend(is_question.then(|| reply.clone()));
        ResponseTemplate::new(status).set_body_json(reply)
    });
    let (project, url) = (wrong_fee(), format!("{}/v1", relay.origin));
    let before = project.tree();
    let arguments = [
        "fix",
        "--apply",
        "--json",
        "--max-attempts",
        "1",
        "-p",
        provider,
        "--base-url",
        &url,
    ];
    let report = project.run(&arguments, 1).json("outcome");
    assert_eq!(project.tree(), before);
    (report, replies.lock().unwrap().remove(0))
}

fn limit_answer(question: &mut Value, tokens: u32) {
    let field = if question["options"].is_object() {
        "/options/num_predict"
    } else {
        "/max_tokens"
    };
    *question.pointer_mut(field).expect("the answer has a limit") = tokens.into();
}

/// Bounds every string and list of the schema, which this model would otherwise fill for ever.
fn keep_short(part: &mut Value) {
    match part["type"].as_str() {
        Some("string") if part["enum"].is_null() => part["maxLength"] = 10.into(),
        Some("array") => part["maxItems"] = 1.into(),
        _ => {}
    }
    part.as_object_mut()
        .into_iter()
        .flat_map(|fields| fields.values_mut())
        .for_each(keep_short);
}

#[test]
#[ignore = "needs scripts/with-model-servers"]
fn the_schema_is_honoured_though_the_prompt_does_not_mention_it() {
    let schema =
        serde_json::from_slice(&std::fs::read(repository("schemas/proposal.schema.json")).unwrap())
            .unwrap();
    for server in [OLLAMA, LLAMA_SERVER] {
        let (report, reply) = attempt(server, |question| {
            question["messages"] = json!([{ "role": "user", "content": "Say hello." }]);
            keep_short(question);
        });
        let text = reply
            .pointer("/message/content")
            .or(reply.pointer("/choices/0/message/content"))
            .unwrap();
        let answer =
            serde_json::from_str(text.as_str().unwrap()).unwrap_or_else(|_| panic!("{reply}"));
        jsonschema::validate(&schema, &answer).unwrap();
        assert!(
            report["model"]["answerTokens"].as_u64() > Some(10),
            "{report}"
        );
    }
}

#[test]
#[ignore = "needs scripts/with-model-servers"]
fn a_prompt_that_overflows_is_refused_and_not_cut() {
    for server in [OLLAMA, OLLAMA_AS_COMPATIBLE, LLAMA_SERVER] {
        // Each digit is a token.
        let (report, reply) = attempt(server, |question| {
            question["messages"][1]["content"] = "123456789".repeat(1000).into()
        });
        assert!(!reply["error"].is_null(), "{reply}");
        assert!(
            report["causes"]
                .to_string()
                .contains("the prompt does not fit"),
            "{report}"
        );
    }
}

#[test]
#[ignore = "needs scripts/with-model-servers"]
fn an_answer_that_is_cut_off_is_refused() {
    for server in [OLLAMA, LLAMA_SERVER] {
        let (report, _) = attempt(server, |question| limit_answer(question, 8));
        assert!(
            report["causes"]
                .to_string()
                .contains("it was cut off before its end"),
            "{report}"
        );
        assert!(
            report["model"]["promptTokens"].as_u64() > Some(200),
            "{report}"
        );
    }
}

#[test]
#[ignore = "needs scripts/with-model-servers"]
fn doctor_finds_the_model_and_its_window() {
    let project = wrong_fee();
    for ((provider, variable), name, window) in [
        (("auto", OLLAMA.1), "ollama/smol:latest", 8192),
        (LLAMA_SERVER, "openai-compatible/smol", 2048),
    ] {
        let origin = address(variable);
        let report = project.run(
            &[
                "doctor",
                "--json",
                "-p",
                provider,
                "--base-url",
                &format!("{origin}/v1"),
            ],
            0,
        );
        assert!(
            report
                .stdout
                .contains(&format!("{name} at {origin}, window of {window} tokens")),
            "{report:?}"
        );
    }
}
