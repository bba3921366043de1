use itertools::Itertools;

use super::{
    lack::{Lack, null_lookup, places_at},
    missing_app::app_class,
};
use crate::{
    diagnose::explain::Situation,
    patch::Patch,
    repair::{
        Proposal, Rule,
        edit::{
            Draft,
            wrap::{add_arguments, constant_around, insert_item, make_variable, wrap},
        },
        runtime::script::{Script, Tree},
    },
    syntax::{Call, Kind},
    wiring::{Delegates, Need, Wrapper},
};

pub const RULE: Rule = Rule {
    name: "missing-localizations",
    about: "Gives the test's app widget the localisation delegates and locales that the app has.",
    propose,
};

pub fn need(situation: Situation<'_>) -> Option<Need> {
    let cause = situation.cause;
    let lacks_flutters = [
        "No MaterialLocalizations found",
        "No CupertinoLocalizations found",
        "is not supported by all of its",
    ];
    let has_app = |script| Tree::all(&script).iter().any(|tree| tree.app().is_some());
    if cause.says_any(&lacks_flutters) && Script::first(situation).is_some_and(has_app) {
        return Some(Need::Localizations("GlobalMaterialLocalizations".into()));
    }
    null_lookup(situation).filter(|need| matches!(need, Need::Localizations(_)))
}

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let Some(lack) = need(situation).and_then(|need| Lack::of(situation, need)) else {
        return Vec::new();
    };
    let Need::Localizations(class) = &lack.need else {
        return Vec::new();
    };
    // The one delegate is enough in English. Any other language takes Flutter's delegates and the locales as well.
    let mut apps = lack.trees.iter().filter_map(Tree::app);
    let chooses_language = apps.any(|app| app.named("locale").is_some());
    let patches = [chooses_language, !chooses_language].map(|in_full| patch(&lack, class, in_full));
    let summary = format!("Give the test's app the delegate of {class}");
    let described = |patch| lack.described(&summary, patch);
    patches
        .into_iter()
        .flatten()
        .dedup()
        .map(described)
        .collect()
}

fn patch(lack: &Lack<'_>, class: &str, in_full: bool) -> Option<Patch> {
    let mut draft = Draft::of(lack.situation);
    for tree in lack.trees.iter().filter(|tree| !tree.subject_is_app()) {
        let app = tree.app();
        let root = || places_at(tree, tree.below_scopes()).first().copied();
        let place = app.map(Call::node).or_else(root)?;
        let listed = app.and_then(|app| app.named("localizationsDelegates"));
        let delegates = Delegates::of(draft.writer(place), class, in_full && listed.is_none())?;
        let (list, locales, is_const) = (delegates.list, delegates.locales, delegates.is_const);
        let is_in_constant =
            app.is_some_and(|app| constant_around(listed.unwrap_or(app.argument_list())).is_some());
        let is_literal = |value: &str| value.starts_with('[') && is_const && !is_in_constant;
        let argument = |label: &str, value: String| {
            let keyword = if is_literal(&value) { "const " } else { "" };
            format!("{label}: {keyword}{value}")
        };
        let locales =
            locales.filter(|_| app.is_none_or(|app| app.named("supportedLocales").is_none()));
        let mut arguments =
            Vec::from_iter(locales.map(|locales| argument("supportedLocales", locales)));

        let mut edits = Vec::new();
        match listed {
            Some(own) if own.is(Kind::List) => {
                let only = list
                    .strip_prefix('[')
                    .and_then(|rest| rest.strip_suffix(']'));
                let item = only.map_or(format!("...{list}"), str::to_owned);
                edits.push(insert_item(own, None, &item));
            }
            Some(_) => return None,
            None => arguments.insert(0, argument("localizationsDelegates", list)),
        }
        if let Some(app) = app {
            edits.extend(add_arguments(app, &arguments));
            if !is_const {
                edits.extend(make_variable(app.argument_list()));
            }
        } else {
            let mut wrapper = Wrapper::app(draft.writer(place), app_class(lack.situation));
            (wrapper.arguments, wrapper.is_const) = (arguments, false);
            edits = wrap(place, &[wrapper]);
        }
        draft.edit(place, edits);
    }
    Some(draft.finish())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    const LIB: &str =
        "class Tile extends StatelessWidget { build(context) => Text(context.l10n.hi); }
        extension on BuildContext { Words get l10n => Words.of(this)!; }
        class Words {
          static Words? of(context) => Localizations.of<Words>(context, Words);
          static const delegate = _Delegate();
          static const localizationsDelegates = [delegate];
          static const supportedLocales = [Locale('en')];
        }";

    fn pumping(tree: &str) -> Sample {
        let sample = widget_test(
            "",
            &format!("await t.pumpWidget({tree});"),
            "Null check operator used on a null value",
        );
        sample.with("lib/tile.dart", LIB).at("!; }")
    }

    #[test]
    fn passes_the_delegate() {
        let repair = Sample::recorded("flutter-localizations-delegate").repair(&RULE);
        assert!(
            repair.contains("+        localizationsDelegates: [GuideStrings.delegate],\n"),
            "{repair}"
        );
    }

    #[test]
    fn prefers_the_generated_lists() {
        for tree in ["MaterialApp(home: Tile())", "Tile()"] {
            let repair = pumping(tree).repair(&RULE);
            assert!(
                repair.contains("Words.localizationsDelegates,")
                    && repair.contains("Words.supportedLocales,"),
                "{repair}"
            );
        }
    }

    #[test]
    fn an_app_that_lacks_the_delegate_has_the_fault() {
        let main = "import 'tile.dart'; void main() => runApp(MaterialApp(home: Tile()));";
        pumping("MaterialApp(home: Tile())")
            .with("lib/main.dart", main)
            .is_left_alone_by(&RULE);
    }
}
