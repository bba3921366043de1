//! Which of the user's variables a command reads its key from.

use super::endpoint::Endpoint;
use crate::project::config::Settings;

/// `None` if no key is sent with these settings.
pub fn key_variable(settings: &Settings) -> Option<&'static str> {
    let endpoint = Endpoint::of(settings, &|name| std::env::var(name).ok()).ok()??;
    endpoint.key.and(Some(endpoint.key_variable))
}
