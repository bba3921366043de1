use std::fs;

use super::*;
use crate::{
    diagnose,
    model::related,
    patch::{Change, Patch},
    project::{Codebase, config::Settings},
    runner::{Stage, SuiteEnding, SuiteResult, TestResult},
    testing::{Case, codebase, path},
};

const ROOMY: usize = 21_000;

fn context(case: &Case, settings: &Settings, history: &History) -> Context {
    Context::new(&Question {
        breakage: None,
        intent: crate::guard::Intent::Repair,
        code: &case.code,
        history,
        settings,
        causes: &case.causes,
        hints: &[],
    })
}

fn opening(case: &Case, settings: &Settings, limit: usize) -> String {
    context(case, settings, &History::default())
        .opening(limit)
        .text
}

fn rewritten(code: &Codebase, file: &str, rewrite: impl Fn(&str) -> String) -> Patch {
    let before = code.text(&path(file));
    let after = Some(rewrite(before.as_deref().unwrap_or_default()).into());
    Patch::from_iter([(path(file), Change { before, after })])
}

#[test]
fn each_sample_that_needs_a_model_is_one_short_prompt_with_all_that_its_fix_touches() {
    let names = fs::read_dir(Case::folder(""))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let read =
        |name: &str, file| fs::read_to_string(Case::folder(name).join(file)).unwrap_or_default();
    let names = names
        .filter(|name| read(name, "case.json").contains("\"model\""))
        .collect_vec();
    assert!(names.len() >= 12);
    for name in names {
        let case = Case::recorded(&name);
        assert_eq!(related(&case.code, case.causes.clone()).len(), 1, "{name}");
        let prompt = opening(&case, &Settings::default(), ROOMY);
        let diff = read(&name, "fix.diff");
        for line in diff
            .lines()
            .filter(|line| !line.starts_with("---"))
            .filter_map(|line| line.strip_prefix([' ', '-']))
        {
            assert!(prompt.contains(line), "{name} lacks `{line}`:\n{prompt}");
        }
        assert!(prompt.len() < 4500, "{name}:\n{prompt}");
    }
}

#[test]
fn a_prompt_never_outgrows_its_limit() {
    let case = Case::recorded("flutter-screen-without-scaffold");
    for limit in (400..4000).step_by(170) {
        let prompt = opening(&case, &Settings::default(), limit);
        assert!(prompt.len() <= limit, "{limit}:\n{prompt}");
    }
}

#[test]
fn in_a_long_file_the_suspect_is_whole_and_the_rest_an_outline() {
    let mut case = Case::recorded("dart-off-by-one");
    let filler = (0..200)
        .map(|n| format!("\nint filler{n}() {{\n  return {n} * 1000;\n}}\n"))
        .join("");
    case.code = case
        .code
        .with(&rewritten(&case.code, "lib/trend.dart", |text| {
            format!("{text}{filler}")
        }));
    let prompt = opening(&case, &Settings::default(), 3000);
    assert!(prompt.contains("start + size < values.length"), "{prompt}");
    assert!(
        prompt.contains(&format!("() {{\n{GAP}\nint filler")) && !prompt.contains("199 * 1000"),
        "{prompt}"
    );
}

#[test]
fn excluded_and_oversized_files_are_neither_shown_nor_quoted_nor_given_on_request() {
    let case = Case::recorded("dart-null-or-empty");
    let exclude = globset::GlobSet::new([globset::Glob::new("lib/**").unwrap()]).unwrap();
    for settings in [
        Settings {
            exclude,
            ..Settings::default()
        },
        Settings {
            max_file_bytes: 410,
            ..Settings::default()
        },
    ] {
        let context = context(&case, &settings, &History::default());
        let requests = ["lib/gradebook.dart", "gradebook.dart", "average"].map(str::to_owned);
        let sent = context.opening(ROOMY).text
            + &context.requested(&requests, &Shown::default(), ROOMY).text;
        assert!(
            sent.contains("lib/gradebook.dart:") && !sent.contains("reduce((a, b)"),
            "{sent}"
        );
    }
}

#[test]
fn requests_are_met_by_path_or_symbol_and_refused_with_a_reason() {
    let mut case = Case::recorded("dart-wrong-operator");
    for (file, text) in [(".env", "PIN=swordfish"), ("lib/a.g.dart", "class Made {}")] {
        case.code = case.code.with(&Patch::creating(path(file), text));
    }
    let context = context(&case, &Settings::default(), &History::default());
    let answer = |request: &str| {
        context
            .requested(&[request.to_owned()], &Shown::default(), ROOMY)
            .text
    };
    assert!(answer("package:storefront/src/stock/warehouse.dart").contains("class Warehouse {"));
    assert!(answer("`CouponStore`").contains("class CouponStore"));
    assert_eq!(
        answer(".env"),
        "`.env` may hold secrets, and is never shown or edited.\n"
    );
    assert_eq!(
        answer("Made"),
        "`Made` is in a file that is generated: change its source instead.\n"
    );
    assert_eq!(
        answer("../../etc/hosts"),
        "`../../etc/hosts` is not in the project.\n"
    );
    assert_eq!(
        answer("Nothing.here"),
        "`Nothing.here` does not exist in the project.\n"
    );
}

#[test]
fn an_uncommitted_change_ranks_first_and_shows_what_it_replaced() {
    let case = Case::recorded("dart-wrong-operator");
    let file = "lib/src/shipping/shipping_rates.dart";
    let uncommitted = rewritten(&case.code, file, |text| {
        text.replace("isMember &&", "wasMember ||")
    })
    .reversed();
    let history = History {
        uncommitted,
        ..History::default()
    };
    let first = suspects(&case.code, &history, &representatives(&case.causes))[0];
    assert_eq!(first.declaration.node().source().path().as_str(), file);
    assert!(
        context(&case, &Settings::default(), &history)
            .opening(ROOMY)
            .text
            .contains("wasMember ||")
    );
}

/// The recorded failure, where the faulty function first calls `steps`, each of which has 500 bytes of code.
fn behind_steps(steps: &[String]) -> Case {
    let mut case = Case::recorded("dart-off-by-one");
    let calls = steps.iter().map(|step| format!("{step}();")).join(" ");
    let bodies = steps.iter().map(|step| {
        format!(
            "\nvoid {step}() {{\n{}}}\n",
            "  print(1000000);\n".repeat(28)
        )
    });
    let bodies = bodies.collect::<String>();
    let rewrite =
        |text: &str| text.replacen("  for (", &format!("  {calls}\n  for ("), 1) + &bodies;
    case.code = case
        .code
        .with(&rewritten(&case.code, "lib/trend.dart", rewrite));
    case
}

#[test]
fn a_prompt_is_long_only_where_suspicion_is_spread_thin() {
    let steps = (0..120).map(|n| format!("step{n}")).collect_vec();
    let length = |steps| opening(&behind_steps(steps), &Settings::default(), 60_000).len();
    assert!(length(&steps[..24]) <= USUAL_OPENING && length(&steps) > 2 * USUAL_OPENING);
}

#[test]
fn of_equally_near_code_that_which_the_test_names_comes_first() {
    let mut case = behind_steps(&["tidyList", "parseHeadings", "readLink"].map(str::to_owned));
    case.causes
        .iter_mut()
        .for_each(|cause| cause.failures[0].test.name = "parses a heading".to_owned());
    let ranked = suspects(&case.code, &History::default(), &[case.causes[0].first()]);
    assert_eq!(ranked[0].declaration.name(), "parseHeadings");
}

fn rank_of(name: &str, steps: &[&str], title: &str) -> usize {
    let mut case = behind_steps(&steps.iter().map(|step| (*step).to_owned()).collect_vec());
    case.causes[0].failures[0].test.name = title.to_owned();
    let ranked = suspects(&case.code, &History::default(), &[case.causes[0].first()]);
    ranked
        .iter()
        .position(|suspect| suspect.declaration.name() == name)
        .unwrap()
}

#[test]
fn a_name_that_the_test_spells_out_beats_one_that_it_only_touches() {
    let rank = |name| rank_of(name, &["parseQuotedLink", "parse"], "parses");
    assert!(rank("parse") < rank("parseQuotedLink"));
}

#[test]
fn of_equally_near_code_the_private_comes_first() {
    let rank = |name| rank_of(name, &["tidyList", "_readLink"], "works");
    assert!(rank("_readLink") < rank("tidyList"));
}

#[test]
fn a_copy_of_the_faulty_code_is_shown_though_no_test_leads_to_it() {
    let mut case = Case::recorded("dart-off-by-one");
    let original = case.code.text(&path("lib/trend.dart")).unwrap();
    case.code = case
        .code
        .with(&Patch::creating(path("lib/legacy.dart"), &*original));
    assert_eq!(
        opening(&case, &Settings::default(), ROOMY)
            .matches("start + size < values.length")
            .count(),
        2
    );
}

#[test]
fn a_stack_that_a_matcher_quotes_leads_to_the_code() {
    let message =
        "Expected: throws\n   Which: threw Error\n          stack package:app/a.dart 1:8  f\n";
    let code = codebase(&[
        ("lib/a.dart", "f() => throw Error();"),
        ("test/a_test.dart", "void main() {}"),
    ]);
    let tests = vec![TestResult::failed("throws", Stage::Test, message)];
    let result = SuiteResult {
        tests,
        ending: SuiteEnding::Complete,
        elapsed: Default::default(),
    };
    let causes = diagnose::causes(&code, [(&path("test/a_test.dart"), &result)]);
    assert_eq!(
        suspects(&code, &History::default(), &[causes[0].first()])[0]
            .declaration
            .name(),
        "f"
    );
}

fn opening_for(sample: crate::repair::harness::Sample, settings: &Settings) -> String {
    let (code, causes) = (sample.code, vec![sample.cause]);
    opening(&Case { code, causes }, settings, 6000)
}

#[test]
fn a_long_suite_shows_the_failing_test_alone_wherever_it_is_declared() {
    let others =
        (0..90).map(|n| format!("  test('other {n}', () {{\n    expect(half({n}), 9);\n  }});\n"));
    let suite = format!(
        "void main() => halves();\nvoid halves() {{\n  test('a', () {{\n    expect(half(4), 2);\n  }});\n{}}}\n",
        others.format("")
    );
    for max_file_bytes in [100, 100_000] {
        let sample = crate::repair::harness::Sample::failing(
            &[("test/a_test.dart", &suite)],
            "Expected: <2>",
        );
        let prompt = opening_for(
            sample.at("expect(half(4), 2"),
            &Settings {
                max_file_bytes,
                ..Settings::default()
            },
        );
        assert!(
            prompt.contains("test('a', () {") && !prompt.contains("other 50"),
            "{prompt}"
        );
    }
}

#[test]
fn the_home_of_a_missing_function_is_shown_behind_a_barrel() {
    let files = (0..9)
        .map(|n| (format!("lib/src/a{n}.dart"), format!("var other{n} = 1;\n")))
        .collect_vec();
    let barrel = files
        .iter()
        .map(|(name, _)| format!("export '{}';\n", &name[4..]))
        .join("")
        + "export 'src/z.dart';\n";
    let mut all = vec![
        (
            "test/a_test.dart",
            "import 'package:app/app.dart';\nvoid main() => «formatPrice|Method not found: 'formatPrice'.»(1);",
        ),
        ("lib/app.dart", &barrel),
        ("lib/src/z.dart", "part 'y.dart';\n"),
        (
            "lib/src/y.dart",
            "part of 'z.dart';\nint parsePrice(String text) => 0;\n",
        ),
    ];
    all.extend(
        files
            .iter()
            .map(|(name, text)| (name.as_str(), text.as_str())),
    );
    let prompt = opening_for(
        crate::repair::compile::testing::broken(&all),
        &Settings::default(),
    );
    assert!(
        prompt.contains("int parsePrice(") && !prompt.contains("other8"),
        "{prompt}"
    );
}

#[test]
fn a_dependencys_declaration_is_given_as_signatures() {
    let (_folder, code) = crate::testing::resolved(
        &[(
            "lib/a.dart",
            "import 'package:pool/pool.dart';\nvar a = Pool();",
        )],
        &[(
            "pool/pool.dart",
            "class Pool {\n  int take(int n) { return 77; }\n  void _leak() {}\n}",
        )],
    );
    let context = context(
        &Case {
            code,
            causes: Vec::new(),
        },
        &Settings::default(),
        &History::default(),
    );
    let answer = context
        .requested(&["Pool".to_owned()], &Shown::default(), ROOMY)
        .text;
    assert!(
        answer.contains("in pool/pool.dart")
            && answer.ends_with("class Pool\nint take(int n)\n```\n"),
        "{answer}"
    );
}
