//! `import`, `export … from`, `require()` and `import()`.

use crate::syntax::{Directive, DirectiveKind, Field, Kind, Node};

pub fn all_in(root: Node<'_>) -> Vec<Directive> {
    let read = |node: Node<'_>| match node.kind() {
        Kind::Directive => of_statement(node),
        _ => of_call(node),
    };
    root.descendants().filter_map(read).collect()
}

/// The string in `require('a')`, `require('a').b` or `await import('a')`.
pub fn required_by(value: Node<'_>) -> Option<Node<'_>> {
    let value = value.bare();
    let is_access = value.is(Kind::Access);
    let object = value.field(Field::Object).filter(|_| is_access);
    loaded_by(object.unwrap_or(value).bare())
}

fn loaded_by(node: Node<'_>) -> Option<Node<'_>> {
    let (call, callee) = (node.as_call()?, node.grammar_field("function")?);
    let is_loader = matches!(callee.text(), "require" | "import");
    is_loader.then(|| call.positional(0)?.if_kind(Kind::String))?
}

fn of_statement(statement: Node<'_>) -> Option<Directive> {
    let kind = match statement.grammar_kind() {
        "import_statement" => DirectiveKind::Import,
        _ => DirectiveKind::Export,
    };
    let mut parts = statement.descendants();
    let uri = parts.find_map(|part| part.grammar_field("source"))?;
    let mut directive = blank(kind, statement, uri)?;
    for part in statement.descendants() {
        match (part.grammar_kind(), part.child(Kind::Identifier)) {
            ("import_specifier" | "export_specifier", _) => {
                let name = part.field(Field::Name)?;
                let local = part.grammar_field("alias").unwrap_or(name);
                directive.take(name.text(), local.text());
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
    let is_loaded = |outer: &Node<'_>| required_by(*outer) == Some(uri);
    let value = call.ancestors().take_while(is_loaded).last()?;
    let holder = value.parent()?;
    let mut directive = blank(DirectiveKind::Import, value, uri)?;
    let mut places = [Field::Name, Field::Key, Field::Left].into_iter();
    let bound = places.find_map(|field| holder.field(field));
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
