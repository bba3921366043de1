use super::*;
use crate::testing::{path, resolved};

const PACKAGES: &[(&str, &str)] = &[
    (
        "http/http.dart",
        "import 'src/io.dart';\nclass Client {}\nFuture get(Uri url) {}\n",
    ),
    (
        "http/src/io.dart",
        "import 'stub.dart'\n    if (dart.library.io) 'dart:io';\n",
    ),
    ("http/src/stub.dart", ""),
    (
        "kit/kit.dart",
        "class Base {}\nclass State {}\nclass Button {}\nclass Fake {}\nmixin M {}\n",
    ),
    (
        "toast/toast.dart",
        "final _channel = MethodChannel('t');\nextension Toast on String {\n  void toast() {}\n}\n",
    ),
    (
        "sums/sums.dart",
        "import 'dart:math';\n/// No MethodChannel here.\nint sum(List<int> all) => 0;\n",
    ),
];

/// What `run` can reach, with `library` around it.
fn reach(library: &str, gestures: Gestures) -> Risks {
    let files = [
        ("lib/a.dart", library),
        ("lib/barrel.dart", "export 'dart:io';\nexport 'deep.dart';"),
        (
            "lib/deep.dart",
            "import 'dart:io';\nvoid deep() => exit(1);\nvoid get() {}",
        ),
        ("lib/stub.dart", "void store() {}"),
        (
            "lib/switch.dart",
            "export 'stub.dart' if (dart.library.io) 'deep.dart';",
        ),
    ];
    let (_folder, code) = resolved(&files, PACKAGES);
    let run = code
        .definition(code.source(&path("lib/a.dart")).unwrap(), "run")
        .unwrap();
    Safety::new(&code).of(&[run.node()], gestures)
}

fn hazard(library: &str) -> Option<String> {
    let library = format!("import 'dart:io';\nimport 'package:kit/kit.dart';\n{library}");
    reach(&library, Gestures::None)
        .hazard
        .map(|culprit| culprit.name)
}

#[test]
fn finds_every_way_to_a_file() {
    let mut missed = Vec::new();
    for library in [
        "run() => File('a');",
        "run() { // Open it.\n File('a'); }",
        "run() => '${File('a')}';",
        "run() => [1].map(File.new);",
        "run() => new File('a');",
        "run() => help(); help() => more(); more() => File('a');",
        "final file = File('a'); run() => file;",
        "int get a => 1; set a(int it) => File('a'); run() => a = 1;",
        "class A { final f = File('a'); } run() => A();",
        "class A { A() { File('a'); } } class B extends A {} run() => B();",
        "class A { A.open() { File('a'); } } class B extends A { B() : super.open(); } run() => B();",
        "class A { const A(); m() => File('a'); } run() => const A().m();",
        "class A { const A.n(); m() => File('a'); } run() => const A.n()..m();",
        "class A { static m() => n(); static n() => File('a'); } run() => A.m();",
        "class A { factory A.read() => File('a'); } run() => A.read();",
        "class A { factory A() = B; } class B implements A { B() { File('a'); } } run() => A();",
        "class A { factory A() = B.n; } class B implements A { factory B.n() => File('a'); } run() => A();",
        "class A { static m() => File('a'); } typedef B = A; run() => B.m();",
        "mixin M { m() => File('a'); } class A with M {} run() => A().m();",
        "class A { m() => File('a'); } class B = A with M; run() => B().m();",
        "class A { m() {} n() => m(); } class B extends A { @override m() => File('a'); } run() => B().n();",
        "class A extends Base { @override void anything() => File('a'); } run() => A();",
        "class A extends State { initState() => File('a'); } run() => A();",
        "class A { operator +(o) => File('a'); } run() => A() + 1;",
        "class A { call() => File('a'); } run() => A()();",
        "class A { toString() => '${File('a')}'; } run() => '${A()}';",
        "class A { get g => File('a'); } run() { if (A() case A(g: 1)) {} }",
        "class A { late final f = File('a'); } run() => A().f;",
        "enum E { a; m() => File('a'); } run() => E.values.first.m();",
        "extension on String { m() => File(this); } run() => 'a'.m();",
        "class A { const A(); m() => File('a'); } f([a = const A()]) => a.m(); run() => f();",
        "save() => File('a'); f({Function g = save}) => g(); run() => f();",
        "save() => File('a'); run() { final g = save; g(); }",
        "save() => File('a'); run() => f(1 > 0 ? save : null);",
        "save() => File('a'); run() => f(a: {save: 1});",
        "class A { A(f); } class B extends A { B() : super(File('a')); } run() => B();",
        "class A { final f; A() : f = File('a'); } run() => A<int>();",
        "class A<T> { A.n() { File('a'); } } run() => A<int>.n();",
        "class A { static final f = File('a'); m() => f; } run() => A().m();",
        "extension E on int { static m() => File('a'); } run() => E.m();",
        "run() => Button(onPressed: make()); make() => File('a');",
        "class A { get g => File('a'); m() => Button(onPressed: g ? () {} : null); } run() => A().m();",
        "save() => File('a'); f({save = save}) => save(); run() => f();",
        "get all => [File('a')]; run() { for (final all in all) {} }",
        "class A { get g => File('a'); } run() { final A(:g) = A(); }",
        "class A { get onTap => File('a'); } run() => A().onTap == null;",
        "int get a => 1; class B {} set a(int it) => File('a'); run() => a = 1;",
        "class W { W({this.onTap}) { onTap!(); } } run() => W(onTap: () => File('a'));",
    ] {
        missed.extend((hazard(library).as_deref() != Some("File")).then_some(library));
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn finds_the_other_doors() {
    for (library, name) in [
        (
            "import 'dart:io' as io; run() => io.Process.run('a');",
            "Process",
        ),
        (
            "import 'dart:io'; run() => RawSecureSocket.connect();",
            "RawSecureSocket",
        ),
        (
            "import 'dart:ffi'; run() => DynamicLibrary.open('a');",
            "DynamicLibrary",
        ),
        ("import 'barrel.dart'; run() => Socket.connect();", "Socket"),
        ("import 'barrel.dart' as b; run() => b.deep();", "exit"),
        ("import 'switch.dart'; run() => store();", "store"),
        (
            "import 'deep.dart'; import 'package:http/http.dart' as http; run() => http.get(url);",
            "get",
        ),
        (
            "import 'package:http/http.dart'; class A extends Client {} run() => A();",
            "Client",
        ),
        (
            "import 'package:toast/toast.dart'; run() => 'a'.toast();",
            "toast",
        ),
        (
            "import 'package:unfetched/a.dart'; run() => Thing();",
            "Thing",
        ),
        (
            "import 'dart:io'; class A { exit(n) {} } class B extends A { m() => exit(1); } run() => B().m();",
            "exit",
        ),
        ("run() => const MethodChannel('a');", "MethodChannel"),
        ("run() => Image.network('a');", "Image"),
        ("external void f(); run() => f();", "external"),
    ] {
        assert_eq!(
            reach(library, Gestures::None)
                .hazard
                .map(|culprit| culprit.name)
                .as_deref(),
            Some(name),
            "{library}"
        );
    }
}

#[test]
fn leaves_alone_what_cannot_run() {
    for library in [
        "run(File? file) => file is File ? 'File' : <File>[];",
        "run(int pid) { final exit = pid; return f(stdout: exit); }",
        "class A { m() => 1; save() => File('a'); } run() => A().m();",
        "class A { static m() => 1; final f = File('a'); } run() => A.m();",
        "class A { m() => File('a'); } class FakeA extends Fake implements A {} run() => FakeA().m();",
        "class A { A(); factory A.read() => File('a'); } run() => A();",
        "run() { for (final pid in [1]) { f(pid); } try {} catch (exit) { f(exit); } }",
        "T same<T>(T value) => value; run() => same(1);",
        "class File {} run() => File();",
        "import 'package:sums/sums.dart'; run() => sum([HttpStatus.ok]);",
    ] {
        assert_eq!(hazard(library), None, "{library}");
    }
}

#[test]
fn a_handler_runs_only_with_gestures() {
    for handler in ["() => save()", "save", "ready ? save : null"] {
        let library = format!(
            "import 'dart:io'; import 'package:kit/kit.dart';
             class W {{ W({{this.onTap}}); final onTap; m() => Button(onPressed: onTap); }}
             save() => File('a'); run() => W(onTap: {handler}).m();"
        );
        assert!(
            reach(&library, Gestures::None).hazard.is_none(),
            "{handler}"
        );
        assert!(reach(&library, Gestures::Any).hazard.is_some(), "{handler}");
    }
}

#[test]
fn the_clock_is_chance_and_a_date_is_not() {
    assert!(
        reach(
            "run() => age(); age() => DateTime.now().year;",
            Gestures::None
        )
        .chance
        .is_some()
    );
    assert!(
        reach("run() => DateTime(2020).year;", Gestures::None)
            .chance
            .is_none()
    );
}

#[test]
fn an_extension_of_the_tests_counts_only_for_test_code() {
    let code = crate::testing::codebase(&[
        ("lib/a.dart", "show(shelf) => shelf.load();"),
        (
            "test/disk.dart",
            "import 'dart:io'; extension on String { load() => File(this); } read() => 'a'.load();",
        ),
    ]);
    let is_safe = |name| {
        let risks =
            Safety::new(&code).of_declaration(code.declarations_named(name)[0], Gestures::Any);
        risks.hazard.is_none()
    };
    assert!(is_safe("show") && !is_safe("read"));
}
