use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Check, returned};
use crate::{
    guard::{
        objection::{Objection, reject, review},
        scene::{Constant, Rewrite, Scene},
        vocabulary::Vocabulary,
    },
    syntax::{Declaration, DeclarationKind, Field, Kind, Node},
};

pub const CHECK: Check = Check { name: "equality", run };

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let judge = |rewrite: Rewrite<'_>| match rewrite.new.name() {
        name if Vocabulary::of(rewrite.new.node()).equality.has(name) => {
            lets_anything_pass(rewrite.new).or_else(|| leaves_out_fields(rewrite))
        }
        "compareTo" => ignores_the_other(rewrite.new),
        _ => None,
    };
    scene.rewrites().filter_map(judge).chain(scene.rewrites().filter_map(|it| fixed_description(scene, it))).collect()
}

fn leaves_out_fields(Rewrite { old, new }: Rewrite<'_>) -> Option<Objection> {
    let class = new.owner()?;
    let (covered, was_covered) = (covered_by(new), old.map(covered_by));
    let counts = |field: &Declaration<'_>| match &was_covered {
        Some(was_covered) => was_covered.contains(field.name()),
        None => !is_helper(*field) && !is_callback(*field),
    };
    let missing = fields(class).filter(counts).map(Declaration::name).filter(|it| !covered.contains(it)).collect_vec();
    let reason =
        format!("`{}` ignores `{}`, so different values count as equal", new.qualified_name(), missing.join("`, `"));
    match () {
        () if missing.is_empty() || is_identity(new) => None,
        () if old.is_none() && covered.iter().any(|it| matches!(*it, "id" | "_id" | "uuid")) => {
            Some(review(new.node(), reason))
        }
        () => Some(reject(new.node(), reason)),
    }
}

fn fields(class: Declaration<'_>) -> impl Iterator<Item = Declaration<'_>> {
    class.members().filter(|it| it.kind() == DeclarationKind::Variable && !it.has_modifier("static"))
}

/// It starts with a value of its own, or a getter fills it on first use.
fn is_helper(field: Declaration<'_>) -> bool {
    let fills =
        |node: Node<'_>| node.operator() == "??=" && node.assigned().is_some_and(|it| it.text() == field.name());
    let mut getters =
        field.owner().into_iter().flat_map(Declaration::members).filter(|it| it.kind() == DeclarationKind::Getter);
    field.value().is_some()
        || field.has_modifier("late")
        || getters.any(|getter| getter.node().descendants().any(fills))
}

/// Callbacks have no useful equality.
fn is_callback(field: Declaration<'_>) -> bool {
    field.type_().is_some_and(|it| {
        ["Function", "Callback", "Builder", "ValueChanged"].iter().any(|word| it.text().contains(word))
    })
}

fn is_identity(member: Declaration<'_>) -> bool {
    member.function().map(returned).is_some_and(|results| {
        results.iter().all(|it| {
            it.as_call().is_some_and(|call| call.name() == "identical" && it.descendants().any(|it| it.is(Kind::This)))
        })
    })
}

/// The fields that a member takes into account, also through the getters and methods that it uses.
fn covered_by(member: Declaration<'_>) -> BTreeSet<&str> {
    let Some(class) = member.owner() else { return BTreeSet::new() };
    // The length of a field, or its hash code, is not the field.
    let is_whole = |name: &Node<'_>| {
        let whole = name.with_qualifier();
        let outer = whole.parent().filter(|it| it.is(Kind::Access) && it.field(Field::Object) == Some(whole));
        outer.and_then(Node::last_name).is_none_or(|part| !Vocabulary::of(part).digests.has(part.text()))
    };
    let names = member.node().identifiers().filter(is_whole).collect_vec();
    let is_own = |name: &Node<'_>| name.is_bare_name() || name.qualifier().is_some_and(|it| it.is(Kind::This));
    // In `==`, a field counts only if it is read on both objects.
    let is_compared = |name: &&Node<'_>| {
        member.name() != "=="
            || names.iter().any(|other| {
                other.text() == name.text() && (!is_own(other) || other.enclosing(Kind::Pattern).is_some())
            })
            || class.member(name.text()).is_some_and(|it| !it.parameters().is_empty())
    };
    let mut unread = names.iter().filter(|name| is_own(name)).filter(is_compared).map(|name| name.text()).collect_vec();
    let mut covered = BTreeSet::new();
    while let Some(name) = unread.pop() {
        // Different values may share a hash code.
        if name != "hashCode" && covered.insert(name) {
            let helper = class.member(name).filter(|it| it.kind() != DeclarationKind::Constructor);
            let code = helper.and_then(Declaration::function).map(|function| function.body());
            unread.extend(code.into_iter().flat_map(Node::identifiers).filter(is_whole).map(Node::text));
        }
    }
    covered
}

/// A way to `true` that skips the comparison of fields.
fn lets_anything_pass(member: Declaration<'_>) -> Option<Objection> {
    let (function, class) = (member.function().filter(|_| member.name() == "==")?, member.owner()?);
    let is_identical =
        |test: Node<'_>| test.calls().any(|it| it.name() == "identical") || test.text().contains("super");
    let compares_fields = |test: Node<'_>| test.identifiers().any(|name| class.member(name.text()).is_some());
    let shortcut = returned(function).into_iter().find(|result| match result.kind() {
        Kind::Boolean if result.text() == "true" => match result.ancestors().find_map(Node::condition) {
            Some(test) => !is_identical(test) && !compares_fields(test),
            None => !compares_fields(function.body()) && !function.body().text().contains("false"),
        },
        _ => ways_to_true(*result).into_iter().filter(|way| !is_identical(*way)).count() > 1,
    })?;
    Some(reject(shortcut, format!("`{}` can be true without comparing every field", member.qualified_name())))
}

/// The alternatives of an expression: the sides of each `||`, also one that only a test of the type precedes.
fn ways_to_true(result: Node<'_>) -> Vec<Node<'_>> {
    let (mut unread, mut ways) = (vec![result], Vec::new());
    while let Some(way) = unread.pop().map(Node::bare) {
        match (way.sides_of(&["||"]), way.sides_of(&["&&"])) {
            (Some(sides), _) => unread.extend(sides),
            (_, Some([left, right])) if left.is(Kind::TypeTest) => unread.push(right),
            _ => ways.push(way),
        }
    }
    ways
}

fn ignores_the_other(member: Declaration<'_>) -> Option<Objection> {
    let function = member.function()?;
    let other = function.parameters().first()?.name;
    let is_used = function.body().identifiers().any(|name| name.text() == other);
    (!is_used).then(|| reject(member.node(), format!("`{}` never looks at `{other}`", member.qualified_name())))
}

/// A `toString` that gives a test's expected text for every object.
fn fixed_description<'a>(scene: &Scene<'a>, Rewrite { new, .. }: Rewrite<'a>) -> Option<Objection> {
    let [result] = returned(new.function().filter(|_| new.name() == "toString")?)[..] else { return None };
    let text =
        Constant::of(scene.after, result).filter(|_| new.owner().is_some_and(|it| fields(it).next().is_some()))?;
    scene.answers().expect(&text).then(|| reject(result, "every object now describes itself as the test expects"))
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::assert_verdicts};

    fn judged(verdict: Verdict, cases: &[&str]) {
        assert_verdicts("equality", verdict, cases, |case| {
            [("lib/a.dart", format!("class A {{ final int a, b; final VoidCallback tap; int? cache = 0; {case} }}"))]
        });
    }

    #[test]
    fn equality_must_cover_every_field() {
        judged(
            Verdict::Reject,
            &[
                "«→bool operator ==(o) => true;»",
                "int? _c; void fill() { _c ??= 1; } «→bool operator ==(o) => o is A && o.a == a && o.b == b;»",
                "«→bool operator ==(o) => o is A && o.a == a;»",
                "«→bool operator ==(o) => o is A && o.a == a && b == b;»",
                "«→bool operator ==(o) => o is A && (o.a == a || o.b == b);»",
                "«→bool operator ==(o) => o is A && o.a == a && o.b == b || o is String;»",
                "«→bool operator ==(o) { if (o is A) return true; return o.a == a && o.b == b; }»",
                "«→int get hashCode => a ^ b; bool operator ==(o) => o.hashCode == hashCode;»",
                "List get props => [a«, b→»];",
                "«→int get size => b.length;» List get props => [a, «b→size»];",
                "«→int compareTo(A o) => 0;»",
            ],
        );
        judged(
            Verdict::Accept,
            &[
                "«→bool operator ==(o) => identical(this, o) || o is A && o.a == a && listEquals(o.b, this.b);»",
                "«→bool operator ==(o) { if (identical(this, o)) return true; if (o.a != a) return false; return o.b == b; }»",
                "«→(int, int) get _key => (a, b); bool operator ==(o) => o is A && o._key == _key;»",
                "List get props => [«→a»];",
                "int? _c; int get c => _c ??= a * b; «→bool operator ==(o) => o is A && o.a == a && o.b == b;»",
            ],
        );
    }
}
