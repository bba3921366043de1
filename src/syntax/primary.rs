//! Primary constructors: `class Point(final int x) { this : assert(x > 0); }` declares a constructor and a field.

use super::Node;

const CONSTRUCTOR: &str = "primary_constructor";
pub(super) const BODY: &str = "primary_constructor_body_signature";

impl Node<'_> {
    /// The parameter list in this type's heading, with the constructor's name before it.
    pub(super) fn primary_constructor(self) -> Option<Self> {
        self.grammar_child(&[CONSTRUCTOR])
    }

    pub(super) fn is_primary_constructor(self) -> bool {
        self.grammar_kind() == CONSTRUCTOR
    }

    /// Whether this parameter declares a field too.
    pub(super) fn is_declaring_parameter(self) -> bool {
        let is_marked = || self.token("final").or(self.token("var")).is_some();
        let is_list = |around: &Self| around.grammar_kind().contains("formal_parameter");
        let holder = || self.ancestors().find(|around| !is_list(around));
        self.grammar_kind() == "formal_parameter"
            && is_marked()
            && holder().is_some_and(Self::is_primary_constructor)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::{
        syntax::{Declaration, Kind},
        testing::dart,
    };

    fn members(code: &str) -> String {
        let source = dart(code);
        assert!(source.valid_root().is_some(), "{code}");
        let told = |member: Declaration<'_>| {
            let modifiers = ["const", "final", "factory"].into_iter();
            let modifiers = modifiers.filter(|word| member.has_modifier(word)).join(" ");
            let passed = member.parameters().into_iter().map(|parameter| {
                let is_field = parameter.passes_to() == Some(Kind::This);
                format!("{}{}", if is_field { "this." } else { "" }, parameter.name)
            });
            let type_ = member.type_().map_or("", |written| written.text());
            let name = member.qualified_name();
            format!("{modifiers} {type_} {name}({})", passed.format(" "))
        };
        let all = source.declarations()[0].members().map(told).join(", ");
        all.split_whitespace().join(" ")
    }

    #[test]
    fn a_primary_constructor_declares_what_the_long_form_does() {
        for (short, long) in [
            (
                "class const A(final int x, {required final B y, int z = 1});",
                "class A { const A(this.x, {required this.y, int z = 1}); final int x; final B y; }",
            ),
            (
                "class A.of(var int x) { f(final int y) {} }",
                "class A { A.of(this.x); int x; f(final int y) {} }",
            ),
            (
                "class A(final int x) { this : assert(x > 0) { f(); } }",
                "class A { final int x; A(this.x) : assert(x > 0) { f(); } }",
            ),
            (
                "class A { const new(this.x); new of(); factory(int y) => A.of(); }",
                "class A { const A(this.x); A.of(); factory A(int y) => A.of(); }",
            ),
            (
                "enum E(final int x) { a(1) }",
                "enum E { a(1); E(this.x); final int x; }",
            ),
        ] {
            let sorted = |code| members(code).split(", ").sorted().join(", ");
            assert_eq!(sorted(short), sorted(long), "{short}");
        }
    }

    #[test]
    fn its_checks_lie_in_the_constructor() {
        let source = dart("class A(final int x) { this : assert(x > 0) { f(); } }");
        let call = source.calls().next().unwrap().node();
        let constructor = call.enclosing_declaration().unwrap();
        assert_eq!(source.declarations()[0].member("A"), Some(constructor));
        assert!(constructor.node().has(Kind::Assert) && constructor.body().is_some());
    }
}
