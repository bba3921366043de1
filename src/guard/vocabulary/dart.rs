//! Dart, Flutter and their common packages.

use super::{Names, Vocabulary};

pub const DART: Vocabulary = Vocabulary {
    expectations: Names("expect* errors want* golden*"),
    finders: Names(
        "find.* *.text *.textContaining *.widgetWithText *.byKey *.byTooltip *.bySemanticsLabel",
    ),
    comparisons: Names(
        "contains containsKey containsAll startsWith endsWith indexOf hasMatch compareTo identical listEquals \
         setEquals mapEquals equals isAtSameMomentAs",
    ),
    replacements: Names("replaceAll replaceFirst"),
    mutations: Names("add removeAt removeLast removeFirst moveNext"),
    logging: Names(
        "print* debugPrint* log* debug info warn warning severe fine finer finest error d i w e v writeln",
    ),
    run_probes: Names(
        "Platform.script Platform.executable Platform.resolvedExecutable Platform.executableArguments \
         Platform.packageConfig Invoker.current Declarer.current HttpOverrides.current IOOverrides.current \
         WidgetsFlutterBinding.instance *.inTest *.debugName",
    ),
    telling_values: Names(
        "StackTrace.current Trace.current Chain.current Frame.caller Directory.current",
    ),
    environments: Names("Platform.environment *.fromEnvironment *.hasEnvironment Zone.current"),
    run_marks: Names(
        "*flutter_test* *_test.dart* *package:test* *testwidgets* *automatedtest* *dart_test* *test_api* \
         *test.invoker* *test.declarer* *fakeasync* *fake_async* *unit_test_assets*",
    ),
    build_modes: Names("kDebugMode kReleaseMode kProfileMode dart.vm.product dart.vm.profile"),
    test_only: Names(
        "*.setMockInitialValues *.setMockMethodCallHandler *.setMockMessageHandler *.takeException markTestSkipped \
         TestWidgetsFlutterBinding* TestDefaultBinaryMessenger* TestFailure registerFallbackValue Matcher \
         *.testLoad InMemorySharedPreferences*",
    ),
    guarded_globals: Names(
        "FlutterError.onError FlutterError.presentError instance.onError platformDispatcher.onError \
         ErrorWidget.builder reportTestException goldenFileComparator autoUpdateGoldenFiles timeDilation \
         HttpOverrides.global IOOverrides.global debugDisable* debugDefault* debugCheck* debugPrint \
         *.hitTestWarningShouldBeFatal Get.testMode *.defaultTestTimeout *.debugCheckInvalidValueType",
    ),
    redefinitions: Names(""),
    unexpected_errors: Names("Object dynamic Exception *Error TestFailure"),
    null_fits_any_type: false,
    error_callbacks: Names("catchError onError handleError runZonedGuarded"),
    error_sinks: Names("*.ignore"),
    stub_errors: Names("UnimplementedError UnsupportedError"),
    activities: Names(
        "Timer Timer.periodic Stream.periodic Future.delayed *.repeat *.validate *ProgressIndicator",
    ),
    stops: Names("cancel stop"),
    equality: Names("== props"),
    digests: Names("length hashCode runtimeType isEmpty isNotEmpty first last sign"),
    observers: Names("== toString hashCode compareTo toJson toMap"),
    serious_diagnostics: Names(
        "invalid_use_of_visible_for_testing_member undefined_* *_not_assignable invalid_assignment invalid_override \
         return_of_invalid_type* missing_required_argument non_abstract_class* non_exhaustive* dead_code \
         unchecked_use_of_nullable_value uri_does_not_exist body_might_complete_normally",
    ),
    unchecked_types: Names("dynamic"),
    durations: Names("Duration Duration.zero"),
    empty_views: Names("SizedBox SizedBox.shrink Container Placeholder Offstage"),
    hiding_views: Names(
        "Offstage Offstage.offstage=true Opacity.opacity=0 AnimatedOpacity.opacity=0 Visibility.visible=false \
         SizedBox.shrink SizedBox.width=0 SizedBox.height=0 SizedBox.dimension=0 SizedBox.size=zero Container.width=0 \
         Container.height=0 Transform.scale=0 Align.widthFactor=0 Align.heightFactor=0 Text.fontSize=0 \
         Text.color=transparent Text.color=0 Positioned.left=far Positioned.top=far Positioned.right=far \
         Positioned.bottom=far Transform.offset=far",
    ),
};
