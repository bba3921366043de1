//! The nodes that a patch adds and removes. Code that is only moved or laid out anew is neither.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    ops::Range,
};

use itertools::Itertools;

use super::readable_root;

use crate::{
    patch::hunks,
    syntax::{Kind, Node, Source},
};

/// A node counts as changed if anything inside it is, so a new literal brings its statement and function along.
pub struct Delta<'a> {
    added: Vec<Node<'a>>,
    removed: Vec<Node<'a>>,
    changed: HashSet<Node<'a>>,
}

impl<'a> Delta<'a> {
    pub fn between(
        files: impl IntoIterator<Item = (Option<&'a Source>, Option<&'a Source>)>,
    ) -> Self {
        let (mut old_nodes, mut new_nodes) = (Vec::new(), Vec::new());
        for (old, new) in files {
            let [before, after] = [old, new].map(|side| side.map_or("", |source| source.text()));
            let (old_lines, new_lines): (Vec<_>, Vec<_>) = hunks(before, after)
                .into_iter()
                .map(|hunk| (hunk.before, hunk.after))
                .unzip();
            old_nodes.extend(on_lines(old, &old_lines));
            new_nodes.extend(on_lines(new, &new_lines));
        }
        let (added, removed) = (
            surplus(&new_nodes, &old_nodes),
            surplus(&old_nodes, &new_nodes),
        );
        Self {
            changed: added.iter().chain(&removed).copied().collect(),
            added,
            removed,
        }
    }

    pub fn added(&self) -> impl Iterator<Item = Node<'a>> {
        self.added.iter().copied()
    }

    pub fn removed(&self) -> impl Iterator<Item = Node<'a>> {
        self.removed.iter().copied()
    }

    pub fn added_of(&self, kind: Kind) -> impl Iterator<Item = Node<'a>> {
        self.added().filter(move |node| node.is(kind))
    }

    pub fn removed_of(&self, kind: Kind) -> impl Iterator<Item = Node<'a>> {
        self.removed().filter(move |node| node.is(kind))
    }

    /// Whether a node of either side is among the added or the removed.
    pub fn has(&self, node: Node<'a>) -> bool {
        self.changed.contains(&node)
    }

    /// The same for nodes that differ only in layout and in the style of their quotes.
    pub fn fingerprint(node: Node<'_>) -> u64 {
        let mut hasher = DefaultHasher::new();
        node.kind().hash(&mut hasher);
        match node.kind() {
            Kind::Identifier => node.dotted_name().hash(&mut hasher),
            Kind::String => node.text().replace('"', "'").hash(&mut hasher),
            _ => {
                let is_layout =
                    |byte: &u8| byte.is_ascii_whitespace() || matches!(byte, b',' | b'\'' | b'"');
                hasher.write(
                    &node
                        .text()
                        .bytes()
                        .filter(|byte| !is_layout(byte))
                        .collect_vec(),
                );
            }
        }
        hasher.finish()
    }
}

/// The nodes that hold or border on any of `lines`, which are counted from 0, each with its fingerprint.
fn on_lines<'a>(source: Option<&'a Source>, lines: &[Range<usize>]) -> Vec<(Node<'a>, u64)> {
    // A neighbouring line can give a name another meaning, as `Process` does to `.run`.
    let is_touched = |node: Node<'_>| {
        let next = lines.partition_point(|range| range.end + 1 < node.line());
        lines
            .get(next)
            .is_some_and(|range| range.start <= node.last_line())
    };
    let nodes = source
        .and_then(readable_root)
        .into_iter()
        .flat_map(|root| root.descendants_entering(is_touched));
    let touched =
        nodes.filter(|node| is_touched(*node) && !matches!(node.kind(), Kind::Token | Kind::File));
    touched
        .map(|node| (node, Delta::fingerprint(node)))
        .collect()
}

/// Those of `these` that are left when each of `those` has cancelled one that is spelled like it.
fn surplus<'a>(these: &[(Node<'a>, u64)], those: &[(Node<'a>, u64)]) -> Vec<Node<'a>> {
    let mut unmatched: HashMap<u64, usize> =
        those.iter().map(|(_, fingerprint)| *fingerprint).counts();
    // Of two nodes spelled alike, the one inside the larger unchanged whole is the one that stayed.
    let mut whole: Option<Node<'a>> = None;
    let context = |(node, fingerprint): &&(Node<'a>, u64)| {
        whole = whole
            .filter(|it| it.contains(*node))
            .or(unmatched.contains_key(fingerprint).then_some(*node));
        Reverse(whole.map_or(0, |it| it.range().len()))
    };
    let by_context = these.iter().sorted_by_cached_key(context);
    let mut cancels = |fingerprint| {
        unmatched
            .get_mut(fingerprint)
            .filter(|it| **it > 0)
            .map(|it| *it -= 1)
            .is_some()
    };
    let kept: HashSet<Node<'a>> = by_context
        .filter(|(_, it)| cancels(it))
        .map(|(node, _)| *node)
        .collect();
    these
        .iter()
        .map(|(node, _)| *node)
        .filter(|node| !kept.contains(node))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::dart;

    #[test]
    fn moved_and_reformatted_code_is_not_new() {
        let old = dart("a() => f('x', 1);\nb() => 2;\n\n\n\nc() {}\n");
        let new = dart("b() => 3;\n\n\n\nc() {}\na() => f(\n  \"x\",\n  1,\n);\n");
        let delta = Delta::between([(Some(&old), Some(&new))]);
        assert_eq!(
            delta.added().map(Node::text).collect_vec(),
            ["b() => 3;", "=> 3;", "3"]
        );
        assert_eq!(
            delta.removed_of(Kind::Number).map(Node::text).collect_vec(),
            ["2"]
        );
    }
}
