//! Objects of the project's own types, varied in the fields that the code reads.

use itertools::Itertools;

use super::{Input, Inputs, Role, plain};
use crate::{
    semantic::value::{Constructor, Slot},
    syntax::{Declaration, DeclarationKind, Kind, Node},
};

const MAX_VARIANTS: usize = 12;

impl<'a> Inputs<'_, 'a> {
    pub(super) fn objects(&mut self, class: Declaration<'a>, slot: &Slot<'a>) -> Vec<Input> {
        if class.kind() == DeclarationKind::Enum {
            return self.enum_values(class, slot);
        }
        let mut classes = vec![class];
        if class.is_abstract() {
            classes.extend(self.code.implementations(class));
        }
        classes.retain(|class| self.safety.is_harmless(*class));
        self.instances(&classes, slot)
    }

    /// For `dynamic` and `Object`: the types that the code tests for, as a reducer does with its actions.
    pub(super) fn anything(&mut self, slot: &Slot<'a>) -> Vec<Input> {
        let is_test = |node: &Node<'_>| {
            matches!(
                node.kind(),
                Kind::TypeTest | Kind::Pattern | Kind::TypeArguments
            ) || node.sides_of(&["=="]).is_some()
        };
        let read = self.hints.nodes.iter().filter(|_| slot.depth == 0);
        let tests = read.flat_map(|node| node.descendants()).filter(is_test);
        let (enums, classes): (Vec<_>, Vec<_>) = tests
            .flat_map(Node::identifiers)
            .filter_map(|name| self.code.definition(name.source(), name.text()))
            .filter(|found| found.is_type())
            .unique()
            .partition(|class| class.kind() == DeclarationKind::Enum);
        let mut inputs = self.instances(&classes, slot);
        inputs.extend(
            enums
                .into_iter()
                .flat_map(|class| self.enum_values(class, slot)),
        );
        inputs.extend(plain::strings(slot, self.hints).into_iter().take(1));
        inputs
    }

    fn enum_values(&mut self, class: Declaration<'a>, slot: &Slot<'a>) -> Vec<Input> {
        let values = self
            .maker()
            .enum_values(class)
            .into_iter()
            .take(MAX_VARIANTS);
        values
            .map(|(name, value)| Input::new(slot, Role::Typical, value, name))
            .collect()
    }

    /// The first of `constructors` that can be called, with the inputs for each of its slots.
    pub fn filled(
        &mut self,
        constructors: Vec<Constructor<'a>>,
    ) -> Option<(Constructor<'a>, Vec<Vec<Input>>)> {
        constructors.into_iter().find_map(|constructor| {
            let inputs_for = |slot| {
                let mut inputs = self.for_field(slot);
                // An empty field seldom makes an object special.
                for edge in inputs.iter_mut().filter(|input| input.role == Role::Edge) {
                    edge.role = Role::Spare;
                }
                (!inputs.is_empty()).then_some(inputs)
            };
            let fields = constructor
                .slots
                .iter()
                .map(inputs_for)
                .collect::<Option<_>>()?;
            Some((constructor, fields))
        })
    }

    /// A typical object of each class, then those with one field that the code reads changed.
    fn instances(&mut self, classes: &[Declaration<'a>], slot: &Slot<'a>) -> Vec<Input> {
        let (mut inputs, mut variants) = (Vec::new(), Vec::new());
        for class in classes.iter().take(MAX_VARIANTS) {
            let constructors = Constructor::all_of(self.writer, *class, Some(slot));
            let Some((constructor, fields)) = self.filled(constructors) else {
                continue;
            };
            let usual = fields.iter().map(|field| &field[0].value).collect_vec();
            let described = if classes.len() == 1 {
                "typical"
            } else {
                class.name()
            };
            inputs.push(Input::new(
                slot,
                Role::Typical,
                constructor.with(usual.clone()),
                described,
            ));
            for (index, field) in fields.iter().enumerate() {
                for Input { value, says, role } in &field[1..] {
                    let mut values = usual.clone();
                    values[index] = value;
                    let says = if says.starts_with("for ") {
                        says.clone()
                    } else {
                        format!("{}.{says}", slot.name)
                    };
                    variants.push(Input {
                        value: constructor.with(values),
                        says,
                        role: *role,
                    });
                }
            }
        }
        // The sort is stable, so the two sides of a limit stay together.
        variants.sort_by_key(|variant| variant.role.max(Role::Above));
        inputs.extend(variants.into_iter().take(MAX_VARIANTS));
        inputs
    }
}
