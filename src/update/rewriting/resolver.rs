//! What the names in test code meant at the base, as far as written types and the compiler's errors tell.

use std::{cell::RefCell, collections::HashMap};

use itertools::Itertools;

use super::usage::{Usage, taker};
use crate::{
    diagnose::Problem,
    project::Codebase,
    semantic::{ApiChange, Names, Semantics},
    syntax::{Binding, Declaration, DeclarationKind, Field, Function, Kind, Node, Source, Type},
    update::Outdated,
};

pub const COPY_WITH: &str = "copyWith";
/// Variables that are defined by each other are followed only so far.
const MAX_HOPS: usize = 12;
/// Members of the SDK's and libraries' generic types that give their last type argument.
const GIVES_CONTENT: Names =
    Names("first* last* single* elementAt* removeAt removeLast value requireValue data state");
/// Those that give something of the same content.
const KEEPS_CONTENT: Names =
    Names("where toList toSet reversed skip take sublist values copyWith having");
const ANY_TYPE: Names = Names("dynamic Object");

pub struct Resolver<'a> {
    base: &'a Codebase,
    api: &'a ApiChange<'a>,
    model: Semantics<'a>,
    classes: RefCell<HashMap<String, Option<Declaration<'a>>>>,
    /// The compile errors in the file, each with its offset.
    errors: Vec<(usize, Problem<'a>)>,
}

impl<'a> Resolver<'a> {
    pub fn new(outdated: Outdated<'a>, api: &'a ApiChange<'a>, file: &'a Source) -> Self {
        let errors = outdated
            .causes
            .iter()
            .flat_map(|cause| cause.compile_errors());
        let errors = errors.filter_map(|error| {
            let at = error
                .location
                .as_ref()
                .filter(|at| at.path == *file.path())?;
            Some((file.offset_of(at.line, at.column)?, error.problem()))
        });
        Self {
            errors: errors.collect(),
            ..Self::without_errors(outdated.base, api)
        }
    }

    /// One for any file.
    pub fn without_errors(base: &'a Codebase, api: &'a ApiChange<'a>) -> Self {
        Self {
            base,
            api,
            model: Semantics::new(base),
            classes: RefCell::default(),
            errors: Vec::new(),
        }
    }

    /// The declaration that a use meant. For a member of a mock or a fake, it is the one that this stands in for.
    pub fn target(&self, usage: Usage<'a>) -> Option<Declaration<'a>> {
        let found = self.target_within(usage, MAX_HOPS)?;
        let setters = found
            .owner()
            .into_iter()
            .flat_map(|owner| owner.members_of(DeclarationKind::Setter));
        let mut setters =
            setters.filter(|setter| setter.name() == found.name() && usage.assigned().is_some());
        setters.next().or(Some(found))
    }

    pub fn type_of(&self, expression: Node<'a>) -> Option<Type> {
        self.type_within(expression, MAX_HOPS)
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// Whether the compiler objects to the name, or to the arguments as a whole.
    pub fn is_refused(&self, usage: Usage<'a>) -> bool {
        let is_about_arguments = |offset: usize| {
            let mut around = usage
                .whole
                .covering(offset..offset + 1)
                .into_iter()
                .flat_map(Node::enclosing_calls);
            around.find(|call| call.argument_list().range().contains(&offset)) == usage.call
                && usage.call.is_some()
        };
        self.errors.iter().any(|(offset, problem)| match problem {
            Problem::Undefined { .. } => usage.name.range().contains(offset),
            _ => {
                usage.whole.range().contains(offset)
                    && (usage.name.range().contains(offset) || is_about_arguments(*offset))
            }
        })
    }

    /// Whether the compiler objects to the type of `value`.
    pub fn has_wrong_type(&self, value: Node<'_>) -> bool {
        let own = value.used_name().unwrap_or(value).range().start;
        let is_here = |offset: &usize| [own, value.range().start].contains(offset);
        self.errors.iter().any(|(offset, problem)| {
            matches!(problem, Problem::WrongType { .. }) && is_here(offset)
        })
    }

    /// The member of `class` or of a supertype, the app's before that of test code.
    pub fn member(&self, class: Declaration<'a>, name: &str) -> Option<Declaration<'a>> {
        let all = self.model.scopes.all_members(class, name).into_iter();
        all.find_or_first(|member| !self.base.is_test_code(member.path()))
    }

    pub fn class(&self, near: &'a Source, name: &str) -> Option<Declaration<'a>> {
        let anywhere = || {
            let mut classes = self.classes.borrow_mut();
            let known = classes.entry(name.to_owned());
            *known.or_insert_with(|| {
                self.base
                    .declarations_named(name)
                    .into_iter()
                    .filter(|found| found.is_type())
                    .exactly_one()
                    .ok()
            })
        };
        self.definition(near, name)
            .filter(|found| found.is_type())
            .or_else(anywhere)
    }

    /// The file's imports may already lead to where the name is now.
    fn definition(&self, file: &'a Source, name: &str) -> Option<Declaration<'a>> {
        let mut versions = [file].into_iter().chain(self.base.source(file.path()));
        versions.find_map(|version| self.model.scopes.definition(version, name))
    }

    fn target_within(&self, usage: Usage<'a>, hops: usize) -> Option<Declaration<'a>> {
        let (name, file) = (usage.name.text(), usage.name.source());
        if usage.name.is_label() {
            let pattern = usage
                .name
                .enclosing(Kind::Pattern)
                .filter(|_| !usage.name.is_argument_label())?;
            return self.member(self.class(file, pattern.first_name()?.text())?, name);
        }
        let Some(receiver) = usage.receiver else {
            let inherited = || self.member(usage.name.enclosing_type()?, name);
            return match usage
                .name
                .binding()
                .filter(|_| !usage.name.is_member_name())
            {
                Some(Binding::Declared(own)) if own.is_instance_member() => inherited(),
                Some(Binding::Declared(own)) => Some(own),
                Some(_) => None,
                None if usage.whole.text().starts_with('.') => self.by_name(usage),
                None => self.definition(file, name).or_else(inherited),
            };
        };
        if let Some(class) = self.named_class(receiver, hops) {
            return class.member(if name == "new" { class.name() } else { name });
        }
        let Some(type_) = self.type_within(receiver, hops) else {
            return self.by_name(usage);
        };
        let class = self.class(file, type_.name());
        let extends_it = |member: &Declaration<'a>| {
            let mut extended = member
                .owner()
                .filter(|owner| owner.is(DeclarationKind::Extension))
                .into_iter()
                .flat_map(Declaration::supertypes);
            extended.any(|on| {
                on.type_name() == type_.name()
                    || class.is_none_or(|class| self.base.inherits(class, &[on.type_name()]))
                        && self.is_refused(usage)
            })
        };
        let own = class.and_then(|class| {
            self.member(class, name)
                .or_else(|| generated_member(class, name))
        });
        own.or_else(|| self.changed(name).find(extends_it))
            .or_else(|| class.and(self.by_name(usage).filter(|_| self.is_refused(usage))))
    }

    /// The type that `receiver` names, if it is no value.
    fn named_class(&self, receiver: Node<'a>, hops: usize) -> Option<Declaration<'a>> {
        let with_arguments = || {
            receiver
                .child(Kind::TypeArguments)
                .and(receiver.children().next())?
                .last_name()
        };
        let name = receiver
            .last_name()
            .or_else(with_arguments)
            .filter(|name| name.is_capitalised())?;
        self.target_within(Usage::of(name), hops.checked_sub(1)?)
            .filter(|found| found.is_type())
    }

    fn changed(&self, name: &'a str) -> impl Iterator<Item = Declaration<'a>> {
        let all = self
            .api
            .pairs()
            .map(|(old, _)| old)
            .chain(self.api.deleted().iter().copied());
        all.filter(move |old| {
            old.name() == name && old.owner().is_some() && !self.base.is_test_code(old.path())
        })
    }

    /// A member of a value whose type is not written. A short name could be any library's, so it needs an error.
    fn by_name(&self, usage: Usage<'a>) -> Option<Declaration<'a>> {
        let name = usage.name.text();
        let mut candidates = self
            .changed(name)
            .filter(|old| old.is_instance_member() == usage.receiver.is_some())
            .collect_vec();
        let blamed = self
            .errors
            .iter()
            .find_map(|(offset, problem)| match problem {
                Problem::Undefined { in_type, .. } if usage.name.range().contains(offset) => {
                    *in_type
                }
                _ => None,
            });
        if let Some(blamed) = blamed {
            let former = self
                .api
                .pairs()
                .find(|(_, new)| new.is_type() && new.name() == blamed);
            let class = former
                .map(|(old, _)| old)
                .or_else(|| self.class(usage.name.source(), blamed));
            if let Some(member) = class.and_then(|class| self.member(class, name)) {
                return Some(member);
            }
            candidates.retain(|old| {
                old.owner()
                    .is_some_and(|owner| owner.is(DeclarationKind::Extension))
            });
        }
        let is_only_meaning = || {
            let mut all = self
                .base
                .declarations_named(name)
                .into_iter()
                .filter(|found| !self.base.is_test_code(found.path()));
            name.contains(char::is_uppercase)
                && all.all(|found| candidates.contains(&found))
                && !candidates.iter().all(|found| found.is_override())
        };
        let agree = candidates
            .iter()
            .map(|old| self.api.successor(*old).map(Declaration::name))
            .all_equal();
        let first = candidates.first().copied();
        first.filter(|_| agree && (self.is_refused(usage) || is_only_meaning()))
    }

    fn type_within(&self, node: Node<'a>, hops: usize) -> Option<Type> {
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

/// A generator derives `copyWith` from the constructor.
fn generated_member<'a>(class: Declaration<'a>, name: &str) -> Option<Declaration<'a>> {
    class.member(class.name()).filter(|_| name == COPY_WITH)
}
