//! What the names in test code meant at the base, as far as written types and the compiler's errors tell.

mod types;

use std::{cell::RefCell, collections::HashMap};

use itertools::Itertools;

use super::{Usage, is_receiver};
use crate::{
    diagnose::Problem,
    project::Codebase,
    semantic::{ApiChange, Semantics},
    syntax::{Binding, Declaration, DeclarationKind, Kind, Node, Source, Type},
    update::Outdated,
};

pub const COPY_WITH: &str = "copyWith";
/// Variables that are defined by each other are followed only so far.
const MAX_HOPS: usize = 12;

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

    /// Like [`Self::target`], but the call of a class means its constructor.
    pub fn callee(&self, usage: Usage<'a>) -> Option<Declaration<'a>> {
        let found = self.target(usage)?;
        let is_generated_copy =
            usage.name.text() == COPY_WITH && self.base.is_generated(found.path());
        let class = match is_generated_copy {
            true => self.class(usage.name.source(), self.type_of(usage.receiver?)?.name())?,
            false if usage.may_construct() && found.is_type() => found,
            false => return Some(found),
        };
        Some(class.member(class.name()).unwrap_or(class))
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

    /// Whether the compiler objects to `value`, or to the member that is taken of it.
    pub fn is_misused(&self, value: Node<'_>) -> bool {
        let member = value
            .parent()
            .filter(|_| is_receiver(value))
            .and_then(Node::used_name);
        let is_refused = |name: Node<'_>| {
            self.errors
                .iter()
                .any(|(offset, _)| name.range().contains(offset))
        };
        self.has_wrong_type(value) || member.is_some_and(is_refused)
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
            .or_else(|| self.renamed_to(name))
            .or_else(anywhere)
    }

    /// An earlier step may have given a type its new name.
    fn renamed_to(&self, name: &str) -> Option<Declaration<'a>> {
        let mut pairs = self.api.pairs();
        let (old, _) =
            pairs.find(|(old, new)| new.is_type() && new.name() == name && old.name() != name)?;
        Some(old)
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
        let found = self.target_within(Usage::of(name), hops.checked_sub(1)?);
        found
            .or_else(|| self.renamed_to(name.text()))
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
            let class = self.class(usage.name.source(), blamed);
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
}

/// A generator derives `copyWith` from the constructor.
fn generated_member<'a>(class: Declaration<'a>, name: &str) -> Option<Declaration<'a>> {
    class.member(class.name()).filter(|_| name == COPY_WITH)
}
