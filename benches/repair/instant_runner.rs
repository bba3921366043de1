//! This program posing as `dart test`, with the results that the generated project would have and none of the wait.

use std::{
    env,
    ffi::OsString,
    fs,
    io::{self, BufWriter, Write},
};

use serde_json::{Value, json};

use crate::support::Sandbox;

/// Returns a `PATH` on which `dart` is this program.
pub fn install(project: &Sandbox) -> OsString {
    let bin = project.beside("bin");
    fs::create_dir(&bin).unwrap();
    fs::copy(
        env::current_exe().unwrap(),
        bin.join("dart").with_extension(env::consts::EXE_EXTENSION),
    )
    .unwrap();
    let packages = json!({"packages": [{"name": "tariffs", "rootUri": "../"}, {"name": "test", "rootUri": "../../bin"}]});
    project.write(".dart_tool/package_config.json", packages.to_string());
    env::join_paths(
        [bin]
            .into_iter()
            .chain(env::split_paths(&env::var_os("PATH").unwrap())),
    )
    .unwrap()
}

pub fn run() {
    let mut output = BufWriter::new(io::stdout());
    let mut emit = |event: Value| writeln!(output, "{event}").unwrap();
    let mut success = true;
    emit(json!({"type": "start"}));
    for (id, suite) in (0..)
        .step_by(3)
        .zip(env::args().filter(|argument| argument.ends_with("_test.dart")))
    {
        // The side copy of a suite has one of its library only where that differs.
        let own = suite.replace("test/", "lib/").replace("_test", "");
        let original = format!("lib/{}", &own[own.find("tariff_").unwrap()..]);
        let library = fs::read_to_string(own)
            .or_else(|_| fs::read_to_string(original))
            .unwrap();

        let first_line = fs::read_to_string(&suite)
            .unwrap()
            .lines()
            .position(|line| line.contains("  test("))
            .unwrap()
            + 1;
        emit(json!({"type": "suite", "suite": {"id": id, "path": suite}}));
        emit(json!({"type": "group", "group": {"suiteID": id, "testCount": 2}}));
        for (index, name) in ["charges by the minute", "can be extended"]
            .into_iter()
            .enumerate()
        {
            let (test, line) = (id + 1 + index, first_line + index);
            let passes = index == 1
                || !["7 - base", "7 % base"]
                    .iter()
                    .any(|fault| library.contains(fault));
            emit(
                json!({"type": "testStart", "time": 0, "test": {"id": test, "name": name, "suiteID": id, "groupIDs": [0], "line": line, "column": 3}}),
            );
            if !passes {
                emit(
                    json!({"type": "error", "testID": test, "error": "Expected: <44>\n  Actual: <-16>", "stackTrace": format!("{suite} {line}:3  main.<fn>")}),
                );
            }
            emit(
                json!({"type": "testDone", "testID": test, "time": 1, "result": if passes { "success" } else { "failure" }}),
            );
            success &= passes;
        }
    }
    emit(json!({"type": "done", "success": success}));
    output.flush().unwrap();
    std::process::exit(i32::from(!success));
}
