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
    syntax::{Binding, Call, Kind, Node},
};

pub const RULE: Rule = Rule {
    name: "sibling-stub",
    about: "Offers, for review, the stub that another test of the suite has for a call that this one left unstubbed.",
    propose: |situation| propose(situation).unwrap_or_default(),
};

const MAX_OFFERS: usize = 3;

fn propose(situation: Situation<'_>) -> Option<Vec<Proposal>> {
    let script = Script::first(situation)?;
    let call = Unanswered::in_failure(&script).filter(|call| !call.is_stubbed_by(&script))?;
    let (mut scripts, mocks) = (Script::all(situation), call.holders(&script));
    scripts.retain(|other| other.suite.path() == script.suite.path());
    let is_mock = |node: Node<'_>| mocks.iter().any(|(mock, _)| mock == node.text());
    let is_stub = |statement: &Node<'_>| {
        let starts = |stub: Call<'_>| stub.node().range().start == statement.range().start;
        statement.is(Kind::ExpressionStatement)
            && statement
                .calls()
                .any(|stub| call.is_stub(stub) && starts(stub))
            && statement.descendants().any(is_mock)
    };
    let stubs = script.suite.nodes().filter(is_stub);
    let Unanswered { class, member } = &call;
    let diagnosis = format!("The code calls {class}.{member}, for which this test has no stub.");
    let proposal = |stub: Node<'_>| {
        let mut draft = Draft::of(situation);
        for script in &scripts {
            draft.edit(script.test()?, [copied(script, stub)?]);
        }
        let summary = format!("Copy the stub at {}", stub.location());
        Some(Proposal::new(&diagnosis, summary, draft.finish()))
    };
    // A stub that throws is for a test of that failure.
    let throws = |node: Node<'_>| node.is(Kind::Throw) || node.text() == "thenThrow";
    let stubs = stubs
        .unique_by(|stub| stub.tokens().map(Node::text).join(""))
        .sorted_by_key(|stub| stub.descendants().any(throws));
    Some(stubs.filter_map(proposal).take(MAX_OFFERS).collect())
}

/// Puts `stub` as early in the test as the variables that it names allow.
fn copied(script: &Script<'_>, stub: Node<'_>) -> Option<Edit> {
    let (statements, lines) = (script.statements(), [unindented(stub)]);
    let is_outer = |name: &Node<'_>| {
        name.binding()
            .is_some_and(|binding| !stub.contains(binding.node()))
    };
    let names = Vec::from_iter(stub.identifiers().filter(is_outer).map(Node::text));
    let visible = Vec::from_iter(statements.last()?.bindings().map(Binding::name));
    let fills = |statement: &&Node<'_>| {
        let is_assigned = |name: &&str| statement.assignments_to(name).next().is_some();
        let mut declared = statement.declared().into_iter();
        declared.any(|variable| names.contains(&variable.name())) || names.iter().any(is_assigned)
    };
    let edit = match statements.iter().rfind(fills) {
        Some(last) => after(*last, &lines),
        None => before(statements[0], &lines),
    };
    names
        .iter()
        .all(|name| visible.contains(name))
        .then_some(edit)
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
