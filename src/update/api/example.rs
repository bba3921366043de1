//! Rewriting a use as the user rewrote another.
//!
//! The receiver and the arguments of the user's old code are holes in their new code. The test's own fill them.

use std::iter;

use itertools::Itertools;

use super::{
    arguments::{const_keyword, is_literal},
    follower::{Follower, Moved},
    usage::{Usage, is_receiver, taker},
};
use crate::{
    patch::{Edit, splice},
    semantic::{Rewrite, Symbol, mocking::is_argument_matcher},
    syntax::{Binding, Declaration, Field, Kind, Node, Parameter},
};

/// A part of the user's old code, and the same part of the test's.
struct Hole<'a> {
    example: Node<'a>,
    own: Option<Node<'a>>,
}

/// The new code with the holes filled, and those holes.
struct Filled<'a> {
    text: String,
    used: Vec<Node<'a>>,
}

impl<'a> Follower<'a> {
    /// `old` is what the use meant, unless that is a dependency's.
    pub fn follow_example(&mut self, usage: Usage<'a>, old: Option<Declaration<'a>>) -> Option<()> {
        let examples = self.examples(usage, old);
        let rewritten = examples.iter().filter_map(|(example, new)| {
            Some((
                self.whole_by_example(usage, *example, *new)?,
                (example.whole, *new),
            ))
        });
        let (text, (was, is)) = most_common(rewritten.collect())?;
        if usage.is_cascaded() || text == self.editor.text(usage.whole) {
            return None;
        }
        self.editor.replace(
            if usage.is_read() {
                usage.whole
            } else {
                usage.name
            },
            text,
        );
        let (name, [was, is]) = (
            usage.name.text(),
            [was, is].map(|node| node.text().split_whitespace().join(" ")),
        );
        self.tell(
            format!("The change writes `{is}` where it had `{was}`."),
            format!("Rewrite the uses of {name} as the change does"),
        );
        Some(())
    }

    /// The value for `parameter`, made from the old arguments as other callers make it.
    pub fn argument_by_example(
        &self,
        moved: Moved<'a>,
        parameter: &Parameter<'a>,
        needs_dropped: bool,
    ) -> Option<String> {
        let Moved { usage, old, new } = moved;
        let dropped = self.dropped_by(moved);
        let value = |(example, rewritten): (Usage<'a>, Node<'a>)| {
            let call = rewritten.calls().find(|call| call.name() == new.name())?;
            let template = call.argument_for(parameter.name, &new.parameters())?;
            let filled = self.fill(template, usage, &holes(example, usage)?)?;
            let is_made_from_old = filled
                .used
                .iter()
                .any(|own| !needs_dropped || dropped.iter().any(|given| given.value == *own));
            // An example that passes its variable on as it is does not show how that was converted.
            let shows_how = needs_dropped
                || filled
                    .used
                    .iter()
                    .all(|own| self.editor.text(*own) != filled.text);
            (is_made_from_old && shows_how).then_some((filled.text, ()))
        };
        Some(
            most_common(
                self.examples(usage, Some(old))
                    .into_iter()
                    .filter_map(value)
                    .collect(),
            )?
            .0,
        )
    }

    /// What other code now writes after this use to get its old value, such as `.inMinutes`.
    pub fn selector_by_example(&self, Moved { usage, old, new }: Moved<'a>) -> Option<String> {
        let selector = |(_, rewritten): (Usage<'a>, Node<'a>)| {
            let inner = |node: &Node<'a>| node.if_kind(Kind::Access)?.field(Field::Object);
            let own = iter::successors(Some(rewritten), inner)
                .skip(1)
                .find(|node| {
                    node.bare()
                        .used_name()
                        .is_some_and(|name| name.text() == new.name())
                })?;
            Some((
                rewritten.text()[own.text().len()..]
                    .split_whitespace()
                    .join(""),
                (),
            ))
        };
        Some(
            most_common(
                self.examples(usage, Some(old))
                    .into_iter()
                    .filter_map(selector)
                    .collect(),
            )?
            .0,
        )
    }

    /// The uses of the same thing that the change rewrote, each with its new code.
    fn examples(
        &self,
        usage: Usage<'a>,
        old: Option<Declaration<'a>>,
    ) -> Vec<(Usage<'a>, Node<'a>)> {
        let example = |rewrite: &Rewrite<'a>| {
            let example = Usage::of(
                rewrite
                    .old
                    .used_name()
                    .filter(|name| name.text() == usage.name.text())?,
            );
            let is_same =
                example.call.is_some() == usage.call.is_some() && self.meant(example) == old;
            is_same.then_some((example, rewrite.new))
        };
        self.api.rewrites().iter().filter_map(example).collect()
    }

    fn whole_by_example(
        &self,
        usage: Usage<'a>,
        example: Usage<'a>,
        new: Node<'a>,
    ) -> Option<String> {
        // Code that the user inlined is no API, and a test of it would test itself.
        let name = new
            .used_name()
            .filter(|_| usage.is_read() || new.is(Kind::Identifier))?;
        let is_projects = |name: Node<'a>| {
            !self
                .outdated
                .code
                .declarations_named(name.text())
                .is_empty()
        };
        if self.meant(usage).is_some()
            && !new
                .identifiers()
                .any(|own| !example.whole.has_name(own.text()) && is_projects(own))
        {
            return None;
        }
        let holes = holes(example, usage)?;
        let mut filled = self
            .fill(new, usage, &holes)
            .filter(|_| holes.iter().all(|hole| !hole.example.spelled_like(name)))?;
        // A literal that the new code lacks may have decided what that is.
        let is_explained = |hole: &Hole<'a>| {
            !is_literal(hole.example)
                || hole
                    .own
                    .is_none_or(|own| filled.used.contains(&own) || own.spelled_like(hole.example))
        };
        if !holes.iter().all(is_explained) {
            return None;
        }
        let is_extra = |value: Node<'a>| holes.iter().all(|hole| hole.own != Some(value));
        for extra in usage
            .call
            .into_iter()
            .flat_map(|call| call.arguments())
            .filter(|argument| is_extra(argument.value))
        {
            let open = filled
                .text
                .strip_suffix(')')
                .filter(|_| extra.label.is_some())?
                .trim_end()
                .trim_end_matches(',');
            filled.text = format!(
                "{open}{}{})",
                if open.ends_with('(') { "" } else { ", " },
                self.editor.text(extra.node)
            );
        }
        Some(filled.text)
    }

    /// `None` if the template needs what a test cannot have.
    fn fill(&self, template: Node<'a>, usage: Usage<'a>, holes: &[Hole<'a>]) -> Option<Filled<'a>> {
        let hole_at = |node: Node<'a>| {
            let is_value = !node.is(Kind::Identifier) || node.is_bare_name();
            holes
                .iter()
                .filter(|hole| is_value && hole.example.spelling().eq(node.spelling()))
                .collect_vec()
        };
        let is_left_out = |node: Node<'a>| {
            let value = node
                .if_kind(Kind::NamedArgument)
                .and_then(|argument| argument.children().nth(1));
            value.is_some_and(|value| matches!(hole_at(value)[..], [Hole { own: None, .. }]))
        };
        let (start, mut edits, mut used) = (template.range().start, Vec::new(), Vec::new());
        let mut replace = |range: std::ops::Range<usize>, text: String| {
            edits.push(Edit::replace(range.start - start..range.end - start, text))
        };
        let mut is_constant = true;
        for node in
            template.descendants_entering(|node| hole_at(node).is_empty() && !is_left_out(node))
        {
            match hole_at(node)[..] {
                [hole] => {
                    // A matcher can only be a whole argument of the call that is stubbed.
                    let is_whole_argument =
                        || taker(node).is_some_and(|call| call.node() == template);
                    let own = hole
                        .own
                        .filter(|own| !is_argument_matcher(*own) || is_whole_argument())?;
                    replace(
                        node.range(),
                        if is_receiver(node) {
                            self.editor.operand(own)
                        } else {
                            self.editor.text(own)
                        },
                    );
                    is_constant &= is_literal(own);
                    used.push(own);
                }
                [_, _, ..] => return None,
                [] if is_left_out(node) => {
                    let rest = &node.source().text()[node.range().end..];
                    let after = rest.strip_prefix(',').map_or(rest, str::trim_start);
                    replace(
                        node.range().start..node.range().end + rest.len() - after.len(),
                        String::new(),
                    );
                }
                [] if matches!(node.kind(), Kind::This | Kind::Super)
                    || node.is(Kind::Identifier)
                        && node.text().starts_with('_')
                        && !node.is_declared_here() =>
                {
                    return None;
                }
                [] if node.is_bare_name() && !node.is_declared_here() => match node.binding() {
                    Some(own) if template.contains(own.node()) => {}
                    Some(Binding::Declared(own)) if own.is_instance_member() => {
                        let object = usage.receiver.filter(|receiver| {
                            holes.iter().all(|hole| hole.own != Some(*receiver))
                        })?;
                        replace(
                            node.range(),
                            format!("{}.{}", self.editor.operand(object), node.text()),
                        );
                    }
                    Some(Binding::Declared(own))
                        if own.owner().is_some() && !own.is_unnamed_constructor() =>
                    {
                        replace(node.range(), own.qualified_name())
                    }
                    _ if self.outdated.code.can_see(
                        node.source(),
                        None,
                        Symbol::Name(node.text()),
                    ) && node.locals().all(|own| own.binding.name() != node.text()) => {}
                    None if node.is_capitalised() || self.file.has_prefix(node.text()) => {}
                    _ => return None,
                },
                [] => {}
            }
        }
        let text = splice(template.text(), edits).ok()?;
        let bare = text.strip_prefix("const ");
        let is_of_constant_class = template
            .as_call()
            .is_some_and(|call| call.name() == "Duration")
            || bare.is_some();
        let place = used.first().copied();
        let keyword = if is_constant && is_of_constant_class {
            const_keyword(place.unwrap_or(usage.whole))
        } else {
            ""
        };
        Some(Filled {
            text: format!("{keyword}{}", bare.unwrap_or(&text)),
            used,
        })
    }
}

/// `None` if the two uses are on different types.
fn holes<'a>(example: Usage<'a>, usage: Usage<'a>) -> Option<Vec<Hole<'a>>> {
    let mut holes = Vec::new();
    match example.receiver {
        Some(class) if class.last_name().is_some_and(Node::is_capitalised) => {
            usage.receiver?.spelled_like(class).then_some(())?
        }
        Some(object) => holes.push(Hole {
            example: object,
            own: Some(usage.receiver?),
        }),
        None => {}
    }
    if let Some((example, own)) = example.call.zip(usage.call) {
        let (named, positional): (Vec<_>, Vec<_>) = example
            .arguments()
            .partition(|argument| argument.label.is_some());
        holes.extend(positional.iter().enumerate().map(|(index, argument)| Hole {
            example: argument.value,
            own: own.positional(index),
        }));
        holes.extend(named.iter().map(|argument| Hole {
            example: argument.value,
            own: argument.label.and_then(|label| own.named(label)),
        }));
    }
    Some(holes)
}

/// The text that most examples lead to, unless they are split evenly.
fn most_common<T>(results: Vec<(String, T)>) -> Option<(String, T)> {
    let groups = results
        .into_iter()
        .into_group_map_by(|(text, _)| text.split_whitespace().join(""));
    let best = groups
        .into_values()
        .max_set_by_key(Vec::len)
        .into_iter()
        .exactly_one()
        .ok()?;
    best.into_iter().next()
}
