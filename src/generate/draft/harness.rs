//! The one file of a package that holds what its generated tests share.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Drafter;
use crate::{
    generate::{
        account::{Skip, SkipKind},
        files::Files,
        safety::{Gestures, Safety},
    },
    patch::Edit,
    path::RelPath,
    project::{Codebase, Package},
    semantic::{
        library::FLUTTER_TEST,
        marks,
        value::{Data, Import, Limits, Maker, Writer},
    },
    syntax::{Call, Declaration, Node, Source},
    wiring::{self, App, CUPERTINO, MATERIAL, Need, PAGE_WIDTH, lookups, supply, widget},
};

/// What a widget can tell about the app above it.
const APP_ARGUMENTS: [&str; 4] = [
    "localizationsDelegates",
    "supportedLocales",
    "locale",
    "theme",
];
const START_UP: [&str; 2] = ["initializeDateFormatting", "defaultLocale"];

pub struct Harness<'a> {
    /// An empty file at its path.
    blank: &'a Source,
    package: &'a Package,
    /// Fakes, scopes and registrations, by name.
    declarations: IndexMap<String, String>,
    imports: Vec<(Import, String)>,
}

/// The harness's functions that one subject needs, in order.
#[derive(Default)]
pub struct Surroundings {
    /// Statements.
    pub registrations: Vec<String>,
    pub scopes: Vec<String>,
}

impl<'a> Harness<'a> {
    pub fn new(blank: &'a Source, package: &'a Package) -> Self {
        Self {
            blank,
            package,
            declarations: IndexMap::new(),
            imports: Vec::new(),
        }
    }

    pub fn path(&self) -> &'a RelPath {
        self.blank.path()
    }

    fn is_flutter(&self) -> bool {
        self.package.depends_on("flutter_test")
    }

    pub(super) fn set_up_call(&self) -> &'static str {
        if self.is_flutter() {
            "  setUp(setUpApp);\n\n"
        } else {
            ""
        }
    }

    /// Takes over the fakes that `writer` spelled.
    pub(super) fn adopt(&mut self, writer: &Writer<'_>) {
        self.declarations.extend(
            writer
                .classes()
                .map(|(name, code)| (name.clone(), code.clone())),
        );
        self.imports.extend(writer.imports().cloned());
    }

    /// Declares the function that `code` spells for a name like `stem`, unless it is there already. Gives the name.
    fn declare(&mut self, stem: &str, code: impl Fn(&str) -> String) -> String {
        let numbered = (2..).map(|number| format!("{stem}{number}"));
        let is_free = |name: &String| {
            self.declarations
                .get(name)
                .is_none_or(|known| *known == code(name))
        };
        let name = [stem.to_owned()]
            .into_iter()
            .chain(numbered)
            .find(is_free)
            .unwrap_or_default();
        self.declarations.insert(name.clone(), code(&name));
        name
    }

    /// What the file already declares stays as the user left it, unless it lies in the region and `force` is given.
    /// Gives advice if its `pumpApp` has fallen behind the app.
    pub fn write(
        mut self,
        safety: &Safety<'a>,
        files: &mut Files<'a>,
        force: bool,
    ) -> Option<String> {
        let (code, path) = (files.original, self.path());
        let fresh = Source::new(path.clone(), self.template(code, safety));
        files.open(path, || fresh.text().to_string());
        // Deleting one of the template's functions is the way to have it written anew.
        let home = |name: &str| {
            Some(
                code.exported(code.source(path)?, name)?
                    .node()
                    .source()
                    .path(),
            )
        };
        let own = fresh.root().into_iter().flat_map(Node::declarations);
        let own =
            own.filter(|declaration| home(declaration.name()).is_none_or(|home| home == path));
        self.declarations.extend(own.map(|declaration| {
            (
                declaration.name().to_owned(),
                declaration.node().text().to_owned(),
            )
        }));

        let (file, region) = (files.source(path), files.region(path));
        let mut edits = Vec::new();
        for (name, declaration) in &self.declarations {
            match file
                .root()
                .and_then(|root| root.declarations().find(|old| old.name() == name))
                .map(Declaration::node)
            {
                None => edits.push(Edit::insert(region.end, format!("\n{declaration}\n"))),
                Some(old) if force && region.contains(&old.range().start) => {
                    edits.push(Edit::replace(old.range(), declaration))
                }
                Some(_) => {}
            }
        }
        files.edit(path, edits);
        files.tidy(path);
        files.import(path, &self.imports);
        advice(&files.source(path), &fresh)
    }

    fn template(&mut self, code: &'a Codebase, safety: &Safety<'a>) -> String {
        let (owner, begin, end) = (marks::OWNER, marks::BEGIN, marks::END);
        let (library, body) = match self.is_flutter() {
            true => (FLUTTER_TEST, self.app_set_up(code, safety) + "\n"),
            false => ("package:test/test.dart", String::new()),
        };
        format!(
            "{owner}\n\
             // What the generated tests share. Edit it freely: `testmend generate` only adds\n\
             // to the marked region, and only `--force` rewrites what it added there.\n\n\
             import '{library}';\n\n{body}{begin}\n{end}\n"
        )
    }

    fn app_set_up(&mut self, code: &'a Codebase, safety: &Safety<'a>) -> String {
        let (app, mut writer) = (
            App::around(code, self.path()),
            Writer::new(code, self.blank),
        );
        let is_safe = |node: &Node<'a>| {
            let reach = safety.of(&[*node], Gestures::None);
            let mut named = node
                .identifiers()
                .filter_map(|name| code.definition(name.source(), name.text()));
            reach.hazard.is_none()
                && reach.chance.is_none()
                && named.all(|named| super::missing_import(code, named.node().source()).is_none())
        };
        let root = app.roots().into_iter().next();
        let class = root
            .and_then(widget::constructed)
            .filter(|class| *class != "WidgetsApp")
            .unwrap_or("MaterialApp");
        let mut wrapper = wiring::Wrapper::app(&mut writer, class);
        for label in APP_ARGUMENTS {
            let value = root
                .and_then(|root| root.named(label))
                .filter(is_safe)
                .and_then(|value| writer.copy(value));
            wrapper
                .arguments
                .extend(value.map(|value| format!("{label}: {value}")));
        }
        let home = if class.contains("Cupertino") {
            "widget".to_owned()
        } else {
            wiring::Wrapper::scaffold(&mut writer).around("widget", None)
        };
        let main = app
            .calls("runApp")
            .into_iter()
            .find_map(|start: Call<'a>| start.node().enclosing_function()?.block());
        let statements = main
            .into_iter()
            .flat_map(Node::children)
            .map(Node::without_semicolon);
        let wanted = statements
            .filter(|statement| {
                statement
                    .identifiers()
                    .take(2)
                    .any(|name| START_UP.contains(&name.text()))
            })
            .filter(is_safe);
        let start_up = wanted
            .filter_map(|statement| writer.copy(statement))
            .map(|statement| format!("  {statement};\n"))
            .join("");
        writer.name(
            "Widget",
            if class.contains("Cupertino") {
                CUPERTINO
            } else {
                MATERIAL
            },
        );
        self.adopt(&writer);
        include_str!("harness.dart")
            .replace("  START_UP\n", &start_up)
            .replace("APP_WIDGET", &wrapper.around(&home, Some(PAGE_WIDTH)))
    }
}

impl<'a> Drafter<'_, 'a> {
    /// Has the harness meet `needs`, with real objects where those are harmless.
    pub(super) fn surroundings(&mut self, needs: &[Need]) -> Result<Surroundings, Skip> {
        let (code, near) = (self.code, self.code.library_of(self.source));
        let mut writer = Writer::new(code, self.harness.blank).near(near);
        let classes = needs.iter().filter_map(|need| match need {
            Need::Provided(type_) | Need::Service(_, type_) => writer.class_named(type_.name()),
            _ => None,
        });
        let inner = services_of(code, classes.map(Declaration::node));
        let needs = inner.iter().chain(needs).unique().cloned().collect_vec();
        let lacking = |need: &Need| {
            SkipKind::NoInput.because(format!("it needs {need}, which testmend cannot make"))
        };
        let limits = Dependencies {
            code,
            safety: self.safety,
        };
        let mut maker = Maker::new(&mut writer, &limits, Data::LastResort);

        let (mut surroundings, mut registered) = (Surroundings::default(), Vec::new());
        for need in &needs {
            let Need::Service(locator, type_) = need else {
                continue;
            };
            let statements = wiring::register(*locator, &mut maker, type_, &[], &mut registered);
            for (type_, statement) in statements.ok_or_else(|| lacking(need))? {
                let reset = wiring::reset_function(*locator, maker.writer);
                let name = self
                    .harness
                    .declare(&format!("register{}", type_.as_identifier()), |name| {
                        format!("void {name}() {{\n  {statement}\n  addTearDown({reset});\n}}")
                    });
                surroundings.registrations.push(name + "();");
            }
        }
        for (need, wrapper) in supply(&mut maker, &needs, &[]).map_err(lacking)? {
            let provided = match need {
                Need::Provided(type_) | Need::Store(type_) | Need::Inherited(type_) => {
                    type_.as_identifier()
                }
                _ => "Scope".to_owned(),
            };
            let widget = wrapper.around("child", Some(PAGE_WIDTH));
            let function = |name: &str| format!("Widget {name}(Widget child) => {widget};");
            surroundings.scopes.push(
                self.harness
                    .declare(&format!("provide{provided}"), function),
            );
        }
        self.harness.adopt(&writer);
        Ok(surroundings)
    }
}

/// The registrations that `nodes` look up.
pub(super) fn services_of<'a>(
    code: &'a Codebase,
    nodes: impl Iterator<Item = Node<'a>>,
) -> Vec<Need> {
    let needs = nodes
        .flat_map(|node| lookups(code, node))
        .map(|(need, _)| need);
    needs
        .filter(|need| matches!(need, Need::Service(..)))
        .unique()
        .collect()
}

/// The limits on what the harness makes.
struct Dependencies<'s, 'a> {
    code: &'a Codebase,
    safety: &'s Safety<'a>,
}

impl<'a> Limits<'a> for Dependencies<'_, 'a> {
    /// A fake container cannot be listened to, so the real one gets its chance with each probe's own safety check.
    fn may_construct(&self, class: Declaration<'a>) -> bool {
        self.code.container(class).is_some() || self.safety.may_construct(class)
    }

    fn may_run(&self, expression: Node<'a>) -> bool {
        self.safety.may_run(expression)
    }
}

/// What to do if the app widget in a `fresh` harness is given something that `harness` does not name.
fn advice(harness: &Source, fresh: &Source) -> Option<String> {
    let app = fresh
        .root()?
        .calls()
        .find(|call| widget::is_app(*call))
        .filter(|_| harness.declares("pumpApp"))?;
    let is_lacking = |label: &&str| {
        let names = |value: Node<'_>| {
            value
                .identifiers()
                .all(|name| harness.mentions(name.text()))
        };
        app.named(label)
            .is_some_and(|value| !harness.mentions(label) || !names(value))
    };
    let lacking = APP_ARGUMENTS
        .into_iter()
        .filter(is_lacking)
        .map(|label| format!("`{label}`"))
        .join(" and ");
    (!lacking.is_empty()).then(|| {
        format!(
            "`pumpApp` in {} lacks the app's {lacking}: edit it, or delete that function and \
             `testmend generate --force` writes it anew",
            harness.path()
        )
    })
}
