//! Lists, sets and maps, and the editing of anything whose parts are separated by commas.

use std::ops::Range;

use itertools::Itertools;

use super::{Changes, Rewriter, fitted};
use crate::{
    patch::Edit,
    probe::Value,
    syntax::{Field, Kind, Node},
    update::record::{
        observation::{Difference, Item, Parts},
        shape::plain_elements,
        trace::Traced,
    },
};

/// One of the parts that a list should have.
pub enum Slot {
    /// The index of one that it has. These must come in order.
    Kept(usize),
    New(String),
}

impl<'a> Rewriter<'_, 'a> {
    /// Whether `difference` is about the very elements that `literal` spells out.
    pub(super) fn has_items(&self, literal: Node<'a>, difference: &Difference) -> bool {
        let count = match &difference.old {
            Value::List(all) | Value::Set(all) => all.len(),
            Value::Map(all) => all.len(),
            _ => return false,
        };
        matches!(difference.parts, Some(Parts::Items(_)))
            && plain_elements(literal).is_some_and(|all| all.len() == count)
    }

    pub(super) fn collection(
        &mut self,
        at: &Traced<'a>,
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        let (Some(Parts::Items(items)), Some(elements)) =
            (&difference.parts, plain_elements(at.node))
        else {
            return None;
        };
        let (mut changes, mut slots, mut last_kept) = (Vec::new(), Vec::new(), None);
        for item in items {
            match item.from {
                Some(from) if item.from > last_kept => {
                    changes.extend(self.element(&at.at(*elements.get(from)?), item)?);
                    slots.push(Slot::Kept(from));
                    last_kept = item.from;
                }
                Some(from) if item.difference.is_none() => {
                    slots.push(Slot::New(elements.get(from)?.text().to_owned()))
                }
                _ => {
                    let (text, consequences) =
                        self.new_element(at, &elements, item, &difference.old)?;
                    slots.push(Slot::New(text));
                    changes.extend(consequences);
                }
            }
        }
        changes.extend(self.rearrange(at.node, at.node, &elements, &slots)?);
        Some(changes)
    }

    fn element(&mut self, at: &Traced<'a>, item: &Item) -> Option<Changes<'a>> {
        let Some(entry) = at.node.if_kind(Kind::MapEntry) else {
            return self.part(at, item.difference.as_ref());
        };
        let mut changes =
            self.part(&at.at(entry.field(Field::Value)?), item.difference.as_ref())?;
        if let Some(key) = &item.key {
            let key = self.speller(entry).expression(key)?;
            changes.extend(self.replace(entry.field(Field::Key)?, key.code)?);
        }
        Some(changes)
    }

    fn new_element(
        &mut self,
        at: &Traced<'a>,
        elements: &[Node<'a>],
        item: &Item,
        old: &Value,
    ) -> Option<(String, Changes<'a>)> {
        if let Some(matcher) = self.matcher_among(at, elements, &item.value) {
            return Some((matcher, Vec::new()));
        }
        self.vet(old, &item.value)?;
        let mut speller = self.speller(at.node);
        let expression = match &item.key {
            Some(key) => speller.entry(key, &item.value)?,
            None => speller.expression(&item.value)?,
        };
        let neighbour = elements.iter().find(|element| element.is(Kind::Call));
        Some(fitted(&expression, at.node, neighbour.copied()))
    }

    /// Gives the `brackets` of `owner` the `slots` in place of their `parts`.
    pub(super) fn rearrange(
        &mut self,
        owner: Node<'a>,
        brackets: Node<'a>,
        parts: &[Node<'a>],
        slots: &[Slot],
    ) -> Option<Changes<'a>> {
        let edits = edits_for(brackets, parts, slots);
        if edits.is_empty() {
            self.kept.push(owner);
            return Some(Vec::new());
        }
        self.edit(owner, edits)
    }
}

pub fn edits_for(brackets: Node<'_>, parts: &[Node<'_>], slots: &[Slot]) -> Vec<Edit> {
    let (mut edits, mut next, mut new) = (Vec::new(), 0, Vec::new());
    for slot in slots.iter().chain([&Slot::Kept(parts.len())]) {
        match slot {
            Slot::New(text) => new.push(text.as_str()),
            Slot::Kept(index) => {
                let replaced = parts[next..*index].iter().zip(&new);
                edits.extend(replaced.map(|(part, text)| Edit::replace(part.range(), *text)));
                let count = new.len().min(index - next);
                edits.extend(insertion(brackets, parts, next + count, &new[count..]));
                edits.extend(removal(brackets, parts, next + count..*index));
                (next, new) = (index + 1, Vec::new());
            }
        }
    }
    edits
}

/// Puts `texts` before the part at `index`.
fn insertion(brackets: Node<'_>, parts: &[Node<'_>], index: usize, texts: &[&str]) -> Option<Edit> {
    let each = |spell: &dyn Fn(&str) -> String| texts.iter().map(|text| spell(text)).join("");
    let edit = match (parts[..index].last(), parts.first()) {
        (Some(previous), _) => match own_lines(*previous) {
            Some(lines) => Edit::insert(
                lines.end,
                each(&|text| format!("\n{}{text},", previous.indent())),
            ),
            None => Edit::insert(previous.range().end, each(&|text| format!(", {text}"))),
        },
        (None, Some(first)) => {
            let gap = own_lines(*first).map_or(" ".to_owned(), |_| format!("\n{}", first.indent()));
            Edit::insert(first.range().start, each(&|text| format!("{text},{gap}")))
        }
        (None, None) => Edit::insert(brackets.range().end - 1, texts.join(", ")),
    };
    (!texts.is_empty()).then_some(edit)
}

fn removal(brackets: Node<'_>, parts: &[Node<'_>], gone: Range<usize>) -> Option<Edit> {
    let (first, last) = (parts[gone.clone()].first()?, parts[gone.clone()].last()?);
    let range = match (
        own_lines(*first).zip(own_lines(*last)),
        parts[..gone.start].last(),
        parts.get(gone.end),
    ) {
        (_, None, None) => {
            let opening = brackets
                .all_children()
                .find(|mark| mark.is(Kind::Token) && ["[", "{", "("].contains(&mark.text()));
            opening?.range().end..brackets.range().end - 1
        }
        (Some((first, last)), ..) => first.start..last.end,
        (None, _, Some(next)) => first.range().start..next.range().start,
        (None, Some(previous), None) => previous.range().end..last.range().end,
    };
    Some(Edit::delete(range))
}

/// From the end of the line before `part` to the end of its last, if it shares those only with its comma and a comment.
fn own_lines(part: Node<'_>) -> Option<Range<usize>> {
    let before = part.source().text()[..part.range().start]
        .trim_end_matches([' ', '\t'])
        .strip_suffix('\n')?;
    let rest = part.source().rest_of_line(part.range().end);
    let remark = rest.strip_prefix(',')?.trim();
    (remark.is_empty() || remark.starts_with("//"))
        .then(|| before.trim_end_matches('\r').len()..part.range().end + rest.len())
}
