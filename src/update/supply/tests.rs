use itertools::Itertools;

use super::argument;
use crate::{
    patch::splice,
    repair::{edit::wrap::insert_item, harness::Sample},
    syntax::DeclarationKind,
    testing::path,
    update::{Outdated, testing::outdated},
};

const SUITE: &str = "test/a_test.dart";
const MOCKTAIL: &str = "import 'package:mocktail/mocktail.dart';\n";

/// The suite once each call of `callee` has a value for its last parameter.
fn supplied_with(
    before: &str,
    after: &str,
    suite: &str,
    callee: &str,
    has_generator: bool,
) -> String {
    let suite = format!("import 'package:app/a.dart';\n{suite}");
    let sample =
        Sample::failing(&[("lib/a.dart", after), (SUITE, &suite)], "").depending_on("bloc_test");
    let scenario = outdated(&[("lib/a.dart", before)], sample);
    let outdated = Outdated {
        has_generator,
        ..scenario.outdated()
    };
    let mut declared = outdated.code.declarations_named(callee).into_iter();
    let callee = declared
        .find(|found| !found.is(DeclarationKind::Class))
        .unwrap();
    let parameter = callee.parameters().pop().unwrap();
    let calls = outdated.code.source(&path(SUITE)).unwrap().calls();
    let lacking = calls.filter(|call| {
        call.name() == callee.name()
            && call
                .argument_for(parameter.name, &callee.parameters())
                .is_none()
    });
    let edits = lacking.flat_map(|call| {
        let supplied = argument(outdated, call, callee, &parameter).expect("a value");
        let label = String::from_iter(
            parameter
                .is_named
                .then(|| format!("{}: ", parameter.label())),
        );
        [
            supplied.edits,
            vec![insert_item(
                call.argument_list(),
                None,
                &(label + &supplied.code),
            )],
        ]
        .concat()
    });
    splice(
        &suite,
        edits.unique_by(|edit| (edit.range.clone(), edit.text.clone())),
    )
    .unwrap()
}

fn supplied(before: &str, after: &str, suite: &str, callee: &str) -> String {
    supplied_with(before, after, suite, callee, false)
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert_eq!(text.matches(part).count(), 1, "`{part}` in:\n{text}");
    }
}

#[test]
fn keeps_the_old_behaviour() {
    for (before, after, value) in [
        (
            "int f({int n = 4}) => n;",
            "int f({required int n}) => n;",
            "n: 4",
        ),
        (
            "int f({int? n}) => 1;",
            "int f({required int? n}) => 1;",
            "n: null",
        ),
        (
            "int f({int? n}) => n ?? 9;",
            "int f({required int n}) => n;",
            "n: 9",
        ),
        (
            "int f() => g() + 30;",
            "int f(int extra) => g() + extra;",
            "30",
        ),
        (
            "const _most = 6;\nbool f() => g() < _most;",
            "bool f(int limit) => g() < limit;",
            "6",
        ),
        (
            "String f() => 'Hello, World!';",
            "String f(String who) => 'Hello, $who!';",
            "'World'",
        ),
        (
            "int f() => DateTime.now().day;",
            "int f(DateTime Function() now) => now().day;",
            "() => DateTime.now()",
        ),
        (
            "void f() { g(); }",
            "void f(bool on) { if (on) { g(); } }",
            "true",
        ),
        (
            "void f() { g(); }",
            "void f(bool on) { if (!on) return; g(); }",
            "true",
        ),
        (
            "void f() { g(); }",
            "void f(bool loud) { if (loud) h(); g(); }",
            "false",
        ),
        ("int f() => g();", "int f(int scale) => scale * g();", "1"),
        ("int f() => g();", "int f(int fee) => g() + fee;", "0"),
    ] {
        assert_has(
            &supplied(before, after, "void main() { f(); }", "f"),
            &[&format!("f({value});")],
        );
    }
}

#[test]
fn passes_what_the_class_used_to_make_unless_that_reaches_outside() {
    let lib = |work: &str, cart: &str| {
        format!(
            "import 'dart:io';\nclass Pricer {{ int of() => {work}; }}\nclass Cart {{ {cart} }}"
        )
    };
    for (work, value) in [
        ("1", "Cart(Pricer())"),
        ("File('a').lengthSync()", "Cart(FakePricer())"),
    ] {
        let before = lib(work, "Cart(); final _pricer = Pricer();");
        let after = lib(work, "Cart(Pricer p) : _pricer = p; final Pricer _pricer;");
        assert_has(
            &supplied(
                &before,
                &after,
                "void main() { test('a', () { Cart(); }); }",
                "Cart",
            ),
            &[value],
        );
    }
}

#[test]
fn takes_the_suites_value_before_the_apps() {
    let after = "void f({required String user}) {}\nvoid run() => f(user: 'app');";
    for (body, value) in [
        ("const user = 'ann'; f();", "f(user: user)"),
        ("const user = 1; f();", "f(user: 'app')"),
        ("f(); const user = 'late';", "f(user: 'app')"),
        ("f(user: 'bob' ); f();", "f(user: 'bob')"),
    ] {
        assert_has(
            &supplied(
                "void f() {}",
                after,
                &format!("void main() {{ {body} }}"),
                "f",
            ),
            &[value],
        );
    }
}

#[test]
fn equal_objects_get_one_value() {
    let after =
        "class Todo extends Equatable { const Todo({required this.note}); final String note; }";
    let suite = "const input = Todo();\nvoid main() { test('a', () { final note = 'x'; expect(input, Todo()); }); }";
    let text = supplied(
        "class Todo extends Equatable { const Todo(); }",
        after,
        suite,
        "Todo",
    );
    assert_eq!(
        text.matches("Todo(note: 'first note')").count(),
        2,
        "{text}"
    );
}

#[test]
fn matches_anything_in_a_stub() {
    let after = "class Seat {}\nabstract class Hall { int book({required Seat seat}); }";
    let suite = format!(
        "{MOCKTAIL}void main() {{\n  int anyBooking() => hall.book();\n  test('a', () {{\n    when(anyBooking);\n    verify(() => hall.book());\n  }});\n}}"
    );
    let text = supplied("", after, &suite, "book");
    assert_eq!(
        text.matches("book(seat: any(named: 'seat'))").count(),
        2,
        "{text}"
    );
    assert_has(
        &text,
        &[
            "setUpAll(() => registerFallbackValue(FakeSeat()));",
            "class FakeSeat",
        ],
    );

    let suite = "import 'package:mockito/mockito.dart';\nvoid main() { when(hall.book()); }";
    assert_has(
        &supplied("", after, suite, "book"),
        &["when(hall.book(seat: anyNamed('seat')))"],
    );
}

const SHOP: &str = "abstract class Stock { int count(); }\n\
    abstract class Wallet { Future<void> save(String code, {bool sync = false}); void ping(); bool get isOpen; int unused(); }\n\
    class Shop { Shop(this.stock, {required Wallet wallet}) : _wallet = wallet; final Stock stock; final Wallet _wallet;\n\
    Future<void> buy() async { if (!_wallet.isOpen) return; _wallet.ping(); await _wallet.save('a', sync: true); } }";

#[test]
fn declares_and_stubs_a_mock_as_the_suite_does() {
    let suite = format!(
        "{MOCKTAIL}\nclass _MockStock extends Mock implements Stock {{}}\n\nvoid main() {{\n  late Stock stock;\n  late Shop shop;\n\n  \
         setUp(() {{\n    stock = _MockStock();\n    shop = Shop(stock);\n  }});\n\n  test('a', () => Shop(stock));\n}}\n"
    );
    let text = supplied("", SHOP, &suite, "Shop");
    assert_has(
        &text,
        &[
            "class _MockWallet extends Mock implements Wallet {}",
            "  late Stock stock;\n  late Wallet wallet;\n",
            "    stock = _MockStock();\n    wallet = _MockWallet();\n    when(() => wallet.isOpen).thenReturn(true);\n    \
         when(() => wallet.save(any(), sync: any(named: 'sync'))).thenAnswer((_) async {});\n    shop = Shop(stock, wallet: wallet);",
        ],
    );
}

#[test]
fn a_local_mock_gets_a_local_neighbour() {
    let suite = format!(
        "{MOCKTAIL}class StockMock extends Mock implements Stock {{}}\nvoid main() {{\n  test('a', () {{\n    final mockStock = StockMock();\n    Shop(mockStock);\n  }});\n}}\n"
    );
    assert_has(
        &supplied("", SHOP, &suite, "Shop"),
        &[
            "StockMock();\n    final mockWallet = WalletMock();\n",
            "wallet: mockWallet",
        ],
    );
}

#[test]
fn mockito_needs_its_generator_and_a_fake_does_not() {
    let suite = "import 'package:mockito/mockito.dart';\n@GenerateMocks([Stock])\nvoid main() {\n  test('a', () {\n    Shop(MockStock());\n  });\n}\n";
    assert_has(
        &supplied_with("", SHOP, suite, "Shop", true),
        &[
            "[Stock, Wallet]",
            "late MockWallet wallet;",
            "when(wallet.isOpen).thenReturn(true);",
        ],
    );
    assert_has(
        &supplied("", SHOP, suite, "Shop"),
        &[
            "wallet: FakeWallet()",
            "bool get isOpen => true;",
            "Future<void> save(String code, {bool sync = false}) async {}",
        ],
    );
}

#[test]
fn a_mock_bloc_starts_in_the_real_ones_state_and_is_no_constant() {
    let after = "class Count extends Cubit<int> { Count() : super(7); }\nclass Page { const Page(this.count); final Count count; }";
    let suite = format!(
        "{MOCKTAIL}void main() {{\n  test('a', () {{\n    show(const [Page(), Page(), Gap()]);\n  }});\n}}\n"
    );
    assert_has(
        &supplied("", after, &suite, "Page"),
        &[
            "class MockCount extends MockCubit<int> implements Count {}",
            "when(() => count.state).thenReturn(7);",
            "show([Page(count), Page(count), const Gap()]);",
        ],
    );
}
