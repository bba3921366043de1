//! The test is given an ancestor, and the text of `lib/` does not show that the app has it.

use serde::Deserialize;

use super::{Doubt, Evidence, MARK, Probe};
use crate::{
    diagnose::{TestId, explain::Situation},
    patch::Patch,
    repair::runtime::{
        ancestors,
        script::{Script, Tree},
    },
    semantic::library::Role,
    syntax::{Call, Declaration},
    wiring::{App, Need},
};

const TEST_NAME: &str = "the app starts";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    is_shown: bool,
    /// The types of the widgets above the subject or, if it is not on the first screen, above the navigator.
    above: Vec<String>,
    errors: Vec<String>,
}

pub(super) fn doubt(situation: Situation<'_>) -> Option<Doubt<'_>> {
    let (need, script) = (ancestors::need(situation)?, Script::first(situation)?);
    let app = App::around(situation.code, script.suite.path()).without_benefit_of_doubt();
    let mut subjects = Tree::subjects(&script).into_iter();
    let (subject, site) =
        subjects.find_map(|subject| Some((subject, app.shows_without(subject, &need)?)))?;
    let question = format!(
        "the test now gives {} {need}, but nothing shows that the app does ({}). If it does not, the app fails there too",
        subject.name(),
        site.location()
    );
    let start = app.start_reaching(subject.node().source().path());
    let probe = start.and_then(|start| probe(situation, start, subject, need));
    Some(Doubt { question, probe })
}

fn probe<'a>(
    situation: Situation<'a>,
    start: Call<'a>,
    subject: Declaration<'a>,
    need: Need,
) -> Option<Probe<'a>> {
    let (code, suite) = (situation.code, situation.cause.suite());
    let library = code.library_of(start.node().source());
    let files = code.imported_files(library.path());
    let is_mentioned = |name| files.iter().any(|file| file.mentions(name));
    if !library.declares("main") || Role::Unstoppable.all().any(is_mentioned) {
        return None;
    }
    let text = include_str!("app_start.dart")
        .replace("MARK", MARK)
        .replace("TEST_NAME", TEST_NAME)
        .replace("'SUBJECT'", &format!("r'{}'", subject.name()))
        .replace("APP_LIBRARY", &code.package_uri(library.path())?);
    let tests = vec![TestId {
        suite: suite.clone(),
        name: TEST_NAME.to_owned(),
    }];
    let judge = move |report: Report| judge(situation, subject.name(), &need, &report);
    let instruments = Patch::creating(suite.clone(), text);
    Some(Probe::new(instruments, tests, judge))
}

fn judge(situation: Situation<'_>, subject: &str, need: &Need, report: &Report) -> Evidence {
    let has_it = widget_for(need).map(|wanted| report.above.contains(&wanted));
    let mut errors = report.errors.iter();
    let fails_alike = errors.any(|error| !error.is_empty() && situation.cause.says(error));
    match (report.is_shown, has_it) {
        (_, Some(true)) => Evidence::AppIsRight,
        (true, _) if fails_alike || has_it == Some(false) => Evidence::AppIsWrong(format!(
            "When its `main` is run, the app itself shows {subject} without {need}, so it fails there too."
        )),
        (true, None) if report.errors.is_empty() => Evidence::AppIsRight,
        _ => Evidence::Inconclusive,
    }
}

/// The type of the widget that meets `need` in a live tree, if there is just one.
fn widget_for(need: &Need) -> Option<String> {
    match need {
        Need::Provided(type_) => Some(format!("_InheritedProviderScope<{}?>", type_.non_null())),
        Need::ProviderScope => Some("UncontrolledProviderScope".to_owned()),
        Need::Store(state) => Some(format!("StoreProvider<{state}>")),
        Need::Inherited(class) => Some(class.to_string()),
        Need::Material => Some("Material".to_owned()),
        Need::Scaffold => Some("Scaffold".to_owned()),
        Need::App | Need::GetApp | Need::Localizations(_) | Need::Service(..) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::suite};

    const MESSAGE: &str = "Could not find the correct Provider<Cart> above this Tile Widget";

    fn app_with(providers: &str, more: &str) -> Sample {
        let lib = format!(
            "class Cart {{}}\nclass Account {{}}\nclass Tile extends StatelessWidget {{}}\n{more}\n\
             void main() => runApp(MultiProvider(providers: {providers}, child: MaterialApp(home: Tile())));\n"
        );
        let test = "void main() {\n  testWidgets('a', (t) async {\n    await t.pumpWidget(Tile());\n  });\n}\n";
        suite(&lib, test, MESSAGE)
    }

    #[test]
    fn a_provider_that_the_app_is_seen_to_have_raises_no_doubt() {
        let list = "List<Object> all() => [Provider(create: (_) => Cart())];";
        for sample in [
            app_with("[Provider(create: (_) => Cart())]", ""),
            app_with("all()", list),
            app_with("[...all()]", list),
        ] {
            assert!(doubt(sample.situation()).is_none());
        }
    }

    #[test]
    fn the_live_tree_settles_a_list_that_does_not_show_it() {
        let sample = app_with(
            "all()",
            "List<Object> all() => [Provider(create: (_) => Account())];",
        );
        let probe = doubt(sample.situation()).unwrap().probe.unwrap();
        let seen = |is_shown: bool, above: &str| {
            probe.evidence(&format!(
                r#"{MARK}{{"isShown": {is_shown}, "above": ["{above}"], "errors": []}}"#
            ))
        };
        assert_eq!(
            seen(false, "_InheritedProviderScope<Cart?>"),
            Evidence::AppIsRight
        );
        assert!(matches!(
            seen(true, "_InheritedProviderScope<Account?>"),
            Evidence::AppIsWrong(_)
        ));
        assert_eq!(
            seen(false, "_InheritedProviderScope<Account?>"),
            Evidence::Inconclusive
        );
        assert_eq!(probe.evidence("it did not compile"), Evidence::Inconclusive);
    }

    #[test]
    fn an_app_that_starts_processes_is_not_run() {
        let sample = app_with(
            "all()",
            "List<Object> all() => [Provider(create: (_) => Process.run('rm', []))];",
        );
        assert!(doubt(sample.situation()).unwrap().probe.is_none());
    }
}
