//! From a source to probes: tests that call it with many inputs, and report what happens instead of asserting.

mod gestures;
mod grid;
mod harness;
mod history;
mod receiver;
mod series;
mod unit;
mod widget;

use itertools::Itertools;

pub use harness::Harness;
pub use history::SETTLE;
pub use series::{Case, Form, Series, Suite, words};

use super::{
    account::{Skip, SkipKind, Subject},
    files::Files,
    inputs::{Hints, Inputs},
    safety::{Gestures, LIFECYCLE, Safety},
    targets::{Target, test_library},
};
use crate::{
    patch::Edit,
    project::Codebase,
    semantic::{
        self,
        library::Role,
        marks,
        value::{Data, Import, Maker, Writer},
    },
    syntax::{Declaration, DeclarationKind, Source},
    wiring,
};

/// How many probes one file gets, and one thing in it at most.
const PROBES_PER_FILE: usize = 700;
const PROBES_PER_SERIES: usize = 60;

pub struct Drafter<'s, 'a> {
    code: &'a Codebase,
    safety: &'s Safety<'a>,
    harness: &'s mut Harness<'a>,
    writer: Writer<'a>,
    source: &'a Source,
    budget: usize,
}

type Drafted = Result<Vec<Series>, Skip>;

/// Writes the probes for `target` to `files`, and lists its subjects. `blank` is an empty file at the suite's path.
pub fn draft<'a>(
    target: &Target<'a>,
    blank: &'a Source,
    safety: &Safety<'a>,
    harness: &mut Harness<'a>,
    files: &mut Files<'a>,
    subjects: &mut Vec<Subject>,
) -> Option<Suite> {
    let (code, source) = (files.original, target.source);
    let budget = (PROBES_PER_FILE / source.declarations().len().max(1)).clamp(8, PROBES_PER_SERIES);
    let writer = Writer::new(code, blank).near(code.library_of(source));
    let mut drafter = Drafter {
        code,
        safety,
        harness,
        writer,
        source,
        budget,
    };
    let mut all = Vec::new();
    let gap = missing_import(code, source);
    for declaration in source.root()?.declarations() {
        for (mut subject, drafted) in drafter.top_level(declaration) {
            match drafted.and_then(|series| gap.clone().map_or(Ok(series), Err)) {
                Ok(series) => all.extend(series.into_iter().map(|series| Series {
                    subject: subjects.len(),
                    ..series
                })),
                Err(skip) => subject.skipped = Some(skip),
            }
            subjects.push(subject);
        }
    }
    let Drafter {
        writer, harness, ..
    } = drafter;
    let suite = Suite {
        path: target.suite.clone(),
        source: source.path().clone(),
        series: all,
        repairs: Vec::new(),
    };
    if suite.series.is_empty() {
        return None;
    }
    let path = &suite.path;
    files.open(path, || {
        template(test_library(target.package).unwrap_or_default())
    });
    files.edit(
        path,
        [Edit::replace(
            files.region(path),
            harness.set_up_call().to_owned() + &suite.probes(),
        )],
    );
    harness.adopt(&writer);
    let always = [
        Import::File(code.library_of(source).path().clone()),
        Import::File(harness.path().clone()),
    ];
    let imports = writer
        .imports()
        .cloned()
        .chain(always.map(|import| (import, String::new())))
        .collect_vec();
    files.import(path, &imports);
    Some(suite)
}

/// Why a file cannot compile, if its imports tell. In the harness, such a file would break every suite.
fn missing_import(code: &Codebase, source: &Source) -> Option<Skip> {
    let files = code.closure([code.library_of(source).path().clone()]).files;
    let mut links = files
        .iter()
        .filter_map(|path| code.source(path))
        .flat_map(|file| {
            file.directives()
                .iter()
                .filter(|directive| !directive.uri.is_empty())
                .map(move |directive| (file.path(), &directive.uri))
        });
    let (path, uri) = links.find(|(path, uri)| match code.resolve(path, uri) {
        semantic::Target::File(file) => !code.exists(&file) && !code.is_unseen(&file),
        semantic::Target::Dependency(package) => {
            !code.dependencies(source.path()).has_package(&package)
        }
        _ => false,
    })?;
    Some(SkipKind::Fails.because(format!(
        "it does not compile: {path} needs `{uri}`, which is missing"
    )))
}

fn template(test_library: &str) -> String {
    let (owner, begin, end) = (marks::OWNER, marks::BEGIN, marks::END);
    format!(
        "{owner}\n\
         // These tests record what the code does today, which may not be what it should.\n\
         // `testmend generate --force` rewrites the marked region and keeps the rest.\n\n\
         import '{test_library}';\n\nvoid main() {{\n  {begin}\n  {end}\n}}\n"
    )
}

impl<'a> Drafter<'_, 'a> {
    fn top_level(&mut self, declaration: Declaration<'a>) -> Vec<(Subject, Drafted)> {
        let (name, code) = (declaration.name(), self.code);
        let one = |drafted| vec![(Subject::new(name.to_owned(), declaration), drafted)];
        let indirect = |reason| one(Err(SkipKind::Indirect.because(reason)));
        match declaration.kind() {
            _ if name.is_empty() => Vec::new(),
            DeclarationKind::Class
                if wiring::widget::owner(code, declaration) != declaration
                    && code.inherits_role(declaration, Role::WidgetState) =>
            {
                indirect("it is a State class, which is tested through its widget")
            }
            _ if declaration.is_private() && declaration.is_type() => indirect("it is private"),
            _ if declaration.is_private() => Vec::new(),
            DeclarationKind::Function if name == "main" => indirect("it starts the app"),
            DeclarationKind::Function | DeclarationKind::Getter => one(self.function(declaration)),
            DeclarationKind::Variable => self.variable(declaration).map(one).unwrap_or_default(),
            DeclarationKind::Class if wiring::widget::is_widget(code, declaration) => {
                one(self.widget(declaration))
            }
            DeclarationKind::Class
            | DeclarationKind::Enum
            | DeclarationKind::Extension
            | DeclarationKind::Mixin => self.members(declaration),
            _ => Vec::new(),
        }
    }

    fn members(&mut self, class: Declaration<'a>) -> Vec<(Subject, Drafted)> {
        // The members of a private superclass, as in MobX, can be tested only through this class.
        let hidden = class
            .bases()
            .filter_map(|base| self.code.definition(base.source(), base.type_name()));
        let hidden = hidden
            .filter(|base| base.is_private() && base.node().source().path() == self.source.path());
        let members = class.members().chain(
            hidden
                .flat_map(Declaration::members)
                .filter(|member| member.kind() != DeclarationKind::Constructor),
        );
        let mut drafts = Vec::from_iter(
            self.initial_state(class)
                .map(|drafted| (Subject::new(class.name().to_owned(), class), drafted)),
        );
        for member in members
            .filter(|member| !member.is_private() && has_logic(*member))
            .collect_vec()
        {
            let drafted =
                match member.kind() {
                    _ if is_hook(self.code, member) => Err(SkipKind::Indirect
                        .because("it is a lifecycle hook, which a framework calls")),
                    DeclarationKind::Constructor => self.function(member),
                    _ if member.has_modifier("static") => self.function(member),
                    _ => self.method(class, member),
                };
            drafts.push((
                Subject::new(format!("{}.{}", class.name(), member.name()), member),
                drafted,
            ));
        }
        for (event, handler) in history::events(self.code, class) {
            let subject = Subject {
                line: handler.line(),
                ..Subject::new(format!("{}.on<{}>", class.name(), event.name()), class)
            };
            drafts.push((subject, self.event(class, event, handler)));
        }
        drafts
    }

    fn maker(&mut self) -> Maker<'_, 'a> {
        Maker::new(&mut self.writer, self.safety, Data::Typical)
    }

    fn inputs<'w>(&'w mut self, hints: &'w Hints<'a>) -> Inputs<'w, 'a> {
        Inputs {
            code: self.code,
            safety: self.safety,
            writer: &mut self.writer,
            hints,
        }
    }

    /// Spares the work on what cannot run. The probes themselves are judged again, with all that they construct.
    fn vet(&self, declaration: Declaration<'a>) -> Result<(), Skip> {
        let reach = self.safety.of_declaration(declaration, Gestures::None);
        let skip = reach.hazard.map(|hazard| SkipKind::Unsafe.because(hazard));
        skip.or(reach.chance.map(|chance| SkipKind::Varies.because(chance)))
            .map_or(Ok(()), Err)
    }
}

/// Whether a member is there for a framework to call.
fn is_hook(code: &Codebase, member: Declaration<'_>) -> bool {
    let name = member.name();
    let is_notice = ["on", "did"].iter().any(|start| {
        name.strip_prefix(start)
            .is_some_and(|rest| rest.starts_with(char::is_uppercase))
    });
    let above = member
        .owner()
        .map(|class| code.lineage(class))
        .unwrap_or_default();
    let is_the_projects = above
        .iter()
        .filter_map(|class| class.member(name))
        .any(|member| !member.is_override());
    (is_notice || LIFECYCLE.split_whitespace().any(|hook| hook == name)) && !is_the_projects
}

/// Fields, abstract members and constructors that only fill fields have nothing to get wrong.
fn has_logic(member: Declaration<'_>) -> bool {
    match member.kind() {
        DeclarationKind::Constructor => {
            let is_named = member
                .owner()
                .is_some_and(|class| class.name() != member.name());
            let is_parser = member.name().starts_with("from") || member.function().is_some();
            (is_named && is_parser)
                || (member.has_modifier("factory")
                    && member.function().is_some()
                    && !member.parameters().is_empty())
        }
        _ => {
            member.function().is_some()
                && !matches!(member.name(), "props" | "hashCode" | "stringify")
        }
    }
}
