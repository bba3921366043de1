use itertools::Itertools;

use super::insertion::Insertion;
use crate::{
    diagnose::{
        Cause,
        explain::{Situation, captured},
    },
    patch::Patch,
    path::Location,
    repair::{
        Proposal, Rule,
        edit::{
            Draft,
            statement::{before, hook, own_statement},
            wrap::type_argument,
        },
        runtime::script::{Phase, Script},
    },
    semantic::value::Data,
    syntax::{Call, Declaration, Node, Type},
    wiring::{App, Locator, Need, Writer, reaches_outside},
};

pub const RULE: Rule = Rule {
    name: "unregistered-service",
    about: "Registers a service or controller in get_it or GetX, after those that it depends on, and resets them \
            after each test. It uses the test's own object or set-up function, and types an untyped mock.",
    propose,
};

struct Wanted {
    locator: Locator,
    type_: Type,
}

fn wanted(cause: &Cause) -> Option<Wanted> {
    let message = cause.exception().flat_message();
    let in_get_it = captured!(
        r"Object/factory with +type (.+?) is not registered inside GetIt",
        &message
    );
    let in_getx = || {
        captured!(
            r#""(.+?)" not found\. You need to call "Get\.put"#,
            &message
        )
        .map(|printed| (Locator::GetX, printed))
    };
    in_get_it
        .map(|printed| (Locator::GetIt, printed))
        .or_else(in_getx)
        .and_then(|(locator, printed)| {
            Some(Wanted {
                locator,
                type_: Type::parse(&printed)?,
            })
        })
}

pub fn fault(situation: Situation<'_>) -> Option<String> {
    let (type_, start) = unregistered_in_app(situation, true)?;
    Some(format!(
        "The app that starts at {start} never registers {type_}, so it fails there too."
    ))
}

/// What a person must check if the app may register the service, but is not seen to.
pub fn question(situation: Situation<'_>) -> Option<String> {
    let (type_, start) = unregistered_in_app(situation, false)?;
    Some(format!(
        "the test now registers {type_}, but nothing shows that the app that starts at {start} does"
    ))
}

/// The service, and where the app starts.
fn unregistered_in_app(
    Situation { code, cause, .. }: Situation<'_>,
    has_benefit_of_doubt: bool,
) -> Option<(Type, Location)> {
    let Wanted { locator, type_ } = wanted(cause)?;
    let (app, name) = (App::around(code, &cause.first().test.suite), type_.name());
    let start = app.start_reaching(
        &cause
            .exception()
            .locations()
            .find(|at| !code.is_test_code(&at.path))?
            .path,
    )?;
    let need = Need::Service(locator, type_.clone());
    // Code generators and `GetBuilder(init: …)` register in their own words.
    let may_register = |call: Call<'_>| {
        let is_other_way = matches!(call.name(), "factory" | "singleton" | "lazySingleton")
            || call.named("init").is_some();
        need.is_met_by(code, call).unwrap_or(has_benefit_of_doubt)
            || (is_other_way
                && call
                    .node()
                    .identifiers()
                    .any(|word| word.text().contains(name)))
    };
    let may_run = |call: &Call<'_>| has_benefit_of_doubt || !app.never_calls(call.node());
    let calls = app
        .mentioning(name)
        .filter_map(|file| file.root())
        .flat_map(Node::calls);
    let is_generated = app.mentioning("InjectableInit").next().is_some();
    (!is_generated && !calls.filter(may_run).any(may_register))
        .then(|| (type_.clone(), start.node().location()))
}

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let Some(wanted) = wanted(situation.cause).filter(|_| fault(situation).is_none()) else {
        return Vec::new();
    };
    let mut scripts = Script::all(situation);
    scripts.retain(|script| !wanted.is_registered_by(script));
    let (type_, suite) = (&wanted.type_, &situation.cause.first().test.suite);
    let draft = || Draft::new(situation.code, suite);
    let proposal = |summary: String, patch: Patch| Proposal {
        diagnosis: format!(
            "The code looks up {type_}, which the app registers when it starts and the test does not."
        ),
        summary,
        patch,
    };
    if let Some(patch) = wanted
        .typed(draft(), &scripts)
        .filter(|patch| !patch.is_empty())
    {
        return vec![proposal(
            format!("Register the test's object under the type {type_}"),
            patch,
        )];
    }
    let (own, of_app): (Vec<_>, Vec<_>) = scripts
        .first()
        .map(|script| wanted.set_up_functions(script))
        .unwrap_or_default()
        .into_iter()
        .partition(|function| situation.code.is_test_code(function.node().source().path()));
    let ways = own
        .into_iter()
        .map(Some)
        .take(1)
        .chain([None])
        .chain(of_app.into_iter().map(Some).take(1));
    let registering = |function: Option<Declaration<'_>>| {
        let summary = function.map_or(format!("Register {type_}"), |function| {
            format!("Call {} before each test", function.name())
        });
        Some(proposal(
            summary,
            wanted.registered(draft(), &scripts, function)?,
        ))
    };
    ways.filter_map(registering).collect()
}

impl Wanted {
    /// The registrations that the test makes before it fails.
    fn registrations<'a>(&self, script: &Script<'a>) -> Vec<Call<'a>> {
        let stop = script.stop_in_main();
        let steps = script
            .steps()
            .into_iter()
            .filter(|step| self.locator.registered_value(step.call).is_some());
        let is_in_time = |call: Node<'_>| {
            stop.is_none_or(|stop| !call.contains(stop) && script.runs_before(call, stop))
        };
        steps
            .filter(|step| is_in_time(step.outermost().node()))
            .map(|step| step.call)
            .collect()
    }

    fn is_registered_by(&self, script: &Script<'_>) -> bool {
        let need = Need::Service(self.locator, self.type_.clone());
        let named = |function: Declaration<'_>| {
            script.phases().iter().any(|phase| {
                phase
                    .identifiers()
                    .any(|name| name.text() == function.name())
            })
        };
        self.registrations(script)
            .into_iter()
            .any(|call| need.is_met_by(script.code, call) == Some(true))
            || self.set_up_functions(script).into_iter().any(named)
    }

    /// Adds the type argument where a mock is registered under its own type.
    fn typed<'a>(&self, mut draft: Draft<'a>, scripts: &[Script<'a>]) -> Option<Patch> {
        for script in scripts {
            for call in self.registrations(script) {
                let writer = draft.writer(call.node());
                if self
                    .locator
                    .registered_type(script.code, call)
                    .is_some_and(|given| writer.is_a(&given, &self.type_))
                {
                    let edit = type_argument(call, call.name_node()?, &writer.type_(&self.type_)?);
                    draft.edit(call.node(), [edit]);
                }
            }
        }
        Some(draft.finish())
    }

    /// The top-level functions that register it, take nothing and do no I/O.
    fn set_up_functions<'a>(&self, script: &Script<'a>) -> Vec<Declaration<'a>> {
        let (code, need) = (script.code, Need::Service(self.locator, self.type_.clone()));
        let of_app = App::around(code, script.suite.path())
            .mentioning(self.type_.name())
            .collect_vec();
        let declared = script
            .files
            .iter()
            .chain(&of_app)
            .filter_map(|file| file.root())
            .flat_map(Node::declarations);
        let fits = |function: &Declaration<'_>| {
            function.function().is_some()
                && function.name() != "main"
                && function
                    .parameters()
                    .iter()
                    .all(|parameter| !parameter.is_required)
                && function
                    .node()
                    .calls()
                    .any(|call| need.is_met_by(code, call) == Some(true))
                && (code.is_test_code(function.node().source().path())
                    || !reaches_outside(code, function.node(), 3))
        };
        declared.filter(fits).collect()
    }

    fn registered<'a>(
        &self,
        mut draft: Draft<'a>,
        scripts: &[Script<'a>],
        function: Option<Declaration<'a>>,
    ) -> Option<Patch> {
        for suite in scripts.chunk_by(|a, b| a.suite.path() == b.suite.path()) {
            let insertions = suite.iter().filter_map(|script| {
                Some((script, self.insertion(script, suite, function.is_none())?))
            });
            for (script, insertion) in insertions.unique_by(|(_, insertion)| insertion.node()) {
                let (place, made) = (insertion.node(), self.registrations(script));
                let mut known = made
                    .iter()
                    .filter_map(|call| self.locator.registered_type(script.code, *call))
                    .collect();
                let writer = draft.writer(place);
                let mut lines = match function {
                    Some(it) => vec![format!(
                        "{}{}();",
                        if it.function()?.is_async() {
                            "await "
                        } else {
                            ""
                        },
                        writer.declared(it)?
                    )],
                    None => {
                        let (at_hand, maker) = (
                            script.at_hand_in(place, insertion.phase(script)),
                            &mut writer.maker(Data::Forbidden),
                        );
                        let made =
                            self.locator
                                .register(maker, &self.type_, &at_hand, &mut known)?;
                        made.into_iter().map(|(_, statement)| statement).collect()
                    }
                };
                let is_reset = script
                    .nodes
                    .iter()
                    .any(|node| self.locator.is_reset_in(*node));
                let reset =
                    (made.is_empty() && !is_reset && insertion.phase(script) >= Phase::SetUp)
                        .then(|| self.locator.reset(writer));
                let mut edits = Vec::new();
                match (reset, insertion) {
                    (Some(reset), Insertion::NewHook(_, next)) => edits.push(before(
                        next,
                        &[hook("tearDown", &[format!("{reset}();")]), String::new()],
                    )),
                    (reset, _) => lines.extend(reset.map(|reset| format!("addTearDown({reset});"))),
                }
                draft.edit(place, insertion.insert(&lines).into_iter().chain(edits));
            }
        }
        Some(draft.finish())
    }

    /// Beside the test's other registrations or in its set-up, unless its own object exists only later.
    fn insertion<'a>(
        &self,
        script: &Script<'a>,
        suite: &[Script<'a>],
        reuses: bool,
    ) -> Option<Insertion<'a>> {
        if let Some(insertion) = Insertion::before_early_failure(script, Phase::SetUp) {
            return Some(insertion);
        }
        let beside = self
            .registrations(script)
            .last()
            .and_then(|call| own_statement(call.node()))
            .map(Insertion::After);
        let pump = script
            .steps()
            .into_iter()
            .find(|step| step.call.name() == "pumpWidget")
            .map(|step| step.outermost().node());
        let in_test = pump
            .or(script.stop_in_main())
            .and_then(own_statement)
            .map(Insertion::Before);
        let insertions = [
            beside,
            Insertion::at_end(suite, Phase::SetUp),
            Insertion::at_end(std::slice::from_ref(script), Phase::SetUp),
            in_test,
        ];
        let writer = Writer::new(script.code, script.suite);
        let wanted = [vec![self.type_.clone()], writer.dependencies(&self.type_)].concat();
        let seen = |insertion: &Insertion<'a>| {
            let at_hand = script.at_hand_in(insertion.node(), insertion.phase(script));
            wanted
                .iter()
                .map(|type_| reuses && writer.find(type_, &at_hand).is_some())
                .collect_vec()
        };
        insertions.into_iter().flatten().rev().max_by_key(seen)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    const LIB: &str = "final sl = GetIt.instance;\nclass Tile extends StatelessWidget { final Fares f = sl(); }\nclass Fares {}\n";
    const ERROR: &str =
        "Bad state: GetIt: Object/factory with type Fares is not registered inside GetIt.";
    const MOCK: &str = "class MockFares extends Mock implements Fares {}";

    fn failing(helpers: &str, body: &str) -> Sample {
        widget_test(
            helpers,
            &format!("{body}\n    await t.pumpWidget(Tile());"),
            ERROR,
        )
        .with("lib/tile.dart", LIB)
    }

    #[test]
    fn registers_in_dependency_order_and_resets() {
        let repair = Sample::recorded("flutter-getx-controller-not-registered").repair(&RULE);
        let order = [
            "Get.put<RateService>(RateService());",
            "Get.put<PostageController>(",
            "tearDown(Get.reset);",
        ];
        assert!(
            order
                .map(|line| repair.find(line).expect(&repair))
                .is_sorted()
        );
        assert!(
            Sample::recorded("flutter-get-it-not-registered")
                .repair(&RULE)
                .contains("<FareCalculator>(FareCalculator())")
        );
    }

    #[test]
    fn uses_what_the_test_has() {
        let own = failing(MOCK, "final fares = MockFares();").repair(&RULE);
        assert_eq!(
            own,
            "+    sl.registerSingleton<Fares>(fares);\n+    addTearDown(sl.reset);\n"
        );
        assert!(
            failing(MOCK, "sl.registerSingleton(MockFares());")
                .repair(&RULE)
                .contains("registerSingleton<Fares>(MockFares())")
        );
        let function =
            failing("void registerFakes() => sl.registerSingleton(Fares());", "").repair(&RULE);
        assert!(function.contains("setUp(registerFakes);"), "{function}");
    }

    #[test]
    fn a_locator_that_the_suite_does_not_reach_is_not_its_own() {
        let other = failing("", "").with("lib/admin.dart", "final admin = GetIt.asNewInstance();");
        assert!(other.repair(&RULE).contains("sl.registerSingleton"));
    }

    #[test]
    fn an_app_that_never_registers_it_has_the_fault() {
        let sample = failing("", "").at("sl();").with(
            "lib/main.dart",
            "import 'tile.dart'; void main() => runApp(Tile());",
        );
        sample.is_left_alone_by(&RULE);
    }
}
