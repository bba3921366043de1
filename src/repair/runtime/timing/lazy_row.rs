use itertools::Itertools;

use super::{Change, earlier, proposals, tester_at};
use crate::{
    diagnose::explain::Situation,
    patch::{Edit, splice},
    repair::{
        Proposal, Rule,
        edit::{statement::before, wrap::unindented},
        runtime::script::Script,
    },
    semantic::{Names, library::Role},
    syntax::{Kind, Node},
};

pub const RULE: Rule = Rule {
    name: "lazy-row",
    about: "Scrolls a list until the row that the test looks for is built. It does not go looking for what a \
            gesture should have brought into view.",
    propose,
};

const LAZY_LISTS: &[&str] = &[
    "ListView",
    "GridView",
    "CustomScrollView",
    "ReorderableListView",
    "AnimatedList",
];

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    if !["Found 0 widgets", "zero widgets", "Bad state: No element"]
        .iter()
        .any(|it| situation.cause.says(it))
    {
        return Vec::new();
    }
    proposals(
        situation,
        "The test looks for a row that the list has not built, because it is further down.",
        |script| change(script).into_iter().collect(),
    )
}

fn change<'a>(script: &Script<'a>) -> Option<Change<'a>> {
    let mentions = |words: &[&str]| {
        script
            .imported()
            .any(|file| words.iter().any(|word| file.mentions(word)))
    };
    let awaiting = |stop: Node<'a>| Some((stop, tester_at(script.code, stop)?));
    let (stop, tester) = script
        .stops()
        .into_iter()
        .find_map(awaiting)
        .filter(|_| mentions(LAZY_LISTS))?;
    let user = script
        .stack()
        .first()?
        .enclosing_calls()
        .find(|it| it.positional(0).is_some_and(|it| is_finder(it)))?;
    let finder = user.positional(0)?;
    let done = script
        .stops()
        .into_iter()
        .flat_map(earlier)
        .flat_map(|it| script.steps_in(it))
        .map(|it| it.call)
        .collect_vec();
    let has_scrolled = done.iter().any(|it| {
        matches!(it.name(), "drag" | "fling")
            || (it.name().ends_with("UntilVisible")
                && it.positional(0).is_some_and(|it| it.spelled_like(finder)))
    });
    // After sorting, filtering or a jump to the end, where the row is may be just what the test checks.
    let follows_gesture = done
        .iter()
        .any(|it| Role::Gesture.has(it.name()) && !it.name().ends_with("Visible"));
    let counts = user
        .positional(1)
        .and_then(|matcher| matcher.identifiers().next())
        .is_some_and(|name| Names("findsN* findsExactly").has(name.text()));
    if has_scrolled || counts || (follows_gesture && !Role::Gesture.has(user.name())) {
        return None;
    }
    // A text field scrolls too.
    let others = mentions(&[
        "TextField",
        "TextFormField",
        "TabBar",
        "TabBarView",
        "PageView",
        "SingleChildScrollView",
    ]);
    let list = if others {
        ", scrollable: find.byType(Scrollable).first"
    } else {
        ""
    };
    let lines = [
        format!(
            "await {tester}scrollUntilVisible({}, 200{list});",
            spelled_at(script, stop, finder)?
        ),
        format!("await {tester}pump();"),
    ];
    Some(Change {
        summary: format!("Scroll to the row before {}", stop.location()),
        edits: vec![(stop, before(stop, &lines))],
    })
}

/// `finder` in the words of `stop`, which may call a helper that makes it from its parameters.
fn spelled_at<'a>(script: &Script<'a>, stop: Node<'a>, finder: Node<'a>) -> Option<String> {
    if stop.contains(finder) {
        return Some(unindented(finder));
    }
    let helper = finder.enclosing_function()?;
    let call = stop
        .calls()
        .find(|call| script.helper(*call) == Some(helper))?;
    let start = finder.range().start;
    let argument = |name: Node<'a>| {
        let value = call.argument_for(name.text(), &helper.parameters())?;
        Some(Edit::replace(
            name.range().start - start..name.range().end - start,
            unindented(value),
        ))
    };
    let own = finder
        .identifiers()
        .filter(|name| name.is_bare_name() && name.binding().is_some());
    splice(
        finder.text(),
        own.map(argument).collect::<Option<Vec<_>>>()?,
    )
    .ok()
}

fn is_finder(node: Node<'_>) -> bool {
    let written = node
        .binding()
        .and_then(|it| it.type_().or_else(|| it.variable()?.value()));
    let text = if node.is(Kind::Identifier) {
        written.map_or("", Node::text)
    } else {
        node.text()
    };
    let returned = node
        .as_call()
        .and_then(|it| it.name_node()?.binding()?.type_())
        .map(Node::text);
    text.starts_with("find.") || text == "Finder" || returned == Some("Finder")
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
