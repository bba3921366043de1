//! Ollama's own protocol. Its OpenAI-compatible one cannot set the window, and cuts a long prompt in silence.

use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    Answer, AnswerEnding, Query,
    endpoint::is_ollama_cloud,
    fault::{Fault, FaultKind},
    http::Server,
};
use crate::model::message::{BYTES_PER_TOKEN, bytes_in};

const SUGGESTED_MODEL: &str = "qwen2.5-coder:7b";
/// Enough for most conversations. Each change of size reloads the model, and a large one takes memory.
const FIRST_WINDOW: usize = 16_384;
/// Families that were trained for code and follow instructions.
const CODING_FAMILIES: [&str; 4] = ["-coder", "opencoder", "devstral", "codestral"];
/// Such a model is taken to repair as well as a general one this many times its size.
const CODING_WEIGHT: f64 = 3.0;

pub struct Ollama {
    pub model: String,
    pub window: Option<usize>,
    thinks: bool,
    api: &'static str,
    /// The largest `num_ctx` asked for so far.
    loaded_window: AtomicUsize,
}

/// Why Ollama has no model to offer.
pub enum Unusable {
    Server(Fault),
    Model(String),
}

impl From<Fault> for Unusable {
    fn from(fault: Fault) -> Self {
        Self::Server(fault)
    }
}

impl Ollama {
    /// Opens the model that the user named, or else the best one installed. `api` is the path to `/api`.
    pub async fn open(
        server: &Server,
        api: &'static str,
        named: Option<&str>,
    ) -> Result<Self, Unusable> {
        let tags = server.look_up(&format!("{api}/tags"), None).await?;
        let not_ollama = || {
            Fault::new(
                FaultKind::Other,
                format!("{} is not Ollama", server.endpoint.origin()),
            )
        };
        let installed = tags["models"].as_array().ok_or_else(not_ollama)?;
        let must_be_here = !is_ollama_cloud(&server.endpoint.url);
        for model in candidates(installed, named, must_be_here).map_err(Unusable::Model)? {
            let shown = server
                .look_up(&format!("{api}/show"), Some(&json!({ "model": model })))
                .await;
            // The details only refine the request, so a server that withholds them is still usable.
            let shown = shown.unwrap_or_default();
            let can = |what: &str| {
                shown["capabilities"]
                    .as_array()
                    .map(|all| all.contains(&what.into()))
            };
            let is_elsewhere = must_be_here && is_remote(&shown);
            if is_elsewhere && named.is_some() {
                return Err(Unusable::Model(runs_elsewhere(model)));
            }
            if is_elsewhere || can("completion") == Some(false) {
                continue;
            }
            let info = &shown["model_info"];
            let window = info["general.architecture"]
                .as_str()
                .and_then(|family| info[format!("{family}.context_length")].as_u64());
            return Ok(Self {
                model: model.to_owned(),
                window: window.and_then(|window| window.try_into().ok()),
                thinks: can("thinking") == Some(true),
                api,
                loaded_window: AtomicUsize::new(FIRST_WINDOW),
            });
        }
        let lack = named.map_or(
            "Ollama has no local model that can chat".to_owned(),
            |name| format!("`{name}` cannot chat"),
        );
        Err(Unusable::Model(format!(
            "{lack}: try `ollama pull {SUGGESTED_MODEL}`"
        )))
    }

    pub fn answer_tokens(&self) -> usize {
        if self.thinks { 16_384 } else { 4096 }
    }

    pub fn path(&self) -> String {
        format!("{}/chat", self.api)
    }

    /// `think` is never sent: `true` fails on plain models, and `false` can switch the schema off.
    pub fn body(&self, query: &Query<'_>) -> Value {
        let needed =
            (bytes_in(query.messages) / BYTES_PER_TOKEN + query.answer_tokens).next_power_of_two();
        let window = self
            .loaded_window
            .fetch_max(needed, Ordering::Relaxed)
            .max(needed);
        let mut options = json!({
            "num_ctx": window.min(self.window.unwrap_or(usize::MAX)),
            "num_predict": query.answer_tokens,
            // The default penalty stops a model from copying the text that it means to replace.
            "repeat_penalty": 1.0,
        });
        // At temperature 0, thinking goes in circles.
        if !self.thinks {
            options["temperature"] = query.temperature.into();
        }
        json!({
            "model": self.model,
            "messages": query.messages,
            "stream": false,
            "format": query.schema,
            "truncate": false,
            "shift": false,
            "options": options,
        })
    }
}

pub fn answer_in(reply: &Value) -> Option<Answer> {
    Some(Answer {
        text: reply["message"]["content"].as_str()?.to_owned(),
        ending: if reply["done_reason"] == "stop" {
            AnswerEnding::Complete
        } else {
            AnswerEnding::CutOff
        },
        prompt_tokens: reply["prompt_eval_count"].as_u64(),
        answer_tokens: reply["eval_count"].as_u64(),
    })
}

fn name_of(entry: &Value) -> &str {
    entry["name"].as_str().unwrap_or_default()
}

fn is_remote(entry: &Value) -> bool {
    entry["remote_host"]
        .as_str()
        .is_some_and(|host| !host.is_empty())
        || is_cloud_name(name_of(entry))
}

fn runs_elsewhere(model: &str) -> String {
    format!(
        "`{model}` runs on another machine, so the code would leave this one; to allow that, name that machine with \
         `--provider ollama --base-url`"
    )
}

/// Ollama forwards these to its cloud, even if they were never pulled.
fn is_cloud_name(name: &str) -> bool {
    name.to_lowercase()
        .rsplit_once(':')
        .is_some_and(|(_, tag)| tag == "cloud" || tag.ends_with("-cloud"))
}

/// The models to consider, the best first.
fn candidates<'a>(
    installed: &'a [Value],
    named: Option<&str>,
    must_be_here: bool,
) -> Result<Vec<&'a str>, String> {
    let Some(named) = named else {
        let usable = installed.iter().filter(|entry| {
            !(name_of(entry).contains("embed") || must_be_here && is_remote(entry))
        });
        return Ok(usable
            .sorted_by(|a, b| merit(b).total_cmp(&merit(a)))
            .map(name_of)
            .collect());
    };
    let spellings = [named.to_owned(), format!("{named}:latest")];
    let entry = installed.iter().find(|entry| {
        spellings
            .iter()
            .any(|name| name.eq_ignore_ascii_case(name_of(entry)))
    });
    if must_be_here && (is_cloud_name(named) || entry.is_some_and(is_remote)) {
        return Err(runs_elsewhere(named));
    }
    let entry = entry
        .ok_or_else(|| format!("Ollama does not have `{named}`: run `ollama pull {named}`"))?;
    Ok(vec![name_of(entry)])
}

fn merit(entry: &Value) -> f64 {
    let name = name_of(entry).to_lowercase();
    let size = entry["details"]["parameter_size"]
        .as_str()
        .unwrap_or_default();
    let in_unit =
        |(unit, scale): (char, f64)| Some(size.strip_suffix(unit)?.parse::<f64>().ok()? * scale);
    let parameters = [('M', 1e6), ('B', 1e9), ('T', 1e12)]
        .into_iter()
        .find_map(in_unit);
    let parameters = parameters.or(entry["size"].as_f64()).unwrap_or(1.0);
    match name {
        // These only continue text.
        _ if name.contains("-base") || name.contains(":base") || name.contains("starcoder") => 0.0,
        _ if CODING_FAMILIES.iter().any(|family| name.contains(family)) => {
            parameters * CODING_WEIGHT
        }
        _ => parameters,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn installed() -> Vec<Value> {
        let entry = |name, size| json!({ "name": name, "details": { "parameter_size": size } });
        vec![
            entry("nomic-embed-text:latest", "137M"),
            entry("llama3.1:latest", "8.0B"),
            entry("qwen2.5-coder:0.5b", "494.03M"),
            entry("qwen2.5-coder:14b-base", "14.8B"),
            entry("qwen2.5-coder:7b", "7.6B"),
            entry("qwen3-coder:480b-cloud", "480B"),
            json!({ "name": "big-coder:latest", "remote_host": "https://example.invalid", "details": { "parameter_size": "1T" } }),
        ]
    }

    #[test]
    fn prefers_a_local_coding_model_unless_it_is_far_smaller() {
        assert_eq!(
            candidates(&installed(), None, true).unwrap(),
            [
                "qwen2.5-coder:7b",
                "llama3.1:latest",
                "qwen2.5-coder:0.5b",
                "qwen2.5-coder:14b-base"
            ]
        );
    }

    #[test]
    fn a_named_model_must_be_installed_and_really_local() {
        let installed = installed();
        assert_eq!(
            candidates(&installed, Some("Llama3.1"), true).unwrap(),
            ["llama3.1:latest"]
        );
        assert!(
            candidates(&installed, Some("phi4"), true)
                .unwrap_err()
                .contains("`ollama pull phi4`")
        );
        for remote in ["big-coder", "qwen3-coder:480b-cloud", "never-pulled:cloud"] {
            assert!(
                candidates(&installed, Some(remote), true)
                    .unwrap_err()
                    .contains("another machine"),
                "{remote}"
            );
        }
    }
}
