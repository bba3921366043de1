//! What makes a test depend on more than the code that it imports.

use super::{
    effect::{Ability, Effect},
    mention::Mention,
    semantics::{Semantics, outside_table},
};
use crate::{
    project::Codebase,
    syntax::{Node, Source},
};

const SECONDS: [&str; 5] = [
    "second",
    "millisecond",
    "microsecond",
    "millisecondsSinceEpoch",
    "microsecondsSinceEpoch",
];

/// Whether `source` may use the library at `uri` to open a file. This parses nothing, as it is asked of every file.
pub fn may_open_files(code: &Codebase, source: &Source, uri: &str) -> bool {
    let is_used = |ability: &Ability| {
        let mut classes = ability
            .names
            .0
            .split_whitespace()
            .filter_map(|name| name.split('.').next());
        classes.any(|class| {
            code.library_files(source)
                .iter()
                .any(|file| file.mentions(class))
        })
    };
    let mut openers = outside_table(source)
        .iter()
        .filter(|ability| matches!(ability.effect, Effect::OpenFiles | Effect::Process));
    openers
        .any(|ability| ability.comes_with(uri) || (ability.libraries.has(uri) && is_used(ability)))
}

/// Whether `node` can come out differently twice in one minute.
pub fn varies_between_runs<'a>(model: &Semantics<'a>, node: Node<'a>) -> bool {
    let reads_seconds = |mention: &Mention<'_>| {
        let mut around = mention
            .name
            .ancestors()
            .take_while(|outer| *outer == mention.name || outer.is_look_up());
        around.any(|outer| {
            outer
                .last_name()
                .is_some_and(|name| SECONDS.contains(&name.text()))
        })
    };
    model
        .mentions(node)
        .iter()
        .any(|mention| match model.effects(mention).chance {
            Some(Effect::Luck) => true,
            Some(Effect::Clock) => reads_seconds(mention),
            _ => false,
        })
}
