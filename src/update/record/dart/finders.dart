var _isAsWritten = false;

/// Runs [body] with finders that look only for what the test says.
T _asWritten<T>(T Function() body) {
  _isAsWritten = true;
  try {
    return body();
  } finally {
    _isAsWritten = false;
  }
}

/// Stands for a call of [make], such as `find.text`. [kinds] says what each of its [operands] is.
/// A finder that [mayMiss] is used where finding nothing is in order.
Finder finder(
  Site site,
  List<String> kinds,
  bool mayMiss,
  Function make,
  Object? first, {
  bool? skipOffstage,
  bool? findRichText,
}) =>
    _Following(site, kinds, mayMiss, make, [first], skipOffstage, findRichText);

Finder finderOfTwo(
  Site site,
  List<String> kinds,
  bool mayMiss,
  Function make,
  Object? first,
  Object? second, {
  bool? skipOffstage,
}) =>
    _Following(site, kinds, mayMiss, make, [first, second], skipOffstage, null);

/// In an outdated test, it goes on with what has taken the place of the widget that it cannot find.
class _Following extends Finder {
  _Following(
    this.site,
    this.kinds,
    this.mayMiss,
    this.make,
    this.operands,
    bool? skipOffstage,
    bool? findRichText,
  ) : options = {
        if (skipOffstage != null) #skipOffstage: skipOffstage,
        if (findRichText != null) #findRichText: findRichText,
      },
      super(skipOffstage: skipOffstage ?? true);

  final Site site;
  final List<String> kinds;
  final bool mayMiss;
  final Function make;
  final List<Object?> operands;
  final Map<Symbol, Object?> options;

  String get description => 'the operands $operands';

  Iterable<w.Element> apply(Iterable<w.Element> candidates) =>
      findInCandidates(candidates);

  Iterable<w.Element> findInCandidates(Iterable<w.Element> candidates) {
    final found = _find(operands);
    if (found.isNotEmpty || _isAsWritten || !_isOutdated) {
      _report(found.isEmpty ? 'absent' : 'found');
      return found;
    }
    // `widgetWithText` may need another text, another type, or both.
    for (final changed in [
      [0],
      if (operands.length > 1) ...[
        [1],
        [1, 0],
      ],
    ]) {
      for (final rank in [0, 1, if (!mayMiss) _byLikeness]) {
        final current = [...operands];
        for (final index in changed) {
          current[index] =
              _successor(
                index,
                rank,
                current,
                isAlone: index != changed.last,
              ) ??
              operands[index];
        }
        if (changed.any((index) => identical(current[index], operands[index])))
          continue;
        for (final index in changed) {
          _report({
            'replaced': {
              'operand': index,
              'difference': _difference(operands[index], current[index]),
              'is_guess': rank == _byLikeness,
            },
          });
        }
        return _find(current);
      }
    }
    _report(mayMiss ? 'absent' : 'missed');
    return found;
  }

  /// The one thing that has clearly replaced the operand at [index], beside the [others] or alone.
  Object? _successor(
    int index,
    int rank,
    List<Object?> others, {
    required bool isAlone,
  }) {
    bool isShown(Object? one) => isAlone
        ? (one is w.IconData ? find.byIcon(one) : find.text('$one'))
              .evaluate()
              .isNotEmpty
        : _find([...others]..[index] = one).isNotEmpty;
    final old = _keyText(operands[index]);
    final shown = _candidates(
      kinds[index],
      operands[index],
      rank,
    ).toSet().where(isShown).toList();
    final least = rank == _byLikeness ? 0.5 : 0.0;
    final nearest = _nearest(old, shown.map(_keyText), least: least);
    return nearest.isEmpty
        ? null
        : shown.firstWhere((one) => _keyText(one) == nearest.single);
  }

  List<w.Element> _find(List<Object?> operands) =>
      (Function.apply(make, operands, options) as Finder).evaluate().toList();

  void _report(Object result) {
    _budget = 100;
    site._report('search', {
      'operands': [
        for (final operand in operands) _tryEncode(() => operand, 0),
      ],
      'result': result,
    });
  }

  Iterable<w.Widget> get _widgets =>
      allCandidates.map((element) => element.widget);

  /// What may have replaced [old], by the change's swaps of this [rank].
  Iterable<Object?> _candidates(String kind, Object? old, int rank) {
    Iterable<List<dynamic>> swaps(String kind) => (_settings[kind] as List)
        .cast<List<dynamic>>()
        .where((swap) => swap[2] == rank);
    if (kind == 'icon')
      return swaps('constants')
          .where((swap) => _constant(swap[0] as String) == old)
          .map((swap) => _constant(swap[1] as String))
          .whereType<w.IconData>();
    if (kind == 'type') {
      final names = swaps('types')
          .where((swap) => swap[0] == '$old'.split('<').first)
          .map((swap) => swap[1])
          .toSet();
      return _widgets
          .where((widget) => names.contains(_classOf(widget)))
          .map((widget) => widget.runtimeType);
    }
    final text = _keyText(old);
    if (text is! String) return [];
    final shown = _widgets
        .map((widget) => _textOf(kind, widget))
        .whereType<String>()
        .toSet();
    final texts = rank == _byLikeness
        ? shown
        : swaps('texts').expand(
            (swap) => _reworded(text, swap, shown, isPart: kind == 'part'),
          );
    return kind == 'key'
        ? texts.map((text) => w.ValueKey<String>(text))
        : texts;
  }
}

/// The rank after those of the change's swaps. It serves for texts that the app computes.
const _byLikeness = 2;

Object? _keyText(Object? operand) =>
    operand is w.ValueKey ? operand.value : operand;

String? _textOf(String kind, w.Widget widget) {
  final Object? key = _keyText(widget.key);
  if (kind == 'key') return key is String ? key : null;
  if (kind == 'tooltip')
    return _classOf(widget) == 'Tooltip'
        ? (widget as dynamic).message as String?
        : null;
  if (widget is w.Semantics)
    return kind == 'label' ? widget.properties.label : null;
  if (widget is w.Text) return widget.data ?? widget.textSpan?.toPlainText();
  if (widget is w.RichText) return widget.text.toPlainText();
  return widget is w.EditableText ? widget.controller.text : null;
}

/// What [text] may be after a [swap], whose sides are the fixed parts of a text with holes.
Iterable<String> _reworded(
  String text,
  List<dynamic> swap,
  Set<String> shown, {
  required bool isPart,
}) sync* {
  final from = (swap[0] as List).cast<String>(),
      to = (swap[1] as List).cast<String>();
  RegExp pattern(List<String> parts) => RegExp(
    '^${parts.map(RegExp.escape).join('.*')}\$',
    dotAll: true,
    caseSensitive: false,
  );
  if (isPart && from.any((part) => part.contains(text))) {
    yield to
        .reduce(
          (longest, part) => part.length > longest.length ? part : longest,
        )
        .trim();
  } else if (pattern(from).hasMatch(text)) {
    yield* shown.where(pattern(to).hasMatch);
  }
  if (from.length == 1 && to.length == 1 && text.contains(from.single))
    yield text.replaceAll(from.single, to.single);
}
