//! The instruments of one file, and the ways of putting them in.

use std::ops::Range;

use itertools::Itertools;

use super::{Instrumenter, PREFIX, Places};
use crate::{
    patch::Edit,
    syntax::{Call, Kind, Node},
    update::record::site::Site,
};

pub struct FileEdits<'i, 'a> {
    pub of: &'i Instrumenter<'a>,
    pub places: &'i mut Places,
    /// The bodies that declare a trail, each with its variable.
    pub trails: Vec<(Node<'a>, String)>,
    openings: Vec<Edit>,
    closings: Vec<Edit>,
}

impl<'i, 'a> FileEdits<'i, 'a> {
    pub fn of(of: &'i Instrumenter<'a>, places: &'i mut Places, root: Node<'a>) -> Vec<Edit> {
        let mut file = Self {
            of,
            places,
            trails: Vec::new(),
            openings: Vec::new(),
            closings: Vec::new(),
        };
        root.descendants().for_each(|node| _ = file.visit(node));
        // Where two wrappers end together, the inner one must close first.
        file.closings.reverse();
        [file.openings, file.closings].concat()
    }

    fn visit(&mut self, node: Node<'a>) -> Option<()> {
        match (self.of.sites.get(&node).copied(), node.kind()) {
            (Some(Site::Check(call)), _) => self.check(call),
            (Some(Site::Swapped(call)), _) => self.swapped(call),
            (Some(Site::Claim(claim)), _) => self.claim(node, claim),
            (Some(Site::States(argument)), _) => self.states(argument),
            (Some(Site::Finder(call, kinds)), _) => self.finder(call, kinds),
            (Some(Site::Verify(verify, called)), _) => self.verify(verify, called),
            (Some(Site::Described(described)), _) => {
                self.argument_matchers(described.expression.as_call()?)
            }
            (None, Kind::Call) => {
                let call = node.as_call()?;
                self.helper_call(call)
                    .or_else(|| self.matcher(call))
                    .or_else(|| self.mock_call(call))
            }
            (None, Kind::TypeDeclaration) => self.mock(node.declared().pop()?),
            (None, Kind::Loop | Kind::Closure | Kind::FunctionDeclaration | Kind::Member) => {
                self.scope(node)
            }
            _ => None,
        }
    }

    /// The code for the library's object that reports on `node`.
    pub fn reporter(&mut self, node: Node<'a>) -> String {
        format!("{PREFIX}.Site({})", self.origin(node))
    }

    pub fn open(&mut self, offset: usize, text: impl Into<String>) {
        self.openings.push(Edit::insert(offset, text));
    }

    pub fn close(&mut self, offset: usize, text: &str) {
        self.closings.push(Edit::insert(offset, text));
    }

    /// Makes `node` the last argument of the library's call that starts with `opening`.
    pub fn wrap(&mut self, node: Node<'a>, opening: &str) {
        self.open(node.range().start, format!("{PREFIX}.{opening}"));
        self.close(node.range().end, ")");
    }

    /// Gives the arguments of `call` to the library's call that starts with `opening`.
    pub fn redirect(&mut self, call: Call<'a>, opening: &str) {
        let callee = call.node().range().start..first_argument(call);
        self.replace(call.node(), callee, &format!("{PREFIX}.{opening}"));
    }

    pub fn replace(&mut self, inside: Node<'a>, range: Range<usize>, text: &str) {
        let line_breaks = inside.source().text()[range.clone()].matches('\n').join("");
        self.openings
            .push(Edit::replace(range, format!("{text}{line_breaks}")));
    }
}

/// The offset just after the opening parenthesis.
pub fn first_argument(call: Call<'_>) -> usize {
    call.argument_list().range().start + 1
}
