//! Adding and correcting imports, exports and parts, in the order and style that the project keeps.

use itertools::Itertools;

use crate::{
    patch::Edit,
    path::RelPath,
    project::Codebase,
    syntax::{Directive, DirectiveKind, Kind, Node, Source},
};

/// `clauses` follow the URI, such as ` as math` or ` show Timer`.
pub fn add_directive(
    library: &Source,
    kind: DirectiveKind,
    uri: &str,
    clauses: &str,
) -> Option<Edit> {
    let all = library.directives();
    let is_whole = |existing: &Directive| {
        existing.prefix.is_none() && existing.shown.is_empty() && existing.hidden.is_empty()
    };
    let is_same =
        |existing: &Directive| existing.kind == kind && existing.uri == uri && is_whole(existing);
    if clauses.is_empty() && all.iter().any(is_same) {
        return None;
    }
    let text = library.text();
    let is_double = |existing: &Directive| text[existing.uri_range.clone()].starts_with('"');
    let quote = if all.iter().any(is_double) { '"' } else { '\'' };
    let keyword = match kind {
        DirectiveKind::Export => "export",
        DirectiveKind::Part => "part",
        _ => "import",
    };
    let line = format!("{keyword} {quote}{}{quote}{clauses};", escaped(uri));

    let own = section(kind, uri);
    let section_of = |existing: &Directive| section(existing.kind, &existing.uri);
    let peers = || all.iter().filter(|existing| section_of(existing) == own);
    let below =
        |previous: &Directive| previous.range.end + library.rest_of_line(previous.range.end).len();
    let previous = peers().take_while(|peer| peer.uri.as_str() <= uri).last();
    Some(if let Some(previous) = previous {
        Edit::insert(below(previous), format!("\n{line}"))
    } else if let Some(next) = peers().next() {
        Edit::insert(above(text, next), format!("{line}\n"))
    } else if let Some(previous) = all.iter().rfind(|existing| section_of(existing) < own) {
        Edit::insert(below(previous), format!("\n\n{line}"))
    } else if let Some(next) = all.first() {
        Edit::insert(above(text, next), format!("{line}\n\n"))
    } else {
        let start = line_start(text, start_of_code(library));
        Edit::insert(start, format!("{line}\n\n"))
    })
}

/// How `library` would spell a project file: by `package:` or by a relative path, as its neighbours do.
pub fn uri_of(code: &Codebase, library: &Source, file: &RelPath) -> String {
    let relative = file.relative_to(&library.path().parent());
    let Some(absolute) = code.package_uri(file) else {
        return relative;
    };
    let package = code.package_of(file);
    let Some(package) = package.filter(|package| library.path().is_under(&package.lib())) else {
        return absolute;
    };
    let own = format!("package:{}/", package.name);
    // Many packages export by relative path and import by `package:`.
    let exports = library.exports().count();
    let kind = if exports * 2 > library.directives().len() {
        DirectiveKind::Export
    } else {
        DirectiveKind::Import
    };
    let lean = |source: &Source| -> isize {
        let vote = |uri: &str| isize::from(uri.starts_with(&own)) - isize::from(!uri.contains(':'));
        source.directives_of(kind).map(|link| vote(&link.uri)).sum()
    };
    let neighbours = || code.sources_where(|source| source.path().is_under(&package.lib()));
    let lean = match lean(library) {
        0 => neighbours().into_iter().map(lean).sum(),
        its_own => its_own,
    };
    if lean > 0 { absolute } else { relative }
}

/// Points a directive at `uri`, and moves it if it would no longer be in order.
pub fn retarget(library: &Source, directive: &Directive, uri: &str) -> Vec<Edit> {
    let text = library.text();
    let own = section(directive.kind, uri);
    let all = library.directives().iter();
    let peers = all.filter(|peer| section(peer.kind, &peer.uri) == own);
    let uris = |is_new: bool| {
        peers.clone().map(move |peer| {
            if is_new && peer == directive {
                uri
            } else {
                &peer.uri
            }
        })
    };
    let stays_in_order = section(directive.kind, &directive.uri) == own
        && (uris(true).is_sorted() || !uris(false).is_sorted());
    let removal = remove_directive(library, directive);
    let is_plain = text[removal.range.clone()].trim() == &text[directive.range.clone()]
        && above(text, directive) == removal.range.start;
    let has_peers = peers.clone().any(|peer| peer != directive);
    if !stays_in_order && is_plain && has_peers {
        let clauses = text[directive.uri_range.end..directive.range.end].trim_end_matches(';');
        let addition = add_directive(library, directive.kind, uri, clauses);
        let removed = removal.range.start + 1..removal.range.end;
        if !addition
            .iter()
            .any(|added| removed.contains(&added.range.start))
        {
            return addition.into_iter().chain([removal]).collect();
        }
    }
    let quote = &text[directive.uri_range.end - 1..directive.uri_range.end];
    let literal = format!("{quote}{}{quote}", escaped(uri));
    vec![Edit::replace(directive.uri_range.clone(), literal)]
}

/// Removes a directive with its line, and with the blank line that set it apart.
pub fn remove_directive(library: &Source, directive: &Directive) -> Edit {
    let text = library.text();
    let start = line_start(text, directive.range.start);
    let mut below = text[directive.range.end..].split_inclusive('\n');
    let rest = below.next().unwrap_or_default();
    let is_blank = |part: &str| part.trim_start_matches('\u{feff}').trim().is_empty();
    if !is_blank(&text[start..directive.range.start]) || !is_blank(rest) {
        return Edit::delete(directive.range.clone());
    }
    let stands_alone = text[..start].lines().next_back().is_none_or(is_blank);
    let gap = below.next().filter(|line| stands_alone && is_blank(line));
    Edit::delete(start..directive.range.end + rest.len() + gap.map_or(0, str::len))
}

/// Adds `names` to the `show` or `hide` clause that ends a directive, or starts one.
pub fn extend_clause(
    library: &Source,
    directive: &Directive,
    keyword: &str,
    names: &[&str],
) -> Edit {
    let listed = match keyword {
        "show" => &directive.shown,
        _ => &directive.hidden,
    };
    let old = listed.iter().map(String::as_str);
    let mut all = old.chain(names.iter().copied()).unique().collect_vec();
    if listed.is_sorted() {
        all.sort_unstable();
    }
    let end = directive.range.end - 1;
    let clauses = &library.text()[directive.uri_range.end..end];
    let is_last = directive.shown.is_empty() || directive.hidden.is_empty();
    let existing = clauses.find(&format!(" {keyword}"));
    let replaced = existing.filter(|_| is_last && !listed.is_empty());
    let start = replaced.map_or(end, |start| directive.uri_range.end + start);
    Edit::replace(start..end, format!(" {keyword} {}", all.join(", ")))
}

fn escaped(uri: &str) -> String {
    uri.replace('$', "\\$")
        .replace('\'', "%27")
        .replace('"', "%22")
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |end| end + 1)
}

/// Where a line goes before `directive`: above its `// ignore:` comment, but below an annotation
/// such as `@TestOn`, which counts only on the first directive.
fn above(text: &str, directive: &Directive) -> usize {
    let start = line_start(text, directive.uri_range.start.max(directive.range.start));
    let previous = line_start(text, start.saturating_sub(1));
    let line = text[previous..start].trim_start_matches('\u{feff}');
    let is_ignored = line.starts_with("// ignore:");
    if is_ignored { previous } else { start }
}

/// Sections in their order: imports before exports before parts; `dart:`, then `package:`, then relative.
fn section(kind: DirectiveKind, uri: &str) -> (usize, usize) {
    let rank = match kind {
        DirectiveKind::Library => 0,
        DirectiveKind::Import => 1,
        DirectiveKind::Export => 2,
        _ => 3,
    };
    let mut schemes = ["dart:", "package:"].into_iter();
    let scheme = schemes.position(|scheme| uri.starts_with(scheme));
    (rank, scheme.unwrap_or(2))
}

/// After a licence header, but before the comments that belong to the first declaration.
fn start_of_code(library: &Source) -> usize {
    let nodes = Vec::from_iter(library.root().into_iter().flat_map(Node::all_children));
    let is_code = |node: &Node<'_>| !node.is(Kind::Comment) && !node.text().starts_with("#!");
    let Some(mut first) = nodes.iter().position(is_code) else {
        return library.text().len();
    };
    while first > 0
        && nodes[first - 1].is(Kind::Comment)
        && nodes[first - 1].last_line() + 1 >= nodes[first].line()
    {
        first -= 1;
    }
    nodes[first].range().start
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{patch::splice, testing::dart};

    fn importing(uri: &str, text: &str) -> String {
        splice(
            text,
            add_directive(&dart(text), DirectiveKind::Import, uri, ""),
        )
        .unwrap()
    }

    #[test]
    fn keeps_sections_and_their_order() {
        let text = "import 'package:b/b.dart'; // why\r\n\r\npart 'p.dart';\r\n";
        assert_eq!(
            importing("dart:math", text),
            format!("import 'dart:math';\r\n\r\n{text}")
        );
        assert_eq!(
            importing("package:a/a.dart", text),
            format!("import 'package:a/a.dart';\r\n{text}")
        );
        assert_eq!(
            importing("package:c/c.dart", text),
            text.replace("why\r\n", "why\r\nimport 'package:c/c.dart';\r\n")
        );
        assert_eq!(
            importing("c.dart", text),
            text.replace("part", "import 'c.dart';\r\n\r\npart")
        );
        assert_eq!(importing("package:b/b.dart", text), text);
    }

    #[test]
    fn annotations_and_ignore_comments_keep_their_meaning() {
        let text = "@TestOn('vm')\n// ignore: unused_import\nimport 'dart:io';\n";
        assert_eq!(
            importing("dart:async", text),
            text.replace("// ignore", "import 'dart:async';\n// ignore")
        );
    }

    #[test]
    fn a_corrected_import_stays_in_order() {
        let source = dart("import 'a.dart' as a;\nimport 'm.dart';\n\nvar x;\n");
        let pointing_at = |uri| {
            splice(
                source.text(),
                retarget(&source, &source.directives()[0], uri),
            )
            .unwrap()
        };
        assert_eq!(
            pointing_at("b.dart"),
            "import 'b.dart' as a;\nimport 'm.dart';\n\nvar x;\n"
        );
        assert_eq!(
            pointing_at("z/a.dart"),
            "import 'm.dart';\nimport 'z/a.dart' as a;\n\nvar x;\n"
        );
    }

    #[test]
    fn a_first_import_goes_between_the_header_and_the_doc_comment() {
        let text = "// Licence.\n\n/// A circle.\nclass Circle {}\n";
        assert_eq!(
            importing("dart:math", text),
            text.replace("/// A", "import 'dart:math';\n\n/// A")
        );
    }
}
