// Reports what still animates at the end of a test. It exists only in the
// scratch copy.
import 'dart:convert';

import 'package:flutter/scheduler.dart';
import 'package:flutter/widgets.dart';
import 'package:flutter_test/flutter_test.dart';

bool _isAnimating(Element element) {
  if (element is! StatefulElement) return false;
  final properties = element.state.toDiagnosticsNode().getProperties();
  final tickers = properties.where(
    (own) => own.name?.startsWith('ticker') ?? false,
  );
  final values = tickers.map((property) => property.value);
  return values
      .expand((value) => value is Iterable ? value : [value])
      .any((value) => value is Ticker && value.isTicking);
}

/// `expected` are the finders of what the test expects to be there.
Future<void> report(WidgetTester tester, List<Finder> expected) async {
  for (var second = 0; second < 10; second++) {
    await tester.pump(const Duration(seconds: 1));
  }
  final found = expected.expand((finder) => finder.evaluate()).toSet();
  final animations = <Object>[];
  for (final element in tester.allElements.where(_isAnimating).take(5)) {
    final line = [element];
    element.visitAncestorElements((ancestor) {
      line.add(ancestor);
      return true;
    });
    // What has state of its own can be there with or without the animation.
    final wrappers = line.skip(1).takeWhile((own) => own is! StatefulElement);
    final types = line.map((own) => '${own.widget.runtimeType}'.split('<')[0]);
    animations.add({
      'isExpected': wrappers.followedBy([element]).any(found.contains),
      'widgets': types.toSet().toList(),
    });
  }
  final report = {
    'isSettled': !tester.binding.hasScheduledFrame,
    'animations': animations,
  };
  print('MARK${jsonEncode(report)}');
  fail('The probe has reported.');
}
