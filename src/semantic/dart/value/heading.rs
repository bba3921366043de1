//! Spelling the heading of a member as an override repeats it.

use itertools::Itertools;

use super::{Signature, Slot, Writer, as_seen_from};
use crate::{
    semantic::library::Role,
    syntax::{Declaration, DeclarationKind, Part, Type},
};

impl<'a> Slot<'a> {
    /// The types that a mock or a fake stands in for, the last written first.
    pub fn doubled_by(double: Declaration<'a>) -> Vec<Self> {
        let is_base = |name| Role::MockBase.has(name) || Role::FakeBase.has(name);
        let types = double
            .supertypes()
            .filter(|written| !is_base(written.type_name()));
        let slots = types.map(|written| Self::new("", written.as_type(), written.source()));
        slots.collect_vec().into_iter().rev().collect()
    }

    /// All before the body of an override of this type's member `name`. `declared` is that member, if it is the
    /// project's.
    pub fn heading(
        &self,
        name: &str,
        writer: &mut Writer<'a>,
        declared: Option<Declaration<'a>>,
    ) -> Option<String> {
        let code = writer.code;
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
        let signature = Signature::of(code, self, name, &[])?;
        if let Some(setter) = declared.filter(|member| member.is(DeclarationKind::Setter)) {
            let written = setter.parameters().first()?.written_type()?;
            let type_ = as_seen_from(
                code,
                self.class(code)?,
                self.type_.arguments(),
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
