//! Writing the arguments of a call, in the layout that it had.

use itertools::Itertools;

use super::follower::Follower;
use crate::{
    patch::Edit,
    repair::edit::wrap::gap,
    syntax::{Call, Kind, Node, Parameter},
};

/// An argument of the new call.
pub struct Item<'a> {
    pub parameter: Parameter<'a>,
    pub value: String,
    /// The argument that it is made from.
    pub source: Option<Node<'a>>,
}

impl Item<'_> {
    pub fn text(&self) -> String {
        match self.parameter.is_named {
            true => format!("{}: {}", self.parameter.label(), self.value),
            false => self.value.clone(),
        }
    }
}

impl<'a> Follower<'a> {
    /// Edits the list in place, so that its layout and comments stay.
    pub fn write_arguments(&mut self, call: Call<'a>, items: Vec<Item<'a>>) {
        let items = in_written_order(items);
        let (kept, dropped): (Vec<_>, Vec<_>) = call
            .arguments()
            .map(|argument| argument.node)
            .partition(|node| items.iter().any(|item| item.source == Some(*node)));
        let Some(last) = kept.last() else {
            if !(items.is_empty() && dropped.is_empty()) {
                self.editor.replace(
                    call.argument_list(),
                    format!("({})", items.iter().map(Item::text).join(", ")),
                );
            }
            return;
        };
        let mut rest = items.iter().peekable();
        for place in &kept {
            let own = rest
                .by_ref()
                .take_while_inclusive(|item| item.source.is_none() || place == last);
            let text = own.map(Item::text).join(&format!(",{}", gap(*place)));
            if !text
                .split_whitespace()
                .eq(self.editor.text(*place).split_whitespace())
            {
                self.editor.replace(*place, text);
            }
        }
        let all = call
            .arguments()
            .map(|argument| argument.node.range())
            .collect_vec();
        for (index, range) in all
            .iter()
            .enumerate()
            .filter(|(_, range)| dropped.iter().any(|node| node.range() == **range))
        {
            let is_trailing = range.start > last.range().start;
            self.editor.add([Edit::delete(if is_trailing {
                all[index - 1].end..range.end
            } else {
                range.start..all[index + 1].start
            })]);
        }
    }
}

/// The positional ones, and then the named ones as the test had them, each new one after the one that it follows in
/// the declaration. Where the test has mixed both kinds and the positional ones keep their order, so do all.
fn in_written_order(items: Vec<Item<'_>>) -> Vec<Item<'_>> {
    let start = |item: &Item<'_>| item.source.map(|node| node.range().start);
    let positional = items.iter().filter(|item| !item.parameter.is_named);
    let keeps_kind = |item: &Item<'_>| {
        item.source
            .is_none_or(|node| node.is(Kind::NamedArgument) == item.parameter.is_named)
    };
    let keeps_order = positional.filter_map(start).is_sorted() && items.iter().all(keeps_kind);
    let mut previous = 0;
    let ranked = items.into_iter().map(|item| {
        previous = start(&item).unwrap_or(previous);
        let is_placed_by_text = keeps_order || item.parameter.is_named;
        (
            (
                !keeps_order && item.parameter.is_named,
                is_placed_by_text.then_some(previous),
            ),
            item,
        )
    });
    ranked
        .sorted_by_key(|(rank, _)| *rank)
        .map(|(_, item)| item)
        .collect()
}
