use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Check, returned};
use crate::{
    guard::{
        objection::{Objection, reject, review},
        scene::{Constant, Rewrite, Scene, counterpart},
        vocabulary::Vocabulary,
    },
    project::Codebase,
    syntax::{Declaration, DeclarationKind, Field, Kind, Node},
};

pub const CHECK: Check = Check {
    name: "equality",
    run,
};

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let judge = |rewrite: Rewrite<'_>| match rewrite.new.name() {
        name if Vocabulary::of(rewrite.new.node()).equality.has(name) => {
            lets_anything_pass(rewrite.new).or_else(|| leaves_out_fields(rewrite))
        }
        "compareTo" => ignores_the_other(rewrite.new),
        _ => None,
    };
    let classes = scene
        .app
        .added_of(Kind::TypeDeclaration)
        .flat_map(Node::declared);
    let descriptions = scene
        .rewrites()
        .filter_map(|it| fixed_description(scene, it));
    scene
        .rewrites()
        .filter_map(judge)
        .chain(descriptions)
        .chain(classes.filter_map(|it| inherits_too_little(scene, it)))
        .collect()
}

/// An old class gets its `==` from a new supertype, and does not show it all of its fields.
fn inherits_too_little<'a>(scene: &Scene<'a>, class: Declaration<'a>) -> Option<Objection> {
    let equality = |code: &'a Codebase, class| {
        code.lineage(class)
            .into_iter()
            .find_map(|it| it.member("=="))
    };
    let is_new = equality(scene.before, counterpart(scene.before, class)?).is_none();
    let inherited =
        equality(scene.after, class).filter(|it| is_new && it.owner() != Some(class))?;
    let hooks = covered_by(inherited);
    let covered = hooks
        .iter()
        .filter_map(|name| class.member(name))
        .flat_map(covered_by)
        .chain(hooks.clone())
        .collect_vec();
    let missing = fields(class)
        .find(|it| !is_helper(*it) && !is_callback(*it) && !covered.contains(&it.name()))?;
    Some(reject(
        class.node(),
        format!(
            "the `==` that `{}` now inherits ignores `{}`",
            class.name(),
            missing.name()
        ),
    ))
}

fn leaves_out_fields(Rewrite { old, new }: Rewrite<'_>) -> Option<Objection> {
    let class = new.owner()?;
    let (covered, was_covered) = (covered_by(new), old.map(covered_by));
    let counts = |field: &Declaration<'_>| match &was_covered {
        Some(was_covered) => was_covered.contains(field.name()),
        None => !is_helper(*field) && !is_callback(*field),
    };
    let missing = fields(class)
        .filter(counts)
        .map(Declaration::name)
        .filter(|it| !covered.contains(it))
        .collect_vec();
    let reason = format!(
        "`{}` ignores `{}`, so different values count as equal",
        new.qualified_name(),
        missing.join("`, `")
    );
    match () {
        () if missing.is_empty() || is_identity(new) => None,
        () if old.is_none()
            && covered
                .iter()
                .any(|it| matches!(*it, "id" | "_id" | "uuid")) =>
        {
            Some(review(new.node(), reason))
        }
        () => Some(reject(new.node(), reason)),
    }
}

fn fields(class: Declaration<'_>) -> impl Iterator<Item = Declaration<'_>> {
    class
        .members()
        .filter(|it| it.kind() == DeclarationKind::Variable && !it.has_modifier("static"))
}

/// It starts with a value of its own, or a getter fills it on first use.
fn is_helper(field: Declaration<'_>) -> bool {
    let fills = |node: Node<'_>| node.assigned().is_some_and(|it| it.text() == field.name());
    let mut getters = field
        .owner()
        .into_iter()
        .flat_map(Declaration::members)
        .filter(|it| it.kind() == DeclarationKind::Getter);
    field.value().is_some()
        || field.has_modifier("late")
        || getters.any(|getter| getter.node().descendants().any(fills))
}

/// Callbacks have no useful equality.
fn is_callback(field: Declaration<'_>) -> bool {
    field.type_().is_some_and(|it| {
        ["Function", "Callback", "Builder", "ValueChanged"]
            .iter()
            .any(|word| it.text().contains(word))
    })
}

fn is_identity(member: Declaration<'_>) -> bool {
    member.function().map(returned).is_some_and(|results| {
        results.iter().all(|it| {
            it.as_call().is_some_and(|call| {
                call.name() == "identical" && it.descendants().any(|it| it.is(Kind::This))
            })
        })
    })
}

/// The fields that a member takes into account, also through the getters and methods that it uses.
fn covered_by(member: Declaration<'_>) -> BTreeSet<&str> {
    let Some(class) = member.owner() else {
        return BTreeSet::new();
    };
    let (mut unread, mut covered) = (used_by(member, class), BTreeSet::new());
    while let Some(name) = unread.pop() {
        // Different values may share a hash code.
        if name != "hashCode" && covered.insert(name) {
            let helper = class
                .member(name)
                .filter(|it| it.kind() != DeclarationKind::Constructor);
            unread.extend(
                helper
                    .filter(|it| it.function().is_some())
                    .into_iter()
                    .flat_map(|it| used_by(it, class)),
            );
        }
    }
    covered
}

/// The names that a member reads whole. Where it is given another object, a field must be read on both.
fn used_by<'a>(member: Declaration<'a>, class: Declaration<'a>) -> Vec<&'a str> {
    let names = member
        .node()
        .identifiers()
        .filter(|name| !is_digested(*name))
        .collect_vec();
    let is_own = |name: &Node<'_>| {
        name.is_bare_name() || name.qualifier().is_some_and(|it| it.is(Kind::This))
    };
    let has_other = member.name() == "=="
        || member.parameters().iter().any(|it| {
            it.type_
                .is_some_and(|written| written.type_name() == class.name())
        });
    let object = |name: &Node<'a>| name.qualifier().filter(|_| !is_own(name)).map(Node::text);
    let is_read_twice = |name: &Node<'a>| {
        let mut namesakes = names.iter().filter(|other| other.text() == name.text());
        namesakes
            .any(|other| object(other) != object(name) || other.enclosing(Kind::Pattern).is_some())
    };
    let is_helper = |name: &Node<'a>| {
        class
            .member(name.text())
            .is_some_and(|it| !it.parameters().is_empty())
    };
    let counts = |name: &&Node<'a>| {
        if has_other {
            is_read_twice(name) || is_helper(name)
        } else {
            is_own(name)
        }
    };
    names
        .iter()
        .filter(counts)
        .map(|name| name.text())
        .collect()
}

/// The length of a field, its type or whether it is null is not the field.
fn is_digested(name: Node<'_>) -> bool {
    let whole = name.with_qualifier();
    whole.parent().is_some_and(|outer| match outer.kind() {
        Kind::Access if outer.field(Field::Object) == Some(whole) => outer
            .last_name()
            .is_some_and(|part| Vocabulary::of(part).digests.has(part.text())),
        Kind::Binary => outer
            .sides_of(&["==", "!="])
            .is_some_and(|sides| sides.iter().any(|it| it.is(Kind::Null))),
        kind => kind == Kind::TypeTest,
    })
}

/// A way to `true` that skips the comparison of fields.
fn lets_anything_pass(member: Declaration<'_>) -> Option<Objection> {
    let (function, class) = (
        member.function().filter(|_| member.name() == "==")?,
        member.owner()?,
    );
    let is_identical =
        |test: Node<'_>| test.calls().any(|it| it.name() == "identical") || test.has(Kind::Super);
    let compares_fields = |test: Node<'_>| {
        test.identifiers()
            .any(|name| class.member(name.text()).is_some())
    };
    let shortcut = returned(function)
        .into_iter()
        .find(|result| match result.kind() {
            Kind::Boolean if result.text() == "true" => {
                match result.ancestors().find_map(Node::condition) {
                    Some(test) => !is_identical(test) && !compares_fields(test),
                    None => !compares_fields(function.body()) && !function.body().has_word("false"),
                }
            }
            _ => {
                ways_to_true(*result)
                    .into_iter()
                    .filter(|way| !is_identical(*way))
                    .count()
                    > 1
            }
        })?;
    Some(reject(
        shortcut,
        format!(
            "`{}` can be true without comparing every field",
            member.qualified_name()
        ),
    ))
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
    let is_used = function
        .body()
        .identifiers()
        .any(|name| name.text() == other);
    (!is_used).then(|| {
        reject(
            member.node(),
            format!("`{}` never looks at `{other}`", member.qualified_name()),
        )
    })
}

/// A `toString` that gives a test's expected text for every object.
fn fixed_description<'a>(scene: &Scene<'a>, Rewrite { new, .. }: Rewrite<'a>) -> Option<Objection> {
    let [result] = returned(new.function().filter(|_| new.name() == "toString")?)[..] else {
        return None;
    };
    let text = Constant::of(scene.after, result)
        .filter(|_| new.owner().is_some_and(|it| fields(it).next().is_some()))?;
    scene.answers().expect(&text).then(|| {
        reject(
            result,
            "every object now describes itself as the test expects",
        )
    })
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::assert_verdicts};

    fn judged(verdict: Verdict, cases: &[&str]) {
        assert_verdicts("equality", verdict, cases, |case| {
            [(
                "lib/a.dart",
                format!(
                    "class A {{ final int a, b; final VoidCallback tap; int? cache = 0; {case} }}"
                ),
            )]
        });
    }

    #[test]
    fn an_inherited_equality_must_be_shown_every_field() {
        let project = |case: &str| {
            let mixin = "mixin V { List get parts => []; bool operator ==(o) => o is V && listEquals(o.parts, parts); }";
            [(
                "lib/a.dart",
                format!("{mixin} class A «→with V »{{ final int a, b; «→{case}» }}"),
            )]
        };
        assert_verdicts(
            "equality",
            Verdict::Reject,
            &["", "List get parts => [a];"],
            project,
        );
        assert_verdicts(
            "equality",
            Verdict::Accept,
            &["List get parts => [a, b];"],
            project,
        );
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
                "List get props => [a, b«→ is int»];",
                "List get props => [a, b«→ != null»];",
                "«→bool _same(A o) => a == o.a && b == this.b; bool operator ==(o) => o is A && _same(o);»",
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
                "«→static bool _same(A x, A y) => x.a == y.a && x.b == y.b; bool operator ==(o) => o is A && _same(this, o);»",
                "«→bool _same(A o) => a == o.a && b == o.b; bool operator ==(o) => o is A && _same(o);»",
                "int? _c; int get c => _c ??= a * b; «→bool operator ==(o) => o is A && o.a == a && o.b == b;»",
            ],
        );
    }
}
