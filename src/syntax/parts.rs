//! The parts of nodes, calls and declarations that are asked for most often.

use super::{Call, Declaration, DeclarationKind, Field, Function, Kind, Node};
use crate::path::RelPath;

impl<'a> Node<'a> {
    pub fn path(self) -> &'a RelPath {
        self.source().path()
    }

    pub fn descendants_of(self, kind: Kind) -> impl Iterator<Item = Self> {
        self.descendants().filter(move |node| node.is(kind))
    }

    /// The text of every name in this node.
    pub fn names(self) -> impl Iterator<Item = &'a str> {
        self.identifiers().map(Node::text)
    }

    pub fn has_name(self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    pub fn bare_names(self) -> impl Iterator<Item = Self> {
        self.descendants().filter(|node| node.is_bare_name())
    }

    pub fn first_name(self) -> Option<Self> {
        self.identifiers().next()
    }

    /// The name that this name, member access or call uses: `c` in `a.b.c` and in `a.c(d)`.
    pub fn used_name(self) -> Option<Self> {
        match self.kind() {
            Kind::Identifier => Some(self),
            Kind::Access => self.field(Field::Property),
            _ => self.as_call()?.name_node(),
        }
    }

    /// Whether this name starts as a type's does.
    pub fn is_capitalised(self) -> bool {
        self.text()
            .trim_start_matches('_')
            .starts_with(char::is_uppercase)
    }

    /// The text of its tokens, without the commas that a formatter adds and removes.
    pub fn spelling(self) -> impl Iterator<Item = &'a str> {
        self.tokens().map(Node::text).filter(|token| *token != ",")
    }

    pub fn is_child_of(self, kind: Kind) -> bool {
        self.parent().is_some_and(|parent| parent.is(kind))
    }

    /// What a closure returns in the end. Any other node is itself.
    pub fn produced(self) -> Self {
        self.as_function()
            .and_then(Function::result)
            .unwrap_or(self)
    }

    pub fn is_leaf(self) -> bool {
        self.children().next().is_none()
    }

    /// Whether this is an `==` or a `!=`.
    pub fn is_equality_test(self) -> bool {
        self.sides_of(&["==", "!="]).is_some()
    }

    /// This call, if it has one of the `names`.
    pub fn as_call_of(self, names: &[&str]) -> Option<Call<'a>> {
        self.as_call().filter(|call| names.contains(&call.name()))
    }

    /// The call that a statement consists of, awaited or not.
    pub fn sole_call(self) -> Option<Call<'a>> {
        self.without_semicolon().bare().as_call()
    }

    /// The label, if this is a named argument.
    pub fn argument_label(self) -> Option<Self> {
        self.is(Kind::NamedArgument).then(|| self.first_name())?
    }

    /// The statements of a block or function body. Any other node is one statement.
    pub fn statements(self) -> Vec<Self> {
        match self.kind() {
            Kind::FunctionBody => self.child(Kind::Block).unwrap_or(self).children().collect(),
            Kind::Block => self.children().collect(),
            _ => vec![self],
        }
    }

    /// The statements of each block around this node, and of the node itself if it is a block.
    pub fn statements_around(self) -> impl Iterator<Item = Self> {
        let blocks = self.ancestors().filter(|node| node.is(Kind::Block));
        blocks.flat_map(Node::children)
    }

    /// The expression of a `return`.
    pub fn returned_value(self) -> Option<Self> {
        self.children().next().filter(|_| self.is(Kind::Return))
    }

    /// The one or two branches of an `if` or a `?:`.
    pub fn branches(self) -> impl Iterator<Item = Self> {
        let sides = [Field::Consequence, Field::Alternative];
        sides.into_iter().filter_map(move |side| self.field(side))
    }

    /// What a list, set or map literal holds.
    pub fn elements(self) -> impl Iterator<Item = Self> {
        self.children().filter(|part| !part.is(Kind::TypeArguments))
    }

    /// What each assignment, `++` and `--` in this node changes.
    pub fn assignment_targets(self) -> impl Iterator<Item = Self> {
        self.descendants().filter_map(Node::assigned)
    }
}

impl<'a> Call<'a> {
    /// [`Self::names`] with their dots, such as `find.text`.
    pub fn dotted_name(self) -> String {
        self.names().join(".")
    }

    /// The arguments without their labels.
    pub fn values(self) -> impl Iterator<Item = Node<'a>> {
        self.arguments().map(|argument| argument.value)
    }

    pub fn has_arguments(self) -> bool {
        self.arguments().next().is_some()
    }
}

impl<'a> Declaration<'a> {
    pub fn is(self, kind: DeclarationKind) -> bool {
        self.kind() == kind
    }

    pub fn path(self) -> &'a RelPath {
        self.node().path()
    }

    pub fn is_unnamed_constructor(self) -> bool {
        self.is(DeclarationKind::Constructor) && self.owner().map(Self::name) == Some(self.name())
    }

    /// `Cart` for the class and for its unnamed constructor, and `Cart.total` for a member.
    pub fn title(self) -> String {
        match self.is_unnamed_constructor() {
            true => self.name().to_owned(),
            false => self.qualified_name(),
        }
    }

    /// Whether it is used on an object, and not on its type.
    pub fn is_instance_member(self) -> bool {
        let is_of_type = matches!(
            self.kind(),
            DeclarationKind::Constructor | DeclarationKind::EnumValue
        );
        self.node().is_member() && !is_of_type && !self.has_modifier("static")
    }

    /// The body of the function behind this name.
    pub fn body(self) -> Option<Node<'a>> {
        Some(self.function()?.body())
    }

    /// Whether `node` lies in this declaration.
    pub fn contains(self, node: Node<'_>) -> bool {
        self.node().contains(node)
    }
}

impl<'a> Function<'a> {
    /// The last expression that it returns.
    pub fn result(self) -> Option<Node<'a>> {
        self.results().last()
    }
}
