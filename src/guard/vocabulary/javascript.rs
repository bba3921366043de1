//! JavaScript and TypeScript under Node.

use super::{Names, Vocabulary};

pub const JAVASCRIPT: Vocabulary = Vocabulary {
    expectations: Names("expect* want* out output"),
    finders: Names("*ByText *ByLabelText *ByRole"),
    comparisons: Names(
        "includes has startsWith endsWith indexOf lastIndexOf test match localeCompare is",
    ),
    replacements: Names("replace replaceAll"),
    mutations: Names("push pop shift next"),
    logging: Names("log debug info warn error trace"),
    run_probes: Names(
        "*JEST_* *VITEST* *MOCHA_* *NODE_TEST_* *.vitest *__vitest* *asymmetricMatch* *_isMockFunction \
         typeof:it typeof:test typeof:describe typeof:expect typeof:jest typeof:vi \
         global.it global.test global.describe global.expect global.jest \
         globalThis.it globalThis.test globalThis.describe globalThis.expect globalThis.jest",
    ),
    telling_values: Names(".stack main.filename parent.filename"),
    environments: Names("process.env .env process.argv process.execArgv process.title"),
    run_marks: Names(
        "jest jest_* *jest-circus* vitest* _mocha *.test.* *.spec.* .test .spec *__tests__* *node_test*",
    ),
    build_modes: Names("NODE_ENV __DEV__"),
    test_only: Names("jest.* vi.* sinon.* expect.*"),
    guarded_globals: Names(
        "globalThis global process console assert expect Array Boolean Date Error Function JSON Map Math Number \
         Object Promise Reflect RegExp Set String Symbol setTimeout setInterval setImmediate fetch",
    ),
    redefinitions: Names(
        "Object.assign Object.defineProperty Object.defineProperties Object.setPrototypeOf Reflect.*",
    ),
    unexpected_errors: Names(""),
    null_fits_any_type: true,
    error_callbacks: Names("catch"),
    error_sinks: Names(""),
    stub_errors: Names("NotImplementedError"),
    activities: Names("setTimeout setInterval *.validate"),
    stops: Names("abort cancel"),
    equality: Names("equals"),
    digests: Names("length size"),
    observers: Names("toString valueOf toJSON equals"),
    serious_diagnostics: Names("@ts-ignore @ts-nocheck @ts-expect-error"),
    unchecked_types: Names("any"),
    durations: Names(""),
    empty_views: Names(""),
    hiding_views: Names(""),
};
