// Reports what assertions see, and lets those of outdated tests pass. It exists only in the scratch copy,
// where it is compiled at the package's language version: keep to Dart 2.12.
import 'dart:async';
import 'dart:convert';
import 'dart:io';

import TEST_LIBRARY;
WIDGET_IMPORTS
import 'testmend_constants.dart';

final Map<String, dynamic> _settings = jsonDecode(SETTINGS) as Map<String, dynamic>;

dynamic get _liveTest => (Zone.current[#test.invoker] as dynamic)?.liveTest;

String get _test => '${_liveTest?.test.name}';

bool get _isOutdated => (_settings['tests'] as List).contains(_test);

// A trail holds the rounds of loops and the calls of helpers that led to some code, innermost first.
final _rounds = <String, int>{};
var _caller = const <List<int>>[];

/// Starts a round of the loop at [place].
List<List<int>> round(int place, List<List<int>> trail) =>
    [[place, _rounds.update('$_test $place $trail', (round) => round + 1, ifAbsent: () => 0)], ...trail];

/// Wraps the last argument of a helper's call, which is evaluated just before the helper starts.
T passing<T>(int place, List<List<int>> trail, T argument) {
  _caller = [[place, 0], ...trail];
  return argument;
}

List<List<int>> entered(List<List<int>> trail) {
  final caller = _caller;
  _caller = const [];
  return [...caller, ...trail];
}

final _reported = <String>{};
final _journal = File('${_settings['folder']}/$pid-${Object().hashCode}');
final _counts = <String, int>{};

/// An assertion or a finder, which may have been made before the test that uses it.
class Site {
  Site(this._place, this._trail);

  final int _place;
  final List<List<int>> _trail;

  void _report(String kind, Object? seen) {
    const maxPasses = 500;
    if (seen == null && _counts.update('$_test $_place', (count) => count + 1, ifAbsent: () => 1) > maxPasses) return;
    final line = jsonEncode({'place': _place, 'trail': _trail, 'test': _test, 'suite': _liveTest?.suite.path, 'seen': {kind: seen}});
    if (_reported.add(line)) _journal.writeAsStringSync('$line\n', mode: FileMode.append);
  }

  void _compare(Object? expected, Object? actual) => _report('comparison', _difference(expected, actual));
}

/// Stands for `expect` and `expectLater`.
dynamic check(Site site, dynamic actual, dynamic matcher, {String? reason, dynamic skip}) {
  final isRecorded = _isOutdated && (skip == null || skip == false);
  if (isRecorded && (actual is _Thrown || !_isAsynchronous(matcher))) {
    final expected = matcher is Function ? wrapMatcher(matcher) : matcher;
    _asWritten(() => _matches(expected, actual)) ? site._report('comparison', null) : site._compare(expected, actual);
    return Future<void>.value();
  }
  final outcome = isRecorded ? _outcome(site, actual, matcher as Matcher) : null;
  if (outcome != null) return expectLater(outcome, completes);
  site._report('comparison', null);
  return _asWritten(() => expectLater(actual, matcher, reason: reason, skip: skip));
}

/// Stands for an `expect` that has the expected value first.
dynamic checkSwapped(Site site, dynamic expected, dynamic other, {String? reason, dynamic skip}) {
  final made = other is Matcher ? _made[other] : null;
  final actual = made?.name == 'equals' ? made!.operands.first : other;
  if (actual is Matcher) return expectLater(expected, actual, reason: reason, skip: skip);
  return check(site, actual, expected, reason: reason, skip: skip);
}

/// Reports on a comparison that the test spells out itself, for which [expected] is the matcher.
bool _claim(Site site, bool holds, Object? expected, Object? actual) {
  holds || !_isOutdated ? site._report('comparison', null) : site._compare(expected, actual);
  return holds || _isOutdated;
}

bool isEqual(Site site, Object? actual, Object? expected) => _claim(site, actual == expected, expected, actual);

bool isEqualSwapped(Site site, Object? expected, Object? actual) => isEqual(site, actual, expected);

/// The list only carries the type.
bool isOf<T>(Site site, Object? actual, List<T> _) => _claim(site, actual is T, isA<T>(), actual);

/// Stands for a call of the [method] `contains`, `containsKey`, `startsWith` or `endsWith`.
bool holds(Site site, String method, dynamic actual, dynamic part) {
  final questions = <String, dynamic Function()>{
    'contains': () => actual.contains(part),
    'containsKey': () => actual.containsKey(part),
    'startsWith': () => actual.startsWith(part),
    'endsWith': () => actual.endsWith(part),
  };
  final answer = questions[method]!() as bool;
  if (actual is! String && actual is! Iterable && actual is! Map) return answer;
  final matcher = predicate((Object? _) => answer);
  _made[matcher] = _Made(method == 'containsKey' ? 'contains' : method, [part]);
  return _claim(site, answer, matcher, actual);
}

/// Wraps bloc_test's `expect` and `errors`.
dynamic Function()? expecting(Site site, dynamic Function()? expected) {
  Object? spy(Object? matcher) {
    if (!_isOutdated) {
      site._report('comparison', null);
      return matcher;
    }
    return predicate((Object? actual) {
      site._compare(matcher, actual);
      return true;
    });
  }

  if (expected == null) return null;
  return () {
    final Object? matcher = expected();
    return matcher is Future ? matcher.then(spy) : spy(matcher);
  };
}

/// The actual value of an assertion, or what it throws.
Object? attempt(Object? Function() actual) {
  if (!_isOutdated) return actual();
  try {
    return actual();
  } catch (error) {
    return _Thrown(error);
  }
}

Future<Object?> attemptLater(Future<Object?> Function() actual) =>
    _isOutdated ? actual().then<Object?>((value) => value, onError: (Object error) => _Thrown(error)) : actual();

class _Thrown {
  _Thrown(this.error);

  final Object error;
}

bool _isAsynchronous(dynamic matcher) {
  try {
    return matcher is Matcher && (matcher as dynamic).matchAsync != null;
  } on NoSuchMethodError {
    return false;
  }
}

bool _expectsThrow(Object? matcher) =>
    _isAsynchronous(matcher) && '${(matcher as Matcher).describe(StringDescription())}'.startsWith('throws');

/// Waits for what [matcher] would wait for, and compares it. Null if only the matcher knows how.
Future<void>? _outcome(Site site, Object? actual, Matcher matcher) {
  final made = _made[matcher];
  if (_expectsThrow(matcher) && (actual is Function || actual is Future) || made?.name == 'completion' && actual is Future) {
    final result = Future<Object?>.sync(() => actual is Function ? actual() : actual);
    return result.then((value) => site._compare(matcher, value), onError: (Object error) => site._compare(matcher, _Thrown(error)));
  }
  if (actual is! Stream || made == null) return null;
  final isSequence = made.name == 'emitsInOrder';
  final expected = isSequence ? (made.operands.first as Iterable).toList() : <Object?>[matcher];
  bool isOneEvent(Object? one) =>
      !_isAsynchronous(one) || identical(one, emitsDone) || const ['emits', 'emitsError'].contains(_made[one!]?.name);
  if (!expected.every(isOneEvent)) return null;
  return _events(actual, expected).then((events) {
    if (!isSequence) return site._compare(matcher, events.isEmpty ? emitsDone : events.first);
    site._compare(matcher, events);
  });
}

/// The events of [stream], with `emitsDone` for its end. A stream need not end, so a pause does as well.
Future<List<Object?>> _events(Stream<Object?> stream, List<Object?> expected) {
  const maxSurplus = 16;
  final events = <Object?>[];
  final done = Completer<List<Object?>>();
  late StreamSubscription<Object?> subscription;
  Timer? pause;
  var isAsExpected = true;
  void finish() {
    pause?.cancel();
    subscription.cancel();
    if (!done.isCompleted) done.complete(events);
  }

  void wait() {
    pause?.cancel();
    pause = Zone.root.createTimer(Duration(seconds: isAsExpected ? 5 : 1), finish);
  }

  void add(Object? event) {
    isAsExpected = isAsExpected && events.length < expected.length && _matches(expected[events.length], event);
    events.add(event);
    final isComplete = events.length >= expected.length + (isAsExpected ? 0 : maxSurplus);
    isComplete || identical(event, emitsDone) ? finish() : wait();
  }

  subscription = stream.listen(add, onError: (Object error) => add(_Thrown(error)), onDone: () => add(emitsDone));
  wait();
  return done.future;
}

const _maxLetters = 200000, _maxElements = 999, _maxEntries = 999, _maxDepth = 10;

/// How many more objects one comparison may encode, since they can refer to each other.
var _budget = 0;

Object? _encodeOwn(Object value, String type) {
  if (--_budget < 0 || value is Matcher) return 'opaque';
  if (value is Type) return {'type': '$value'};
  if (value is Function) return {'object': ['Function', {}]};
  if (value is Future) return {'object': ['Future', {}]};
  if (value is Stream) return {'object': ['Stream', {}]};
  final name = value is Iterable || value is Map ? null : _constantFor(value);
  return name == null ? null : {'constant': name};
}

Object _encodeUnknown(Object value, String type) =>
    {'object': [type, {if (value is Exception || value is Error) 'message': _tryEncode(() => (value as dynamic).message, _maxDepth)}]};

Object? _constant(String name) {
  try {
    return constants[name]?.call();
  } catch (_) {
    return null;
  }
}

String? _constantFor(Object value) {
  final names = constants.keys.where((name) => _constant(name) == value);
  return names.isEmpty ? null : names.first;
}
