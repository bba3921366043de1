//! What a patch may add to a Dart or Flutter test. Whatever is not listed here is not set-up.

use super::Names;

/// Packages that provide `test` and `expect`.
pub const FRAMEWORKS: Names =
    Names("package:test/test.dart package:flutter_test/flutter_test.dart");
/// Names of the test libraries, which nothing in the project may stand in for.
pub const FRAMEWORK_NAMES: Names = Names(
    "test testWidgets blocTest group setUp setUpAll tearDown tearDownAll expect expectLater expectAsync* fail find \
     finds* throwsA throws* equals isA isTrue isFalse isNull isNotNull isEmpty isNotEmpty closeTo contains \
     hasLength same emits* completes completion matchesGoldenFile verify verifyNever verifyInOrder when any",
);

/// Widgets that are the root of an app.
pub const APPS: Names = Names("MaterialApp CupertinoApp WidgetsApp GetMaterialApp GetCupertinoApp");
/// Widgets that only give a page its frame.
pub const FRAMES: Names = Names("Scaffold Material CupertinoPageScaffold");
/// What may be added to the app widget that a test already pumps.
pub const APP_SETTINGS: Names = Names(
    "localizationsDelegates supportedLocales locale translations fallbackLocale theme darkTheme navigatorKey",
);
/// Lists that may grow.
pub const GROWING_LISTS: Names =
    Names("localizationsDelegates supportedLocales delegates providers");
/// Widgets that give context to their child and show nothing of their own.
pub const ANCESTORS: Names = Names(
    "*App *Provider *Providers *Scope *Theme *Localization *Localizations Scaffold CupertinoPageScaffold Material \
     Card Directionality MediaQuery DefaultTabController DefaultTextStyle DefaultAssetBundle ScaffoldMessenger \
     Overlay OverlayEntry OverlaySupport Portal Form Builder Center Align Padding SafeArea SizedBox Stack \
     Container CustomScrollView ScreenUtilInit Sizer ResponsiveSizer",
);
/// Ancestors that hide an outer one of their kind.
pub const CONTEXTS: Names = Names(
    "Directionality MediaQuery Theme Localizations ProviderScope DefaultTextStyle DefaultAssetBundle",
);
/// Widgets that lift the limits on their child's size, and so can hide an overflow.
pub const ROOMY_ANCESTORS: Names = Names(
    "SingleChildScrollView ListView Row Column Flex FittedBox OverflowBox UnconstrainedBox ConstrainedBox",
);
/// Where an ancestor takes its child.
pub const CHILD_LABELS: Names = Names("child home body builder children slivers initialEntries");
/// What else a library's ancestor may be given.
pub const ANCESTOR_SETTINGS: Names = Names(
    "key create value lazy update dispose providers store container notifier bloc data textDirection delegates \
     length type color style padding alignment width height designSize minTextAdapt bundle path title \
     debugShowCheckedModeBanner scaffoldMessengerKey initialBinding",
);
/// Settings that change how much room text and widgets have.
pub const SCREEN_SETTINGS: Names = Names(
    "setSurfaceSize physicalSize* devicePixelRatio* resetPhysicalSize resetDevicePixelRatio textScale* \
     TextScaler fontSize* size",
);
/// The size of the test surface, which no box around a widget may exceed.
pub const SURFACE_SIZE: f64 = 800.0;
/// Widgets that a finder could take for the one under test.
pub const DISPLAYS: Names =
    Names("Text RichText SelectableText Icon Image Tooltip Semantics *Button *Indicator AppBar");
/// Classes whose arguments are no data of the test.
pub const NEUTRAL_VALUES: Names =
    Names("Locale Duration Size Offset EdgeInsets Color MethodChannel");
pub const IMMUTABLE_TYPES: Names = Names("bool int double num String Duration DateTime RegExp");
/// Named constructors that only build a value.
pub const FACTORIES: Names =
    Names("parse utc now http https fromList empty generate filled initial");
/// Calls that fetch or make a value and change nothing.
pub const LOOKUPS: Names = Names(
    "read watch of get find call getIt sl locator I instance getInstance any anyNamed captureAny value identity \
     toList copyWith createTemp createTempSync",
);

/// Calls that let frames or events pass.
pub const PUMPS: Names = Names("pump pumpAndSettle idle pumpEventQueue flushMicrotasks elapse");
pub const SCROLLS: Names = Names("ensureVisible scrollUntilVisible dragUntilVisible");
/// Gestures that scroll if they are made on one of [`SCROLLABLES`].
pub const DRAGS: Names = Names("drag fling");
pub const SCROLLABLES: Names = Names("Scrollable ListView GridView *ScrollView");
/// What the arguments of a pump or a scroll may call.
pub const FINDER_PARTS: Names = Names("find.* *.at Duration Offset Key ValueKey");

/// Calls that make a library ready for use.
pub const INITIALISERS: Names = Names(
    "ensureInitialized init initFlutter initialize* sqfliteFfiInit loadAppFonts setupFirebase* setupCoreMocks \
     registerAdapter testLoad",
);
/// The same, for a function of the project.
pub const OWN_INITIALISERS: Names =
    Names("init* install* setUp* setup* configure* register* ensure* bootstrap*");
/// Calls that take a placeholder which never reaches the code under test.
pub const PLACEHOLDERS: Names = Names("registerFallbackValue provideDummy");
/// Calls that stand in for a device's stored values.
pub const MOCK_STORES: Names = Names("setMockInitialValues testLoad loadFromString");
pub const MOCK_CHANNELS: Names = Names("setMockMethodCallHandler setMockStreamHandler");
pub const REGISTRATIONS: Names = Names(
    "register registerSingleton* registerLazySingleton* registerFactory* Get.put Get.lazyPut Get.create",
);
pub const RESETS: Names =
    Names("reset* clear* dispose close cancel unregister deleteAll Get.delete tearDown*");
/// Dotted names of the globals through which a library is given its platform.
pub const PLATFORM_SLOTS: Names = Names(
    "*Platform.instance databaseFactory config.allowRuntimeFetching Intl.defaultLocale HydratedBloc.storage \
     controller.updateInterval debugNetworkImageHttpClientProvider",
);
/// Base classes that leave every member to stubs, or to throwing.
pub const DOUBLES: Names = Names("Mock* Fake SmartFake");
/// Ways to let a failure pass unseen.
pub const SWALLOWING: Names =
    Names("takeException catchError onError runZoned* reportTestException warnIfMissed");
