//! The renames that a change to the code shows.

use std::{collections::HashMap, sync::Arc};

use itertools::Itertools;

use crate::{
    patch::{Change, Patch},
    path::RelPath,
    project::History,
    syntax::{Declaration, Node, Source},
};

/// How much of a declaration's spelling must survive for it to count as the same one.
const MIN_LIKENESS: f32 = 0.6;

/// A declared name, and the other words of its declaration.
struct Entry<'a> {
    name: &'a str,
    shape: Vec<&'a str>,
}

impl History {
    /// What a type, member, function or parameter called `old` was lately renamed to.
    pub fn new_names(&self, old: &str) -> Vec<String> {
        let names = self.patches().flat_map(|patch| new_names(patch, old));
        names.unique().collect()
    }
}

/// What `patch` renames `old` to.
pub fn new_names(patch: &Patch, old: &str) -> Vec<String> {
    let source =
        |path: &RelPath, text: &Option<Arc<str>>| Some(Source::new(path.clone(), text.clone()?));
    let count = |text: &Option<Arc<str>>| {
        let text = text.as_deref().filter(|text| text.contains(old));
        let is_mark = |c: char| !c.is_alphanumeric() && c != '_';
        let words = text.unwrap_or_default().split(is_mark);
        words.filter(|word| *word == old).count()
    };
    let loses_name = |(_, change): &(_, &Change)| count(&change.after) < count(&change.before);
    let in_file = |(path, change): (&RelPath, &Change)| {
        // A class is often renamed together with its file.
        let may_replace = |(_, new): &(_, &Change)| new.before.is_none() && change.after.is_none();
        let files = patch.changes().filter(may_replace).chain([(path, change)]);
        let after = Vec::from_iter(files.filter_map(|(path, new)| source(path, &new.after)));
        Some(successors(&source(path, &change.before)?, &after, old))
    };
    let losing = patch.changes().filter(loses_name);
    losing.filter_map(in_file).flatten().unique().collect()
}

/// In each scope that lost `old`, the new name whose declaration is most like it.
fn successors(before: &Source, after: &[Source], old: &str) -> Vec<String> {
    let after = scopes(after);
    let successor = |(scope, was): (String, Vec<Entry<'_>>)| {
        let is = after.get(&scope)?;
        let (gone, come) = (only_in(&was, is), only_in(is, &was));
        let rank = gone.iter().position(|entry| entry.name == old)?;
        let (shape, differ) = (&gone[rank].shape, similar::TextDiff::configure());
        let likeness = |new: &&Entry<'_>| differ.diff_slices(shape, &new.shape).ratio();
        let rated = come.iter().map(likeness).enumerate();
        let alike = rated.filter(|(_, likeness)| *likeness >= MIN_LIKENESS);
        let best = alike.max_set_by(|a, b| a.1.total_cmp(&b.1));
        // Declarations that look alike, as fields of one type do, are told apart by their order.
        let has_twin = gone.iter().filter(|other| other.shape == *shape).count() > 1;
        let is_clear = |index: usize| {
            best.len() == 1 && !has_twin || gone.len() == come.len() && index == rank
        };
        let (index, _) = best.iter().find(|(index, _)| is_clear(*index))?;
        Some(come[*index].name.to_owned())
    };
    let before = scopes(std::slice::from_ref(before));
    before.into_iter().filter_map(successor).sorted().collect()
}

fn only_in<'e, 'a>(these: &'e [Entry<'a>], those: &[Entry<'_>]) -> Vec<&'e Entry<'a>> {
    let is_own = |entry: &&Entry<'_>| those.iter().all(|other| other.name != entry.name);
    let own = these.iter().filter(is_own);
    // A getter and its setter are one name.
    own.unique_by(|entry| entry.name).collect()
}

/// The top level, each type and each parameter list, with the names in it.
fn scopes(files: &[Source]) -> HashMap<String, Vec<Entry<'_>>> {
    let mut scopes: HashMap<String, Vec<Entry<'_>>> = HashMap::new();
    let mut add = |scope: &str, node, name| {
        let words = Node::tokens(node).map(Node::text);
        let shape = Vec::from_iter(words.map(|word| if word == name { "" } else { word }));
        let entries = scopes.entry(scope.to_owned()).or_default();
        entries.push(Entry { name, shape });
    };
    for found in files.iter().flat_map(Source::declarations) {
        let parameter_list = found.qualified_name() + "()";
        for parameter in found.parameters() {
            add(&parameter_list, parameter.node, parameter.name);
        }
        let owner = found.owner().map_or("", Declaration::name);
        add(owner, found.node(), found.name());
    }
    scopes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::path;

    fn change(before: Option<&str>, after: Option<&str>) -> Change {
        Change {
            before: before.map(Into::into),
            after: after.map(Into::into),
        }
    }

    fn renamed(before: &str, after: &str) -> String {
        new_names(
            &[(path("lib/a.dart"), change(Some(before), Some(after)))]
                .into_iter()
                .collect(),
            "old",
        )
        .join(" ")
    }

    #[test]
    fn finds_members_parameters_and_twins_in_their_order() {
        for (before, after) in [
            (
                "class A { int old() => a + 1; }",
                "class A { void other() {} int older() => a + 2; }",
            ),
            (
                "void f({int? old, bool? b}) {}",
                "void f({bool? b, int? older}) {}",
            ),
            (
                "class A { final int a; final int old; }",
                "class A { final int b; final int older; }",
            ),
            ("enum A { a, old }", "enum A { a, older }"),
        ] {
            assert_eq!(renamed(before, after), "older", "{before}");
        }
    }

    #[test]
    fn a_replacement_or_a_doubt_is_no_rename() {
        assert_eq!(
            renamed("int old() => a + 1;", "void clear(List b) { b.clear(); }"),
            ""
        );
        assert_eq!(
            renamed("class A { int? old; }", "class A { int? a; int? b; }"),
            ""
        );
        assert_eq!(
            renamed(
                "class A { int? old; } class B {}",
                "class A {} class B { int? b; }"
            ),
            ""
        );
    }

    #[test]
    fn follows_a_class_into_its_renamed_file() {
        let patch = [
            (
                path("lib/cart.dart"),
                change(Some("class Cart { Cart(); int size = 0; }"), None),
            ),
            (
                path("lib/basket.dart"),
                change(None, Some("class Basket { Basket(); int size = 0; }")),
            ),
        ];
        assert_eq!(new_names(&patch.into_iter().collect(), "Cart"), ["Basket"]);
    }
}
