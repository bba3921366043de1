//! The values that are made within the limits of a repair.

use super::{AtHand, Writer};
use crate::semantic::value::Data;
use crate::testing::{codebase, path, resolved};

const LIB: &str = "
        import 'package:http/http.dart' as http;
        class Clock { const Clock(); }
        class Api { get() => http.get(url); }
        abstract class Notes {}
        class MemoryNotes implements Notes {}
        class RemoteNotes implements Notes { final api = Api(); }
        class Editor { Editor(this._clock, {required Notes notes, int limit = 3}); final Clock _clock; }
        class Sync { Sync({Api? api}) : _api = api ?? Api(); }
        class Alarm { const Alarm(this.clock, {required int at}); final Clock clock; }
        class Rate { Rate(this.cents); final int cents; }
        class Fee { Fee(this.cents); final int cents; }
        final fee = Fee(30);
        sealed class Result<T> {}
        class Ok<T> extends Result<T> { Ok(this.value); final T value; }
        abstract class Screen { Screen(this._notes); final Notes _notes; }
        class Inbox extends Screen { Inbox(super.notes, TextEditingController search); }
        typedef Timepiece = Clock;
        class Tally = _Tally with Counting;
        abstract class _Tally { _Tally(Timepiece clock); }
        class Form { Form(int Function(String, {required bool trim}) count, (int, {bool on}) pair); }
    ";

fn written(data: Data, type_: &str, at_hand: &[AtHand]) -> Option<String> {
    let code = codebase(&[
        ("lib/a.dart", LIB),
        ("test/a_test.dart", "import 'package:app/a.dart';"),
    ]);
    let mut writer = Writer::new(&code, code.source(&path("test/a_test.dart")).unwrap());
    let made = writer.maker(data).using(at_hand).instance(&type_.into());
    made.map(|value| value.code)
}

#[test]
fn is_real_where_that_is_harmless() {
    for (type_, made) in [
        ("Editor", "Editor(const Clock(), notes: MemoryNotes())"),
        ("Api", "FakeApi()"),
        ("Sync", "Sync(api: FakeApi())"),
        ("Fee", "Fee(30)"),
        ("Rate", "FakeRate()"),
    ] {
        assert_eq!(written(Data::Forbidden, type_, &[]).unwrap(), made);
    }
}

#[test]
fn uses_what_is_at_hand() {
    let notes = [AtHand::new("notes".into(), "RemoteNotes".into())];
    assert_eq!(
        written(Data::Forbidden, "Editor", &notes).unwrap(),
        "Editor(const Clock(), notes: notes)"
    );
}

#[test]
fn only_a_sample_makes_up_values() {
    assert_eq!(
        written(Data::Empty, "Result<Rate>", &[]).unwrap(),
        "Ok(Rate(0))"
    );
    assert_eq!(
        written(Data::Empty, "Alarm", &[]).unwrap(),
        "const Alarm(Clock(), at: 0)"
    );
    assert_eq!(written(Data::Forbidden, "String", &[]), None);
}

#[test]
fn sees_through_super_parameters_aliases_and_mixin_applications() {
    for (type_, made) in [
        ("Inbox", "Inbox(MemoryNotes(), TextEditingController())"),
        ("Tally", "Tally(const Clock())"),
        ("Api?", "FakeApi()"),
    ] {
        assert_eq!(written(Data::Forbidden, type_, &[]).unwrap(), made);
    }
}

#[test]
fn made_up_data_can_be_the_last_resort_or_the_rule() {
    for (data, type_, made) in [
        (Data::LastResort, "Fee", "Fee(30)"),
        (Data::LastResort, "Rate", "Rate(7)"),
        (Data::LastResort, "Sync", "Sync(api: FakeApi())"),
        (Data::Typical, "Result<List<Fee>>", "Ok([Fee(7), Fee(3)])"),
        (
            Data::Empty,
            "Form",
            "Form((_, {required trim}) => 0, (0, on: false))",
        ),
    ] {
        assert_eq!(written(data, type_, &[]).unwrap(), made);
    }
}

fn store(main: &str) -> Option<String> {
    let text = format!(
        "import 'package:redux/redux.dart';
             import 'package:http/http.dart' as http;
             class Score {{ const Score(); }}
             class Upload {{ call() => http.post(url); }}
             Score reduce(Score score, action) => score;
             void log(store, action, next) => next(action);
             void main() async {{ {main} }}"
    );
    let (_folder, code) = resolved(
        &[
            ("lib/main.dart", &text),
            ("test/a_test.dart", "import 'package:app/main.dart';"),
        ],
        &[("redux/redux.dart", "class Store<State> {}")],
    );
    Writer::new(&code, code.source(&path("test/a_test.dart")).unwrap())
        .maker(Data::Forbidden)
        .store(&"Store<Score>".into())
        .map(|store| store.code)
}

const PLAIN: &str = "Store<Score>(reduce, initialState: const Score())";

#[test]
fn a_store_is_made_as_the_app_makes_it() {
    let logged = "Store<Score>(reduce, initialState: const Score(), middleware: [log])";
    assert_eq!(store(&format!("final store = {logged};")).unwrap(), logged);
    assert_eq!(
        store("Store(reduce, initialState: const Score());").unwrap(),
        PLAIN
    );
    assert_eq!(store("Store<int>(count, initialState: 0);"), None);
}

#[test]
fn a_store_does_without_what_a_test_cannot_have() {
    for main in [
        "Store<Score>(reduce, initialState: const Score(), middleware: [Upload()]);",
        "final own = [log]; Store<Score>(reduce, initialState: const Score(), middleware: own);",
        "final saved = await load(); Store<Score>(reduce, initialState: saved);",
    ] {
        assert_eq!(store(main).unwrap(), PLAIN, "{main}");
    }
}

#[test]
fn a_name_that_is_spread_in_a_copied_list_is_imported() {
    let code = codebase(&[
        ("lib/a.dart", "const some = [1]; final all = [...some];"),
        ("test/a_test.dart", ""),
    ]);
    let mut writer = Writer::new(&code, code.source(&path("test/a_test.dart")).unwrap());
    let copied = writer.copy(code.declarations_named("all")[0].value().unwrap());
    assert_eq!(copied.unwrap(), "[...some]");
    assert_eq!(writer.imports().next().unwrap().1, "some");
}

#[test]
fn only_what_an_object_can_reach_makes_it_a_fake() {
    let code = codebase(&[
        (
            "lib/a.dart",
            "import 'dart:io';
             String read() => File('notes').readAsStringSync();
             class Disk { load() => read(); }
             class Cache { Cache({Disk? disk}) : _disk = disk ?? Disk(); load() => _disk.load(); }
             class Plan { next() => Process.review; }
             enum Process { review }",
        ),
        ("test/a_test.dart", "import 'package:app/a.dart';"),
    ]);
    let mut writer = Writer::new(&code, code.source(&path("test/a_test.dart")).unwrap());
    for (type_, expected) in [
        ("Disk", "FakeDisk()"),
        ("Cache", "Cache(disk: FakeDisk())"),
        ("Plan", "Plan()"),
    ] {
        let made = writer.maker(Data::Forbidden).instance(&type_.into());
        assert_eq!(made.unwrap().code, expected);
    }
}
