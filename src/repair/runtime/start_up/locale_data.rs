use super::step::{StartUp, app_skips};
use crate::{
    diagnose::explain::Situation,
    repair::{Proposal, Rule, runtime::script::Phase},
};

pub const RULE: Rule = Rule {
    name: "locale-data",
    about: "Loads intl's date symbols once for the suite.",
    propose,
};

const ERROR: &str = "Locale data has not been initialized";
const STEP: &str = "initializeDateFormatting";

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let applies = situation.cause.says(ERROR) && fault(situation).is_none();
    let step = StartUp {
        phase: Phase::SetUpAll,
        mark: STEP,
        lines: &["await #initializeDateFormatting();"],
        diagnosis: "The code formats a date for a locale whose symbols the test has not loaded.",
        summary: "Initialise date formatting",
    };
    step.propose_if(applies, situation)
}

pub fn fault(situation: Situation<'_>) -> Option<String> {
    // Flutter's delegates load the symbols too.
    let steps = [STEP, "localizationsDelegates"];
    let is_unloaded = situation.cause.says(ERROR);
    is_unloaded.then(|| app_skips(situation, &steps, "loads the date symbols"))?
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::harness::Sample;

    #[test]
    fn loads_them_unless_the_app_does_not_either() {
        let sample = Sample::recorded("flutter-locale-data");
        assert!(
            sample
                .repair(&RULE)
                .contains("+  setUpAll(initializeDateFormatting);\n")
        );
        sample
            .with(
                "lib/main.dart",
                "import 'market_day.dart'; void main() => runApp(Market());",
            )
            .is_left_alone_by(&RULE);
    }
}
