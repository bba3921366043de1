
class _MockCall {
  _MockCall(this.mock, Invocation invocation)
      : member = invocation.memberName,
        arguments = {
          for (final one in invocation.positionalArguments.asMap().entries) '${one.key}': one.value,
          for (final one in invocation.namedArguments.entries) _nameOf(one.key): one.value,
        };

  final Object mock;
  final Symbol member;

  /// By position or label.
  final Map<String, Object?> arguments;
  var isVerified = false;

  int differencesFrom(Map<String, Object?> expected) => arguments.keys.where((key) => !_matches(expected[key], arguments[key])).length;
}

final _mockCalls = Expando<List<_MockCall>>();
final _argumentMatchers = <String, Object?>{};
var _rehearsals = 0;
_MockCall? _rehearsed, _lastCall;

/// Announces that the next [count] calls of mocks only describe a call, as in `when`.
bool rehearses(int count) {
  _rehearsals = count;
  return true;
}

Invocation heard(Object mock, Invocation invocation) {
  if (_rehearsals > 0) {
    _rehearsals--;
    _rehearsed = _MockCall(mock, invocation);
  } else if (_isOutdated) {
    (_mockCalls[mock] ??= []).add(_lastCall = _MockCall(mock, invocation));
  }
  return invocation;
}

/// Wraps a mock's answer. Code that catches the error of a missing stub would show values that mean nothing.
dynamic answered(dynamic Function() answer) {
  final isReal = _rehearsals == 0 && _isOutdated;
  void report(_MockCall call) => Site(0, const [])._report('unstubbed', {'class': _classOf(call.mock), 'member': _nameOf(call.member)});
  try {
    final dynamic result = answer();
    if (isReal && result == null) report(_lastCall!);
    return result;
  } catch (error) {
    if (isReal && _classOf(error) == 'MissingStubError') report(_lastCall!);
    rethrow;
  }
}

String _nameOf(Symbol symbol) => '$symbol'.split('"')[1];

/// Wraps the matcher in `any(that: …)` or `argThat(…)`.
T argument<T>(String key, T matcher) => _argumentMatchers[key] = matcher;

/// Stands for `verify(…).called(times)`. The arguments with the keys [matched] are not plain values.
void verifying(Site site, List<String> matched, dynamic Function() verify, [Object? times]) {
  _argumentMatchers.clear();
  _rehearsed = null;
  rehearses(1);
  dynamic result;
  try {
    result = verify();
  } on TestFailure {
    if (!_isOutdated || _rehearsed == null) rethrow;
  } finally {
    rehearses(0);
  }
  void report(Map<String, Object?> arguments, int count) =>
      site._report('verification', {'arguments': arguments, 'times': times == null ? null : _difference(times, count)});
  final rehearsed = _rehearsed;
  if (rehearsed == null) return report({}, result.callCount as int);

  final expected = {...rehearsed.arguments, for (final key in matched) key: _argumentMatchers[key] ?? anything};
  final calls = [...?_mockCalls[rehearsed.mock]?.where((call) => call.member == rehearsed.member)];
  if (result != null) {
    for (final call in calls.where((call) => call.differencesFrom(expected) == 0)) {
      call.isVerified = true;
    }
    return report({}, result.callCount as int);
  }
  // A later `verify` may yet claim one of the calls.
  _atEnd(() {
    final open = calls.where((call) => !call.isVerified).toList();
    if (open.isEmpty) return;
    double fit(_MockCall call) => call.arguments.keys.fold(0, (sum, key) => sum + _likeness(expected[key], call.arguments[key]));
    final nearest = open.reduce((best, call) => fit(call) > fit(best) ? call : best);
    final differences = nearest.arguments.map((key, value) => MapEntry(key, _difference(expected[key], value)));
    final updated = differences.map((key, difference) => MapEntry(key, difference == null ? expected[key] : nearest.arguments[key]));
    final same = open.where((call) => identical(call, nearest) || call.differencesFrom(updated) == 0).toList();
    for (final call in same) {
      call.isVerified = true;
    }
    report(differences, same.length);
  });
}

final _postponed = <void Function()>[];

/// Unlike tear-downs, these run in the order in which they were added.
void _atEnd(void Function() action) {
  _postponed.add(action);
  addTearDown(() => _postponed.removeAt(0)());
}
