use crate::{
    diagnose::explain::Situation,
    repair::{
        Proposal, Rule,
        edit::{Draft, statement::await_call},
        runtime::script::Script,
    },
    syntax::Kind,
    wiring::is_get_it,
};

pub const RULE: Rule = Rule {
    name: "unawaited-reset",
    about: "Awaits get_it's `reset`, which otherwise ends after the next registrations have begun.",
    propose: |situation| propose(situation).into_iter().collect(),
};

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let scripts = situation
        .cause
        .says("registered inside GetIt")
        .then(|| Script::all(situation))?;
    let mut draft = Draft::of(situation);
    for node in scripts.iter().flat_map(|script| &script.nodes) {
        for reset in node.calls().filter(|call| call.name() == "reset") {
            let is_dropped = reset.node().is_child_of(Kind::ExpressionStatement)
                && reset
                    .receiver()
                    .is_some_and(|locator| is_get_it(situation.code, locator));
            let block = reset.node().enclosing_test_blocks().next();
            // Only the runner is sure to wait for a function that becomes `async`.
            let may_wait = reset.node().enclosing_function().is_some_and(|own| {
                own.is_async() || block.and_then(|block| block.callback()) == Some(own)
            });
            if is_dropped && may_wait && !reset.node().runs_while_declaring() {
                draft.edit(reset.node(), await_call(reset.node()));
            }
        }
    }
    let diagnosis =
        "get_it's `reset` is asynchronous, and the set-up goes on before it has finished.";
    let patch = draft.finish();
    (!patch.is_empty()).then(|| Proposal::new(diagnosis, "Await get_it's reset", patch))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::runtime::testing::*;

    #[test]
    fn awaits_the_locators_reset_and_no_other() {
        let main = "void main() {\n  setUp(() {\n    cart.reset();\n    GetIt.I.reset();\n    GetIt.I.registerSingleton(cart);\n  });\n  test('a', () {});\n}\n";
        let repaired =
            suite("", main, "Type Cart is already registered inside GetIt.").repaired(&RULE, SUITE);
        assert!(
            repaired.contains("() async {\n    cart.reset();\n    await GetIt.I.reset();"),
            "{repaired}"
        );
    }
}
