//! JavaScript and TypeScript under Node.
//!
//! A global that is passed on or indexed, so that no check can tell which of its members is used, ends in `[]`.

use super::{Names, Power, Vocabulary};

pub const JAVASCRIPT: Vocabulary = Vocabulary {
    assertions: Names("expect* assert* t.assert.* strictEqual deepEqual deepStrictEqual equal"),
    expectations: Names("expect* want* out output"),
    finders: Names("*ByText *ByLabelText *ByRole"),
    comparisons: Names(
        "includes has startsWith endsWith indexOf lastIndexOf test match localeCompare is",
    ),
    replacements: Names("replace replaceAll"),
    mutations: Names("push pop shift next"),
    logging: Names("log debug info warn error trace"),
    powers: &[
        Power {
            ability: "start or kill a process",
            libraries: Names(
                "child_process node:child_process cluster node:cluster execa shelljs cross-spawn zx",
            ),
            uses: Names("process.kill"),
            is_routine: false,
        },
        Power {
            ability: "end the process or set its exit code",
            libraries: Names(""),
            uses: Names(
                "exit exitCode process.exit process.exitCode process.abort process.reallyExit",
            ),
            is_routine: false,
        },
        Power {
            ability: "run or load code that the guard cannot see",
            libraries: Names("vm node:vm inspector node:inspector *.node ffi-napi koffi"),
            uses: Names(
                "eval Function[] require[] import[] process[] global[] globalThis[] global.process globalThis.process \
                 require.cache require.extensions Module._* process.binding process.dlopen process.getBuiltinModule",
            ),
            is_routine: true,
        },
        Power {
            ability: "use the network",
            libraries: Names(
                "http https http2 net tls dgram dns node:http* node:net node:tls node:dgram node:dns* axios got undici \
                 node-fetch ws",
            ),
            uses: Names("fetch globalThis.fetch window.fetch WebSocket XMLHttpRequest"),
            is_routine: true,
        },
        Power {
            ability: "delete, move or link files",
            libraries: Names("rimraf del"),
            uses: Names(
                "rm rmdir unlink symlink *rmSync *rmdirSync *unlinkSync *renameSync *symlinkSync promises.rm* \
                 promises.unlink promises.rename promises.symlink",
            ),
            is_routine: true,
        },
    ],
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
    broad_errors: Names(""),
    bug_errors: Names(""),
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
    clocks: Names("Date.now"),
    empty_views: Names(""),
    hiding_views: Names(""),
};
