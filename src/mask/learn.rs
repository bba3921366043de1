//! Finding the secrets to remember, in code, in files of settings and in the environment.

use std::{env, path::Path};

use super::{
    KEY_VARIABLES, entries, evident_secrets,
    known::remember,
    setting::{Place, is_opaque, secrets_in},
};
use crate::path::RelPath;

/// Remembers the secrets that a text gives away by their shape or their name.
pub fn learn(text: &str) {
    let secrets = evident_secrets(text).map(|range| &text[range]);
    secrets.filter(is_distinctive).for_each(remember);
}

/// Remembers all that a secret file holds, except its ordinary settings.
pub fn learn_secret_file(path: &RelPath, text: &str) {
    learn_entries(path, text, Place::SecretFile);
    // Comments and lines in no known form hold keys too.
    let words = text.split(|c: char| c.is_whitespace() || "=:'\",;<>\\".contains(c));
    words.filter(|word| is_opaque(word)).for_each(remember);
}

/// Remembers the passwords and keys among a file's settings.
pub fn learn_settings_file(path: &RelPath, text: &str) {
    learn_entries(path, text, Place::Elsewhere);
}

/// Remembers the provider keys, the values of variables with names like `GITHUB_TOKEN`, and credentials in URLs.
pub fn learn_environment() {
    for (name, value) in env::vars_os() {
        learn_variable(&name.to_string_lossy(), &value.to_string_lossy());
    }
}

pub fn learn_variable(name: &str, value: &str) {
    // `PWD` is no password, however random the folder's name.
    if name == "PWD" || Path::new(value).is_absolute() && Path::new(value).exists() {
        return;
    }
    if KEY_VARIABLES.contains(&name) && value.trim().len() >= 8 {
        remember(value);
    }
    learn(value);
    remember_setting(name, value, Place::Elsewhere);
}

fn learn_entries(path: &RelPath, text: &str, place: Place) {
    learn(text);
    for (name, value) in entries::in_file(path, text) {
        remember_setting(&name, &value, place);
    }
}

fn remember_setting(name: &str, value: &str, place: Place) {
    for secret in secrets_in(name, value, place) {
        remember(&secret);
    }
}

/// In code, a short password or a plain word is a test's, and hiding it everywhere would wreck the code.
fn is_distinctive(value: &&str) -> bool {
    value.len() >= 12
        || value.len() >= 8 && value.contains(|c: char| !c.is_alphabetic() && c != '_')
}

#[cfg(test)]
mod tests;
