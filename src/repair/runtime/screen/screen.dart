// Reports what is on the screen. It exists only in the scratch copy.
import 'dart:convert';

import 'package:flutter/widgets.dart';
import 'package:flutter_test/flutter_test.dart';

void report() {
  final shown = find.byWidgetPredicate((_) => true).evaluate();
  final widgets = shown.map((element) => element.widget).toList();
  final texts = [
    ...widgets.whereType<RichText>().map((own) => own.text.toPlainText()),
    ...widgets.whereType<EditableText>().map((own) => own.controller.text),
  ];
  final keys = widgets.map((own) => own.key).whereType<ValueKey<Object?>>();
  final types = widgets.map((own) => '${own.runtimeType}');
  final screen = {
    'text': texts.where((text) => text.length < 200).toSet().take(80).toList(),
    'key': keys.map((key) => '$key').toSet().take(80).toList(),
    'type': types.where((type) => !type.startsWith('_')).toSet().toList(),
  };
  print('MARK${jsonEncode(screen)}');
}
