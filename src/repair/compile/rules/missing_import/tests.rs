use super::*;
use crate::repair::compile::testing::{broken, broken_with, once};
use crate::{
    repair::harness::{Sample, changed_lines},
    testing::path,
};

const KIT: &[(&str, &str)] = &[
    (
        "kit/kit.dart",
        "export 'base.dart';\nclass Button {}\nclass Priority {}\nvoid fetch() {}\n",
    ),
    (
        "kit/base.dart",
        "class Notifier {}\nextension Sums on List<int> {\n  int get sum => 1;\n}\n",
    ),
];

/// Marks each `?name` as unknown.
fn unknown(code: &str) -> String {
    regex::Regex::new(r"\?(\w+)")
        .unwrap()
        .replace_all(code, "«$1|Undefined name '$1'.»")
        .into_owned()
}

fn lacking(code: &str, others: &[(&str, &str)]) -> Sample {
    broken(&[&[("lib/a.dart", unknown(code).as_str())], others].concat())
}

fn import_with_kit(code: &str, others: &[(&str, &str)]) -> String {
    let (_folder, sample) = broken_with(
        &[&[("lib/a.dart", unknown(code).as_str())], others].concat(),
        KIT,
    );
    sample.repair(&RULE).replace("+\n", "")
}

#[test]
fn several_sdk_libraries_come_in_order() {
    let sample = lacking("var a = [?pi, ?Timer, ?json.decode('')];\n", &[]);
    assert_eq!(
        sample.repair(&RULE),
        "+import 'dart:async';\n+import 'dart:convert';\n+import 'dart:math';\n+\n"
    );
}

#[test]
fn a_message_is_logged_and_a_number_has_a_logarithm() {
    assert_eq!(
        import_with_kit("var a = ?log('hi');\n", &[]),
        "+import 'dart:developer';\n"
    );
    assert_eq!(
        import_with_kit("var a = ?log(2);\n", &[]),
        "+import 'dart:math';\n"
    );
}

#[test]
fn a_prefix_is_restored_but_an_unknown_variable_is_not_one() {
    assert_eq!(
        import_with_kit("var a = ?math.max(1, 2);\n", &[]),
        "+import 'dart:math' as math;\n"
    );
    assert_eq!(
        import_with_kit("var a = ?kit.fetch();\n", &[]),
        "+import 'package:kit/kit.dart' as kit;\n"
    );
    lacking("var a = ?scores.max;\n", &[]).is_left_alone_by(&RULE);
}

#[test]
fn takes_the_main_library_of_a_dependency_or_else_the_narrowest() {
    let without_main = [("kit/all.dart", KIT[0].1), KIT[1]];
    let (_folder, sample) = broken_with(
        &[("lib/a.dart", &unknown("var a = ?Notifier();\n"))],
        &without_main,
    );
    assert!(
        sample
            .repair(&RULE)
            .starts_with("+import 'package:kit/base.dart';\n")
    );
    assert_eq!(
        import_with_kit("var a = ?Notifier();\n", &[]),
        "+import 'package:kit/kit.dart';\n"
    );
    assert_eq!(
        import_with_kit("var a = [?Notifier(), ?Button()];\n", &[]),
        "+import 'package:kit/kit.dart';\n"
    );
    let member = "var a = [1].«sum|The getter 'sum' isn't defined for the type 'List<int>'.»;\n";
    assert_eq!(
        import_with_kit(member, &[]),
        "+import 'package:kit/kit.dart';\n"
    );
}

#[test]
fn follows_the_habits_of_similar_files() {
    let peer = (
        "lib/b.dart",
        "import 'package:kit/kit.dart';\nvar b = Notifier();\n",
    );
    assert_eq!(
        import_with_kit("var a = ?Notifier();\n", &[peer]),
        "+import 'package:kit/kit.dart';\n"
    );
    let files = [("lib/b.dart", "import 'package:app/a.dart';\nclass B {}\n")];
    assert_eq!(
        import_with_kit("var a = ?B();\n", &files),
        "+import 'package:app/b.dart';\n"
    );
}

#[test]
fn the_projects_class_comes_first_and_a_dependencys_second() {
    let files = [
        ("lib/a.dart", &*unknown("var a = ?Priority();\n")),
        ("lib/priority.dart", "class Priority {}\n"),
    ];
    let (_folder, sample) = broken_with(&files, KIT);
    let summaries = sample
        .proposals(&RULE)
        .into_iter()
        .map(|proposal| proposal.summary)
        .collect_vec();
    assert_eq!(
        summaries,
        [
            "Import priority.dart in lib/a.dart",
            "Import package:kit/kit.dart in lib/a.dart"
        ]
    );
}

#[test]
fn a_part_is_served_by_its_library_and_names_in_parts_come_from_theirs() {
    let sample = broken(&[
        ("lib/a.dart", "part 'b.dart';\n"),
        (
            "lib/b.dart",
            &unknown("part of 'a.dart';\nvar b = ?Done();\n"),
        ),
        ("lib/bloc.dart", "part 'state.dart';\n"),
        ("lib/state.dart", "part of 'bloc.dart';\nclass Done {}\n"),
    ]);
    assert_eq!(
        sample.repaired(&RULE, "lib/a.dart"),
        "import 'bloc.dart';\n\npart 'b.dart';\n"
    );
}

#[test]
fn a_test_uses_the_public_library() {
    let sample = broken(&[
        ("test/a_test.dart", &unknown("var a = ?Cart();\n")),
        ("lib/app.dart", "export 'src/cart.dart';\n"),
        ("lib/src/cart.dart", "class Cart {}\n"),
    ]);
    assert_eq!(sample.repair(&RULE), "+import 'package:app/app.dart';\n+\n");
}

#[test]
fn widens_a_show_clause_and_restores_one_from_history() {
    let sample = lacking("import 'dart:math' show max, sin;\nvar a = ?pi;\n", &[]);
    assert_eq!(
        sample.repaired(&RULE, "lib/a.dart"),
        "import 'dart:math' show max, pi, sin;\nvar a = pi;\n"
    );
    let before = "import 'dart:math' show Point;\n\nvar a = Point(1, 2);\n";
    let sample = lacking(
        "var a = ?Point(1, 2);\n",
        &[("lib/point.dart", "class Point {}")],
    );
    assert_eq!(
        once(sample, "lib/a.dart", Some(before)).repaired(&RULE, "lib/a.dart"),
        before
    );
}

#[test]
fn an_unknown_class_in_a_constant_is_imported() {
    let sample = lacking(
        "var a = const «Gap|Not a constant expression.»();\n",
        &[("lib/gap.dart", "class Gap {}")],
    );
    assert_eq!(sample.repair(&RULE), "+import 'gap.dart';\n+\n");
}

#[test]
fn never_imports_test_code_into_lib_or_one_suite_into_another() {
    lacking("var a = ?Fake();\n", &[("test/fake.dart", "class Fake {}")]).is_left_alone_by(&RULE);
    let files = [
        ("test/a_test.dart", &*unknown("var a = ?Fake();")),
        ("test/b_test.dart", "class Fake {}"),
    ];
    broken(&files).is_left_alone_by(&RULE);
}

#[test]
fn a_patch_gets_the_imports_that_its_new_code_lacks() {
    let code = crate::testing::codebase(&[("lib/a.dart", "f() {}\n")]);
    let lacking = |new: &str| {
        let patch = Patch::editing(
            code.source(&path("lib/a.dart")).unwrap(),
            [Edit::insert(7, new)],
        )
        .unwrap();
        changed_lines(&imports_lacking_in(&patch, &code, &History::default()))
    };
    assert_eq!(
        lacking("Timer? g() => max(1, 2);\n"),
        "+import 'dart:async';\n+import 'dart:math';\n+\n"
    );
    assert_eq!(lacking("g(r) => pi * r;\n"), "+import 'dart:math';\n+\n");
    assert_eq!(lacking("g() => {pi: 1};\n"), "+import 'dart:math';\n+\n");
    assert_eq!(
        lacking("g(max, json) => max(json.min(Duration.zero), pi: 1);\n"),
        ""
    );
    assert_eq!(lacking("class A extends B { g() => log(1); }\n"), "");
}
