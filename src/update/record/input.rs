//! Whether a value is also an input of some test, and so must stay as it is.

use std::collections::HashSet;

use itertools::Itertools;

use super::{
    shape::{
        destructured, fields_of, fields_to, helper_name, iterated, plain_elements, position_name,
        variable_holding,
    },
    trace::{MAX_HOPS, helper_called},
};
use crate::{
    project::Codebase,
    semantic::uses_of,
    syntax::{Binding, Call, Field, Function, Kind, Node},
};

/// One step from a value to the part of it that is in question.
#[derive(Clone, PartialEq, Eq)]
enum Part {
    Field(String),
    /// Any element of a list or a set, or any entry of a map.
    Element,
    /// The entry of a map whose key is spelled so, or the element of a list at the position of this name.
    Entry(String),
}

impl Part {
    fn is_other_than(&self, name: &str) -> bool {
        matches!(self, Self::Field(own) | Self::Entry(own) if own != name)
    }
}

/// Follows a value to everything that uses it.
struct Flow<'f, 'a> {
    code: &'a Codebase,
    /// The expressions that a run has used as expectations.
    expectations: &'f HashSet<Node<'a>>,
    visited: HashSet<Node<'a>>,
}

/// Whether the value of `node` gets anywhere but into `expectations` and the descriptions of tests.
pub fn is_input<'a>(code: &'a Codebase, expectations: &HashSet<Node<'a>>, node: Node<'a>) -> bool {
    Flow {
        code,
        expectations,
        visited: HashSet::new(),
    }
    .escapes(node, &[])
}

/// The same for any value that `variable` may have.
pub fn holds_input<'a>(
    code: &'a Codebase,
    expectations: &HashSet<Node<'a>>,
    variable: Binding<'a>,
) -> bool {
    Flow {
        code,
        expectations,
        visited: HashSet::new(),
    }
    .escapes_through(variable, &[])
}

impl<'a> Flow<'_, 'a> {
    /// Whether the part at `path` of the value of `node` does. The path's last step is the first to take.
    fn escapes(&mut self, node: Node<'a>, path: &[Part]) -> bool {
        if node
            .ancestors()
            .any(|outer| self.expectations.contains(&outer))
            || !self.visited.insert(node)
        {
            return false;
        }
        let Some(parent) = node.parent().filter(|_| path.len() < MAX_HOPS) else {
            return true;
        };
        if let Some(variable) = variable_holding(node) {
            return self.escapes_through(Binding::Declared(variable), path);
        }
        let inside = |part: Part| [path, &[part]].concat();
        let holder = parent
            .ancestors()
            .take(3)
            .find(|outer| matches!(outer.kind(), Kind::Record | Kind::MapEntry | Kind::Call));
        let field = holder.and_then(|holder| {
            Some((
                holder,
                fields_of(self.code, holder)
                    .into_iter()
                    .find(|(_, value)| *value == node)?
                    .0,
            ))
        });
        if let Some((holder, name)) = field {
            return self.escapes(holder, &inside(Part::Field(name)));
        }
        match parent.kind() {
            Kind::List | Kind::SetOrMap => {
                let elements = parent.if_kind(Kind::List).and_then(plain_elements);
                let index = elements.and_then(|all| all.iter().position(|one| *one == node));
                let key = node.field(Field::Key).and_then(Node::string_value);
                let key = key.or(index.map(position_name));
                self.escapes(parent, &inside(key.map_or(Part::Element, Part::Entry)))
            }
            Kind::Access | Kind::Index if parent.field(Field::Object) == Some(node) => {
                self.escapes_by_look_up(parent, path)
            }
            Kind::Loop if iterated(parent) == Some(node) => self.escapes_by_loop(parent, path),
            Kind::Arguments | Kind::NamedArgument => parent
                .enclosing_calls()
                .next()
                .is_none_or(|call| self.escapes_as_argument(call, node, path)),
            Kind::Assignment => {
                let target = parent.field(Field::Left).and_then(Node::last_name);
                target
                    .and_then(|name| self.code.binding_of(name))
                    .is_none_or(|variable| self.escapes_through(variable, path))
            }
            Kind::Return | Kind::FunctionBody => {
                let function = parent
                    .ancestors()
                    .find(|outer| outer.as_function().is_some());
                function.is_none_or(|function| self.escapes_as_result(function, path))
            }
            _ if destructured(parent) == Some(node) => {
                let block = parent
                    .enclosing(Kind::Block)
                    .map_or(Vec::new(), Node::bound);
                let mut variables = block
                    .into_iter()
                    .map(|scoped| scoped.binding)
                    .filter(|variable| parent.contains(variable.node()));
                variables.any(|variable| {
                    self.escapes_by_pattern(variable, &fields_to(variable.node()), path)
                })
            }
            Kind::Parenthesized | Kind::NullAssertion | Kind::Cast => self.escapes(parent, path),
            Kind::ExpressionStatement | Kind::Block | Kind::If | Kind::Loop | Kind::Switch => true,
            _ => self.escapes(parent, &[]),
        }
    }

    fn escapes_by_look_up(&mut self, look_up: Node<'a>, path: &[Part]) -> bool {
        let name = look_up.field(Field::Property).map_or("", Node::text);
        let call = look_up
            .parent()
            .and_then(Node::as_call)
            .filter(|call| call.name() == name);
        let Some((step, rest)) = path.split_last() else {
            return self.escapes(look_up, &[]);
        };
        let is_map = rest.last().is_some_and(|side| {
            ["key", "value"]
                .map(|name| Part::Field(name.into()))
                .contains(side)
        });
        let is_value = rest.last() == Some(&Part::Field("value".into()));
        let side = &rest[..rest.len().saturating_sub(1)];
        match (step, call) {
            (Part::Field(field), None) => field == name && self.escapes(look_up, rest),
            (Part::Field(_), Some(_)) => self.escapes(look_up, &[]),
            (_, Some(call)) if name == "forEach" => call
                .positional(0)
                .is_none_or(|closure| self.escapes_by_loop(closure, path)),
            _ if look_up.is(Kind::Index) => {
                let key = look_up.field(Field::Index).and_then(|key| {
                    let index = key.text().parse().ok();
                    key.string_value().or(index.map(position_name))
                });
                let is_other = key.is_some_and(|key| step.is_other_than(&key));
                !is_other && self.escapes(look_up, if is_map { side } else { rest })
            }
            _ => match name {
                "length" => false,
                "first" => !step.is_other_than(&position_name(0)) && self.escapes(look_up, rest),
                "last" => *step != Part::Entry(position_name(0)) && self.escapes(look_up, rest),
                "entries" => self.escapes(look_up, path),
                "keys" | "values" => {
                    is_value == (name == "values")
                        && self.escapes(look_up, &[side, &[Part::Element]].concat())
                }
                _ => self.escapes(look_up, &[]),
            },
        }
    }

    fn escapes_by_loop(&mut self, repetition: Node<'a>, path: &[Part]) -> bool {
        let row = &path[..path.len().saturating_sub(1)];
        let variables = repetition
            .bound()
            .into_iter()
            .map(|scoped| scoped.binding)
            .collect_vec();
        let is_pair = repetition.is(Kind::Closure) && variables.len() == 2;
        variables.is_empty()
            || variables.into_iter().enumerate().any(|(index, variable)| {
                let fields = if is_pair {
                    vec![["key", "value"][index].to_owned()]
                } else {
                    fields_to(variable.node())
                };
                self.escapes_by_pattern(variable, &fields, row)
            })
    }

    /// Whether it does through a `variable` that holds what `fields` lead to.
    fn escapes_by_pattern(
        &mut self,
        variable: Binding<'a>,
        fields: &[String],
        path: &[Part],
    ) -> bool {
        let mut steps = path.iter().rev().zip(fields);
        let rest = &path[..path.len().saturating_sub(fields.len())];
        !steps.any(|(step, field)| step.is_other_than(field))
            && self.escapes_through(variable, rest)
    }

    fn escapes_as_argument(&mut self, call: Call<'a>, argument: Node<'a>, path: &[Part]) -> bool {
        let is_description = call.as_test_block().is_some() && call.positional(0) == Some(argument);
        if is_description || call.named("reason") == Some(argument) || call.name() == "print" {
            return false;
        }
        // A helper such as `march(8)` makes a value, and only what becomes of that counts.
        let mut users = call
            .node()
            .ancestors()
            .skip(1)
            .filter(|outer| outer.bare() != call.node());
        let is_statement = users.next().is_some_and(|user| {
            matches!(user.kind(), Kind::ExpressionStatement | Kind::FunctionBody)
        });
        let acts = |helper: &Function<'a>| {
            is_statement
                || helper.results().next().is_none()
                || helper
                    .body()
                    .calls()
                    .any(|inner| self.code.is_assertion(inner))
        };
        let parameter = |helper: Function<'a>| {
            let parameters = helper.parameters();
            let parameter = parameters
                .iter()
                .find(|one| call.argument_for(one.name, &parameters) == Some(argument))?;
            Some(Binding::Parameter(*parameter, helper))
        };
        match helper_called(self.code, call)
            .filter(acts)
            .and_then(parameter)
        {
            Some(parameter) => self.escapes_through(parameter, path),
            None => self.escapes(call.node(), &[]),
        }
    }

    fn escapes_as_result(&mut self, function: Node<'a>, path: &[Part]) -> bool {
        match function
            .declared()
            .pop()
            .filter(|_| helper_name(function).is_some())
        {
            Some(helper) => self.escapes_through(Binding::Declared(helper), path),
            None => self.escapes(function, path),
        }
    }

    fn escapes_through(&mut self, binding: Binding<'a>, path: &[Part]) -> bool {
        let (code, declared) = (self.code, binding.node());
        let is_shared = matches!(binding, Binding::Declared(found) if found.node().is_top_level() || found.owner().is_some());
        let is_use = |name: &Node<'a>| {
            let is_own = || {
                code.binding_of(*name)
                    .map_or(is_shared && name.is_member_name(), |other| {
                        other.node() == declared
                    })
            };
            !name.is_declared_here()
                && !name.is_label()
                && !name.is_child_of(Kind::AssignmentTarget)
                && is_own()
        };
        let uses = uses_of(code, binding.name(), |file| {
            file == declared.path() || is_shared && code.is_test_code(file)
        });
        uses.filter(is_use).collect_vec().into_iter().any(|name| {
            let call = name
                .enclosing_calls()
                .next()
                .filter(|call| call.name_node() == Some(name));
            self.escapes(call.map_or(name.with_qualifier(), Call::node), path)
        })
    }
}
