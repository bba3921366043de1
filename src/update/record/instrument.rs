//! Making test code report to the Dart library. No line moves, so a failure still points to its place.

use std::{collections::HashSet, ops::Range};

use itertools::Itertools;

use super::site::{self, MATCHERS, Site};
use crate::{
    patch::{Edit, Patch},
    path::{Location, RelPath},
    project::Codebase,
    semantic::{Names, value::quoted},
    syntax::{Call, Declaration, Field, Function, Kind, Node, Source},
};

/// The library's import prefix.
const PREFIX: &str = "$record";

/// What calls a mock only to describe the call.
const REHEARSALS: Names = Names("when untilCalled verify verifyNever verifyInOrder");

/// Where a finder may find nothing without being out of date.
const SEARCHES: Names = Names("*UntilVisible evaluate widgetList elementList any");

/// The sites, loops and calls that observations refer to by number.
#[derive(Default)]
pub struct Places(Vec<(RelPath, Range<usize>)>);

impl Places {
    fn add(&mut self, node: Node<'_>) -> usize {
        self.0.push((node.path().clone(), node.range()));
        self.0.len() - 1
    }

    pub fn node<'a>(&self, code: &'a Codebase, place: usize) -> Option<Node<'a>> {
        let (path, range) = self.0.get(place)?;
        code.source(path)?.root()?.covering(range.clone())
    }
}

/// The test code of one package.
pub struct Instrumenter<'a> {
    code: &'a Codebase,
    roots: Vec<Node<'a>>,
    sites: Vec<(Node<'a>, Site<'a>)>,
    /// The names of the functions whose arguments may reach a site.
    helpers: HashSet<&'a str>,
    /// The lines that failures other than an assertion's have passed through.
    throwing: &'a [&'a Location],
}

impl<'a> Instrumenter<'a> {
    pub fn new(code: &'a Codebase, files: &[&'a Source], throwing: &'a [&'a Location]) -> Self {
        let roots = files
            .iter()
            .filter_map(|file| file.valid_root())
            .collect_vec();
        let written = roots.iter().filter(|root| !code.is_generated(root.path()));
        let nodes = written.flat_map(|root| root.descendants()).collect_vec();
        let sites = nodes
            .iter()
            .filter_map(|node| Some((*node, Site::at(code, *node)?)))
            .collect();
        let mut instrumenter = Self {
            code,
            roots,
            sites,
            helpers: HashSet::new(),
            throwing,
        };
        let mut functions = nodes
            .into_iter()
            .filter(|node| takes_arguments(*node))
            .collect_vec();
        loop {
            let found = functions
                .extract_if(.., |function| instrumenter.leads_to_site(*function))
                .collect_vec();
            if found.is_empty() {
                return instrumenter;
            }
            instrumenter
                .helpers
                .extend(found.into_iter().filter_map(site::helper_name));
        }
    }

    pub fn has_sites(&self) -> bool {
        !self.sites.is_empty()
    }

    /// The edits that connect the files to the library at `library`.
    pub fn patch(&self, library: &RelPath, places: &mut Places) -> Option<Patch> {
        let mut patch = Patch::default();
        let mut importers = Vec::new();
        for root in &self.roots {
            let mut file = FileEdits {
                of: self,
                places,
                trails: Vec::new(),
                openings: Vec::new(),
                closings: Vec::new(),
            };
            root.descendants().for_each(|node| _ = file.visit(node));
            // Where two wrappers end together, the inner one must close first.
            let edits = file
                .openings
                .into_iter()
                .chain(file.closings.into_iter().rev())
                .collect_vec();
            if !edits.is_empty() {
                importers.push(self.code.library_of(root.source()).path());
                patch = patch.then(&Patch::editing(root.source(), edits).ok()?);
            }
        }
        let edited = self.code.with(&patch);
        for importer in importers.into_iter().unique() {
            let (file, uri) = (
                edited.source(importer)?,
                quoted(&library.relative_to(&importer.parent())),
            );
            let import = Edit::insert(
                file.imports().next()?.range.end,
                format!(" import {uri} as {PREFIX};"),
            );
            patch = patch.then(&Patch::editing(file, [import]).ok()?);
        }
        Some(patch)
    }

    fn leads_to_site(&self, node: Node<'a>) -> bool {
        self.sites.iter().any(|(site, _)| node.contains(*site))
            || node.calls().any(|call| self.helpers.contains(call.name()))
    }
}

fn takes_arguments(node: Node<'_>) -> bool {
    let is_function = matches!(
        node.kind(),
        Kind::Closure | Kind::FunctionDeclaration | Kind::Member
    );
    let function = is_function.then(|| node.as_function()).flatten();
    function.is_some_and(|function| !function.parameters().is_empty())
        && site::helper_name(node).is_some_and(|name| name != "main")
}

struct FileEdits<'i, 'a> {
    of: &'i Instrumenter<'a>,
    places: &'i mut Places,
    /// The bodies that declare a trail, each with its variable.
    trails: Vec<(Node<'a>, String)>,
    openings: Vec<Edit>,
    closings: Vec<Edit>,
}

impl<'a> FileEdits<'_, 'a> {
    fn visit(&mut self, node: Node<'a>) -> Option<()> {
        if let Some((_, site)) = self.of.sites.iter().find(|(site, _)| *site == node) {
            return self.site(node, *site);
        }
        match node.kind() {
            Kind::Call => self.call(node.as_call()?),
            Kind::TypeDeclaration => self.mock(node.declared().pop()?),
            Kind::Loop | Kind::Closure | Kind::FunctionDeclaration | Kind::Member => {
                self.scope(node)
            }
            _ => None,
        }
    }

    fn site(&mut self, node: Node<'a>, site: Site<'a>) -> Option<()> {
        let origin = self.origin(node);
        let reporter = format!("{PREFIX}.Site({origin})");
        match site {
            Site::Check(call) => {
                self.redirect(call, &format!("check({reporter}, "));
                self.attempt(call.positional(0)?);
            }
            Site::States(argument) => self.wrap(argument.value, &format!("expecting({origin}, ")),
            Site::Verify(verify, called) => {
                let arguments = site::verified_call(verify)
                    .into_iter()
                    .flat_map(site::keyed_arguments);
                let matched = arguments
                    .filter(|(_, argument)| site::is_argument_matcher(*argument))
                    .collect_vec();
                let keys = matched.iter().map(|(key, _)| quoted(key)).join(", ");
                let opening = format!("{PREFIX}.verifying({reporter}, [{keys}], () => ");
                self.openings
                    .push(Edit::insert(node.range().start, opening));
                match called {
                    Some(called) => self.replace(
                        node,
                        node.range().end..called.argument_list().range().start + 1,
                        ", ",
                    ),
                    None => self.closings.push(Edit::insert(node.range().end, ")")),
                }
                for (key, argument) in matched {
                    site::inner_matcher(argument).inspect(|matcher| {
                        self.wrap(*matcher, &format!("argument({}, ", quoted(&key)))
                    });
                }
            }
            Site::Finder(call, kinds) => {
                let function = if kinds.len() == 1 {
                    "finder"
                } else {
                    "finderOfTwo"
                };
                let is_search = |call: Call<'_>| SEARCHES.has(call.name());
                let may_miss = node.enclosing_calls().take(3).any(is_search);
                let (kinds, make) = (
                    kinds.iter().map(|kind| quoted(kind)).join(", "),
                    call.dotted_name(),
                );
                self.redirect(
                    call,
                    &format!("{function}({reporter}, [{kinds}], {may_miss}, {make}, "),
                );
            }
        }
        Some(())
    }

    /// Catches what an actual value throws. A closure loses the promotion of variables, so only where it did throw.
    fn attempt(&mut self, actual: Node<'a>) {
        let is_here = |at: &&Location| {
            at.path == *actual.path() && (actual.line()..=actual.last_line()).contains(&at.line)
        };
        if !self.of.throwing.iter().any(is_here) {
            return;
        }
        if actual.awaited().is_some() {
            self.openings
                .push(Edit::insert(actual.range().start, "await "));
            self.wrap(actual, "attemptLater(() async => ");
        } else if !actual.has(Kind::Await) {
            self.wrap(actual, "attempt(() => ");
        }
    }

    fn call(&mut self, call: Call<'a>) -> Option<()> {
        let (name, node, code) = (call.name(), call.node(), self.of.code);
        if self.of.helpers.contains(name) {
            let origin = self.origin(node);
            self.wrap(call.values().last()?, &format!("passing({origin}, "));
        } else if name == "having" && call.values().count() == 3 && call.receiver().is_some() {
            let untyped = untyped_reader(call.positional(0)?).unwrap_or("null".to_owned());
            let callee = call.name_node()?.range().start..call.argument_list().range().start + 1;
            self.replace(node, callee, &format!("$having({untyped}, "));
        } else if MATCHERS.has(name) && site::is_from_library(code, call) && is_own_call(call) {
            let operands = call.values().collect_vec();
            self.wrap(
                node,
                &format!("made({}, {}, ", quoted(name), operands.len()),
            );
            operands
                .into_iter()
                .for_each(|operand| self.wrap(operand, "operand("));
        } else if REHEARSALS.has(name) && site::is_from_library(code, call) && is_own_call(call) {
            let calls = call.positional(0)?.if_kind(Kind::List);
            let (count, callee) = (
                calls.map_or(1, |calls| calls.elements().count()),
                call.dotted_name(),
            );
            let announced = format!("({PREFIX}.rehearses({count}) ? {callee} : {callee})");
            self.replace(
                node,
                node.range().start..call.name_node()?.range().end,
                &announced,
            );
        } else if name == "noSuchMethod" && call.receiver()?.is(Kind::Super) {
            self.wrap(node, "answered(() => ");
            self.wrap(call.positional(0)?, "heard(this, ");
        }
        Some(())
    }

    /// mocktail's mocks leave every call to an inherited `noSuchMethod`. mockito's call it themselves.
    fn mock(&mut self, class: Declaration<'a>) -> Option<()> {
        let code = self.of.code;
        let library = code.library_of(class.node().source());
        let imports = |package: &str| {
            library
                .imports()
                .any(|import| import.uri.starts_with(&format!("package:{package}/")))
        };
        let may_be_mockito = imports("mockito")
            || code.package_of(class.path())?.depends_on("mockito") && !imports("mocktail");
        let is_first = || {
            code.definition(library, class.superclass().map_or("", Node::type_name))
                .is_none()
        };
        if !may_be_mockito
            && class.member("noSuchMethod").is_none()
            && code.is_mock(class)
            && is_first()
        {
            let method = format!(
                " dynamic noSuchMethod(Invocation call) => {PREFIX}.answered(() => super.noSuchMethod({PREFIX}.heard(this, call)));"
            );
            self.openings
                .push(Edit::insert(class.type_body()?.range().start + 1, method));
        }
        Some(())
    }

    /// Gives a loop or a helper a trail of its own.
    fn scope(&mut self, node: Node<'a>) -> Option<()> {
        let is_loop = node.is(Kind::Loop) || site::iterated(node).is_some();
        if !(is_loop || takes_arguments(node)) || !self.of.leads_to_site(node) {
            return None;
        }
        let outer = self.trail(node);
        let place = self.places.add(node);
        let trail = if is_loop {
            format!("round({place}, {outer})")
        } else {
            format!("entered({outer})")
        };
        let (variable, function) = (format!("$trail{place}"), node.as_function());
        let declaration = format!(" final {variable} = {PREFIX}.{trail}; ");
        let body = match function {
            Some(function) => function.block().or(function.expression())?,
            None => node.field(Field::Body)?,
        };
        match function {
            _ if body.is(Kind::Block) => self
                .openings
                .push(Edit::insert(body.range().start + 1, declaration)),
            Some(function) => self.give_block(node, function, &declaration)?,
            None => {
                self.openings.push(Edit::insert(
                    body.if_kind(Kind::ExpressionStatement)?.range().start,
                    format!("{{{declaration}"),
                ));
                self.closings.push(Edit::insert(body.range().end, " }"));
            }
        }
        self.trails.push((body, variable));
        Some(())
    }

    /// Turns `=> value` into a block that starts with `declaration`.
    fn give_block(
        &mut self,
        node: Node<'a>,
        function: Function<'a>,
        declaration: &str,
    ) -> Option<()> {
        let (body, result) = (
            function.body(),
            function.return_type().map_or("", Node::text),
        );
        let arrow = body.token("=>").filter(|_| !function.is_async())?;
        let keyword = if result == "void" || site::iterated(node).is_some() {
            ""
        } else {
            "return"
        };
        self.openings.push(Edit::replace(
            arrow.range(),
            format!("{{{declaration}{keyword} "),
        ));
        let closing = if body.token(";").is_some() {
            " }"
        } else {
            "; }"
        };
        self.closings.push(Edit::insert(body.range().end, closing));
        Some(())
    }

    /// The arguments that tell the library where `node` is, and how the test came there.
    fn origin(&mut self, node: Node<'a>) -> String {
        format!("{}, {}", self.places.add(node), self.trail(node))
    }

    fn trail(&self, node: Node<'a>) -> String {
        let nearest = self.trails.iter().rfind(|(body, _)| body.contains(node));
        nearest
            .map_or("const []", |(_, variable)| variable)
            .to_owned()
    }

    /// Makes `node` the last argument of the library's call that starts with `opening`.
    fn wrap(&mut self, node: Node<'a>, opening: &str) {
        self.openings.push(Edit::insert(
            node.range().start,
            format!("{PREFIX}.{opening}"),
        ));
        self.closings.push(Edit::insert(node.range().end, ")"));
    }

    /// Gives the arguments of `call` to the library's call that starts with `opening`.
    fn redirect(&mut self, call: Call<'a>, opening: &str) {
        let callee = call.node().range().start..call.argument_list().range().start + 1;
        self.replace(call.node(), callee, &format!("{PREFIX}.{opening}"));
    }

    fn replace(&mut self, inside: Node<'a>, range: Range<usize>, text: &str) {
        let line_breaks = inside.source().text()[range.clone()].matches('\n').join("");
        self.openings
            .push(Edit::replace(range, format!("{text}{line_breaks}")));
    }
}

/// Whether `call` starts with its function's name, unlike one in a cascade or after a dot shorthand.
fn is_own_call(call: Call<'_>) -> bool {
    call.node().text().starts_with(&call.dotted_name())
        && call
            .name_node()
            .is_some_and(|name| call.receiver().is_some() || name.is_bare_name())
}

/// `(dynamic e) => e.message` for a closure that only reads fields.
fn untyped_reader(closure: Node<'_>) -> Option<String> {
    let function = closure.as_function()?;
    let (parameter, path) = (function.parameters().pop()?.name, function.expression()?);
    let is_path = path
        .descendants()
        .all(|part| matches!(part.kind(), Kind::Access | Kind::Identifier | Kind::Token));
    is_path.then(|| {
        format!(
            "(dynamic {parameter}) => {}",
            path.tokens().map(Node::text).join("")
        )
    })
}
