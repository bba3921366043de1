use super::{StartUp, app_skips};
use crate::{
    diagnose::{Cause, explain::Situation},
    repair::{Proposal, Rule, runtime::script::Phase},
};

pub const RULE: Rule = Rule {
    name: "unloaded-dotenv",
    about: "Loads flutter_dotenv with no values. It never reads `.env`.",
    propose,
};

const LIBRARY: &str = "package:flutter_dotenv/flutter_dotenv.dart";

fn is_unloaded(cause: &Cause) -> bool {
    cause.says("NotInitializedError")
        && cause
            .exception()
            .frames
            .iter()
            .any(|it| it.library.starts_with("package:flutter_dotenv"))
}

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    if !is_unloaded(situation.cause) || fault(situation).is_some() {
        return Vec::new();
    }
    // Version 6 renamed the method, and the trial tells which one there is.
    let calls = [("loadFromString", "isOptional: true"), ("testLoad", "")];
    let propose = |(mark, arguments)| {
        let diagnosis = "The code reads a setting from dotenv, which the test has not loaded.";
        let step = StartUp {
            phase: Phase::SetUpAll,
            mark,
            diagnosis,
            summary: &format!("Load empty settings with {mark}"),
        };
        step.propose(situation, |writer| {
            vec![format!(
                "{}.{mark}({arguments});",
                writer.name("dotenv", LIBRARY)
            )]
        })
    };
    calls.into_iter().flat_map(propose).collect()
}

pub fn fault(situation: Situation<'_>) -> Option<String> {
    is_unloaded(situation.cause).then(|| {
        app_skips(
            situation,
            &["dotenv.load", "loadFromString"],
            "loads its settings",
        )
    })?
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
