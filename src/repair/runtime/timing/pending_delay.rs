use super::{Remedy, duration, proposals, tester_at};
use crate::{
    diagnose::explain::{Situation, captured},
    repair::{
        Proposal, Rule,
        runtime::{leaks, script::Script},
    },
};

pub const RULE: Rule = Rule {
    name: "pending-delay",
    about: "Lets a delay that nothing can cancel, such as a fake's latency, run out at the end of the test. A timer \
            that the app leaks is never waited out.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    if !situation.cause.says(leaks::PENDING_TIMER)
        || leaks::leaked_timer::start(situation).is_some()
    {
        return Vec::new();
    }
    let diagnosis = "The test ends while a delay that it started is still running.";
    proposals(situation, diagnosis, remedy)
}

fn remedy<'a>(script: &Script<'a>) -> Option<Remedy<'a>> {
    let printed = &script.failure.printed;
    let length = |line: &str| {
        let clock = captured!(r"Timer \(duration: ([\d:.]+), periodic: false", line)?;
        let seconds = clock.split(':').try_fold(0.0, |sum, part| {
            Some(sum * 60.0 + part.parse::<f64>().ok()?)
        })?;
        Some((seconds * 1000.0).ceil() as u64)
    };
    let longest = printed.lines().filter_map(length).max();
    let duration = duration::spelled(longest.filter(|_| !printed.contains("periodic: true"))?);
    let last = *script.statements().last()?;
    let line = format!("await {}pump({duration});", tester_at(script.code, last)?);
    let summary = "Let the delay run out at the end of the test".to_owned();
    Remedy::at_end(last, line, summary)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    #[test]
    fn waits_for_a_fake_but_not_for_a_leak() {
        let sample = widget_test(
            "load() => Future.delayed(latency);",
            "await t.pumpWidget(Tile());",
            leaks::PENDING_TIMER,
        );
        let sample = sample.printing(
            "Timer (duration: 0:00:01.500000, periodic: false), created:",
            &["delayed("],
        );
        assert_eq!(
            sample.repair(&RULE),
            "+\n+    await t.pump(const Duration(milliseconds: 1500));\n"
        );
        Sample::recorded("flutter-periodic-timer-leak").is_left_alone_by(&RULE);
    }
}
