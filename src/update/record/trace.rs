//! Following an expected value back to where it is written: a constant, a helper's argument, a table's row.

use std::{collections::HashSet, iter, rc::Rc};

use itertools::Itertools;

use super::{
    site::{helper_name, iterated},
    value::evaluate,
};
use crate::{
    project::Codebase,
    syntax::{Binding, Call, Declaration, DeclarationKind, Field, Function, Kind, Node, Parameter},
};

/// Definitions that refer to each other are followed only so far.
pub const MAX_HOPS: usize = 24;

/// An expression, as one run came to evaluate it.
#[derive(Clone)]
pub struct Traced<'a> {
    pub code: &'a Codebase,
    pub node: Node<'a>,
    /// The loops and the calls of helpers, innermost first, each with its round.
    trail: Rc<[(Node<'a>, usize)]>,
    hops: usize,
}

impl<'a> Traced<'a> {
    pub fn new(code: &'a Codebase, node: Node<'a>, trail: Rc<[(Node<'a>, usize)]>) -> Self {
        Self {
            code,
            node,
            trail,
            hops: 0,
        }
    }

    /// Another expression of the same run.
    #[must_use]
    pub fn at(&self, node: Node<'a>) -> Self {
        Self {
            node,
            ..self.clone()
        }
    }

    /// The expression in test code from which this one has its value.
    pub fn source(&self) -> Option<Self> {
        let from = Self {
            hops: self.hops + 1,
            ..self.clone()
        };
        let source = (self.hops < MAX_HOPS).then(|| from.step())??;
        let hops = source.hops.max(from.hops);
        self.code
            .is_test_code(source.node.path())
            .then_some(Self { hops, ..source })
    }

    /// The last of the sources.
    #[must_use]
    pub fn settled(&self) -> Self {
        iter::successors(self.source(), Self::source)
            .last()
            .unwrap_or_else(|| self.clone())
    }

    /// Every node that has a part in the value.
    pub fn nodes(&self) -> Vec<Node<'a>> {
        let (mut seen, mut open) = (HashSet::new(), vec![self.clone()]);
        while let Some(next) = open.pop() {
            if !seen.insert((next.node, next.trail.len())) {
                continue;
            }
            let source = next.source();
            if source.is_none() || next.node.is(Kind::Call) {
                let is_used = |part: &Node<'a>| !part.is(Kind::Identifier) || part.is_bare_name();
                open.extend(
                    next.node
                        .children()
                        .filter(is_used)
                        .map(|part| next.at(part)),
                );
            }
            open.extend(source);
        }
        seen.into_iter().map(|(node, _)| node).collect()
    }

    fn step(&self) -> Option<Self> {
        let node = self.node;
        match node.kind() {
            Kind::Parenthesized | Kind::NullAssertion | Kind::Cast => {
                Some(self.at(node.children().next()?))
            }
            Kind::Closure => self.result_of(node.as_function()?),
            Kind::Identifier => self.bound(self.code.binding_of(node)?),
            Kind::Access => {
                let name = node.field(Field::Property)?;
                let member = self
                    .code
                    .declaration_of(name)
                    .filter(|found| found.owner().is_none() || found.has_modifier("static"));
                match member {
                    Some(member) => self.bound(Binding::Declared(member)),
                    None => self
                        .at(node.field(Field::Object)?)
                        .settled()
                        .field(name.text()),
                }
            }
            Kind::Index => self
                .at(node.field(Field::Object)?)
                .settled()
                .indexed(&self.at(node.field(Field::Index)?)),
            Kind::Call => {
                let helper = helper_called(self.code, node.as_call()?)?;
                let trail = iter::once((node, 0))
                    .chain(self.trail.iter().copied())
                    .collect();
                Self {
                    trail,
                    ..self.clone()
                }
                .result_of(helper)
            }
            _ => None,
        }
    }

    fn result_of(&self, function: Function<'a>) -> Option<Self> {
        Some(self.at(function.results().exactly_one().ok()?))
    }

    fn bound(&self, binding: Binding<'a>) -> Option<Self> {
        match binding {
            Binding::Declared(declaration) => match declaration.function() {
                Some(function) => self
                    .result_of(function)
                    .filter(|_| function.parameters().is_empty()),
                None => Some(self.at(only_value(declaration)?)),
            },
            Binding::Parameter(parameter, function) => self.passed(parameter, function),
            Binding::Bound(_, name) => {
                let repetition = name
                    .ancestors()
                    .skip(1)
                    .find(|outer| !outer.is(Kind::Pattern))?;
                let row = self.row(repetition)?;
                fields_to(name)
                    .iter()
                    .try_fold(row, |row, field| row.settled().field(field))
            }
        }
    }

    fn passed(&self, parameter: Parameter<'a>, function: Function<'a>) -> Option<Self> {
        let holder = holder_of(function)?;
        let parameters = function.parameters();
        if iterated(holder).is_some() {
            let row = self.row(holder)?;
            return match parameters
                .iter()
                .position(|other| other.node == parameter.node)?
            {
                _ if parameters.len() == 1 => Some(row),
                0 => row.field("key"),
                _ => row.field("value"),
            };
        }
        let argument = self
            .caller(function)?
            .argument_for(parameter.name, &parameters);
        Some(self.at(argument.or(parameter.default_value())?))
    }

    /// The call that this run of `function` serves.
    pub fn caller(&self, function: Function<'a>) -> Option<Call<'a>> {
        let name = helper_name(holder_of(function)?)?;
        let mut calls = self.trail.iter().filter_map(|(step, _)| step.as_call());
        calls.find(|call| call.name() == name)
    }

    fn round_of(&self, repetition: Node<'a>) -> Option<usize> {
        Some(self.trail.iter().find(|(step, _)| *step == repetition)?.1)
    }

    /// The element or entry that a loop is at.
    fn row(&self, repetition: Node<'a>) -> Option<Self> {
        let table = self.at(iterated(repetition)?).settled();
        let view = table
            .node
            .if_kind(Kind::Access)
            .and_then(|access| access.field(Field::Property));
        let table = match view {
            Some(_) => table.at(table.node.field(Field::Object)?).settled(),
            None => table,
        };
        let rows = plain_elements(table.node)?;
        let row = table.at(*rows.get(self.round_of(repetition)?.checked_rem(rows.len())?)?);
        match view.map(Node::text) {
            None | Some("entries") => Some(row),
            Some("keys") => row.field("key"),
            Some("values") => row.field("value"),
            Some(_) => None,
        }
    }

    fn field(&self, name: &str) -> Option<Self> {
        let mut fields = fields_of(self.code, self.node).into_iter();
        Some(self.at(fields.find(|(field, _)| field == name)?.1))
    }

    fn indexed(&self, index: &Self) -> Option<Self> {
        let elements = plain_elements(self.node)?;
        if self.node.is(Kind::SetOrMap) {
            let key = evaluate(index.settled().node)?;
            let has_key = |entry: &&Node<'a>| {
                entry.field(Field::Key).and_then(evaluate).as_ref() == Some(&key)
            };
            return self.at(*elements.iter().find(has_key)?).field("value");
        }
        let counter = self.code.binding_of(index.node).and_then(Binding::variable);
        let position = match counter
            .and_then(|counter| Some((counter, counter.node().parent()?.if_kind(Kind::Loop)?)))
        {
            Some((counter, repetition)) => {
                counter.value()?.text().parse::<usize>().ok()? + index.round_of(repetition)?
            }
            None => index.settled().node.text().parse().ok()?,
        };
        Some(self.at(*elements.get(position)?))
    }
}

/// The closure or declaration.
fn holder_of(function: Function<'_>) -> Option<Node<'_>> {
    function
        .body()
        .ancestors()
        .find(|outer| outer.as_function() == Some(function))
}

/// The function of test code that `call` runs.
pub fn helper_called<'a>(code: &'a Codebase, call: Call<'a>) -> Option<Function<'a>> {
    let declared = code.declaration_of(call.name_node()?).or_else(|| {
        let namesakes = code.declarations_named(call.name()).into_iter();
        namesakes
            .filter(|_| call.receiver().is_some())
            .exactly_one()
            .ok()
    })?;
    let function = declared
        .function()
        .or_else(|| declared.value()?.as_function());
    function.filter(|_| code.is_test_code(declared.path()))
}

/// The value of a variable that is given just one.
fn only_value(variable: Declaration<'_>) -> Option<Node<'_>> {
    let scope = variable
        .node()
        .parent()
        .filter(|scope| !scope.is(Kind::Loop))?;
    let values = variable
        .value()
        .into_iter()
        .chain(scope.assignments_to(variable.name()));
    let changes = scope.assignment_targets().filter(|target| {
        target
            .first_name()
            .is_some_and(|name| name.text() == variable.name())
    });
    values
        .exactly_one()
        .ok()
        .filter(|_| changes.count() <= usize::from(variable.value().is_none()))
}

/// The elements or entries of a collection literal without spreads, conditions and loops.
pub fn plain_elements(literal: Node<'_>) -> Option<Vec<Node<'_>>> {
    let is_plain = |element: &Node<'_>| {
        !matches!(element.kind(), Kind::If | Kind::Loop) && !element.text().starts_with("...")
    };
    let elements = matches!(literal.kind(), Kind::List | Kind::SetOrMap)
        .then(|| literal.elements().collect_vec())?;
    elements.iter().all(is_plain).then_some(elements)
}

/// The name and the value of each field of a record, a map's entry or a constructor's call.
pub fn fields_of<'a>(code: &'a Codebase, node: Node<'a>) -> Vec<(String, Node<'a>)> {
    match node.kind() {
        Kind::MapEntry => {
            let sides = [("key", Field::Key), ("value", Field::Value)].into_iter();
            sides
                .filter_map(|(name, side)| Some((name.to_owned(), node.field(side)?)))
                .collect()
        }
        Kind::Record => {
            // The grammar gives a record's only field no node of its own.
            let parts = node.children().collect_vec();
            let is_lone = parts.len() == 1
                || parts
                    .first()
                    .is_some_and(|first| first.text().ends_with(':'));
            let fields = if is_lone { vec![node] } else { parts };
            let mut positions = 1..;
            let named = |field: Node<'a>| {
                let label = field
                    .children()
                    .next()
                    .filter(|first| first.text().ends_with(':'));
                let label = label.and_then(Node::first_name).map(Node::text);
                let name = label.map_or_else(
                    || format!("${}", positions.next().unwrap_or_default()),
                    str::to_owned,
                );
                Some((name, field.children().last()?))
            };
            fields.into_iter().filter_map(named).collect()
        }
        _ => {
            let call = node.as_call();
            let parameters = call
                .and_then(|call| constructor_called(code, call))
                .map_or(Vec::new(), Declaration::parameters);
            let given = |parameter: &Parameter<'a>| {
                Some((
                    parameter.label().to_owned(),
                    call?.argument_for(parameter.name, &parameters)?,
                ))
            };
            parameters.iter().filter_map(given).collect()
        }
    }
}

/// The project's constructor that `call` runs.
pub fn constructor_called<'a>(code: &'a Codebase, call: Call<'a>) -> Option<Declaration<'a>> {
    let class = code.definition(call.node().source(), call.class_name()?)?;
    let mut constructors = class.members_of(DeclarationKind::Constructor);
    constructors.find(|constructor| constructor.name() == call.name())
}

/// The fields that lead from the value that a pattern takes apart to its variable `name`.
pub fn fields_to(name: Node<'_>) -> Vec<String> {
    let patterns = name
        .ancestors()
        .skip(1)
        .take_while(|outer| outer.is(Kind::Pattern));
    let field = |(inner, outer): (Node<'_>, Node<'_>)| {
        let before = outer
            .all_children()
            .take_while(|part| *part != inner)
            .collect_vec();
        let is_positional =
            |pair: &[Node<'_>]| pair[1].is(Kind::Pattern) && !pair[0].text().ends_with(':');
        Some(match before.last()?.text() {
            ":" => name.text().to_owned(),
            label if label.ends_with(':') => label.trim_end_matches([':', ' ']).to_owned(),
            _ => format!(
                "${}",
                before.windows(2).filter(|pair| is_positional(pair)).count() + 1
            ),
        })
    };
    let mut fields = patterns.tuple_windows().filter_map(field).collect_vec();
    fields.reverse();
    fields
}
