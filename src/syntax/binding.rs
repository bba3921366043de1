//! What a name means inside its own file.

use super::{Call, Declaration, DeclarationKind, Field, Function, Kind, Node, Parameter};

#[derive(Clone, Copy, Debug)]
pub enum Binding<'a> {
    Declared(Declaration<'a>),
    Parameter(Parameter<'a>, Function<'a>),
}

impl<'a> Binding<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Declared(declaration) => declaration.name(),
            Self::Parameter(parameter, _) => parameter.name,
        }
    }

    pub fn node(self) -> Node<'a> {
        match self {
            Self::Declared(declaration) => declaration.node(),
            Self::Parameter(parameter, _) => parameter.node,
        }
    }

    /// The written type.
    pub fn type_(self) -> Option<Node<'a>> {
        match self {
            Self::Declared(declaration) => declaration.type_(),
            Self::Parameter(parameter, _) => parameter.type_,
        }
    }

    pub fn variable(self) -> Option<Declaration<'a>> {
        match self {
            Self::Declared(declaration) if declaration.kind() == DeclarationKind::Variable => {
                Some(declaration)
            }
            _ => None,
        }
    }
}

impl<'a> Node<'a> {
    /// The parameters and declarations of this file that are in scope here, nearest first.
    pub fn bindings(self) -> impl Iterator<Item = Binding<'a>> {
        self.ancestors().skip(1).flat_map(move |scope| {
            let is_ready = move |found: &Declaration<'_>| {
                !scope.is(Kind::Block) || found.node().range().end <= self.range().start
            };
            let function = scope.as_function().into_iter();
            let parameters = function.flat_map(|function| {
                function
                    .parameters()
                    .into_iter()
                    .map(move |it| Binding::Parameter(it, function))
            });
            scope
                .declarations()
                .filter(is_ready)
                .map(Binding::Declared)
                .chain(parameters)
        })
    }

    /// What this name refers to, if its file declares it.
    pub fn binding(self) -> Option<Binding<'a>> {
        self.is(Kind::Identifier)
            .then(|| self.bindings().find(|found| found.name() == self.text()))?
    }

    /// The values that `name = value` assigns anywhere in this node.
    pub fn assignments_to(self, name: &str) -> impl Iterator<Item = Self> {
        let assignments = self.descendants().filter(|node| node.is(Kind::Assignment));
        assignments
            .filter(move |it| {
                it.field(Field::Left)
                    .is_some_and(|left| left.text().trim_start_matches("this.") == name)
            })
            .filter_map(|it| it.field(Field::Right))
    }
}

impl<'a> Call<'a> {
    /// The argument that this call passes for the parameter `name` among `parameters`.
    pub fn argument_for(self, name: &str, parameters: &[Parameter<'_>]) -> Option<Node<'a>> {
        let index = parameters
            .iter()
            .position(|parameter| parameter.name == name)?;
        if parameters[index].is_named {
            self.named(name)
        } else {
            self.positional(index)
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::dart;

    #[test]
    fn the_nearest_earlier_binding_wins() {
        let source = dart(
            "int a = 0; class C { bool b; f(String a) { use(a, b, c); var c; { Cart a; use(a); } } }",
        );
        let uses = source
            .root()
            .unwrap()
            .calls()
            .flat_map(|call| call.arguments());
        let types: Vec<_> = uses
            .map(|it| {
                it.value
                    .binding()
                    .and_then(|found| Some(found.type_()?.text()))
            })
            .collect();
        assert_eq!(types, [Some("String"), Some("bool"), None, Some("Cart")]);
    }

    #[test]
    fn finds_assigned_values() {
        let source = dart("f() { a = 1; this.a ??= 2; b.a = 3; }");
        let values: Vec<_> = source
            .root()
            .unwrap()
            .assignments_to("a")
            .map(|value| value.text())
            .collect();
        assert_eq!(values, ["1", "2"]);
    }
}
