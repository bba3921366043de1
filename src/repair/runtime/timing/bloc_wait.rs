use super::{Remedy, duration, forbids_waiting, proposals};
use crate::{
    diagnose::{Symptom, explain::Situation},
    repair::{Proposal, Rule, edit::wrap::insert_item, runtime::script::Script},
};

pub const RULE: Rule = Rule {
    name: "bloc-wait",
    about: "Gives a `blocTest` a `wait` that covers the debounce or delay of its bloc.",
    propose,
};

/// The wait is real time, and the bloc's timer starts a little after it.
const MARGIN_MILLISECONDS: u64 = 200;

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let cause = situation.cause;
    if cause.symptom != Symptom::Assertion && !cause.says("No matching calls") {
        return Vec::new();
    }
    let diagnosis = "The test closes the bloc before its debounce or delay has run out.";
    proposals(situation, diagnosis, remedy)
}

fn remedy<'a>(script: &Script<'a>) -> Option<Remedy<'a>> {
    let test = script.test()?.as_call_of(&["blocTest"])?;
    if test.named("wait").is_some() || forbids_waiting(script) {
        return None;
    }
    let wait = duration::spelled(duration::longest_delay(script)? + MARGIN_MILLISECONDS);
    let mut arguments = test.arguments();
    let next = arguments.find(|argument| {
        matches!(
            argument.label,
            Some("skip" | "expect" | "verify" | "errors")
        )
    })?;
    let edit = insert_item(
        test.argument_list(),
        Some(next.node),
        &format!("wait: {wait}"),
    );
    Some(Remedy {
        summary: format!("Wait for the bloc's delay at {}", test.node().location()),
        edits: vec![(test.node(), edit)],
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::runtime::testing::*;

    #[test]
    fn waits_out_a_debounce_unless_the_test_has_chosen_its_wait() {
        let failing = |transformer: &str, wait: &str| {
            let lib = format!(
                "const pause = Duration(milliseconds: 300);\n\
                 debounce(Duration length) => (events, _) => events.debounceTime(length);\n\
                 class Search {{ Search() {{ on(f, transformer: {transformer}); }} }}"
            );
            let main = format!(
                "void main() {{\n  blocTest('a', build: Search.new,{wait} expect: () => [1]);\n}}\n"
            );
            suite(&lib, &main, "Expected: [1]")
        };
        for transformer in [
            "debounce(pause)",
            "(events, _) => events.debounceTime(pause)",
        ] {
            let repair = failing(transformer, "").repair(&RULE);
            assert!(
                repair.contains("wait: const Duration(milliseconds: 500), expect"),
                "{repair}"
            );
        }
        failing("debounce(pause)", " wait: pause ~/ 2,").is_left_alone_by(&RULE);
        failing("droppable()", "").is_left_alone_by(&RULE);
    }
}
