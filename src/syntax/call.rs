//! Calls of functions, methods and constructors, however the grammar spells them.

use super::{Field, Kind, Node, Parameter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call<'a>(Node<'a>);

#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    /// The whole argument, with its label.
    pub node: Node<'a>,
    pub label: Option<&'a str>,
    pub value: Node<'a>,
}

impl<'a> Node<'a> {
    pub fn as_call(self) -> Option<Call<'a>> {
        self.is(Kind::Call).then_some(Call(self))
    }

    /// Every call in this node, outer ones first.
    pub fn calls(self) -> impl Iterator<Item = Call<'a>> {
        self.descendants().filter_map(Node::as_call)
    }

    /// The calls around this node, nearest first.
    pub fn enclosing_calls(self) -> impl Iterator<Item = Call<'a>> {
        self.ancestors().filter_map(Node::as_call)
    }
}

impl<'a> Call<'a> {
    pub fn node(self) -> Node<'a> {
        self.0
    }

    /// The last name before the arguments: `pump` in `tester.pump()`, `value` in `Provider<A>.value()`.
    pub fn name(self) -> &'a str {
        self.name_node().map_or("", Node::text)
    }

    pub fn name_node(self) -> Option<Node<'a>> {
        match self.function() {
            Some(function) if function.is(Kind::Identifier) => Some(function),
            Some(function) => function.field(Field::Property),
            None => self.constructor_names().pop(),
        }
    }

    /// What stands before the last dot: `tester` in `tester.pump()`, `Provider` in `Provider<A>.value()`.
    pub fn receiver(self) -> Option<Node<'a>> {
        match self.function() {
            Some(function) => function.field(Field::Object),
            None if self.0.grammar_kind() == "cascade_call_expression" => {
                self.0.enclosing(Kind::Cascade)?.children().next()
            }
            None => self.constructor_names().into_iter().nth_back(1),
        }
    }

    /// The dotted names that lead to the call, such as `["m", "Provider", "value"]`.
    /// They start after any part that is not a name, so `f().g.h()` gives `["g", "h"]`.
    pub fn names(self) -> Vec<&'a str> {
        let Some(function) = self.function() else {
            return Vec::from_iter(self.constructor_names().into_iter().map(Node::text));
        };
        let object = |node: &Node<'a>| node.if_kind(Kind::Access)?.field(Field::Object);
        let name = |node: Node<'a>| {
            node.if_kind(Kind::Identifier)
                .or(node.field(Field::Property))
        };
        let steps = std::iter::successors(Some(function), object);
        let mut names: Vec<_> = steps.filter_map(name).map(Node::text).collect();
        names.reverse();
        names
    }

    /// The class that the call names, by Dart's convention of a capital first letter:
    /// `Provider` in `Provider()`, `p.Provider.value()` and `Provider.of()`.
    pub fn class_name(self) -> Option<&'a str> {
        let is_class = |name: &&str| {
            let name = name.trim_start_matches(['_', '$']);
            name.starts_with(char::is_uppercase)
        };
        self.names().into_iter().rev().take(2).find(is_class)
    }

    /// The `<…>` of the call.
    pub fn type_arguments(self) -> Option<Node<'a>> {
        let callee = self.0.grammar_field("function");
        let callee = callee.filter(|callee| !callee.is(Kind::Call));
        let mut holders = [Some(self.0), callee, self.0.child(Kind::Type)].into_iter();
        holders.find_map(|holder| holder?.child(Kind::TypeArguments))
    }

    pub fn const_keyword(self) -> Option<Node<'a>> {
        self.0.token("const")
    }

    /// The parentheses and what is between them.
    pub fn argument_list(self) -> Node<'a> {
        self.0.child(Kind::Arguments).unwrap_or(self.0)
    }

    pub fn arguments(self) -> impl Iterator<Item = Argument<'a>> {
        self.argument_list().children().filter_map(|node| {
            let (label, value) = match node.kind() {
                Kind::NamedArgument => (Some(node.identifiers().next()?), node.children().nth(1)?),
                _ => (None, node),
            };
            let label = label.map(Node::text);
            Some(Argument { node, label, value })
        })
    }

    pub fn positional(self, index: usize) -> Option<Node<'a>> {
        self.labelled(None).nth(index)
    }

    pub fn named(self, label: &str) -> Option<Node<'a>> {
        self.labelled(Some(label)).next()
    }

    /// The argument that this call passes for the parameter `name` among `parameters`.
    pub fn argument_for(self, name: &str, parameters: &[Parameter<'_>]) -> Option<Node<'a>> {
        let index = parameters.iter().position(|one| one.name == name)?;
        if parameters[index].is_named {
            self.named(name)
        } else {
            self.positional(index)
        }
    }

    /// The values of the arguments with this label, or of those with none.
    pub(super) fn labelled(self, label: Option<&str>) -> impl Iterator<Item = Node<'a>> {
        let fitting = self.arguments().filter(move |one| one.label == label);
        fitting.map(|argument| argument.value)
    }

    /// The expression being called, without type arguments.
    fn function(self) -> Option<Node<'a>> {
        let in_javascript = self.0.source().is_javascript();
        let constructor = || in_javascript.then(|| self.0.grammar_field("constructor"))?;
        let function = self.0.grammar_field("function").or_else(constructor)?;
        match function.grammar_kind() {
            "instantiation_expression" => function.grammar_field("function"),
            _ => Some(function),
        }
    }

    /// The names of a call that the grammar does not give a callee expression.
    fn constructor_names(self) -> Vec<Node<'a>> {
        let outside_brackets =
            |node: Node<'_>| !matches!(node.kind(), Kind::Arguments | Kind::TypeArguments);
        let parts = self.0.descendants_entering(outside_brackets);
        parts.filter(|node| node.is(Kind::Identifier)).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::dart;

    #[test]
    fn every_spelling_of_a_call_has_the_same_parts() {
        for (code, names, receiver, class, generic) in [
            ("f(1)", "f", None, None, false),
            (
                "tester?.pump(1)",
                "tester.pump",
                Some("tester"),
                None,
                false,
            ),
            ("a.b<int>(1)", "a.b", Some("a"), None, true),
            ("const m.Text(1)", "m.Text", Some("m"), Some("Text"), false),
            (
                "const Box<int>.empty(1)",
                "Box.empty",
                Some("Box"),
                Some("Box"),
                true,
            ),
            (
                "Provider<A>.value(1)",
                "Provider.value",
                Some("Provider"),
                Some("Provider"),
                true,
            ),
            ("new _Box(1)", "_Box", None, Some("_Box"), false),
            ("cart..add(1)", "add", Some("cart"), None, false),
            ("f().g.h(1)", "g.h", Some("f().g"), None, false),
        ] {
            let source = dart(&format!("var a = {code};"));
            let call = source.root().unwrap().calls().next().unwrap();
            assert_eq!(call.names().join("."), names, "{code}");
            assert_eq!(Some(call.name()), names.split('.').next_back(), "{code}");
            assert_eq!(call.receiver().map(|node| node.text()), receiver, "{code}");
            assert_eq!(call.class_name(), class, "{code}");
            assert_eq!(call.type_arguments().is_some(), generic, "{code}");
            assert_eq!(call.positional(0).unwrap().text(), "1", "{code}");
        }
    }

    #[test]
    fn comments_are_not_arguments() {
        let source = dart("var a = f(/* first */ 1, skip: /* why */ true, 2);");
        let call = source.root().unwrap().calls().next().unwrap();
        assert_eq!(call.positional(1).unwrap().text(), "2");
        assert_eq!(call.named("skip").unwrap().text(), "true");
    }
}
