//! What Node and its common packages can do.
//!
//! A global that is passed on or indexed, so that nothing tells which of its members is used, ends in `[]`.

use crate::semantic::effect::{Ability, Effect::*};

pub const OUTSIDE: &[Ability] = &[
    Ability::of(
        Process,
        "child_process node:child_process cluster node:cluster execa shelljs cross-spawn zx",
    ),
    Ability::named(Process, "node:process", "process.kill"),
    Ability::named(
        Exit,
        "node:process",
        "exit exitCode process.exit process.exitCode process.abort process.reallyExit",
    ),
    Ability::of(
        HiddenCode,
        "vm node:vm inspector node:inspector *.node ffi-napi koffi",
    ),
    Ability::named(
        HiddenCode,
        GLOBAL,
        "eval Function[] require[] import[] process[] global[] globalThis[] global.process \
         globalThis.process require.cache require.extensions Module._* process.binding \
         process.dlopen process.getBuiltinModule",
    ),
    Ability::of(
        Network,
        "http https http2 net tls dgram dns node:http* node:net node:tls node:dgram node:dns* \
         axios got undici node-fetch ws",
    ),
    Ability::named(
        Network,
        GLOBAL,
        "fetch globalThis.fetch window.fetch WebSocket XMLHttpRequest",
    ),
    Ability::of(RemoveFiles, "rimraf del"),
    Ability::named(
        RemoveFiles,
        "fs node:fs*",
        "rm rmdir unlink symlink *rmSync *rmdirSync *unlinkSync *renameSync *symlinkSync \
         promises.rm* promises.unlink promises.rename promises.symlink",
    ),
    Ability::of(OpenFiles, "fs fs/promises node:fs* fs-extra"),
];

pub const CHANCE: &[Ability] = &[
    Ability::named(Clock, GLOBAL, "Date.now"),
    Ability::named(
        Calendar,
        GLOBAL,
        "*.getTimezoneOffset *.toLocaleDateString *.toLocaleTimeString",
    ),
    Ability::named(Luck, GLOBAL, "Math.random performance.now process.hrtime"),
    Ability::named(
        Luck,
        "crypto node:crypto",
        "*randomUUID *randomBytes *randomInt *getRandomValues",
    ),
];

/// Where the names live that need no import.
const GLOBAL: &str = "globalThis";
