//! Adding an import or export where Effective Dart puts it.

use crate::{
    patch::Edit,
    syntax::{Directive, DirectiveKind, Kind, Source},
};

/// The edit that imports `uri` into `library`, unless it is already imported in full.
pub fn add_import(library: &Source, uri: &str) -> Option<Edit> {
    add_directive(library, DirectiveKind::Import, uri)
}

pub fn add_export(library: &Source, uri: &str) -> Option<Edit> {
    add_directive(library, DirectiveKind::Export, uri)
}

fn add_directive(library: &Source, kind: DirectiveKind, uri: &str) -> Option<Edit> {
    let all = library.directives();
    let is_whole =
        |existing: &Directive| existing.prefix.is_none() && existing.shown.is_empty() && existing.hidden.is_empty();
    if all.iter().any(|existing| existing.kind == kind && existing.uri == uri && is_whole(existing)) {
        return None;
    }
    let text = library.text();
    let quote = if all.iter().any(|existing| text[existing.uri_range.clone()].starts_with('"')) { '"' } else { '\'' };
    let line = format!("{} {quote}{uri}{quote};", if kind == DirectiveKind::Import { "import" } else { "export" });

    let own = section(kind, uri);
    let section_of = |existing: &Directive| section(existing.kind, &existing.uri);
    let peers = || all.iter().filter(|existing| section_of(existing) == own);
    let line_start = |offset: usize| text[..offset].rfind('\n').map_or(0, |end| end + 1);
    let line_end = |offset: usize| offset + text[offset..].lines().next().unwrap_or_default().len();

    Some(if let Some(previous) = peers().take_while(|peer| peer.uri.as_str() <= uri).last() {
        Edit::insert(line_end(previous.range.end), format!("\n{line}"))
    } else if let Some(next) = peers().next() {
        Edit::insert(line_start(next.range.start), format!("{line}\n"))
    } else if let Some(previous) = all.iter().rfind(|existing| section_of(existing) < own) {
        Edit::insert(line_end(previous.range.end), format!("\n\n{line}"))
    } else {
        Edit::insert(
            line_start(all.first().map_or_else(|| start_of_code(library), |next| next.range.start)),
            format!("{line}\n\n"),
        )
    })
}

/// Sections in their order: imports before exports before parts; `dart:`, then `package:`, then relative.
fn section(kind: DirectiveKind, uri: &str) -> (usize, usize) {
    let scheme = ["dart:", "package:"].iter().position(|scheme| uri.starts_with(scheme)).unwrap_or(2);
    let kinds = [DirectiveKind::Library, DirectiveKind::Import, DirectiveKind::Export];
    (kinds.iter().position(|listed| *listed == kind).unwrap_or(kinds.len()), scheme)
}

/// After a licence header, but before the comments that belong to the first declaration.
fn start_of_code(library: &Source) -> usize {
    let nodes: Vec<_> = library.root().into_iter().flat_map(|root| root.all_children()).collect();
    let Some(mut first) = nodes.iter().position(|node| !node.is(Kind::Comment) && !node.text().starts_with("#!"))
    else {
        return library.text().len();
    };
    while first > 0 && nodes[first - 1].is(Kind::Comment) && nodes[first - 1].last_line() + 1 >= nodes[first].line() {
        first -= 1;
    }
    nodes[first].range().start
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{patch::splice, testing::dart};

    fn importing(uri: &str, text: &str) -> String {
        splice(text, add_import(&dart(text), uri)).unwrap()
    }

    #[test]
    fn keeps_sections_and_their_order() {
        let text = "import 'package:b/b.dart'; // why\r\n\r\npart 'p.dart';\r\n";
        assert_eq!(importing("dart:math", text), format!("import 'dart:math';\r\n\r\n{text}"));
        assert_eq!(importing("package:a/a.dart", text), format!("import 'package:a/a.dart';\r\n{text}"));
        assert_eq!(
            importing("package:c/c.dart", text),
            text.replace("why\r\n", "why\r\nimport 'package:c/c.dart';\r\n")
        );
        assert_eq!(importing("c.dart", text), text.replace("part", "import 'c.dart';\r\n\r\npart"));
        assert_eq!(importing("package:b/b.dart", text), text);
    }

    #[test]
    fn a_first_import_goes_between_the_header_and_the_doc_comment() {
        let text = "// Licence.\n\n/// A circle.\nclass Circle {}\n";
        assert_eq!(importing("dart:math", text), text.replace("/// A", "import 'dart:math';\n\n/// A"));
    }
}
