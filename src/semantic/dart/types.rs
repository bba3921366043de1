//! What the project's text tells about types, short of inference.

use itertools::Itertools;

use super::library::{self, Container, Library, Role};
use crate::{
    project::Codebase,
    syntax::{
        Binding, Call, Declaration, DeclarationKind, Field, Kind, Node, Parameter, Source, Type,
    },
};

/// Variables and constructors that are defined by each other are followed only so far.
const MAX_HOPS: usize = 6;

impl Codebase {
    /// The static type of an expression as it is written, such as `Store<Score>`, if its spelling tells.
    pub fn type_of(&self, expression: Node<'_>) -> Option<Type> {
        self.type_within(expression, MAX_HOPS)
    }

    /// The type of what a variable holds once it is set.
    pub fn type_of_binding(&self, binding: Binding<'_>) -> Option<Type> {
        self.binding_type_within(binding, MAX_HOPS)
    }

    fn binding_type_within(&self, binding: Binding<'_>, hops: usize) -> Option<Type> {
        match binding.type_() {
            Some(written) => Some(written.as_type().non_null()),
            None => self.type_within(binding.variable()?.value()?, hops.checked_sub(1)?),
        }
    }

    fn type_within(&self, expression: Node<'_>, hops: usize) -> Option<Type> {
        let (node, hops) = (expression.bare(), hops.checked_sub(1)?);
        let type_ = match node.kind() {
            Kind::Cascade | Kind::NullAssertion => self.type_within(node.children().next()?, hops),
            Kind::Identifier => self.binding_type_within(self.binding_of(node)?, hops),
            Kind::Access => {
                let name = node.field(Field::Property)?.text();
                self.member_type(node.field(Field::Object)?, name, hops)
            }
            _ => self.result_type(node.as_call()?, hops),
        }?;
        match (type_.name(), type_.arguments(), expression.awaited()) {
            ("Future", [awaited], Some(_)) => Some(awaited.clone()),
            _ => Some(type_),
        }
    }

    fn member_type(&self, object: Node<'_>, name: &str, hops: usize) -> Option<Type> {
        let file = object.source();
        let class = self.definition(file, object.text());
        let owner = class
            .filter(|class| class.is_type())
            .or_else(|| self.type_named(file, self.type_within(object, hops)?.name()))?;
        let member = self.member_of(owner, name)?;
        match member.kind() {
            DeclarationKind::Constructor | DeclarationKind::EnumValue => {
                Some(Type::named(owner.name()))
            }
            _ => self.binding_type_within(Binding::Declared(member), hops),
        }
    }

    fn result_type(&self, call: Call<'_>, hops: usize) -> Option<Type> {
        let (class, arguments) = (call.class_name(), call.types());
        // `context.read<Cart>()`, `Provider.of<Cart>(context)` and `locator<Cart>()` give a Cart.
        if !arguments.is_empty() && (class.is_none() || matches!(call.name(), "of" | "find")) {
            return arguments.into_iter().exactly_one().ok();
        }
        let declared = match (call.receiver(), class) {
            (Some(object), _) => self.member_type(object, call.name(), hops),
            (None, Some(_)) => None,
            (None, None) => Some(self.binding_of(call.name_node()?)?.type_()?.as_type()),
        };
        let is_constructed = |class: &&str| declared.iter().all(|own| *own == Type::named(class));
        let constructed = class.filter(is_constructed);
        constructed.map_or(declared, |class| Some(Type::generic(class, arguments)))
    }

    /// A parameter's type and the file that writes it. That of `this.x` is the field's, and that of `super.x` is
    /// the one in the superclass's constructor.
    pub fn parameter_type<'a>(
        &'a self,
        function: Declaration<'a>,
        parameter: &Parameter<'a>,
    ) -> Option<(Type, &'a Source)> {
        self.parameter_type_within(function, parameter, MAX_HOPS)
    }

    fn parameter_type_within<'a>(
        &'a self,
        function: Declaration<'a>,
        parameter: &Parameter<'a>,
        hops: usize,
    ) -> Option<(Type, &'a Source)> {
        let file = function.node().source();
        if let Some(written) = parameter.written_type() {
            return Some((written, file));
        }
        let class = function.owner()?;
        if parameter.passes_to()? == Kind::This {
            let field = class.member(parameter.name)?;
            let written = field.type_().map(Node::as_type);
            return Some((written.or_else(|| self.type_of(field.value()?))?, file));
        }
        let written = class.superclass()?;
        let Some(above) = self.definition(file, written.type_name()) else {
            return (parameter.name == "child").then(|| (Type::named("Widget"), file));
        };
        let constructor = above.member(function.super_constructor().unwrap_or(above.name()))?;
        let mut passed_up = function.parameters();
        passed_up.retain(|other| other.passes_to() == Some(Kind::Super));
        let is_own = |other: &Parameter<'_>| other.node == parameter.node;
        let position = passed_up.iter().position(is_own)?;
        let mut candidates = constructor.parameters().into_iter();
        let target = if parameter.is_named {
            candidates.find(|other| other.label() == parameter.name)
        } else {
            candidates.nth(position)
        };
        let (type_, home) =
            self.parameter_type_within(constructor, &target?, hops.checked_sub(1)?)?;
        let given = type_.in_instance_of(above, written.as_type().arguments());
        let is_unchanged = given.name() == type_.name();
        Some((given, if is_unchanged { home } else { file }))
    }

    /// The types of the parameters that a function must be given.
    pub fn required_types(&self, function: Declaration<'_>) -> Vec<Type> {
        let parameters = function.parameters();
        let required = parameters.iter().filter(|parameter| parameter.is_required);
        let types = required.filter_map(|parameter| self.parameter_type(function, parameter));
        types.map(|(type_, _)| type_).collect()
    }

    /// The public constructors of a class, the unnamed one first and parsers such as `fromJson` last.
    /// `None` if it declares no constructor at all.
    pub fn constructors<'a>(&'a self, class: Declaration<'a>) -> Option<Vec<Declaration<'a>>> {
        // `class Store = _Store with _$Store;` has the constructors of its superclass.
        let has_body = |class: &Declaration<'_>| {
            class.type_body().is_some() || class.members().next().is_some()
        };
        let own = Some(class).filter(has_body);
        let holder = own.or_else(|| self.lineage(class).into_iter().find(has_body))?;
        let mut all = holder.members_of(DeclarationKind::Constructor).peekable();
        all.peek()?;
        let is_named = |constructor: &Declaration<'_>| constructor.name() != holder.name();
        let public = all.filter(|constructor| !(is_named(constructor) && constructor.is_private()));
        let rank = |one: &Declaration<'_>| (is_named(one), one.name().starts_with("from"));
        Some(public.sorted_by_key(rank).collect())
    }

    /// The public classes outside tests that inherit from `class` and can be constructed.
    pub fn implementations<'a>(&'a self, class: Declaration<'a>) -> Vec<Declaration<'a>> {
        let mut below = self.heirs(class);
        below.retain(|one| !(one.is_private() || one.is_abstract() || self.is_double(*one)));
        below
    }

    /// Whether one of the supertypes of `class` has `role` in a library.
    pub fn inherits_role(&self, class: Declaration<'_>, role: Role) -> bool {
        self.supertype_names(class).any(|name| role.has(name))
    }

    /// The library's kind of state container that `class` is.
    pub fn container(&self, class: Declaration<'_>) -> Option<Container> {
        self.supertype_names(class).find_map(library::container)
    }

    /// Whether `class` is test code that stands in for another type: a mock or a fake.
    pub fn is_double(&self, class: Declaration<'_>) -> bool {
        class.supertypes().next().is_some() && self.is_test_code(class.node().source().path())
    }

    /// Whether `class` leaves its members to stubs, because it is built on a mocking library's class.
    pub fn is_mock(&self, class: Declaration<'_>) -> bool {
        let mut bases = self.lineage(class).into_iter().flat_map(Declaration::bases);
        bases.any(|base| {
            // Where no import is resolved, as before `pub get`, the name is taken to be the library's.
            let is_meant = |library: &Library| {
                let package = self.declaring_package(base);
                package.is_none_or(|package| library.packages.has(&package))
            };
            let mut libraries = Role::MockBase.libraries_with(base.type_name());
            libraries.any(is_meant)
        })
    }

    fn declaring_package(&self, written: Node<'_>) -> Option<String> {
        let (file, name) = (self.library_of(written.source()), written.type_name());
        if let Some(own) = self.definition(file, name) {
            return Some(self.package_of(own.node().source().path())?.name.clone());
        }
        let origin = self.import_providing(file, name)?.1.origin;
        origin.as_str().split('/').next().map(str::to_owned)
    }
}

impl Type {
    /// This type, written inside `owner`, where the type variables of `owner` are `arguments`.
    #[must_use]
    pub fn in_instance_of(&self, owner: Declaration<'_>, arguments: &[Self]) -> Self {
        let given = owner.type_variables().zip(arguments).collect_vec();
        let replaced = self.replacing(&mut |named| {
            let variable = given.iter().find(|((name, _), _)| *name == named.name());
            Some(variable.map_or(named, |(_, argument)| (*argument).clone()))
        });
        replaced.unwrap_or_else(|| self.clone())
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::testing::{codebase, path, resolved};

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
                code.type_of(subject.value().unwrap()),
                expected.map(Into::into),
                "{expression}"
            );
        }
    }

    #[test]
    fn a_parameter_has_the_type_of_what_it_fills() {
        let code = codebase(&[(
            "lib/a.dart",
            "class Base<T> { Base.of(this._items, {required this.clock}); final List<T> _items; Clock? clock; }
             class Shelf extends Base<Book> {
               Shelf(this.lamp, super.books, int count(Book b), untyped, {super.clock}) : super.of();
               var lamp = Lamp();
             }
             class Loop extends Loop { Loop(super.loop); }",
        )]);
        let types_of = |name: &str| {
            let constructor = code.declarations_named(name)[1];
            let spelled = |parameter| {
                let found = code.parameter_type(constructor, &parameter);
                found.map_or("-".to_owned(), |(type_, _)| type_.to_string())
            };
            constructor.parameters().into_iter().map(spelled).join(", ")
        };
        assert_eq!(
            types_of("Shelf"),
            "Lamp, List<Book>, int Function(Book), -, Clock?"
        );
        assert_eq!(types_of("Loop"), "-");
    }

    #[test]
    fn a_mock_is_known_by_where_its_base_is_declared() {
        let (_folder, code) = resolved(
            &[
                (
                    "test/a_test.dart",
                    "import 'package:mocktail/mocktail.dart';
                     class Base extends Mock {} class Spy extends Base {} class Mixed with Mock {}
                     class MockByName implements Api {} class Shaped implements Mock {}",
                ),
                (
                    "test/b_test.dart",
                    "class Mock {} class Own extends Mock {}",
                ),
                (
                    "test/c_test.dart",
                    "import 'package:exams/exams.dart'; class Exam extends Mock {}",
                ),
            ],
            &[
                ("mocktail/mocktail.dart", "class Mock {}"),
                ("exams/exams.dart", "class Mock {}"),
            ],
        );
        let names = ["Spy", "Mixed", "MockByName", "Shaped", "Own", "Exam"].into_iter();
        let mocks = names.filter(|name| code.is_mock(code.declarations_named(name)[0]));
        assert_eq!(mocks.collect_vec(), ["Spy", "Mixed"]);
    }
}
