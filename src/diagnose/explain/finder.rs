//! Finders that cannot match what the app rightly builds.

use super::{Situation, Topic, evidence::captured};
use crate::syntax::{Call, Node};

pub const CANNOT_MATCH: Topic = Topic {
    kind: "finder-cannot-match",
    is_patchable: false,
    find: |situation| icon_button(situation).or_else(|| rich_text(situation)),
    next_step: "Change the finder: `find.bySubtype` for a button, `findRichText: true` for text. testmend does not edit finders.",
};

fn calls(situation: Situation<'_>) -> impl Iterator<Item = Call<'_>> {
    situation
        .imported_files()
        .into_iter()
        .filter_map(|file| file.root())
        .flat_map(Node::calls)
}

fn icon_button(situation: Situation<'_>) -> Option<String> {
    let message = situation.cause.exception().flat_message();
    let button = captured!(
        r#"(?:Found 0|zero) widgets with type "((?:Elevated|Filled|Outlined|Text)Button)""#,
        &message
    )?;
    let (with_icon, plain): (Vec<_>, Vec<_>) = calls(situation)
        .filter(|call| call.class_name() == Some(&button) && call.name() != "styleFrom")
        .partition(|call| matches!(call.name(), "icon" | "tonalIcon"));
    let built = with_icon.first().filter(|_| plain.is_empty())?;
    Some(format!(
        "`{button}.{}` at {} builds a private subtype, and `find.byType({button})` matches only the exact type.",
        built.name(),
        built.node().location()
    ))
}

fn rich_text(situation: Situation<'_>) -> Option<String> {
    let text = situation.unfound_text()?;
    let is_asked_for = situation
        .own_nodes()
        .iter()
        .any(|node| node.text().contains("findRichText"));
    let spells_it = |call: &Call<'_>| {
        let spans = call.node().calls().filter(|span| span.name() == "TextSpan");
        spans
            .filter_map(|span| span.named("text")?.string_value())
            .collect::<String>()
            == text
    };
    let built = calls(situation)
        .filter(|call| call.name() == "RichText" && !is_asked_for)
        .find(spells_it)?;
    Some(format!(
        "\"{text}\" is in the RichText at {}, and `find.text` does not look into those.",
        built.node().location()
    ))
}
