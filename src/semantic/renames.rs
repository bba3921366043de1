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
        self.patches()
            .flat_map(|patch| new_names(patch, old))
            .unique()
            .collect()
    }
}

/// What `patch` renames `old` to.
pub fn new_names(patch: &Patch, old: &str) -> Vec<String> {
    let source =
        |path: &RelPath, text: &Option<Arc<str>>| Some(Source::new(path.clone(), text.clone()?));
    let loses_it = |change: &Change| {
        let count = |text: &Option<Arc<str>>| {
            text.iter()
                .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'))
                .filter(|word| *word == old)
                .count()
        };
        change
            .before
            .as_ref()
            .is_some_and(|text| text.contains(old))
            && count(&change.after) < count(&change.before)
    };
    let in_file = |(path, change): (&RelPath, &Change)| {
        // A class is often renamed together with its file.
        let created = patch
            .changes()
            .filter(|(_, other)| other.before.is_none() && change.after.is_none());
        let heirs = created
            .chain([(path, change)])
            .filter_map(|(path, change)| source(path, &change.after))
            .collect_vec();
        Some(successors(&source(path, &change.before)?, &heirs, old))
    };
    patch
        .changes()
        .filter(|(_, change)| loses_it(change))
        .filter_map(in_file)
        .flatten()
        .unique()
        .collect()
}

/// In each scope that lost `old`, the new name whose declaration is most like it.
fn successors(before: &Source, heirs: &[Source], old: &str) -> Vec<String> {
    let after = scopes(heirs);
    let successor = |(scope, was): (String, Vec<Entry<'_>>)| {
        let is = after.get(&scope)?;
        let (gone, come) = (only_in(&was, is), only_in(is, &was));
        let rank = gone.iter().position(|entry| entry.name == old)?;
        let likeness = |new: &Entry<'_>| {
            similar::TextDiff::configure()
                .diff_slices(&gone[rank].shape, &new.shape)
                .ratio()
        };
        let rated = come
            .iter()
            .enumerate()
            .map(|(index, new)| (index, likeness(new)));
        let best = rated
            .filter(|(_, likeness)| *likeness >= MIN_LIKENESS)
            .max_set_by(|a, b| a.1.total_cmp(&b.1));
        // Declarations that look alike, as fields of one type do, are told apart by their order.
        let is_clear = |index: usize| {
            let has_twin = gone
                .iter()
                .filter(|other| other.shape == gone[rank].shape)
                .count()
                > 1;
            best.len() == 1 && !has_twin || gone.len() == come.len() && index == rank
        };
        best.iter()
            .find(|(index, _)| is_clear(*index))
            .map(|(index, _)| come[*index].name.to_owned())
    };
    scopes(std::slice::from_ref(before))
        .into_iter()
        .filter_map(successor)
        .sorted()
        .collect()
}

fn only_in<'e, 'a>(these: &'e [Entry<'a>], those: &[Entry<'_>]) -> Vec<&'e Entry<'a>> {
    let own = these
        .iter()
        .filter(|entry| those.iter().all(|other| other.name != entry.name));
    // A getter and its setter are one name.
    own.unique_by(|entry| entry.name).collect()
}

/// The top level, each type and each parameter list, with the names in it.
fn scopes(files: &[Source]) -> HashMap<String, Vec<Entry<'_>>> {
    fn entry<'a>(node: Node<'a>, name: &'a str) -> Entry<'a> {
        Entry {
            name,
            shape: node
                .tokens()
                .map(Node::text)
                .map(|word| if word == name { "" } else { word })
                .collect(),
        }
    }
    let entries = files
        .iter()
        .flat_map(Source::declarations)
        .flat_map(|found| {
            let own = (
                found.owner().map_or("", Declaration::name).to_owned(),
                entry(found.node(), found.name()),
            );
            let parameters = found.parameters().into_iter();
            parameters
                .map(move |parameter| {
                    (
                        found.qualified_name() + "()",
                        entry(parameter.node, parameter.name),
                    )
                })
                .chain([own])
        });
    entries.into_group_map()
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
