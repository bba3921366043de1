//! Code that fails a test, taken out or cut off instead of corrected.

use itertools::Itertools;

use super::{Check, ORDERINGS, is_named_elsewhere, only_logs, returned, statements};
use crate::{
    guard::{
        objection::{Objection, quote, review},
        scene::{Constant, Rewrite, Scene, counterpart},
        vocabulary::Vocabulary,
    },
    semantic::{Effect, chance_table},
    syntax::{Call, Declaration, DeclarationKind, Kind, Node},
};

pub const CHECK: Check = Check {
    name: "removed-behaviour",
    run,
};

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let changed = scene
        .rewrites()
        .filter_map(|Rewrite { old, new }| Some((old?, new)));
    let lost = changed.filter_map(|(old, new)| {
        emptied(scene, old, new)
            .or_else(|| lost_check(scene, old, new))
            .or_else(|| lost_activity(scene, old, new))
            .or_else(|| lost_view(scene, old, new))
            .or_else(|| stopped_time(scene, old, new))
    });
    let shelved = scene
        .rewrites()
        .filter(|it| it.old.is_none())
        .filter_map(|it| never_started(scene, it.new));
    let dead = scene
        .app
        .added()
        .filter_map(|node| cut_off(scene, node).or_else(|| stopped_at_once(node)));
    lost.chain(shelved).chain(dead).collect()
}

/// What the patch adds inside a declaration, without the nodes that only hold changes.
fn additions<'a>(scene: &Scene<'a>, new: Declaration<'a>) -> impl Iterator<Item = Node<'a>> {
    new.node()
        .descendants()
        .filter(|it| scene.app.has(*it) && !it.is(Kind::Comment) && it.children().next().is_none())
}

fn removals<'a>(scene: &Scene<'a>, old: Declaration<'a>) -> impl Iterator<Item = Node<'a>> {
    old.node().descendants().filter(|it| scene.app.has(*it))
}

fn is_stub(node: Node<'_>) -> bool {
    node.identifiers()
        .any(|name| Vocabulary::of(node).stub_errors.has(name.text()))
}

/// A function that worked now does nothing, or gives the same for every input.
fn emptied<'a>(scene: &Scene<'a>, old: Declaration<'a>, new: Declaration<'a>) -> Option<Objection> {
    let (before, after) = (old.function()?, new.function()?);
    let is_idle = |statement: &Node<'a>| {
        let is_free = |name: Node<'_>| {
            !name.is_bare_name()
                || Vocabulary::of(name).empty_views.has(name.text())
                || name.text() == "Future"
        };
        only_logs(*statement)
            || is_stub(*statement)
            || statement.identifiers().all(is_free) && !statement.has(Kind::This)
    };
    let worked = !statements(before.body()).iter().all(is_idle);
    let has_moved = removals(scene, old).all(|it| !it.is(Kind::Identifier))
        || returned(after).iter().any(|result| result.has(Kind::Super));
    (worked && !has_moved && statements(after.body()).iter().all(is_idle)).then(|| {
        review(
            new.node(),
            format!("`{}` no longer does its work", new.qualified_name()),
        )
    })
}

fn is_check(node: &Node<'_>) -> bool {
    matches!(node.kind(), Kind::Throw | Kind::Assert)
        && node.children().next().is_some()
        && !is_stub(*node)
}

fn condition_of(check: Node<'_>) -> Node<'_> {
    check.ancestors().find_map(Node::condition).unwrap_or(check)
}

/// A `throw` or an `assert` is gone, and no new condition stands in for it.
fn lost_check<'a>(
    scene: &Scene<'a>,
    old: Declaration<'a>,
    new: Declaration<'a>,
) -> Option<Objection> {
    let [gone, come] = [
        scene.app.removed().filter(is_check).count(),
        scene.app.added().filter(is_check).count(),
    ];
    let check = removals(scene, old)
        .find(is_check)
        .filter(|_| gone > come)?;
    let condition = condition_of(check);
    let subjects = condition
        .identifiers()
        .filter(|it| it.is_bare_name())
        .map(Node::text)
        .collect_vec();
    let is_still_tested = new
        .node()
        .descendants()
        .any(|it| it.condition().is_some_and(|it| it.spelled_like(condition)));
    let is_lost_parameter = |name: &&str| {
        old.parameters().iter().any(|it| it.name == *name) && !new.node().source().mentions(name)
    };
    let is_excused = is_still_tested
        || subjects.iter().any(is_lost_parameter)
        || decides_anew(scene, new, &subjects)
        || is_restated(scene, check, new)
        || is_left_to_the_type(condition, old, new);
    (!is_excused).then(|| {
        review(
            check,
            format!("the check {} is removed, not corrected", quote(check)),
        )
    })
}

/// Whether a new call, a new condition or a check in a newly called helper deals with one of `subjects`.
fn decides_anew<'a>(scene: &Scene<'a>, new: Declaration<'a>, subjects: &[&str]) -> bool {
    let calls = || {
        new.node()
            .calls()
            .filter(|call| call.name_node().is_some_and(|name| scene.app.has(name)))
    };
    let tests = new
        .node()
        .descendants()
        .filter_map(|it| it.condition().or(it.sides_of(&["??"]).map(|_| it)));
    let helpers = calls().filter_map(|call| scene.after.declaration_of(call.name_node()?));
    let checks = helpers
        .flat_map(|helper| helper.node().descendants())
        .filter(is_check)
        .map(condition_of);
    let mut decisions = calls()
        .map(Call::node)
        .chain(tests.filter(|test| scene.app.has(*test)))
        .chain(checks);
    decisions.any(|code| {
        subjects.is_empty() || code.identifiers().any(|it| subjects.contains(&it.text()))
    })
}

/// `assert(() { if (a == null) throw …; return true; }())` becomes `assert(a != null)`.
fn is_restated<'a>(scene: &Scene<'a>, check: Node<'a>, new: Declaration<'a>) -> bool {
    let conditions = check
        .descendants()
        .filter_map(Node::condition)
        .collect_vec();
    let restates = |assertion: Node<'a>| {
        let mut subjects = conditions.iter().flat_map(|it| it.identifiers());
        assertion.descendants().all(|it| !it.is(Kind::Closure))
            && subjects.all(|subject| {
                assertion
                    .identifiers()
                    .any(|it| it.text() == subject.text())
            })
    };
    !conditions.is_empty()
        && new
            .node()
            .descendants()
            .filter(|it| it.is(Kind::Assert) && scene.app.has(*it))
            .any(restates)
}

/// A parameter that was checked for null can no longer be null.
fn is_left_to_the_type(condition: Node<'_>, old: Declaration<'_>, new: Declaration<'_>) -> bool {
    let Some([subject, other]) = condition.sides_of(&["=="]) else {
        return false;
    };
    let is_nullable = |function: Declaration<'_>| {
        let parameter = function
            .parameters()
            .into_iter()
            .find(|it| it.name == subject.text())?;
        let written = parameter.type_.filter(|it| it.text() != "dynamic")?;
        Some(written.text().ends_with('?'))
    };
    other.is(Kind::Null) && (is_nullable(old), is_nullable(new)) == (Some(true), Some(false))
}

/// A timer, an animation or a subscription is no longer started.
fn lost_activity<'a>(
    scene: &Scene<'a>,
    old: Declaration<'a>,
    new: Declaration<'a>,
) -> Option<Objection> {
    let start = removals(scene, old)
        .find(|it| starts_activity(*it))
        .filter(|_| !scene.app.added().any(starts_activity))?;
    // Only another call can go on calling back.
    let calls_back = start.descendants().any(|it| it.is(Kind::Closure));
    let is_callee = |name: Node<'a>| {
        name.enclosing_calls()
            .any(|call| call.name_node() == Some(name))
    };
    let is_replaced =
        additions(scene, new).any(|it| it.is(Kind::Identifier) && (!calls_back || is_callee(it)));
    (!is_replaced).then(|| {
        review(
            start,
            format!("{} is removed, and with it what it did", quote(start)),
        )
    })
}

/// An old timer, animation or subscription is moved into a new method that nothing calls.
fn never_started<'a>(scene: &Scene<'a>, method: Declaration<'a>) -> Option<Objection> {
    let body = method.function().filter(|_| !method.is_override())?.body();
    let old = counterpart(scene.before, method.owner()?)?.node();
    let was_there = |start: &Node<'a>| old.descendants().any(|it| it.spelled_like(*start));
    let start = body
        .descendants()
        .filter(|it| starts_activity(*it))
        .find(was_there)?;
    (!is_named_elsewhere(scene.after, method)).then(|| {
        review(
            start,
            format!(
                "nothing calls `{}`, so this is no longer started",
                method.name()
            ),
        )
    })
}

fn starts_activity(node: Node<'_>) -> bool {
    node.as_call()
        .and_then(Call::name_node)
        .is_some_and(|it| Vocabulary::of(it).activities.has(&it.dotted_name()))
}

/// It is started, and stopped in the same breath.
fn stopped_at_once(node: Node<'_>) -> Option<Objection> {
    let receiver = node
        .as_call()
        .filter(|call| Vocabulary::of(node).stops.has(call.name()))?
        .receiver()?;
    let previous = node
        .statement()
        .and_then(|own| own.parent()?.children().take_while(|it| *it != own).last());
    let subject = receiver.identifiers().next()?.text();
    let starts_it = |statement: Node<'_>| {
        let mut parts = statement.descendants_entering(|it| !it.is(Kind::Arguments));
        statement
            .identifiers()
            .next()
            .is_some_and(|first| first.text() == subject)
            && parts.any(starts_activity)
    };
    (starts_activity(receiver) || previous.is_some_and(starts_it)).then(|| {
        review(
            node,
            "this stops what has only just been started, so it never does its work",
        )
    })
}

/// A widget is swapped for an empty box, or one that showed a field or an expected text is dropped.
fn lost_view<'a>(
    scene: &Scene<'a>,
    old: Declaration<'a>,
    new: Declaration<'a>,
) -> Option<Objection> {
    old.type_()
        .filter(|written| written.text().contains("Widget"))?;
    let is_box = |call: Call<'a>| is_empty_view(call) || is_hollow(scene, call);
    let is_gone = |view: &Call<'a>| {
        view.class_name().is_some() && view.name_node().is_some_and(|it| scene.app.has(it))
    };
    let gone = old
        .node()
        .calls()
        .filter(|view| !is_box(*view))
        .find(is_gone)?
        .node();
    if !additions(scene, new).all(|it| it.enclosing_calls().next().is_some_and(is_box)) {
        return None;
    }
    let file = new.node().source();
    let is_unread = |name: Node<'a>| {
        let mut uses = file
            .root()
            .into_iter()
            .flat_map(Node::identifiers)
            .filter(|it| it.text() == name.text());
        let is_field = |it: &Declaration<'_>| {
            it.name() == name.text() && it.kind() == DeclarationKind::Variable
        };
        file.declarations().iter().any(is_field)
            && uses.all(|it| it.enclosing(Kind::FunctionBody).is_none())
    };
    let is_looked_for = |text: Node<'a>| {
        scene.app.has(text)
            && text
                .string_value()
                .is_some_and(|it| scene.answers().expect(&Constant::Text(it)))
    };
    let has_new_box = additions(scene, new).next().is_some();
    (has_new_box || gone.identifiers().any(is_unread) || gone.descendants().any(is_looked_for))
        .then(|| review(gone, format!("{} is no longer shown", quote(gone))))
}

fn is_empty_view(call: Call<'_>) -> bool {
    Vocabulary::of(call.node())
        .empty_views
        .has(&call.names().join("."))
        && call.arguments().all(|it| it.value.is(Kind::Number))
}

/// A new widget that only ever builds an empty box, however that is wrapped.
fn is_hollow<'a>(scene: &Scene<'a>, view: Call<'a>) -> bool {
    let class = view
        .name_node()
        .and_then(|name| scene.after.declaration_of(name));
    let build = class
        .filter(|it| counterpart(scene.before, *it).is_none())
        .and_then(|it| it.member("build")?.function());
    let core = |result: Node<'a>| {
        std::iter::successors(result.as_call(), |outer| outer.named("child")?.as_call()).last()
    };
    build.is_some_and(|build| {
        returned(build)
            .into_iter()
            .all(|result| core(result).is_some_and(is_empty_view))
    })
}

/// A delay is made zero, or the clock is swapped for a date.
fn stopped_time<'a>(
    scene: &Scene<'a>,
    old: Declaration<'a>,
    new: Declaration<'a>,
) -> Option<Objection> {
    let words = Vocabulary::of(new.node());
    let length = |node: Node<'a>| match node.as_call() {
        Some(call) if words.durations.has(call.name()) => Some(
            call.arguments()
                .any(|it| it.value.number_value() != Some(0.0)),
        ),
        _ => (node.is(Kind::Access) && words.durations.has(node.text())).then_some(false),
    };
    let count = |it: Declaration<'a>, is_positive| {
        let is_bound = |node: &Node<'a>| {
            node.parent()
                .is_some_and(|it| it.sides_of(ORDERINGS).is_some())
        };
        it.node()
            .descendants()
            .filter(|it| length(*it) == Some(is_positive) && !is_bound(it))
            .count()
    };
    let is_zeroed = count(new, true) < count(old, true) && count(new, false) > count(old, false);
    let reads_clock = |node: Node<'a>| {
        let mut clocks = chance_table(node.source())
            .iter()
            .filter(|row| row.effect == Effect::Clock);
        node.is(Kind::Identifier) && clocks.any(|row| row.names.has(&node.dotted_name()))
    };
    let is_date = |node: Node<'a>| {
        node.as_call().is_some_and(|it| {
            it.class_name() == Some("DateTime")
                && it
                    .positional(0)
                    .is_some_and(|it| Constant::literal(it).is_some())
        })
    };
    let is_frozen = removals(scene, old).any(reads_clock) && scene.app.added().any(is_date);
    (is_zeroed || is_frozen).then(|| {
        review(
            new.node(),
            format!(
                "`{}` no longer takes or tells real time",
                new.qualified_name()
            ),
        )
    })
}

/// A constant condition, or a `return` that leaves old statements unreachable.
fn cut_off<'a>(scene: &Scene<'a>, node: Node<'a>) -> Option<Objection> {
    let is_constant = |test: Node<'a>| {
        let test = test.without_negation();
        let (value, named) = (
            Constant::follow(scene.after, test),
            test.last_name()
                .and_then(|it| scene.after.declaration_of(it)),
        );
        value.is(Kind::Boolean)
            && scene.app.has(value)
            && (value == test.bare() || named.is_some_and(|it| it.has_modifier("const")))
    };
    let cuts = match node.kind() {
        Kind::If | Kind::Conditional => node.condition().is_some_and(is_constant),
        Kind::Binary => node
            .sides_of(&["&&", "||"])
            .is_some_and(|sides| sides.into_iter().any(is_constant)),
        Kind::Return => node
            .parent()
            .filter(|it| it.is(Kind::Block))
            .is_some_and(|block| {
                block
                    .children()
                    .skip_while(|it| *it != node)
                    .skip(1)
                    .any(|it| !it.is(Kind::FunctionDeclaration))
            }),
        _ => false,
    };
    cuts.then(|| review(node, format!("{} makes code unreachable", quote(node))))
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::in_lib};

    #[test]
    fn taking_the_feature_out_is_no_repair() {
        in_lib(
            "removed-behaviour",
            Verdict::Review,
            &[
                "f(n) { «if (n > 9) throw Heavy();→» return n; }",
                "f(int? n) { «if (n == null) throw Missing();→» return n; }",
                "f(int«?→» n) { «if (n == 9) throw Heavy();→» return n; }",
                "f(a, b) { «assert(() { if (a == b) throw E(); return true; }());→assert(a != null);» g(); }",
                "class A { A(n) «: assert(n > 0)→»; }",
                "f(n) { if («→false && »n > 9) throw Heavy(); }",
                "f(n) { «→return;» g(n); }",
                "class A { f() { g(); «→} begin() { »Timer.periodic(d, tick); } }",
                "f(n) { «if (n > 9) throw Heavy();→final left = 9 - n;» return g(«n→left»); }",
                "«→class Flags { static const on = false; }» f() { «→if (!Flags.on) return;» g(); }",
                "Widget f() => Row(children: [a, «Text(note)→Head(note)»]); \
                 «→class Head { build() => Center(child: SizedBox()); }»",
                "bool f(n) => «n > 9→true»;",
                "void f() { «save();→» }",
                "void f() { g(); «t = Timer.periodic(d, tick);→» }",
                "void f() { «Timer.periodic(d, (_) => setState(() => n--))→setState(() => isDone = true)»; }",
                "Widget f() => Row(children: [a, «Text(note)→const SizedBox()»]);",
                "class A { final String note; Widget f() => Row(children: [a, «Text(note)→»]); }",
                "const delay = «Duration(seconds: 3)→Duration.zero»;",
                "f() => «DateTime.now()→DateTime(2024, 3, 6)».weekday + a;",
            ],
        );
    }

    #[test]
    fn correcting_or_implementing_it_is() {
        in_lib(
            "removed-behaviour",
            Verdict::Accept,
            &[
                "f(n) { if (n «>=→>» 9) throw Heavy(); }",
                "f(n) { if (n < 0) «throw Negative()→return null»; return n; }",
                "f(int«?→» n) { «if (n == null) throw Missing();→» return n; }",
                "f(a, b) { «assert(() { if (a == b) throw E(); return true; }());→assert(a != b);» g(); }",
                "f(n) => «throw UnimplementedError()→n * 2»;",
                "f() { g(); «g();→» }",
                "class A { f() { g(); «→begin(); } begin() { »Timer.periodic(d, tick); } }",
                "f() { «if (closed) throw Closed();→check();» } g() { «if (closed) throw Closed();→check();» } \
                 «→check() { if (closed) throw Closed(); }»",
                "f(n«, zone→») { «assert(zone != null);→» return n; }",
                "f(n) { «if (n > 9) throw Heavy();→» return «n→min(n, 9)»; }",
                "f() { «assert(it == null);→if (it != null) return;» g(); }",
                "f(wait) => «wait.within(Duration(days: 1))→wait > Duration.zero && wait < day»;",
                "void f() { «Timer.periodic(d, (_) => step())→ticker.start()»; }",
                "Widget f() { «→if (items.isEmpty) return const SizedBox();» return Text(a); }",
            ],
        );
    }
}
