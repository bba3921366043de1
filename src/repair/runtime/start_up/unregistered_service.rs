use std::cell::LazyCell;

use itertools::Itertools;

use super::insertion::{Insertion, reset_hook};
use crate::{
    diagnose::{
        Cause,
        explain::{Situation, captured},
    },
    patch::Patch,
    path::Location,
    project::Codebase,
    repair::{
        Proposal, Rule,
        edit::{Draft, statement::own_statement, wrap::type_argument},
        runtime::script::{Phase, Script, at_hand_in},
    },
    semantic::value::{Data, Limits},
    syntax::{Call, Declaration, Node, Source, Type},
    wiring::{App, Locator, Need, Writer, register, reset_function},
};

pub const RULE: Rule = Rule {
    name: "unregistered-service",
    about: "Registers a service or controller in get_it or GetX, after those that it depends on, and resets them \
            after each test. It uses the test's own object or set-up function, and types an untyped mock.",
    propose,
};

pub struct Wanted {
    locator: Locator,
    pub type_: Type,
}

pub fn wanted(cause: &Cause) -> Option<Wanted> {
    let message = cause.message();
    let in_get_it = captured!(
        r"Object/factory with +type (.+?) is not registered inside GetIt",
        &message
    );
    let (locator, printed) = match in_get_it {
        Some(printed) => (Locator::GetIt, printed),
        None => (
            Locator::GetX,
            captured!(
                r#""(.+?)" not found\. You need to call "Get\.put"#,
                &message
            )?,
        ),
    };
    let type_ = Type::parse(&printed)?;
    Some(Wanted { locator, type_ })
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
    let (app, name) = (App::around(code, cause.suite()), type_.name());
    let start = app.start_reaching(&cause.exception().place_in_app(code)?.path)?;
    let need = Need::Service(locator, type_.clone());
    // Code generators and `GetBuilder(init: …)` register in their own words.
    let may_register = |call: Call<'_>| {
        let is_other_way = matches!(call.name(), "factory" | "singleton" | "lazySingleton")
            || call.named("init").is_some();
        let mut words = call.node().identifiers();
        need.is_met_by(code, call).unwrap_or(has_benefit_of_doubt)
            || (is_other_way && words.any(|word| word.text().contains(name)))
    };
    let reachable = LazyCell::new(|| app.reachable());
    let may_run = |call: Call<'_>| {
        let member = call.node().enclosing_declaration();
        has_benefit_of_doubt || member.is_none_or(|member| reachable.contains(&member))
    };
    let mut calls = app.mentioning(name).flat_map(Source::calls);
    let is_generated = app.mentioning("InjectableInit").next().is_some();
    (!is_generated && !calls.any(|call| may_register(call) && may_run(call)))
        .then(|| (type_.clone(), start.node().location()))
}

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let Some(wanted) = wanted(situation.cause).filter(|_| fault(situation).is_none()) else {
        return Vec::new();
    };
    let mut scripts = Script::all(situation);
    scripts.retain(|script| !wanted.is_registered_by(script));
    let (type_, draft) = (&wanted.type_, || Draft::of(situation));
    let diagnosis = format!(
        "The code looks up {type_}, which the app registers when it starts and the test does not."
    );
    let typed = wanted.typed(draft(), &scripts);
    if let Some(patch) = typed.filter(|patch| !patch.is_empty()) {
        let summary = format!("Register the test's object under the type {type_}");
        return vec![Proposal::new(diagnosis, summary, patch)];
    }
    let functions = scripts
        .iter()
        .take(1)
        .flat_map(|script| wanted.set_up_functions(script));
    let (own, of_app): (Vec<_>, Vec<_>) =
        functions.partition(|function| situation.code.is_in_tests(function.node()));
    let ways = [own.first().copied(), None, of_app.first().copied()];
    let registering = |function: Option<Declaration<'_>>| {
        let calling = function.map(|function| format!("Call {} before each test", function.name()));
        let summary = calling.unwrap_or(format!("Register {type_}"));
        let patch = wanted.registered(draft(), &scripts, function)?;
        Some(Proposal::new(&diagnosis, summary, patch))
    };
    ways.into_iter().dedup().filter_map(registering).collect()
}

impl Wanted {
    /// The registrations that the test makes before it fails.
    fn registrations<'a>(&self, script: &Script<'a>) -> Vec<Call<'a>> {
        let stop = script.stop_in_main();
        let mut steps = script.steps();
        steps.retain(|step| self.locator.registered_value(step.call).is_some());
        let is_in_time = |call: Node<'_>| {
            stop.is_none_or(|stop| !call.contains(stop) && script.runs_before(call, stop))
        };
        steps.retain(|step| is_in_time(step.outermost().node()));
        steps.iter().map(|step| step.call).collect()
    }

    fn is_registered_by(&self, script: &Script<'_>) -> bool {
        let phases = script.phases();
        let is_named =
            |function: Declaration<'_>| phases.iter().any(|phase| phase.has_name(function.name()));
        self.is_among(script.code, self.registrations(script))
            || self.set_up_functions(script).into_iter().any(is_named)
    }

    fn is_among<'a>(&self, code: &Codebase, calls: impl IntoIterator<Item = Call<'a>>) -> bool {
        let need = Need::Service(self.locator, self.type_.clone());
        calls.into_iter().any(|call| need.is_seen_in(code, call))
    }

    /// Adds the type argument where a mock is registered under its own type.
    fn typed<'a>(&self, mut draft: Draft<'a>, scripts: &[Script<'a>]) -> Option<Patch> {
        for script in scripts {
            for call in self.registrations(script) {
                let writer = draft.writer(call.node());
                let given = self.locator.registered_type(script.code, call);
                if given.is_some_and(|given| writer.is_a(&given, &self.type_)) {
                    let edit = type_argument(call, call.name_node()?, &writer.type_(&self.type_)?);
                    draft.edit(call.node(), [edit]);
                }
            }
        }
        Some(draft.finish())
    }

    /// The top-level functions that register it, take nothing and do no I/O.
    fn set_up_functions<'a>(&self, script: &Script<'a>) -> Vec<Declaration<'a>> {
        let (code, mut files) = (script.code, script.files.clone());
        files.extend(App::around(code, script.suite.path()).mentioning(self.type_.name()));
        let fits = |function: &Declaration<'a>| {
            let (node, parameters) = (function.node(), function.parameters());
            function.function().is_some()
                && function.name() != "main"
                && parameters.iter().all(|parameter| !parameter.is_required)
                && self.is_among(code, node.calls())
                && (code.is_in_tests(node) || code.may_run(node))
        };
        let declared = files.into_iter().flat_map(Source::top_level);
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
                let (locator, phase) = (self.locator, insertion.phase(script));
                let writer = draft.writer(place);
                let mut lines = Vec::new();
                if let Some(function) = function {
                    let is_async = function.function()?.is_async();
                    let keyword = if is_async { "await " } else { "" };
                    lines.push(format!("{keyword}{}();", writer.declared(function)?));
                } else {
                    let type_of = |call: &Call<'_>| locator.registered_type(script.code, *call);
                    let mut known = made.iter().filter_map(type_of).collect();
                    let at_hand = at_hand_in(script, place, phase);
                    let maker = &mut writer.maker(Data::Forbidden);
                    let new = register(locator, maker, &self.type_, &at_hand, &mut known)?;
                    lines.extend(new.into_iter().map(|(_, statement)| statement));
                }
                let mut hook = None;
                if made.is_empty() && !locator.is_reset_in(&script.nodes) && phase >= Phase::SetUp {
                    let reset = reset_function(locator, writer);
                    match insertion {
                        Insertion::NewHook(_, next) => hook = Some(reset_hook(next, &reset)),
                        _ => lines.push(format!("addTearDown({reset});")),
                    }
                }
                draft.edit(place, insertion.insert(&lines).into_iter().chain(hook));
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
        let last = self.registrations(script).pop();
        let beside = last.and_then(|call| own_statement(call.node()));
        let mut steps = script.steps().into_iter();
        let pump = steps.find(|step| step.call.name() == "pumpWidget");
        let first_use = pump
            .map(|step| step.outermost().node())
            .or(script.stop_in_main());
        let in_test = first_use.and_then(own_statement).map(Insertion::Before);
        let insertions = [
            beside.map(Insertion::After),
            Insertion::at_end(suite, Phase::SetUp),
            Insertion::at_end(std::slice::from_ref(script), Phase::SetUp),
            in_test,
        ];
        let writer = Writer::new(script.code, script.suite);
        let wanted = [vec![self.type_.clone()], writer.dependencies(&self.type_)].concat();
        let seen = |insertion: &Insertion<'a>| {
            let at_hand = at_hand_in(script, insertion.node(), insertion.phase(script));
            let is_seen = |type_| reuses && writer.find(type_, &at_hand).is_some();
            wanted.iter().map(is_seen).collect_vec()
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
