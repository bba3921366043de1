use crate::{
    diagnose::explain::Situation,
    repair::{
        Proposal, Rule,
        edit::{
            Draft,
            statement::{after, before},
        },
        runtime::script::Script,
    },
    wiring::{FLUTTER_TEST, MATERIAL},
};

pub const RULE: Rule = Rule {
    name: "network-image",
    about: "Keeps network images loading, so that the test binding's refusal does not fail them. Other requests are \
            still refused.",
    propose: |situation| propose(situation).into_iter().collect(),
};

const SLOT: &str = "debugNetworkImageHttpClientProvider";
const CLIENT: &str = "PendingImageClient";

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let Situation { code, cause, .. } = situation;
    if !cause.says("HTTP request failed, statusCode: 400")
        || !cause
            .exception()
            .preamble
            .contains("NetworkImageLoadException")
    {
        return None;
    }
    let mut draft = Draft::new(code, &cause.first().test.suite);
    for script in Script::all(situation) {
        let statements = script.statements();
        let (first, last) = statements
            .first()
            .zip(statements.last())
            .filter(|(first, _)| first.identifiers().all(|name| name.text() != SLOT))?;
        let writer = draft.writer(*first);
        let [client, request] =
            ["HttpClient", "HttpClientRequest"].map(|name| writer.name(name, "dart:io"));
        let (fake, completer) = (
            writer.name("Fake", FLUTTER_TEST),
            writer.name("Completer", "dart:async"),
        );
        let class = format!(
            "class {CLIENT} extends {fake} implements {client} {{\n  @override\n  Future<{request}> getUrl(Uri url) =>\n      \
             {completer}<{request}>().future;\n}}"
        );
        let (class, slot) = (writer.class(CLIENT, class), writer.name(SLOT, MATERIAL));
        // Flutter checks that it is unset before any `tearDown` runs.
        draft.edit(
            *first,
            [
                before(*first, &[format!("{slot} = {class}.new;")]),
                after(*last, &[format!("{slot} = null;")]),
            ],
        );
    }
    Some(Proposal {
        diagnosis: "The widget shows a network image, and the test binding answers every request with status 400."
            .to_owned(),
        summary: "Keep network images loading".to_owned(),
        patch: draft.finish(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::runtime::testing::*;

    #[test]
    fn stands_in_for_images_only() {
        let mut sample = widget_test(
            "",
            "await t.pumpWidget(Tile());\n    expect(a, b);",
            "HTTP request failed, statusCode: 400, https://a.test/",
        );
        sample.is_left_alone_by(&RULE);
        sample.cause.failures[0].exception.preamble =
            "The following NetworkImageLoadException was thrown".to_owned();
        assert_eq!(sample.repair(&RULE).matches(SLOT).count(), 2);
    }
}
