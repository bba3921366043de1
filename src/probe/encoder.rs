//! The Dart code that turns a value into the JSON of a [`Value`](super::Value).

use std::collections::HashMap;

use itertools::Itertools;

use crate::{
    project::Codebase,
    semantic::{library::FLUTTER_TEST, value::quoted},
    syntax::{Declaration, DeclarationKind, Node, Source},
    wiring::widget,
};

/// What a library that holds the encoder imports in a Flutter package.
pub const WIDGETS_IMPORT: &str = "import 'package:flutter/widgets.dart' as w;";

/// The encoder for a library that imports `framework`. It reads the `fields` of the objects of each class.
pub fn encoder(framework: &str, fields: Vec<(&str, Vec<&str>)>) -> String {
    let widget_values = match framework {
        FLUTTER_TEST => {
            "if (value is Finder) return {'found': value.evaluate().length};\n  \
             if (value is w.Color) return {'color': (value as dynamic).value};"
        }
        _ => "",
    };
    let row = |(class, fields): (&str, Vec<&str>)| {
        let reader = |field: &str| format!("{}: (it) => it.{field}", quoted(field));
        let readers = fields.into_iter().map(reader).join(", ");
        format!("\n  {}: {{{readers}}},", quoted(class))
    };
    include_str!("dart/encoder.dart")
        .replacen("WIDGET_VALUES", widget_values, 1)
        .replacen("FIELDS", &fields.into_iter().map(row).sorted().join(""), 1)
}

/// The classes that `sources` declare or import, by name and without widgets.
pub fn classes_around<'a>(
    code: &'a Codebase,
    sources: &[&Source],
) -> HashMap<&'a str, Vec<Declaration<'a>>> {
    let libraries = sources.iter().map(|source| code.library_of(source).path());
    let files = code.closure(libraries.cloned()).files;
    let roots = files.iter().filter_map(|path| code.source(path)?.root());
    let classes = roots
        .flat_map(Node::declarations)
        .filter(|found| found.kind() == DeclarationKind::Class && !widget::is_widget(code, *found));
    classes.into_group_map_by(|class| class.name())
}
