//! The files that exist to hold secrets.

use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};

use crate::path::RelPath;

const SECRET_FILES: &[&str] = &[
    "{.env,.env.*,.env-*,.env_*,.envrc,*.env,dotenv,.dev.vars}",
    "{env,env.*,*.env,dart_define*,dart-define*}.json",
    "*.{pem,key,p8,p12,pfx,ppk,jks,keystore,kdbx,gpg,mobileprovision,tfvars,tfstate}",
    "{key,keystore,signing,local,sentry}.properties",
    "{google-services*.json,GoogleService-Info*.plist}",
    "{*service?account*,*serviceaccount*,*-adminsdk-*,client_secret*,*credentials,pub-tokens}.json",
    "{secret,secrets,secrets.*,*.secret,*.secrets,credentials,api_keys}.{json,yaml,yml,toml,xml,txt,plist,properties,xcconfig}",
    "{secrets,*.secret,*.secrets,api_key,api_keys}.{dart,js,ts}",
    "{id_rsa,id_dsa,id_ecdsa,id_ed25519,.netrc,_netrc,.npmrc,.pypirc,.pgpass,.htpasswd,.git-credentials,.secrets}",
    "{.ssh,.aws,.gnupg,.secrets,.env}/**",
];

/// Whether a file exists to hold secrets, so that it is never read into a prompt.
pub fn is_secret_file(path: &RelPath) -> bool {
    static GLOBS: LazyLock<GlobSet> = LazyLock::new(|| {
        let glob =
            |name| GlobBuilder::new(&format!("**/{name}")).case_insensitive(true).literal_separator(true).build();
        GlobSet::new(SECRET_FILES.iter().map(|name| glob(name).unwrap())).unwrap()
    });
    GLOBS.is_match(path.as_str())
}
