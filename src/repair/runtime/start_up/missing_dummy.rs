use super::step::StartUp;
use crate::{
    diagnose::explain::{Situation, captured},
    repair::{
        Proposal, Rule,
        runtime::script::{Phase, Script},
    },
    semantic::{Names, value::Data},
    syntax::{Node, Type},
};

pub const RULE: Rule = Rule {
    name: "missing-dummy",
    about: "Provides the dummy value that Mockito needs while a call is being stubbed or verified.",
    propose: |situation| propose(situation).unwrap_or_default(),
};

fn propose(situation: Situation<'_>) -> Option<Vec<Proposal>> {
    let message = situation.cause.message();
    let type_ = captured!(r"MissingDummyValueError: (.+?)(?: This means|$)", &message)?;
    let type_ = Type::parse(&type_)?;
    // Anywhere else the dummy would be the mock's answer, which is the test's to choose.
    let stack = Script::first(situation)?.stack();
    let mut around = stack.into_iter().flat_map(Node::enclosing_calls);
    around.find(|call| Names("when verify*").has(call.name()))?;
    let step = StartUp {
        phase: Phase::SetUp,
        mark: "",
        lines: &["VALUE;"],
        diagnosis: &format!(
            "Mockito cannot make up the {type_} that a mock returns while it is being stubbed."
        ),
        summary: &format!("Provide a dummy {type_}"),
    };
    Some(step.propose(situation, |writer| {
        let (function, spelled) = (writer.library_name("provideDummy"), writer.type_(&type_)?);
        let value = writer.maker(Data::Empty).instance(&type_)?.code;
        Some(format!("{function}<{spelled}>({value})"))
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
