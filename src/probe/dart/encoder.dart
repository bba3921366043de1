
// The library that this is part of sets the limits, and has `_encodeOwn` and `_encodeUnknown`.

/// The fields that are safe to read, by the name of their class.
final _fields = <String, Map<String, Object? Function(dynamic)>>{FIELDS};

/// All records have one class.
String _classOf(Object? value) {
  final type = '${value.runtimeType}';
  return type.startsWith('(') && value is! Function ? 'Record' : type.split('<').first;
}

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
  if (value is String) return value.length > _maxLetters ? 'opaque' : {'text': value};
  if (value is Duration) return {'micros': value.inMicroseconds};
  if (value is DateTime) {
    final parts = [value.year, value.month, value.day, value.hour, value.minute, value.second, value.millisecond, value.microsecond];
    while (parts.length > 1 && parts.last == (parts.length > 3 ? 0 : 1)) {
      parts.removeLast();
    }
    return {'code': 'DateTime${value.isUtc ? '.utc' : ''}(${parts.join(', ')})'};
  }
  if (value is Uri) return {'uri': '$value'};
  final type = _classOf(value);
  if (value is Enum) return {'enum': [type, EnumName(value).name]};
  final own = _encodeOwn(value, type);
  if (own != null) return own;
  WIDGET_VALUES
  if (depth > _maxDepth) return 'opaque';
  if (value is Iterable || value is Map) {
    final length = value is Map ? value.length : (value as Iterable).take(1000).length;
    if (length > (value is Map ? _maxEntries : _maxElements)) return length < 1000 ? {'length': length} : 'opaque';
    if (value is Map) return {'map': [for (final entry in value.entries) [inner(entry.key), inner(entry.value)]]};
    return {value is Set ? 'set' : 'list': (value as Iterable).map(inner).toList()};
  }
  final fields = _fields[type];
  if (fields == null) return _encodeUnknown(value, type);
  return {'object': [type, fields.map((name, read) => MapEntry(name, _tryEncode(() => read(value), depth + 1)))]};
}
