//! The types that expressions had at the base. Unlike `Codebase::type_of`, this sees into closures, loops and collections.

use super::{COPY_WITH, Resolver};
use crate::{
    semantic::Names,
    syntax::{Binding, DeclarationKind, Field, Function, Kind, Node, Source, Type},
    update::rewriting::{Usage, taker},
};

/// Members of the SDK's and libraries' generic types that give their last type argument.
const GIVES_CONTENT: Names =
    Names("first* last* single* elementAt* removeAt removeLast value requireValue data state");
/// Those that give something of the same content.
const KEEPS_CONTENT: Names =
    Names("where toList toSet reversed skip take sublist values copyWith having");
const ANY_TYPE: Names = Names("dynamic Object");

impl<'a> Resolver<'a> {
    pub(super) fn type_within(&self, node: Node<'a>, hops: usize) -> Option<Type> {
        let hops = hops.checked_sub(1)?;
        let first = || self.type_within(node.children().next()?, hops);
        let type_ = match node.kind() {
            _ if node.awaited().is_some() => {
                let future = self.type_within(node.awaited()?, hops)?;
                content(&future)
                    .filter(|_| future.name().starts_with("Future"))
                    .unwrap_or(future)
            }
            Kind::Parenthesized | Kind::NullAssertion | Kind::Cascade => first()?,
            Kind::Index => content(&first()?)?,
            Kind::Cast => node
                .descendants_of(Kind::Type)
                .find(|written| written.range().end == node.range().end)?
                .as_type(),
            Kind::This | Kind::Super => Type::named(node.enclosing_type()?.name()),
            Kind::Conditional => self.type_within(node.children().nth(1)?, hops)?,
            Kind::Binary | Kind::Unary => {
                let operand = self.type_within(node.operands().next()?, hops)?;
                let class = self.class(node.source(), operand.name());
                match class.and_then(|class| self.member(class, node.operator())) {
                    Some(operator) => operator.type_()?.as_type(),
                    None => Some(operand).filter(|_| node.operator() == "??")?,
                }
            }
            Kind::String => Type::named("String"),
            Kind::List => Type::generic(
                "List",
                Vec::from_iter(
                    node.type_parameters()
                        .map(Node::as_type)
                        .next()
                        .or_else(first),
                ),
            ),
            Kind::SetOrMap => Type::named(if node.has(Kind::MapEntry) {
                "Map"
            } else {
                "Set"
            }),
            Kind::Other if node.children().count() == 1 => first()?,
            _ => self.type_of_usage(Usage::of(node.used_name()?), hops)?,
        };
        let is_variable =
            type_.name().len() == 1 && self.class(node.source(), type_.name()).is_none();
        (!ANY_TYPE.has(type_.name()) && !is_variable).then_some(type_)
    }

    fn type_of_usage(&self, usage: Usage<'a>, hops: usize) -> Option<Type> {
        let (name, arguments) = (
            usage.name.text(),
            usage.call.map(|call| call.types()).unwrap_or_default(),
        );
        match usage
            .name
            .binding()
            .filter(|_| !usage.name.is_member_name())
        {
            Some(Binding::Parameter(parameter, function)) => {
                return parameter
                    .written_type()
                    .or_else(|| self.given_to(function, hops));
            }
            Some(Binding::Bound(_, variable)) => {
                return content(&self.type_within(variable.parent()?.field(Field::Value)?, hops)?);
            }
            _ => {}
        }
        let receiver = || self.type_within(usage.receiver?, hops);
        let Some(found) = self.target_within(usage, hops) else {
            let class = usage
                .call
                .and_then(|call| call.class_name())
                .filter(|class| *class == name);
            return match class {
                Some(class) => Some(Type::generic(class, arguments)),
                // `context.read<Cart>()` and `tester.widget<Cart>(…)` give a Cart, and `isA<Cart>()` is about one.
                None if name == "isA" => Some(Type::generic("TypeMatcher", arguments)),
                None if arguments.len() == 1 => arguments.into_iter().next(),
                None if GIVES_CONTENT.has(name) => {
                    self.content_of(receiver()?, usage.name.source())
                }
                None => receiver().filter(|_| KEEPS_CONTENT.has(name)),
            };
        };
        match found.kind() {
            _ if found.is_type() => Some(Type::generic(found.name(), arguments)),
            _ if name == COPY_WITH => receiver(),
            DeclarationKind::Constructor | DeclarationKind::EnumValue => {
                Some(Type::generic(found.owner()?.name(), arguments))
            }
            _ => {
                let assigned = || found.node().parent()?.assignments_to(name).next();
                let inferred = || {
                    self.type_within(
                        found
                            .value()
                            .or_else(assigned)
                            .or_else(|| found.function()?.result())?,
                        hops,
                    )
                };
                let type_ = found
                    .type_()
                    .map(Node::as_type)
                    .or_else(inferred)?
                    .in_instance_of(found, &arguments);
                let generic = found
                    .owner()
                    .filter(|owner| owner.type_variables().next().is_some());
                Some(
                    generic
                        .and_then(|owner| {
                            Some(type_.in_instance_of(owner, receiver()?.arguments()))
                        })
                        .unwrap_or(type_),
                )
            }
        }
    }

    /// What a generic type holds, or the one that a class such as a bloc extends.
    fn content_of(&self, type_: Type, near: &'a Source) -> Option<Type> {
        content(&type_).or_else(|| {
            let lineage = self.model.scopes.lineage(self.class(near, type_.name())?);
            lineage
                .iter()
                .flat_map(|class| class.supertypes())
                .find_map(|above| content(&above.as_type()))
        })
    }

    /// The type of the only parameter of a closure, from the call that is given the closure.
    fn given_to(&self, function: Function<'a>, hops: usize) -> Option<Type> {
        let call = taker(function.body().parent()?).filter(|_| function.parameters().len() == 1)?;
        if let Some(built) = call.named("build").filter(|_| call.types().is_empty()) {
            let class = self.named_class(built.field(Field::Object).unwrap_or(built), hops);
            return class
                .map(|class| Type::named(class.name()))
                .or_else(|| self.type_within(built.produced(), hops));
        }
        match call.receiver() {
            Some(receiver) => content(&self.type_within(receiver, hops)?),
            None => call.types().into_iter().next(),
        }
    }
}

fn content(type_: &Type) -> Option<Type> {
    type_.arguments().last().cloned()
}
