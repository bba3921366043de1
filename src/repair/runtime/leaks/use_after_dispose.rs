use super::{in_app, leaked_timer::cancelled, release::Owner};
use crate::{
    diagnose::explain::Situation,
    patch::{Edit, Patch},
    project::Codebase,
    repair::{
        Proposal, Rule,
        edit::{
            statement::{before, own_statement, with_block},
            wrap::unindented,
        },
    },
    semantic::Names,
    syntax::{Call, Kind, Node},
};

pub const RULE: Rule = Rule {
    name: "use-after-dispose",
    about: "Stops `setState` after `dispose`: it cancels the timer, subscription or listener that calls it, or \
            checks `mounted` after the `await`.",
    propose: |situation| propose(situation).into_iter().collect(),
};

const ERRORS: &[&str] = &[
    "setState() called after dispose()",
    "This widget has been unmounted, so the State no longer has a context",
];

fn late_use(Situation { code, cause, .. }: Situation<'_>) -> Option<Node<'_>> {
    let places = cause
        .says_any(ERRORS)
        .then(|| in_app(code, &cause.exception().frames))?;
    places.first().copied()
}

pub fn fault(situation: Situation<'_>) -> Option<String> {
    let at = late_use(situation)?.location();
    Some(format!(
        "The code at {at} can run after its widget is gone."
    ))
}

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let (code, place) = (situation.code, late_use(situation)?);
    let class = place.enclosing_type()?;
    let mut stack = in_app(code, &situation.cause.exception().frames);
    stack.retain(|frame| class.node().contains(*frame));
    let (summary, patch) = stack
        .into_iter()
        .find_map(|frame| match follows_await(frame) {
            true => checked(frame),
            false => unsubscribed(code, frame),
        })?;
    Some(Proposal::new(fault(situation)?, summary, patch))
}

fn follows_await(place: Node<'_>) -> bool {
    let Some(function) = place.enclosing_function() else {
        return false;
    };
    let mut own = function
        .body()
        .descendants_entering(|node| !node.is(Kind::Closure));
    let continuations = Names("then whenComplete catchError delayed addPostFrameCallback");
    giver(place).is_some_and(|call| continuations.has(call.name()))
        || own.any(|node| node.text() == "await" && node.range().end <= place.range().start)
}

/// The call that is given the function around `place`, as a closure or by its name.
fn giver(place: Node<'_>) -> Option<Call<'_>> {
    let function = place.enclosing_function()?.body();
    if function.parent()?.is(Kind::Closure) {
        return function.enclosing_calls().next();
    }
    let name = place.enclosing_declaration()?.name();
    place.enclosing_type()?.node().calls().find(|call| {
        call.name() != "removeListener" && call.arguments().any(|given| given.value.text() == name)
    })
}

fn checked(place: Node<'_>) -> Option<(String, Patch)> {
    let function = place.enclosing_function()?;
    let edit = match own_statement(place) {
        Some(statement) => {
            let block = statement.parent()?;
            let previous = block
                .children()
                .take_while(|earlier| *earlier != statement)
                .last();
            // An `if` starts with what it tests.
            let mut tested = previous
                .into_iter()
                .chain([statement])
                .filter(|nearby| nearby.is(Kind::If))
                .filter_map(|check| check.children().next());
            if tested.any(|condition| {
                condition
                    .identifiers()
                    .any(|name| Names("*mounted*").has(name.text()))
            }) {
                return None;
            }
            // A bare `return` would not compile beside results, and in `finally` it would swallow the error.
            let is_in_finally = block.parent()?.token("finally").is_some();
            if function.results().next().is_some() || is_in_finally {
                let guard = Edit::insert(statement.range().start, "if (mounted) ");
                statement.is(Kind::ExpressionStatement).then_some(guard)?
            } else {
                before(statement, &["if (!mounted) return;".to_owned()])
            }
        }
        None => {
            let guarded = format!("if (mounted) {};", unindented(function.expression()?));
            with_block(function, &[guarded])
        }
    };
    let member = place.enclosing_declaration()?.qualified_name();
    let summary = format!("Check `mounted` in {member}");
    Some((summary, Patch::editing(place.source(), [edit]).ok()?))
}

fn unsubscribed<'a>(code: &'a Codebase, place: Node<'a>) -> Option<(String, Patch)> {
    let call = giver(place)?;
    if call.name() == "listen" || call.class_name() == Some("Timer") {
        return cancelled(code, call);
    }
    let owner = Owner::of(code, place.enclosing_type()?)?;
    let (given, notifier) = (call.positional(0)?, call.receiver()?);
    let listener = given.text();
    let is_kept = call.name() == "addListener" && !owner.releases(listener, "removeListener");
    // An ancestor cannot be looked up in `dispose`.
    (is_kept && given.is(Kind::Identifier) && !notifier.has(Kind::Call)).then_some(())?;
    let edits = owner.ending_with(&format!("{}.removeListener({listener});", notifier.text()))?;
    let summary = format!("Remove the listener {listener} in {owner}");
    Some((summary, owner.patch(edits, &[])))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    fn late(members: &str) -> Sample {
        let lib = format!("class _S extends State<Tile> {{\n  {members}\n}}\n");
        widget_test("", "", ERRORS[0])
            .with("lib/tile.dart", &lib)
            .at("setState(")
    }

    #[test]
    fn checks_mounted_after_an_await() {
        assert_eq!(
            Sample::recorded("flutter-set-state-after-dispose").repair(&RULE),
            "+    if (!mounted) return;\n"
        );
        assert!(
            late("f() async { try { await g(); } finally { setState(h); } }")
                .repair(&RULE)
                .contains("{ if (mounted) setState(h); }")
        );
        assert!(
            late("void f() { g().then((_) => setState(h)); }")
                .repair(&RULE)
                .contains("if (mounted) setState(h);")
        );
    }

    #[test]
    fn ends_a_subscription_rather_than_muting_it() {
        let stream =
            late("void initState() { widget.ticks.listen((_) => setState(h)); }").repair(&RULE);
        assert!(
            stream.contains("_subscription?.cancel();") && stream.contains("import 'dart:async';"),
            "{stream}"
        );
        let listener =
            late("void initState() { widget.cart.addListener(f); }\n  void f() { setState(h); }")
                .repair(&RULE);
        assert!(
            listener.contains("widget.cart.removeListener(f);"),
            "{listener}"
        );
    }

    #[test]
    fn a_call_of_unknown_origin_is_left_alone() {
        late("void refresh() { setState(h); }").is_left_alone_by(&RULE);
    }
}
