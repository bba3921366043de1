// Starts the real app, shut off from the machine, and reports what lies above
// one of its widgets. It exists only in the scratch copy.
import 'dart:async';
import 'dart:convert';
import 'dart:io';

import 'package:flutter/widgets.dart';
import 'package:flutter_test/flutter_test.dart';

import 'APP_LIBRARY' as app;

Never _refuse(Object? what) => throw StateError('The probe may not open $what');

T _inScratch<T>(String path, T Function() create) {
  final isAbsolute = Zone.root.run(() => File(path).isAbsolute);
  final isInside = !isAbsolute || path.startsWith(Directory.current.path);
  return isInside ? Zone.root.run(create) : _refuse(path);
}

void _startApp() {
  final Function main = app.main;
  IOOverrides.runZoned<void>(
    () => Function.apply(main, [if (main is! Function()) <String>[]]),
    createFile: (path) => _inScratch(path, () => File(path)),
    createDirectory: (path) => _inScratch(path, () => Directory(path)),
    createLink: (path) => _inScratch(path, () => Link(path)),
    socketConnect: (host, _, {sourceAddress, sourcePort = 0, timeout}) =>
        _refuse(host),
    socketStartConnect: (host, _, {sourceAddress, sourcePort = 0}) =>
        _refuse(host),
    serverSocketBind:
        (address, _, {backlog = 0, v6Only = false, shared = false}) =>
            _refuse(address),
  );
}

void main() {
  testWidgets('TEST_NAME', (tester) async {
    final errors = <String>[];
    void note(Object error) => errors.add('$error'.trim().split('\n').first);

    final reportError = FlutterError.onError;
    FlutterError.onError = (details) => note(details.exception);
    runZonedGuarded(_startApp, (error, _) => note(error));
    for (var frame = 0; frame < 20; frame++) {
      await tester.pump(const Duration(milliseconds: 100));
    }
    FlutterError.onError = reportError;

    final subjects = tester.allElements.where(
      (element) => '${element.widget.runtimeType}'.split('<')[0] == 'SUBJECT',
    );
    final places = subjects.followedBy(find.byType(Navigator).evaluate());
    final above = <String>{};
    for (final place in places.take(1)) {
      place.visitAncestorElements((ancestor) {
        above.add('${ancestor.widget.runtimeType}');
        return true;
      });
    }
    final report = {
      'isShown': subjects.isNotEmpty,
      'above': above.toList(),
      'errors': errors.take(5).toList(),
    };
    print('MARK${jsonEncode(report)}');
    fail('The probe has reported.');
  });
}
