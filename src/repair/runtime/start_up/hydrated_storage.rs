use super::step::{StartUp, app_skips};
use crate::{
    diagnose::explain::Situation,
    repair::{Proposal, Rule, runtime::script::Phase},
};

pub const RULE: Rule = Rule {
    name: "hydrated-storage",
    about: "Gives hydrated_bloc a storage that is empty and keeps nothing.",
    propose,
};

const ERROR: &str = "Storage was accessed before it was initialized";
const MEMBERS: [&str; 5] = [
    "dynamic read(String key) => null;",
    "Future<void> write(String key, dynamic value) async {}",
    "Future<void> delete(String key) async {}",
    "Future<void> clear() async {}",
    "Future<void> close() async {}",
];

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    if !situation.cause.says(ERROR) || fault(situation).is_some() {
        return Vec::new();
    }
    let step = StartUp {
        phase: Phase::SetUpAll,
        mark: "HydratedBloc",
        lines: &["#HydratedBloc.storage = VALUE();"],
        diagnosis: "A hydrated bloc is made, and the test has not set `HydratedBloc.storage`.",
        summary: "Give hydrated blocs an empty storage",
    };
    step.propose(situation, |writer| {
        let members = MEMBERS.map(|member| format!("  @override\n  {member}\n"));
        let (base, members) = (writer.library_name("Storage"), members.join("\n"));
        let code = format!("class EmptyStorage implements {base} {{\n{members}}}");
        Some(writer.class("EmptyStorage", code))
    })
}

pub fn fault(situation: Situation<'_>) -> Option<String> {
    let steps = ["HydratedStorage", "HydratedBloc.storage"];
    let is_unset = situation.cause.says(ERROR);
    is_unset.then(|| app_skips(situation, &steps, "sets the storage"))?
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::runtime::testing::*;

    #[test]
    fn sets_one_unless_the_app_does_not_either() {
        let sample = widget_test("", "Tile();", ERROR).at("class Tile");
        assert!(
            sample
                .repair(&RULE)
                .contains("HydratedBloc.storage = EmptyStorage();")
        );
        sample
            .with(
                "lib/main.dart",
                "import 'tile.dart'; void main() => runApp(Tile());",
            )
            .is_left_alone_by(&RULE);
    }
}
