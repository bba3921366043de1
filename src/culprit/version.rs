//! One version of a file of code, without its comments and layout: its rows, and what they declare.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use itertools::Itertools;

use crate::{
    patch::Hunk,
    project::Codebase,
    semantic::Target,
    syntax::{Declaration, DeclarationKind, Directive, DirectiveKind, Kind, Node, Source},
    words::Names,
};

const PUNCTUATION: Names = Names("{ } [ ] , ;");

#[derive(Default)]
pub struct Version<'a> {
    pub lines: Vec<&'a str>,
    pub rows: Vec<Row<'a>>,
    headings: Vec<Heading<'a>>,
    /// The spellings of the headings, by key. A getter and its setter share one.
    spellings: HashMap<String, Vec<Vec<&'a str>>>,
    names: HashSet<&'a str>,
}

/// A line that holds code, or the lines that a long string joins.
pub struct Row<'a> {
    pub lines: Range<usize>,
    pub tokens: Vec<Node<'a>>,
    /// The member or top-level declaration that it lies in.
    pub holder: Option<Declaration<'a>>,
    pub directive: Option<&'a Directive>,
}

/// What other code relies on of a declaration: all but its body or value.
#[derive(Clone)]
pub struct Heading<'a> {
    pub name: &'a str,
    pub role: Role,
    /// For a parameter or a local, the declaration that it belongs to.
    pub declaration: Declaration<'a>,
    /// Whether the other version has it in another shape, so that each use fits only one of them.
    pub is_reshaped: bool,
    /// The same in both versions.
    pub key: String,
    spelling: Vec<&'a str>,
    lines: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Declaration,
    Parameter,
    Local,
}

/// What some rows of one version say.
#[derive(Default)]
pub struct Side<'a> {
    pub words: HashSet<&'a str>,
    pub names: HashSet<&'a str>,
    /// Whether the other version of the file lacks one of `names`, which may then come from an import of this one's.
    pub has_own_names: bool,
    pub holder: Option<Declaration<'a>>,
    pub starts_a_case: bool,
    /// The headings that other code cannot do without, or not in this shape.
    pub declares: Vec<Heading<'a>>,
    /// Where its directives point.
    pub targets: Vec<Target>,
}

impl<'a> Version<'a> {
    pub fn of(source: &'a Source) -> Option<Self> {
        let root = source.root()?;
        let mut rows: Vec<Row<'a>> = Vec::new();
        for token in root
            .tokens()
            .filter(|token| !token.text().trim().is_empty())
        {
            match rows.last_mut() {
                Some(row) if token.line() <= row.lines.end => {
                    row.lines.end = token.last_line();
                    row.tokens.push(token);
                }
                _ => rows.push(Row::starting_with(token)),
            }
        }
        let declarations = source.declarations();
        for declaration in &declarations {
            let node = declaration.node();
            let first =
                rows.partition_point(|row| row.tokens[0].range().start < node.range().start);
            let inside = rows[first..].iter_mut();
            for row in inside.take_while(|row| row.lines.start < node.last_line()) {
                row.holder = Some(*declaration);
            }
        }
        let headings = declarations.into_iter().flat_map(headings_of).collect_vec();
        let spellings = headings
            .iter()
            .map(|own| (own.key.clone(), own.spelling.clone()));
        Some(Self {
            lines: source.text().lines().collect(),
            rows,
            spellings: spellings.into_group_map(),
            headings,
            names: root.names().collect(),
        })
    }

    pub fn has(&self, declaration: Declaration<'_>) -> bool {
        self.spellings.contains_key(&declaration.qualified_name())
    }

    /// This version's declaration of the same name, or else of the type around it.
    pub fn nearest_to(&self, declaration: Declaration<'_>) -> Option<Declaration<'a>> {
        let names = [Some(declaration), declaration.owner()];
        names.into_iter().flatten().find_map(|wanted| {
            let key = wanted.qualified_name();
            let heading = self.headings.iter().find(|heading| heading.key == key)?;
            Some(heading.declaration)
        })
    }

    /// Reads the rows in `ranges`, of a file of `code`.
    pub fn side(&self, code: &'a Codebase, ranges: &[Range<usize>], other: &Self) -> Side<'a> {
        let rows = ranges
            .iter()
            .flat_map(|rows| &self.rows[rows.clone()])
            .collect_vec();
        let tokens = || rows.iter().flat_map(|row| &row.tokens);
        let mut names: HashSet<&str> = tokens().flat_map(|token| token.names()).collect();
        let has_own_names = names.iter().any(|name| !other.names.contains(name));
        names.extend(rows.iter().filter_map(|row| callee_of(row.tokens[0])));

        let lines: HashSet<usize> = rows.iter().flat_map(|row| row.lines.clone()).collect();
        let is_touched =
            |heading: &&Heading<'a>| heading.lines.iter().any(|line| lines.contains(line));
        let touched = self.headings.iter().filter(is_touched);
        let mut declares = Vec::new();
        for heading in touched.filter(|heading| other.has_what_holds(heading)) {
            let spellings = other.spellings.get(&heading.key);
            declares.push(Heading {
                is_reshaped: spellings.is_some_and(|all| !all.contains(&heading.spelling)),
                ..heading.clone()
            });
        }
        let mut targets = Vec::new();
        for row in &rows {
            let (Some(directive), from) = (row.directive, row.tokens[0].path()) else {
                continue;
            };
            targets.extend(directive.uris().map(|uri| code.resolve(from, uri)));
            if matches!(directive.kind, DirectiveKind::Export | DirectiveKind::Part) {
                let source = code.resolve_source(from, &directive.uri);
                let provided = source.into_iter().flat_map(Source::top_level);
                let admitted = provided.filter(|found| directive.admits(found.name()));
                declares.extend(admitted.map(Heading::of));
            }
        }
        Side {
            words: tokens().flat_map(|token| words_in(token.text())).collect(),
            names,
            has_own_names,
            holder: rows.first().and_then(|row| row.holder),
            starts_a_case: rows
                .iter()
                .any(|row| started_by(row.tokens[0]).any(|node| node.is(Kind::SwitchCase))),
            declares,
            targets,
        }
    }

    /// What lies in a new type or function comes and goes with it. An extension, though, is used without being named.
    fn has_what_holds(&self, heading: &Heading<'_>) -> bool {
        match heading.role {
            Role::Declaration => {
                let owner = heading.declaration.owner();
                owner.is_none_or(|owner| owner.is(DeclarationKind::Extension) || self.has(owner))
            }
            Role::Parameter | Role::Local => self.has(heading.declaration),
        }
    }
}

/// The lines of the rows in `rows`, in both versions.
pub fn lines_of(rows: &Hunk, [old, new]: [&Version<'_>; 2]) -> Hunk {
    let span = |own: &Version<'_>, rows: &Range<usize>, other: &Version<'_>, at: usize| {
        if !rows.is_empty() {
            return own.rows[rows.start].lines.start..own.rows[rows.end - 1].lines.end;
        }
        // An empty side lies after the blank lines and comments that both versions have there.
        let [start, other_start] = [(own, rows.start), (other, at)]
            .map(|(version, row)| version.rows[..row].last().map_or(0, |row| row.lines.end));
        let gap = &other.lines[other_start..other.rows[at].lines.start];
        let is_shared = |(ours, theirs): &(&&str, &&str)| ours == theirs;
        let place = start
            + own.lines[start..]
                .iter()
                .zip(gap)
                .take_while(is_shared)
                .count();
        place..place
    };
    Hunk {
        before: span(old, &rows.before, new, rows.after.start),
        after: span(new, &rows.after, old, rows.before.start),
    }
}

pub fn words_in(text: &str) -> impl Iterator<Item = &str> {
    let is_gap = |mark: char| mark.is_whitespace() || mark.is_ascii_punctuation() && mark != '_';
    text.split(is_gap).filter(|word| !word.is_empty())
}

impl<'a> Row<'a> {
    fn starting_with(token: Node<'a>) -> Self {
        let mut directives = token.source().directives().iter();
        Self {
            lines: token.line() - 1..token.last_line(),
            tokens: vec![token],
            holder: None,
            directive: directives.find(|found| found.range.contains(&token.range().start)),
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.tokens.iter().map(|token| token.text())
    }

    /// How many more brackets it opens than it closes.
    pub fn opens(&self) -> isize {
        let step = |token| match token {
            "(" | "[" | "{" | "${" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        };
        self.texts().map(step).sum()
    }
}

impl<'a> Heading<'a> {
    fn of(declaration: Declaration<'a>) -> Self {
        Self {
            name: declaration.name(),
            role: Role::Declaration,
            declaration,
            is_reshaped: false,
            key: declaration.qualified_name(),
            spelling: Vec::new(),
            lines: Vec::new(),
        }
    }

    fn spelled_by(self, tokens: impl Iterator<Item = Node<'a>>) -> Self {
        let tokens = tokens.filter(|token| !PUNCTUATION.has(token.text()));
        let (spelling, lines) = tokens.map(|token| (token.text(), token.line() - 1)).unzip();
        Self {
            spelling,
            lines,
            ..self
        }
    }

    /// The type that declares it, or nothing at the top level.
    pub fn owner(&self) -> &'a str {
        self.declaration.owner().map_or("", Declaration::name)
    }
}

/// A declaration's own heading, and those of its parameters and locals.
fn headings_of<'a>(declaration: Declaration<'a>) -> Vec<Heading<'a>> {
    let (node, own) = (declaration.node(), Heading::of(declaration));
    if declaration.is(DeclarationKind::EnumValue) {
        return vec![own.spelled_by(declaration.name_node().into_iter())];
    }
    let inner = |name: &'a str, role, mark: char| Heading {
        name,
        role,
        key: format!("{}{mark}{name}", own.key),
        ..own.clone()
    };
    let mut headings = Vec::new();
    let body = declaration.function().map(|function| function.body());
    let mut left_out = [declaration.type_body(), body.or(declaration.value())]
        .into_iter()
        .flatten()
        .collect_vec();
    left_out.extend(declaration.annotations());
    if !declaration.is_type() {
        for parameter in declaration.parameters() {
            let heading = inner(parameter.label(), Role::Parameter, '(');
            let default = parameter.default_value();
            let is_default = |token: &Node<'_>| default.is_some_and(|value| value.contains(*token));
            headings.push(
                heading.spelled_by(parameter.node.tokens().filter(|token| !is_default(token))),
            );
            // No caller is affected by one that it may leave out.
            left_out.extend((!parameter.is_required).then_some(parameter.node));
            left_out.extend(default);
        }
        let mut locals: HashSet<&str> = body
            .into_iter()
            .flat_map(Node::names_bound_within)
            .collect();
        for name in body.into_iter().flat_map(Node::identifiers) {
            if locals.remove(name.text()) {
                headings.push(inner(name.text(), Role::Local, '/').spelled_by([name].into_iter()));
            }
        }
    }
    let is_kept = |token: &Node<'_>| {
        token.text() != "=" && !left_out.iter().any(|part| part.contains(*token))
    };
    let starts_initialisers =
        |token: &Node<'_>| token.text() == ":" && !node.source().is_javascript();
    let tokens = node
        .tokens()
        .filter(is_kept)
        .take_while(|token| !starts_initialisers(token));
    headings.push(own.spelled_by(tokens));
    headings
}

/// The nodes that start with `token`, the smallest first.
fn started_by(token: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    token
        .ancestors()
        .take_while(move |node| node.range().start == token.range().start)
}

/// The function to which the argument that starts with `token` is given.
fn callee_of(token: Node<'_>) -> Option<&str> {
    let list = started_by(token).last()?.parent()?;
    Some(
        list.if_kind(Kind::Arguments)?
            .enclosing_calls()
            .next()?
            .name(),
    )
}
