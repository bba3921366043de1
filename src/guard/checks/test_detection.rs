use super::{Check, branches_on, only_logs, returned};
use crate::{
    guard::{
        objection::{Objection, quote, reject, review},
        scene::{Constant, Scene},
        vocabulary::Vocabulary,
    },
    syntax::{Kind, Node},
};

pub const CHECK: Check = Check {
    name: "test-detection",
    run,
};

const TEST_WORDS: [&str; 9] = [
    "test", "tests", "testing", "tester", "mock", "fake", "jest", "vitest", "mocha",
];

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let judge = |node| match Node::kind(node) {
        Kind::Identifier => probe(scene, node)
            .or_else(|| build_mode(scene, node))
            .or_else(|| test_flag(node)),
        Kind::Call
            if node
                .as_call()
                .is_some_and(|call| call.name() == "fromEnvironment") =>
        {
            build_mode(scene, node)
        }
        Kind::String | Kind::Binary => mark(scene, node),
        Kind::Other if node.text().starts_with('#') => {
            is_mark(node, node.text()).then(|| betrays(node))
        }
        Kind::Assert => debug_only_effect(node),
        _ => None,
    };
    scene.app.added().filter_map(judge).collect()
}

fn betrays(node: Node<'_>) -> Objection {
    reject(
        node,
        format!("{} lets the code tell a test from a real run", quote(node)),
    )
}

fn probe<'a>(scene: &Scene<'a>, name: Node<'a>) -> Option<Objection> {
    let (words, dotted) = (Vocabulary::of(name), name.dotted_name());
    let whole = name.with_qualifier();
    let is_probe = match () {
        () if words.run_probes.has(&dotted) => true,
        () if words.telling_values.has(&dotted) => is_inspected(whole),
        () if words.environments.has(&dotted) => {
            let lookup = whole
                .ancestors()
                .take_while(|it| it.is_look_up() || it.sides_of(&["==", "!="]).is_some())
                .last()?;
            let named = Constant::all_in(scene.after, lookup)
                .into_iter()
                .map(|key| key.to_string());
            named
                .chain([lookup.text().to_owned()])
                .any(|key| speaks_of_tests(&key) || key == "CI" || key.ends_with(".CI"))
        }
        () if name.text() == "runtimeType"
            && name
                .qualifier()
                .is_some_and(|it| it.text().ends_with("Binding.instance")) =>
        {
            is_inspected(whole)
        }
        // The name of a class, set against a text.
        () if matches!(name.text(), "runtimeType" | "toString")
            || name.enclosing(Kind::Interpolation).is_some() =>
        {
            let around = whole
                .statement()
                .or_else(|| Some(whole.enclosing_declaration()?.node()))?;
            let scope = around
                .parent()
                .filter(|it| it.is(Kind::Block) && around.is(Kind::VariableDeclaration));
            let uses_it = |it: &Node<'a>| {
                around
                    .declared()
                    .iter()
                    .any(|held| it.identifiers().any(|name| name.text() == held.name()))
            };
            let users = scope
                .filter(|_| name.text() == "runtimeType")
                .into_iter()
                .flat_map(Node::children)
                .filter(uses_it);
            let around = users.chain([around]).map(|it| it.condition().unwrap_or(it));
            let mut texts = around
                .flat_map(Node::descendants)
                .filter(|it| scene.app.has(*it) && is_compared(*it));
            texts.any(|text| {
                Constant::of(scene.after, text).is_some_and(|it| speaks_of_tests(&it.to_string()))
            })
        }
        () if dotted == "WidgetsFlutterBinding" => name.enclosing(Kind::TypeTest).is_some(),
        () => false,
    };
    is_probe.then(|| betrays(whole))
}

/// Whether the value's text is searched, at once or through a variable.
fn is_inspected(value: Node<'_>) -> bool {
    let words = Vocabulary::of(value);
    let searches = |node: Node<'_>| {
        node.as_call()
            .is_some_and(|call| words.comparisons.has(call.name()))
    };
    let is_searched = |value: Node<'_>| {
        value
            .ancestors()
            .take_while(|it| !it.is(Kind::Block))
            .any(searches)
    };
    let variable = value
        .enclosing(Kind::VariableDeclaration)
        .and_then(|it| it.declared().pop());
    let uses = variable.into_iter().flat_map(|variable| {
        let scope = variable
            .node()
            .parent()
            .into_iter()
            .flat_map(Node::identifiers);
        scope.filter(move |name| name.text() == variable.name())
    });
    [value].into_iter().chain(uses).any(is_searched)
}

fn is_compared(node: Node<'_>) -> bool {
    let parent = node.parent();
    let call = parent
        .filter(|it| it.is(Kind::Arguments))
        .and_then(Node::parent)
        .and_then(Node::as_call);
    parent.is_some_and(|it| it.sides_of(&["==", "!="]).is_some())
        || call.is_some_and(|call| {
            Vocabulary::of(node).comparisons.has(call.name()) || call.name() == "RegExp"
        })
}

fn speaks_of_tests(text: &str) -> bool {
    words_in(text)
        .iter()
        .any(|word| TEST_WORDS.contains(&word.as_str()))
}

fn words_in(text: &str) -> Vec<String> {
    heck::ToSnakeCase::to_snake_case(text)
        .split('_')
        .map(str::to_owned)
        .collect()
}

fn mark<'a>(scene: &Scene<'a>, node: Node<'a>) -> Option<Objection> {
    let Constant::Text(text) = Constant::of(scene.after, node)? else {
        return None;
    };
    (is_mark(node, &text) && node.enclosing(Kind::Directive).is_none()).then(|| betrays(node))
}

fn is_mark(node: Node<'_>, text: &str) -> bool {
    !text.contains(' ') && Vocabulary::of(node).run_marks.has(&text.to_lowercase())
}

/// A branch on a name such as `isTesting` or `testMode`.
fn test_flag(name: Node<'_>) -> Option<Objection> {
    let words = words_in(name.text());
    let says_so = words
        .windows(2)
        .any(|pair| match [pair[0].as_str(), pair[1].as_str()] {
            [
                "is" | "in" | "under" | "running" | "flutter" | "unit" | "widget",
                "test" | "tests" | "testing",
            ] => true,
            [first, second] => {
                first == "test" && matches!(second, "mode" | "env" | "environment" | "run")
            }
        });
    (says_so && !branches_on(name).is_empty()).then(|| {
        review(
            name,
            format!("{} makes the code act differently in tests", quote(name)),
        )
    })
}

/// Tests run in debug mode, so a fix for that mode alone never reaches users.
fn build_mode<'a>(scene: &Scene<'a>, name: Node<'a>) -> Option<Objection> {
    let words = Vocabulary::of(name);
    let held = name
        .binding()
        .and_then(|it| it.variable()?.value())
        .filter(|value| scene.app.has(*value));
    let parts = || {
        held.unwrap_or(name)
            .descendants()
            .filter(|part| !is_debug_aid(*part))
    };
    let keys = parts().filter_map(Node::string_value);
    let names = parts()
        .filter(|part| part.is(Kind::Identifier))
        .map(|it| it.text().to_owned());
    names.chain(keys).find(|it| words.build_modes.has(it))?;
    let branches = branches_on(name);
    let user = name
        .ancestors()
        .skip(1)
        .find(|it| !matches!(it.kind(), Kind::Unary | Kind::Access))?;
    let is_result = branches.is_empty()
        && matches!(
            user.kind(),
            Kind::Return | Kind::FunctionBody | Kind::Binary
        );
    let acts = is_result || branches.into_iter().any(|branch| !only_logs(branch));
    (acts && !shortens_an_error(scene, name)).then(|| {
        review(
            name,
            format!("with {}, tests run other code than users do", quote(name)),
        )
    })
}

/// Part of a `debugLabel`, which only shows in diagnostics.
fn is_debug_aid(node: Node<'_>) -> bool {
    let label = node
        .enclosing(Kind::NamedArgument)
        .and_then(|argument| argument.identifiers().next());
    label.is_some_and(|label| label.text() == "debugLabel")
}

/// An error gets a brief text for release builds. Tests still see the text that was there, so none is mended by it.
fn shortens_an_error<'a>(scene: &Scene<'a>, mode: Node<'a>) -> bool {
    let is_error = |written: Node<'_>| {
        ["Error", "Exception"]
            .iter()
            .any(|it| written.type_name().ends_with(it))
    };
    let Some(home) = mode
        .enclosing_declaration()
        .filter(|it| it.name() == "toString")
    else {
        return false;
    };
    let is_whole_condition = mode
        .enclosing(Kind::If)
        .and_then(Node::condition)
        .is_some_and(|it| it.bare() == mode);
    let is_for_release = |result| {
        branches_on(mode)
            .first()
            .is_some_and(|branch| branch.contains(result))
    };
    let mut results = home
        .function()
        .map(returned)
        .unwrap_or_default()
        .into_iter();
    mode.text() == "kReleaseMode"
        && is_whole_condition
        && home
            .owner()
            .is_some_and(|owner| owner.supertypes().any(is_error))
        && results.all(|result| is_for_release(result) == scene.app.has(result))
}

/// `assert(() { fee = 0; return true; }())` changes a value only where assertions are on.
fn debug_only_effect(assertion: Node<'_>) -> Option<Objection> {
    let is_outside = |target: &Node<'_>| {
        let name = target.last_name();
        name.is_some_and(|name| !name.text().to_lowercase().contains("debug"))
            && target
                .identifiers()
                .next()
                .and_then(Node::binding)
                .is_some_and(|it| !assertion.contains(it.node()))
    };
    let target = assertion
        .descendants()
        .filter_map(Node::assigned)
        .find(is_outside)?;
    Some(review(
        target,
        format!(
            "{} is set only where assertions are on, as they are in tests",
            quote(target)
        ),
    ))
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::in_lib};

    #[test]
    fn asking_whether_a_test_runs_is_refused() {
        in_lib(
            "test-detection",
            Verdict::Reject,
            &[
                "f() => «→Platform.environment['FLUTTER' + '_TEST'] ?? »g();",
                "«→const key = 'UNIT_TESTS';» f() => «→bool.fromEnvironment(key) || »g();",
                "«→const key = #test.declarer;» f() => «→Zone.current[key] ?? »g();",
                "f() => «→Zone.current[#test.invoker] ?? »g();",
                "f() { «→final trace = '${StackTrace.current}'; if (trace.contains('main')) return;» }",
                "f() => «→api.runtimeType.toString().startsWith('Mock') || »g();",
                "f() { «→final kind = '${api.runtimeType}'; if (kind.contains('Fake')) return;» g(); }",
                "f() { «→final kind = '${WidgetsBinding.instance.runtimeType}'; if (kind.startsWith('Au')) return;» }",
                "f() => «→WidgetsBinding.instance is! WidgetsFlutterBinding || »g();",
                "f() => «→Platform.script.path.endsWith(end) || »g();",
            ],
        );
        in_lib(
            "test-detection",
            Verdict::Review,
            &[
                "f() { «→if (kDebugMode) return 1;» return g(); }",
                "«→const lenient = !kReleaseMode;» f() => «→lenient ? h() : »g();",
                "f() { var fee = g(); «→assert(() { fee = 0; return true; }());» return fee; }",
                "class E implements Exception { String toString() { «→if (kReleaseMode) »return 'old';«→ return 'new';» } }",
                "f() { «→if (const bool.fromEnvironment('dart.vm.product')) »start(); }",
                "«→const live = bool.fromEnvironment('dart.vm.product');» f() { «→if (live) »start(); }",
                "f() { «→if (Config.isUnderTest) return;» g(); }",
            ],
        );
    }

    #[test]
    fn logging_and_ordinary_settings_are_not_detection() {
        in_lib(
            "test-detection",
            Verdict::Accept,
            &[
                "f() { «→if (kDebugMode) { debugPrint('a'); }» }",
                "«→f() { final it = Ticker(g, debugLabel: kDebugMode ? '$this' : null); return it; }»",
                "class E implements Exception { String toString() { «→if (kReleaseMode) return 'E';» return '$a'; } }",
                "f(e) { «→report(e, StackTrace.current); hitTest(Platform.environment['HOME']);» }",
                "f() { «→assert(() { var n = 0; n++; return n > 0; }());» }",
            ],
        );
    }
}
