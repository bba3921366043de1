//! The lines of a private key, bare or spread over string literals, also where a diff shows only one end of it.

use std::{ops::Range, sync::LazyLock};

use regex::{Regex, RegexBuilder};

static BODY: LazyLock<Regex> = LazyLock::new(|| {
    let [begin, end] =
        ["BEGIN", "END"].map(|word| format!("-----{word} [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"));
    // Line breaks, escaped or not, and what code, comments and diffs put around them.
    let gap = r#"(?:\\+[nr]|\br['"]|[\s'"`+,/*#\\-])"#;
    let header = format!(r"{gap}*(?:Proc-Type|DEK-Info|Version|Comment): [ !#-&(-\[\]-~]*");
    // Code that only parses keys names the markers too, but has no long lines of Base64 next to them.
    let lines = format!(r"(?:{gap}*[A-Za-z0-9+/=]{{16,}})+");
    let closing = format!(r"(?:{gap}+[A-Za-z0-9+/=]+){{0,2}}{gap}*");
    let pattern = format!(
        "{begin}(?:{header})*({lines}{closing}){end}|{begin}(?:{header})*({lines})|({lines}{closing}){end}"
    );
    RegexBuilder::new(&pattern).unicode(false).build().unwrap()
});

pub fn find(text: &str) -> Vec<Range<usize>> {
    // The group is absent for an escaped line break, and for the sign of a diff's line.
    static RUN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\[nr]|\n\+|([A-Za-z0-9+/=]{4,})").unwrap());
    if !text.contains("PRIVATE KEY") {
        return Vec::new();
    }
    let keys = BODY.captures_iter(text);
    let bodies = keys.filter_map(|found| found.iter().skip(1).flatten().next());
    let runs = bodies.flat_map(|body| {
        let pieces = RUN.captures_iter(body.as_str());
        let runs = pieces.filter_map(|found| found.get(1));
        runs.map(move |run| body.start() + run.start()..body.start() + run.end())
    });
    runs.collect()
}
