use super::keep_up;
use crate::{
    repair::{compile::testing::broken, harness::Sample},
    update::testing::outdated,
};

const SUITE: &str = "test/a_test.dart";
const LIB: &str = "lib/a.dart";
const IMPORTS: &str = "import 'package:app/a.dart';\nimport 'package:mocktail/mocktail.dart';\n\n";
const REPO: &str = "class Tag { const Tag(); }\nabstract class Repo {\n  Future<int> load(String id, {bool fresh = false, Tag tag = const Tag()});\n  \
    Future<List<int>> loadAll(String id);\n  Future<void> save(int value);\n  Future<bool> isOnline();\n  int count({int from = 0});\n  \
    Stream<int> get changes;\n  void ping();\n}\n";

/// `file` once the mocks are kept up, if anything is proposed. Nothing more may be proposed for the result.
#[track_caller]
fn kept_up(before: &str, sample: Sample, file: &str) -> Option<String> {
    let scenario = outdated(&[(LIB, before)], sample.clone());
    let text = scenario.after(keep_up, file)?;
    if sample.cause.compile_errors().next().is_none() {
        let patched = sample.after(&keep_up(scenario.outdated())[0].patch);
        assert_eq!(
            outdated(&[(LIB, before)], patched).after(keep_up, file),
            None,
            "after:\n{text}"
        );
    }
    Some(text)
}

fn suite(set_up: &str, test: &str) -> String {
    format!(
        "{IMPORTS}class MockRepo extends Mock implements Repo {{}}\n\nvoid main() {{\n  late Repo repo;\n  setUp(() {{\n    \
         repo = MockRepo();\n    {set_up}\n  }});\n  test('a', () async {{\n    await run(repo);\n    {test}\n  }});\n}}\n"
    )
}

/// The suite after the body of `run` changed.
#[track_caller]
fn after_change(before: &str, after: &str, suite: &str) -> Option<String> {
    let lib = |body: &str| {
        format!("{REPO}Future<void> run(Repo repo) async {{ final id = next(); {body} }}\n")
    };
    kept_up(
        &lib(before),
        Sample::failing(&[(LIB, &lib(after)), (SUITE, suite)], "Expected: 1"),
        SUITE,
    )
}

#[track_caller]
fn assert_has(text: Option<String>, parts: &[&str]) {
    let text = text.expect("a proposal");
    for part in parts {
        assert_eq!(text.matches(part).count(), 1, "`{part}` in:\n{text}");
    }
}

const LOAD: &str = "when(() => repo.load(any())).thenAnswer((_) async => 1);";

#[test]
fn stubs_all_new_calls_even_if_their_errors_are_caught() {
    let after = "if (!await repo.isOnline()) return; try { await repo.save(await repo.load(id)); } catch (_) {} repo.ping(); repo.changes.listen(print);";
    let stubs = format!(
        "{LOAD}\n    when(() => repo.isOnline()).thenAnswer((_) async => true);\n    when(() => repo.save(any())).thenAnswer((_) async {{}});\n    \
         when(() => repo.changes).thenAnswer((_) => const Stream.empty());\n  }});"
    );
    assert_has(
        after_change("await repo.load(id);", after, &suite(LOAD, "")),
        &[&stubs],
    );
}

#[test]
fn stubs_a_mock_wherever_it_is_made() {
    let stub = "when(() => repo.count()).thenReturn(0);";
    for (outside, inside, expected) in [
        (
            "final repo = MockRepo();\n  ",
            "run(repo);",
            "setUp(() => when(() => repo.count()).thenReturn(0));".to_owned(),
        ),
        (
            "late Repo repo;\n  setUp(() => repo = MockRepo());\n  ",
            "run(repo);",
            format!("repo = MockRepo();\n    {stub}\n  }});"),
        ),
        (
            "",
            "final repo = MockRepo();\n    run(repo);",
            format!("{stub}\n    run(repo);"),
        ),
        (
            "void go() {\n    final repo = MockRepo();\n    run(repo);\n  }\n  ",
            "go();",
            format!("{stub}\n    run(repo);"),
        ),
    ] {
        let suite = format!(
            "{IMPORTS}class MockRepo extends Mock implements Repo {{}}\nvoid main() {{\n  {outside}test('a', () {{\n    {inside}\n  }});\n}}\n"
        );
        assert_has(after_change("", "repo.count();", &suite), &[&expected]);
    }
}

#[test]
fn leaves_mocks_alone_when_only_a_value_changed() {
    assert_eq!(
        after_change(
            "print(await repo.load(id) + 1);",
            "print(await repo.load(id) + 2); [1].count();",
            &suite(LOAD, "")
        ),
        None
    );
    let check = "verify(() => repo.save(1)).called(1);";
    assert_eq!(
        after_change("repo.save(1);", "repo.save(2);", &suite("", check)),
        None
    );
}

#[test]
fn matches_an_argument_that_the_code_now_passes() {
    let suite = suite(
        &format!("{LOAD}\n    when(repo.count).thenReturn(1);"),
        "verify(() => repo.load('a')).called(1);",
    );
    assert_has(
        after_change(
            "repo.load(id); repo.count();",
            "repo.load(id, tag: Tag()); repo.count(from: 2);",
            &suite,
        ),
        &[
            "when(() => repo.load(any(), tag: any(named: 'tag')))",
            "verify(() => repo.load('a', tag: any(named: 'tag')))",
            "when(() => repo.count(from: any(named: 'from')))",
            "registerFallbackValue(FakeTag())",
        ],
    );
}

#[test]
fn a_stub_follows_a_changed_or_dropped_argument() {
    let suite = suite(
        "when(() => repo.load('/v1/7', fresh: true)).thenAnswer((_) async => 1);",
        "",
    );
    assert_has(
        after_change(
            "repo.load('/v1/$id', fresh: true);",
            "repo.load('/v2/$id/all');",
            &suite,
        ),
        &["repo.load('/v2/7/all'))"],
    );
}

#[test]
fn follows_the_member_that_replaced_another() {
    let suite = suite(LOAD, "verify(() => repo.load('a')).called(1);");
    assert_has(
        after_change("await repo.load(id);", "await repo.loadAll(id);", &suite),
        &[
            "when(() => repo.loadAll(any())).thenAnswer((_) async => [1]);",
            "verify(() => repo.loadAll('a')).called(1);",
        ],
    );
}

#[test]
fn retypes_an_answer() {
    let types = "class Page { Page(this.items, {required int total}); final List<int> items; }\n\
        sealed class Result<T> {}\nclass Failure<T> extends Result<T> { Failure(T value); }\nclass Ok<T> extends Result<T> { Ok(T value); }\n";
    for (was, is, old, new) in [
        (
            "int",
            "Future<int>",
            "thenReturn(«4|X»)",
            "thenAnswer((_) async => 4)",
        ),
        (
            "Future<int>",
            "int",
            "thenAnswer((_) => «Future.value(4)|X»)",
            "thenReturn(4)",
        ),
        (
            "Future<void>",
            "Future<bool>",
            "thenAnswer(«(_) async {}|X»)",
            "thenAnswer((_) async => false)",
        ),
        (
            "Future<int>",
            "Stream<int>",
            "thenAnswer((_) async => «4|X»)",
            "thenAnswer((_) => Stream.value(4))",
        ),
        (
            "List<int>",
            "Page",
            "thenReturn(«[4]|X»)",
            "thenReturn(Page([4], total: 0))",
        ),
        (
            "int",
            "Result<int>",
            "thenReturn(«4|X»)",
            "thenReturn(Ok(4))",
        ),
    ] {
        let lib = |result: &str| format!("{types}abstract class Repo {{ {result} get(); }}");
        let sample = broken(&[
            (LIB, &lib(is)),
            (SUITE, &suite(&format!("when(() => repo.get()).{old};"), "")),
        ]);
        assert_has(
            kept_up(&lib(was), sample, SUITE),
            &[&format!("when(() => repo.get()).{new};")],
        );
    }
}

#[test]
fn gives_a_fake_what_the_code_now_reads() {
    let lib = |body: &str| {
        format!(
            "enum Unit {{ piece }}\nclass Item {{ late final String name; late final Unit unit; Future<int> price() => ask(); }}\nString tag(Item item) => {body};"
        )
    };
    let suite = format!(
        "{IMPORTS}class _Item extends Fake implements Item {{\n  @override\n  String get name => 'a';\n\n  @override\n  \
         Future<int> price() => throw UnimplementedError();\n}}\nvoid main() {{ test('a', () => tag(_Item())); }}"
    );
    let sample = Sample::failing(
        &[
            (LIB, &lib("item.name + item.unit.name + item.price()")),
            (SUITE, &suite),
        ],
        "UnimplementedError: unit",
    );
    assert_has(
        kept_up(&lib("item.name"), sample, SUITE),
        &["Future<int> price() async => 0;\n\n  @override\n  Unit get unit => Unit.piece;\n}"],
    );
}

#[test]
fn implements_what_the_compiler_misses() {
    let after = "abstract class Box<T> { Future<T> read(int at, {bool raw = false}); List<T> all([int most = 5]); int get size; set size(int value); }";
    let suite = format!(
        "{IMPORTS}class «Memory|The non-abstract class 'Memory' is missing implementations for these members:» implements Box<String> {{\n  \
         @override\n  String «read|The method has fewer named arguments than those of overridden method.»(int at) => '$at';\n}}\nvoid main() {{}}"
    );
    let mut sample = broken(&[(LIB, after), (SUITE, &suite)]);
    sample.cause.failures[0].compile_errors[0].details =
        " - Box.all\n - Box.size\n - Box.size=\nTry to either\n - provide an implementation,\n"
            .to_owned();
    assert_has(
        kept_up("abstract class Box<T> { T read(int at); }", sample, SUITE),
        &[
            "Future<String> read(int at, {bool raw = false}) async => '$at';",
            "List<String> all([int most = 5]) => const [];",
            "int get size => 0;",
            "set size(int value) {}",
        ],
    );
}

#[test]
fn adds_and_renames_the_keys_of_fixtures() {
    let lib = |fields: &str| {
        format!(
            "enum Tier {{ gold, free }}\nclass User {{ User({{int id = 0, String name = '', Tier tier = Tier.free, int age = 0, String? bio}});\n\
             factory User.fromJson(Map json) => User(id: json['id'] as int, {fields}); }}"
        )
    };
    let before = lib("name: json['name'] as String");
    let after = lib(
        "name: json['full_name'] as String, tier: Tier.values.byName(json['tier'] as String), age: json['age'] as int, bio: json['bio'] as String?",
    );
    let suite = format!(
        "{IMPORTS}void main() {{ test('a', () {{\n  read('fixtures/user.json', '[{{\"id\": 1, \"name\": \"a\"}}]', {{'id': 1}});\n  \
         expect(User.fromJson({{'id': 1, 'name': 'a'}}), User(age: 30));\n}}); }}"
    );
    let file = (
        "test/fixtures/user.json",
        "{\n  \"id\": 1,\n  \"name\": \"a\"\n}\n",
    );
    let sample = || {
        Sample::failing(
            &[(LIB, &after), (SUITE, &suite), file],
            "type 'Null' is not a subtype of type 'String' in type cast",
        )
    };
    assert_has(
        kept_up(&before, sample(), SUITE),
        &[
            "{'id': 1, 'full_name': 'a', 'tier': 'free', 'age': 30}",
            r#"[{"id": 1, "full_name": "a", "tier": "free", "age": 30}]"#,
            "{'id': 1})",
        ],
    );
    assert_has(
        kept_up(&before, sample(), file.0),
        &["  \"full_name\": \"a\",\n  \"tier\": \"free\",\n  \"age\": 30\n}"],
    );
}

#[test]
fn provides_a_new_bloc_as_a_mock() {
    let lib = |body: &str| {
        format!(
            "class Count extends Cubit<int> {{ Count() : super(7); }}\nclass Tile extends StatelessWidget {{ Widget build(BuildContext context) => {body}; }}"
        )
    };
    let suite = format!(
        "{IMPORTS}void main() {{\n  testWidgets('a', (tester) async {{\n    await tester.pumpWidget(Tile());\n  }});\n}}\n"
    );
    let after = lib("Text('${context.watch<Count>().state}')");
    let sample = Sample::failing(
        &[(LIB, &after), (SUITE, &suite)],
        "Could not find the correct Provider<Count> above this Tile Widget",
    );
    assert_has(
        kept_up(&lib("Text('')"), sample.depending_on("bloc_test"), SUITE),
        &[
            "class MockCount extends MockCubit<int> implements Count {}",
            "when(() => count.state).thenReturn(7);",
            "BlocProvider<Count>.value(value: count, child: Tile())",
        ],
    );
}
