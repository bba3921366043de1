//! Spelling a member as a fake declares it.

use super::member::Member;
use crate::{
    semantic::value::Writer,
    syntax::{Declaration, DeclarationKind},
    update::Outdated,
};

impl<'a> Member<'a> {
    /// The member as a fake declares it. `declared` tells a getter from its setter.
    pub fn overriding(
        &self,
        outdated: Outdated<'a>,
        writer: &mut Writer<'a>,
        declared: Option<Declaration<'a>>,
    ) -> Option<String> {
        let heading = self.owner.heading(self.name, writer, declared)?;
        let is_async = self.signature.result.type_.name() == "Future";
        let is_generic = declared.is_some_and(|member| member.type_variables().next().is_some());
        let result = if is_generic {
            None
        } else {
            self.result(outdated, writer, &[])
        };
        let is_assignable = |field: Declaration<'_>| {
            field.is(DeclarationKind::Variable) && !field.has_modifier("final")
        };
        let keyword = if is_async { "async " } else { "" };
        Some(match result {
            _ if declared.is_some_and(|member| member.is(DeclarationKind::Setter)) => {
                format!("@override\n{heading} {{}}")
            }
            Some(value) if declared.is_some_and(is_assignable) => format!(
                "@override\n{} = {};",
                heading.replace(" get ", " "),
                value.code
            ),
            Some(nothing) if nothing.code.is_empty() => {
                format!("@override\n{heading} {keyword}{{}}")
            }
            Some(value) => format!("@override\n{heading} {keyword}=> {};", value.code),
            None => format!("@override\n{heading} => throw UnimplementedError();"),
        })
    }
}
