//! The files that exist to hold secrets.

use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};

use crate::path::RelPath;

const SECRET_FILES: &[&str] = &[
    "{.env,.env.*,.env-*,.env_*,.envrc,*.env,dotenv,.dev.vars}",
    "{env,env.*,*.env,dart_define*,dart-define*}.{json,yaml,yml,properties}",
    "*.{pem,key,p8,p12,pfx,ppk,jks,keystore,kdbx,gpg,mobileprovision,tfvars,tfstate}",
    "{key,keystore,signing,local,sentry}.properties",
    "{google-services*.json,GoogleService-Info*.plist}",
    "{*service?account*,*serviceaccount*,*-adminsdk-*,client_secret*,*credentials,pub-tokens}.json",
    "{secret,secrets,secrets.*,*.secret,*.secrets,*[-_]secrets,credentials,api_keys}.{json,yaml,yml,toml,ini,xml,txt,plist,properties,xcconfig}",
    "{*.secret,*.secrets,.secrets.*,secrets/*.txt}",
    "{secrets,*.secret,*.secrets,api_key,api_keys}.{dart,js,ts}",
    "{id_rsa,id_dsa,id_ecdsa,id_ed25519,.netrc,_netrc,.npmrc,.pypirc,.pgpass,.htpasswd,.git-credentials,.secrets}",
    "{.ssh,.aws,.gnupg,.secrets,.env}/**",
];

/// JSON goes by its name, since most JSON is data.
const SETTINGS_FILES: &[&str] = &[
    "*.{yaml,yml,toml,ini,conf,cfg,properties}",
    "{*config*,*settings*,*local*,config/*,env/*,secrets/*}.json",
];

/// Whether a file exists to hold secrets, so that it is never read into a prompt.
pub fn is_secret_file(path: &RelPath) -> bool {
    static GLOBS: LazyLock<GlobSet> = LazyLock::new(|| at_any_depth(SECRET_FILES));
    GLOBS.is_match(path.as_str())
}

/// Whether a file holds settings, among which there may be a password.
pub fn is_settings_file(path: &RelPath) -> bool {
    static GLOBS: LazyLock<GlobSet> = LazyLock::new(|| at_any_depth(SETTINGS_FILES));
    GLOBS.is_match(path.as_str())
}

fn at_any_depth(names: &[&str]) -> GlobSet {
    let glob = |name| {
        GlobBuilder::new(&format!("**/{name}"))
            .case_insensitive(true)
            .literal_separator(true)
            .build()
    };
    GlobSet::new(names.iter().map(|name| glob(name).unwrap())).unwrap()
}
