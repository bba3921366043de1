//! Spelling the use of a function, an accessor or an operator.

use crate::{
    semantic::value::Expression,
    syntax::{Declaration, DeclarationKind},
};

const OPERATORS: &[&str] = &[
    "==", "+", "-", "*", "/", "%", "~/", "<", "<=", ">", ">=", "&", "|", "^", "<<", ">>", ">>>",
];

/// `member` used on `target`, which is empty for a top-level one.
pub fn invocation(target: &str, member: Declaration<'_>, arguments: &[Expression]) -> String {
    let name = member.name();
    let access = if target.is_empty() {
        name.to_owned()
    } else {
        format!("{target}.{name}")
    };
    match (member.kind(), arguments) {
        (DeclarationKind::Getter, _) => access,
        (DeclarationKind::Setter, [value]) => format!("{access} = {}", value.code),
        (_, [value]) if OPERATORS.contains(&name) => format!("{target} {name} {}", value.code),
        (_, [index]) if name == "[]" => format!("{target}[{}]", index.code),
        (_, [index, value]) if name == "[]=" => {
            format!("{target}[{}] = {}", index.code, value.code)
        }
        (_, []) if matches!(name, "-" | "~") => format!("{name}{target}"),
        _ => Expression::call(&access, arguments, false).code,
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::testing::dart;

    #[test]
    fn operators_are_written_as_operators() {
        let source =
            dart("class A { operator []=(a, b) {} operator <<(a) => 1; operator ~() => 1; }");
        let called = |member: Declaration<'_>| {
            invocation(
                "a",
                member,
                &vec![Expression::literal("1"); member.parameters().len()],
            )
        };
        assert_eq!(
            source.declarations()[0].members().map(called).join("; "),
            "a[1] = 1; a << 1; ~a"
        );
    }
}
