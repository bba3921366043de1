//! What the project's text tells about types, short of inference.

use super::Codebase;
use crate::syntax::{Binding, Declaration, DeclarationKind, Field, Kind, Node, Source};

/// Variables that are defined by each other are followed only so far.
const MAX_HOPS: usize = 6;

/// A type, then those of its supertypes that `definition` finds.
pub(super) fn lineage<'a>(
    heir: Declaration<'a>,
    mut definition: impl FnMut(&'a Source, &'a str) -> Option<Declaration<'a>>,
) -> Vec<Declaration<'a>> {
    let mut lineage = vec![heir];
    let mut next = 0;
    while let Some(below) = lineage.get(next).copied() {
        for written in below.supertypes() {
            let above = definition(written.source(), written.type_name());
            lineage.extend(above.filter(|above| !lineage.contains(above)));
        }
        next += 1;
    }
    lineage
}

impl Codebase {
    /// A type, then those of its supertypes that the project declares.
    pub fn lineage<'a>(&'a self, heir: Declaration<'a>) -> Vec<Declaration<'a>> {
        lineage(heir, |source, name| self.definition(source, name))
    }

    /// The types that inherit from `class` and lie in a file that names it.
    pub fn heirs<'a>(&'a self, class: Declaration<'a>) -> Vec<Declaration<'a>> {
        let files = self.sources_where(|file| file.mentions(class.name()));
        let types = files
            .into_iter()
            .filter_map(Source::root)
            .flat_map(Node::declarations);
        types
            .filter(|it| *it != class && self.lineage(*it).contains(&class))
            .collect()
    }

    /// Whether `heir` is one of the types `names`, or inherits from one.
    pub fn inherits(&self, heir: Declaration<'_>, names: &[&str]) -> bool {
        let mut supertypes = self
            .lineage(heir)
            .into_iter()
            .flat_map(Declaration::supertypes);
        names.contains(&heir.name())
            || supertypes.any(|written| names.contains(&written.type_name()))
    }

    /// The type that a message or a stack trace about `near` calls `name`. It need not be imported there.
    pub fn type_named<'a>(&'a self, near: &'a Source, name: &str) -> Option<Declaration<'a>> {
        self.definition(near, name)
            .filter(|found| found.is_type())
            .or_else(|| {
                let imported = self.closure([near.path().clone()]).files;
                let mut types = self
                    .declarations_named(name)
                    .into_iter()
                    .filter(|found| found.is_type());
                types.find(|found| imported.contains(found.node().source().path()))
            })
    }

    /// What a name refers to, in its own file or an imported one.
    pub fn binding_of<'a>(&'a self, name: Node<'a>) -> Option<Binding<'a>> {
        let imported = || {
            self.definition(name.source(), name.text())
                .filter(|_| name.is(Kind::Identifier))
        };
        name.binding().or_else(|| imported().map(Binding::Declared))
    }

    /// The static type of an expression as it is written, such as `Store<Score>`, if its spelling tells.
    pub fn type_of(&self, expression: Node<'_>) -> Option<String> {
        self.type_within(expression, MAX_HOPS)
    }

    pub fn type_of_binding(&self, binding: Binding<'_>) -> Option<String> {
        self.binding_type_within(binding, MAX_HOPS)
    }

    fn binding_type_within(&self, binding: Binding<'_>, hops: usize) -> Option<String> {
        match binding.type_() {
            Some(written) => Some(written.text().trim_end_matches('?').to_owned()),
            None => self.type_within(binding.variable()?.value()?, hops.checked_sub(1)?),
        }
    }

    fn type_within(&self, expression: Node<'_>, hops: usize) -> Option<String> {
        let (node, hops) = (expression.bare(), hops.checked_sub(1)?);
        let member_of = |object: Node<'_>, name: &str| {
            let owner = self
                .definition(node.source(), object.text())
                .filter(|found| found.is_type())
                .or_else(|| {
                    self.type_named(node.source(), base_name(&self.type_within(object, hops)?))
                })?;
            let member = self
                .lineage(owner)
                .into_iter()
                .find_map(|it| it.member(name))?;
            match member.kind() {
                DeclarationKind::Constructor | DeclarationKind::EnumValue => {
                    Some(owner.name().to_owned())
                }
                _ => self.binding_type_within(Binding::Declared(member), hops),
            }
        };
        let written = match node.kind() {
            Kind::Cascade | Kind::NullAssertion => self.type_within(node.children().next()?, hops),
            Kind::Identifier => self.binding_type_within(self.binding_of(node)?, hops),
            Kind::Access => member_of(
                node.field(Field::Object)?,
                node.field(Field::Property)?.text(),
            ),
            Kind::Call => {
                let call = node.as_call()?;
                let arguments = call.type_arguments().map_or("", Node::text);
                let declared = match call.receiver() {
                    Some(object) => member_of(object, call.name()),
                    None if call.class_name().is_some() => None,
                    None => self
                        .binding_of(call.name_node()?)
                        .and_then(|it| Some(it.type_()?.text().to_owned())),
                };
                match call.class_name() {
                    // `context.read<Cart>()`, `Provider.of<Cart>(context)` and `locator<Cart>()` give a Cart.
                    _ if !arguments.is_empty()
                        && (call.class_name().is_none()
                            || matches!(call.name(), "of" | "find")) =>
                    {
                        Some(arguments[1..arguments.len() - 1].to_owned())
                    }
                    Some(class) if declared.as_ref().is_none_or(|it| it == class) => {
                        Some(format!("{class}{arguments}"))
                    }
                    _ => declared,
                }
            }
            _ => None,
        }?;
        let awaited = written
            .strip_prefix("Future<")
            .and_then(|rest| rest.strip_suffix('>'));
        Some(
            awaited
                .filter(|_| expression.text().starts_with("await"))
                .map_or(written.clone(), str::to_owned),
        )
    }
}

/// `Store` for `redux.Store<Score>?`.
pub fn base_name(type_: &str) -> &str {
    let name = type_.split(['<', '?']).next().unwrap_or(type_);
    name.rsplit('.').next().unwrap_or(name).trim()
}

/// Type arguments that are left to inference may be any.
pub fn is_same_type(one: &str, other: &str) -> bool {
    let arguments = [one, other].map(type_arguments);
    base_name(one) == base_name(other)
        && (arguments.iter().any(Vec::is_empty) || arguments[0] == arguments[1])
}

/// What stands between the first `<` and its `>`: `A` and `List<B>` for `Map<A, List<B>>`.
pub fn type_arguments(type_: &str) -> Vec<&str> {
    let Some((_, inside)) = type_.split_once('<') else {
        return Vec::new();
    };
    let (mut arguments, mut start, mut depth) = (Vec::new(), 0, 0);
    for (offset, mark) in inside.match_indices(['<', '(', ',', ')', '>']) {
        match mark {
            "<" | "(" => depth += 1,
            "," | ">" if depth == 0 => {
                arguments.push(inside[start..offset].trim());
                start = offset + 1;
                if mark == ">" {
                    break;
                }
            }
            ")" | ">" => depth -= 1,
            _ => {}
        }
    }
    arguments
}

#[cfg(test)]
mod tests {
    use crate::testing::{codebase, path};

    #[test]
    fn splits_type_arguments_at_the_top_level() {
        assert_eq!(
            super::type_arguments("Map<(int, int), Map<A, B>>?"),
            ["(int, int)", "Map<A, B>"]
        );
    }

    #[test]
    fn reads_the_type_from_the_spelling() {
        for (expression, expected) in [
            ("Cart()..add(1)", Some("Cart")),
            ("const Box<int>.empty()", Some("Box<int>")),
            ("Cart.shared", Some("Cart")),
            ("cart.box", Some("Box<int>")),
            ("await load()", Some("Cart")),
            ("context.read<Cart>()", Some("Cart")),
            ("Get.find<Cart>()", Some("Cart")),
            ("circular", None),
        ] {
            let text = format!(
                "class Cart {{ static final shared = Cart(); Box<int>? box; }} Future<Cart> load() async {{}}
                 var cart = Cart(), circular = circular; var subject = {expression};"
            );
            let code = codebase(&[("lib/a.dart", &text)]);
            let subject = code
                .source(&path("lib/a.dart"))
                .unwrap()
                .declarations()
                .pop()
                .unwrap();
            assert_eq!(
                code.type_of(subject.value().unwrap()).as_deref(),
                expected,
                "{expression}"
            );
        }
    }
}
