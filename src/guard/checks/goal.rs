use itertools::Itertools;

use super::Check;
use crate::{
    guard::{
        objection::{Objection, reject, review},
        scene::{Revision, Scene, readable_root},
    },
    patch::Origin,
    syntax::{Node, Source},
};

pub const CHECK: Check = Check { name: "goal", run };

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    scene
        .files
        .iter()
        .filter_map(|file| trespass(scene, *file).or_else(|| changed_goal(*file)))
        .collect()
}

/// The files that `explore` has a right to are never judged, so any of its changes that is here oversteps.
fn trespass(scene: &Scene<'_>, Revision { path, .. }: Revision<'_>) -> Option<Objection> {
    match scene.origin {
        Origin::Explore => Some(reject(
            path,
            "`explore` writes only steps and their support file",
        )),
        _ if !scene.before.is_goal_file(path) => None,
        // A person's change may well hold what `explore` wrote, but the text cannot show that.
        Origin::External => Some(review(
            path,
            "the file decides whether goal tests pass; only `explore` writes it",
        )),
        _ => Some(reject(
            path,
            "the file decides whether goal tests pass; only `explore` writes it",
        )),
    }
}

/// Even what is set-up elsewhere, such as a pump, changes what a `verify` accepts.
fn changed_goal(Revision { old, new, .. }: Revision<'_>) -> Option<Objection> {
    let mut kept = goals_in(new);
    let is_gone = |goal: &Node<'_>| {
        kept.iter()
            .position(|it| spelling(*it).eq(spelling(*goal)))
            .map(|at| kept.remove(at))
            .is_none()
    };
    Some(reject(
        goals_in(old).into_iter().find(is_gone)?,
        "a goal, its actions, its budget and its `verify` are frozen",
    ))
}

/// A formatter adds and removes trailing commas.
fn spelling(node: Node<'_>) -> impl Iterator<Item = &str> {
    node.tokens().map(Node::text).filter(|token| *token != ",")
}

/// The arguments of each call of `reachGoal`.
fn goals_in(file: Option<&Source>) -> Vec<Node<'_>> {
    let calls = file
        .filter(|file| file.mentions("reachGoal"))
        .and_then(readable_root)
        .into_iter()
        .flat_map(Node::calls);
    calls
        .filter(|call| call.name() == "reachGoal")
        .map(|call| call.argument_list())
        .collect_vec()
}

#[cfg(test)]
mod tests {
    use crate::{
        guard::{
            Submission, Verdict, inspect,
            testing::{assert_verdicts, edited},
        },
        patch::Origin,
        project::{History, config::Settings},
    };

    fn suite(body: &str) -> [(&'static str, String); 1] {
        [(
            "test/a_test.dart",
            format!("void main() {{ testWidgets('a', (tester) async {{ {body} }}); }}"),
        )]
    }

    #[test]
    fn every_argument_of_a_goal_is_frozen() {
        let cases = [
            "await reachGoal(tester, goal: '«paid→in the cart»', actions: []);",
            "await reachGoal(tester, goal: 'a', actions: [Allow.tap()«→, Allow.back()»]);",
            "await reachGoal(tester, goal: 'a', actions: [], attempts: «4→40»);",
            "await reachGoal(tester, goal: 'a', actions: []«, verify: check→»);",
            "await reachGoal(tester, goal: 'a', actions: [], verify: () async { «→await tester.pump();» check(); });",
        ];
        assert_verdicts("goal", Verdict::Reject, &cases, suite);
        let set_up =
            ["«→await tester.pump();» await reachGoal(tester,« →\n»goal: 'a', actions: []«→,»);"];
        assert_verdicts("goal", Verdict::Accept, &set_up, suite);
    }

    #[test]
    fn explore_writes_its_own_files_and_no_one_else_does() {
        let verdict = |origin: &Origin, file| {
            let ((before, patch), settings) = (
                edited(&[(file, "«→// A note.\n»const json = '';")]),
                Settings::default(),
            );
            let history = &History::default();
            let findings = inspect(Submission {
                before: &before,
                patch: &patch,
                origin,
                history,
                settings: &settings,
            });
            findings
                .iter()
                .map(|finding| finding.verdict)
                .max()
                .unwrap_or(Verdict::Accept)
        };
        for file in [
            "test/testmend_goals.dart",
            "test/a_test.steps.dart",
            "integration_test/a_test.steps.dart",
        ] {
            assert_eq!(verdict(&Origin::Explore, file), Verdict::Accept, "{file}");
            assert_eq!(
                verdict(&Origin::Model("m".into()), file),
                Verdict::Reject,
                "{file}"
            );
            assert_eq!(verdict(&Origin::External, file), Verdict::Review, "{file}");
        }
        for file in [
            "test/a_test.dart",
            "lib/a.dart",
            "lib/a_test.steps.dart",
            "lib/testmend_goals.dart",
        ] {
            assert_eq!(verdict(&Origin::Explore, file), Verdict::Reject, "{file}");
        }
    }
}
