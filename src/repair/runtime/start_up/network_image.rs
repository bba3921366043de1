use super::step::filled;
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
};

pub const RULE: Rule = Rule {
    name: "network-image",
    about: "Keeps network images loading, so that the test binding's refusal does not fail them. Other requests are \
            still refused.",
    propose: |situation| propose(situation).into_iter().collect(),
};

const SLOT: &str = "debugNetworkImageHttpClientProvider";
const CLIENT: &str = "PendingImageClient";
const CLIENT_CODE: &str = "class PendingImageClient extends #Fake implements #HttpClient {
  @override
  Future<#HttpClientRequest> getUrl(Uri url) =>
      #Completer<#HttpClientRequest>().future;
}";

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let (cause, mut draft) = (situation.cause, Draft::of(situation));
    let is_image = cause
        .exception()
        .preamble
        .contains("NetworkImageLoadException");
    if !is_image || !cause.says("HTTP request failed, statusCode: 400") {
        return None;
    }
    for script in Script::all(situation) {
        let statements = script.statements();
        let (first, last) = (*statements.first()?, *statements.last()?);
        if first.has_name(SLOT) {
            return None;
        }
        let writer = draft.writer(first);
        let code = filled(writer, CLIENT_CODE);
        let (class, slot) = (writer.class(CLIENT, code), writer.library_name(SLOT));
        draft.edit(
            first,
            [before(
                first,
                &[
                    format!("{slot} = {class}.new;"),
                    format!("addTearDown(() => {slot} = null);"),
                ],
            )],
        );
        // Flutter checks that it is unset before any `tearDown` runs, but only in a test that gets to its end.
        draft.edit(last, [after(last, &[format!("{slot} = null;")])]);
    }
    let diagnosis = "The widget shows a network image, and the test binding answers every request with status 400.";
    let summary = "Keep network images loading";
    Some(Proposal::new(diagnosis, summary, draft.finish()))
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
        assert_eq!(sample.repair(&RULE).matches(SLOT).count(), 3);
    }
}
