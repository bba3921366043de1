class _MockCall {
  _MockCall(this.mock, Invocation invocation)
    : member = invocation.memberName,
      arguments = {
        for (final one in invocation.positionalArguments.asMap().entries)
          '${one.key}': one.value,
        for (final one in invocation.namedArguments.entries)
          _nameOf(one.key): one.value,
      };

  final Object mock;
  final Symbol member;
  final test = _test;

  /// By position or label. In a rehearsal, some are matchers.
  final Map<String, Object?> arguments;
  var isVerified = false;

  /// The real calls of the same member in this test.
  List<_MockCall> get realOnes => [
    ...?_mockCalls[mock]?.where(
      (call) => call.member == member && call.test == test,
    ),
  ];

  bool fits(Map<String, Object?> expected) =>
      arguments.keys.every((key) => _matches(expected[key], arguments[key]));

  /// Most calls agree in the arguments that are left at their defaults, so those count for little.
  double likenessTo(Map<String, Object?> expected) =>
      arguments.keys.fold(0, (sum, key) {
        final weight = expected[key] == null || expected[key] is bool ? 0.1 : 1;
        return sum + weight * _likeness(expected[key], arguments[key]);
      });

  Map<String, Object?> differencesFrom(Map<String, Object?> expected) =>
      arguments.map(
        (key, value) => MapEntry(key, _difference(expected[key], value)),
      );
}

/// A call of a mock that only describes calls, as in `when`. The arguments with the keys [_matched] are matchers.
class Rehearsal {
  Rehearsal(
    this._member, [
    this._matched = const [],
    this._site,
    this._isStub = false,
  ]);

  final String? _member;
  final List<String> _matched;
  final Site? _site;
  final bool _isStub;
  _MockCall? _call;

  void _hear(_MockCall call) {
    _call = call
      ..arguments.addAll({
        for (final key in _matched) key: _argumentMatchers[key] ?? anything,
      });
    _argumentMatchers.clear();
    if (_site == null || _liveTest == null) return;
    (_described[call.mock] ??= []).add(this);
    _atEnd(() => _follow(call));
  }

  /// Reports the call that has taken the place of the one described: each must be the nearest to the other.
  void _follow(_MockCall own) {
    final calls = own.realOnes;
    bool isMade(_MockCall described) =>
        calls.any((call) => call.fits(described.arguments));
    if (isMade(own)) return _site!._verified({});
    final ofKind = _described[own.mock]!
        .where((other) => other._isStub == _isStub)
        .map((other) => other._call!);
    final rivals = ofKind.where(
      (other) => other.member == own.member && other.test == own.test,
    );
    final open = calls.where(
      (call) => !rivals.any((rival) => call.fits(rival.arguments)),
    );
    if (!_isOutdated || open.isEmpty) return;
    final nearest = _likest(open, own);
    final likeness = nearest.likenessTo(own.arguments);
    if (rivals.any(
      (rival) =>
          !isMade(rival) && nearest.likenessTo(rival.arguments) > likeness,
    ))
      return;
    _site!._verified(nearest.differencesFrom(own.arguments));
  }
}

extension on Site {
  void _verified(Map<String, Object?> arguments, [Object? times]) =>
      _report('verification', {'arguments': arguments, 'times': times});
}

_MockCall _likest(Iterable<_MockCall> calls, _MockCall described) =>
    calls.reduce(
      (best, call) =>
          call.likenessTo(described.arguments) >
              best.likenessTo(described.arguments)
          ? call
          : best,
    );

final _mockCalls = Expando<List<_MockCall>>();
final _described = Expando<List<Rehearsal>>();
final _argumentMatchers = <String, Object?>{};
var _rehearsals = <Rehearsal>[];
_MockCall? _lastCall;

/// Announces the next calls of mocks.
bool rehearses(List<Rehearsal> rehearsals) {
  _argumentMatchers.clear();
  _rehearsals = rehearsals;
  return true;
}

Invocation heard(Object mock, Invocation invocation) {
  final call = _MockCall(mock, invocation);
  // A mock from another package rehearses unheard.
  _rehearsals = _rehearsals
      .skipWhile(
        (next) => next._member != null && next._member != _nameOf(call.member),
      )
      .toList();
  _rehearsals.isEmpty
      ? (_mockCalls[mock] ??= []).add(_lastCall = call)
      : _rehearsals.removeAt(0)._hear(call);
  return invocation;
}

/// Wraps a mock's answer. Code that catches the error of a missing stub would show values that mean nothing.
dynamic answered(dynamic Function() answer) {
  final isReal = _rehearsals.isEmpty && _isOutdated;
  void report(_MockCall call) => Site(0, const [])._report('unstubbed', {
    'class': _classOf(call.mock),
    'member': _nameOf(call.member),
  });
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
void verifying(
  Site site,
  List<String> matched,
  dynamic Function() verify, [
  Object? times,
]) {
  final rehearsal = Rehearsal(null, matched);
  rehearses([rehearsal]);
  dynamic result;
  try {
    result = verify();
  } on TestFailure {
    if (!_isOutdated || rehearsal._call == null) rethrow;
  } finally {
    rehearses([]);
  }
  void report(Map<String, Object?> arguments, int count) => site._verified(
    arguments,
    times == null ? null : _difference(times, count),
  );
  final described = rehearsal._call;
  final calls = described?.realOnes ?? [];
  if (result != null) {
    for (final call in calls.where((call) => call.fits(described!.arguments))) {
      call.isVerified = true;
    }
    return report({}, result.callCount as int);
  }
  // A later `verify` may yet claim one of the calls.
  _atEnd(() {
    final open = calls.where((call) => !call.isVerified).toList();
    if (calls.isEmpty && _matches(times ?? 1, 1)) _substitute(site, described!);
    if (open.isEmpty) return;
    final nearest = _likest(open, described!), expected = described.arguments;
    final differences = nearest.differencesFrom(expected);
    final updated = differences.map(
      (key, difference) => MapEntry(
        key,
        difference == null ? expected[key] : nearest.arguments[key],
      ),
    );
    final same = open
        .where((call) => identical(call, nearest) || call.fits(updated))
        .toList();
    for (final call in same) {
      call.isVerified = true;
    }
    report(differences, same.length);
  });
}

/// Reports the one call of the same mock that the change makes where it made the [described] one.
void _substitute(Site site, _MockCall described) {
  final swaps = (_settings['methods'] as List).cast<List<dynamic>>();
  final successors = swaps
      .where((swap) => swap[0] == _nameOf(described.member))
      .map((swap) => swap[1]);
  final calls = [...?_mockCalls[described.mock]].where(
    (call) =>
        call.test == described.test &&
        !call.isVerified &&
        successors.contains(_nameOf(call.member)),
  );
  if (calls.length != 1) return;
  _budget = 100000;
  site._report('substitute', {
    'method': _nameOf(calls.single.member),
    'arguments': calls.single.arguments.map(
      (key, value) => MapEntry(key, _tryEncode(() => value, 0)),
    ),
  });
}

final _postponed = <void Function()>[];

/// Unlike tear-downs, these run in the order in which they were added.
void _atEnd(void Function() action) {
  _postponed.add(action);
  addTearDown(() => _postponed.removeAt(0)());
}
