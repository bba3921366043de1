use itertools::Itertools;

use crate::{
    path::Location,
    testing::{codebase, path},
};

/// What the `main` of a test that imports `lib/app.dart` reaches, as `name@depth`.
fn reached(body: &str, files: &[(&str, &str)]) -> String {
    let test = format!("import 'package:app/app.dart'; void main() {{ {body} }}");
    let code = codebase(&[files, &[("test/a_test.dart", &test)]].concat());
    let main = code
        .source(&path("test/a_test.dart"))
        .unwrap()
        .declarations()[0]
        .node();
    let found = code
        .reach([main], 9)
        .into_iter()
        .filter(|found| found.declaration.name() != "main");
    found
        .map(|found| format!("{}@{}", found.declaration.qualified_name(), found.depth))
        .join(" ")
}

#[test]
fn follows_calls_through_barrels_parts_and_prefixes() {
    let files = [
        ("lib/app.dart", "export 'cart.dart';"),
        (
            "lib/cart.dart",
            "import 'tax.dart' as t; part 'sum.dart'; class Cart { get total => _sum(); idle() {} }",
        ),
        ("lib/sum.dart", "part of 'cart.dart'; _sum() => t.tax(1);"),
        ("lib/tax.dart", "tax(rate) => rate; const rate = 1;"),
    ];
    assert_eq!(
        reached("Cart().total;", &files),
        "Cart@1 Cart.total@1 _sum@2 tax@3"
    );
}

#[test]
fn a_hundred_classes_with_the_same_member_stay_apart() {
    let orders = (0..100).map(|n| {
        (
            format!("lib/o{n}.dart"),
            format!("class Order{n} {{ get cents => 1; }}"),
        )
    });
    let barrel = (0..100).map(|n| format!("export 'o{n}.dart';")).join("\n");
    let files = orders
        .chain([("lib/app.dart".to_owned(), barrel)])
        .collect_vec();
    let files = files
        .iter()
        .map(|(name, text)| (name.as_str(), text.as_str()))
        .collect_vec();
    assert_eq!(
        reached("Order7().cents;", &files),
        "Order7@1 Order7.cents@1"
    );
}

#[test]
fn a_widget_leads_to_its_state_and_what_the_framework_calls() {
    let app = "class Home extends StatefulWidget { @override createState() => _HomeState(); }
        class _HomeState extends State<Home> { @override initState() {} build(c) => Tap(onTap: _add); void _add() {} void onTap() {} }";
    assert_eq!(
        reached("Home();", &[("lib/app.dart", app)]),
        "Home@1 Home.createState@2 _HomeState@3 _HomeState.initState@4 _HomeState.build@4 _HomeState._add@5"
    );
}

#[test]
fn a_field_that_a_framework_reads_leads_to_its_type() {
    let app =
        "class Routes extends Config { @override late final Pages pages; late final Idle idle; }
        class Pages {} class Idle {}";
    assert_eq!(
        reached("Routes();", &[("lib/app.dart", app)]),
        "Routes@1 Routes.pages@2 Pages@3"
    );
}

#[test]
fn a_member_is_reached_when_its_type_turns_up_later() {
    let app = "Shape make() => Square.unit(); abstract class Shape { get area; get name; }
        class Square extends Shape { Square.unit(); @override get area => 1; @override get name => ''; }
        extension on Object { get loud => 1; get quiet => 0; }";
    assert_eq!(
        reached("make().area.loud;", &[("lib/app.dart", app)]),
        "make@1 .loud@1 Shape@2 Shape.area@2 Square@2 Square.area@2 Square.unit@2"
    );
}

#[test]
fn a_constructor_leads_to_those_that_it_hands_over_to() {
    let app = "class Base { Base(); Base.idle(); } class Box extends Base { Box.small() : this._(1); Box._(size); }";
    assert_eq!(
        reached("Box.small();", &[("lib/app.dart", app)]),
        "Box@1 Box.small@1 Base@2 Box._@2 Base.Base@2"
    );
}

#[test]
fn a_conditional_import_leads_to_every_platform() {
    let files = [
        (
            "lib/app.dart",
            "import 'stub.dart' if (dart.library.io) 'io.dart'; open() => connect();",
        ),
        ("lib/stub.dart", "connect() => throw 0;"),
        ("lib/io.dart", "connect() => _dial(); _dial() {}"),
    ];
    assert_eq!(
        reached("open();", &files),
        "open@1 connect@2 connect@2 _dial@3"
    );
}

#[test]
fn a_bare_name_in_an_extension_is_a_member_of_what_it_extends() {
    let app = "class Cart { get total => 1; get idle => 0; }
        extension Pay on Cart { pay() => round(total); } extension Round on Cart { round(sum) => sum; }";
    assert_eq!(
        reached("Cart().pay();", &[("lib/app.dart", app)]),
        "Cart@1 Pay.pay@1 Round.round@2 Cart.total@2"
    );
}

#[test]
fn a_test_comes_with_its_hooks_and_the_variables_that_they_use() {
    let text = "void main() { late A a; late B b; final c = 1; setUp(() => a = A(c)); test('other', () => b);
        group('g', () { setUp(() => 0); });
test('this', () => a); }";
    let code = codebase(&[("test/a_test.dart", text)]);
    let nodes = code.test_nodes(&Location {
        path: path("test/a_test.dart"),
        line: 3,
        column: 1,
    });
    assert_eq!(
        nodes.iter().map(|node| node.text()).collect_vec(),
        [
            "test('this', () => a)",
            "setUp(() => a = A(c));",
            "late A a;",
            "final c = 1;"
        ]
    );
}
