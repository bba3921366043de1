//! Finders that cannot match what the app rightly builds.

use super::{Situation, Topic, evidence::captured};
use crate::syntax::{Call, Source};

pub const CANNOT_MATCH: Topic = Topic {
    kind: "finder-cannot-match",
    is_patchable: false,
    find: |situation| icon_button(situation).or_else(|| rich_text(situation)),
    next_step: "Change the finder: `find.bySubtype` for a button, `findRichText: true` for text. testmend does not edit finders.",
};

fn calls(situation: Situation<'_>) -> impl Iterator<Item = Call<'_>> {
    let files = situation.imported_files();
    files.into_iter().flat_map(Source::calls)
}

fn icon_button(situation: Situation<'_>) -> Option<String> {
    let message = situation.cause.message();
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
    let own = situation.own_nodes();
    let is_asked_for = own.iter().any(|node| node.has_name("findRichText"));
    let spells_it = |call: &Call<'_>| {
        let spans = call.node().calls().filter(|span| span.name() == "TextSpan");
        String::from_iter(spans.filter_map(|span| span.named("text")?.string_value())) == text
    };
    let built = calls(situation)
        .filter(|call| call.name() == "RichText" && !is_asked_for)
        .find(spells_it)?;
    Some(format!(
        "\"{text}\" is in the RichText at {}, and `find.text` does not look into those.",
        built.node().location()
    ))
}
