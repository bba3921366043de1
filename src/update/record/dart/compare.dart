/// How a matcher was made, which the matcher itself does not tell.
class _Made {
  _Made(this.name, this.operands);

  final String name;
  final List<Object?> operands;
}

final _made = Expando<_Made>();
final _operands = <Object?>[];

T operand<T>(T value) {
  _operands.add(value);
  return value;
}

/// Notes that [matcher] was made from the last [count] operands.
T made<T>(String name, int count, T matcher) {
  final operands = [
    for (var left = count; left > 0; left--) _operands.removeLast(),
  ];
  if (matcher is Matcher)
    _made[matcher] = _Made(name, operands.reversed.toList());
  return matcher;
}

extension Features<T> on TypeMatcher<T> {
  /// [untyped] reads the feature of an object of any class.
  TypeMatcher<T> $having(
    Object? Function(dynamic)? untyped,
    Object? Function(T) feature,
    String description,
    dynamic matcher,
  ) {
    final result = having(feature, description, matcher);
    _made[result] = _Made('having', [
      this,
      (dynamic object) => object is T ? feature(object) : untyped!(object),
      matcher,
    ]);
    return result;
  }
}

bool _matches(Object? expected, Object? actual) {
  try {
    final made = expected is Matcher ? _made[expected] : null;
    if (identical(expected, emitsDone) || identical(actual, emitsDone))
      return identical(expected, actual);
    if (actual is _Thrown) {
      if (made?.name == 'emitsError')
        return _matches(made!.operands.first, actual.error);
      return _expectsThrow(expected) &&
          (expected as dynamic).matchAsync(() => throw actual.error) == null;
    }
    if (made?.name == 'emits' || made?.name == 'completion')
      return _matches(made!.operands.first, actual);
    if (made?.name == 'emitsInOrder') {
      final all = (made!.operands.first as Iterable).toList();
      return all.length == (actual as List).length &&
          all.asMap().entries.every(
            (one) => _matches(one.value, actual[one.key]),
          );
    }
    return !_isAsynchronous(expected) &&
        (expected is Matcher ? expected : equals(expected)).matches(actual, {});
  } catch (_) {
    return false;
  }
}

Map<String, Object?>? _difference(Object? expected, Object? actual) {
  _budget = 100000;
  return _differ(expected, actual, 0);
}

/// Null if [actual] is as [expected].
Map<String, Object?>? _differ(Object? expected, Object? actual, int depth) {
  if (_matches(expected, actual)) return null;
  final made = expected is Matcher ? _made[expected] : null;
  final difference = <String, Object?>{
    'old': _tryEncode(() => made?.operands ?? expected, 0),
    'new': _tryEncode(() => actual is _Thrown ? actual.error : actual, 0),
    if (actual is _Thrown)
      'ending': 'threw'
    else if (_expectsThrow(expected) || made?.name == 'emitsError')
      'ending': 'returned',
  };
  try {
    final parts = depth > _maxDepth
        ? null
        : made == null
        ? _parts(expected, actual, depth + 1)
        : _operandsOf(made, actual, depth + 1);
    if (parts != null) difference['parts'] = parts;
    if (expected is String && actual is String) {
      if (expected.startsWith(RegExp(r'[{[]')))
        difference['decoded'] = _differ(
          jsonDecode(expected),
          jsonDecode(actual),
          depth + 1,
        );
    } else if (expected is! num &&
        expected is! Iterable &&
        expected is! Map &&
        _classOf(expected) == _classOf(actual)) {
      difference['descriptions'] = ['$expected', '$actual'];
    }
  } catch (_) {
    // The value is of another kind than the matcher takes, so it differs as a whole.
  }
  return difference;
}

Object? _parts(Object? expected, Object? actual, int depth) {
  if (expected is Map && actual is Map)
    return {'items': _entries(expected, actual, depth)};
  if (expected is Iterable && actual is Iterable)
    return {
      'items': _items(expected, actual, depth, isOrdered: expected is! Set),
    };
  final fields = _classOf(expected) == _classOf(actual)
      ? _fields[_classOf(actual)]
      : null;
  if (fields == null) return null;
  final differences = <String, Object?>{};
  fields.forEach((name, read) {
    try {
      differences[name] = _differ(read(expected), read(actual), depth);
    } catch (_) {
      // Records and classes of one name share their readers.
    }
  });
  return {'fields': differences};
}

Object? _operandsOf(_Made made, dynamic actual, int depth) {
  final dynamic first = made.operands.first;
  Object each(List<Object?> differences) => {'operands': differences};
  Object? listed(List<Map<String, Object?>> items) => each([
    {
      'old': _encode(first, 0),
      'new': 'opaque',
      'parts': {'items': items},
    },
  ]);
  if (actual is _Thrown) {
    return made.name == 'throwsA' || made.name == 'emitsError'
        ? each([_differ(first, actual.error, depth)])
        : null;
  }
  switch (made.name) {
    case 'equals':
    case 'orderedEquals':
    case 'completion':
    case 'emits':
      return each([_differ(first, actual, depth)]);
    case 'allOf':
      return first is List
          ? null
          : each([
              for (final one in made.operands) _differ(one, actual, depth),
            ]);
    case 'hasLength':
      return each([_differ(first, actual.length, depth)]);
    case 'containsPair':
      return (actual as Map).containsKey(first)
          ? each([null, _differ(made.operands.last, actual[first], depth)])
          : null;
    case 'everyElement':
      final all = actual as Iterable;
      return all.any((one) => _matches(first, one))
          ? null
          : each([_differ(first, all.first, depth)]);
    case 'unorderedEquals':
      return listed(
        _items(first as Iterable, actual as Iterable, depth, isOrdered: false),
      );
    case 'contains':
      final nearest = _nearest(
        first,
        actual is Map ? actual.keys : actual as Iterable,
      );
      return nearest.isEmpty
          ? null
          : each([_differ(first, nearest.single, depth)]);
    case 'containsAll':
    case 'containsAllInOrder':
      final all = (actual as Iterable).toList();
      final others = all.where(
        (one) => !(first as Iterable).any((wanted) => _matches(wanted, one)),
      );
      final kept = [
        for (final wanted in first as Iterable)
          all.any((one) => _matches(wanted, one))
              ? all.firstWhere((one) => _matches(wanted, one))
              : _nearest(wanted, others).single,
      ];
      final isOrdered = made.name == 'containsAllInOrder';
      if (isOrdered)
        kept.sort((one, other) => all.indexOf(one) - all.indexOf(other));
      return listed(_items(first, kept, depth, isOrdered: isOrdered));
    case 'emitsInOrder':
      final events = actual as List<Object?>;
      if (!(first as Iterable).contains(emitsDone)) events.remove(emitsDone);
      final items = _items(first, events, depth, isOrdered: true);
      // The matcher says nothing of what follows its last event.
      while (items.length > first.length && items.last['from'] == null) {
        items.removeLast();
      }
      return listed(items);
    case 'having':
      final dynamic read = made.operands[1];
      return each([
        _differ(first, actual, depth),
        _differ(made.operands.last, read(actual), depth),
      ]);
  }
  return null;
}

/// One for each of the actual elements, with the index of the expected one that it comes `from`.
List<Map<String, Object?>> _items(
  Iterable<Object?> expectedOnes,
  Iterable<Object?> actualOnes,
  int depth, {
  required bool isOrdered,
}) {
  final expected = expectedOnes.toList(),
      actual = actualOnes.take(_maxElements).toList();
  final from = List<int?>.filled(actual.length, null);
  final unused = [for (var index = 0; index < expected.length; index++) index];
  void pair(int index, int origin) => unused.remove(from[index] = origin);
  // Where the length is the same, what is still in its place stays there.
  for (
    var index = 0;
    expected.length == actual.length && index < actual.length;
    index++
  ) {
    if (_matches(expected[index], actual[index])) pair(index, index);
  }
  int previous(int index) =>
      from.take(index).lastWhere((origin) => origin != null, orElse: () => -1)!;
  int next(int index) => from
      .skip(index)
      .firstWhere((origin) => origin != null, orElse: () => expected.length)!;
  for (var index = 0; index < actual.length; index++) {
    if (from[index] != null) continue;
    final equal = unused
        .where((origin) => _matches(expected[origin], actual[index]))
        .toList();
    if (equal.isNotEmpty)
      pair(
        index,
        equal.firstWhere(
          (origin) => origin > previous(index),
          orElse: () => equal.first,
        ),
      );
  }
  final changed = [
    for (var index = 0; index < actual.length; index++)
      for (final origin in unused)
        if (from[index] == null)
          [
            index,
            origin,
            (_likeness(expected[origin], actual[index]) * 1000).round(),
          ],
  ];
  int distance(List<int> pair) => (pair[0] - pair[1]).abs();
  changed.sort(
    (one, other) => other[2] != one[2]
        ? other[2] - one[2]
        : distance(one) - distance(other),
  );
  if (isOrdered && expected.length == actual.length)
    changed.insertAll(0, changed.where((pair) => distance(pair) == 0).toList());
  for (final candidate in changed) {
    final index = candidate[0], origin = candidate[1];
    final keepsOrder =
        !isOrdered || previous(index) < origin && origin < next(index);
    if (from[index] == null && unused.contains(origin) && keepsOrder)
      pair(index, origin);
  }
  final order = [for (var index = 0; index < actual.length; index++) index];
  if (!isOrdered)
    order.sort(
      (one, other) =>
          (from[one] ?? expected.length + one) -
          (from[other] ?? expected.length + other),
    );
  return [
    for (final index in order)
      from[index] == null
          ? {'value': _tryEncode(() => actual[index], 0)}
          : {
              'from': from[index],
              'value': _tryEncode(() => actual[index], 0),
              'difference': _differ(
                expected[from[index]!],
                actual[index],
                depth,
              ),
            },
  ];
}

/// The same for a map. The expected order is kept, and a new entry follows the one that it follows in [actual].
List<Map<String, Object?>> _entries(
  Map<Object?, Object?> expected,
  Map<Object?, Object?> actual,
  int depth,
) {
  final keys = expected.keys.toList();
  Map<String, Object?> entry(Object? key, int? from) => {
    'from': from,
    if (!expected.containsKey(key)) 'key': _encode(key, 0),
    'value': _tryEncode(() => actual[key], 0),
    if (from != null)
      'difference': _differ(expected[keys[from]], actual[key], depth),
  };
  final origins = {
    for (final key in actual.keys.where(expected.containsKey))
      key: keys.indexOf(key),
  };
  for (final key in actual.keys.where((key) => !expected.containsKey(key))) {
    final renamed = keys.indexWhere(
      (old) =>
          !origins.containsValue(keys.indexOf(old)) &&
          _matches(expected[old], actual[key]),
    );
    if (renamed >= 0) origins[key] = renamed;
  }
  final order = origins.keys.toList()
    ..sort((one, other) => origins[one]! - origins[other]!);
  var place = 0;
  for (final key in actual.keys) {
    if (!origins.containsKey(key)) order.insert(place, key);
    place = order.indexOf(key) + 1;
  }
  return [for (final key in order) entry(key, origins[key])];
}

/// The one of [candidates] that is clearly the most like [expected], or none.
List<T> _nearest<T>(
  Object? expected,
  Iterable<T> candidates, {
  double least = 0.5,
}) {
  final ranked = [
    for (final candidate in candidates.toSet())
      MapEntry(candidate, _likeness(expected, candidate)),
  ];
  ranked.sort((one, other) => other.value.compareTo(one.value));
  final isClear =
      ranked.isNotEmpty &&
      ranked.first.value >= least &&
      (ranked.length == 1 || ranked[1].value < ranked.first.value - 0.02);
  return isClear ? [ranked.first.key] : [];
}

/// From 0 to 1.
double _likeness(Object? expected, Object? actual) {
  if (_matches(expected, actual)) return 1;
  if (expected is String && actual is String)
    return _textLikeness(expected, actual);
  final made = expected is Matcher ? _made[expected] : null;
  if (made?.name == 'having')
    return _likeness(made!.operands.first, actual) * 0.9;
  if (made != null) return _likeness(made.operands.first, actual);
  if (expected is Matcher || expected is num) return 0;
  if (_classOf(expected) != _classOf(actual) &&
      !(expected is Map && actual is Map))
    return 0;
  String spelled(Object? value) =>
      jsonEncode(_tryEncode(() => value, _maxDepth - 3));
  return _textLikeness(spelled(expected), spelled(actual));
}

/// The share of pairs of letters that two texts have in common. Texts that differ only in numbers are much alike.
double _textLikeness(String one, String other) {
  List<String> pairs(String text) => [
    for (var end = 2; end <= text.length + 2; end++)
      ' $text '.substring(end - 2, end),
  ];
  double share(String one, String other) {
    final left = <String, int>{};
    for (final pair in pairs(one)) {
      left[pair] = (left[pair] ?? 0) + 1;
    }
    var shared = 0;
    for (final pair in pairs(other)) {
      if ((left[pair] = (left[pair] ?? 0) - 1) >= 0) shared++;
    }
    return 2 * shared / (one.length + other.length + 2);
  }

  String shape(String text) =>
      text.toLowerCase().replaceAll(RegExp(r'-?\d+([.,]\d+)*'), '0');
  const longest = 2000;
  if (one.length > longest || other.length > longest)
    return one.length == other.length ? 0.5 : 0;
  return 0.6 * share(shape(one), shape(other)) + 0.39 * share(one, other);
}
