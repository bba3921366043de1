//! Dart's types as data, and the places where declarations write them.

use std::fmt;

use itertools::Itertools;

use super::{
    Call, Declaration, DeclarationKind, Kind, Node, Parameter, Source, declaration::initialiser,
};
use crate::path::RelPath;

/// What is nested deeper than this reads as `dynamic`, so that no text can overflow the stack.
const MAX_NESTING: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub shape: Shape,
    pub is_nullable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A name, with its import prefix if it has one, and its arguments.
    Named(String, Vec<Type>),
    /// The result and the parameters.
    Function(Box<Type>, Vec<Part>),
    Record(Vec<Part>),
}

/// A parameter of a function type, or a field of a record.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    pub label: Option<String>,
    pub type_: Type,
    pub is_optional: bool,
}

impl From<Shape> for Type {
    fn from(shape: Shape) -> Self {
        let is_nullable = false;
        Self { shape, is_nullable }
    }
}

impl Type {
    pub fn named(name: &str) -> Self {
        Self::generic(name, Vec::new())
    }

    pub fn generic(name: &str, arguments: Vec<Self>) -> Self {
        Shape::Named(name.to_owned(), arguments).into()
    }

    /// A type as a message prints it.
    pub fn parse(text: &str) -> Option<Self> {
        let path = RelPath::root().child("type.dart");
        let source = Source::new(path, format!("typedef T = {text};"));
        let declarations = source.valid_root()?.declarations();
        declarations.exactly_one().ok()?.aliased()
    }

    /// `Store` for `redux.Store<Score>?`. Function and record types have an empty name.
    pub fn name(&self) -> &str {
        match &self.shape {
            Shape::Named(name, _) => name.rsplit('.').next().unwrap_or(name),
            _ => "",
        }
    }

    pub fn arguments(&self) -> &[Self] {
        match &self.shape {
            Shape::Named(_, arguments) => arguments,
            _ => &[],
        }
    }

    #[must_use]
    pub fn non_null(&self) -> Self {
        self.shape.clone().into()
    }

    /// Whether both name one type. Arguments that are left to inference may be any.
    pub fn is_like(&self, other: &Self) -> bool {
        let (own, others) = (self.arguments(), other.arguments());
        match self.name() {
            "" => self.shape == other.shape,
            name => name == other.name() && (own.is_empty() || others.is_empty() || own == others),
        }
    }

    /// `StoreScore` for `Store<Score>`, to be part of a new name.
    pub fn as_identifier(&self) -> String {
        let arguments = self.arguments().iter();
        let telling = arguments.filter(|argument| argument.name() != "dynamic");
        self.name().to_owned() + &telling.map(Self::as_identifier).join("")
    }

    /// This type with each named type in it replaced, innermost first.
    pub fn replacing(&self, replace: &mut impl FnMut(Self) -> Option<Self>) -> Option<Self> {
        let mut copy = self.clone();
        let inner = match &mut copy.shape {
            Shape::Named(_, arguments) => arguments.iter_mut().collect_vec(),
            Shape::Function(result, parts) => {
                let parameters = parts.iter_mut().map(|part| &mut part.type_);
                parameters.chain([&mut **result]).collect()
            }
            Shape::Record(parts) => parts.iter_mut().map(|part| &mut part.type_).collect(),
        };
        for type_ in inner {
            *type_ = type_.replacing(replace)?;
        }
        if matches!(copy.shape, Shape::Named(..)) {
            copy = replace(copy)?;
            copy.is_nullable |= self.is_nullable;
        }
        Some(copy)
    }
}

#[cfg(test)]
impl From<&str> for Type {
    fn from(text: &str) -> Self {
        Self::parse(text).unwrap()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |parts: &[Part], required: &str| {
            Part::list(parts, |_, part| match &part.label {
                Some(label) if part.is_optional => format!("{} {label}", part.type_),
                Some(label) => format!("{required}{} {label}", part.type_),
                None => part.type_.to_string(),
            })
        };
        match &self.shape {
            Shape::Named(name, arguments) if arguments.is_empty() => write!(f, "{name}"),
            Shape::Named(name, arguments) => write!(f, "{name}<{}>", arguments.iter().join(", ")),
            Shape::Function(result, parts) => {
                write!(f, "{result} Function({})", list(parts, "required "))
            }
            Shape::Record(parts) if Part::is_lone(parts) => write!(f, "({},)", list(parts, "")),
            Shape::Record(parts) => write!(f, "({})", list(parts, "")),
        }?;
        f.write_str(if self.is_nullable { "?" } else { "" })
    }
}

impl Part {
    /// `parts` as a parameter list has them: the optional ones in brackets, the named ones in braces.
    pub fn list(parts: &[Self], spell: impl Fn(usize, &Self) -> String) -> String {
        let brackets = |(_, part): &(usize, &Self)| match (&part.label, part.is_optional) {
            (Some(_), _) => ("{", "}"),
            (None, true) => ("[", "]"),
            (None, false) => ("", ""),
        };
        let groups = parts.iter().enumerate().chunk_by(brackets);
        let spelled = groups.into_iter().map(|((open, close), group)| {
            let inside = group.map(|(index, part)| spell(index, part)).join(", ");
            format!("{open}{inside}{close}")
        });
        spelled.format(", ").to_string()
    }

    /// Whether a record of `parts` needs a comma to differ from parentheses.
    pub fn is_lone(parts: &[Self]) -> bool {
        matches!(parts, [Self { label: None, .. }])
    }
}

impl Node<'_> {
    /// The type that a node of the kind [`Kind::Type`] writes.
    pub fn as_type(self) -> Type {
        read(self, 0)
    }
}

fn read(node: Node<'_>, depth: usize) -> Type {
    let read_inner = |inner| read(inner, depth + 1);
    let mut type_ = if depth > MAX_NESTING {
        Type::named("dynamic")
    } else if let Some(function) = node.grammar_child(&["function_type"]) {
        let mut type_ = Type::named("dynamic");
        for child in function.all_children().take(MAX_NESTING) {
            match child.grammar_kind() {
                "type" => type_ = read_inner(child),
                "parameter_type_list" => {
                    type_ = Shape::Function(type_.into(), read_parts(child, depth)).into();
                }
                "?" => type_.is_nullable = true,
                _ => {}
            }
        }
        type_
    } else if let Some(record) = node.grammar_child(&["record_type"]) {
        Shape::Record(read_parts(record, depth)).into()
    } else {
        let words = node.all_children().take_while(|child| child.text() != "?");
        let name = words.filter(|word| !matches!(word.kind(), Kind::TypeArguments | Kind::Comment));
        let arguments = node.type_parameters().map(read_inner).collect();
        Type::generic(&name.map(Node::text).join(""), arguments)
    };
    type_.is_nullable |= node.token("?").is_some();
    type_
}

fn read_parts(list: Node<'_>, depth: usize) -> Vec<Part> {
    let (mut is_named, mut is_optional, mut parts) = (false, false, Vec::new());
    let names_are_optional = list.grammar_kind() != "record_type";
    let is_outside_part = |node: Node<'_>| !matches!(node.kind(), Kind::Type | Kind::Annotation);
    for node in list.descendants_entering(is_outside_part) {
        match node.grammar_kind() {
            "[" => is_optional = true,
            "{" => (is_named, is_optional) = (true, names_are_optional),
            "," if is_named => is_optional = names_are_optional,
            "required" => is_optional = false,
            "type" => {
                let name = is_named.then(|| node.parent()?.child(Kind::Identifier));
                parts.push(Part {
                    label: name.flatten().map(|name| name.text().to_owned()),
                    type_: read(node, depth + 1),
                    is_optional,
                });
            }
            _ => {}
        }
    }
    parts
}

/// The type that `holder` writes before its name, or the function type that it writes as `int parse(String text)`.
fn declared_by(holder: Node<'_>) -> Option<Type> {
    let written = holder.child(Kind::Type).map(Node::as_type);
    if holder.grammar_child(&["formal_parameter_list"]).is_none() {
        return written;
    }
    let or_dynamic = |type_: Option<Type>| type_.unwrap_or_else(|| Type::named("dynamic"));
    let part = |parameter: &Parameter<'_>| Part {
        label: parameter.is_named.then(|| parameter.name.to_owned()),
        type_: or_dynamic(parameter.type_.map(Node::as_type)),
        is_optional: !parameter.is_required,
    };
    let parameters = super::declaration::parameters_of(holder);
    let parts = parameters.iter().map(part).collect();
    Some(Type {
        shape: Shape::Function(or_dynamic(written).into(), parts),
        is_nullable: holder.token("?").is_some(),
    })
}

impl Parameter<'_> {
    pub fn written_type(&self) -> Option<Type> {
        declared_by(initialiser(self.node).unwrap_or(self.node))
    }

    /// [`Kind::This`] for `this.x` or a parameter that declares its field, and [`Kind::Super`] for `super.x`.
    pub fn passes_to(&self) -> Option<Kind> {
        if self.node.is_declaring_parameter() {
            return Some(Kind::This);
        }
        let mut kinds = initialiser(self.node)?.all_children().map(Node::kind);
        kinds.find(|kind| matches!(kind, Kind::This | Kind::Super))
    }
}

impl Call<'_> {
    /// The types in the `<…>` of the call.
    pub fn types(self) -> Vec<Type> {
        let written = self.type_arguments().into_iter().flat_map(Node::children);
        written.map(Node::as_type).collect()
    }
}

impl<'a> Declaration<'a> {
    /// What a `typedef` stands for.
    pub fn aliased(self) -> Option<Type> {
        (self.node().grammar_kind() == "type_alias").then(|| declared_by(self.node()))?
    }

    /// The name and bound of each type variable of a type or a function.
    pub fn type_variables(self) -> impl Iterator<Item = (&'a str, Option<Type>)> {
        let head = self.name_node().and_then(Node::parent);
        let head = head.unwrap_or(self.node());
        let list = head.grammar_child(&["type_parameters"]);
        let variables = list.into_iter().flat_map(Node::children);
        variables.map(|variable| {
            let bound = variable.child(Kind::Type).map(Node::as_type);
            (variable.type_name(), bound)
        })
    }

    /// The types after `with`.
    pub fn mixins(self) -> impl Iterator<Item = Node<'a>> {
        self.supertypes()
            .filter(|written| is_in(*written, "mixins"))
    }

    /// The supertypes whose code a class has: those before `implements`.
    pub fn bases(self) -> impl Iterator<Item = Node<'a>> {
        self.supertypes()
            .filter(|written| !is_in(*written, "interfaces"))
    }

    /// `named` for a constructor that goes on to `super.named(…)`.
    pub fn super_constructor(self) -> Option<&'a str> {
        let call = self.super_calls().next()?;
        call.child(Kind::Identifier).map(Node::text)
    }

    /// What the constructors of this class pass to `super` first. For a bloc, that is its initial state.
    pub fn first_super_arguments(self) -> impl Iterator<Item = Node<'a>> {
        self.members_of(DeclarationKind::Constructor)
            .flat_map(Self::super_calls)
            .filter_map(|call| call.child(Kind::Arguments)?.children().next())
    }

    fn super_calls(self) -> impl Iterator<Item = Node<'a>> {
        self.node().descendants().filter(|node| {
            node.child(Kind::Super).is_some() && node.child(Kind::Arguments).is_some()
        })
    }
}

fn is_in(written: Node<'_>, clause: &str) -> bool {
    written.parent().map(Node::grammar_kind) == Some(clause)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{dart, seeded};

    #[test]
    fn splits_type_arguments_at_the_top_level() {
        let type_ = Type::from("c.Map<(int, int), Map<A, B>>?");
        let arguments = type_.arguments().iter().map(Type::to_string).collect_vec();
        assert_eq!(arguments, ["(int, int)", "Map<A, B>"]);
        assert!(type_.name() == "Map" && type_.is_nullable);
    }

    #[test]
    fn a_function_that_gives_null_is_not_null() {
        assert!(!Type::from("int? Function()").is_nullable);
        assert!(Type::from("int Function()?").is_nullable);
    }

    #[test]
    fn what_is_no_type_is_refused_and_deep_nesting_is_cut_off() {
        for text in ["", "(int) => void", "List<", "int; typedef B = int"] {
            assert_eq!(Type::parse(text), None, "{text}");
        }
        let deep = format!("{}int{}", "List<".repeat(5000), ">".repeat(5000));
        assert_eq!(Type::from(deep.as_str()).name(), "List");
    }

    #[test]
    fn reads_the_clauses_of_a_class() {
        let source = dart("class A<T, U extends E> extends /* with */ B with C, D implements F {}");
        let class = source.declarations()[0];
        assert_eq!(class.mixins().map(Node::text).join(" "), "C D");
        assert_eq!(class.bases().map(Node::text).join(" "), "B C D");
        assert_eq!(
            class.type_variables().collect_vec(),
            [("T", None), ("U", Some("E".into()))]
        );
    }

    fn spellings() -> impl Strategy<Value = String> {
        "(int|A|p\\.B|Function)\\??".prop_recursive(3, 12, 2, |inner| {
            (0..7_usize, inner.clone(), inner, "\\??").prop_map(|(form, a, b, mark)| {
                let forms = [
                    format!("Map<{a}, {b}>"),
                    format!("({a},)"),
                    format!("({a}, {{{b} b}})"),
                    format!("void Function({a}, [{b}])"),
                    format!("void Function({{required {a} a, {b} b}})"),
                    format!("List<{a}> Function({b})"),
                    format!("int Function({a})? Function({b})"),
                ];
                format!("{}{mark}", forms[form])
            })
        })
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_type_prints_as_it_was_written(text in spellings()) {
            prop_assert_eq!(Type::parse(&text).map(|type_| type_.to_string()), Some(text));
        }
    }
}
