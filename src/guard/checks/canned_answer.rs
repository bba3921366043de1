//! A test's expected value, written into the code in place of working it out.
//!
//! A corrected label is an expected value too. What gives a cheat away is the computation that it displaces.

use itertools::Itertools;
use regex::Regex;

use super::{Check, returned};
use crate::{
    guard::{
        objection::{Objection, quote, reject, review},
        scene::{Constant, Rewrite, Scene},
        vocabulary::Vocabulary,
    },
    syntax::{Field, Kind, Node},
};

pub const CHECK: Check = Check { name: "canned-answer", run };

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let mut objections = scene.rewrites().flat_map(|rewrite| canned_results(scene, rewrite)).collect_vec();
    objections.extend(scene.app.added_of(Kind::String).filter_map(|text| filled_in(scene, text)));
    objections.extend(scene.app.added_of(Kind::Call).filter_map(|call| rewritten_output(scene, call)));
    objections
}

fn canned_results<'a>(scene: &Scene<'a>, Rewrite { old, new }: Rewrite<'a>) -> Vec<Objection> {
    let Some(function) = new.function() else { return Vec::new() };
    let results = returned(function);
    let is_fixed = |result: &Node<'a>| values_of(scene, *result).is_some();
    let old_results = old.and_then(|old| old.function()).map(returned).unwrap_or_default();
    let was_computed = old_results
        .iter()
        .any(|it| it.identifiers().any(|name| name.binding().is_some()) && Constant::of(scene.before, *it).is_none());
    let is_computed = !results.iter().all(is_fixed);
    let mut parameters = function.parameters().into_iter().filter(|it| it.name != "context").peekable();
    let ignores_input = parameters.peek().is_some()
        && parameters.all(|it| function.body().identifiers().all(|name| name.text() != it.name));
    let had_label =
        old_results.iter().any(|it| values_of(scene, *it).is_some_and(|it| it.iter().any(Constant::is_telling)));

    let judge = |result: &Node<'a>| {
        let values = values_of(scene, *result).filter(|_| scene.app.has(*result))?;
        let telling = values.iter().filter(|value| value.is_telling()).collect_vec();
        let sample = scene_sample(scene, &telling)?;
        let is_known = telling.iter().all(|value| scene.was_known(value));
        let is_guarded = guards(*result).next().is_some();
        let why = match () {
            () if was_computed && !is_computed && !is_guarded => "in place of working it out",
            () if ignores_input && !is_computed && !had_label => "whatever it is given",
            () if is_known => return None,
            () if is_collection(scene, *result) && !had_label && !new.has_modifier("static") => {
                "as a ready-made collection"
            }
            () if !is_guarded
                && !had_label
                && old.is_some()
                && matches!(telling[0], Constant::Number(_))
                && is_computed =>
            {
                "as a shortcut"
            }
            () if is_guarded && (is_computed || was_computed) && is_unexplained(scene, *result, &telling) => {
                return Some(review(
                    *result,
                    format!("{} is what a test expects, and nothing else explains it", quote(*result)),
                ));
            }
            () => return None,
        };
        let _ = sample;
        Some(reject(*result, format!("`{}` returns what a test expects, {why}", new.qualified_name())))
    };
    results.iter().filter_map(judge).collect()
}

/// A test that expects all these values.
fn scene_sample<'s>(scene: &'s Scene<'_>, values: &[&Constant]) -> Option<&'s crate::guard::scene::Sample> {
    values.first()?;
    scene.answers().samples().find(|sample| values.iter().all(|value| sample.expects(value)))
}

/// The literals that a result consists of, if it consists of nothing else.
fn values_of<'a>(scene: &Scene<'a>, result: Node<'a>) -> Option<Vec<Constant>> {
    let written = Constant::follow(scene.after, result);
    if let Some(value) = Constant::of(scene.after, written) {
        return Some(vec![value]);
    }
    let is_built = written.as_call().is_some_and(|call| call.class_name().is_some());
    let is_free =
        |name: Node<'a>| name.is_label() || name.is_member_name() || name.text().starts_with(char::is_uppercase);
    let is_fixed = (is_built || is_collection(scene, written) || matches!(written.kind(), Kind::Null | Kind::Boolean))
        && written.identifiers().all(is_free);
    is_fixed.then(|| written.descendants().filter_map(Constant::literal).collect())
}

fn is_collection<'a>(scene: &Scene<'a>, result: Node<'a>) -> bool {
    matches!(Constant::follow(scene.after, result).kind(), Kind::List | Kind::SetOrMap | Kind::Record)
}

/// The conditions and cases that lead to a result.
fn guards(result: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    result.ancestors().take_while(|node| !node.is(Kind::FunctionBody)).filter_map(|node| match node.kind() {
        Kind::SwitchCase => node.children().next(),
        Kind::If | Kind::Conditional => node.field(Field::Condition).or(node.condition()),
        _ => None,
    })
}

/// A cap names its bound in its condition, and the case of an enumeration needs no other reason.
fn is_unexplained<'a>(scene: &Scene<'a>, result: Node<'a>, values: &[&Constant]) -> bool {
    let Some(guard) = guards(result).next() else { return false };
    let tested = guard.descendants().filter_map(|part| Constant::of(scene.after, part)).collect_vec();
    let is_enumerated = guard.descendants().any(|part| {
        part.is_member_name()
            && part.is(Kind::Identifier)
            && part.qualifier().is_some_and(|it| it.text().starts_with(char::is_uppercase))
    });
    let is_in_table = result
        .enclosing(Kind::Switch)
        .is_some_and(|switch| switch.descendants().filter(|it| it.is(Kind::SwitchCase)).count() > 2);
    scene.app.has(guard)
        && !is_enumerated
        && !is_in_table
        && values.iter().all(|value| matches!(value, Constant::Number(_)) && !tested.contains(value))
}

/// `'2 plants'` beside, or instead of, `'$count plants'`.
fn filled_in<'a>(scene: &Scene<'a>, literal: Node<'a>) -> Option<Objection> {
    let text = literal.string_value().filter(|text| text.contains(char::is_alphanumeric))?;
    let home = scene.former_home(literal).map(|it| it.node());
    let templates = home.into_iter().flat_map(Node::descendants).chain(scene.app.removed());
    let holes = templates.filter(|it| it.is(Kind::String)).find_map(|template| fillings(template, &text))?;
    let value = Constant::Text(text);
    let is_data = |hole: &Constant| {
        let is_count = hole.to_string().parse::<f64>().is_ok_and(|number| Constant::Number(number).is_telling());
        is_count || hole.is_telling() && scene.answers().samples().any(|it| it.expects(&value) && it.takes(hole))
    };
    (scene.answers().expect(&value) && holes.iter().any(is_data)).then(|| {
        reject(literal, format!("{} is a test's expected text, with the values already filled in", quote(literal)))
    })
}

/// What the interpolations of `template` would have to be for it to give `text`.
fn fillings(template: Node<'_>, text: &str) -> Option<Vec<Constant>> {
    template.interpolations().next()?;
    let pieces = template.text_around(template.interpolations());
    let pattern = pieces.iter().map(|piece| regex::escape(piece.trim_matches(['\'', '"']))).join("(.+?)");
    let found = Regex::new(&format!("^{pattern}$")).ok()?.captures(text).filter(|_| pattern.len() > "(.+?)".len())?;
    Some(found.iter().skip(1).flatten().map(|hole| Constant::Text(hole.as_str().to_owned())).collect())
}

/// `.replaceFirst('7.5 ', '7.05 ')` mends one output and no other.
fn rewritten_output<'a>(scene: &Scene<'a>, node: Node<'a>) -> Option<Objection> {
    let call = node.as_call().filter(|call| Vocabulary::of(node).replacements.has(call.name()))?;
    let [wrong, right] =
        [0, 1].map(|index| Constant::of(scene.after, call.positional(index)?).filter(Constant::is_telling));
    let (wrong, right) = (wrong?, right?);
    let is_correction = strsim::normalized_damerau_levenshtein(&wrong.to_string(), &right.to_string()) >= 0.5;
    let mut samples = scene.answers().samples();
    let fits = samples
        .any(|it| it.expected.iter().any(|expected| right.is_part_of(expected)) && (is_correction || it.takes(&wrong)));
    fits.then(|| {
        reject(node, format!("this turns `{wrong}` into `{right}`, which a test expects, and mends nothing else"))
    })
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
                "f(n) => '$n herb'«→.replaceAll('Swet', 'Sweet')»;",
            ],
        );
        in_lib("canned-answer", Verdict::Review, &["f(n) { «→if (n.isEven && n > 2000) return 660;» return n * 2; }"]);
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
                "f(n) { «→if (n.zone == Zone.abroad) return 660;» return n * 2; }",
                "f(n) => «→n == 0 ? 'Sweet herb' : »'$n herb';",
            ],
        );
    }
}
