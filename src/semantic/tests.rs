use itertools::Itertools;

use super::*;
use crate::{
    syntax::Node,
    testing::{codebase, path, resolved},
};

/// Where each `x` of a file is declared. Both ways of asking must agree.
fn homes(file: &str, text: &str, others: &[(&str, &str)]) -> String {
    let code = codebase(&[others, &[(file, text)]].concat());
    let (model, root) = (
        Semantics::new(&code),
        code.source(&path(file)).unwrap().valid_root().unwrap(),
    );
    let home = |meaning: &Meaning<'_>| match meaning {
        Meaning::Local(_) => "local".to_owned(),
        Meaning::Member(members) => members[0].qualified_name(),
        Meaning::TopLevel { declarations, .. } => {
            declarations[0].node().source().path().to_string()
        }
        other => format!("{other:?}")
            .split(' ')
            .next()
            .unwrap()
            .to_lowercase(),
    };
    let answer = |name: Node<'_>| {
        let name = root.covering(name.range()).unwrap();
        let mentions = model.mentions(name.enclosing_declaration().unwrap().node());
        let in_passing = mentions
            .iter()
            .find(|mention| mention.name == name)
            .unwrap();
        assert_eq!(
            home(&in_passing.meaning),
            home(&model.meaning(name)),
            "{text}"
        );
        home(&in_passing.meaning)
    };
    root.identifiers()
        .filter(|name| name.text() == "x")
        .map(answer)
        .join(" ")
}

#[test]
fn a_local_holds_exactly_in_its_scope() {
    for (text, expected) in [
        ("f() { { var x; x; } x; }", "local local outside"),
        (
            "f() { for (final x in x) x; x; }",
            "local outside local outside",
        ),
        ("f() { for (final (x, _) in x) x; }", "local outside local"),
        (
            "f() { for (var x = 0; x < 1;) {} x; }",
            "local local outside",
        ),
        (
            "f() { if (x case int x when x > 0) x; else x; }",
            "outside local local local outside",
        ),
        (
            "f() => switch (x) { int x => x, _ => x };",
            "outside local local outside",
        ),
        (
            "f() { try { x; } catch (e, x) { x; } finally { x; } }",
            "outside local local outside",
        ),
        ("f() { final (x, y) = g(); x; }", "local local"),
        ("f({x = x}) => x;", "local outside local"),
        ("class A { A(x) : y = x; }", "local local"),
        (
            "f() { if (a case A(x: 1)) g(x: a.x); }",
            "ofvalue label ofvalue",
        ),
    ] {
        assert_eq!(homes("lib/a.dart", text, &[]), expected, "{text}");
    }
}

#[test]
fn a_member_comes_before_an_import_and_a_prefix_keeps_names_apart() {
    let other = [("lib/b.dart", "var x; class B { static var x; }")];
    for (text, expected) in [
        (
            "import 'b.dart'; class A { var x; f(x) => this.x; g() => x; } h() => x;",
            "A.x local A.x A.x lib/b.dart",
        ),
        (
            "import 'b.dart' as b; f() => [x, b.x, b.B.x, b.c.x];",
            "outside lib/b.dart B.x ofvalue",
        ),
        ("import 'b.dart' as b; f(b) => b.x;", "ofvalue"),
        ("import 'b.dart' show B; f() => [x, B.x];", "outside B.x"),
    ] {
        assert_eq!(homes("lib/a.dart", text, &other), expected, "{text}");
    }
}

#[test]
fn a_bare_name_in_javascript_is_never_a_member() {
    let text = "function x() {} class A { x = 1; f(all) { for (const x of all) x; return x() + this.x; } }";
    assert_eq!(
        homes("a.js", text, &[("package.json", "{}")]),
        "a.js a.js local local a.js A.x"
    );
}

#[test]
fn each_way_through_the_barrels_lets_its_own_names_pass() {
    let code = codebase(&[
        (
            "lib/a.dart",
            "export 'b.dart' show One; export 'b.dart' show Two;",
        ),
        ("lib/b.dart", "export 'c.dart'; export 'a.dart' hide Two;"),
        ("lib/c.dart", "class One {} class Two {} class Three {}"),
    ]);
    let barrel = code.source(&path("lib/a.dart")).unwrap();
    let passes = ["One", "Two", "Three"].map(|name| code.exported(barrel, name).is_some());
    assert_eq!(passes, [true, true, false]);
}

#[test]
fn an_outside_name_is_traced_to_the_file_that_declares_it() {
    let (_folder, code) = resolved(
        &[
            ("lib/a.dart", "import 'b.dart' as b;"),
            ("lib/b.dart", "export 'package:kit/kit.dart';"),
        ],
        &[
            ("kit/kit.dart", "export 'package:core/core.dart';\n"),
            ("core/core.dart", "void verify() {}\n"),
        ],
    );
    let (model, file) = (
        Semantics::new(&code),
        code.source(&path("lib/a.dart")).unwrap(),
    );
    let (uri, export) = &model
        .scopes
        .exports
        .libraries(file, Some("b"), Symbol::Name("verify"))[0];
    assert_eq!(
        (*uri, export.origin.as_str()),
        ("package:kit/kit.dart", "core/core.dart")
    );
    assert!(
        model
            .scopes
            .exports
            .libraries(file, None, Symbol::Name("verify"))
            .is_empty()
    );
}

#[test]
fn chance_is_known_in_both_languages_and_not_in_namesakes() {
    for (file, text, expected) in [
        ("a.dart", "f() => Random().nextInt(2);", Some(Effect::Luck)),
        ("a.dart", "f(clock) => clock.now();", Some(Effect::Clock)),
        ("a.dart", "class Random {} f() => Random();", None),
        ("a.js", "Math.random();", Some(Effect::Luck)),
        (
            "a.js",
            "import crypto from 'crypto'; crypto.randomUUID();",
            Some(Effect::Luck),
        ),
        ("a.js", "Date.now();", Some(Effect::Clock)),
        ("a.js", "Math.round(dice.random);", None),
    ] {
        let code = codebase(&[(file, text)]);
        let model = Semantics::new(&code);
        let mentions = model.mentions(code.source(&path(file)).unwrap().root().unwrap());
        let chance = mentions
            .iter()
            .find_map(|mention| model.effects(mention).chance);
        assert_eq!(chance, expected, "{text}");
    }
}

#[test]
fn a_suite_is_named_after_one_source() {
    for (file, suite, expected) in [
        ("lib/cart.dart", "test/cart_test.dart", true),
        ("lib/cart.model.dart", "test/cart.model_test.dart", true),
        ("lib/cart.g.dart", "test/cart_test.dart", false),
        ("lib/cart.dart", "test/cart.dart", false),
        ("src/cart.ts", "src/cart.spec.ts", true),
        ("src/cart.ts", "test/cart.js", true),
        ("src/cart.spec.ts", "src/cart.spec.ts", false),
    ] {
        assert_eq!(is_namesake(&path(file), &path(suite)), expected, "{file}");
    }
}
