use super::step::{StartUp, app_skips};
use crate::{
    diagnose::{Cause, explain::Situation},
    repair::{Proposal, Rule, runtime::script::Phase},
};

pub const RULE: Rule = Rule {
    name: "unloaded-dotenv",
    about: "Loads flutter_dotenv with no values. It never reads `.env`.",
    propose,
};

fn is_unloaded(cause: &Cause) -> bool {
    cause.says("NotInitializedError") && cause.passes_through("package:flutter_dotenv")
}

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let applies = is_unloaded(situation.cause) && fault(situation).is_none();
    // Version 6 renamed the method, and the trial tells which one there is.
    let calls = [("loadFromString", "isOptional: true"), ("testLoad", "")];
    let propose = |(mark, arguments)| {
        let step = StartUp {
            phase: Phase::SetUpAll,
            mark,
            lines: &[&format!("#dotenv.{mark}({arguments});")],
            diagnosis: "The code reads a setting from dotenv, which the test has not loaded.",
            summary: &format!("Load empty settings with {mark}"),
        };
        step.propose_if(applies, situation)
    };
    calls.into_iter().flat_map(propose).collect()
}

pub fn fault(situation: Situation<'_>) -> Option<String> {
    let steps = ["dotenv.load", "loadFromString"];
    is_unloaded(situation.cause).then(|| app_skips(situation, &steps, "loads its settings"))?
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::runtime::testing::*;

    #[test]
    fn loads_nothing_from_the_disk() {
        let sample = widget_test("", "read();", "Instance of 'NotInitializedError'");
        sample.is_left_alone_by(&RULE);
        let repair = sample
            .through("DotEnv.env", "package:flutter_dotenv/src/dotenv.dart")
            .repair(&RULE);
        assert!(
            repair.contains("setUpAll(() => dotenv.loadFromString(isOptional: true));"),
            "{repair}"
        );
    }
}
