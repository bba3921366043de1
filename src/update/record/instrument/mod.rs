//! Making test code report to the Dart library. No line moves, so a failure still points to its place.

mod checks;
mod edits;
mod mocks;
mod trail;

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use itertools::Itertools;

use self::{edits::FileEdits, trail::takes_arguments};
use super::{shape::helper_name, site::Site};
use crate::{
    patch::{Edit, Patch},
    path::{Location, RelPath},
    project::Codebase,
    semantic::value::quoted,
    syntax::{Node, Source},
};

/// The library's import prefix.
const PREFIX: &str = "$record";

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
    sites: HashMap<Node<'a>, Site<'a>>,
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
                .extend(found.into_iter().filter_map(helper_name));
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
            let edits = FileEdits::of(self, places, *root);
            if !edits.is_empty() {
                importers.push(self.code.library_of(root.source()).path());
                patch = patch.then(&Patch::editing(root.source(), edits).ok()?);
            }
        }
        let edited = self.code.with(&patch);
        for importer in importers.into_iter().unique() {
            let file = edited.source(importer)?;
            let uri = quoted(&library.relative_to(&importer.parent()));
            let directive = format!(" import {uri} as {PREFIX};");
            let import = Edit::insert(file.imports().next()?.range.end, directive);
            patch = patch.then(&Patch::editing(file, [import]).ok()?);
        }
        Some(patch)
    }

    fn leads_to_site(&self, node: Node<'a>) -> bool {
        self.sites.keys().any(|site| node.contains(*site))
            || node.calls().any(|call| self.helpers.contains(call.name()))
    }
}
