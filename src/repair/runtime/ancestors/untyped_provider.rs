use super::{lack::Lack, missing_provider::need, supply::mistyped};
use crate::{
    diagnose::explain::Situation,
    repair::{
        Proposal, Rule,
        edit::{Draft, wrap::type_argument},
    },
    wiring::{Need, provider},
};

pub const RULE: Rule = Rule {
    name: "untyped-provider",
    about: "Gives a provider of a mock or a subclass the type argument under which the widget looks it up.",
    propose: |situation| propose(situation).into_iter().collect(),
};

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let lack = Lack::of(situation, need(situation.cause)?)?;
    let Need::Provided(wanted) = &lack.need else {
        return None;
    };
    let (providers, mut draft) = (mistyped(&lack), Draft::of(situation));
    for call in &providers {
        let type_ = draft.writer(call.node()).type_(wanted)?;
        let class = match call.name() {
            "value" => call.receiver(),
            _ => call.name_node(),
        };
        draft.edit(call.node(), [type_argument(*call, class?, &type_)]);
    }
    let given = provider::provided_type(situation.code, *providers.first()?)?;
    let diagnosis = format!(
        "The test provides its object under the type {given}, and the widget looks for {wanted}."
    );
    let summary = format!("Provide the object under the type {wanted}");
    Some(Proposal::new(diagnosis, summary, draft.finish()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    #[test]
    fn names_the_type_that_the_widget_looks_for() {
        assert_eq!(
            Sample::recorded("flutter-mock-bloc-untyped").repair(&RULE),
            "-        home: BlocProvider.value(\n+        home: BlocProvider<UploadBloc>.value(\n"
        );
        Sample::recorded("flutter-provider-missing").is_left_alone_by(&RULE);
    }

    #[test]
    fn finds_a_provider_that_is_made_outside_the_tree() {
        let helpers = "class FakeCart extends Fake implements Cart {}\nproviders() => [Provider.value(value: FakeCart())];";
        let body = "await t.pumpWidget(MultiProvider(providers: [...providers()], child: Tile()));";
        let sample = widget_test(
            helpers,
            body,
            "Could not find the correct Provider<Cart> above",
        );
        let sample = sample.with(
            "lib/tile.dart",
            "class Cart {}\nclass Tile extends StatelessWidget {}",
        );
        assert!(
            sample
                .repair(&RULE)
                .contains("[Provider<Cart>.value(value: FakeCart())]")
        );
    }
}
