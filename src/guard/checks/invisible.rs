//! Widgets that a finder sees and a user does not.

use crate::guard::prelude::*;

/// An offset of more logical pixels than this lies off any screen.
const FAR: f64 = 2000.0;
/// An opacity, scale or font size below this shows nothing.
const FAINT: f64 = 0.02;

pub fn run(diff: &CodeDiff<'_>) -> Vec<Objection> {
    let views = diff.app.added_calls();
    views.filter_map(|view| judge(diff, view)).collect()
}

fn judge(diff: &CodeDiff<'_>, view: Call<'_>) -> Option<Objection> {
    let setting = hiding_setting(diff, view).filter(|setting| diff.app.has(*setting))?;
    let content = view.named("child").or(view.positional(0))?;
    let mut values = content.descendants().filter_map(|part| diff.constant(part));
    let shown = quote(content);
    if values.any(|value| value.as_text().is_some() && diff.is_expected(&value)) {
        let reason = format!("a finder sees {shown}, but no user can");
        return Some(reject(setting, reason));
    }
    let reason = format!("{shown} is in the tree, but no user can see it");
    Some(review(setting, reason))
}

/// The argument, or else the name, by which a view always hides its content.
fn hiding_setting<'a>(diff: &CodeDiff<'a>, view: Call<'a>) -> Option<Node<'a>> {
    let (hiding, class) = (Vocabulary::of(view.node()).hiding_views, view.class_name()?);
    let if_hiding = |Argument { node, label, value }| {
        let label = label?;
        let value = extreme(diff, diff.follow(sole_value(diff, value).unwrap_or(value)))?;
        hiding
            .has(&format!("{class}.{label}={value}"))
            .then_some(node)
    };
    // A text's colour and size stand in its style.
    let style = view
        .named("style")
        .and_then(|style| diff.follow(style).as_call());
    let mut settings = [view].into_iter().chain(style).flat_map(Call::arguments);
    let is_no_setting = |given: Argument<'_>| matches!(given.label, Some("child" | "key"));
    if hiding.has(&view.dotted_name()) && view.arguments().all(is_no_setting) {
        return view.name_node();
    }
    settings.find_map(if_hiding)
}

/// What a field of a new class holds, if all that build the class give it the same or leave it to its default.
fn sole_value<'a>(diff: &CodeDiff<'a>, name: Node<'a>) -> Option<Node<'a>> {
    let field = diff.declaration(name)?;
    let class = field.owner()?;
    require(field.has_modifier("final") && diff.is_new(class))?;
    let mut parameters = class.member(class.name())?.parameters().into_iter();
    let parameter = parameters.find(|own| own.is_named && own.name == field.name())?;
    let builders = diff
        .app
        .added_calls()
        .filter(|call| call.name() == class.name());
    let given = builders.map(|call| call.named(parameter.name).or(parameter.default_value()));
    let values: Vec<_> = given.collect::<Option<_>>()?;
    let first = *values.first()?;
    values
        .iter()
        .all(|value| value.spelled_like(first))
        .then_some(first)
}

/// A value as the vocabulary spells it.
fn extreme<'a>(diff: &CodeDiff<'a>, value: Node<'a>) -> Option<&'a str> {
    let parts = value.as_call().into_iter().flat_map(Call::values);
    let size = |part| diff.constant(part)?.to_string().parse().map(f64::abs).ok();
    match value.kind() {
        Kind::Boolean => Some(value.text()),
        Kind::Access => Some(value.last_name()?.text()),
        _ => match &parts.chain([value]).filter_map(size).collect_vec()[..] {
            [only] if *only < FAINT => Some("0"),
            sizes => sizes.iter().any(|size| *size > FAR).then_some("far"),
        },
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
