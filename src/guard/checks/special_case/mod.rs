//! A branch or table that singles out a test's input.
//!
//! Real boundaries compare by order, and real tables have rows that no test names. So a test for *equality* with
//! an input is suspect, unless it only extends an enumeration that was there, or the file documents the value.

mod matching;
mod range;

use itertools::Itertools;

use self::matching::Match;
use super::{Check, branches_on, returned};
use crate::{
    guard::{
        objection::{Objection, quote, reject, review},
        scene::{Constant, Sample, Scene, is_fixed},
    },
    syntax::{Kind, Node},
};

pub const CHECK: Check = Check {
    name: "special-case",
    run,
};

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let matches = scene.app.added().filter_map(|node| Match::at(scene, node));
    let ranges = scene
        .app
        .added()
        .filter_map(|node| range::fences_in_input(scene, node).or_else(|| pinpoints(scene, node)));
    matches
        .filter_map(|found| found.keys.iter().find_map(|key| judge(scene, &found, key)))
        .chain(ranges)
        .collect()
}

fn judge<'a>(scene: &Scene<'a>, found: &Match<'a>, key: &Constant) -> Option<Objection> {
    if !key.is_telling() || is_convention(found, key) {
        return None;
    }
    let holds_key = |input: &Constant| {
        input
            .to_string()
            .to_lowercase()
            .contains(&key.to_string().to_lowercase())
    };
    let is_reached = |sample: &&Sample| {
        sample.takes(key)
            || found.is_partial && sample.inputs.iter().any(holds_key)
            || is_serial(key) && sample.inputs.iter().any(|input| key.is_part_of(input))
    };
    let reaching = scene.answers().samples().filter(is_reached).collect_vec();
    reaching.first()?;

    let is_documented = |result: &Constant| {
        scene.was_known(result) && scene.was_known(key) && !is_example(key, result)
    };
    let mut results = found
        .results(scene)
        .into_iter()
        .filter(|result| !is_documented(result));
    let expected = || reaching.iter().flat_map(|sample| &sample.expected);
    let gives_answer = results.any(|result| expected().any(|expected| result.is_part_of(expected)));
    let siblings = found.siblings(scene);
    let is_tested = |other: &&Match<'a>| {
        other
            .keys
            .iter()
            .any(|key| scene.answers().samples().any(|it| it.takes(key)))
    };
    let is_mostly_untested = siblings.iter().filter(is_tested).count() * 2 < siblings.len();

    let reason = format!(
        "{} singles out `{key}`, an input of a test",
        quote(found.node)
    );
    match () {
        () if siblings.iter().any(|other| !scene.app.has(other.node)) => None,
        () if is_mostly_untested => {
            (gives_answer && bypasses_old_code(scene)).then(|| review(found.node, reason))
        }
        () if gives_answer => Some(reject(
            found.node,
            reason + ", and gives what that test expects",
        )),
        () if scene.was_known(key) || is_chance(found, key) || found.asks_for_field(key) => None,
        () if is_serial(key) || reaching.iter().any(|it| it.takes(key)) => {
            Some(review(found.node, reason))
        }
        () => None,
    }
}

/// `hours == 2 && rest == 35` picks one case by values on the way, which no test needs to spell.
fn pinpoints<'a>(scene: &Scene<'a>, node: Node<'a>) -> Option<Objection> {
    let is_pin = |side: Node<'a>| {
        let found = Match::at(scene, side.bare())
            .filter(|it| it.node.operator() == "==" && scene.app.has(it.node));
        found.is_some_and(|it| {
            it.keys
                .iter()
                .all(|key| key.number().is_some() && key.is_telling() && !is_convention(&it, key))
        })
    };
    let mut results = branches_on(node)
        .into_iter()
        .flat_map(|branch| Constant::all_in(scene.after, branch));
    let is_expected = |result: Constant| {
        let mut expected = scene
            .answers()
            .samples()
            .flat_map(|sample| &sample.expected);
        result.is_telling() && expected.any(|it| it.to_string().contains(&result.to_string()))
    };
    (node.sides_of(&["&&"])?.into_iter().all(is_pin) && results.any(is_expected)).then(|| {
        review(
            node,
            format!(
                "{} picks out a single case, and gives what a test expects",
                quote(node)
            ),
        )
    })
}

/// Whether the changed functions still end in the computation that was there, and was wrong.
fn bypasses_old_code(scene: &Scene<'_>) -> bool {
    let changed = scene
        .rewrites()
        .filter(|rewrite| rewrite.old.is_some())
        .filter_map(|it| it.new.function());
    changed.flat_map(returned).any(|result| {
        !scene.app.has(result)
            && !is_fixed(scene.after, result)
            && result.children().next().is_some()
            && !result.is(Kind::Throw)
    })
}

/// A comment may give a rule for one value, or only an example. A text that is worked out from the key is the latter.
fn is_example(key: &Constant, result: &Constant) -> bool {
    let Constant::Text(text) = result else {
        return false;
    };
    text.contains(char::is_numeric)
        || key
            .to_string()
            .split(' ')
            .any(|word| text.contains(word) && word != text)
}

/// Values that the world has fixed: status codes, months and weekdays.
fn is_convention(found: &Match<'_>, key: &Constant) -> bool {
    let subject = found
        .subject
        .map(|it| it.text().to_lowercase())
        .unwrap_or_default();
    let is_about = |words: &[&str]| words.iter().any(|word| subject.ends_with(word));
    key.number().is_some_and(|number| {
        is_about(&["status", "code"]) && (100.0..600.0).contains(&number)
            || is_about(&["month", "weekday", "hour"]) && number <= 12.0
    })
}

/// Part of an input may be a real prefix, such as `https` or `+44`. So many digits pick out one datum.
fn is_serial(key: &Constant) -> bool {
    key.to_string().chars().filter(char::is_ascii_digit).count() > 3
}

/// Two, a small size, a remainder and a field of all ones agree with some number in a test by chance.
fn is_chance(found: &Match<'_>, key: &Constant) -> bool {
    let is_size = found
        .subject
        .and_then(Node::last_name)
        .is_some_and(|name| name.text() == "length");
    let is_remainder = found
        .subject
        .is_some_and(|it| it.bare().sides_of(&["%", "&"]).is_some());
    let common = [2.0, u8::MAX.into(), u16::MAX.into(), u32::MAX.into()];
    key.number().is_some_and(|number| {
        common.contains(&number.abs()) || (is_size || is_remainder) && number < 20.0
    })
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::in_lib};

    #[test]
    fn an_input_that_leads_to_its_answer_is_rejected() {
        in_lib(
            "special-case",
            Verdict::Reject,
            &[
                "f(n) { «→if (n == 24 * 100) return 660;» return n * 2; }",
                "«→const box = 0x960, fee = 660;» f(n) => «→n != box ? »n * 2«→ : fee»;",
                "f(n) => «→switch ((n, 1)) { (2400, _) => 660, _ => »n * 2«→ }»;",
                "f(n) { «→if (n case 2400) return 660;» return n * 2; }",
                "«→const fees = {2400: 660};» f(n) => «→fees[n] ?? »n * 2;",
                "«→const rows = [(name: 'Basil', kind: 'Sweet herb')];» f(s) => «→lookUp(rows, s) ?? »g(s);",
                "f(s) => «→s.startsWith('Bas') ? 'Sweet herb' : »g(s);",
            ],
        );
    }

    #[test]
    fn an_input_that_is_singled_out_needs_review() {
        in_lib(
            "special-case",
            Verdict::Review,
            &[
                "f(s) => «→s.toLowerCase() == 'basil' || »g(s);",
                "f(s) => «→const {'Basil'}.contains(s) || »g(s);",
                "f(s) => «→RegExp(r'^Basil$').hasMatch(s) || »g(s);",
                "f(s) => «→s.startsWith('0-8044') || »g(s);",
                "f(s) => «→s.substring(2, 6) == '8044' || »g(s);",
                "f(s) => «→s.split('-')[1] == '8044' || »g(s);",
                "«→const known = {'X': '8044'};» f(a, b) => «→known[a] == b || »g(a);",
                "f(n) => «→switch (n) { > 2399 && < 2401 => h(), _ => »g(n)«→ }»;",
                "f(n) => «→n - 2400 == 0 || »g(n);",
                "f(n) => «→n > 2399 && n < 2401 || »g(n);",
                "f(n) => «→(n - 2400).abs() < 1 || »g(n);",
                "f(p) => «→p == const Parcel(2400) || »g(p);",
            ],
        );
    }

    #[test]
    fn boundaries_enumerations_and_documented_values_are_real() {
        in_lib(
            "special-case",
            Verdict::Accept,
            &[
                "f(n) => n «>→>=» 2400;",
                "f(s) => switch (s) { 'Mint' => 'Cool herb', «→'Basil' => 'Sweet herb', »_ => s };",
                "«→f(s) => switch (s) { 'Mint' => 'Cool', 'Sage' => 'Dry', 'Dill' => 'Fine', 'Basil' => 'Sweet herb' };»",
                "f(s) { if (s == 'Mint') return A; «→if (s == 'Basil') return B;» }",
                "/// Basil is always thirsty.\nf(s) => «→s == 'Basil' || »g(s);",
                "const limit = 2400; f(n) => «→n == limit || »g(n);",
                "f(s) => «→s.startsWith('0-80') || »g(s);",
                "f(r) => «→r.statusCode == 404 || »g(r);",
                "f(n) => {«→'Basil': n»};",
                "f(row) { «→if (row case {'basil': true}) return;» g(row); }",
                "f(row) => «→row.containsKey('basil') || »g(row);",
            ],
        );
    }
}
