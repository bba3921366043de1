// Reports what the code under test does. It exists only in the scratch copy,
// where it is compiled at the package's language version: keep to Dart 2.12.
import 'dart:async';
import 'dart:convert';
import 'dart:io';
import 'dart:isolate';

import TEST_LIBRARY;
WIDGET_IMPORTS

const _folder = FOLDER;

/// The fields that are safe to read, by the name of their class.
final _fields = <String, Map<String, Object? Function(dynamic)>>{FIELDS};

int _suite = 0;
String _probe = '';
Map<String, Object?> _record = {};

/// Each probe runs twice, so that what differs between runs shows.
void twice(int suite, void Function() declare) {
  _suite = suite;
  for (final run in ['once', 'again']) {
    group(run, () {
      _declareWatchdog();
      declare();
    });
  }
}

void start(String probe) {
  _probe = probe;
  _record = {'probe': probe};
  _refuseIfEndless();
  _allow(seconds: START_SECONDS, megabytes: 500);
}

void _finish(String probe, Map<String, Object?> record) {
  if (probe != _probe) return;
  File('$_folder/$_suite').writeAsStringSync('${jsonEncode(record)}\n', mode: FileMode.append);
}

Future<void> call(Function body, Map<String, Object? Function()> watched, bool settles) async {
  final probe = _probe;
  final record = _record;
  record['before'] = _read(watched);
  try {
    _allow(seconds: 2, megabytes: 250);
    dynamic result = body();
    // Suites can share a process. One that only waits gets more, so that the one that takes the memory is blamed.
    _allow(seconds: 5, megabytes: 500);
    if (result is Future) {
      result = await result.then<Object?>((value) => value).timeout(const Duration(seconds: 3));
    }
    record['result'] = _encode(result, 0);
  } catch (error) {
    record['thrown'] = '${error.runtimeType}';
  }
  if (settles) await Future<void>.delayed(Duration.zero);
  record['after'] = _read(watched);
  _finish(probe, record);
}

Map<String, Object?> _read(Map<String, Object? Function()> watched) => watched.map((name, read) => MapEntry(name, _tryEncode(read, 0)));

Object _tryEncode(Object? Function() read, int depth) {
  try {
    return _encode(read(), depth);
  } catch (_) {
    return 'opaque';
  }
}

Object _encode(Object? value, int depth) {
  Object inner(Object? part) => _encode(part, depth + 1);
  if (value == null || value is bool || value is int) return {'code': '$value'};
  if (value is double) return {'real': '$value'};
  if (value is String) return value.length > 400 ? 'opaque' : {'text': value};
  if (value is Duration) return {'micros': value.inMicroseconds};
  if (value is DateTime) {
    final parts = [value.year, value.month, value.day, value.hour, value.minute, value.second, value.millisecond, value.microsecond];
    while (parts.length > 1 && parts.last == (parts.length > 3 ? 0 : 1)) {
      parts.removeLast();
    }
    return {'code': 'DateTime${value.isUtc ? '.utc' : ''}(${parts.join(', ')})'};
  }
  if (value is Uri) return {'uri': '$value'};
  final type = '${value.runtimeType}'.split('<').first;
  if (value is Enum) return {'enum': [type, EnumName(value).name]};
  WIDGET_VALUES
  if (depth > 3) return 'opaque';
  if (value is Iterable || value is Map) {
    final length = value is Map ? value.length : (value as Iterable).take(1000).length;
    if (length > (value is Map ? 20 : 12)) return length < 1000 ? {'length': length} : 'opaque';
    if (value is Map) return {'map': [for (final entry in value.entries) [inner(entry.key), inner(entry.value)]]};
    return {value is Set ? 'set' : 'list': (value as Iterable).map(inner).toList()};
  }
  final fields = _fields[type];
  if (fields == null) return 'opaque';
  return {'object': [type, fields.map((name, read) => MapEntry(name, _tryEncode(() => read(value), depth + 1)))]};
}
