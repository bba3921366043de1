//! A kill or a full disk at every step of a write, injected with strace so that the product needs no hook.

use std::{fs, os::unix::process::ExitStatusExt, process::Output};

use crate::support::{Sandbox, TESTMEND, Tree, finish};

/// Every write ends in a sync and a rename.
const STEPS: [&str; 2] = ["fsync", "/^rename"];
const TRACE: &str = "trace";
const FAULTS: [&str; 2] = ["signal=KILL", "error=ENOSPC"];

fn with_fault(
    project: &Sandbox,
    arguments: &[&str],
    call: &str,
    fault: &str,
    occurrence: usize,
) -> Output {
    let injection = format!("inject={call}:{fault}:when={occurrence}");
    let mut strace = project.isolated("strace");
    strace.arg("-o").arg(project.beside(TRACE));
    strace
        .args(["-e", &format!("trace={call}"), "-e", &injection, TESTMEND])
        .args(arguments);
    strace.output().expect("these tests need strace")
}

/// Runs the command with each fault at each step, until a run has no such step. `prepare` restores the start.
fn assert_all_or_nothing(
    project: &Sandbox,
    arguments: &[&str],
    start: &Tree,
    end: &Tree,
    prepare: impl Fn(),
) {
    for (call, fault) in STEPS
        .into_iter()
        .flat_map(|call| FAULTS.map(|fault| (call, fault)))
    {
        for occurrence in 1.. {
            prepare();
            let output = with_fault(project, arguments, call, fault, occurrence);
            if output.status.success() {
                assert!(project.tree() == *end, "{call} {fault} {occurrence}");
                // A write to the cache may fail without stopping the command.
                if fs::read_to_string(project.beside(TRACE))
                    .unwrap()
                    .contains("INJECTED")
                {
                    continue;
                }
                assert!(occurrence > 3, "{call} {fault}");
                break;
            }
            let message = String::from_utf8(output.stderr).unwrap();
            if output.status.signal().is_none() {
                assert!(
                    message.contains("No space left") && message.contains("nothing was changed"),
                    "{message}"
                );
            } else {
                project.run(&["rollback", "--list"], 0);
            }
            // The last write is the record for `report`, which follows a change that is already whole.
            let is_whole = output.status.signal().is_some() && project.tree() == *end;
            assert!(
                is_whole || project.tree() == *start,
                "{call} {fault} {occurrence}"
            );
        }
    }
}

#[test]
fn apply_and_rollback_are_all_or_nothing() {
    let project = Sandbox::dart("examples/dart_orders");
    let broken = project.tree();
    project.run(&["fix", "--apply"], 0);
    let repaired = project.tree();

    let redo = || {
        if project.tree() != repaired {
            let newest = project
                .run(&["rollback", "--list", "--json"], 0)
                .json("rollback")["snapshots"][0]["id"]
                .to_string();
            project.run(&["rollback", "--id", &newest], 0);
        }
    };
    assert_all_or_nothing(&project, &["rollback"], &repaired, &broken, redo);

    let undo = || {
        project.run(&["rollback"], 0);
        assert_eq!(project.tree(), broken);
    };
    assert_all_or_nothing(&project, &["fix", "--apply"], &broken, &repaired, undo);
    assert!(!fs::exists(project.root.join(".testmend/journal.json")).unwrap());
}

#[test]
fn an_interrupt_waits_for_a_write_and_then_owns_up_to_it() {
    let project = Sandbox::dart("examples/dart_orders");
    let broken = project.tree();
    project.run(&["fix", "--apply"], 0);

    // The signal comes with the journal's rename, and the slow syncs keep the write going until it has been heard.
    let mut strace = project.isolated("strace");
    strace.arg("-o").arg(project.beside(TRACE));
    strace.args([
        "-e",
        "inject=/^rename:signal=TERM:when=1",
        "-e",
        "inject=fsync:delay_exit=500000",
    ]);
    let run = finish(strace.args([TESTMEND, "rollback", "--json"]), 130);
    assert!(
        run.stdout
            .contains("interrupted after the whole change was written"),
        "{run:?}"
    );
    assert_eq!(project.tree(), broken);
    assert!(!fs::exists(project.root.join(".testmend/journal.json")).unwrap());
}
