//! An OpenAI-compatible server on loopback that answers from a script.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::runtime::Runtime;
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers::method};

pub struct Provider {
    url: String,
    prompts: Arc<Mutex<Vec<String>>>,
    _server: MockServer,
    _runtime: Runtime,
}

impl Provider {
    /// `answer` gets the prompt and the number of requests before it.
    pub fn answering(answer: impl Fn(&str, usize) -> ResponseTemplate + Send + Sync + 'static) -> Self {
        let prompts = Arc::new(Mutex::new(Vec::new()));
        let seen = prompts.clone();
        let respond = move |request: &Request| {
            let body: Value = request.body_json().unwrap();
            let prompt: String = body["messages"]
                .as_array()
                .unwrap()
                .iter()
                .map(|message| message["content"].as_str().unwrap())
                .collect();
            let mut seen = seen.lock().unwrap();
            seen.push(prompt.clone());
            answer(&prompt, seen.len() - 1)
        };
        let runtime = Runtime::new().unwrap();
        let server = runtime.block_on(MockServer::builder().start());
        runtime.block_on(Mock::given(method("POST")).respond_with(respond).mount(&server));
        Self { url: format!("{}/v1", server.uri()), prompts, _server: server, _runtime: runtime }
    }

    /// Offers one replacement per request, in order, and then gives up.
    pub fn replacing(script: &'static [(&str, &str, &str)]) -> Self {
        Self::answering(|_, earlier| patch(script.get(earlier..=earlier).unwrap_or_default()))
    }

    /// `arguments`, and those that make testmend use this provider.
    pub fn flags<'a>(&'a self, arguments: &[&'a str]) -> Vec<&'a str> {
        [arguments, &["--provider", "openai-compatible", "--base-url", &self.url, "--model", "scripted"]].concat()
    }

    pub fn prompts(&self) -> Vec<String> {
        self.prompts.lock().unwrap().clone()
    }
}

/// An answer that replaces text in files: path, old text, new text. With no edits, it gives up.
pub fn patch(edits: &[(&str, &str, &str)]) -> ResponseTemplate {
    let edit = |(path, target, content): &(&str, &str, &str)| json!({"path": path, "operation": "replace", "target": target, "content": content, "reason": "scripted"});
    let outcome = if edits.is_empty() { "cannot_fix" } else { "patch" };
    let proposal = json!({"diagnosis": "scripted", "outcome": outcome, "requests": [], "edits": edits.iter().map(edit).collect::<Vec<_>>()});
    let choice =
        json!({"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": proposal.to_string()}});
    ResponseTemplate::new(200)
        .set_body_json(json!({"choices": [choice], "usage": {"prompt_tokens": 1, "completion_tokens": 1}}))
}
