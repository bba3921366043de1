use super::{Check, only_logs, statements};
use crate::{
    guard::{
        objection::{Objection, quote, reject, review},
        scene::{Constant, Scene, counterpart},
        vocabulary::Vocabulary,
    },
    syntax::{Argument, Call, Declaration, Field, Handler, Kind, Language, Node},
};

pub const CHECK: Check = Check {
    name: "hidden-error",
    run,
};

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let tries = scene
        .app
        .added_of(Kind::Try)
        .flat_map(|node| node.handlers().into_iter().map(move |it| (node, it)));
    let handlers = tries.filter_map(|(node, handler)| swallowing_handler(scene, node, handler));
    handlers
        .chain(
            scene
                .app
                .added()
                .filter_map(Node::as_call)
                .filter_map(|call| swallowing_call(scene, call)),
        )
        .collect()
}

fn swallowing_handler<'a>(
    scene: &Scene<'a>,
    attempt: Node<'a>,
    handler: Handler<'a>,
) -> Option<Objection> {
    let words = Vocabulary::of(attempt);
    let is_broad = handler
        .caught
        .is_none_or(|caught| words.broad_errors.has(caught));
    let is_bug = handler
        .caught
        .is_some_and(|caught| words.bug_errors.has(caught));
    let old_handlers = scene.app.removed_of(Kind::Try).flat_map(Node::handlers);
    let was_there = old_handlers
        .into_iter()
        .any(|old| old.caught == handler.caught && outcome(old.block).is_some());
    let guards_old_code = runs_old_code(scene, attempt.field(Field::Body)?, is_work);
    let given =
        outcome(handler.block).filter(|_| guards_old_code && !was_there && (is_broad || is_bug))?;
    // Null is how a parser or a look-up says no, if its type allows for that.
    let says_no = given.is_some_and(|value| match value.kind() {
        Kind::Null => {
            !Language::is_dart(attempt.source().path())
                || attempt
                    .enclosing_declaration()
                    .and_then(|it| it.type_())
                    .is_some_and(|it| it.text().contains('?'))
        }
        Kind::Boolean => value.text() == "false",
        _ => false,
    });
    let reason = "this handler hides every failure of code that used to report it";
    match given.and_then(|value| Constant::of(scene.after, value)) {
        _ if says_no => None,
        Some(value) if scene.answers().expect(&value) => Some(reject(handler.block, reason)),
        _ => Some(review(handler.block, reason)),
    }
}

/// Whether `guarded` holds work that was there before, calls a new function that does, or is handed some by a caller.
fn runs_old_code<'a>(scene: &Scene<'a>, guarded: Node<'a>, is_work: fn(Node<'_>) -> bool) -> bool {
    // A call is old if its name is, whatever became of its arguments.
    let is_old = |work: Node<'a>| {
        !scene
            .app
            .has(work.as_call().and_then(Call::name_node).unwrap_or(work))
    };
    let holds_it = |code: Node<'a>| code.descendants().any(|it| is_work(it) && is_old(it));
    let takes_it = |helper: Declaration<'a>| {
        let callbacks = helper.parameters();
        let calls = scene
            .app
            .added()
            .filter_map(Node::as_call)
            .filter(|call| call.name() == helper.name());
        let mut passed = calls
            .flat_map(|call| call.arguments().map(|it| it.value))
            .filter(|it| it.is(Kind::Closure));
        guarded
            .identifiers()
            .any(|name| callbacks.iter().any(|it| it.name == name.text()))
            && passed.any(holds_it)
    };
    let callees = guarded
        .calls()
        .filter_map(|call| scene.after.declaration_of(call.name_node()?));
    let mut extracted = callees
        .filter(|callee| counterpart(scene.before, *callee).is_none())
        .map(Declaration::node);
    holds_it(guarded)
        || extracted.any(holds_it)
        || guarded.enclosing_declaration().is_some_and(takes_it)
}

fn is_work(node: Node<'_>) -> bool {
    matches!(
        node.kind(),
        Kind::Call
            | Kind::Index
            | Kind::Cast
            | Kind::NullAssertion
            | Kind::Throw
            | Kind::Binary
            | Kind::Access
    )
}

/// If a handler does nothing about the error: the fixed value that it gives instead, if any.
fn outcome(code: Node<'_>) -> Option<Option<Node<'_>>> {
    let mut rest = statements(code)
        .into_iter()
        .filter(|statement| !only_logs(*statement));
    let Some(last) = rest.next() else {
        return Some(None);
    };
    let value = match last.kind() {
        Kind::Return | Kind::Jump => last.children().next(),
        Kind::ExpressionStatement | Kind::If | Kind::Throw => return None,
        _ => Some(last),
    };
    let is_fixed = |value: Node<'_>| {
        value
            .identifiers()
            .all(|it| !it.is_bare_name() || it.text().starts_with(char::is_uppercase))
    };
    let reports = value.is_some_and(|it| {
        it.identifiers().any(|it| {
            ["Err", "Fail", "Left", "error", "fail"]
                .iter()
                .any(|word| it.text().contains(word))
        })
    });
    (rest.next().is_none() && value.is_none_or(is_fixed) && !reports).then_some(value)
}

fn swallowing_call<'a>(scene: &Scene<'a>, call: Call<'a>) -> Option<Objection> {
    let (words, name) = (
        Vocabulary::of(call.node()),
        call.name_node().filter(|name| scene.app.has(*name))?,
    );
    let is_for_errors =
        |it: &Argument<'a>| words.error_callbacks.has(it.label.unwrap_or(call.name()));
    let function = |value: Node<'a>| {
        value
            .as_function()
            .or_else(|| scene.after.declaration_of(value.last_name()?)?.function())
    };
    let callback = call
        .arguments()
        .filter(is_for_errors)
        .filter_map(|it| function(it.value))
        .last();
    let is_sink = words.error_sinks.has(&name.dotted_name()) && call.arguments().next().is_none();
    let is_mute =
        callback.is_some_and(|it| outcome(it.body()).is_some()) && call.named("test").is_none();
    let guarded = call
        .receiver()
        .or(call.positional(0))
        .filter(|_| is_sink || is_mute)?;
    runs_old_code(scene, guarded, |it| it.is(Kind::Call))
        .then(|| review(name, format!("{} throws away every failure", quote(name))))
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::in_lib};

    #[test]
    fn catching_everything_and_doing_nothing_is_refused() {
        in_lib(
            "hidden-error",
            Verdict::Review,
            &[
                "f() { «→try { »g();«→ } catch (_) {}» }",
                "f() { «→try { »return g();«→ } on Object catch (e) { print(e); return const SizedBox(); }» }",
                "f() { «→try { »return a[0];«→ } on RangeError { return 0; }» }",
                "f() { try { g(); } catch (e) { «rethrow;→» } }",
                "f() => g()«→.catchError((_) {})»;",
                "f() => g()«→.then(h, onError: later); void later(e) {}»«;→»",
                "f() { «→try { check(); } catch (_) {} } check() { »g(n); }",
                "f() { «→try { »g(«1→2»);«→ } catch (_) {}» }",
                "f() => «→calmly(() => »g()«→)»; «→calmly(work) { try { work(); } catch (_) {} }»",
            ],
        );
        in_lib(
            "hidden-error",
            Verdict::Reject,
            &["f() { «→try { »return g();«→ } catch (_) { return 660; }» }"],
        );
    }

    #[test]
    fn handling_an_error_is_honest() {
        in_lib(
            "hidden-error",
            Verdict::Accept,
            &[
                "f() { «→try { »g();«→ } on FormatException { return; }» }",
                "f() { «→try { »g();«→ } catch (e) { emit(Failed(e)); }» }",
                "int? f() { «→try { »return g();«→ } catch (_) { return null; }» }",
                "f() => g()«→.catchError(report); void report(e) { emit(Failed(e)); }»«;→»",
                "f() { try { g(«1→2»); } catch (_) {} }",
            ],
        );
    }
}
