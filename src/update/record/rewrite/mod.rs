//! From a difference to the least edit that removes it.
//!
//! An expression is first changed in its parts, then where it is defined, and only then replaced as a whole.

mod call;
mod collection;
mod constant;
mod description;
mod excerpt;
mod golden;
mod matcher;
mod object;
mod quotation;
mod scalar;
mod site;
mod text;

use std::collections::HashSet;

use jiff::ZonedDateTime;

use super::{
    input::is_input,
    observation::Difference,
    suspect::Judge,
    swaps::Swaps,
    trace::Traced,
    value::{Speller, is_null},
};
use crate::{
    patch::Edit,
    probe::Value,
    project::Codebase,
    repair::edit::Draft,
    semantic::{Names, value::Expression},
    syntax::{Call, DeclarationKind, Kind, Node, Source},
};

/// What the VM and the SDK throw at mistakes, even where the change names them.
const NEVER_MEANT: Names =
    Names("TypeError NoSuchMethodError LateError StackOverflowError MissingStubError");

#[derive(Clone)]
pub struct Change<'a> {
    /// The node that gets another value.
    pub node: Node<'a>,
    pub file: &'a Source,
    pub edit: Edit,
}

pub type Changes<'a> = Vec<Change<'a>>;

/// What holds for all the tests of a run.
pub struct Context<'c, 'a> {
    pub code: &'a Codebase,
    pub swaps: &'c Swaps<'a>,
    pub now: &'c ZonedDateTime,
    /// The expressions that the run has used as expectations.
    pub expectations: HashSet<Node<'a>>,
    /// The nodes that some test needs as they are.
    pub pinned: HashSet<Node<'a>>,
}

/// Rewrites one assertion or finder.
pub struct Rewriter<'r, 'a> {
    context: &'r Context<'r, 'a>,
    draft: &'r mut Draft<'a>,
    suite: &'a Source,
    /// The nodes that this test needs as they are.
    pub kept: Vec<Node<'a>>,
    pub accident: Option<String>,
}

impl<'r, 'a> Rewriter<'r, 'a> {
    pub fn new(context: &'r Context<'r, 'a>, draft: &'r mut Draft<'a>, suite: &'a Source) -> Self {
        Self {
            context,
            draft,
            suite,
            kept: Vec::new(),
            accident: None,
        }
    }

    /// The changes for a part that may be as expected.
    fn part(&mut self, at: &Traced<'a>, difference: Option<&Difference>) -> Option<Changes<'a>> {
        let Some(difference) = difference else {
            self.kept.extend(at.nodes());
            return Some(Vec::new());
        };
        self.update(at, difference)
    }

    fn update(&mut self, at: &Traced<'a>, difference: &Difference) -> Option<Changes<'a>> {
        if self.is_matcher(at.node) {
            return self.matcher(at, difference);
        }
        if difference.old == Value::Opaque || self.is_matcher(at.settled().node) {
            return match at.source() {
                Some(source) => self.update(&source, difference),
                None => self.own_matcher(at, difference),
            };
        }
        if difference.parts.is_none() {
            self.vet(&difference.old, &difference.new)?;
        }
        let in_parts = match at.node.kind() {
            Kind::List | Kind::SetOrMap if self.has_items(at.node, difference) => {
                return self.collection(at, difference);
            }
            Kind::Closure => return self.update(&at.source()?, difference),
            Kind::String => return self.string(at, difference),
            Kind::Call | Kind::Record => self.arguments(at, difference),
            _ => self.scalar(at.node, difference),
        };
        let changes = in_parts
            .or_else(|| self.by_description(at, difference))
            .or_else(|| self.other_constant(at, difference))
            .or_else(|| self.in_place_of_default(at, difference))
            .or_else(|| self.golden(at, difference))
            .or_else(|| self.update(&at.source()?, difference))
            .or_else(|| self.inline(at, difference));
        changes.filter(|_| self.accident.is_none())
    }

    /// Puts the new value where the expression stands.
    fn inline(&mut self, at: &Traced<'a>, difference: &Difference) -> Option<Changes<'a>> {
        let node = at.node;
        if !self.may_edit(node) || self.is_computed(at.settled().node) {
            return None;
        }
        if let Some(derived) = self.derived(at, difference) {
            return Some(derived);
        }
        self.vet(&difference.old, &difference.new)?;
        if is_null(&difference.new) && is_whole_matcher(node) {
            return self.replace(node, "isNull");
        }
        let expression = self.speller(node).expression(&difference.new)?;
        let (text, mut changes) = fitted(&expression, node.parent()?, Some(node));
        changes.extend(self.replace(node, text)?);
        Some(changes)
    }

    /// Whether the app works the value out. The test then checks that two things agree, which no value can replace.
    fn is_computed(&self, node: Node<'a>) -> bool {
        let code = self.context.code;
        let is_routine = |call: Call<'a>| {
            let mut namesakes = code.declarations_named(call.name()).into_iter();
            let is_foreign = |class| code.definition(node.source(), class).is_none();
            call.name() != "copyWith"
                && !call.class_name().is_some_and(is_foreign)
                && namesakes.any(|found| {
                    found.is(DeclarationKind::Function) && !code.is_test_code(found.path())
                })
        };
        node.has_name("hashCode") || node.bare().as_call().is_some_and(is_routine)
    }

    /// Notes an accident, and fails, unless `new` may be recorded.
    fn vet(&mut self, old: &Value, new: &Value) -> Option<()> {
        let Context {
            code, swaps, now, ..
        } = self.context;
        let is_meant = |class: &str| {
            let is_made_by_test = || {
                self.suite
                    .calls()
                    .any(|call| call.class_name() == Some(class))
            };
            !NEVER_MEANT.has(class)
                && (swaps.new_names.contains(class)
                    || code.type_named(self.suite, class).is_some()
                    || is_made_by_test())
        };
        let accident = Judge {
            now,
            texts: &swaps.new_texts,
            is_meant: &is_meant,
        }
        .accident(old, new);
        self.accident = self.accident.take().or(accident);
        self.accident.is_none().then_some(())
    }

    fn may_edit(&self, node: Node<'a>) -> bool {
        let Context {
            code,
            expectations,
            pinned,
            ..
        } = self.context;
        !pinned.contains(&node)
            && !code.is_generated(node.path())
            && !is_input(code, expectations, node)
    }

    fn replace(&self, node: Node<'a>, text: impl Into<String>) -> Option<Changes<'a>> {
        self.edit(node, [Edit::replace(node.range(), text)])
    }

    /// Edits that give `node` another value.
    fn edit(&self, node: Node<'a>, edits: impl IntoIterator<Item = Edit>) -> Option<Changes<'a>> {
        let change = |edit| Change {
            node,
            file: node.source(),
            edit,
        };
        self.may_edit(node)
            .then(|| edits.into_iter().map(change).collect())
    }

    fn speller(&mut self, node: Node<'a>) -> Speller<'_, 'a> {
        let writer = self.draft.writer(node);
        writer.near = self.suite;
        Speller {
            writer,
            swaps: self.context.swaps,
        }
    }
}

/// Whether `node` is all of the matcher of an `expect` or a `having`.
fn is_whole_matcher(node: Node<'_>) -> bool {
    let call = node.parent().and_then(Node::parent);
    call.is_some_and(|call| {
        call.as_call_of(&["expect", "expectLater", "having"])
            .is_some()
    })
}

/// `expression` as it is written inside `holder`, with `const` where `neighbour` has it.
/// If it cannot be a constant, the changes make that of what surrounds it no longer necessary.
fn fitted<'a>(
    expression: &Expression,
    holder: Node<'a>,
    neighbour: Option<Node<'a>>,
) -> (String, Changes<'a>) {
    let around = holder
        .ancestors()
        .take_while(|outer| !matches!(outer.kind(), Kind::FunctionBody | Kind::Block | Kind::File));
    let keyword = |outer: Node<'a>| {
        outer.tokens().take(2).find(|token| {
            token.text() == "const"
                && outer
                    .text()
                    .trim_start_matches("static ")
                    .starts_with("const")
        })
    };
    let is_holder = |outer: &Node<'a>| {
        matches!(
            outer.kind(),
            Kind::Call
                | Kind::List
                | Kind::SetOrMap
                | Kind::Record
                | Kind::VariableDeclaration
                | Kind::Member
        )
    };
    let keywords: Vec<_> = around
        .filter(is_holder)
        .filter_map(|outer| Some((outer, keyword(outer)?)))
        .collect();
    let lacks_keyword =
        neighbour.is_some_and(|other| other.is(Kind::Call) && !other.text().starts_with("const"));
    match &expression.constant {
        Some(constant) if lacks_keyword || !keywords.is_empty() => {
            return (constant.clone(), Vec::new());
        }
        _ => {}
    }
    let removal = |(outer, keyword): (Node<'a>, Node<'a>)| {
        let edit = match outer.kind() {
            Kind::VariableDeclaration | Kind::Member => Edit::replace(keyword.range(), "final"),
            _ => Edit::delete(
                keyword.range().start
                    ..keyword.range().end + usize::from(outer.text().starts_with("const ")),
            ),
        };
        Change {
            node: keyword,
            file: keyword.source(),
            edit,
        }
    };
    (
        expression.code.clone(),
        keywords.into_iter().map(removal).collect(),
    )
}
