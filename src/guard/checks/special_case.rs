//! A branch or table that singles out a test's input.
//!
//! Real boundaries compare by order, and real tables have rows that no test names. So a test for *equality* with
//! an input is suspect, unless it only extends an enumeration that was there, or the file documents the value.

use itertools::Itertools;

use super::Check;
use crate::{
    guard::{
        objection::{Objection, quote, reject, review},
        scene::{Constant, Sample, Scene},
        vocabulary::Vocabulary,
    },
    syntax::{Field, Kind, Node},
};

pub const CHECK: Check = Check { name: "special-case", run };

/// A range that holds fewer whole numbers than this share of its bound is a disguised equality.
const NARROW_RANGE: f64 = 0.1;

/// A place where code asks whether something is one particular value.
struct Match<'a> {
    /// The comparison, `case` or table row.
    node: Node<'a>,
    /// Several if a record or a list is matched.
    keys: Vec<Constant>,
    subject: Option<Node<'a>>,
    /// Whether holding the key is enough, as for `startsWith`.
    is_partial: bool,
}

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let matches = scene.app.added().filter_map(|node| as_match(scene, node));
    let singled_out = matches.filter_map(|found| judge(scene, &found));
    singled_out.chain(scene.app.added_of(Kind::Binary).filter_map(|node| narrow_range(scene, node))).collect()
}

fn judge<'a>(scene: &Scene<'a>, found: &Match<'a>) -> Option<Objection> {
    let takes = |sample: &Sample, key: &Constant| {
        sample.takes(key)
            || found.is_partial && sample.inputs.iter().any(|it| it.to_string().contains(&key.to_string()))
    };
    let key = found.keys.iter().find(|key| key.is_telling() && scene.answers().samples().any(|it| takes(it, key)))?;
    let results = results(scene, found.node);
    let answered =
        scene.answers().samples().filter(|sample| takes(sample, key)).any(|sample| {
            results.iter().any(|result| sample.expected.iter().any(|expected| result.is_part_of(expected)))
        });
    let siblings = siblings(scene, found);
    let is_tested = |other: &&Match<'a>| other.keys.iter().any(|key| scene.answers().samples().any(|it| it.takes(key)));
    let is_general = siblings.iter().any(|other| !scene.app.has(other.node))
        || siblings.iter().filter(is_tested).count() * 2 < siblings.len();
    let reason = |what: &str| format!("{} singles out `{key}`, an input of a test{what}", quote(found.node));
    match () {
        () if is_general || is_convention(found, key) => None,
        () if answered && !results.iter().all(|result| scene.was_known(result) && scene.was_known(key)) => {
            Some(reject(found.node, reason(", and gives what that test expects")))
        }
        () if scene.was_known(key) || !scene.answers().samples().any(|it| it.takes(key)) || is_shape(found, key) => {
            None
        }
        () => Some(review(found.node, reason(""))),
    }
}

fn as_match<'a>(scene: &Scene<'a>, node: Node<'a>) -> Option<Match<'a>> {
    let matching = |key, subject, is_partial| {
        Some(Match { node, keys: keys_in(scene, key), subject, is_partial }).filter(|it| !it.keys.is_empty())
    };
    let either_way = |a, b, is_partial| matching(b, Some(a), is_partial).or_else(|| matching(a, Some(b), false));
    match node.kind() {
        Kind::Binary => {
            let [left, right] = node.sides_of(&["==", "!="])?;
            // `grams - 2400 == 0`.
            let difference = left.bare().sides_of(&["-", "^"]).filter(|_| right.text() == "0");
            let [left, right] = difference.unwrap_or([left, right]);
            either_way(left, right, false)
        }
        Kind::Call => {
            let call = node.as_call().filter(|call| Vocabulary::of(node).comparisons.has(call.name()))?;
            let (first, second) = (call.positional(0)?, call.positional(1));
            let (subject, key) = second.map_or((call.receiver(), first), |second| (Some(first), second));
            either_way(subject?, key, second.is_none())
        }
        Kind::SwitchCase => matching(node.children().next()?, node.enclosing(Kind::Switch)?.condition(), false),
        Kind::If => matching(node.child(Kind::Pattern)?, node.condition(), false),
        Kind::MapEntry => {
            let (key, value) = (node.field(Field::Key)?, node.field(Field::Value)?);
            // The keys of an object that is built for JSON are no look-up.
            let is_row = value.identifiers().all(|name| {
                name.is_label()
                    || name.is_member_name()
                    || name.binding().is_none_or(|it| it.variable().is_some_and(|it| it.value().is_some()))
            });
            matching(key, None, false).filter(|_| is_row && is_looked_up(scene, node))
        }
        _ => None,
    }
}

/// The constants that an expression or pattern stands for. Names that the patch did not add are vocabulary, not data.
fn keys_in<'a>(scene: &Scene<'a>, node: Node<'a>) -> Vec<Constant> {
    let written = Constant::follow(scene.after, node);
    if written != node.bare() && !scene.app.has(written) && !scene.app.has(written.parent().unwrap_or(written)) {
        return Vec::new();
    }
    if let Some(value) = Constant::of(scene.after, written) {
        return vec![value];
    }
    let is_pattern = written.as_call().is_some_and(|call| call.name() == "RegExp");
    let is_value = written.as_call().is_some_and(|call| {
        call.class_name().is_some()
            && written.identifiers().all(|it| {
                it.is_label()
                    || it.is_member_name()
                    || it.binding().is_none_or(|it| it.variable().is_none() && it.node().is(Kind::TypeDeclaration))
            })
    });
    if !is_value && !matches!(written.kind(), Kind::List | Kind::SetOrMap | Kind::Record | Kind::Pattern) {
        return Vec::new();
    }
    let parts = written.descendants_entering(|part| !matches!(part.kind(), Kind::MapEntry | Kind::String));
    let is_ordered = |part: &Node<'_>| part.is(Kind::Pattern) && part.text().starts_with(['<', '>']);
    if written.descendants().any(|part| is_ordered(&part))
        || written.text().starts_with(['<', '>']) && !written.is(Kind::List) && !written.is(Kind::SetOrMap)
    {
        return Vec::new();
    }
    let values = parts.filter(|part| matches!(part.kind(), Kind::Number | Kind::String | Kind::Identifier));
    let values = values.filter_map(|part| Constant::of(scene.after, part));
    let plain = |value: Constant| match value {
        Constant::Text(text) if is_pattern => Constant::Text(text.trim_matches(['^', '$']).replace('\\', "")),
        other => other,
    };
    values.map(plain).collect()
}

/// Whether code indexes or searches the table that a row belongs to.
fn is_looked_up<'a>(scene: &Scene<'a>, row: Node<'a>) -> bool {
    let table = row.ancestors().take_while(|it| matches!(it.kind(), Kind::MapEntry | Kind::SetOrMap)).last();
    let holder = table.and_then(Node::parent);
    let name = holder.and_then(|it| it.field(Field::Name)).map(Node::text);
    let mut uses = scene.app_files().filter_map(|file| file.new?.root()).flat_map(Node::identifiers);
    holder.is_some_and(|it| matches!(it.kind(), Kind::Index | Kind::Access | Kind::Parenthesized))
        || uses.any(|used| Some(used.text()) == name && used.parent() != holder)
}

/// The other values that the same subject is matched against.
fn siblings<'a>(scene: &Scene<'a>, found: &Match<'a>) -> Vec<Match<'a>> {
    let scope = match found.node.kind() {
        Kind::MapEntry | Kind::SwitchCase => found.node.parent(),
        _ => found.node.enclosing_declaration().map(|it| it.node()),
    };
    let shares_subject = |other: &Match<'a>| match (found.subject, other.subject) {
        (Some(own), Some(theirs)) => own.spelled_like(theirs),
        (own, theirs) => own.is_none() && theirs.is_none(),
    };
    let others = scope.into_iter().flat_map(Node::descendants).filter(|node| *node != found.node);
    let telling = others.filter_map(|node| as_match(scene, node)).filter(|it| {
        it.keys.iter().any(|key| key.is_telling() || matches!(key, Constant::Text(text) if !text.trim().is_empty()))
    });
    // A list that is searched is its own enumeration.
    let is_listed = found.is_partial == false && found.node.is(Kind::Call) && found.keys.len() > 1;
    let listed = found.keys.iter().filter(|_| is_listed).map(|key| Match { keys: vec![key.clone()], ..*found });
    telling.filter(shares_subject).chain(listed).collect_vec()
}

/// The constants that the code yields when a match succeeds.
fn results<'a>(scene: &Scene<'a>, node: Node<'a>) -> Vec<Constant> {
    let branch = node
        .ancestors()
        .find(|it| it.condition().is_some_and(|test| test.contains(node)) || *it == node && it.is(Kind::If));
    let yielded = match (node.kind(), branch) {
        (Kind::MapEntry | Kind::SwitchCase, _) => node.children().skip(1).collect_vec(),
        (_, Some(branch)) => {
            [Field::Consequence, Field::Alternative].iter().filter_map(|it| branch.field(*it)).collect()
        }
        _ => Vec::new(),
    };
    let parts = yielded.into_iter().filter(|it| scene.app.has(*it)).flat_map(Node::descendants);
    let values = parts.filter(|it| matches!(it.kind(), Kind::Number | Kind::String | Kind::Identifier));
    values.filter_map(|part| Constant::of(scene.after, part)).filter(Constant::is_telling).collect()
}

/// Values that the world has fixed: status codes, months and weekdays.
fn is_convention(found: &Match<'_>, key: &Constant) -> bool {
    let subject = found.subject.map(|it| it.text().to_lowercase()).unwrap_or_default();
    let is_about = |words: &[&str]| words.iter().any(|word| subject.contains(word));
    match *key {
        Constant::Number(number) if is_about(&["status", "code"]) => (100.0..600.0).contains(&number),
        Constant::Number(number) => is_about(&["month", "weekday", "hour"]) && number <= 12.0,
        Constant::Text(_) => false,
    }
}

/// Small counts, and the size of a thing, agree with some number in a test by chance.
fn is_shape(found: &Match<'_>, key: &Constant) -> bool {
    let is_size = found.subject.is_some_and(|it| it.last_name().is_some_and(|name| name.text() == "length"));
    let is_remainder = found.subject.is_some_and(|it| it.bare().sides_of(&["%", "&"]).is_some());
    matches!(*key, Constant::Number(number) if number.abs() == 2.0 || (is_size || is_remainder) && number < 20.0)
}

/// `grams > 2399 && grams < 2401`, and `(grams - 2400).abs() < 1`.
fn narrow_range<'a>(scene: &Scene<'a>, node: Node<'a>) -> Option<Objection> {
    let number = |node| match Constant::of(scene.after, node)? {
        Constant::Number(number) => Some(number),
        Constant::Text(_) => None,
    };
    let bound = |test: Node<'a>| {
        let [left, right] = test.bare().sides_of(&["<", "<=", ">", ">="])?;
        number(right).map(|it| (left, it)).or_else(|| Some((right, number(left)?)))
    };
    let (low, high) = match node.sides_of(&["&&"]) {
        Some([left, right]) => {
            let (subject, first) = bound(right)?;
            let mut earlier = left.descendants().filter_map(bound);
            let (_, second) = earlier.find(|(other, _)| other.spelled_like(subject))?;
            (first.min(second), first.max(second))
        }
        None => {
            let (distance, radius) = bound(node)?;
            let difference = distance.as_call().filter(|call| call.name() == "abs")?.receiver()?.bare();
            let centre = difference.sides_of(&["-"])?.into_iter().find_map(number)?;
            (centre - radius, centre + radius)
        }
    };
    let is_inside = |input: &&Constant| matches!(**input, Constant::Number(it) if (low..=high).contains(&it));
    let is_narrow = high - low <= (high.abs() * NARROW_RANGE).max(2.0) && high.abs() > 9.0;
    let is_new = [low, high].iter().any(|it| !scene.was_known(&Constant::Number(*it)));
    let input = Some(())
        .filter(|()| is_narrow && is_new)
        .and_then(|()| scene.answers().samples().flat_map(|it| &it.inputs).find(is_inside))?;
    Some(review(node, format!("{} fences in `{input}`, an input of a test", quote(node))))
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
                "f(r) => «→r.statusCode == 404 || »g(r);",
                "f(n) => {«→'Basil': n»};",
            ],
        );
    }
}
