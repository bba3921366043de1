//! What a member takes and gives, wherever its type is declared.

use super::Slot;
use crate::{
    project::Codebase,
    semantic::library,
    syntax::{Declaration, DeclarationKind, Node, Source, Type},
};

#[derive(Clone, Debug)]
pub struct Signature<'a> {
    /// `None` for a getter or a field.
    pub parameters: Option<Vec<Slot<'a>>>,
    /// Named after the member.
    pub result: Slot<'a>,
}

impl<'a> Signature<'a> {
    /// The member `name` of the type in `owner`, where a call gives it `type_arguments`.
    pub fn of(
        code: &'a Codebase,
        owner: &Slot<'a>,
        name: &str,
        type_arguments: &[Type],
    ) -> Option<Self> {
        let Some(class) = owner.class(code) else {
            return Self::of_dependency(code, owner, name, type_arguments);
        };
        let Some(member) = code.member_of(class, name) else {
            let state = owner.state(code).filter(|_| name == "state");
            return state.map(|result| Self {
                parameters: None,
                result,
            });
        };
        let file = member.node().source();
        let resolved =
            |type_: Type| as_seen_from(code, class, owner.type_.arguments(), member, &type_);
        Self::read(member, file, |type_| {
            resolved(type_.in_instance_of(member, type_arguments))
        })
    }

    fn of_dependency(
        code: &'a Codebase,
        owner: &Slot<'a>,
        name: &str,
        type_arguments: &[Type],
    ) -> Option<Self> {
        let (_, export) = code.import_providing(code.library_of(owner.file), owner.type_.name())?;
        let home = code
            .dependencies(owner.file.path())
            .source(&format!("package:{}", export.origin))?;
        let class = home
            .top_level()
            .find(|class| class.name() == owner.type_.name())?;
        let member = class.member(name)?;
        Self::read(member, owner.file, |type_| {
            type_
                .in_instance_of(member, type_arguments)
                .in_instance_of(class, owner.type_.arguments())
        })
    }

    fn read(
        member: Declaration<'_>,
        file: &'a Source,
        resolve: impl Fn(Type) -> Type,
    ) -> Option<Self> {
        let slot = |name: &str, written: Option<Type>| {
            Slot::new(
                name,
                resolve(written.unwrap_or(Type::named("dynamic"))),
                file,
            )
        };
        let parameters = member.parameters().into_iter().map(|parameter| Slot {
            is_named: parameter.is_named,
            is_required: parameter.is_required,
            ..slot(parameter.name, parameter.written_type())
        });
        let parameters = member
            .is(DeclarationKind::Function)
            .then(|| parameters.collect());
        let result = slot(member.name(), member.type_().map(Node::as_type));
        (!member.has_modifier("static")).then_some(Self { parameters, result })
    }
}

/// `type_`, written in `member`, as an object of `class` with these type arguments has it.
pub fn as_seen_from<'a>(
    code: &'a Codebase,
    class: Declaration<'a>,
    arguments: &[Type],
    member: Declaration<'a>,
    type_: &Type,
) -> Type {
    let (mut seen, mut holder) = (type_.clone(), member.owner().unwrap_or(class));
    for below in code.lineage(class).into_iter().rev() {
        if let Some(written) = below
            .supertypes()
            .find(|written| written.type_name() == holder.name())
        {
            (seen, holder) = (
                seen.in_instance_of(holder, written.as_type().arguments()),
                below,
            );
        }
    }
    seen.in_instance_of(class, arguments)
}

impl<'a> Slot<'a> {
    /// The library's `Bloc<Event, State>` or `Cubit<State>` that the type is built on, and the file that says so.
    pub fn bloc(&self, code: &'a Codebase) -> Option<(Type, &'a Source)> {
        let lineage = code.lineage(self.class(code)?);
        let is_bloc = |written: &Node<'_>| {
            let container = library::container(written.type_name());
            container.is_some_and(|container| container.content == "state")
        };
        let written = lineage
            .into_iter()
            .flat_map(Declaration::supertypes)
            .find(is_bloc)?;
        Some((written.as_type(), written.source()))
    }

    fn state(&self, code: &'a Codebase) -> Option<Self> {
        let (bloc, file) = self.bloc(code)?;
        Some(Self::new("state", bloc.arguments().last()?.clone(), file))
    }

    /// The slot for what a future completes with. Any other slot is itself.
    #[must_use]
    pub fn awaited(&self) -> Self {
        match (self.type_.name(), self.type_.arguments().first()) {
            ("Future" | "FutureOr", inner) => {
                self.inner(inner.cloned().unwrap_or(Type::named("void")), 0)
            }
            _ => self.clone(),
        }
    }
}
