//! A model's answer: reading it, and turning its edits into a patch.
//!
//! Every error here is a sentence for the model, and says what to do instead.

mod apply;
mod declaration;
mod locate;

use std::sync::LazyLock;

use itertools::Itertools;
use jsonschema::Validator;
use serde::Deserialize;
use serde_json::Value;

pub use apply::patch_of;

use super::message::shortened;

#[derive(Debug, Deserialize)]
pub struct Proposal {
    pub diagnosis: String,
    pub outcome: Outcome,
    pub requests: Vec<String>,
    pub edits: Vec<ProposedEdit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Patch,
    NeedContext,
    TestIsWrong,
    CannotFix,
}

#[derive(Debug, Deserialize)]
pub struct ProposedEdit {
    path: String,
    operation: Operation,
    target: String,
    content: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Operation {
    Replace,
    ReplaceDeclaration,
    Create,
    Overwrite,
}

/// The schema without its prose, which some servers refuse.
pub fn wire_schema() -> &'static Value {
    fn strip(schema: &mut Value) {
        if let Value::Object(keywords) = schema {
            keywords.retain(|keyword, _| {
                !matches!(keyword.as_str(), "$schema" | "title" | "description")
            });
            keywords.values_mut().for_each(strip);
        }
    }
    static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
        let mut schema =
            serde_json::from_str(include_str!("../../../schemas/proposal.schema.json")).unwrap();
        strip(&mut schema);
        schema
    });
    &SCHEMA
}

/// An answer without the reasoning that some servers leave at its start.
pub fn without_thinking(answer: &str) -> &str {
    let answer = answer.trim();
    match answer.split_once("</think>") {
        // The opening tag is often part of the prompt's template.
        Some((_, rest)) if !answer.starts_with(['{', '`']) => rest.trim(),
        _ if answer.starts_with("<think>") => "",
        _ => answer,
    }
}

impl Proposal {
    /// Servers that do not enforce the schema let a model put prose or a fence around the object.
    pub fn parse(answer: &str) -> Result<Self, String> {
        static VALIDATOR: LazyLock<Validator> =
            LazyLock::new(|| jsonschema::validator_for(wire_schema()).unwrap());
        json_in(answer, &VALIDATOR)
    }
}

/// The first JSON object in an answer, or what to tell the model about it.
pub fn json_in<T: serde::de::DeserializeOwned>(
    answer: &str,
    validator: &Validator,
) -> Result<T, String> {
    let mut starts = answer.match_indices('{').map(|(start, _)| &answer[start..]);
    let object = starts
        .find(|rest| rest[1..].trim_start().starts_with('"'))
        .ok_or("it holds no JSON object")?;
    let json = Value::deserialize(&mut serde_json::Deserializer::from_str(object))
        .map_err(|error| format!("it is not valid JSON: {error}"))?;
    let describe = |error: jsonschema::ValidationError<'_>| match error.instance_path().as_str() {
        "" => shortened(&error.to_string(), 200),
        place => format!("{place}: {}", shortened(&error.to_string(), 200)),
    };
    let errors = validator
        .iter_errors(&json)
        .take(4)
        .map(describe)
        .join("; ");
    if !errors.is_empty() {
        return Err(format!("it does not follow the schema: {errors}"));
    }
    serde_json::from_value(json).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests;
