use itertools::Itertools;

use super::{Remedy, earlier, proposals, tester_at};
use crate::{
    diagnose::explain::Situation,
    patch::{Edit, splice},
    repair::{Proposal, Rule, edit::wrap::unindented, runtime::script::Script},
    semantic::{Names, library::Role},
    syntax::{Call, Declaration, Node},
};

pub const RULE: Rule = Rule {
    name: "lazy-row",
    about: "Scrolls a list until the row that the test looks for is built. It does not go looking for what a \
            gesture should have brought into view.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let finds_nothing = ["Found 0 widgets", "zero widgets", "Bad state: No element"];
    if !situation.cause.says_any(&finds_nothing) {
        return Vec::new();
    }
    let diagnosis =
        "The test looks for a row that the list has not built, because it is further down.";
    proposals(situation, diagnosis, remedy)
}

fn remedy<'a>(script: &Script<'a>) -> Option<Remedy<'a>> {
    let awaiting = |stop: Node<'a>| Some((stop, tester_at(script.code, stop)?));
    let (stop, tester) = script.stops().into_iter().find_map(awaiting)?;
    let mut around = script.stack().first()?.enclosing_calls();
    let user = around.find(|call| call.positional(0).is_some_and(is_finder))?;
    let finder = user
        .positional(0)
        .filter(|_| script.mentions(Role::LazyList.all()))?;
    let passed = script.stops().into_iter().flat_map(earlier);
    let done = passed
        .flat_map(|statement| script.calls_in(statement))
        .collect_vec();
    let is_sought = |sought: Node<'_>| sought.spelled_like(finder);
    let has_scrolled = done.iter().any(|call| {
        Role::Drag.has(call.name())
            || (call.name().ends_with("UntilVisible") && call.positional(0).is_some_and(is_sought))
    });
    // After sorting, filtering or a jump to the end, where the row is may be just what the test checks.
    let mut names = done.iter().map(|call| call.name());
    let follows_gesture = names.any(|name| Role::Gesture.has(name) && !Role::Scroll.has(name));
    let matcher = user
        .positional(1)
        .and_then(|matcher| matcher.identifiers().next());
    let counts = matcher.is_some_and(|name| Names("findsN* findsExactly").has(name.text()));
    if has_scrolled || counts || (follows_gesture && !Role::Gesture.has(user.name())) {
        return None;
    }
    // A text field scrolls too.
    let list = if script.mentions(Role::InnerScrollable.all()) {
        ", scrollable: find.byType(Scrollable).first"
    } else {
        ""
    };
    let finder = spelled_at(script, stop, finder)?;
    let lines = [
        format!("await {tester}scrollUntilVisible({finder}, 200{list});"),
        format!("await {tester}pump();"),
    ];
    let summary = format!("Scroll to the row before {}", stop.location());
    Some(Remedy::before(stop, &lines, summary))
}

/// `finder` in the words of `stop`, which may call a helper that makes it from its parameters.
fn spelled_at<'a>(script: &Script<'a>, stop: Node<'a>, finder: Node<'a>) -> Option<String> {
    if stop.contains(finder) {
        return Some(unindented(finder));
    }
    let helper = finder.enclosing_function()?;
    let mut calls = stop.calls();
    let call = calls.find(|call| script.helper(*call) == Some(helper))?;
    let start = finder.range().start;
    let argument = |name: Node<'a>| {
        let value = call.argument_for(name.text(), &helper.parameters())?;
        let range = name.range().start - start..name.range().end - start;
        Some(Edit::replace(range, unindented(value)))
    };
    let is_own = |name: &Node<'_>| name.is_bare_name() && name.binding().is_some();
    let edits: Option<Vec<_>> = finder.identifiers().filter(is_own).map(argument).collect();
    splice(finder.text(), edits?).ok()
}

fn is_finder(node: Node<'_>) -> bool {
    let finds = |value: Node<'_>| value.tokens().take(2).map(Node::text).eq(["find", "."]);
    let name = node.as_call().and_then(Call::name_node).unwrap_or(node);
    finds(node)
        || name.binding().is_some_and(|binding| match binding.type_() {
            Some(written) => written.type_name() == "Finder",
            None => binding
                .variable()
                .and_then(Declaration::value)
                .is_some_and(finds),
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    #[test]
    fn scrolls_to_the_row() {
        assert_eq!(
            Sample::recorded("flutter-lazy-list-row").repair(&RULE),
            "+    await tester.scrollUntilVisible(find.text('Locker 64'), 200);\n+    await tester.pump();\n"
        );
    }

    #[test]
    fn does_not_look_for_what_a_gesture_should_have_shown() {
        let sample = widget_test(
            "",
            "await t.tap(sort);\n    expect(find.text('Zoe'), findsOneWidget);",
            "Found 0 widgets",
        );
        sample
            .with("lib/tile.dart", "var list = ListView();")
            .at("expect(find")
            .is_left_alone_by(&RULE);
    }

    #[test]
    fn spells_out_the_finder_of_a_helper_that_cannot_wait() {
        let helper = "void sees(String text) => expect(find.text(text), findsOneWidget);";
        let sample = widget_test(helper, "sees('Zoe');", "Found 0 widgets")
            .with("lib/tile.dart", "var a = ListView();");
        let repair = sample.at("expect(find").at("sees('Zoe").repair(&RULE);
        assert!(
            repair.starts_with("+    await t.scrollUntilVisible(find.text('Zoe'), 200);"),
            "{repair}"
        );
    }
}
