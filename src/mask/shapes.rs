//! Secrets that look like what they are: vendors' keys, and credentials in headers and URLs.

use std::{ops::Range, sync::LazyLock};

use regex::{Regex, RegexBuilder};

use super::value::{is_interpolated, is_stand_in, looks_random};

const VENDOR_KEYS: &[&str] = &[
    r"sk-[\w-]{16,}", // OpenAI, Anthropic, DeepSeek, OpenRouter
    r"[sr]k_(?:live_[\w-]{10,}|test_[a-zA-Z0-9]{10,}[\w-]*)|whsec_\w{16,}", // Stripe
    r"(?:sk|gsk|hf|r8|npm|sbp)_[a-zA-Z0-9]{16,}[\w-]*", // Groq, Hugging Face, Replicate, npm, Supabase
    r"(?:xai|pplx)-[a-zA-Z0-9]{20,}",                   // xAI, Perplexity
    r"(?:AIza|GOCSPX-|ya29\.|1//0)[\w-]{16,}(?:\.[\w-]{8,})*", // Google
    r"AAAA[\w-]{7}:APA91[\w-]{30,}",                    // Firebase Cloud Messaging
    r"(?:AKIA[\w-]{16,}|ASIA[A-Z0-9]{16}\b)",           // AWS
    r"(?:gh[pousr]_|github_pat_|glpat-)[\w-]{16,}",     // GitHub, GitLab
    r"(?:xox[abeprs]|xapp)-[\w-]{10,}",                 // Slack
    r"SG\.[\w-]{16,}\.[\w-]{16,}",                      // SendGrid
    r"(?:SK|key-)[0-9a-f]{32}\b",                       // Twilio, Mailgun
    r"(?:shp(?:at|ss|ca)|dop_v1|sb_secret|sntry[su])_[\w+/=-]{20,}", // Shopify, DigitalOcean, Supabase, Sentry
    r"(?:bot)?\d{8,10}:AA[\w-]{33}",                                 // Telegram
    r"[sp]k\.eyJ[\w-]{10,}\.[\w-]{10,}",                             // Mapbox
    r"eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]+)*",                         // JSON Web Tokens
];

/// The secret is the one group of `pattern`, if `is_secret` agrees.
struct Shape {
    pattern: Regex,
    is_secret: fn(&str) -> bool,
}

static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    let shape = |pattern: &str, is_secret| Shape {
        pattern: Regex::new(pattern).unwrap(),
        is_secret,
    };
    let ascii = |pattern: &str, is_secret| Shape {
        pattern: RegexBuilder::new(pattern).unicode(false).build().unwrap(),
        is_secret,
    };
    let is_filled_in = |value: &str| !is_interpolated(value) && !is_stand_in(value, "");
    vec![
        // A key may follow an escape, as in `\nKEY` or `%3DKEY`.
        ascii(
            &format!(
                r"(?:\b|_|\\[nrt]|%[0-9A-F]{{2}})({})",
                VENDOR_KEYS.join("|")
            ),
            |_| true,
        ),
        ascii(
            r"\b(?i:bearer)(?: +|%20)([\w~+/=-][\w.~+/=-]{6,}[\w=])",
            |value| {
                looks_random(value)
                    || (value.contains(|c: char| c.is_ascii_digit()) && !is_stand_in(value, ""))
            },
        ),
        ascii(r"\b(?:Basic|Token|Bot) +([\w+/=.-]{12,})", looks_random),
        ascii(
            r#"(?i)authorization["'\] \\]*[:=,]["' \\]*(?:bearer|basic|token) +([\w~+/=-][\w.~+/=-]{7,})"#,
            is_filled_in,
        ),
        shape(
            r#"://[^\s/:'"`]*:([^\s/'"`]+)@[a-zA-Z0-9\[$]"#,
            is_filled_in,
        ),
        ascii(r"://([\w-]{16,})(?::[\w-]*)?@", looks_random),
        ascii(
            r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
            |_| true,
        ),
    ]
});

pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    SHAPES.iter().flat_map(move |shape| {
        let matches = shape.pattern.captures_iter(text);
        let values = matches.filter_map(|found| found.get(1));
        let secrets = values.filter(|value| (shape.is_secret)(value.as_str()));
        secrets.map(|value| value.range())
    })
}
