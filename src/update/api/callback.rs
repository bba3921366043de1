//! Turning a value into a callback and back, and giving a callback other parameters.

use itertools::Itertools;

use super::follower::Follower;
use crate::{
    semantic::value::Slot,
    syntax::{Node, Part, Shape, Type},
};

impl<'a> Follower<'a> {
    pub fn function(
        &mut self,
        value: Node<'a>,
        from: &Type,
        slot: &Slot<'a>,
        hint: &str,
    ) -> Option<String> {
        let (text, closure) = (self.editor.text(value), value.as_function());
        let Shape::Function(result, parameters) = &slot.type_.shape else {
            let gives_it = matches!(&from.shape, Shape::Function(result, parameters) if parameters.is_empty() && result.shape == slot.type_.shape);
            let given = closure.and_then(|closure| closure.expression());
            return gives_it.then(|| {
                given.map_or_else(
                    || format!("{}()", self.editor.operand(value)),
                    |given| self.editor.text(given),
                )
            });
        };
        let former = match &from.shape {
            Shape::Function(_, former) => former.as_slice(),
            _ => &[],
        };
        // A parameter of the closure stays where one of its type does. The others are not used.
        let own = closure
            .map(|closure| closure.parameters())
            .unwrap_or_default();
        let mut open = former.iter().zip(0..).collect_vec();
        let mut passed = Vec::new();
        let names = parameters.iter().enumerate().map(|(index, part)| {
            let is_same = |(was, position): &(&Part, usize)| {
                was.label == part.label
                    && (was.type_ == part.type_
                        || former.len() == parameters.len() && *position == index)
            };
            let position = open
                .iter()
                .position(is_same)
                .map(|found| open.remove(found).1);
            let name = match position.and_then(|position| own.get(position)) {
                Some(kept) if former.len() != parameters.len() => self.editor.text(kept.node),
                Some(kept) => kept.name.to_owned(),
                None => part.label.clone().unwrap_or(if position.is_some() {
                    format!("p{index}")
                } else {
                    "_".repeat(index + 1)
                }),
            };
            passed.extend(position.map(|_| name.clone()));
            if part.label.is_some() && !part.is_optional {
                format!("required {name}")
            } else {
                name
            }
        });
        let names = names.collect_vec();
        let list = Part::list(parameters, |index, _| names[index].clone());
        let was_future = |type_: &Type| matches!(&type_.shape, Shape::Function(result, _) if result.name() == "Future");
        let keyword = if result.name() == "Future"
            && !was_future(from)
            && !closure.is_some_and(|closure| closure.is_async())
        {
            "async "
        } else {
            ""
        };
        match (&from.shape, closure) {
            (Shape::Function(..), _) if former.len() == parameters.len() && keyword.is_empty() => {
                None
            }
            (Shape::Function(..), Some(closure)) => Some(format!(
                "({list}) {keyword}{}",
                self.editor.text(closure.body())
            )),
            (Shape::Function(..), None) => open
                .is_empty()
                .then(|| format!("({list}) {keyword}=> {text}({})", passed.join(", "))),
            _ => {
                let given = if keyword.is_empty() {
                    (**result).clone()
                } else {
                    result.arguments().first()?.clone()
                };
                let inner = if given.shape == from.shape {
                    text
                } else {
                    self.converted(value, from, &slot.inner(given, 0), hint)?
                };
                closure
                    .is_none()
                    .then(|| format!("({list}) {keyword}=> {inner}"))
            }
        }
    }
}
