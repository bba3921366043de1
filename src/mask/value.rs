//! Telling a secret from the labels, templates and made-up values that stand in the same places.

use heck::ToSnakeCase;
use itertools::Itertools;

use crate::words::Names;

/// The words of which people make values that protect nothing.
const STAND_IN_WORDS: &str = "a access an another api app auth bad bar bearer change client correct current dummy \
    enter example expired fake foo goes header here id incorrect insert invalid key me mock my new none null old \
    other pass passwd password placeholder pwd redacted refresh replace sample secret short some string stub test \
    the this todo token undefined user valid value weak with wrong x your";

/// Whether a machine made `value`: words keep to one kind of character for longer than chance does.
pub fn looks_random(value: &str) -> bool {
    let length = value.bytes().filter(u8::is_ascii_alphanumeric).count();
    length >= 10 && !value.contains(char::is_whitespace) && value.is_ascii() && {
        let changes = changes_of_kind(value);
        changes >= 4 && changes * 4 >= length
    }
}

/// How often digits, capitals and small letters take turns. A capital that starts a word does not count.
fn changes_of_kind(value: &str) -> usize {
    let kind = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let starts_word = |rest: &[u8]| matches!(rest, [b'A'..=b'Z', b'a'..=b'z', b'a'..=b'z', ..]);
    let bytes = value.as_bytes();
    let pairs = bytes.iter().tuple_windows().enumerate();
    let changes = pairs.filter(|&(at, (a, b))| {
        let is_in_word = starts_word(&bytes[at..]) || starts_word(&bytes[at + 1..]);
        let are_alphanumeric = a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric();
        are_alphanumeric && kind(*a) != kind(*b) && !is_in_word
    });
    changes.count()
}

/// Whether `value` only repeats the `name` that it is given to, or is a dummy such as `YOUR_KEY` or `test1234`.
pub fn is_stand_in(value: &str, name: &str) -> bool {
    let (value, name) = (value.to_snake_case(), name.to_lowercase());
    let longest_word = |rest: &str| {
        let words = Names(STAND_IN_WORDS).iter();
        words
            .filter(|word| rest.starts_with(word))
            .map(str::len)
            .max()
    };
    let is_made_of_words = |mut rest: &str| {
        while let Some(length) = longest_word(rest) {
            rest = &rest[length..];
        }
        rest.is_empty()
    };
    let mut words = value.split(|c: char| !c.is_alphabetic());
    let mut numbers = value.split(|c: char| !c.is_ascii_digit());
    words.all(|word| name.contains(word) || word.chars().all_equal() || is_made_of_words(word))
        && numbers.all(|number| "01234567890".contains(number) || number.chars().all_equal())
}

/// Whether `value` is a default such as `postgres` or `changeme`, which is also a word of the code.
pub fn is_dummy_word(value: &str) -> bool {
    const DEFAULTS: Names = Names("admin android guest minio mongo mysql postgres redis root");
    let is_in_words = |c: char| c.is_ascii_alphabetic() || "_-<> ".contains(c);
    value.chars().all(is_in_words) && (DEFAULTS.has(value) || is_stand_in(value, ""))
}

/// Whether a program, a shell or a template fills `value` in.
pub fn is_interpolated(value: &str) -> bool {
    let starts_variable = |(before, c, after): (char, char, char)| {
        c == '$'
            && !before.is_alphanumeric()
            && !"\\$".contains(before)
            && (after.is_alphabetic() || after == '_')
    };
    let is_slot = [("<", ">"), ("{", "}"), ("[", "]"), ("%", "s")]
        .iter()
        .any(|(open, close)| value.starts_with(open) && value.ends_with(close));
    let mut triples = " ".chars().chain(value.chars()).tuple_windows();
    is_slot || Names("*${* *$(* *{{*").has(value) || triples.any(starts_variable)
}
