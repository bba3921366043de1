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
    ERRORS
        .iter()
        .any(|error| cause.says(error))
        .then(|| in_app(code, &cause.exception().frames).first().copied())?
}

pub fn fault(situation: Situation<'_>) -> Option<String> {
    Some(format!(
        "The code at {} can run after its widget is gone.",
        late_use(situation)?.location()
    ))
}

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let (code, place) = (situation.code, late_use(situation)?);
    let class = place.enclosing_type()?;
    let mut stack = in_app(code, &situation.cause.exception().frames)
        .into_iter()
        .filter(|it| class.node().contains(*it));
    let (summary, patch) = stack.find_map(|it| {
        if follows_await(it) {
            checked(it)
        } else {
            unsubscribed(code, it)
        }
    })?;
    Some(Proposal {
        diagnosis: fault(situation)?,
        summary,
        patch,
    })
}

fn follows_await(place: Node<'_>) -> bool {
    let Some(function) = place.enclosing_function() else {
        return false;
    };
    let mut own = function
        .body()
        .descendants_entering(|it| !it.is(Kind::Closure));
    let continues = matches!(
        giver(place).map(Call::name),
        Some("then" | "whenComplete" | "catchError" | "delayed" | "addPostFrameCallback")
    );
    continues || own.any(|it| it.text() == "await" && it.range().end <= place.range().start)
}

/// The call that is given the function around `place`, as a closure or by its name.
fn giver(place: Node<'_>) -> Option<Call<'_>> {
    let function = place.enclosing_function()?.body();
    if function.parent()?.is(Kind::Closure) {
        return function.enclosing_calls().next();
    }
    let name = place.enclosing_declaration()?.name();
    place.enclosing_type()?.node().calls().find(|call| {
        call.name() != "removeListener" && call.arguments().any(|it| it.value.text() == name)
    })
}

fn checked(place: Node<'_>) -> Option<(String, Patch)> {
    let function = place.enclosing_function()?;
    let edit = match own_statement(place) {
        Some(statement) => {
            let previous = statement
                .parent()?
                .children()
                .take_while(|it| *it != statement)
                .last();
            if previous.into_iter().chain([statement]).any(|it| {
                it.is(Kind::If)
                    && it
                        .text()
                        .lines()
                        .next()
                        .is_some_and(|it| it.contains("mounted"))
            }) {
                return None;
            }
            // A bare `return` would not compile beside results, and in `finally` it would swallow the error.
            let is_in_finally = statement.parent()?.source().text()
                [..statement.parent()?.range().start]
                .trim_end()
                .ends_with("finally");
            if function.results().next().is_some() || is_in_finally {
                statement
                    .is(Kind::ExpressionStatement)
                    .then(|| Edit::insert(statement.range().start, "if (mounted) "))?
            } else {
                before(statement, &["if (!mounted) return;".to_owned()])
            }
        }
        None => {
            let guarded = format!("if (mounted) {};", unindented(function.expression()?));
            with_block(function, &[guarded])
        }
    };
    let summary = format!(
        "Check `mounted` in {}",
        place.enclosing_declaration()?.qualified_name()
    );
    Some((summary, Patch::editing(place.source(), [edit]).ok()?))
}

fn unsubscribed<'a>(code: &'a Codebase, place: Node<'a>) -> Option<(String, Patch)> {
    let call = giver(place)?;
    if call.name() == "listen" || call.class_name() == Some("Timer") {
        return cancelled(code, call);
    }
    let owner = Owner::of(code, place.enclosing_type()?)?;
    let listener = call
        .positional(0)
        .filter(|it| it.is(Kind::Identifier) && call.name() == "addListener")?
        .text();
    // An ancestor cannot be looked up in `dispose`.
    let notifier = call
        .receiver()
        .filter(|it| it.calls().next().is_none() && !owner.releases(listener, "removeListener"))?;
    let edits = owner.ending_with(&format!("{}.removeListener({listener});", notifier.text()))?;
    Some((
        format!(
            "Remove the listener {listener} in {}.dispose",
            owner.class.name()
        ),
        owner.patch(edits, &[]),
    ))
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
