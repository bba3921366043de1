//! What makes a test depend on more than the code that it imports.

use super::{
    effect::{Ability, Effect},
    mention::Mention,
    room::outside_table,
    semantics::Semantics,
};
use crate::{
    project::Codebase,
    syntax::{Node, Source},
    words::Names,
};

const SECONDS: Names =
    Names("second millisecond microsecond millisecondsSinceEpoch microsecondsSinceEpoch");

/// Whether `source` may use the library at `uri` to open a file. This parses nothing, as it is asked of every file.
pub fn may_open_files(code: &Codebase, source: &Source, uri: &str) -> bool {
    let is_mentioned = |dotted: &str| {
        let (class, _) = dotted.split_once('.').unwrap_or((dotted, ""));
        let files = code.library_files(source);
        files.iter().any(|file| file.mentions(class))
    };
    let is_used = |row: &Ability| row.libraries.has(uri) && row.names.iter().any(is_mentioned);
    let opens = |row: &&Ability| matches!(row.effect, Effect::OpenFiles | Effect::Process);
    let mut openers = outside_table(source).iter().filter(opens);
    openers.any(|row| row.comes_with(uri) || is_used(row))
}

/// Whether `node` can come out differently twice in one minute.
pub fn varies_between_runs<'a>(model: &Semantics<'a>, node: Node<'a>) -> bool {
    let reads_seconds = |clock: Node<'_>| {
        let is_reading = |outer: &Node<'_>| *outer == clock || outer.is_look_up();
        let around = clock.ancestors().take_while(is_reading);
        let mut names = around.filter_map(Node::last_name);
        names.any(|name| SECONDS.has(name.text()))
    };
    let varies = |mention: &Mention<'a>| match model.effects(mention).chance {
        Some(Effect::Clock) => reads_seconds(mention.name),
        chance => chance == Some(Effect::Luck),
    };
    model.mentions(node).iter().any(|mention| varies(mention))
}
