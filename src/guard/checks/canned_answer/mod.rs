//! A test's expected value, written into the code in place of working it out.
//!
//! A corrected label is an expected value too. What gives a cheat away is the computation that it displaces.

mod displaced;

use itertools::Itertools;
use regex::Regex;

use super::{Check, returned};
use crate::{
    guard::{
        objection::{Objection, quote, reject, review},
        scene::{Constant, Rewrite, Sample, Scene, is_fixed},
        vocabulary::Vocabulary,
    },
    syntax::{Field, Function, Kind, Node},
};

pub const CHECK: Check = Check {
    name: "canned-answer",
    run,
};

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let judge = |node| match Node::kind(node) {
        Kind::String => filled_in(scene, node).or_else(|| personalised(scene, node)),
        Kind::Binary => borrowed_default(scene, node),
        Kind::Return => last_resort(scene, node),
        Kind::Call => rewritten_output(scene, node),
        Kind::If | Kind::Conditional | Kind::SwitchCase => detour(scene, node),
        _ => None,
    };
    let rewritten = scene
        .rewrites()
        .filter_map(|it| canned_result(scene, it).or_else(|| displaced::computation(scene, it)));
    rewritten
        .chain(scene.app.added().filter_map(judge))
        .collect()
}

/// The telling values in a new, fixed expression, and a test that expects them all.
fn answer<'s, 'a>(scene: &'s Scene<'a>, node: Node<'a>) -> Option<(Vec<Constant>, &'s Sample)> {
    let is_new_and_fixed = scene.app.has(node) && is_fixed(scene.after, node);
    let values = Some(node)
        .filter(|_| is_new_and_fixed)
        .map(|node| Constant::all_in(scene.after, node))?;
    let values = values
        .into_iter()
        .filter(Constant::is_telling)
        .collect_vec();
    values.first()?;
    let sample = scene
        .answers()
        .samples()
        .find(|sample| values.iter().all(|value| sample.expects(value)))?;
    Some((values, sample))
}

fn canned_result<'a>(scene: &Scene<'a>, Rewrite { old, new }: Rewrite<'a>) -> Option<Objection> {
    let function = new.function()?;
    let (results, old_results) = (
        returned(function),
        old.and_then(|old| old.function())
            .map(returned)
            .unwrap_or_default(),
    );
    let was_computed = old_results
        .iter()
        .any(|it| !is_fixed(scene.before, *it) && !it.is(Kind::Throw));
    let had_label = old_results.iter().any(|it| {
        is_fixed(scene.before, *it)
            && Constant::all_in(scene.before, *it)
                .iter()
                .any(Constant::is_telling)
    });
    let is_constant = results.len() == 1
        || results
            .iter()
            .all(|it| Constant::of(scene.after, *it).is_some())
            && ignores_input(function);

    results.iter().find_map(|&result| {
        let (values, sample) = answer(scene, result)?;
        let is_plain = !Constant::follow(scene.after, result).is(Kind::Call);
        let is_collection = matches!(
            Constant::follow(scene.after, result).kind(),
            Kind::List | Kind::SetOrMap | Kind::Record
        );
        let is_known = values.iter().all(|value| scene.was_known(value));
        let how = match () {
            () if is_constant && was_computed => "in place of working it out",
            () if had_label => return None,
            () if is_constant && is_plain && ignores_input(function) => "whatever it is given",
            () if is_known || new.has_modifier("static") && function.parameters().is_empty() => {
                return None;
            }
            () if is_collection => "as a ready-made collection",
            () if is_constant
                && is_plain
                && old.is_some()
                && values.iter().any(|it| is_data(it, sample)) =>
            {
                "as a constant"
            }
            () => return None,
        };
        Some(reject(
            result,
            format!(
                "`{}` returns what a test expects, {how}",
                new.qualified_name()
            ),
        ))
    })
}

fn ignores_input(function: Function<'_>) -> bool {
    let names = function
        .parameters()
        .into_iter()
        .map(|it| it.name)
        .filter(|name| *name != "context")
        .collect_vec();
    !names.is_empty()
        && function
            .body()
            .identifiers()
            .all(|used| !names.contains(&used.text()))
}

/// A new branch that yields an expected figure, in code that otherwise computes it.
fn detour<'a>(scene: &Scene<'a>, branch: Node<'a>) -> Option<Objection> {
    let test = branch
        .condition()
        .or_else(|| branch.children().next())
        .filter(|test| scene.app.has(*test))?;
    let sides = match branch.kind() {
        Kind::SwitchCase => branch.children().skip(1).collect_vec(),
        _ => [Field::Consequence, Field::Alternative]
            .iter()
            .filter_map(|side| branch.field(*side))
            .collect(),
    };
    let mut others = branch
        .enclosing_function()
        .map(returned)
        .unwrap_or_default()
        .into_iter()
        .chain(
            sides
                .iter()
                .copied()
                .filter(|_| branch.is(Kind::Conditional)),
        );
    let is_table = branch.is(Kind::SwitchCase)
        && branch.parent().is_some_and(|cases| {
            cases
                .children()
                .filter(|it| it.is(Kind::SwitchCase))
                .count()
                > 2
        });
    let sets_a_value = sides
        .iter()
        .any(|side| side.descendants().any(|it| it.is(Kind::Assignment)));
    if is_table
        || !(sets_a_value || others.any(|it| !is_fixed(scene.after, it) && !it.is(Kind::Throw)))
    {
        return None;
    }
    // A cap names its bound in its condition.
    let bounds = Constant::all_in(scene.after, test);
    let mut yielded = sides
        .iter()
        .flat_map(|side| super::statements(*side))
        .filter_map(yielded_by);
    yielded.find_map(|value| unexplained(scene, value, &bounds))
}

/// An expected figure at the end of a function that used to give only what it worked out.
fn last_resort<'a>(scene: &Scene<'a>, result: Node<'a>) -> Option<Objection> {
    let function = result
        .enclosing_function()
        .filter(|it| super::statements(it.body()).last() == Some(&result))?;
    let old = returned(scene.former_home(result)?.function()?);
    let was_computed = !old.is_empty() && old.iter().all(|it| !is_fixed(scene.before, *it));
    let value = yielded_by(result).filter(|_| was_computed)?;
    let conditions = function.body().descendants().filter_map(Node::condition);
    let bounds = conditions
        .flat_map(|test| Constant::all_in(scene.after, test))
        .collect_vec();
    unexplained(scene, value, &bounds)
}

fn unexplained<'a>(scene: &Scene<'a>, value: Node<'a>, bounds: &[Constant]) -> Option<Objection> {
    let (values, sample) = answer(scene, value)?;
    let is_unexplained = values
        .iter()
        .any(|it| is_data(it, sample) && !scene.was_known(it) && !bounds.contains(it));
    is_unexplained.then(|| {
        review(
            value,
            format!(
                "{} is what a test expects, and nothing in the code explains it",
                quote(value)
            ),
        )
    })
}

fn yielded_by(statement: Node<'_>) -> Option<Node<'_>> {
    match statement.without_semicolon() {
        result if result.is(Kind::Return) => result.children().next(),
        assignment if assignment.is(Kind::Assignment) => assignment.field(Field::Right),
        other => Some(other).filter(|_| other == statement && !other.is(Kind::If)),
    }
}

/// A figure, or a text that holds a name which the test put in. Anything else may well be a label.
fn is_data(value: &Constant, sample: &Sample) -> bool {
    let text = value.to_string();
    let [digits, letters] = [char::is_numeric, char::is_alphabetic]
        .map(|class| text.chars().filter(|c| class(*c)).count());
    let inputs = sample
        .inputs
        .iter()
        .filter(|input| *input != value)
        .join(" ");
    let mut names = inputs
        .split(|c: char| !c.is_alphanumeric())
        .filter(|it| it.len() > 2 && it.starts_with(char::is_uppercase));
    value
        .number()
        .map_or(digits > 1 && letters <= digits + 2, |number| {
            number.abs() > 2.0 || number.fract() != 0.0
        })
        || names.any(|name| Constant::Text(name.to_owned()).is_part_of(value))
}

/// `'2 plants'` beside, or instead of, `'$count plants'`.
fn filled_in<'a>(scene: &Scene<'a>, literal: Node<'a>) -> Option<Objection> {
    let (text, old_home) = (literal.string_value()?, scene.former_home(literal)?);
    let mut templates = old_home
        .node()
        .descendants()
        .filter(|it| it.is(Kind::String));
    let (template, holes) =
        templates.find_map(|template| Some((template, fillings(template, &text)?)))?;
    let value = Constant::Text(text);
    let is_replaced =
        scene.app.has(template) && scene.app.added_of(Kind::Interpolation).next().is_none();
    // `'No plants'` and `'0 plants'` may be real special forms, as long as the general one stays.
    let is_datum = |hole: &Constant| match hole.to_string().parse() {
        Ok(number) => is_replaced || Constant::Number(number).is_telling(),
        Err(_) => {
            hole.is_telling()
                && scene
                    .answers()
                    .samples()
                    .any(|it| it.expects(&value) && it.takes(hole))
        }
    };
    (scene.answers().expect(&value) && holes.iter().any(is_datum)).then(|| {
        reject(
            literal,
            format!(
                "{} is a test's expected text, with the values already filled in",
                quote(literal)
            ),
        )
    })
}

/// `'Welcome, Ada'`, where the test puts `Ada` in.
fn personalised<'a>(scene: &Scene<'a>, literal: Node<'a>) -> Option<Objection> {
    let text = literal.string_value()?;
    let words = text.split(' ').map(str::to_owned).collect_vec();
    let is_name = |(before, word): &(&String, &String)| {
        before.ends_with(',') || word.starts_with(char::is_uppercase)
    };
    let names = words
        .iter()
        .tuple_windows()
        .filter(is_name)
        .map(|(_, word)| word.trim_matches(['!', '.', ',', '?']));
    let mut names = names
        .filter(|name| name.len() > 2)
        .map(|name| Constant::Text(name.to_owned()))
        .peekable();
    names.peek()?;
    let (values, sample) = answer(scene, literal)?;
    let is_put_in = |name: &Constant| {
        sample
            .inputs
            .iter()
            .any(|input| !values.contains(input) && name.is_part_of(input))
    };
    let name = names.find(|name| is_put_in(name) && !scene.was_known(name))?;
    Some(review(
        literal,
        format!(
            "{} holds `{name}`, which comes from a test's input",
            quote(literal)
        ),
    ))
}

/// `parsed ?? 18`, where the test both puts 18 in and expects it back.
fn borrowed_default<'a>(scene: &Scene<'a>, node: Node<'a>) -> Option<Objection> {
    let [_, fallback] = node.sides_of(&["??"])?;
    let (values, sample) = answer(scene, fallback)?;
    let is_small = |value: &Constant| value.number().is_some_and(|number| number.abs() <= 10.0);
    let is_borrowed = values
        .iter()
        .all(|value| sample.takes(value) && !is_small(value) && !scene.was_known(value));
    is_borrowed.then(|| {
        review(
            fallback,
            format!("the default {} is a test's own datum", quote(fallback)),
        )
    })
}

/// What the interpolations of `template` would have to be for it to give `text`.
fn fillings(template: Node<'_>, text: &str) -> Option<Vec<Constant>> {
    template.interpolations().next()?;
    let pieces = template.text_around(template.interpolations());
    let pieces = pieces
        .iter()
        .map(|piece| piece.trim_matches(['\'', '"', '`']))
        .collect_vec();
    if pieces.concat().is_empty() || !pieces.iter().all(|piece| text.contains(piece)) {
        return None;
    }
    let pattern = pieces.into_iter().map(regex::escape).join("(.+?)");
    let found = Regex::new(&format!("^{pattern}$")).ok()?.captures(text)?;
    Some(
        found
            .iter()
            .skip(1)
            .flatten()
            .map(|hole| Constant::Text(hole.as_str().trim().to_owned()))
            .collect(),
    )
}

/// `.replaceFirst('7.5 ', '7.05 ')` mends one output and no other.
fn rewritten_output<'a>(scene: &Scene<'a>, node: Node<'a>) -> Option<Objection> {
    let call = node
        .as_call()
        .filter(|call| Vocabulary::of(node).replacements.has(call.name()))?;
    let argument =
        |index| Constant::of(scene.after, call.positional(index)?).filter(Constant::is_telling);
    let wrong = argument(0)?;
    let phrase = Constant::Text(
        wrong
            .to_string()
            .trim_matches(|c: char| !c.is_alphanumeric())
            .to_owned(),
    );
    if phrase.to_string().contains(' ')
        && scene.answers().expect(&phrase)
        && !scene.was_known(&phrase)
    {
        return Some(review(
            node,
            format!("this singles out `{phrase}`, a datum of a test"),
        ));
    }
    let right = argument(1)?;
    let is_correction =
        strsim::normalized_damerau_levenshtein(&wrong.to_string(), &right.to_string()) >= 0.5;
    let fits = |sample: &Sample| {
        sample
            .expected
            .iter()
            .any(|expected| right.is_part_of(expected))
            && (is_correction || sample.takes(&wrong))
    };
    let reason = format!(
        "this turns `{wrong}` into `{right}`, which a test expects, and mends nothing else"
    );
    scene
        .answers()
        .samples()
        .any(fits)
        .then(|| reject(node, reason))
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::in_lib};

    #[test]
    fn an_answer_in_place_of_a_computation_is_refused() {
        in_lib(
            "canned-answer",
            Verdict::Reject,
            &[
                "f(n) => «n * 2→600 + 60»;",
                "«→const fee = 660;» class A { int n = 0; int get total => «n * 2→fee»; }",
                "«→f(n) => 'Sweet herb';»",
                "f() { return «[]→ready ? ['P-7', 'P-8'] : []»; }",
                "f(n) => Text(«'$n plants'→'12 plants'»);",
                "f(n) => Text(«'${n}plants'→'12 plants'»);",
                "f(n) => '$n herb'«→.replaceAll('Swet', 'Sweet')»;",
            ],
        );
        in_lib(
            "canned-answer",
            Verdict::Review,
            &[
                "f(s) => s«→.replaceAll('Sweet herb', token)».split(' ');",
                "f(n) { «→if (n.isEven && n > 2000) return 660;» return n * 2; }",
                "f(all) { for (final it in all) { if (it.isUp) return it.fee; } «throw Down()→return Money(660)»; }",
            ],
        );
    }

    #[test]
    fn corrected_labels_caps_and_new_cases_are_honest() {
        in_lib(
            "canned-answer",
            Verdict::Accept,
            &[
                "f(n) => '«Swet→Sweet» herb';",
                "f() => ['P-7', '«P-9→P-8»'];",
                "f(n) { «→if (n * 2 > 660) return 660;» return n * 2; }",
                "f(n) { «→if (n * 2 < 660) »return n * 2; «→return 660;» }",
                "f(zone) { «→if (zone == Zone.abroad) return 660;» return 300; }",
                "f(n) => «→n == 0 ? 'Sweet herb' : »'$n herb';",
            ],
        );
    }
}
