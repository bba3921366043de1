//! Instances of the project's own types.

use itertools::Itertools;

use super::{Expression, Input, Inputs, Role, Slot};
use crate::{
    project::{Codebase, type_arguments},
    syntax::{Declaration, DeclarationKind, Kind, Node},
};

const MAX_VARIANTS: usize = 12;

/// The parameters of a function or constructor. `this.items` has the type of its field.
pub fn slots_of<'a>(code: &'a Codebase, function: Declaration<'a>) -> Vec<Slot<'a>> {
    let lineage = function
        .owner()
        .map(|class| code.lineage(class))
        .unwrap_or_default();
    let mut slots: Vec<Slot<'a>> = Vec::new();
    for parameter in function
        .parameters()
        .into_iter()
        .filter(|it| !(it.is_named && it.name == "key"))
    {
        let is_initialiser = ["this.", "super."]
            .iter()
            .any(|it| parameter.node.text().contains(it));
        let field = || {
            lineage
                .iter()
                .filter(|_| is_initialiser)
                .find_map(|it| it.member(parameter.name)?.type_())
        };
        let written = parameter.type_.or_else(field);
        let untyped = if parameter.name == "child" {
            "Widget"
        } else {
            "dynamic"
        };
        let (type_, file) = written.map_or((untyped, function.node().source()), |it| {
            (it.text(), it.source())
        });
        let is_like = |other: &&Slot<'_>| other.type_ == type_ && type_ != "String";
        slots.push(Slot {
            is_named: parameter.is_named,
            is_required: parameter.is_required,
            seed: slots.iter().filter(is_like).count(),
            ..Slot::new(parameter.label(), type_, file)
        });
    }
    slots
}

/// The public classes outside tests that inherit from `class` and can be constructed.
pub fn heirs<'a>(code: &'a Codebase, class: Declaration<'a>) -> Vec<Declaration<'a>> {
    let mut heirs = code.heirs(class);
    heirs.retain(|it| {
        !it.is_private() && !it.is_abstract() && !code.is_test_code(it.node().source().path())
    });
    heirs
}

/// One way to make an instance.
pub struct Maker<'a> {
    /// Such as `Cart.empty`.
    pub name: String,
    pub slots: Vec<Slot<'a>>,
    pub is_const: bool,
}

impl Maker<'_> {
    pub fn with<'v>(&self, values: impl IntoIterator<Item = &'v Expression>) -> Expression {
        let arguments = self
            .slots
            .iter()
            .zip(values)
            .map(|(slot, value)| slot.argument(value));
        Expression::call(&self.name, &arguments.collect_vec(), self.is_const)
    }
}

impl<'a> Inputs<'_, 'a> {
    /// The ways to make a class, its unnamed constructor first and its parsers last.
    pub fn makers(&mut self, class: Declaration<'a>) -> Vec<Maker<'a>> {
        let Some(name) = self.writer.declared(class) else {
            return Vec::new();
        };
        // `class Store = _Store with _$Store;` has the constructors of its superclass.
        let base = self
            .code
            .lineage(class)
            .into_iter()
            .find(|it| it.type_body().is_some())
            .unwrap_or(class);
        let all = base
            .members()
            .filter(|it| it.kind() == DeclarationKind::Constructor)
            .collect_vec();
        if all.is_empty() && !class.is_abstract() {
            return vec![Maker {
                name,
                slots: Vec::new(),
                is_const: false,
            }];
        }
        let is_unnamed = |it: &Declaration<'_>| it.name() == base.name();
        let usable = all.into_iter().filter(|it| {
            (is_unnamed(it) || !it.is_private())
                && (!class.is_abstract() || it.has_modifier("factory"))
        });
        let maker = |it: Declaration<'a>| Maker {
            name: if is_unnamed(&it) {
                name.clone()
            } else {
                format!("{name}.{}", it.name())
            },
            slots: slots_of(self.code, it),
            is_const: it.has_modifier("const"),
        };
        usable
            .sorted_by_key(|it| (!is_unnamed(it), it.name().starts_with("from")))
            .map(maker)
            .collect()
    }

    pub(super) fn objects(&mut self, class: Declaration<'a>, slot: &Slot<'a>) -> Vec<Input> {
        match class.kind() {
            DeclarationKind::Enum => return self.enum_values(class, slot),
            DeclarationKind::TypeAlias => {
                let meant = class
                    .node()
                    .children()
                    .filter(|it| it.is(Kind::Type))
                    .last();
                let slot = meant.map(|it| Slot {
                    file: it.source(),
                    ..slot.inner(it.text(), 0)
                });
                return slot.map(|it| self.for_slot(&it)).unwrap_or_default();
            }
            _ => {}
        }
        let heirs = if class.is_abstract() {
            heirs(self.code, class)
        } else {
            Vec::new()
        };
        let classes = [class]
            .into_iter()
            .chain(heirs)
            .filter(|it| self.safety.is_harmless(*it))
            .collect_vec();
        let inputs = self.instances(&classes, slot);
        if inputs.is_empty() {
            self.stand_in(slot)
        } else {
            inputs
        }
    }

    /// For `dynamic` and `Object`: the types that the code tests for, as a reducer does with its actions.
    pub(super) fn anything(&mut self, slot: &Slot<'a>) -> Vec<Input> {
        let is_test = |it: &Node<'_>| {
            matches!(
                it.kind(),
                Kind::TypeTest | Kind::Pattern | Kind::TypeArguments
            ) || it.sides_of(&["=="]).is_some()
        };
        let tests = self
            .hints
            .nodes
            .iter()
            .flat_map(|it| it.descendants())
            .filter(is_test);
        let named = tests
            .flat_map(Node::identifiers)
            .filter_map(|it| self.code.definition(it.source(), it.text()));
        let types = named
            .filter(|it| it.is_type() && slot.depth == 0)
            .unique()
            .collect_vec();
        let (enums, classes): (Vec<_>, Vec<_>) = types
            .into_iter()
            .partition(|it| it.kind() == DeclarationKind::Enum);
        let mut inputs = self.instances(&classes, slot);
        inputs.extend(enums.into_iter().flat_map(|it| self.enum_values(it, slot)));
        inputs.extend(super::plain::strings(slot, self.hints).into_iter().take(1));
        inputs
            .iter_mut()
            .skip(1)
            .filter(|it| it.role == Role::Typical)
            .for_each(|it| it.role = Role::Named);
        inputs
    }

    fn enum_values(&mut self, class: Declaration<'a>, slot: &Slot<'a>) -> Vec<Input> {
        let Some(name) = self.writer.declared(class) else {
            return Vec::new();
        };
        let values = class
            .members()
            .filter(|it| it.kind() == DeclarationKind::EnumValue)
            .take(MAX_VARIANTS);
        let input = |(index, value): (usize, Declaration<'_>)| {
            let role = if index == 0 {
                Role::Typical
            } else {
                Role::Named
            };
            slot.input(
                role,
                Expression::literal(format!("{name}.{}", value.name())),
                value.name(),
            )
        };
        values.enumerate().map(input).collect()
    }

    /// A typical instance of each class, then those with one field that the code reads changed.
    fn instances(&mut self, classes: &[Declaration<'a>], slot: &Slot<'a>) -> Vec<Input> {
        let (mut typical, mut variants) = (Vec::new(), Vec::new());
        for class in classes.iter().take(MAX_VARIANTS) {
            let makers = self.makers(*class);
            let Some((maker, fields)) = makers
                .into_iter()
                .find_map(|it| self.fields(&it, slot).map(|all| (it, all)))
            else {
                continue;
            };
            let usual = fields.iter().map(|it| &it[0].value).collect_vec();
            let role = if typical.is_empty() {
                Role::Typical
            } else {
                Role::Named
            };
            let described = if classes.len() == 1 {
                "typical"
            } else {
                class.name()
            };
            typical.push(slot.input(role, maker.with(usual.iter().copied()), described));
            for (index, other) in fields
                .iter()
                .enumerate()
                .flat_map(|(index, all)| all[1..].iter().map(move |it| (index, it)))
            {
                let values = usual
                    .iter()
                    .enumerate()
                    .map(|(at, it)| if at == index { &other.value } else { *it });
                let says = if other.says.starts_with("for ") {
                    other.says.clone()
                } else {
                    format!("{}.{}", slot.name, other.says)
                };
                variants.push(Input {
                    value: maker.with(values),
                    says,
                    role: if other.role == Role::Edge {
                        Role::Spare
                    } else {
                        other.role
                    },
                });
            }
        }
        // The sort is stable, so the two sides of a limit stay together.
        variants.sort_by_key(|it| it.role.max(Role::Above));
        typical
            .into_iter()
            .chain(variants.into_iter().take(MAX_VARIANTS))
            .collect()
    }

    fn fields(&mut self, maker: &Maker<'a>, outer: &Slot<'a>) -> Option<Vec<Vec<Input>>> {
        let mut inputs_for = |field: &Slot<'a>| {
            let given = type_arguments(&outer.type_)
                .first()
                .copied()
                .filter(|_| field.type_.len() == 1);
            let mut slot = Slot {
                seed: field.seed + outer.seed,
                depth: outer.depth + 1,
                ..field.clone()
            };
            if let Some(type_) = given {
                (slot.type_, slot.file) = (type_.to_owned(), outer.file);
            }
            self.for_field(&slot)
        };
        maker
            .slots
            .iter()
            .map(|it| Some(inputs_for(it)).filter(|all| !all.is_empty()))
            .collect()
    }

    /// Only the typical input, unless the code reads the field.
    pub fn for_field(&mut self, slot: &Slot<'a>) -> Vec<Input> {
        match () {
            () if self.hints.mentions(&slot.name) && slot.depth < 4 => self.for_slot(slot),
            () if slot.is_named && !slot.is_required => {
                vec![slot.input(Role::Typical, Expression::literal(""), "left out")]
            }
            () => self
                .typical(slot)
                .map(|it| slot.input(Role::Typical, it, "typical"))
                .into_iter()
                .collect(),
        }
    }
}
