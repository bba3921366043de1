//! The Dart library that instrumented tests call.

use itertools::Itertools;
use serde_json::json;

use super::{object, swaps::Swaps};
use crate::{
    patch::{Edit, Patch},
    path::RelPath,
    probe::encoder::{WIDGETS_IMPORT, classes_around, encoder},
    project::Codebase,
    repair::edit::Draft,
    semantic::{library::FLUTTER_TEST, value::quoted},
    syntax::{Declaration, Kind, Node, Source},
};

pub const FILE: &str = "test/support/testmend_record.dart";
const CONSTANTS_FILE: &str = "testmend_constants.dart";

/// The library for one package.
pub struct Library<'l, 'a> {
    pub code: &'a Codebase,
    pub path: &'l RelPath,
    pub framework: &'static str,
    /// The test code that calls it.
    pub files: &'l [&'a Source],
    pub swaps: &'l Swaps<'a>,
    /// The names of the tests whose comparisons pass.
    pub tests: &'l [&'a str],
    /// Where it writes.
    pub folder: &'l str,
}

impl<'a> Library<'_, 'a> {
    pub fn patch(&self) -> Patch {
        let [imports, finders] = match self.framework {
            FLUTTER_TEST => [WIDGETS_IMPORT, include_str!("dart/finders.dart")],
            _ => ["", "\nT _asWritten<T>(T Function() body) => body();\n"],
        };
        let Swaps {
            texts,
            types,
            methods,
            constants,
            ..
        } = self.swaps;
        let settings = json!({ "folder": self.folder, "tests": self.tests, "texts": texts, "types": types, "methods": methods, "constants": constants });
        let recorder = include_str!("dart/recorder.dart")
            .replacen("TEST_LIBRARY", &quoted(self.framework), 1)
            .replacen("WIDGET_IMPORTS", imports, 1)
            .replacen("SETTINGS", &quoted(&settings.to_string()), 1);
        let encoder = encoder(self.framework, self.fields());
        let parts = [
            &recorder,
            include_str!("dart/compare.dart"),
            include_str!("dart/mocks.dart"),
            finders,
            &encoder,
        ];
        Patch::creating(self.path.clone(), parts.concat()).then(&self.constants())
    }

    /// What can be read of the objects of each class.
    fn fields(&self) -> Vec<(&'a str, Vec<&'a str>)> {
        let of_classes = |classes: Vec<Declaration<'a>>| {
            let real = classes
                .into_iter()
                .filter(|class| !self.code.is_mock(*class));
            real.flat_map(|class| object::readable_fields(self.code, class))
                .unique()
                .collect()
        };
        let classes = classes_around(self.code, self.files).into_iter();
        let own = classes.map(|(name, classes)| (name, of_classes(classes)));
        let records = self
            .files
            .iter()
            .flat_map(|file| file.nodes())
            .filter(|node| node.is(Kind::Record));
        let labels = records
            .flat_map(Node::identifiers)
            .filter(|name| name.is_label())
            .map(Node::text);
        let of_records = ["$1", "$2", "$3", "$4", "$5", "$6"]
            .into_iter()
            .chain(labels)
            .unique()
            .collect();
        own.chain(object::foreign_fields())
            .chain([("Record", of_records)])
            .unique_by(|(class, _)| *class)
            .collect()
    }

    /// A library of its own evaluates the constants that the change mentions, so that its imports clash with nothing.
    fn constants(&self) -> Patch {
        let path = self.path.parent().child(CONSTANTS_FILE);
        let empty = Patch::creating(
            path.clone(),
            "final constants = <String, Object? Function()>{\n};\n",
        );
        let code = self.code.with(&empty);
        let Some(root) = code.source(&path).and_then(Source::root) else {
            return empty;
        };
        // An old constant may be gone, unless a test still uses it.
        let is_old = |node: &Node<'_>| {
            node.is(Kind::Access)
                && self
                    .swaps
                    .constants
                    .iter()
                    .any(|swap| swap.0 == node.text())
        };
        let old = self
            .files
            .iter()
            .flat_map(|file| file.nodes())
            .filter(is_old);
        let in_reach = code
            .closure(self.files.iter().map(|file| file.path().clone()))
            .files;
        let is_in_reach = |new: &Node<'_>| in_reach.contains(new.path());
        let new = self.swaps.new_constants.iter().copied().filter(is_in_reach);
        let mut draft = Draft::new(&code, &path);
        let mut entries = String::new();
        for constant in new.chain(old).unique_by(|constant| constant.text()) {
            let value = draft.writer(root).copy(constant);
            entries.extend(
                value.map(|value| format!("  {}: () => {value},\n", quoted(constant.text()))),
            );
        }
        draft.edit(
            root,
            [Edit::insert(
                root.text().rfind('}').unwrap_or_default(),
                entries,
            )],
        );
        empty.then(&draft.finish())
    }
}
