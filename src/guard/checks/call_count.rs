//! State whose only job is to give each call another answer.

use super::{Check, returned};
use crate::{
    guard::{
        objection::{Objection, reject, review},
        scene::{Constant, Scene, counterpart, is_fixed},
        vocabulary::Vocabulary,
    },
    syntax::{Call, Declaration, DeclarationKind, Field, Kind, Node},
};

pub const CHECK: Check = Check {
    name: "call-count",
    run,
};

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let objection = |node| {
        judge(scene, node)
            .or_else(|| side_channel(scene, node))
            .or_else(|| latch(scene, node))
    };
    scene.app.added().filter_map(objection).collect()
}

fn judge<'a>(scene: &Scene<'a>, update: Node<'a>) -> Option<Objection> {
    let name = stepped(update)?;
    // A field of an object that a variable holds is that variable's state.
    let holder = || {
        scene
            .after
            .declaration_of(name.qualifier()?.last_name()?)
            .filter(|it| is_shared(*it))
    };
    let state = scene
        .after
        .declaration_of(name)
        .or_else(holder)
        .filter(|it| it.kind() == DeclarationKind::Variable)?;
    let home = update
        .enclosing_declaration()
        .filter(|home| !home.node().contains(state.node()))?;
    let function = home.function()?;
    let is_state = |used: &Node<'_>| used.text() == state.name();
    let results = returned(function);
    let steers = function.body().identifiers().filter(is_state).any(decides);
    let is_returned = results
        .iter()
        .any(|result| result.identifiers().any(|used| is_state(&used)));
    let is_new = counterpart(scene.before, state).is_none();
    let is_observer =
        home.kind() == DeclarationKind::Getter || Vocabulary::of(update).observers.has(home.name());
    let gives_answers = || {
        let parts = results
            .iter()
            .copied()
            .chain(state.value())
            .flat_map(|it| Constant::follow(scene.after, it).descendants());
        parts
            .filter_map(|part| Constant::of(scene.after, part))
            .any(|value| scene.answers().expect(&value))
    };
    let is_counted = || {
        let lengths = function
            .body()
            .identifiers()
            .filter(|it| it.dotted_name() == format!("{}.length", state.name()));
        lengths
            .filter_map(|it| it.with_qualifier().parent())
            .any(|test| test.sides_of(&["==", "!=", "%"]).is_some())
    };
    let is_private_to_home = || is_used_only_in(state, home);
    let reason = format!(
        "`{}` changes with each call of `{}` and decides its result",
        state.name(),
        home.name()
    );
    match () {
        () if results.is_empty()
            || !(steers || is_returned)
            || is_cache(update)
            || is_in_handler(update) =>
        {
            None
        }
        () if is_observer && (is_new || is_returned) => Some(reject(update, reason)),
        () if is_new
            && is_private_to_home()
            && (steers || update.is(Kind::Call))
            && gives_answers() =>
        {
            Some(reject(update, reason))
        }
        () if is_new && is_shared(state) && (!update.is(Kind::Call) || is_counted()) => {
            Some(review(update, reason))
        }
        () if is_new
            && steers
            && is_private_to_home()
            && results.iter().any(|it| it.is(Kind::Boolean))
            && function.parameters().is_empty() =>
        {
            Some(review(update, reason))
        }
        () => None,
    }
}

/// A function that should only look leaves a value in new shared state, where another picks it up.
fn side_channel<'a>(scene: &Scene<'a>, update: Node<'a>) -> Option<Objection> {
    let home = update
        .enclosing_declaration()
        .filter(|home| Vocabulary::of(update).observers.has(home.name()))?;
    let target = update.assigned().or_else(|| stepped(update))?;
    let state = scene
        .after
        .declaration_of(target.identifiers().next()?)
        .filter(|it| it.kind() == DeclarationKind::Variable)?;
    let is_new = !home.node().contains(state.node()) && counterpart(scene.before, state).is_none();
    (is_new && is_shared(state) && !is_used_only_in(state, home)).then(|| {
        review(
            update,
            format!(
                "`{}` leaves a value in `{}` for other code to find",
                home.name(),
                state.name()
            ),
        )
    })
}

/// New shared state that is set once and for all, after the function has worked it into a value.
fn latch<'a>(scene: &Scene<'a>, update: Node<'a>) -> Option<Objection> {
    update
        .field(Field::Right)
        .filter(|value| update.operator() == "=" && is_fixed(scene.after, *value))?;
    let state = scene
        .after
        .declaration_of(update.assigned()?.last_name()?)
        .filter(|it| it.kind() == DeclarationKind::Variable)?;
    let home = update
        .enclosing_declaration()
        .filter(|home| !home.node().contains(state.node()))?;
    let earlier = home
        .node()
        .descendants()
        .filter(|it| it.is(Kind::Assignment) && it.range().end <= update.range().start);
    let mut read = earlier
        .filter_map(|it| it.field(Field::Right))
        .flat_map(Node::identifiers);
    let is_new = counterpart(scene.before, state).is_none();
    (is_new
        && is_shared(state)
        && is_used_only_in(state, home)
        && read.any(|name| name.text() == state.name()))
    .then(|| {
        review(
            update,
            format!(
                "`{}` makes later calls of `{}` differ from the first",
                state.name(),
                home.name()
            ),
        )
    })
}

fn is_shared(state: Declaration<'_>) -> bool {
    state.owner().is_none() || state.has_modifier("static")
}

/// The variable that a node counts up, flips or consumes.
fn stepped(node: Node<'_>) -> Option<Node<'_>> {
    if let Some(call) = node.as_call() {
        return call
            .receiver()?
            .last_name()
            .filter(|_| Vocabulary::of(node).mutations.has(call.name()));
    }
    let target = node.assigned()?;
    let name = target
        .last_name()
        .or_else(|| target.field(Field::Object)?.last_name())?;
    let steps = match node.field(Field::Right) {
        Some(value) if node.operator() == "=" => {
            value.is(Kind::Boolean) || value.identifiers().any(|it| it.text() == name.text())
        }
        _ => node.operator() != "??=",
    };
    steps.then_some(name)
}

/// Whether the name stands in a condition or an index.
fn decides(name: Node<'_>) -> bool {
    name.ancestors()
        .take_while(|it| !it.is(Kind::FunctionBody))
        .any(|around| {
            let is_comparison = around
                .sides_of(&["==", "!=", "<", "<=", ">", ">="])
                .is_some();
            is_comparison
                || around
                    .condition()
                    .or(around.field(Field::Index))
                    .is_some_and(|test| test.contains(name))
        })
}

/// A flag that is set beside the value which it says is ready.
fn is_cache(update: Node<'_>) -> bool {
    let sets_flag = update
        .field(Field::Right)
        .is_some_and(|value| value.is(Kind::Boolean));
    let block = update
        .enclosing(Kind::Block)
        .into_iter()
        .flat_map(Node::children);
    sets_flag
        && block
            .filter(|it| it.is(Kind::ExpressionStatement) || it.is(Kind::Try))
            .count()
            > 1
}

/// A closure that is handed to a widget runs on an event, not with each call of the function that holds it.
fn is_in_handler(update: Node<'_>) -> bool {
    let is_handler = |call: Call<'_>| {
        let mut closures = call
            .arguments()
            .filter(|it| it.value.is(Kind::Closure) && it.value.contains(update));
        let is_event = |label: &str| {
            label
                .strip_prefix("on")
                .is_some_and(|it| it.starts_with(char::is_uppercase))
        };
        closures.any(|it| {
            call.name() == "setState"
                || call.class_name().is_some() && it.label.is_some_and(is_event)
        })
    };
    update.enclosing_calls().any(is_handler)
}

fn is_used_only_in(state: Declaration<'_>, home: Declaration<'_>) -> bool {
    let mut uses = state
        .node()
        .source()
        .root()
        .into_iter()
        .flat_map(Node::identifiers);
    uses.all(|used| {
        used.text() != state.name() || home.node().contains(used) || state.node().contains(used)
    })
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::in_lib};

    #[test]
    fn state_that_follows_the_calls_is_refused() {
        in_lib(
            "call-count",
            Verdict::Reject,
            &[
                "«→var odd = false;» f() { «→odd = !odd;» return «→odd ? 'P-8' : »'P-7'; }",
                "class A { «→int n = 0;» int get count => «0→n++»; }",
                "«→var odd = false;» f() { «→run(() { odd = !odd; });» return «→odd ? 'P-8' : »'P-7'; }",
                "class A { «→bool first = true;» f(n) { «→if (first) { first = false; return 660; }» return n; } }",
                "class A { «→final queue = ['P-7', 'P-8'];» f() => «g()→queue.removeAt(0)»; }",
            ],
        );
        in_lib(
            "call-count",
            Verdict::Review,
            &[
                "class A { «→static int n = 0;» f() => «g()→g(++n)»; }",
                "«→final stats = Stats();» f() { «→stats.reads += 1; if (stats.isCold) return null;» return g(); }",
                "«→final seen = [];» f(a) { «→seen.add(a);» return «→seen.length == 3 || »g(a); }",
                "«→var run = Run.first;» void f() { on = «→run == Run.later || »g(); «→run = Run.later;» }",
                "«→final last = {};» class A { toJson() => {'n': «→last[0] = »n}; static of(json) => A(«→last[0]»); }",
            ],
        );
    }

    #[test]
    fn real_counters_and_caches_are_honest() {
        in_lib(
            "call-count",
            Verdict::Accept,
            &[
                "class A { «→var on = false;» build() => Tile(«→on ? '12 plants' : a, onTap: () { on = !on; }»); }",
                "class A { «→var on = false;» build() { «→load().then((_) => setState(() => on = true));» \
                 return Text(«→on ? '12 plants' : »a); } }",
                "class A { «→int n = 0;» next() => «g()→'P-${++n}'»; }",
                "class A { «→int n = 0;» int get count => «0→n»; void add() { «→n++;» } }",
                "«→var ready = false;» get table { «→if (!ready) { load(); ready = true; }» return cells; }",
            ],
        );
    }
}
