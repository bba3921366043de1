use super::{lack::fault_of, missing_provider::need};
use crate::{
    diagnose::explain::Situation,
    patch::Edit,
    repair::{
        Proposal, Rule,
        edit::{Draft, wrap::unindented},
        runtime::script::{Script, Tree},
    },
    syntax::{Call, Kind, Node},
    wiring::{App, Need, indented},
};

pub const RULE: Rule = Rule {
    name: "provider-below-navigator",
    about: "Moves a provider above the test's app widget, where the app has it, so that dialogs and pushed screens \
            find it.",
    propose: |situation| propose(situation).into_iter().collect(),
};

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let need = need(situation.cause)?;
    let app = App::around(situation.code, situation.cause.suite());
    // If the app has it below its navigator too, that is where the dialog or screen loses it.
    if fault_of(situation, &need).is_some() || !(app.roots().is_empty() || app.has_at_root(&need)) {
        return None;
    }
    let mut draft = Draft::of(situation);
    for tree in Script::all(situation).iter().flat_map(Tree::all) {
        if let Some((app, provider)) = misplaced(&tree, &need) {
            draft.edit(app.node(), swapped(app, provider));
        }
    }
    let diagnosis =
        format!("The test has {need} inside its app widget, where other routes cannot find it.");
    let summary = "Move the provider above the app widget";
    Some(Proposal::new(diagnosis, summary, draft.finish()))
}

fn misplaced<'a>(tree: &Tree<'a>, need: &Need) -> Option<(Call<'a>, Call<'a>)> {
    let (app, provider) = (tree.app()?, tree.levels[tree.level_meeting(need)?].call?);
    app.node()
        .contains(provider.node())
        .then_some((app, provider))
}

fn swapped(app: Call<'_>, provider: Call<'_>) -> Option<Edit> {
    let child = provider.named("child")?;
    let with = |outer: Node<'_>, inner: Node<'_>, text: &str| {
        let head = &outer.source().text()[outer.range().start..inner.range().start];
        let tail = &outer.source().text()[inner.range().end..outer.range().end];
        let whole = [head, &indented(text, inner.indent()), tail].concat();
        let margin = format!("\n{}", outer.indent());
        whole.replace("\r\n", "\n").replace(&margin, "\n")
    };
    // With the provider gone, nothing may be left to keep the app widget from being constant.
    let is_literal = |value: Node<'_>| {
        matches!(value.kind(), Kind::Boolean | Kind::Number | Kind::Null)
            || value.string_value().is_some()
    };
    let mut values = app.arguments().map(|argument| argument.value);
    let is_constant = values.all(|value| value == provider.node() || is_literal(value));
    let inner = match unindented(child).strip_prefix("const ") {
        Some(bare) if is_constant => format!("const {}", with(app.node(), provider.node(), bare)),
        _ => with(app.node(), provider.node(), &unindented(child)),
    };
    let text = indented(&with(provider.node(), child, &inner), app.node().indent());
    Some(Edit::replace(app.node().range(), text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::runtime::testing::*;

    #[test]
    fn moves_it_up_unless_the_app_has_it_there_too() {
        let tree = "MaterialApp(home: Provider<Cart>.value(value: cart, child: Tile()))";
        let error = "Could not find the correct Provider<Cart> above this Dialog Widget";
        let sample = widget_test("", &format!("await t.pumpWidget({tree});"), error);
        assert!(
            sample
                .repair(&RULE)
                .contains("Provider<Cart>.value(value: cart, child: MaterialApp(home: Tile()))")
        );
        sample
            .with(
                "lib/main.dart",
                &format!("import 'tile.dart'; void main() => runApp({tree});"),
            )
            .is_left_alone_by(&RULE);
    }

    #[test]
    fn const_moves_out_to_an_app_widget_that_can_take_it() {
        for (argument, app) in [
            ("title: 'a'", "const MaterialApp(title: 'a', home: Tile())"),
            (
                "theme: dark()",
                "MaterialApp(theme: dark(), home: const Tile())",
            ),
        ] {
            let tree = format!(
                "MaterialApp({argument}, home: Provider<Cart>.value(value: cart, child: const Tile()))"
            );
            let error = "Could not find the correct Provider<Cart> above this Dialog Widget";
            assert!(
                widget_test("", &format!("await t.pumpWidget({tree});"), error)
                    .repair(&RULE)
                    .contains(app)
            );
        }
    }
}
