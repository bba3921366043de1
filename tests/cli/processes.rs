//! Signals, what is left after them, and the surroundings that tests get. A shell script plays the test runner.

use std::{
    fs::{self, File},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use serde_json::Value;

use crate::{
    faults::{assert_gone, has_started, wait_until},
    support::{Sandbox, TESTMEND, finish, succeed},
};

/// Litters its temporary folder, starts a child that leaves its group, and waits for a file.
const WAITS: &str = r#"mkdir "$TMPDIR/litter"
node -e 'const child = require("child_process").spawn("sleep", ["600"], {detached: true});
         require("fs").writeFileSync(process.env.MARKER, `${child.pid}`)' &
until [ -e "$MARKER.done" ]; do sleep 0.1; done"#;

fn running(script: &str) -> Sandbox {
    let project = Sandbox::empty();
    project.write("package.json", "{}");
    project.write(
        "testmend.config.json",
        r#"{"customTestCommand": "sh run.sh"}"#,
    );
    project.write("run.sh", script);
    fs::create_dir(project.beside("tmp")).unwrap();
    project
}

/// Starts `command` in a group of its own, and returns the file for a process id as well.
fn start(project: &Sandbox, mut command: Command) -> (Child, PathBuf) {
    let marker = project.beside("pid");
    command
        .env("MARKER", &marker)
        .env("TMPDIR", project.beside("tmp"))
        .process_group(0);
    (
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
        marker,
    )
}

fn send(signal: &str, target: impl std::fmt::Display) {
    succeed(Command::new("sh").args(["-c", &format!("kill -s {signal} -- {target}")]));
}

fn is_empty(folder: &Path) -> bool {
    folder.read_dir().unwrap().next().is_none()
}

#[track_caller]
fn assert_interrupted(testmend: Child) {
    let output = testmend.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130), "{output:?}");
    assert_eq!(
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["error"],
        "interrupted; no file was changed"
    );
}

#[test]
fn each_signal_ends_the_run_and_leaves_nothing() {
    for signal in ["INT", "TERM", "HUP", "QUIT"] {
        let project = running(WAITS);
        let (testmend, marker) = start(&project, project.command(&["check", "--json"]));
        wait_until(|| has_started(&marker));
        send(signal, testmend.id());
        assert_interrupted(testmend);
        assert!(is_empty(&project.beside("tmp")), "{signal}");
        assert_gone(&marker);
    }
}

#[test]
fn nothing_outlives_a_kill_of_testmend_or_its_group() {
    for group in ["", "-"] {
        let project = running(WAITS);
        let (mut testmend, marker) = start(&project, project.command(&["check"]));
        wait_until(|| has_started(&marker));
        send("KILL", format!("{group}{}", testmend.id()));
        testmend.wait().unwrap();
        assert_gone(&marker);
        wait_until(|| is_empty(&project.beside("tmp")));
    }
}

#[test]
fn a_signal_that_was_ignored_at_the_start_stays_ignored() {
    let project = running(WAITS);
    let mut nohup = project.isolated("nohup");
    nohup.args([TESTMEND, "check"]);
    let (testmend, marker) = start(&project, nohup);
    wait_until(|| has_started(&marker));
    send("HUP", testmend.id());
    File::create(project.beside("pid.done")).unwrap();
    assert_eq!(testmend.wait_with_output().unwrap().status.code(), Some(0));
    assert!(is_empty(&project.beside("tmp")));
    assert_gone(&marker);
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_that_a_test_has_detached_ends_with_the_run() {
    let project = running(
        r#"setsid -f sh -c 'printf $$ >"$MARKER"; exec sleep 600'; until [ -s "$MARKER" ]; do sleep 0.1; done"#,
    );
    let (testmend, marker) = start(&project, project.command(&["check"]));
    assert_eq!(testmend.wait_with_output().unwrap().status.code(), Some(0));
    assert!(
        !Path::new("/proc")
            .join(fs::read_to_string(marker).unwrap())
            .exists()
    );
}

#[test]
fn a_signal_is_heard_while_git_hangs() {
    let project = running("");
    project.commit();
    let git = project.beside("git");
    fs::write(&git, "#!/bin/sh\nprintf $$ >\"$MARKER\"; sleep 600").unwrap();
    succeed(Command::new("chmod").arg("+x").arg(&git));
    let mut command = project.command(&["check", "--json"]);
    command.env(
        "PATH",
        format!(
            "{}:{}",
            project.beside("").display(),
            std::env::var("PATH").unwrap()
        ),
    );
    let (testmend, marker) = start(&project, command);
    wait_until(|| has_started(&marker));
    send("TERM", testmend.id());
    assert_interrupted(testmend);
    assert_gone(&marker);
}

#[test]
fn tests_get_every_key_but_testmends_own_and_output_shows_none() {
    let project = running("env | grep _API_KEY= | sort; exit 1");
    let keys = ["TESTMEND_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"]
        .map(|name| (name, "planted-value"));
    let said = finish(project.command(&["check", "--json"]).envs(keys), 1).stdout;
    assert_eq!(
        keys.map(|(name, _)| said.contains(&format!("{name}=[masked]"))),
        [false, true, true],
        "{said}"
    );
    assert!(!said.contains("planted-value"), "{said}");
}
