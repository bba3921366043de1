/// Runs before every generated test.
Future<void> setUpApp() async {
  TestWidgetsFlutterBinding.ensureInitialized();
  START_UP
}

/// Shows [widget] inside the app's kind of root, below [scopes].
Future<void> pumpApp(
  WidgetTester tester,
  Widget widget, {
  List<Widget Function(Widget)> scopes = const [],
}) {
  final app = APP_WIDGET;
  return pumpRoot(tester, app, scopes: scopes);
}

/// Shows [root] below [scopes], of which the first is outermost.
Future<void> pumpRoot(
  WidgetTester tester,
  Widget root, {
  List<Widget Function(Widget)> scopes = const [],
}) async {
  // The tests' font is wider than a real one.
  await tester.binding.setSurfaceSize(const Size(1200, 1600));
  addTearDown(() => tester.binding.setSurfaceSize(null));
  await tester.pumpWidget(
    scopes.reversed.fold<Widget>(root, (child, scope) => scope(child)),
  );
  await settle(tester);
}

/// Lets short animations and delays end. Unlike `pumpAndSettle`, it returns
/// while a progress indicator spins.
Future<void> settle(WidgetTester tester) async {
  await tester.pump();
  await tester.pump(const Duration(seconds: 1));
  await tester.pump(const Duration(seconds: 1));
}
