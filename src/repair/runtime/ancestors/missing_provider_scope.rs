use super::{lack::Lack, supply::supplying};
use crate::{diagnose::Cause, repair::Rule, wiring::Need};

pub const RULE: Rule = Rule {
    name: "missing-provider-scope",
    about: "Puts Riverpod's `ProviderScope` at the root, with the test's own `ProviderContainer` if it has one.",
    propose: |situation| {
        supplying(need(situation.cause).and_then(|need| Lack::of(situation, need)))
    },
};

pub fn need(cause: &Cause) -> Option<Need> {
    let is_missing = cause.says("No ProviderScope found");
    is_missing.then_some(Need::ProviderScope)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::harness::Sample;

    #[test]
    fn wraps_the_root() {
        let repair = Sample::recorded("flutter-riverpod-scope-missing").repair(&RULE);
        assert!(
            repair.contains("const ProviderScope(child: MaterialApp(home: WaterPage())),"),
            "{repair}"
        );
    }

    #[test]
    fn a_shared_helper_is_the_one_place() {
        let proposals = Sample::recorded("flutter-shared-pump-app-helper").proposals(&RULE);
        assert!(
            proposals[0]
                .patch
                .paths()
                .map(|path| path.as_str())
                .eq(["test/helpers/pump_app.dart"])
        );
    }
}
