use crate::{
    diagnose::Problem,
    patch::Edit,
    repair::{
        Rule,
        compile::{
            fix::{Fix, proposal},
            site::{Site, sites},
        },
    },
    semantic::Names,
    syntax::{Declaration, DeclarationKind, Kind, Node},
};

pub const RULE: Rule = Rule {
    name: "missing-async",
    about: "Marks a function that awaits as `async`, and makes its return type a `Future` if it is not one.",
    propose: |situation| proposal(sites(situation).filter_map(fix)),
};

fn fix(site: Site<'_>) -> Option<Fix<'_>> {
    let node = (site.problem == Problem::AwaitWithoutAsync).then(|| site.node())??;
    let (holder, function) = node
        .ancestors()
        .find_map(|above| Some((above, above.as_function()?)))?;
    let (body, declaration) = (function.body(), holder.declared().pop());
    let kind = declaration.map(Declaration::kind);
    let cannot_be_async = matches!(
        kind,
        Some(DeclarationKind::Constructor | DeclarationKind::Setter)
    );
    let is_sync_generator = Names("sync sync*").has(body.tokens().next()?.text());
    if function.is_async() || is_sync_generator || cannot_be_async {
        return None;
    }
    let mut own = body.descendants_entering(|inner| !inner.is(Kind::Closure));
    let yields = own.any(|inner| inner.is(Kind::Yield));
    let keyword = if yields { "async* " } else { "async " };
    let mut edits = vec![Edit::insert(body.range().start, keyword)];
    if let Some(returned) = declaration.and_then(plain_result).filter(|_| !yields) {
        // The caller of an override, such as Flutter's of `initState`, would not wait for it.
        if declaration?.is_override() {
            return None;
        }
        let future = format!("Future<{}>", returned.text());
        edits.push(Edit::replace(returned.range(), future));
    }
    let closure = || format!("the closure at {}", holder.location());
    let name = declaration.map_or_else(closure, Declaration::qualified_name);
    let diagnosis = format!("`await` is used in {name}, which is not marked `async`.");
    let summary = format!("Mark {name} async");
    Some(Fix::new(site.source, edits, diagnosis, summary))
}

/// The written return type, if an `async` function should not have it.
fn plain_result(function: Declaration<'_>) -> Option<Node<'_>> {
    let returned = function.type_()?;
    let is_fit = Names("Future FutureOr dynamic Object").has(returned.type_name());
    (!is_fit && function.name() != "main").then_some(returned)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::compile::testing::broken;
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
