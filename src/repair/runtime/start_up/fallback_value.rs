use super::step::StartUp;
use crate::{
    diagnose::explain::{Situation, captured},
    repair::{Proposal, Rule, runtime::script::Phase},
    semantic::value::Data,
    syntax::Type,
};

pub const RULE: Rule = Rule {
    name: "fallback-value",
    about: "Registers the fallback value that mocktail's `any()` needs: a `Fake`, or a plain instance of a type that \
            cannot be faked.",
    propose: |situation| propose(situation).unwrap_or_default(),
};

fn propose(situation: Situation<'_>) -> Option<Vec<Proposal>> {
    let message = situation.cause.message();
    let type_ = captured!(r"register a fallback value for `(.+?)`", &message)?;
    let type_ = Type::parse(&type_)?;
    let step = StartUp {
        phase: Phase::SetUpAll,
        mark: "",
        lines: &["#registerFallbackValue(VALUE);"],
        diagnosis: &format!(
            "`any()` stands for a {type_}, and mocktail has no fallback value of that type."
        ),
        summary: &format!("Register a fallback value for {type_}"),
    };
    Some(step.propose(situation, |writer| {
        Some(writer.maker(Data::Empty).unused(&type_)?.code)
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    #[test]
    fn registers_a_fake() {
        let repair = Sample::recorded("flutter-fallback-value").repair(&RULE);
        assert!(
            repair.contains("+class FakeReservation extends Fake implements Reservation {}\n"),
            "{repair}"
        );
        assert!(
            repair.contains("setUpAll(() => registerFallbackValue(FakeReservation()));"),
            "{repair}"
        );
    }

    #[test]
    fn what_cannot_be_faked_is_made() {
        let lib = "enum Size { small }\nsealed class Event {}\nfinal class Added extends Event { Added(int id); }";
        for (type_, value) in [
            ("Size", "Size.small"),
            ("Event", "Added(0)"),
            ("Uri", "Uri()"),
            ("Stream<Size>", "const Stream<Never>.empty()"),
            ("({int from, Size size})", "(from: 0, size: Size.small)"),
            (
                "(double, (int), {Map<int, int> counts})",
                "(0.0, (0,), counts: const <Never, Never>{})",
            ),
        ] {
            let sample = widget_test(
                "",
                "any();",
                &format!("register a fallback value for `{type_}`."),
            );
            assert!(
                sample
                    .with("lib/tile.dart", lib)
                    .repair(&RULE)
                    .contains(&format!("registerFallbackValue({value})"))
            );
        }
    }

    #[test]
    fn a_second_value_joins_the_first() {
        let main = "void main() {\n  setUpAll(() => registerFallbackValue(Uri()));\n  test('a', () {});\n}\n";
        let repaired =
            suite("", main, "register a fallback value for `Duration`.").repaired(&RULE, SUITE);
        let hook = "setUpAll(() {\n    registerFallbackValue(Uri());\n    registerFallbackValue(Duration.zero);\n  });";
        assert!(repaired.contains(hook), "{repaired}");
    }

    #[test]
    fn a_value_that_is_registered_in_another_layout_is_not_added_again() {
        let main = "void main() {\n  setUpAll(() => registerFallbackValue(\n    Uri()\n  ));\n  test('a', () {});\n}\n";
        suite("", main, "register a fallback value for `Uri`.").is_left_alone_by(&RULE);
    }
}
