use itertools::Itertools;

use super::Unanswered;
use crate::{
    diagnose::explain::Situation,
    patch::Edit,
    repair::{
        Proposal, Rule,
        edit::{
            Draft,
            statement::{after, before},
            wrap::unindented,
        },
        runtime::script::Script,
    },
    syntax::{Kind, Node},
};

pub const RULE: Rule = Rule {
    name: "sibling-stub",
    about: "Offers, for review, the stub that another test of the suite has for a call that this one left unstubbed.",
    propose,
};

const MAX_OFFERS: usize = 3;

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let Some(script) = Script::first(situation) else {
        return Vec::new();
    };
    let Some(call) = Unanswered::in_failure(&script).filter(|call| !call.is_stubbed_by(&script))
    else {
        return Vec::new();
    };
    let (scripts, mocks) = (Script::all(situation), call.holders(&script));
    let is_stub = |statement: &Node<'_>| {
        statement.is(Kind::ExpressionStatement)
            && statement
                .identifiers()
                .next()
                .is_some_and(|first| matches!(first.text(), "when" | "whenListen"))
            && call.is_stubbed_in(*statement)
            && statement
                .descendants()
                .any(|node| mocks.iter().any(|(mock, _)| mock == node.text()))
    };
    let stubs = script
        .suite
        .root()
        .into_iter()
        .flat_map(Node::descendants)
        .filter(is_stub);
    let proposal = |stub: Node<'_>| {
        let mut draft = Draft::new(situation.code, script.suite.path());
        for script in scripts
            .iter()
            .filter(|other| other.suite.path() == script.suite.path())
        {
            draft.edit(script.test()?, [copied(script, stub)?]);
        }
        Some(Proposal {
            diagnosis: format!(
                "The code calls {}.{}, for which this test has no stub.",
                call.class, call.member
            ),
            summary: format!("Copy the stub at {}", stub.location()),
            patch: draft.finish(),
        })
    };
    // A stub that throws is for a test of that failure.
    let throws = |node: Node<'_>| node.is(Kind::Throw) || node.text() == "thenThrow";
    let stubs = stubs
        .unique_by(|stub| stub.tokens().map(Node::text).join(""))
        .sorted_by_key(|stub| stub.descendants().any(throws));
    stubs.filter_map(proposal).take(MAX_OFFERS).collect()
}

/// Puts `stub` as early in the test as the variables that it names allow.
fn copied(script: &Script<'_>, stub: Node<'_>) -> Option<Edit> {
    let (statements, lines) = (script.statements(), [unindented(stub)]);
    let names = stub
        .identifiers()
        .filter(|name| {
            name.binding()
                .is_some_and(|binding| !stub.contains(binding.node()))
        })
        .map(Node::text)
        .collect_vec();
    let end = statements.last()?;
    names
        .iter()
        .all(|name| end.bindings().any(|binding| binding.name() == *name))
        .then_some(())?;
    let fills = |statement: &&Node<'_>| {
        names.iter().any(|name| {
            statement
                .declared()
                .iter()
                .any(|declared| declared.name() == *name)
                || statement.assignments_to(name).next().is_some()
        })
    };
    Some(statements.iter().rfind(fills).map_or_else(
        || before(statements[0], &lines),
        |last| after(*last, &lines),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    fn beside(sibling: &str) -> Sample {
        let main = format!(
            "class MockApi extends Mock implements Api {{}}\nvoid main() {{\n  final api = MockApi();\n  \
             test('a', () {{\n    use(api);\n  }});\n  test('b', () {{\n    {sibling}\n  }});\n}}\n"
        );
        suite("class Api {}", &main, "MissingStubError: 'load'")
            .at("MockApi")
            .named("MockApi.load")
            .for_review()
    }

    #[test]
    fn copies_a_stub_that_needs_nothing_of_its_own_test() {
        assert_eq!(
            beside("when(api.load()).thenReturn(1);").repair(&RULE),
            "+    when(api.load()).thenReturn(1);\n"
        );
        beside("final one = 1; when(api.load()).thenReturn(one);").is_left_alone_by(&RULE);
    }
}
