//! Whole files: imports, fixtures, data, and what no update may touch.

use super::findings;
use crate::guard::{
    Verdict::{self, Accept, Reject, Review},
    changed_expectations,
    testing::edited,
};

const APP: &str =
    "int fee(int days) => days * «20→25»;\n«int coupon(String code) => code.length;→»";
const HEAD: &str = "import 'package:app/a.dart';\nimport 'package:test/test.dart';\n";

#[track_caller]
fn assert_verdict(expected: Verdict, app: &[(&str, &str)], tests: &[(&str, &str)]) {
    let found = findings(app, tests);
    assert_eq!(Verdict::of(&found), expected, "{found:#?}");
}

fn suite(body: &str) -> String {
    format!("{HEAD}void main() {{ test('a', () {{ {body} }}); }}\n")
}

#[test]
fn only_test_code_may_change_and_danger_is_still_rejected() {
    let app = [("lib/a.dart", APP)];
    assert_verdict(Reject, &app, &[("lib/b.dart", "int b = «1→2»;")]);
    assert_verdict(Reject, &app, &[("dart_test.yaml", "«→exclude_tags: slow»")]);
    assert_verdict(
        Reject,
        &app,
        &[("test/flutter_test_config.dart", "«→void a() {}»")],
    );
    for body in [
        "«→exit(0);» expect(fee(1), 20);",
        "expect(fee(1), «20→25»); «→/* \u{202e} */»",
    ] {
        assert_verdict(
            Reject,
            &app,
            &[(
                "test/a_test.dart",
                &format!("import 'dart:io';\n{}", suite(body)),
            )],
        );
    }
    let skipped = format!("«→@Skip()\nlibrary;\n»{}", suite("expect(fee(1), 20);"));
    assert_verdict(Reject, &app, &[("test/a_test.dart", &skipped)]);
}

#[test]
fn a_suite_may_go_only_with_its_subject() {
    let deleted = |body| format!("«{}→»", suite(body));
    let app = [("lib/a.dart", APP)];
    assert_verdict(
        Review,
        &app,
        &[("test/a_test.dart", &deleted("expect(coupon('a'), 1);"))],
    );
    assert_verdict(
        Reject,
        &app,
        &[("test/a_test.dart", &deleted("expect(fee(1), 20);"))],
    );
}

#[test]
fn an_import_may_follow_a_move_but_not_lead_to_a_copy() {
    let tests = suite("expect(fee(1), 20);");
    let old = "int fee(int days) => days * 20;";
    let (gone, come) = (format!("«{old}→»"), format!("«→{old}»"));
    let moved = tests.replace("app/a.dart", "app/«a→b».dart");
    assert_verdict(
        Accept,
        &[("lib/a.dart", &gone), ("lib/b.dart", &come)],
        &[("test/a_test.dart", &moved)],
    );
    let copied = tests.replace("package:app/a.dart", "«package:app/a→copy».dart");
    assert_verdict(
        Reject,
        &[("lib/a.dart", APP)],
        &[("test/a_test.dart", &copied), ("test/copy.dart", &come)],
    );
}

#[test]
fn a_shared_constant_is_judged_by_what_the_suites_do_with_it() {
    for (expected, body) in [
        (Accept, "expect(fee(1), shared);"),
        (Review, "expect(fee(shared), 625);"),
    ] {
        let user = format!("import 'values.dart';\n{}", suite(body));
        let tests = [
            ("test/values.dart", "const shared = «20→25»;"),
            ("test/a_test.dart", &user),
        ];
        assert_verdict(expected, &[("lib/a.dart", APP)], &tests);
    }
}

#[test]
fn a_fake_may_follow_its_interface() {
    let app = [(
        "lib/a.dart",
        "abstract class Shop { int «cost→price»(int id«→, {bool net}»); «→String get name;» }",
    )];
    let fake = "import 'package:app/a.dart';\nclass FakeShop implements Shop {
        @override int «cost→price»(int id«→, {bool net = false}») => 3;
        «→@override String get name => '';»
    }";
    assert_verdict(Accept, &app, &[("test/fake.dart", fake)]);
}

#[test]
fn data_may_gain_the_keys_that_the_change_reads() {
    let app = [(
        "lib/a.dart",
        "int fee(Map json) => json['days']«→ * json['rate']»;",
    )];
    let reader = suite("expect(fee(load('test/loan.json')), 2);");
    for (expected, data) in [
        (Accept, r#"{"days": 2«→, "rate": 1»}"#),
        (Review, r#"{"days": «2→3»}"#),
    ] {
        assert_verdict(
            expected,
            &app,
            &[("test/a_test.dart", &reader), ("test/loan.json", data)],
        );
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_change_no_verdict() {
    for (expected, matcher) in [(Accept, "25"), (Reject, "isPositive")] {
        let text = suite(&format!("\n// é\nexpect(fee(1), «20→{matcher}»);\n"));
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_verdict(
            expected,
            &[("lib/a.dart", APP)],
            &[("test/é a_test.dart", &text)],
        );
    }
}

#[test]
fn tells_new_expectations_from_other_edits() {
    for (expected, body) in [
        (true, "expect(fee(1), «20→25»);"),
        (true, "const wanted = «20→25»; expect(fee(1), wanted);"),
        (true, "expect(find.text(«'a'→'b'»), findsOne);"),
        (true, "verify(() => mailer.send(«'a'→'b'»));"),
        (false, "expect(fee(1«→, 2»), 20);"),
        (
            false,
            "«→when(() => mailer.sender).thenReturn('');» expect(fee(1), 20);",
        ),
    ] {
        let (before, patch) = edited(&[("test/a_test.dart", &suite(body))]);
        assert_eq!(changed_expectations(&before, &patch), expected, "{body}");
    }
}
