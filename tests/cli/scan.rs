//! `testmend scan`. No project here is resolved.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn scanned(files: &[(&str, &str)]) -> (Sandbox, Value) {
    let project = Sandbox::empty();
    files
        .iter()
        .for_each(|(name, text)| project.write(name, text));
    let before = project.tree();
    let survey = project.run(&["scan", "--json"], 0).json("scan");
    assert_eq!(project.tree(), before);
    (project, survey["packages"][0].clone())
}

#[test]
fn describes_a_flutter_app() {
    let (project, app) = scanned(&[
        (
            "pubspec.yaml",
            "name: shop\ndependencies: {flutter: {sdk: flutter}, provider: any, get_it: any}",
        ),
        (
            "lib/shop.dart",
            "export 'cart.dart';\nexport 'api.dart';\nexport 'page.dart';",
        ),
        (
            "lib/api.dart",
            "final sl = GetIt.instance;\nclass Api { void send() {} }",
        ),
        (
            "lib/cart.dart",
            "class Cart { Cart(this.api, int size, {Item? first}); final Api api; void add() {} }\nclass Item {}",
        ),
        ("lib/cart.g.dart", "class Made {}"),
        (
            "lib/page.dart",
            "\u{feff}import 'package:provider/provider.dart';\r\nimport 'api.dart';\r\n\
             abstract class Base extends StatefulWidget {}\r\nclass Page extends Base {}\r\n\
             class _PageState extends State<Page> { build(context) => f(context.watch<Cart>(), sl<Api>()); }",
        ),
        (
            "test/a_test.dart",
            "import 'package:shop/shop.dart';\nclass Mock implements Api {}\nmain() => Cart();",
        ),
    ]);
    assert_eq!(
        (&app["runner"], &app["testFiles"]),
        (&json!("flutter test"), &json!(["test/a_test.dart"]))
    );
    assert_eq!(
        app["untestedSources"],
        json!(["lib/api.dart", "lib/page.dart"])
    );
    assert_eq!(
        app["stateManagement"],
        json!([{ "approach": "Provider", "confidence": "high", "files": 1,
                 "evidence": ["depends on provider", "imported by 1 file", "watch at lib/page.dart:5"] }])
    );
    let text = project.run(&["analyze"], 0).stdout;
    assert!(
        text.contains("Widgets (2)") && text.contains("Logic classes (2)"),
        "{text}"
    );
    assert!(
        text.contains("Page  lib/page.dart:4  needs Cart (provider), Api (get_it)\n"),
        "{text}"
    );
    assert!(
        text.contains("Cart  lib/cart.dart:1  needs Api (constructor)\n"),
        "{text}"
    );
}

#[test]
fn describes_a_node_package_within_the_settings() {
    let test = "import slug from '../src/slug.js';\ntest('a', () => {});";
    let (_, package) = scanned(&[
        (
            "package.json",
            r#"{"name": "slugs", "type": "module", "scripts": {"test": "vitest run"}}"#,
        ),
        ("pnpm-lock.yaml", ""),
        (
            "testmend.config.json",
            r#"{"testPatterns": ["test/**"], "exclude": ["**/old*"]}"#,
        ),
        ("vitest.config.js", "export const a = 1;"),
        ("src/slug.js", "export default function slugify() {}"),
        ("src/trim.js", "export function trim() {}"),
        ("src/old.js", "export function old() {}"),
        ("src/slug.test.js", test),
        ("test/slug.test.js", test),
        ("test/old.test.js", test),
    ]);
    assert_eq!(package["runner"].as_str().unwrap().to_lowercase(), "vitest");
    assert_eq!(
        package["node"],
        json!({ "packageManager": "pnpm", "moduleType": "module" })
    );
    assert_eq!(package["testFiles"], json!(["test/slug.test.js"]));
    assert_eq!(package["untestedSources"], json!(["src/trim.js"]));
}
