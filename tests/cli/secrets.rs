//! Secrets stay out of prompts and output, and stay as they are in the user's files.

use crate::support::{
    Sandbox, edited, finish,
    provider::{Provider, completion, patch, proposal},
    suite,
};

const IN_CODE: &str = concat!("Tulip", "#at9dusk");
const IN_FILE: &str = concat!("7Kd2Xq9Bv4Nz", "6Wm1Rt8Yh3Lc");
const IN_VARIABLE: &str = concat!("heron-by", "-night");

/// A bug on the line of one secret, and a test that prints all three with nothing to mark them.
fn leaky() -> Sandbox {
    let library = format!("export 'dart:io';\r\n\r\nconst account = (password: '{IN_CODE}', tries: 0);\r\n");
    let seen = "[account.password, File('.env').readAsStringSync(), Platform.environment['SHOP_API_KEY']].join(' ')";
    let body = format!("test('retries', () {{\n    if (account.tries < 1) throw StateError({seen});\n  }});");
    Sandbox::package(&[
        (".env", &format!("MAPS={IN_FILE}")),
        ("android/key.properties", "keyAlias=only-in-this-file"),
        ("lib/account.dart", &library),
        ("test/account_test.dart", &suite("app/account.dart", &body)),
    ])
}

#[track_caller]
fn run_without_a_leak(project: &Sandbox, provider: &Provider, arguments: &[&str], code: i32) -> String {
    let run = finish(project.command(arguments).env("SHOP_API_KEY", IN_VARIABLE), code);
    let said = run.stdout + &run.stderr + &provider.prompts().concat();
    for secret in [IN_CODE, IN_FILE, IN_VARIABLE, "only-in-this-file"] {
        assert!(!said.contains(secret), "{secret} is in:\n{said}");
    }
    said
}

#[test]
fn nothing_leaks_and_an_edit_on_a_secrets_line_keeps_its_value() {
    let provider = Provider::answering(|_, earlier| match earlier {
        0 => completion(&proposal("need_context", &[".env", "key.properties"], &[])),
        _ => patch(&[("lib/account.dart", "(password: '[masked]', tries: 0)", "(password: '[masked]', tries: 3)")]),
    });
    let project = leaky();
    let before = project.tree();
    for arguments in [&["check", "--verbose"], &["check", "--json"]] {
        assert!(run_without_a_leak(&project, &provider, arguments, 1).contains("MAPS=[masked]"));
    }
    let said = run_without_a_leak(&project, &provider, &provider.flags(&["plan", "--verbose", "--json"]), 3);
    assert!(said.contains("`.env` may hold secrets") && said.contains("`key.properties` may hold secrets"), "{said}");
    assert!(run_without_a_leak(&project, &provider, &provider.flags(&["fix", "--apply"]), 0).contains("tries: 3"));
    assert_eq!(project.tree(), edited(&before, &[("lib/account.dart", "tries: 0", "tries: 3")]));
}

#[test]
fn a_mask_is_never_written_to_a_file() {
    let provider = Provider::replacing(&[
        ("lib/account.dart", "tries: 0", "tries: 3, spare: '[masked]'"),
        ("lib/account.dart", "'[masked]', tries: 0", "'', tries: 3"),
    ]);
    let project = leaky();
    let before = project.tree();
    run_without_a_leak(&project, &provider, &provider.flags(&["fix", "--apply"]), 1);
    assert_eq!(provider.prompts()[2].matches("keep each mask as it is").count(), 2);
    assert_eq!(project.tree(), before);
}
