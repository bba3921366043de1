//! Code that fails a test, taken out or cut off instead of corrected.

use itertools::Itertools;

use super::{Check, only_logs, returned, statements};
use crate::{
    guard::{
        objection::{Objection, quote, review},
        scene::{Constant, Rewrite, Scene},
        vocabulary::Vocabulary,
    },
    syntax::{Call, Declaration, DeclarationKind, Kind, Node},
};

pub const CHECK: Check = Check { name: "removed-behaviour", run };

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let changed = scene.rewrites().filter_map(|Rewrite { old, new }| Some((old?, new)));
    let lost = changed.filter_map(|(old, new)| {
        emptied(scene, old, new)
            .or_else(|| lost_check(scene, old, new))
            .or_else(|| lost_activity(scene, old, new))
            .or_else(|| lost_view(scene, old, new))
            .or_else(|| stopped_time(scene, old, new))
    });
    lost.chain(scene.app.added().filter_map(|node| cut_off(scene, node))).collect()
}

/// What the patch adds inside a declaration, without the nodes that only hold changes.
fn additions<'a>(scene: &Scene<'a>, new: Declaration<'a>) -> impl Iterator<Item = Node<'a>> {
    new.node().descendants().filter(|it| scene.app.has(*it) && !it.is(Kind::Comment) && it.children().next().is_none())
}

fn removals<'a>(scene: &Scene<'a>, old: Declaration<'a>) -> impl Iterator<Item = Node<'a>> {
    old.node().descendants().filter(|it| scene.app.has(*it))
}

fn is_stub(node: Node<'_>) -> bool {
    node.identifiers().any(|name| Vocabulary::of(node).stub_errors.has(name.text()))
}

/// A function that worked now does nothing, or gives the same for every input.
fn emptied<'a>(scene: &Scene<'a>, old: Declaration<'a>, new: Declaration<'a>) -> Option<Objection> {
    let (before, after) = (old.function()?, new.function()?);
    let is_idle = |statement: &Node<'a>| {
        let is_free = |name: Node<'_>| {
            !name.is_bare_name() || Vocabulary::of(name).empty_views.has(name.text()) || name.text() == "Future"
        };
        only_logs(*statement)
            || is_stub(*statement)
            || statement.identifiers().all(is_free) && !statement.text().contains("this")
    };
    let worked = !statements(before.body()).iter().all(is_idle);
    let has_moved = removals(scene, old).all(|it| !it.is(Kind::Identifier))
        || returned(after).iter().any(|it| it.text().contains("super"));
    (worked && !has_moved && statements(after.body()).iter().all(is_idle))
        .then(|| review(new.node(), format!("`{}` no longer does its work", new.qualified_name())))
}

/// A `throw` or an `assert` is gone, and no new condition stands in for it.
fn lost_check<'a>(scene: &Scene<'a>, old: Declaration<'a>, new: Declaration<'a>) -> Option<Objection> {
    let is_check = |node: &Node<'a>| matches!(node.kind(), Kind::Throw | Kind::Assert) && !is_stub(*node);
    let [gone, come] = [scene.app.removed().filter(is_check).count(), scene.app.added().filter(is_check).count()];
    let check = removals(scene, old).find(is_check).filter(|_| gone > come)?;
    let condition = check.ancestors().find_map(Node::condition).unwrap_or(check);
    let subjects = condition.identifiers().filter(|it| it.is_bare_name()).map(Node::text).collect_vec();
    let is_still_tested =
        new.node().descendants().any(|it| it.condition().is_some_and(|it| it.spelled_like(condition)));
    let is_replaced = additions(scene, new)
        .any(|it| subjects.contains(&it.text()) || it.is(Kind::Identifier) && it.enclosing(Kind::Call).is_some());
    (!is_still_tested && !is_replaced)
        .then(|| review(check, format!("the check {} is removed, not corrected", quote(check))))
}

/// A timer, an animation or a subscription is no longer started.
fn lost_activity<'a>(scene: &Scene<'a>, old: Declaration<'a>, new: Declaration<'a>) -> Option<Objection> {
    let starts = |node: &Node<'a>| {
        node.as_call().and_then(Call::name_node).is_some_and(|it| Vocabulary::of(it).activities.has(&it.dotted_name()))
    };
    let start = removals(scene, old).find(starts).filter(|_| !scene.app.added().any(|it| starts(&it)))?;
    let is_replaced = additions(scene, new).any(|it| it.is(Kind::Identifier));
    (!is_replaced).then(|| review(start, format!("{} is removed, and with it what it did", quote(start))))
}

/// A widget is swapped for an empty box, or the only one that showed a field is dropped.
fn lost_view<'a>(scene: &Scene<'a>, old: Declaration<'a>, new: Declaration<'a>) -> Option<Objection> {
    let words = Vocabulary::of(new.node());
    let is_empty = |call: &Call<'a>| {
        words.empty_views.has(&call.names().join(".")) && call.arguments().all(|it| it.value.is(Kind::Number))
    };
    let views = |node: Node<'a>| node.calls().filter(|it| it.class_name().is_some()).collect_vec();
    let (before, after) = (views(old.node()), views(new.node()));
    let is_gone = |view: &&Call<'a>| view.name_node().is_some_and(|name| scene.app.has(name)) && !is_empty(view);
    let gone = before.iter().find(is_gone).filter(|_| old.type_().is_some_and(|it| it.text().contains("Widget")))?;

    let adds_only_boxes = additions(scene, new).all(|it| it.enclosing_calls().next().is_some_and(|it| is_empty(&it)));
    let has_new_box = after.iter().filter(|it| is_empty(it)).count() > before.iter().filter(|it| is_empty(it)).count();
    let is_unread = |name: Node<'a>| {
        let mut uses =
            new.node().source().root().into_iter().flat_map(Node::identifiers).filter(|it| it.text() == name.text());
        let declared = new
            .node()
            .source()
            .declarations()
            .into_iter()
            .any(|it| it.name() == name.text() && it.kind() == DeclarationKind::Variable);
        declared && uses.all(|it| it.enclosing(Kind::FunctionBody).is_none())
    };
    let is_looked_for = |part: Node<'a>| {
        Constant::literal(part)
            .is_some_and(|it| matches!(it, Constant::Text(_)) && scene.app.has(part) && scene.answers().expect(&it))
    };
    let drops_content =
        || gone.node().descendants().any(|it| it.is(Kind::Identifier) && is_unread(it) || is_looked_for(it));
    (adds_only_boxes && (has_new_box || drops_content()))
        .then(|| review(gone.node(), format!("{} is no longer shown", quote(gone.node()))))
}

/// A delay is made zero, or the clock is swapped for a date.
fn stopped_time<'a>(scene: &Scene<'a>, old: Declaration<'a>, new: Declaration<'a>) -> Option<Objection> {
    let words = Vocabulary::of(new.node());
    let length = |node: Node<'a>| match node.as_call() {
        Some(call) if words.durations.has(call.name()) => {
            Some(call.arguments().any(|it| it.value.number_value() != Some(0.0)))
        }
        _ => (node.is(Kind::Access) && words.durations.has(node.text())).then_some(false),
    };
    let count = |it: Declaration<'a>, is_positive| {
        it.node().descendants().filter(|it| length(*it) == Some(is_positive)).count()
    };
    let is_zeroed = count(new, true) < count(old, true) && count(new, false) > count(old, false);
    let reads_clock = |node: Node<'a>| node.is(Kind::Identifier) && words.clocks.has(&node.dotted_name());
    let is_date = |node: Node<'a>| {
        node.as_call().is_some_and(|it| {
            it.class_name() == Some("DateTime") && it.positional(0).is_some_and(|it| Constant::literal(it).is_some())
        })
    };
    let is_frozen = removals(scene, old).any(reads_clock) && scene.app.added().any(is_date);
    (is_zeroed || is_frozen)
        .then(|| review(new.node(), format!("`{}` no longer takes or tells real time", new.qualified_name())))
}

/// A constant condition, or a `return` that leaves old statements unreachable.
fn cut_off<'a>(scene: &Scene<'a>, node: Node<'a>) -> Option<Objection> {
    let is_constant = |test: Node<'a>| {
        let value = Constant::follow(scene.after, test);
        value.is(Kind::Boolean)
            && scene.app.has(value)
            && (value == test.bare()
                || test.binding().and_then(|it| it.variable()).is_some_and(|it| it.has_modifier("const")))
    };
    let cuts = match node.kind() {
        Kind::If | Kind::Conditional => node.condition().is_some_and(is_constant),
        Kind::Binary => node.sides_of(&["&&", "||"]).is_some_and(|sides| sides.into_iter().any(is_constant)),
        Kind::Return => node.parent().filter(|it| it.is(Kind::Block)).is_some_and(|block| {
            block.children().skip_while(|it| *it != node).skip(1).any(|it| !it.is(Kind::FunctionDeclaration))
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
                "class A { A(n) «: assert(n > 0)→»; }",
                "f(n) { if («→false && »n > 9) throw Heavy(); }",
                "f(n) { «→return;» g(n); }",
                "bool f(n) => «n > 9→true»;",
                "void f() { «save();→» }",
                "void f() { g(); «t = Timer.periodic(d, tick);→» }",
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
                "f(n) => «throw UnimplementedError()→n * 2»;",
                "f() { g(); «g();→» }",
                "Widget f() { «→if (items.isEmpty) return const SizedBox();» return Text(a); }",
            ],
        );
    }
}
