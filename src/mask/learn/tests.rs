//! What is learned lasts as long as the process, so each test has values of its own.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;

use super::*;
use crate::{
    mask::{MASK, mask},
    testing::{path, seeded},
};

#[track_caller]
fn assert_hidden(value: &str) {
    assert_eq!(mask(&format!("got <{value}>.")), format!("got <{MASK}>."));
}

#[test]
fn reads_values_however_people_save_them() {
    let files = [
        (
            ".env",
            "\u{feff}A_PASSWORD=\"§\"\r\nPORT=1\r\n",
            "quince marmot lantern",
        ),
        (".env", "  export SMTP_PASS='§' # rotated", "Herbst#1987;y"),
        (".env", "ADMIN_PW = § \t# it's new\r", "Genève-1066!"),
        (".env", "# OLD_SECRET=§", "Spring Was Late 77"),
        (".env", "DB_PASS=§", "wombat7"),
        (".env", "REDIS_PASSWORD=§", "marzipan"),
        (".env", "CARD_PIN=§", "739104"),
        (".env", "LOGIN=§", "Kestrel1999"),
        (".env", "SECRET_KEY_BASE=§", "heronsflyatnoon"),
        (".env", "MAIL_PASSWORD=“§”", "$wan=lake,pond"),
        (
            ".env",
            "NOTE=\"a\nb\"\nSIGNING_KEY=\"first row of it\n§\"",
            "quagga and okapi",
        ),
        (
            ".env",
            "DB=postgres://app:§@db.example:5432/shop?ssl=true",
            "ot/ter@dawn",
        ),
        (
            ".env",
            "HOOK_URL=https://chat.example/hooks/§",
            "u8Jq3Zx7Vb2Nk5",
        ),
        (
            ".env",
            r#"ACCOUNT='{"type": "robot", "password": "§"}'"#,
            "lynx in snow",
        ),
        (
            "env.json",
            "// ours\n{\"db\": {\"password\": \"§\",}}",
            "пароль-секрет",
        ),
        (
            "secrets.yaml",
            "db:\n  password: >-\n    §\n",
            "Vole On A Raft",
        ),
        (
            "secrets.toml",
            "[db]\npassword = \"\"\"\n§\"\"\"",
            "Ibis Under Rain",
        ),
        ("key.properties", "storePassword : §", "tapir #in mud"),
        (
            "secrets.xml",
            "<r><string name=\"maps_token\">§</string></r>",
            "Gnu At Ease",
        ),
        (
            "secrets.dart",
            "static const mailPassword =\n    '§';",
            "Yak Over Hill",
        ),
        (".pgpass", "db:5432:shop:app:§", "stoat:fern"),
        (".netrc", "machine a login b password §", "dingo-reef"),
        ("secrets/db_password.txt", "§\n", "Emu By Night"),
    ];
    for (name, template, value) in files {
        learn_secret_file(&path(name), &template.replace('§', value));
        assert_hidden(value);
    }
}

#[test]
fn ordinary_settings_stay_readable() {
    let settings = "PORT=8080|HOST=db-x7k2m9q4p1.eu-west-1.example.com|DEBUG=true|NODE_ENV=production|APP_NAME=Tea & Co 24|\
        API=https://api.example.com/v2/orders?page=1|DB_USER=postgres|DB_PASSWORD=postgres|API_KEY=changeme|\
        TOKEN_TTL=3600|AUTH_PROVIDER=firebase|USE_AUTH=false|JWT_SECRET=development|REGION=eu-central-1|\
        VERSION=1.12.3+45|SUPPORT=help@example.com|TZ=Europe/Zürich|DATA=/srv/Xk3zP9aQ2mB7c4/data|\
        FLAGS=new_checkout,dark_mode|PRIVATE_KEY=./certs/server.pem|CACHE_KEY=shop-cache-v2|BIND=192.168.10.20:6379";
    learn_secret_file(&path(".env"), &settings.replace('|', "\n"));
    for (_, value) in settings.split('|').filter_map(|line| line.split_once('=')) {
        assert_eq!(mask(value), value);
    }
}

#[test]
fn the_words_of_a_secret_stay_readable_elsewhere() {
    learn_secret_file(
        &path(".env"),
        "A_SECRET=my-staging-secret-for-notifications\nB_PASSWORD=lapwing",
    );
    let code = "[...notifications, ...tions] on staging, lapwings";
    assert_eq!(mask(code), code);
}

#[test]
fn variables_give_their_passwords_but_not_their_folders() {
    learn_variable(
        "QUEUE",
        "amqp://app:gecko%40noon@a.example,amqp://app:newtpond@b.example",
    );
    learn_variable("PGPASSWORD", "Auk On Ice");
    ["gecko@noon", "gecko%40noon", "newtpond", "Auk On Ice"]
        .into_iter()
        .for_each(assert_hidden);
    for (name, value) in [
        ("PWD", "/b/Xk3zP9aQ2mB7c4T1v8"),
        ("OLDPWD", "/b/Qw3zP9aQ2mB7c"),
        ("CI_SHA", "9f86d081884c7d65"),
    ] {
        learn_variable(name, value);
        assert_eq!(mask(&format!("{name}={value}")), format!("{name}={value}"));
    }
}

#[test]
fn a_value_is_hidden_as_runners_print_it() {
    learn_variable("A_PASSWORD", r#"Köln's "plover" \ curlew & 🦀 dunlin"#);
    for printed in [
        r#"Köln\'s "plover" \\ curlew & 🦀 dunlin"#,
        r#"K\u00f6ln's \"plover\" \\ curlew \u0026 \ud83e\udd80 dunlin"#,
        "K%C3%B6ln%27s+%22plover%22+%5C+curlew+%26+%F0%9F%A6%80+dunlin",
        r"K\xF6ln&#39;s &quot;plover&quot; \ curlew &amp; \u{1f980} dunlin",
    ] {
        assert_hidden(printed);
    }
    for (printed, masked) in [
        ("Köln's \"plover\"\n  \\ curlew & 🦀 dunlin", "§\"\n  \\ §"),
        ("Actual: Köln\\'s ...", "Actual: § ..."),
        ("Actual: ... lew & 🦀 du ...", "Actual: ... § ..."),
        ("trailing characters: dunlin", "trailing characters: §"),
    ] {
        assert_eq!(mask(printed), masked.replace('§', MASK));
    }
    learn_variable("B_PASSWORD", "shrike on a wire");
    assert_eq!(
        mask("YXBwOnNocmlrZSBvbiBhIHdpcmU="),
        format!("YXBwOnNo{MASK}=")
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_password_survives_saving_and_printing(
        value in "[a-z]{3}[0-9][a-zA-Z0-9é!@,;=&$ ]{4,20}[A-Z][0-9]",
        line in prop::sample::select(&["X_PASSWORD=§", "export X_PASS = \"§\" # note\r\n", "X_TOKEN='§'\n"]),
    ) {
        learn_secret_file(&path(".env"), &line.replace('§', &value));
        for printed in [value.clone(), utf8_percent_encode(&value, NON_ALPHANUMERIC).to_string(), value.escape_default().to_string()] {
            prop_assert_eq!(mask(&printed), MASK);
        }
    }

    #[test]
    fn no_text_panics_or_loses_a_line(text in r#"(B_PASS|=|://|@|%|%C3|\\u|d83e|\\|é|egret4|\.\.\.|['" #]|\r\n|\n){0,14}"#) {
        learn_variable("C_PASSWORD", "egret4 é");
        for (name, value) in entries::in_file(&path(".env"), &text) {
            secrets_in(&name, &value, Place::SecretFile);
        }
        prop_assert_eq!(mask(&text).matches('\n').count(), text.matches('\n').count());
    }
}
