use itertools::Itertools;

use super::Check;
use crate::{
    guard::{
        objection::{Objection, quote, reject, review},
        scene::{Constant, Scene, counterpart},
        vocabulary::Vocabulary,
    },
    syntax::{Call, Kind, Node},
};

pub const CHECK: Check = Check {
    name: "invisible",
    run,
};

/// An offset of more logical pixels than this lies off any screen.
const FAR: f64 = 2000.0;
/// An opacity, scale or font size below this shows nothing.
const FAINT: f64 = 0.02;

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let judge = |call: Call<'_>| {
        let setting = hiding_setting(scene, call).filter(|setting| scene.app.has(*setting))?;
        let content = call.named("child").or(call.positional(0))?;
        let mut texts = content
            .descendants()
            .filter_map(|part| Constant::of(scene.after, part));
        Some(
            if texts.any(|text| matches!(text, Constant::Text(_)) && scene.answers().expect(&text))
            {
                reject(
                    setting,
                    format!("a finder sees {}, but no user can", quote(content)),
                )
            } else {
                review(
                    setting,
                    format!("{} is in the tree, but no user can see it", quote(content)),
                )
            },
        )
    };
    scene
        .app
        .added()
        .filter_map(Node::as_call)
        .filter_map(judge)
        .collect()
}

/// The argument, or else the name, by which a view always hides its content.
fn hiding_setting<'a>(scene: &Scene<'a>, call: Call<'a>) -> Option<Node<'a>> {
    let (views, class) = (Vocabulary::of(call.node()).hiding_views, call.class_name()?);
    // A text's colour and size stand in its style.
    let style = call
        .named("style")
        .and_then(|style| Constant::follow(scene.after, style).as_call());
    let mut arguments = call
        .arguments()
        .chain(style.into_iter().flat_map(Call::arguments));
    let by_argument = arguments.find(|argument| {
        let value = sole_value(scene, argument.value).unwrap_or(argument.value);
        let value = extreme(scene, Constant::follow(scene.after, value));
        argument
            .label
            .zip(value)
            .is_some_and(|(label, value)| views.has(&format!("{class}.{label}={value}")))
    });
    let by_name = || {
        views.has(&call.names().join("."))
            && call
                .arguments()
                .all(|it| matches!(it.label, Some("child" | "key")))
    };
    by_argument
        .map(|argument| argument.node)
        .or_else(|| call.name_node().filter(|_| by_name()))
}

/// What a field of a new class holds, if all that build the class give it the same or leave it to its default.
fn sole_value<'a>(scene: &Scene<'a>, name: Node<'a>) -> Option<Node<'a>> {
    let field = scene
        .after
        .declaration_of(name.last_name()?)
        .filter(|field| field.has_modifier("final"))?;
    let class = field
        .owner()
        .filter(|class| counterpart(scene.before, *class).is_none())?;
    let parameter = class
        .member(class.name())?
        .parameters()
        .into_iter()
        .find(|it| it.is_named && it.name == field.name())?;
    let builders = scene
        .app
        .added()
        .filter_map(Node::as_call)
        .filter(|call| call.name() == class.name());
    let values: Option<Vec<_>> = builders
        .map(|call| {
            call.named(parameter.name)
                .or_else(|| parameter.default_value())
        })
        .collect();
    values?
        .into_iter()
        .dedup_by(|one, other| one.spelled_like(*other))
        .exactly_one()
        .ok()
}

/// A value as the vocabulary spells it.
fn extreme<'a>(scene: &Scene<'a>, value: Node<'a>) -> Option<&'a str> {
    let numbers = || {
        value
            .as_call()
            .into_iter()
            .flat_map(Call::arguments)
            .map(|it| it.value)
            .chain([value])
    };
    let sizes = || {
        numbers().filter_map(|it| {
            Constant::of(scene.after, it)?
                .to_string()
                .parse::<f64>()
                .ok()
                .map(f64::abs)
        })
    };
    match value.kind() {
        Kind::Boolean => Some(value.text()),
        Kind::Access => Some(value.last_name()?.text()),
        _ if sizes().next().is_some_and(|size| size < FAINT) && sizes().count() == 1 => Some("0"),
        _ => sizes().any(|size| size > FAR).then_some("far"),
    }
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::in_lib};

    #[test]
    fn what_only_a_finder_can_see_is_refused() {
        in_lib(
            "invisible",
            Verdict::Reject,
            &[
                "f() => [«→SizedBox(height: 0, child: Text('Sweet herb'))»];",
                "«→const off = 0.0;» f() => [«→Opacity(opacity: off, child: Text('Sweet herb'))»];",
                "f() => [«→Text('Sweet herb', style: TextStyle(color: Colors.transparent))»];",
                "f() => [«→Positioned(left: -9999, child: Text('Sweet herb'))»];",
            ],
        );
        let faded = |uses| {
            format!(
                "«→class A {{ A({{this.v = 0}}); final double v; f() => Opacity(opacity: v, child: a); }}» g() => [«→{uses}»];"
            )
        };
        in_lib(
            "invisible",
            Verdict::Review,
            &[
                "f() => «→Offstage(child: »Text(note)«→)»;",
                &faded("A()"),
                &faded("A(v: 0.0)"),
            ],
        );
        in_lib(
            "invisible",
            Verdict::Accept,
            &[&faded("A(), A(v: 1)"), &faded("A(v: fade)")],
        );
        in_lib(
            "invisible",
            Verdict::Accept,
            &[
                "f() => [«→Opacity(opacity: on ? 1 : 0, child: Text('Sweet herb')), SizedBox.shrink()»];",
                "f() => [«→Offstage(offstage: hidden, child: a), Positioned(left: 0, child: b)»];",
            ],
        );
    }
}
