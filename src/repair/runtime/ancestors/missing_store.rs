use super::{lack::Lack, supply::supplying};
use crate::{
    diagnose::{Cause, explain::captured},
    repair::Rule,
    syntax::Type,
    wiring::Need,
};

pub const RULE: Rule = Rule {
    name: "missing-store",
    about: "Adds Redux's `StoreProvider`, with the test's own store or one made as the app makes it.",
    propose: |situation| {
        supplying(need(situation.cause).and_then(|need| Lack::of(situation, need)))
    },
};

pub fn need(cause: &Cause) -> Option<Need> {
    let printed = captured!(r"No StoreProvider<(.+?)> found", &cause.message())?;
    Type::parse(&printed).map(Need::Store)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::harness::Sample;

    #[test]
    fn provides_the_tests_own_store() {
        let repair = Sample::recorded("flutter-redux-store-provider").repair(&RULE);
        assert!(
            repair.contains("StoreProvider<MatchState>(") && repair.contains("store: store,"),
            "{repair}"
        );
        Sample::recorded("flutter-provider-missing").is_left_alone_by(&RULE);
    }
}
