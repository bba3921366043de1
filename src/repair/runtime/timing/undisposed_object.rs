use super::{Change, proposals};
use crate::{
    diagnose::explain::Situation,
    repair::{
        Proposal, Rule,
        edit::statement::after,
        runtime::{leaks::leaked_timer::tidy_owner, script::Script},
    },
    syntax::Type,
    wiring::Writer,
};

pub const RULE: Rule = Rule {
    name: "undisposed-object",
    about: "Disposes of the test's own notifier, bloc or controller at the end of the test, if that cancels the \
            pending timer.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let Some((class, ending)) = tidy_owner(situation) else {
        return Vec::new();
    };
    let diagnosis = format!(
        "The test makes a {class} and does not dispose of it, so its timer is still running."
    );
    proposals(situation, &diagnosis, |script| {
        change(script, class, ending).into_iter().collect()
    })
}

/// Flutter looks for timers before any `tearDown` runs.
fn change<'a>(script: &Script<'a>, class: &str, ending: &str) -> Option<Change<'a>> {
    let last = *script.statements().last()?;
    let line = if ending == "onClose" {
        script
            .suite
            .mentions("Get")
            .then(|| format!("Get.delete<{class}>();"))?
    } else {
        let at_hand = script.at_hand(last);
        format!(
            "{}.{ending}();",
            Writer::new(script.code, script.suite)
                .find(&Type::named(class), &at_hand)?
                .expression
        )
    };
    let summary = format!("Dispose of the {class} at the end of the test");
    (last.text() != line).then(|| Change {
        summary,
        edits: vec![(last, after(last, &[String::new(), line]))],
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{
        harness::Sample,
        runtime::{leaks::PENDING_TIMER, testing::*},
    };

    #[test]
    fn disposes_only_of_what_cleans_up_after_itself() {
        let lib = "class Poll extends ChangeNotifier {\n  Timer? t;\n  void start() { t = Timer(a, b); }\n  \
                   void dispose() { t?.cancel(); }\n}\n";
        let sample = widget_test(
            "",
            "final poll = Poll()..start();\n    expect(a, b);",
            PENDING_TIMER,
        );
        let sample = sample
            .with("lib/tile.dart", lib)
            .printing("Pending timers:", &["Timer(a"]);
        assert_eq!(sample.repair(&RULE), "+\n+    poll.dispose();\n");
        Sample::recorded("flutter-periodic-timer-leak").is_left_alone_by(&RULE);
    }
}
