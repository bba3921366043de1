//! Which part of a setting is secret. Ports, hosts and modes are not, and hiding them would hide why a test fails.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use itertools::Itertools;
use regex::Regex;

use super::{
    entries,
    named::{Secrecy, is_address, secrecy_of},
    value::{is_dummy_word, looks_random},
};
use crate::words::Names;

const SECRET_WORDS: &str = "credential credentials mnemonic otp pass passcode passphrase passwd password passwords \
    passwort pepper pin pw pwd salt secret secrets token tokens";
const HINTS: &str = "auth cookie key keys licence license seed signature";
/// After one of these, `key` is the name of an entry, or is meant to be seen.
const OPEN_KEYS: &str = "cache config partition prefs primary public sort storage";
const ORDINARY_ENDINGS: &str = "agent algorithm alias arn audience bucket color command count database dir directory \
    domain email enabled endpoint env environment expiration expires expiry file flavor folder format from header home \
    host hostname hosts in issuer length level lifetime limit locale message method mode model name origin origins \
    path pattern policy port prefix provider regex region root rounds schedule scope scopes size sock text timeout \
    title ttl type uri url user username version zone";
const SWITCHES: &str = "debug default development disabled enabled false local localhost none null optional production \
    required staging true";

/// Where a setting was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// A value may be secret whatever it is called.
    SecretFile,
    /// As in the environment, which is full of ids and hashes: only a name or a URL tells.
    Elsewhere,
}

/// What a name says of its value.
enum Clue {
    Secret,
    Hint,
    Ordinary,
    Nothing,
}

pub fn secrets_in(name: &str, value: &str, place: Place) -> Vec<String> {
    let value = value.trim();
    if let Some(entries) = entries::in_json(name, value).filter(|entries| !entries.is_empty()) {
        let inner = |(name, value): &(String, String)| secrets_in(name, value, place);
        return entries.iter().flat_map(inner).collect();
    }
    if value.contains("://") {
        return in_urls(value, place);
    }
    let is_secret = match clue_in(name) {
        _ if is_placeholder(value) => false,
        Clue::Secret => !is_address(value) || looks_random(value) && !value.contains('.'),
        Clue::Hint => !is_path(value) && !is_host(value) && !is_term(value),
        Clue::Nothing => place == Place::SecretFile && !is_plain(value),
        Clue::Ordinary => place == Place::SecretFile && is_opaque(value),
    };
    if !is_secret {
        return Vec::new();
    }
    // A key's armour is the same for all keys, and a matcher may quote one line of several.
    let lines = value.lines().flat_map(|line| line.split(r"\n"));
    let is_telling = |line: &&str| line.len() >= 8 && !line.starts_with("-----");
    let lines = lines.map(str::trim).filter(is_telling);
    let whole = Some(value).filter(|value| !value.contains("-----"));
    lines.chain(whole).map(str::to_owned).collect()
}

fn clue_in(name: &str) -> Clue {
    let snake = name.to_snake_case();
    let words = snake.split('_');
    let words = words.map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()));
    let words = words.filter(|word| !word.is_empty()).collect_vec();
    let is_secret_word = |word: &str| Names(SECRET_WORDS).has(word) || word.ends_with("password");
    let is_hint = |word: &&str| is_secret_word(word) || Names(HINTS).has(word);
    let is_sure = || secrecy_of(name) == Some(Secrecy::Sure);
    match words.as_slice() {
        [.., last] if is_secret_word(last) || is_sure() => Clue::Secret,
        [.., last] if Names(ORDINARY_ENDINGS).has(last) => Clue::Ordinary,
        [.., kind, "key"] if Names(OPEN_KEYS).has(kind) => Clue::Ordinary,
        _ if words.iter().any(is_hint) => Clue::Hint,
        _ => Clue::Nothing,
    }
}

/// Passwords and parameters, and in a secret file the random steps of a path, as a webhook has them.
fn in_urls(value: &str, place: Place) -> Vec<String> {
    let mut secrets = Vec::new();
    for url in value.split("://").skip(1) {
        let (credentials, rest) = split_credentials(url);
        let (user, password) = credentials.split_once(':').unzip();
        let user = user.unwrap_or(credentials);
        let password = password.filter(|word| *word != user && !is_placeholder(word));
        secrets.extend(is_opaque(user).then(|| user.to_owned()));
        secrets.extend(password.map(str::to_owned));
        for part in rest.split(['/', '?', '&', ';', '#']).skip(1) {
            match part.split_once('=') {
                Some((name, value)) => secrets.extend(secrets_in(name, value, place)),
                None if place == Place::SecretFile && is_opaque(part) => secrets.push(part.into()),
                None => {}
            }
        }
    }
    secrets
}

/// People leave `@` and `/` unescaped in passwords, which a parser of URLs would refuse.
fn split_credentials(url: &str) -> (&str, &str) {
    static PARTS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"^[^:/@]*(?::\d+)?[/?]", r"^([^@]*(?:@[^@/?]*)*)@(.*)"]
            .map(|pattern| Regex::new(pattern).unwrap())
    });
    let [starts_with_host, parts] = &*PARTS;
    let is_bare = starts_with_host.is_match(url);
    let found = parts.captures(url).filter(|_| !is_bare);
    found.map_or(("", url), |found| found.extract::<2>().1.into())
}

/// Whether a machine made `value`, and not as the name of a host or a file.
pub fn is_opaque(value: &str) -> bool {
    looks_random(value) && !is_path(value) && !is_host(value)
}

fn is_host(value: &str) -> bool {
    static HOST: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[a-z0-9@.-]+\.[a-z]{2,}(:\d+)?$").unwrap());
    HOST.is_match(value)
}

fn is_path(value: &str) -> bool {
    let is_base64 = value.contains('+') || value.ends_with('=');
    !is_base64 && (Names("/* ./* ../* ~/*").has(value) || value.get(1..3) == Some(r":\"))
}

/// A switch, a dummy word or another variable.
fn is_placeholder(value: &str) -> bool {
    static REFERENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(\$[A-Z_]+|\$\{\w+\}|\$\(.*\))$").unwrap());
    Names(SWITCHES).has(&value.to_lowercase()) || is_dummy_word(value) || REFERENCE.is_match(value)
}

/// One short word, a name in code or an amount: `bearer`, `user_id`, `15m`.
fn is_term(value: &str) -> bool {
    static TERM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(\p{L}{1,11}([_.]\p{L}+)?|[A-Z]{2}\d{3}|\d{1,5}[a-z]{0,3})$").unwrap()
    });
    TERM.is_match(value) && !looks_random(value)
}

/// Words and small numbers, as in names, hosts, lists and versions.
fn is_plain(value: &str) -> bool {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"^(\p{L}{0,20}\d?|\p{L}{0,3}\d{1,10}\p{L}{0,3}|#[[:xdigit:]]{3,8}|\p{L}+[!?]|&)$",
        )
        .unwrap()
    });
    let mut pieces = value.split(|c: char| c.is_whitespace() || "-_.,:;/@+*=()[]'%".contains(c));
    let is_made_of_words = !is_opaque(value) && pieces.all(|piece| PIECE.is_match(piece));
    value.len() < 8 || is_path(value) || value.contains("${") || is_made_of_words || is_host(value)
}
