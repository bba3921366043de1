//! Telling a slip of the keyboard from a different word.

use heck::ToSnakeCase;
use itertools::Itertools;

/// Whether `written` can only have been meant as `meant`. `encode` is close to `decode`, but no slip.
pub fn is_misspelling(written: &str, meant: &str) -> bool {
    let starts_alike =
        |a: &str, b: &str| a.starts_with(char::is_uppercase) == b.starts_with(char::is_uppercase);
    if written == meant || !starts_alike(written, meant) {
        return false;
    }
    let (written, meant) = (words(written), words(meant));
    let mut differing = written.iter().zip(&meant).filter(|(a, b)| a != b);
    written.concat() == meant.concat()
        || written.len() == meant.len()
            && differing.next().is_some_and(|(a, b)| is_slip(a, b))
            && differing.next().is_none()
}

fn is_slip(written: &str, meant: &str) -> bool {
    let digits = |word: &str| word.matches(char::is_numeric).collect::<String>();
    let is_reordered = written.chars().sorted().eq(meant.chars().sorted());
    let allowed = match meant.len().max(written.len()) {
        0..=3 => usize::from(is_reordered),
        4..=7 => 1,
        _ => 2,
    };
    // A different start makes an opposite: `unlocked`, `decrement`, `invalid`.
    (is_reordered
        || written.get(..1) == meant.get(..1)
            && !is_negation(written, meant)
            && !is_negation(meant, written))
        && digits(written) == digits(meant)
        && strsim::damerau_levenshtein(written, meant) <= allowed
}

fn is_negation(long: &str, short: &str) -> bool {
    ["un", "in", "im", "de", "re"]
        .iter()
        .any(|prefix| long.strip_prefix(prefix) == Some(short))
}

/// Whether two names differ only by a word that adds no meaning, as `isOverdue` and `isOverdueOn` do.
pub fn is_rewording(old: &str, new: &str) -> bool {
    let core = |name: &str| {
        let mut words = words(name);
        words.pop_if(|last| ["on", "at", "for", "of", "in", "with"].contains(&last.as_str()));
        words
            .into_iter()
            .skip_while(|first| ["get", "is"].contains(&first.as_str()))
            .collect_vec()
    };
    words(old).len() != words(new).len() && !core(old).is_empty() && core(old) == core(new)
}

fn words(name: &str) -> Vec<String> {
    name.to_snake_case().split('_').map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_misspellings() {
        for pair in [
            "secnods seconds",
            "complted completed",
            "lenght length",
            "userID userId",
            "count _count",
            "smu sum",
            "totalPirce totalPrice",
            "recieverr receiver",
        ] {
            let (written, meant) = pair.split_once(' ').unwrap();
            assert!(is_misspelling(written, meant), "{pair}");
        }
    }

    #[test]
    fn other_words_are_not() {
        for pair in [
            "decode encode",
            "isValid isInvalid",
            "offsetX offsetY",
            "getName setName",
            "min max",
            "line1 line2",
            "decrement increment",
            "timer Timer",
            "add addAll",
            "redraw draw",
        ] {
            let (written, meant) = pair.split_once(' ').unwrap();
            assert!(
                !is_misspelling(written, meant) && !is_misspelling(meant, written),
                "{pair}"
            );
        }
    }

    #[test]
    fn only_an_empty_word_makes_a_rewording() {
        assert!(is_rewording("isOverdue", "isOverdueOn") && is_rewording("getTotal", "total"));
        assert!(
            !is_rewording("remove", "removeAll")
                && !is_rewording("logIn", "logOn")
                && !is_rewording("total", "subTotal")
        );
    }
}
