//! Keys are put together at run time, so that no scanner takes this file for a leak.

use proptest::prelude::*;

use super::*;
use crate::testing::{path, seeded};

const RANDOM: &str = concat!("4fT9xQ2mLp8Z", "rW1vB7nK3hD6", "sJ0aYc5Eg2Uu");

/// `template` with `value` in the place of each `§` is masked just there.
#[track_caller]
fn assert_hides(template: &str, value: &str) {
    assert_eq!(
        mask(&template.replace('§', value)),
        template.replace('§', MASK)
    );
}

fn marker(word: &str) -> String {
    format!("-----{word} RSA PRIVATE {}-----", "KEY")
}

#[test]
fn hides_vendors_keys_wherever_they_stand() {
    let prefixes = "sk- sk-ant-api03- sk_live_ AIza AKIA ghp_ github_pat_ glpat- xoxb- xai- gsk_ hf_ ya29. GOCSPX-";
    for prefix in prefixes.split(' ') {
        assert_hides("Api('§'); // was §, then\\n§", &format!("{prefix}{RANDOM}"));
    }
    assert_hides("Actual: '§'", &format!("eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"));
}

#[test]
fn hides_credentials_in_headers_and_urls() {
    for template in [
        "{'Authorization': 'Bearer §'}",
        "curl -H 'authorization: Basic §'",
        "https://§@errors.example/12",
        "https://maps.example/find?q=a&key=§&page=2",
    ] {
        assert_hides(template, RANDOM);
    }
    assert_hides("postgres://admin:§@db.example:5432/shop", "tulip@dusk");
    assert_hides("Authorization: Bearer §", "tulipatdusk");
}

#[test]
fn hides_what_is_given_to_a_secret_name() {
    for template in [
        "const dbPassword = '§';",
        "FirebaseOptions(apiKey: \"§\", projectId: 'shop')",
        "static const String _clientSecretProd =\r\n      r'§';",
        "+  accessToken:\n+      '§',",
        "String get apiKey => '§';",
        "headers['x-api-key'] = '§';",
        "if (password == '§') {}",
        "String.fromEnvironment('API_KEY', defaultValue: '§')",
        "env['API_SECRET'] ?? '§'",
        "const password: string = `§`",
        "final secretKey = utf8.encode('§');",
        r#"{\"password\":\"§\"}"#,
        "const apiKey = '''\n§\n''';",
        "const apiKey = '§'\n    '§';",
        "export DB_PASSWORD=§ # local",
        "--dart-define=API_KEY=§",
        "Server=db;Password=§;",
        "db:\n  password: §\n",
        "storePassword = §",
        "<string name=\"maps_api_key\">§</string>",
        "<key>ClientSecret</key>\n<string>§</string>",
    ] {
        assert_hides(template, "Tulip#at9dusk");
        assert_hides(template, RANDOM);
    }
    assert_hides("passphrase: '§'", "tulips open at dusk");
    assert_hides(
        "final token = '§', key = '§'; // Session(token: §, user: 1)",
        RANDOM,
    );
}

#[test]
fn hides_each_line_of_a_private_key() {
    let (begin, end) = (marker("BEGIN"), marker("END"));
    for template in [
        format!("const pem = '''\r\n{begin}\r\n§\r\n§\r\n{end}''';"),
        format!("{{\"pem\": \"{begin}\\n§\\n§\\n{end}\\n\"}}"),
        format!("'{begin}\\n'\n  '§\\n'\n  '§\\n'\n  '{end}'"),
        format!("{begin}\nProc-Type: 4,ENCRYPTED\n\n§\n{end}"),
        format!("+{begin}\n+§\n+§"),
        format!("@@ -8,4 +8,4 @@\n §\n §\n {end}''';\n-old"),
    ] {
        assert_hides(&template, RANDOM);
    }
    assert!(!mask(&format!("{begin}\n{RANDOM}\nZz9w==\n{end}")).contains("Zz9w"));
}

#[test]
fn leaves_ordinary_code_alone() {
    let parser = format!(
        "if (pem.startsWith('{}')) return between(pem, '{}');",
        marker("BEGIN"),
        marker("END")
    );
    for code in [
        "signIn(password: passwordController.text, apiKey: apiKey, token: await readToken());",
        "this.password=password; final secret = other.secret;\npassword: newPassword\n",
        "const accessTokenKey = 'access_token', apiKey = 'YOUR_API_KEY_HERE', apiKeyHeader = 'x-api-key';",
        "{'password': 'Contraseña', 'forgotPassword': 'Forgot your password?', 'password': '密码输入'}",
        "const resetPassword = '/account/reset', wrongPassword = 'wrong-password';",
        "login(password: 'password123'); login(password: 'Test1234!'); Session(accessToken: 'mock-token');",
        "final token = 'identifier'; Text(key: 'itemTitle2Label'); final key = 'utf8Base64Sha256';",
        "'Bearer $token' 'Bearer ${user.token}' 'https://$user:$password@host' // Bearer authentication",
        "final label = hidden ? password : 'shown-plainly';",
        "https://user:password@example.com, http://localhost:8080/a@b",
        "final task_list_with_a_long_name = sk_canvas_draw_rect_with_paint(risk-assessment-for-this);",
        "const digest = '9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08';",
        "import 'sk_test_stub_objects.dart'; // No authorization token available.",
        "dependencies:\n  shared_secret: ^1.20.0\n",
        &parser,
    ] {
        assert_eq!(mask(code), code);
    }
}

#[test]
fn a_learned_secret_is_hidden_without_its_name_and_in_part() {
    let (named, unnamed) = ("Heron#by7night", concat!("7Kd2Xq9Bv4Nz", "6Wm1Rt8Yh3Lc"));
    learn(&format!(
        "const password = '{named}', dbPassword = 'postgres';"
    ));
    learn_secret_file(&path(".env"), &format!("MAPS={unnamed}\nHOST=localhost\n"));
    assert_hides("Expected: 'id§' from postgres on localhost", named);
    assert_hides("Actual: '§'", unnamed);
    assert_hides("Actual: ... § ...", &unnamed[5..18]);
}

#[test]
fn a_document_is_masked_except_under_the_kept_keys() {
    let document =
        |log: &str| serde_json::json!({"log": [log], "file": {"before": format!("sk-{RANDOM}")}});
    assert_eq!(
        mask_strings_except(&document(&format!("sk-{RANDOM}")), &["before"]),
        document(MASK)
    );
}

#[test]
fn knows_the_files_that_hold_secrets() {
    let secret = ".env app/.ENV.local assets/prod.env android/key.properties android/app/google-services.json \
        ios/Runner/GoogleService-Info.plist tool/Service-Account.json certs/a.pem lib/secrets.dart .aws/config";
    let ordinary = "lib/env.dart lib/key.dart lib/secret_santa.dart lib/credentials.dart pubspec.yaml \
        lib/firebase_options.dart lib/secrets/page.dart";
    assert_eq!(
        secret.split(' ').find(|name| !is_secret_file(&path(name))),
        None
    );
    assert_eq!(
        ordinary.split(' ').find(|name| is_secret_file(&path(name))),
        None
    );
}

const NOISE: &str =
    "(token|password|apiKey|Bearer |://|a1B2|é|[ :=@'\"`\\\\$<>(),;+]|\r\n|\n){0,14}";

fn planted() -> impl Strategy<Value = (String, String)> {
    let places = [
        "sk-§".to_owned(),
        "'AIza§'".to_owned(),
        "ghp_§".to_owned(),
        "Bearer §".to_owned(),
        "redis://:§@cache".to_owned(),
        "apiKey: '§'".to_owned(),
        "\"client_secret\": \"§\"".to_owned(),
        "PASSWORD=§".to_owned(),
        format!("{}\n§\n{}", marker("BEGIN"), marker("END")),
    ];
    (prop::sample::select(places.to_vec()), "[a-zA-Z0-9]{20,48}7")
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_planted_secret_survives(before in NOISE, (place, secret) in planted(), after in NOISE) {
        let masked = mask(&format!("{before} {} {after}", place.replace('§', &secret))).into_owned();
        let survivor = (0..secret.len() - 8).map(|start| &secret[start..start + 8]).find(|piece| masked.contains(piece));
        prop_assert_eq!(survivor, None, "{}", masked);
    }

    #[test]
    fn lines_keep_their_numbers_and_endings(before in NOISE, (place, secret) in planted(), after in NOISE) {
        let text = format!("{before}{}{after}", place.replace('§', &secret));
        let breaks = |text: &str| text.replace(|c| c != '\r' && c != '\n', "");
        prop_assert_eq!(breaks(&mask(&text)), breaks(&text));
    }
}
