//! `import`, `export … from`, `require()` and `import()`.

use crate::syntax::{Directive, DirectiveKind, Field, Kind, Node};

pub fn all_in(root: Node<'_>) -> Vec<Directive> {
    let read = |node: Node<'_>| {
        if node.is(Kind::Directive) {
            of_statement(node)
        } else {
            of_call(node)
        }
    };
    root.descendants().filter_map(read).collect()
}

/// The string in `require('a')`, `require('a').b` or `await import('a')`.
pub fn required_by(value: Node<'_>) -> Option<Node<'_>> {
    let value = value.bare();
    loaded_by(
        value
            .field(Field::Object)
            .filter(|_| value.is(Kind::Access))
            .unwrap_or(value)
            .bare(),
    )
}

fn loaded_by(node: Node<'_>) -> Option<Node<'_>> {
    let call = node.as_call().filter(|_| {
        node.grammar_field("function")
            .is_some_and(|callee| matches!(callee.text(), "require" | "import"))
    })?;
    call.positional(0).filter(|uri| uri.is(Kind::String))
}

fn of_statement(statement: Node<'_>) -> Option<Directive> {
    let is_import = statement.grammar_kind() == "import_statement";
    let kind = if is_import {
        DirectiveKind::Import
    } else {
        DirectiveKind::Export
    };
    let mut directive = blank(
        kind,
        statement,
        statement
            .descendants()
            .find_map(|it| it.grammar_field("source"))?,
    )?;
    for part in statement.descendants() {
        match (part.grammar_kind(), part.child(Kind::Identifier)) {
            ("import_specifier" | "export_specifier", _) => {
                let name = part.field(Field::Name)?;
                directive.take(
                    name.text(),
                    part.grammar_field("alias").unwrap_or(name).text(),
                );
            }
            (
                "import_clause" | "import_require_clause" | "namespace_import" | "namespace_export",
                Some(name),
            ) => {
                directive.prefix = Some(name.text().to_owned());
            }
            _ => {}
        }
    }
    Some(directive)
}

fn of_call(call: Node<'_>) -> Option<Directive> {
    let uri = loaded_by(call)?;
    let value = call
        .ancestors()
        .take_while(|outer| required_by(*outer) == Some(uri))
        .last()?;
    let holder = value.parent()?;
    let mut directive = blank(DirectiveKind::Import, value, uri)?;
    let bound = holder
        .field(Field::Name)
        .or_else(|| holder.field(Field::Key))
        .or_else(|| holder.field(Field::Left));
    let Some(bound) = bound.map(|bound| bound.field(Field::Property).unwrap_or(bound)) else {
        return Some(directive);
    };
    match value.field(Field::Property) {
        _ if bound.is(Kind::Pattern) => {
            for entry in bound.children() {
                let part = |field| entry.field(field).unwrap_or(entry).text();
                directive.take(part(Field::Key), part(Field::Value));
            }
        }
        Some(property) => directive.take(property.text(), bound.text()),
        None => directive.prefix = Some(bound.text().to_owned()),
    }
    Some(directive)
}

fn blank(kind: DirectiveKind, whole: Node<'_>, uri: Node<'_>) -> Option<Directive> {
    Some(Directive {
        kind,
        uri: uri.string_value()?,
        conditional_uris: Vec::new(),
        prefix: None,
        shown: Vec::new(),
        hidden: Vec::new(),
        renamed: Vec::new(),
        range: whole.range(),
        uri_range: uri.range(),
    })
}

impl Directive {
    fn take(&mut self, exported: &str, local: &str) {
        self.shown.push(local.to_owned());
        self.renamed
            .extend((exported != local).then(|| (local.to_owned(), exported.to_owned())));
    }
}
