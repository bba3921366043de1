//! What a published file declares, read from its layout. Flutter alone is too much text to parse for one look-up.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Directive, Source};

/// Exact for formatted code, which starts each top-level declaration at the margin.
#[derive(Debug, Default)]
pub struct Outline {
    /// The public top-level names.
    pub names: Vec<String>,
    /// Each public member of an extension, after the extension's name.
    pub extension_members: Vec<(String, String)>,
    pub exports_and_parts: Vec<Directive>,
}

impl Source {
    pub fn outline(&self) -> Outline {
        static LINK: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(?m)^(?:export|part) +['"][^;]*;"#).unwrap());
        let text = self.text().trim_start_matches('\u{feff}');
        let links = LINK.find_iter(text).map(|link| link.as_str()).join("\n");
        let mut outline = Outline {
            exports_and_parts: Self::new(self.path().clone(), links).directives().to_vec(),
            ..Outline::default()
        };
        let (mut extension, is_public) = (None, |name: &&str| !name.starts_with('_'));
        for line in text.lines() {
            if let Some(name) = declared_by(line) {
                let is_extension =
                    line.starts_with("extension ") && !line.starts_with("extension type ");
                let name = Some(name).filter(is_public);
                extension = name.filter(|_| is_extension);
                outline.names.extend(name.map(str::to_owned));
            } else if let Some(extension) = extension {
                let member = line.strip_prefix("  ").and_then(declared_by);
                let owned = |member: &str| (extension.to_owned(), member.to_owned());
                let member = member.filter(is_public).map(owned);
                outline.extension_members.extend(member);
            }
        }
        outline
    }
}

/// The name in a line that starts a declaration.
fn declared_by(line: &str) -> Option<&str> {
    const BEFORE_NAME: [&str; 5] = ["class", "mixin", "enum", "extension", "get"];
    const BEFORE_TYPE: [&str; 7] = [
        "", "Function", "const", "external", "final", "static", "typedef",
    ];
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
    if !line.starts_with(|c| in_word(c) || c == '(') {
        return None;
    }
    let (mut depth, mut last, mut is_name_next) = (0, "", false);
    for piece in line.split_inclusive(|c| !in_word(c)) {
        let word = piece.trim_end_matches(|c| !in_word(c));
        if depth == 0 && !word.is_empty() {
            match word {
                "import" | "export" | "part" | "library" if last.is_empty() => return None,
                // An extension with no name is private.
                "on" if last == "extension" => return Some("_"),
                _ if is_name_next && !matches!(word, "class" | "const" | "type") => {
                    return Some(word);
                }
                _ => is_name_next |= BEFORE_NAME.contains(&word) && piece.ends_with(' '),
            }
            last = word;
        }
        match &piece[word.len()..] {
            "(" | "=" | ";" if depth == 0 && !BEFORE_TYPE.contains(&last) => return Some(last),
            "(" | "<" => depth += 1,
            ")" | ">" => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use indoc::indoc;
    use proptest::prelude::*;

    use crate::testing::{dart, seeded};

    #[test]
    fn reads_every_kind_of_top_level_declaration() {
        let source = dart(indoc! {"
            /// import 'no.dart';
            export 'a.dart'
                show A;
            abstract mixin class Shape<T> extends Base {
              void draw() {}
            }
            extension type const Id(int value) {}
            typedef Build = Widget Function(Context);
            const Map<String, int> sizes = {};
            When<T> Function<T>(T Function() call) get when {}
            (int, int) pair<T extends List<int>>(T a) => (1, 2);
            Future<Response> get(Uri url) async {}
            int _hidden = 1;
            extension Sums<T> on List<T> {
              int get sum => 1;
              T? firstOrNull(bool Function(T) test) {
                walk();
              }
            }
            extension on int {
              int get twice => 2;
            }
        "});
        let outline = source.outline();
        assert_eq!(
            outline.names.join(" "),
            "Shape Id Build sizes when pair get Sums"
        );
        assert_eq!(
            outline.extension_members,
            ["sum", "firstOrNull"].map(|name| ("Sums".to_owned(), name.to_owned()))
        );
        assert_eq!(outline.exports_and_parts[0].shown, ["A"]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_text_yields_only_names_that_it_holds(text in r"(class |extension |get |a|é|[(<>)=; \n]){0,20}") {
            prop_assert!(dart(&text).outline().names.iter().all(|name| !name.is_empty() && text.contains(name)));
        }
    }
}
