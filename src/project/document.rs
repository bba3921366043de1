//! Reading the YAML and JSON files of tools.

use std::fs;

use anyhow::{Context, Result, anyhow};
use camino::Utf8Path;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub fn read_document<T: DeserializeOwned>(file: &Utf8Path) -> Result<T> {
    let text = fs::read_to_string(file).map_err(Into::into);
    text.and_then(|text| parse(file.as_str(), &text))
        .with_context(|| format!("cannot read {file}"))
}

pub fn parse<T: DeserializeOwned>(file: &str, text: &str) -> Result<T> {
    let text = text.trim_start_matches('\u{feff}');
    if file.ends_with(".json") || file.ends_with(".fvmrc") {
        return Ok(serde_json::from_str(text)?);
    }
    serde_saphyr::from_str(text).map_err(|error| anyhow!("{}", error.without_snippet()))
}

/// The items of a list. Any other value has none.
pub fn items_of(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn strings_in(list: &Value) -> impl Iterator<Item = &str> {
    items_of(list).filter_map(Value::as_str)
}

/// The keys and values of a map. Any other value has none.
pub fn members_of(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}
