use itertools::Itertools;

use super::{Lack, missing_provider::need};
use crate::{
    diagnose::explain::Situation,
    repair::{Proposal, Rule, edit::wrap::type_argument, runtime::script::Script},
    syntax::Call,
    wiring::{Need, Writer, provider},
};

pub const RULE: Rule = Rule {
    name: "untyped-provider",
    about: "Gives a provider of a mock or a subclass the type argument under which the widget looks it up.",
    propose: |situation| propose(situation).into_iter().collect(),
};

/// The providers whose value would do, but which hand it out under another type.
pub fn mistyped<'a>(lack: &Lack<'a>) -> Vec<Call<'a>> {
    let (Need::Provided(wanted), code) = (&lack.need, lack.situation.code) else {
        return Vec::new();
    };
    let would_do = |call: &Call<'a>| {
        let writer = Writer::new(code, call.node().source());
        provider::provided_type(code, *call)
            .is_some_and(|given| !given.is_like(wanted) && writer.is_a(&given, wanted))
    };
    // A provider may reach the tree by a way that cannot be followed, such as a record or a spread list.
    let made = Script::all(lack.situation)
        .into_iter()
        .flat_map(|script| script.steps())
        .map(|step| step.call);
    lack.trees
        .iter()
        .flat_map(|tree| tree.calls())
        .chain(made)
        .flat_map(provider::all_in)
        .filter(would_do)
        .unique_by(|call| call.node())
        .collect()
}

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let lack = Lack::of(situation, need(situation.cause)?)?;
    let Need::Provided(wanted) = &lack.need else {
        return None;
    };
    let (providers, mut draft) = (mistyped(&lack), lack.draft());
    for call in &providers {
        let type_ = draft.writer(call.node()).type_(wanted)?;
        let class = if call.name() == "value" {
            call.receiver()
        } else {
            call.name_node()
        };
        draft.edit(call.node(), [type_argument(*call, class?, &type_)]);
    }
    let given = provider::provided_type(situation.code, *providers.first()?)?;
    Some(Proposal {
        diagnosis: format!(
            "The test provides its object under the type {given}, and the widget looks for {wanted}."
        ),
        summary: format!("Provide the object under the type {wanted}"),
        patch: draft.finish(),
    })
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
