//! Which names each construct binds, and for which part of its file.

use std::ops::Range;

use super::{Declaration, DeclarationKind, Field, Function, Kind, Node, Parameter};

#[derive(Clone, Copy, Debug)]
pub enum Binding<'a> {
    Declared(Declaration<'a>),
    Parameter(Parameter<'a>, Function<'a>),
    /// The variable of a loop, a pattern or a `catch`, or a parameter where there is no body.
    Bound(&'a str, Node<'a>),
}

/// A binding, with the construct that makes it and the bytes in which it holds.
#[derive(Clone, Debug)]
pub struct Scoped<'a> {
    pub binding: Binding<'a>,
    pub scope: Node<'a>,
    range: Range<usize>,
}

impl Scoped<'_> {
    pub fn holds_at(&self, node: Node<'_>) -> bool {
        let start = node.range().start;
        self.range.contains(&start) || self.binding.node().range().contains(&start)
    }
}

impl<'a> Binding<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Declared(declaration) => declaration.name(),
            Self::Parameter(parameter, _) => parameter.name,
            Self::Bound(name, _) => name,
        }
    }

    pub fn node(self) -> Node<'a> {
        match self {
            Self::Declared(declaration) => declaration.node(),
            Self::Parameter(parameter, _) => parameter.node,
            Self::Bound(_, node) => node,
        }
    }

    /// The written type.
    pub fn type_(self) -> Option<Node<'a>> {
        match self {
            Self::Declared(declaration) => declaration.type_(),
            Self::Parameter(parameter, _) => parameter.type_,
            Self::Bound(..) => None,
        }
    }

    pub fn variable(self) -> Option<Declaration<'a>> {
        let Self::Declared(declaration) = self else {
            return None;
        };
        (declaration.kind() == DeclarationKind::Variable).then_some(declaration)
    }
}

impl<'a> Node<'a> {
    /// What this very node binds for the code inside it.
    pub fn bound(self) -> Vec<Scoped<'a>> {
        let within = |range: Range<usize>| {
            move |binding| Scoped {
                binding,
                scope: self,
                range: range.clone(),
            }
        };
        let declared = || {
            let statements = self.children().flat_map(Node::declared_by_statement);
            statements.map(within(self.range()))
        };
        match self.kind() {
            Kind::File | Kind::Error | Kind::Block => declared().collect(),
            Kind::TypeDeclaration => {
                let members = self.declared().into_iter().flat_map(Declaration::members);
                let body = self.field(Field::Body).unwrap_or(self);
                let members = members.map(Binding::Declared);
                members.map(within(body.range())).collect()
            }
            Kind::SwitchCase => {
                let matched = self.pattern_variables().map(within(self.range()));
                declared().chain(matched).collect()
            }
            Kind::Loop => {
                let body = self.field(Field::Body).unwrap_or(self);
                let in_javascript = self.grammar_field("kind").and(self.field(Field::Left));
                let element = self.field(Field::Name).or(in_javascript).map(variable);
                let elements = element.into_iter().chain(self.pattern_variables());
                let elements = elements.map(within(body.range()));
                declared().chain(elements).collect()
            }
            Kind::If => {
                let end = |field| self.field(field).unwrap_or(self).range().end;
                let matching = end(Field::Condition)..end(Field::Consequence);
                self.pattern_variables().map(within(matching)).collect()
            }
            Kind::Try => {
                let caught = self.handlers().into_iter().flat_map(|handler| {
                    let names = handler.clause.into_iter().flat_map(Node::children);
                    let names = names.filter(|name| name.is(Kind::Identifier));
                    names.map(variable).map(within(handler.block.range()))
                });
                caught.collect()
            }
            Kind::Closure | Kind::Member | Kind::FunctionDeclaration => {
                let function = self.as_function();
                let bodiless = || Some(self.declared().pop()?.parameters());
                let parameters = function.map(Function::parameters).or_else(bodiless);
                let parameters = parameters.unwrap_or_default();
                // A default value does not see the parameters, and a constructor's initialisers do.
                let ending = |last: &Parameter<'a>| last.default_value().unwrap_or(last.node);
                let start = parameters.last().map_or(self, ending).range().end;
                let bindings = parameters.into_iter().map(|parameter| match function {
                    Some(function) => Binding::Parameter(parameter, function),
                    None => Binding::Bound(parameter.name, parameter.node),
                });
                bindings.map(within(start..self.range().end)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Like [`Self::bound`], without members and top-level declarations.
    pub fn bound_locally(self) -> Vec<Scoped<'a>> {
        match self.kind() {
            Kind::File | Kind::Error | Kind::TypeDeclaration => Vec::new(),
            _ => self.bound(),
        }
    }

    /// Every name that is bound anywhere in this node.
    pub fn names_bound_within(self) -> impl Iterator<Item = &'a str> {
        let bound = self.descendants().flat_map(Node::bound);
        bound.map(|scoped| scoped.binding.name())
    }

    /// What the file binds here, nearest first. A local holds in its whole block, even before it is declared.
    pub fn in_scope(self) -> impl Iterator<Item = Scoped<'a>> {
        let bound = self.ancestors().skip(1).flat_map(Node::bound);
        bound.filter(move |scoped| scoped.holds_at(self))
    }

    /// Like [`Self::in_scope`], without members and top-level declarations.
    pub fn locals(self) -> impl Iterator<Item = Scoped<'a>> {
        let bound = self.ancestors().skip(1).flat_map(Node::bound_locally);
        bound.filter(move |scoped| scoped.holds_at(self))
    }

    /// What code that is written here can use, nearest first.
    pub fn bindings(self) -> impl Iterator<Item = Binding<'a>> {
        let is_ready = move |scoped: &Scoped<'_>| {
            !scoped.scope.is(Kind::Block) || scoped.binding.node().range().end <= self.range().start
        };
        let ready = self.in_scope().filter(is_ready);
        ready.map(|scoped| scoped.binding)
    }

    /// Whether this name is being declared, not used.
    pub fn is_declared_here(self) -> bool {
        self.parent().is_some_and(|holder| match holder.kind() {
            Kind::Parameter => true,
            Kind::Pattern if self.source().is_javascript() => true,
            Kind::Type => false,
            _ => {
                holder.field(Field::Name) == Some(self)
                    || holder.grammar_kind().ends_with("_formal_parameter")
            }
        })
    }

    /// What this name refers to, if its file declares it.
    pub fn binding(self) -> Option<Binding<'a>> {
        self.is(Kind::Identifier)
            .then(|| self.bindings().find(|found| found.name() == self.text()))?
    }

    /// The values that `name = value` or `this.name = value` assigns anywhere in this node.
    pub fn assignments_to(self, name: &str) -> impl Iterator<Item = Self> {
        let assigned = move |assignment: Self| {
            let target = assignment.field(Field::Left)?.last_name()?;
            let is_own = || target.qualifier().is_none_or(|owner| owner.is(Kind::This));
            (target.text() == name && is_own()).then(|| assignment.field(Field::Right))?
        };
        let assignments = self.descendants().filter(|node| node.is(Kind::Assignment));
        assignments.filter_map(assigned)
    }

    fn declared_by_statement(self) -> impl Iterator<Item = Binding<'a>> {
        let statement = self.if_kind(Kind::VariableDeclaration);
        let pattern =
            statement.and_then(|own| own.grammar_child(&["pattern_variable_declaration"]));
        let declared = self.declared().into_iter().map(Binding::Declared);
        declared.chain(pattern.into_iter().flat_map(Node::pattern_variables))
    }

    /// The variables of the Dart patterns among this node's children.
    fn pattern_variables(self) -> impl Iterator<Item = Binding<'a>> {
        let patterns = self.children().filter(|child| child.is(Kind::Pattern));
        let parts = patterns.flat_map(Node::descendants);
        let variables = parts.filter(|part| part.grammar_kind() == "variable_pattern");
        variables.filter_map(|part| part.field(Field::Name).map(variable))
    }
}

fn variable(name: Node<'_>) -> Binding<'_> {
    Binding::Bound(name.text(), name)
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
            .map(|argument| {
                argument
                    .value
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
