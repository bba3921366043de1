//! Rewriting a use as the user rewrote another.
//!
//! The receiver and the arguments of the user's old code are holes in their new code. The test's own fill them.

use std::iter;

use itertools::Itertools;

use super::{
    arguments::is_literal,
    follower::{Follower, Moved},
    template::Hole,
};
use crate::{
    patch::Edit,
    semantic::Rewrite,
    syntax::{Declaration, Field, Kind, Node, Parameter},
    update::rewriting::{Usage, is_receiver, stand_in},
};

impl<'a> Follower<'a> {
    /// `old` is what the use meant, unless that is a dependency's.
    pub fn follow_example(&mut self, usage: Usage<'a>, old: Option<Declaration<'a>>) -> Option<()> {
        let class =
            old.filter(|old| old.is_type() && usage.call.is_none() && !is_receiver(usage.whole));
        if let Some(new) = class
            .and_then(|old| stand_in(self.api, old, self.file))
            .filter(|new| !new.is_empty())
        {
            let old = usage.name.text();
            self.editor.replace(usage.name, new);
            self.tell(
                format!("The change writes `{new}` where it had `{old}`."),
                format!("Change {old} to {new}"),
            );
            return Some(());
        }
        let examples = self.examples(usage, old);
        let rewritten = examples.iter().filter_map(|(example, new)| {
            Some((
                self.whole_by_example(usage, *example, *new)?,
                (example.whole, *new),
            ))
        });
        let (text, (was, is)) = most_common(rewritten.collect())?;
        self.write_instead(usage, &text)?;
        let (name, [was, is]) = (usage.name.text(), [was, is].map(Node::flat_text));
        self.tell(
            format!("The change writes `{is}` where it had `{was}`."),
            format!("Rewrite the uses of {name} as the change does"),
        );
        Some(())
    }

    /// `text` starts with the receiver, which the section of a cascade leaves out.
    pub fn write_instead(&mut self, usage: Usage<'a>, mut text: &str) -> Option<()> {
        let mut place = usage.whole.range();
        if usage.is_cascaded() {
            place.start = usage.name.range().start;
            text = text
                .strip_prefix(&self.editor.operand(usage.receiver?))?
                .strip_prefix('.')?;
        } else if !usage.is_read() && !text.contains('.') {
            place = usage.name.range();
        }
        (text != self.editor.text_in(place.clone()))
            .then(|| self.editor.add([Edit::replace(place, text)]))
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
            let is_same = example.call.is_some() == usage.call.is_some()
                && self.resolver.callee(example) == old;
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
        let name = new.used_name().or(new.if_kind(Kind::Record));
        let name = name.filter(|_| usage.is_read() || new.is(Kind::Identifier))?;
        let is_projects = |name: Node<'a>| {
            !example.whole.has_name(name.text())
                && !self
                    .outdated
                    .code
                    .declarations_named(name.text())
                    .is_empty()
        };
        // Code that the user inlined is no API, and a test of it would test itself.
        let is_inlined = |old| {
            stand_in(self.api, old, self.file).is_none() && !new.identifiers().any(is_projects)
        };
        if self.resolver.callee(usage).is_some_and(is_inlined) {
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
