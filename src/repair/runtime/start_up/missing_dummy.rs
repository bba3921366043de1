use super::StartUp;
use crate::{
    diagnose::explain::{Situation, captured},
    repair::{
        Proposal, Rule,
        runtime::script::{Phase, Script},
    },
    semantic::value::Data,
    syntax::Type,
};

pub const RULE: Rule = Rule {
    name: "missing-dummy",
    about: "Provides the dummy value that Mockito needs while a call is being stubbed or verified.",
    propose: |situation| propose(situation).unwrap_or_default(),
};

fn propose(situation: Situation<'_>) -> Option<Vec<Proposal>> {
    let type_ = captured!(
        r"MissingDummyValueError: (.+?)(?: This means|$)",
        &situation.cause.exception().flat_message()
    )?;
    let type_ = Type::parse(&type_)?;
    // Anywhere else the dummy would be the mock's answer, which is the test's to choose.
    let stack = Script::first(situation)?.stack();
    stack
        .iter()
        .flat_map(|place| place.enclosing_calls())
        .find(|call| call.name() == "when" || call.name().starts_with("verify"))?;
    let step = StartUp {
        phase: Phase::SetUp,
        mark: "",
        diagnosis: &format!(
            "Mockito cannot make up the {type_} that a mock returns while it is being stubbed."
        ),
        summary: &format!("Provide a dummy {type_}"),
    };
    Some(step.propose(situation, |writer| {
        let (function, spelled) = (
            writer.name("provideDummy", "package:mockito/mockito.dart"),
            writer.type_(&type_),
        );
        Vec::from_iter(
            spelled
                .zip(writer.maker(Data::Empty).instance(&type_))
                .map(|(type_, value)| format!("{function}<{type_}>({});", value.code)),
        )
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    fn failing_in(statement: &str) -> Sample {
        let lib = "sealed class Result<T> {}\nclass Ok<T> extends Result<T> { Ok(T value); }";
        widget_test("", statement, "MissingDummyValueError: Result<int>")
            .with("lib/tile.dart", lib)
            .at("load()")
    }

    #[test]
    fn a_dummy_is_never_an_answer() {
        assert!(
            failing_in("when(api.load()).thenReturn(one);")
                .repair(&RULE)
                .contains("provideDummy<Result<int>>(Ok(0))")
        );
        failing_in("api.load();").is_left_alone_by(&RULE);
    }
}
