//! The changed declarations that compile errors are about.

use itertools::Itertools;

use super::{
    parts::{Extent, Part, Parts, Set},
    version::{Heading, Role, words_in},
};
use crate::{
    diagnose::{Cause, CompileError, Problem},
    syntax::{Call, Kind, Node},
};

#[derive(Default)]
pub struct Subjects {
    /// The parts that an error names beyond doubt.
    pub certain: Set,
    pub possible: Set,
}

/// Reads the errors of `cause` against the parts in `pool`.
pub fn subjects(parts: &Parts<'_>, pool: &Set, cause: &Cause) -> Subjects {
    let mut all = Subjects::default();
    for error in cause.compile_errors() {
        let place = error.location.as_ref();
        let node = place.and_then(|at| parts.now.source(&at.path)?.node_at(at));
        let reading = Reading {
            parts,
            pool,
            error,
            node,
        };
        let named = reading.named();
        if named.len() == 1 || error.problem() == Problem::Unimplemented {
            all.certain.extend(&named);
        }
        all.possible.extend(if named.is_empty() {
            reading.nearby()
        } else {
            named
        });
    }
    all
}

#[derive(Clone, Copy)]
struct Reading<'r, 'a> {
    parts: &'r Parts<'a>,
    pool: &'r Set,
    error: &'r CompileError,
    node: Option<Node<'a>>,
}

impl<'a> Reading<'_, 'a> {
    /// The parts that change the very declaration which the error names.
    fn named(self) -> Set {
        match self.error.problem() {
            Problem::MissingFile(file) => self.such_that(|part| {
                let is_named = file.rsplit(['/', '\\']).next() == Some(part.path.file_name());
                is_named && part.extent == Extent::File && !self.parts.now.exists(part.path)
            }),
            Problem::Undefined { name, in_type } => {
                let (written, name) = name.rsplit_once('.').unwrap_or(("", name));
                let qualifier = self.node.and_then(Node::qualifier).map(Node::text);
                let owners = ["", written, in_type.unwrap_or(""), qualifier.unwrap_or("")];
                let is_it = |heading: &Heading<'_>| {
                    heading.role == Role::Declaration
                        && heading.name == name
                        && owners.contains(&heading.owner())
                };
                self.closest(self.such_that(|part| part.before.declares.iter().any(is_it)))
            }
            Problem::Unimplemented => {
                let listed = self.error.details.split_whitespace().collect_vec();
                self.declaring(|heading| listed.contains(&heading.key.as_str()))
            }
            Problem::UnknownLabel(label) | Problem::MissingArgument(Some(label)) => {
                self.of_call(Some(label))
            }
            _ => {
                let argument = self.node.and_then(|node| {
                    let mut inside = node
                        .ancestors()
                        .take_while(|node| !node.is(Kind::Arguments));
                    inside.find(|node| node.is(Kind::NamedArgument))
                });
                self.of_call(argument.and_then(Node::first_name).map(Node::text))
            }
        }
    }

    /// The parameter of the call with the error, or the field that it sets, or else the function itself.
    fn of_call(self, label: Option<&str>) -> Set {
        let call = self.node.and_then(|node| node.enclosing_calls().next());
        let Some(callee) = call.map(Call::name) else {
            return Set::new();
        };
        let is_labelled = |heading: &Heading<'_>| Some(heading.name) == label;
        let found = [
            self.declaring(|heading| {
                is_labelled(heading)
                    && heading.role == Role::Parameter
                    && heading.declaration.name() == callee
            }),
            self.declaring(|heading| {
                is_labelled(heading)
                    && heading.role == Role::Declaration
                    && heading.owner() == callee
            }),
            self.declaring(|heading| {
                heading.name == callee && heading.is_reshaped && heading.role == Role::Declaration
            }),
        ];
        self.closest(first_of(found))
    }

    /// The parts that change what is written ever further from the error.
    fn nearby(self) -> Set {
        let place = self.error.location.as_ref();
        let declaring = |names: Vec<&str>| {
            self.declaring(|heading| heading.role != Role::Local && names.contains(&heading.name))
        };
        let in_node =
            |node: Option<Node<'a>>| declaring(node.into_iter().flat_map(Node::names).collect());
        let quoted = self.error.message.split('\'').skip(1).step_by(2);
        let callee = self
            .node
            .and_then(|node| node.enclosing_calls().next())
            .map(Call::name);
        let library = self
            .node
            .map(|node| self.parts.now.library_of(node.source()).path());
        first_of([
            self.such_that(|part| place.is_some_and(|at| part.has_line(&at.path, at.line))),
            in_node(self.node.filter(|node| node.is(Kind::Identifier))),
            self.declaring(|heading| Some(heading.owner()) == callee),
            in_node(self.node.and_then(Node::statement)),
            declaring(quoted.flat_map(words_in).collect()),
            self.such_that(|part| part.is_directive() && Some(part.library) == library),
            in_node(
                self.node
                    .and_then(Node::enclosing_function)
                    .map(|function| function.body()),
            ),
        ])
    }

    /// Of several, the declaration itself rather than an export or a generated twin, and in a type that the file names.
    fn closest(self, found: Set) -> Set {
        let distance = |index: &usize| {
            let part = &self.parts[*index];
            let mut headings = part.sides().into_iter().flat_map(|side| &side.declares);
            let is_named =
                |node: Node<'_>| headings.any(|heading| node.source().mentions(heading.owner()));
            (
                part.is_directive(),
                self.parts.now.is_generated(part.path),
                !self.node.is_some_and(is_named),
            )
        };
        found
            .into_iter()
            .min_set_by_key(distance)
            .into_iter()
            .collect()
    }

    fn declaring(self, fits: impl Fn(&Heading<'_>) -> bool) -> Set {
        self.such_that(|part| {
            part.sides()
                .iter()
                .any(|side| side.declares.iter().any(&fits))
        })
    }

    fn such_that(self, holds: impl Fn(&Part<'a>) -> bool) -> Set {
        &self.parts.such_that(holds) & self.pool
    }
}

fn first_of(sets: impl IntoIterator<Item = Set>) -> Set {
    sets.into_iter()
        .find(|set| !set.is_empty())
        .unwrap_or_default()
}
