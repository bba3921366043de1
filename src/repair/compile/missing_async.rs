use super::site::{Fix, Site, proposal, sites};
use crate::{
    diagnose::Problem,
    patch::Edit,
    repair::Rule,
    syntax::{Declaration, DeclarationKind, Kind, Node},
};

pub const RULE: Rule = Rule {
    name: "missing-async",
    about: "Marks a function that awaits as `async`, and makes its return type a `Future` if it is not one.",
    propose: |situation| proposal(sites(situation).filter_map(fix)),
};

fn fix(site: Site<'_>) -> Option<Fix<'_>> {
    let node = site
        .node()
        .filter(|_| site.problem == Problem::AwaitWithoutAsync)?;
    let holder = node
        .ancestors()
        .find(|above| above.as_function().is_some())?;
    let body = holder
        .as_function()
        .filter(|function| !function.is_async())?
        .body();
    let declaration = holder.declared().pop();
    let cannot_be_async = |it: Declaration<'_>| {
        matches!(
            it.kind(),
            DeclarationKind::Constructor | DeclarationKind::Setter
        )
    };
    if body.text().starts_with("sync") || declaration.is_some_and(cannot_be_async) {
        return None;
    }
    let yields = body
        .descendants_entering(|inner| !inner.is(Kind::Closure))
        .any(|inner| inner.is(Kind::Yield));
    let mut edits = vec![Edit::insert(
        body.range().start,
        if yields { "async* " } else { "async " },
    )];
    if let Some((declaration, returned)) =
        declaration.and_then(|it| Some((it, plain_result(it).filter(|_| !yields)?)))
    {
        // The caller of an override, such as Flutter's of `initState`, would not wait for it.
        if declaration.is_override() {
            return None;
        }
        edits.push(Edit::replace(
            returned.range(),
            format!("Future<{}>", returned.text()),
        ));
    }
    let name = declaration.map_or_else(
        || format!("the closure at {}", holder.location()),
        Declaration::qualified_name,
    );
    Some(Fix {
        source: site.source,
        edits,
        diagnosis: format!("`await` is used in {name}, which is not marked `async`."),
        summary: format!("Mark {name} async"),
    })
}

/// The written return type, if an `async` function should not have it.
fn plain_result(function: Declaration<'_>) -> Option<Node<'_>> {
    let is_fit = |returned: &Node<'_>| {
        matches!(
            returned.type_name(),
            "Future" | "FutureOr" | "dynamic" | "Object"
        )
    };
    function
        .type_()
        .filter(|returned| !is_fit(returned) && function.name() != "main")
}

#[cfg(test)]
mod tests {
    use super::{super::testing::broken, *};
    use crate::repair::harness::Sample;

    fn awaiting(code: &str) -> Sample {
        broken(&[(
            "lib/a.dart",
            &code.replace(
                "await",
                "«await|'await' can only be used in 'async' methods.»",
            ),
        )])
    }

    #[test]
    fn marks_the_nearest_function_once() {
        for (before, after) in [
            (
                "Future<int> f() { await g(); return await g(); }",
                "Future<int> f() async { await g(); return await g(); }",
            ),
            (
                "f() { run((a) { await g(); }); }",
                "f() { run((a) async { await g(); }); }",
            ),
            (
                "int f() => await g();",
                "Future<int> f() async => await g();",
            ),
            (
                "void f() { final a = await g(); }",
                "Future<void> f() async { final a = await g(); }",
            ),
            (
                "Stream<int> f() { yield await g(); }",
                "Stream<int> f() async* { yield await g(); }",
            ),
        ] {
            assert_eq!(awaiting(before).repaired(&RULE, "lib/a.dart"), after);
        }
    }

    #[test]
    fn what_nobody_can_await_is_left_alone() {
        awaiting("class A { A() { await g(); } }").is_left_alone_by(&RULE);
        awaiting("class A { @override void initState() { await g(); } }").is_left_alone_by(&RULE);
    }
}
