//! What is read off a change and a failure without running anything.

use indoc::indoc;
use itertools::Itertools;
use proptest::{collection::vec, prelude::*, sample::select};

use super::{Files, base, places};
use crate::{
    culprit::{
        evident,
        needs::Needs,
        parts::{Parts, Set},
    },
    diagnose::{self, Culprit},
    project::History,
    runner::{Stage, SuiteEnding, SuiteResult, TestResult},
    testing::{codebase, path, seeded},
};

/// Each part's place, and the file with that part and what it needs undone.
fn undone(old: &str, new: &str) -> Vec<(String, String)> {
    let (file, now) = (path("lib/a.dart"), codebase(&[("lib/a.dart", new)]));
    let then = codebase(&[("lib/a.dart", old)]);
    let parts = Parts::of([&then, &now], &[&file], &[], &[].into());
    let (needs, all) = (Needs::among(&parts), parts.such_that(|_| true));
    let text_without = |set: &Set| {
        now.with(&parts.undoing(set).0)
            .text(&file)
            .unwrap()
            .to_string()
    };
    let culprit = |hunk| Culprit {
        path: file.clone(),
        hunk,
    };
    let described = parts.iter().map(|(index, part)| {
        let place = places(&part.hunks.iter().cloned().map(culprit).collect_vec());
        (
            place.replace("a.dart:", ""),
            text_without(&needs.closure([index], &all)),
        )
    });
    described.collect()
}

fn split(old: &str, new: &str) -> String {
    undone(old, new).iter().map(|(place, _)| place).join(", ")
}

#[test]
fn comments_and_layout_are_no_parts() {
    let old = "// One.\nint a() => f(1, 2);\n";
    assert_eq!(
        split(
            old,
            "/// Two.\n\nint a() => f(\n    1, /* first */\n    2,\n  );\n"
        ),
        ""
    );
    assert_eq!(
        split("var a = '''\n x\n''';\n", "var a = '''\n  x\n''';\n"),
        "1-3"
    );
}

#[test]
fn neighbouring_declarations_are_parts_of_their_own() {
    let old = "class A {\n  var a = 1;\n  var b = 2;\n}\n";
    let new = "class A {\n  var a = 3;\n  var c = 0;\n  var b = 4;\n  f() {\n    g();\n  }\n}\n";
    assert_eq!(split(old, new), "2, 3, 4, 5-7");
}

#[test]
fn a_long_hunk_is_split_at_its_statements() {
    let body = |value: usize| {
        format!(
            "f() {{\n{}}}\n",
            (0..12).map(|n| format!("  g{n}({value});\n")).join("")
        )
    };
    assert_eq!(split(&body(0), &body(1)), (2..14).join(", "));
}

#[test]
fn a_wrapper_is_one_part_and_what_it_indents_another() {
    let old = "f() {\n  return Row(\n    a: 1,\n    b: 2,\n    c: 3,\n  );\n}\n";
    let new = indoc! {"
        f() {
          return Center(
            child: Row(
              a: 1,
              b: 5,
              c: 3,
            ),
          );
        }
    "};
    assert_eq!(split(old, new), "5, 2-3 7");
}

#[test]
fn undoing_keeps_line_endings_comments_and_the_byte_order_mark() {
    let old = "\u{feff}import 'b.dart';\r\nvar a = 1;\r\nvar b = 2;";
    let new = "\u{feff}// Kept.\r\nvar a = 1;\r\nvar b = 3;\r\nvar c = 4;";
    let texts = undone(old, new)
        .into_iter()
        .map(|(_, text)| text)
        .collect_vec();
    assert_eq!(
        texts[0],
        "\u{feff}import 'b.dart';\r\n// Kept.\r\nvar a = 1;\r\nvar b = 3;\r\nvar c = 4;"
    );
    assert_eq!(
        texts[1],
        "\u{feff}// Kept.\r\nvar a = 1;\r\nvar b = 2;\nvar c = 4;"
    );
}

/// A class of a few members, with comments and blank lines anywhere.
fn class() -> impl Strategy<Value = String> {
    let filler = || select(vec!["", "", "\n", "// a\n", "\n// a\n", "// b\n// a\n"]);
    let statement = select(vec![
        "g(1);\n",
        "g(2);\n",
        "if (a) {\nh();\n}\n",
        "g(\n3,\n);\n",
    ]);
    let body = vec((filler(), statement), 0..7);
    vec((filler(), 0..9, body), 0..6).prop_map(|members| {
        let members = members.into_iter().unique_by(|(_, name, _)| *name);
        let mut texts = members.map(|(before, name, body)| {
            let body = body
                .iter()
                .map(|(one, other)| format!("{one}{other}"))
                .join("");
            match body.is_empty() {
                true => format!("{before}var m{name} = 1;\n"),
                false => format!("{before}m{name}() {{\n{body}}}\n"),
            }
        });
        format!("class A {{\n{}}}\n", texts.join(""))
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn undoing_every_part_gives_the_old_code(old in class(), new in class()) {
        let file = path("lib/a.dart");
        let [then, now] = [&old, &new].map(|text| codebase(&[("lib/a.dart", text)]));
        let parts = Parts::of([&then, &now], &[&file], &[], &[].into());
        let undone = now.with(&parts.undoing(&parts.such_that(|_| true)).0).text(&file).unwrap();
        let code = |text: &str| text.lines().filter(|line| !line.starts_with("//")).join("");
        prop_assert_eq!(code(&undone), code(&old));
    }
}

#[test]
fn members_of_one_name_in_unrelated_classes_are_undone_apart() {
    let class = |name: &str, member: &str| format!("class {name} {{\n{member}}}\n");
    let file = |member: &str| class("A", member) + &class("B", member);
    let texts = undone(&file("  f() => 1;\n"), &file(""));
    assert_eq!(texts[0].1, class("A", "  f() => 1;\n") + &class("B", ""));
    let calling = class("A", "  f() => 1;\n") + &class("B", "  f() => A().f();\n");
    assert_eq!(undone(&file(""), &calling)[0].1, file(""));
}

#[test]
fn parts_that_need_each_other_to_compile_are_undone_together() {
    for (old, new) in [
        (
            "f(a) => a;\nkept() {}\ng() => f(1);\n",
            "f(a, b) => a;\nkept() {}\ng() => f(1, 2);\n",
        ),
        (
            "f({a}) => a;\ng() => f(\n  a: 1,\n);\n",
            "f({a, required b}) => a;\ng() => f(\n  a: 1,\n  b: 2,\n);\n",
        ),
        (
            "class A {\n  A();\n  f() {}\n}\n",
            "class A {\n  A() : _b = 1;\n  f() {}\n  final int _b;\n}\n",
        ),
        ("f() => 1;\ng() {}\nh() {}\n", "g() {}\nh() {}\nf() => 2;\n"),
        (
            "f() {\n  var a = 1;\n  g();\n  h(a);\n}\n",
            "f() {\n  var b = 1;\n  g();\n  h(b);\n}\n",
        ),
        (
            "enum E { a }\nf(e) => switch (e) {\n  E.a => 1,\n};\n",
            "enum E { a, b }\nf(e) => switch (e) {\n  E.a => 1,\n  E.b => 2,\n};\n",
        ),
    ] {
        let texts = undone(old, new).into_iter().map(|(_, text)| text);
        assert_eq!(texts.collect_vec(), [old, old]);
    }
}

#[test]
fn old_code_gets_its_import_back_and_leaves_new_helpers_alone() {
    let old = "import 'dart:math';\nkept() {}\nf() => max(1, 2);\n";
    let new = "kept() {}\nf() => two();\ntwo() => 2;\n";
    assert_eq!(undone(old, new)[1].1, format!("{old}two() => 2;\n"));
}

fn evident_in(old: Files<'_>, new: Files<'_>, body: &str, stage: Stage, error: &str) -> String {
    let suite = format!(
        "import 'package:app/a.dart';\nvoid main() {{\ntest('a', () {{\n{body}\n}});\n}}\n"
    );
    let code = codebase(&[new, &[("test/a_test.dart", &suite)]].concat());
    let result = SuiteResult {
        tests: vec![TestResult::failed("a", stage, error)],
        ending: SuiteEnding::Complete,
        ..SuiteResult::default()
    };
    let history = History {
        bases: vec![base(old, new)],
        ..History::default()
    };
    let causes = diagnose::causes(&code, [(&path("test/a_test.dart"), &result)]);
    places(&evident(&code, &history, &causes[0]))
}

#[test]
fn a_compile_error_is_evidently_about_the_declaration_that_it_names() {
    let old = indoc! {"
        class A {
          A({required this.minutes});
          kept() {}
          final int minutes;
          also() {}
          int total(int a) => minutes;
        }
        abstract class B {
          f();
        }
    "};
    let new = indoc! {"
        class A {
          A({required this.length});
          kept() {}
          final Duration length;
          also() {}
          int total(int a, int b) => length.inMinutes;
        }
        abstract class B {
          f();
          g();
        }
    "};
    for (body, column, message, expected) in [
        (
            "A(minutes: 1);",
            3,
            "No named parameter with the name 'minutes'.",
            "a.dart:2",
        ),
        (
            "A();",
            2,
            "Required named parameter 'length' must be provided.",
            "a.dart:2",
        ),
        (
            "a.minutes;",
            3,
            "The getter 'minutes' isn't defined for the type 'A'.",
            "a.dart:4",
        ),
        (
            "a.total(1);",
            8,
            "Too few positional arguments: 2 required, 1 given.",
            "a.dart:6",
        ),
        (
            "C;",
            1,
            "The non-abstract class 'C' is missing implementations for these members:\n - B.g",
            "a.dart:10",
        ),
        (
            "b.minutes;",
            3,
            "The getter 'minutes' isn't defined for the type 'Duration'.",
            "",
        ),
        ("typo();", 1, "Method not found: 'typo'.", ""),
    ] {
        let error = format!("test/a_test.dart:4:{column}: Error: {message}");
        let found = evident_in(
            &[("lib/a.dart", old)],
            &[("lib/a.dart", new)],
            body,
            Stage::Load,
            &error,
        );
        assert_eq!(found, expected, "{message}");
    }
}

#[test]
fn a_failure_is_evident_only_on_a_changed_line_or_with_one_hunk_in_reach() {
    let (old, new) = (
        [("lib/a.dart", "a() => 1;\nb() => 1;\n")],
        [("lib/a.dart", "a() => 2;\nb() => 2;\n")],
    );
    for (body, error, expected) in [
        ("b();", "Expected: <1>\n  Actual: <2>", "a.dart:2"),
        ("a(); b();", "Expected: <1>\n  Actual: <2>", ""),
        (
            "a(); b();",
            "Bad state\npackage:app/a.dart 1:8  a\ntest/a_test.dart 4:1  main",
            "a.dart:1",
        ),
    ] {
        assert_eq!(
            evident_in(&old, &new, body, Stage::Test, error),
            expected,
            "{body}"
        );
    }
    let [old, new] =
        [(old[0], "1"), (new[0], "2")].map(|(code, data)| [code, ("assets/a.json", data)]);
    assert_eq!(
        evident_in(&old, &new, "b();", Stage::Test, "Expected: <1>"),
        ""
    );
}

#[test]
fn a_new_file_is_narrowed_to_the_line_that_throws() {
    let text = (0..40).map(|n| format!("f{n}() => g();\n")).join("");
    let error = "Bad state\npackage:app/a.dart 33:8  f32";
    let found = evident_in(
        &[("lib/a.dart", "")],
        &[("lib/a.dart", &text)],
        "f32();",
        Stage::Test,
        error,
    );
    assert_eq!(found, "a.dart:33");
}
