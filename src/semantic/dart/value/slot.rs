//! What is to be filled: parameters, and the constructors that have them.

use itertools::Itertools;

use super::{Expression, MAX_DEPTH, Writer};
use crate::{
    project::Codebase,
    semantic::Names,
    semantic::library::{self, Role},
    syntax::{Declaration, Kind, Node, Parameter, Source, Type},
};

/// A parameter, or an element of one.
#[derive(Clone, Debug)]
pub struct Slot<'a> {
    pub name: String,
    pub type_: Type,
    /// Where the type is written.
    pub file: &'a Source,
    pub is_named: bool,
    pub is_required: bool,
    /// Slots with different seeds get different typical values, so that swapping them shows.
    pub seed: usize,
    pub depth: usize,
}

impl<'a> Slot<'a> {
    pub fn new(name: &str, type_: Type, file: &'a Source) -> Self {
        Self {
            name: name.into(),
            type_,
            file,
            is_named: false,
            is_required: true,
            seed: 0,
            depth: 0,
        }
    }

    /// One parameter of a function or constructor.
    pub fn of(code: &'a Codebase, function: Declaration<'a>, parameter: &Parameter<'a>) -> Self {
        let untyped = || (Type::named("dynamic"), function.node().source());
        let (type_, file) = code
            .parameter_type(function, parameter)
            .unwrap_or_else(untyped);
        Self {
            is_named: parameter.is_named,
            is_required: parameter.is_required,
            ..Self::new(parameter.label(), type_, file)
        }
    }

    /// False if `value` is a literal of another type.
    pub fn admits(&self, value: Node<'_>) -> bool {
        let types = match value.kind() {
            Kind::Null => return self.type_.is_nullable,
            Kind::String => "String Pattern",
            Kind::Number if value.text().contains('.') => "double num",
            Kind::Number => "int double num",
            Kind::Boolean => "bool",
            Kind::List => "List Iterable",
            Kind::SetOrMap => "Set Map Iterable",
            _ => return true,
        };
        Names(types).has(self.type_.name()) || Names("Object dynamic").has(self.type_.name())
    }

    /// The parameters of a function or constructor, apart from a widget's key.
    pub fn all_of(code: &'a Codebase, function: Declaration<'a>) -> Vec<Self> {
        Self::inside(code, function, None)
    }

    /// The same for a constructor that makes the value of `outer`.
    fn inside(code: &'a Codebase, function: Declaration<'a>, outer: Option<&Self>) -> Vec<Self> {
        let mut slots: Vec<Self> = Vec::new();
        for parameter in function.parameters() {
            if parameter.name == "key" && parameter.is_named && !parameter.is_required {
                continue;
            }
            let mut slot = Self::of(code, function, &parameter);
            let written = slot.type_.clone();
            if let Some((outer, class)) = outer.zip(function.owner()) {
                (slot.seed, slot.depth) = (outer.seed, outer.depth + 1);
                slot.type_ = written.in_instance_of(class, outer.type_.arguments());
                if slot.type_.name() != written.name() {
                    slot.file = outer.file;
                }
            }
            let generic = [function].into_iter().chain(function.owner());
            let mut slot = generic.fold(slot, Self::within);
            // Strings already differ by their slots' names.
            let is_alike =
                |other: &&Self| other.type_ == slot.type_ && slot.type_ != Type::named("String");
            slot.seed += slots.iter().filter(is_alike).count();
            slots.push(slot);
        }
        slots
    }

    /// This slot with a type chosen for each type variable of `owner`: its bound, or `int`.
    #[must_use]
    pub fn within(mut self, owner: Declaration<'_>) -> Self {
        let choose = |(_, bound): (_, Option<Type>)| {
            let usable =
                bound.filter(|bound| bound.arguments().is_empty() && bound.name() != "Object");
            usable.unwrap_or_else(|| Type::named("int"))
        };
        let chosen = owner.type_variables().map(choose).collect_vec();
        self.type_ = self.type_.in_instance_of(owner, &chosen);
        self
    }

    #[must_use]
    pub fn inner(&self, type_: Type, seed: usize) -> Self {
        Self {
            seed: self.seed + seed,
            depth: self.depth + 1,
            ..Self::new(&self.name, type_, self.file)
        }
    }

    /// The slot for one of the type's arguments, as for the elements of a list.
    #[must_use]
    pub fn element(&self, index: usize, seed: usize) -> Self {
        let argument = self.type_.arguments().get(index).cloned();
        self.inner(argument.unwrap_or_else(|| Type::named("String")), seed)
    }

    /// The project's declaration of the type.
    pub fn class(&self, code: &'a Codebase) -> Option<Declaration<'a>> {
        let name = Some(self.type_.name()).filter(|name| !name.is_empty())?;
        code.definition(self.file, name)
            .filter(|found| found.is_type())
    }

    /// This slot with what its type stands for, if that is a `typedef`.
    #[must_use]
    pub fn unaliased(&self, code: &'a Codebase) -> Self {
        let mut slot = self.clone();
        for _ in 0..MAX_DEPTH {
            let own = slot.class(code);
            let of_library = || library_alias(&slot.type_).and_then(Type::parse);
            let arguments = slot.type_.arguments();
            let of_own = |own: Declaration<'_>| Some(own.aliased()?.in_instance_of(own, arguments));
            let meant = own.map_or_else(of_library, of_own);
            let Some(meant) = meant else { break };
            slot.type_.is_nullable |= meant.is_nullable;
            slot.type_.shape = meant.shape;
            slot.file = own.map_or(slot.file, |alias| alias.node().source());
        }
        slot
    }

    /// Like [`Self::unaliased`], also for the types inside its own.
    #[must_use]
    pub fn expanded(&self, code: &'a Codebase) -> Self {
        let slot = self.unaliased(code);
        let mut unaliased = |part| Some(slot.inner(part, 0).unaliased(code).type_);
        let type_ = slot
            .type_
            .replacing(&mut unaliased)
            .unwrap_or(slot.type_.clone());
        Self { type_, ..slot }
    }

    /// `value` as the argument for this slot.
    pub fn argument(&self, value: &Expression) -> Expression {
        let label = self.is_named.then_some(&*self.name);
        value.clone().with_label(label)
    }
}

pub(super) fn library_alias(type_: &Type) -> Option<&'static str> {
    let meant = |role| match role {
        Role::Alias(meant) => Some(meant),
        _ => None,
    };
    library::details(type_.name(), meant).next()
}

/// One way to make an object, as a file spells it.
pub struct Constructor<'a> {
    /// Such as `Cart.empty`.
    pub name: String,
    pub slots: Vec<Slot<'a>>,
    pub is_const: bool,
    /// Whether it reads its object from data, as `fromJson` does.
    pub is_parser: bool,
}

impl<'a> Constructor<'a> {
    /// Those of `class` that can be called, the best first. `outer` is the slot that the object is for.
    pub fn all_of(
        writer: &mut Writer<'a>,
        class: Declaration<'a>,
        outer: Option<&Slot<'a>>,
    ) -> Vec<Self> {
        let (code, Some(name)) = (writer.code, writer.declared(class)) else {
            return Vec::new();
        };
        let Some(declared) = code.constructors(class) else {
            let implicit = Self {
                name,
                slots: Vec::new(),
                is_const: false,
                is_parser: false,
            };
            return Vec::from_iter((!class.is_abstract()).then_some(implicit));
        };
        let spelled = |constructor: Declaration<'a>| Self {
            name: match constructor.name() {
                own if constructor.owner().map(Declaration::name) == Some(own) => name.clone(),
                own => format!("{name}.{own}"),
            },
            slots: Slot::inside(code, constructor, outer),
            is_const: constructor.has_modifier("const"),
            is_parser: constructor.name().starts_with("from"),
        };
        let is_callable =
            |one: &Declaration<'_>| !class.is_abstract() || one.has_modifier("factory");
        let callable = declared.into_iter().filter(is_callable);
        callable.map(spelled).collect()
    }

    /// A call with one of `values` for each slot.
    pub fn with<'v>(&self, values: impl IntoIterator<Item = &'v Expression>) -> Expression {
        let filled = self.slots.iter().zip(values);
        let arguments = filled.map(|(slot, value)| slot.argument(value));
        Expression::call(&self.name, &arguments.collect_vec(), self.is_const)
    }
}
