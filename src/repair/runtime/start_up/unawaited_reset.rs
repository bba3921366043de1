use crate::{
    diagnose::explain::Situation,
    patch::Edit,
    repair::{
        Proposal, Rule,
        edit::{Draft, statement::make_async},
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
            let function = reset.node().enclosing_function();
            // Only the runner is sure to wait for a function that becomes `async`.
            if let Some(function) = function.filter(|own| {
                is_dropped
                    && (own.is_async() || block.and_then(|block| block.callback()) == Some(*own))
            }) && !reset.node().runs_while_declaring()
            {
                let wait = Edit::insert(reset.node().range().start, "await ");
                draft.edit(reset.node(), make_async(function).into_iter().chain([wait]));
            }
        }
    }
    let diagnosis =
        "get_it's `reset` is asynchronous, and the set-up goes on before it has finished.";
    Some(Proposal::new(
        diagnosis,
        "Await get_it's reset",
        draft.finish(),
    ))
    .filter(|made| !made.patch.is_empty())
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
