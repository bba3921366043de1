//! Spelling a member as a fake declares it.

use itertools::Itertools;

use super::member::Member;
use crate::{
    semantic::value::{Signature, Writer, as_seen_from},
    syntax::{Declaration, DeclarationKind, Part, Type},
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
        let heading = self.heading(writer, declared)?;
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

    /// All before the body of an override. `declared` is the member, if it is the project's.
    pub fn heading(
        &self,
        writer: &mut Writer<'a>,
        declared: Option<Declaration<'a>>,
    ) -> Option<String> {
        let (code, name) = (writer.code, self.name);
        let variables = declared
            .into_iter()
            .flat_map(Declaration::type_variables)
            .collect_vec();
        let spelled = |writer: &mut Writer<'a>, type_: &Type| {
            let replaced = type_.replacing(&mut |named| match variables
                .iter()
                .any(|(name, _)| *name == named.name())
            {
                true => Some(named),
                false => Some(Type::generic(
                    &writer.type_name(named.name())?,
                    named.arguments().to_vec(),
                )),
            });
            Some(replaced?.to_string())
        };
        // Its own type variables stay, whatever the app gives for them.
        let signature = Signature::of(code, &self.owner, name, &[])?;
        if let Some(setter) = declared.filter(|member| member.is(DeclarationKind::Setter)) {
            let written = setter.parameters().first()?.written_type()?;
            let type_ = as_seen_from(
                code,
                self.owner.class(code)?,
                self.owner.type_.arguments(),
                setter,
                &written,
            );
            return Some(format!("set {name}({} value)", spelled(writer, &type_)?));
        }
        let result = spelled(writer, &signature.result.type_)?;
        let Some(slots) = &signature.parameters else {
            return Some(format!("{result} get {name}"));
        };
        let (mut parts, mut texts) = (Vec::new(), Vec::new());
        for (index, slot) in slots.iter().enumerate() {
            let default = declared.and_then(|member| member.parameters()[index].default_value());
            let default = default.and_then(|value| writer.copy(value));
            let is_nullable = slot.type_.is_nullable || !slot.is_required && default.is_none();
            let type_ = spelled(
                writer,
                &Type {
                    is_nullable,
                    ..slot.type_.clone()
                },
            )?;
            let keyword = if slot.is_named && slot.is_required {
                "required "
            } else {
                ""
            };
            texts.push(format!(
                "{keyword}{type_} {}{}",
                slot.name,
                String::from_iter(default.map(|value| format!(" = {value}")))
            ));
            parts.push(Part {
                label: slot.is_named.then(|| slot.name.clone()),
                type_: slot.type_.clone(),
                is_optional: !slot.is_required,
            });
        }
        let bounded = |(name, bound): &(&str, Option<Type>)| {
            bound
                .as_ref()
                .map_or(name.to_string(), |bound| format!("{name} extends {bound}"))
        };
        let generic = if variables.is_empty() {
            String::new()
        } else {
            format!("<{}>", variables.iter().map(bounded).join(", "))
        };
        Some(format!(
            "{result} {name}{generic}({})",
            Part::list(&parts, |index, _| texts[index].clone())
        ))
    }
}
