//! Imports, exports and parts.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{Kind, Node, Source, javascript};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DirectiveKind {
    Import,
    Export,
    Part,
    PartOf,
    Library,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    pub kind: DirectiveKind,
    /// Empty for `library` and for a `part of` that names its library.
    pub uri: String,
    /// The other branches of a conditional import or export.
    pub conditional_uris: Vec<String>,
    pub prefix: Option<String>,
    pub shown: Vec<String>,
    pub hidden: Vec<String>,
    /// Those of `shown` that the other file exports under another name, each with that name.
    pub renamed: Vec<(String, String)>,
    /// The whole directive, up to its semicolon.
    pub range: Range<usize>,
    /// The string literal that holds `uri`, with its quotes.
    pub uri_range: Range<usize>,
}

impl Directive {
    /// Whether the `show` and `hide` clauses let a name through.
    pub fn admits(&self, name: &str) -> bool {
        let listed = |names: &[String]| names.iter().any(|listed| listed == name);
        (self.shown.is_empty() || listed(&self.shown)) && !listed(&self.hidden)
    }

    /// Whether it has nothing but one URI.
    pub fn is_plain(&self) -> bool {
        let lists = [&self.shown, &self.hidden, &self.conditional_uris];
        self.prefix.is_none() && lists.into_iter().all(Vec::is_empty)
    }

    pub fn exported_name<'a>(&'a self, local: &'a str) -> &'a str {
        let renamed = self.renamed.iter().find(|(name, _)| name == local);
        renamed.map_or(local, |(_, exported)| exported)
    }

    pub fn uris(&self) -> impl Iterator<Item = &str> {
        let uris = std::iter::once(&self.uri).chain(&self.conditional_uris);
        uris.map(String::as_str).filter(|uri| !uri.is_empty())
    }
}

impl<'a> Node<'a> {
    /// The directive that this node spells, which in JavaScript may be a call of `require`.
    pub fn as_directive(self) -> Option<&'a Directive> {
        let may_be = self.is(Kind::Directive) || self.source().is_javascript();
        let all = may_be.then(|| self.source().directives())?;
        all.iter().find(|directive| directive.range == self.range())
    }
}

pub(super) fn read(source: &Source) -> Vec<Directive> {
    static MAYBE_DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#"(?-u:\b)(?:(?:import|export|part)\s*r?['"/]|part\s+of\s|library[\s;])[^;]*;?"#;
        Regex::new(pattern).unwrap()
    });
    if source.is_javascript() {
        let found = source.peek(javascript::directive::all_in);
        return found.unwrap_or_default();
    }
    let last = MAYBE_DIRECTIVE.find_iter(source.text()).last();
    let head = &source.text()[..last.map_or(0, |last| last.end())];
    let head = Source::new(source.path().clone(), head);
    let all_in = |root: Node<'_>| root.directives();
    // A keyword inside a comment or string cuts the head in a bad place; the whole file settles it.
    let in_head = head.valid_root().map(all_in);
    in_head.or_else(|| source.peek(all_in)).unwrap_or_default()
}

impl Node<'_> {
    /// The directives of a Dart file whose tree is at hand.
    pub fn directives(self) -> Vec<Directive> {
        let outermost =
            self.descendants_entering(|node| matches!(node.kind(), Kind::File | Kind::Error));
        let directives = outermost.filter(|node| node.is(Kind::Directive));
        directives.map(directive_of).collect()
    }
}

fn directive_of(node: Node<'_>) -> Directive {
    let parts = |kind: &'static str| {
        node.descendants()
            .filter(move |part| part.grammar_kind() == kind)
    };
    let uris = Vec::from_iter(parts("uri").filter_map(|uri| uri.child(Kind::String)));
    let mut values = uris.iter().filter_map(|uri| uri.string_value());
    let listed = |keyword| {
        let clauses = parts("combinator").filter(|clause| clause.token(keyword).is_some());
        let names = clauses.flat_map(Node::children);
        names.map(|name| name.text().to_owned()).collect()
    };
    Directive {
        kind: match node.grammar_kind() {
            "part_directive" => DirectiveKind::Part,
            "part_of_directive" => DirectiveKind::PartOf,
            "library_name" => DirectiveKind::Library,
            _ if node.grammar_child(&["library_export"]).is_some() => DirectiveKind::Export,
            _ => DirectiveKind::Import,
        },
        uri: values.next().unwrap_or_default(),
        conditional_uris: values.collect(),
        prefix: parts("import_specification")
            .find_map(|import| import.grammar_field("alias"))
            .map(|alias| alias.text().to_owned()),
        shown: listed("show"),
        hidden: listed("hide"),
        renamed: Vec::new(),
        range: node.range(),
        uri_range: uris.first().map_or(0..0, |uri| uri.range()),
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::testing::dart;

    #[test]
    fn reads_prefixes_combinators_and_conditions() {
        let source = dart(
            "import 'a.dart' if (dart.library.io) \"b.dart\" as p show A, B hide B;\npart 'c.dart';",
        );
        let [import, part] = source.directives() else {
            panic!()
        };
        assert_eq!(import.uris().collect_vec(), ["a.dart", "b.dart"]);
        assert_eq!(import.prefix.as_deref(), Some("p"));
        assert!(import.admits("A") && !import.admits("B") && !import.admits("C"));
        assert_eq!(
            (part.kind, &source.text()[part.uri_range.clone()]),
            (DirectiveKind::Part, "'c.dart'")
        );
    }

    #[test]
    fn directives_in_comments_and_strings_do_not_count() {
        let source = dart(
            "// import 'no.dart';\nexport 'yes.dart';\nconst code = '''\nimport 'no.dart';\n''';",
        );
        assert_eq!(
            source
                .directives()
                .iter()
                .flat_map(Directive::uris)
                .collect_vec(),
            ["yes.dart"]
        );
    }
}
