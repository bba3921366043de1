use itertools::Itertools;

use crate::{
    diagnose::{CompileError, Problem, explain::Situation},
    patch::Patch,
    path::RelPath,
    project::{Codebase, Export, History},
    repair::{
        Proposal, Rule,
        compile::{
            fix::{Fix, described, proposal},
            missing::{Missing, missing_names},
            offer::{Importer, may_import},
            site::{compiled_files, sites},
        },
        edit::import::{remove_directive, retarget, uri_of},
    },
    semantic::Target,
    syntax::{Directive, DirectiveKind, Source},
    wiring::FLUTTER_TEST,
};

pub const RULE: Rule = Rule {
    name: "broken-uri",
    about: "Points an import, export or part at the file that was moved, renamed or misspelt. That covers \
            `package:x/lib/`, a renamed package and `package:flutter_gen`. An unused import of a deleted file goes.",
    propose,
};

/// A file that is found again can have broken directives of its own.
const MAX_ROUNDS: usize = 200;

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let is_about_files = |error: &CompileError| match error.problem() {
        Problem::MissingFile(_) | Problem::UnknownPackage(_) => true,
        _ => error.message.contains("part of"),
    };
    if !situation.cause.compile_errors().any(is_about_files) {
        return Vec::new();
    }
    let needs = missing_names(situation);
    let (mut patch, mut steps) = (Patch::default(), Vec::new());
    for _ in 0..MAX_ROUNDS {
        let code = &situation.code.with(&patch);
        // One at a time in each file, since a corrected directive may move.
        let first_fix = |file| {
            let link = |directive| Reference {
                code,
                file,
                directive,
            };
            let links = Source::directives(file).iter().map(link);
            let mut broken = links.filter(|link| link.is_broken(situation));
            broken.find_map(|link| link.fix(situation, &needs))
        };
        let files = compiled_files(code, situation).into_iter();
        let fixes = files.filter_map(first_fix).collect_vec();
        steps.extend(fixes.iter().map(Fix::told));
        let Some(round) = proposal(fixes).pop() else {
            break;
        };
        patch = patch.then(&round.patch);
    }
    described(patch, steps).into_iter().collect()
}

#[derive(Clone, Copy)]
struct Reference<'a> {
    code: &'a Codebase,
    file: &'a Source,
    directive: &'a Directive,
}

impl<'a> Reference<'a> {
    fn is_broken(self, situation: Situation<'_>) -> bool {
        let (code, uri) = (self.code, &self.directive.uri);
        let dependencies = code.dependencies(self.file.path());
        let mut problems = situation.cause.compile_errors().map(CompileError::problem);
        match self.target() {
            _ if uri.is_empty() => false,
            Target::File(file) => {
                !code.exists(&file) && !code.is_unseen(&file) && !code.is_generated(&file)
            }
            Target::Dependency(name) if dependencies.has_package(&name) => {
                !dependencies.has_library(uri)
            }
            Target::Dependency(name) => {
                problems.any(|problem| problem == Problem::UnknownPackage(&name))
            }
            // Too many `../` lead out of the project.
            Target::Unknown => problems.any(|problem| match problem {
                Problem::MissingFile(file) => file_name(file) == self.name(),
                _ => false,
            }),
            Target::Sdk(_) => false,
        }
    }

    fn fix(
        self,
        situation: Situation<'_>,
        needs: &[(&Source, Vec<Missing<'_>>)],
    ) -> Option<Fix<'a>> {
        // What an export lacks shows in the files that rely on it.
        let is_served = |library: &Source| {
            self.directive.kind != DirectiveKind::Import || library.path() == self.file.path()
        };
        let served = needs.iter().filter(|(library, _)| is_served(library));
        let needs = served.flat_map(|(_, needs)| needs.clone()).collect_vec();
        let importer = Importer::new(self.code, situation.history, self.file, &needs);
        let (path, old) = (self.file.path(), &self.directive.uri);
        let is_linked = |uri: &String| {
            let mut same = self.others().filter(|other| other.uri == *uri);
            same.any(|other| other.prefix == self.directive.prefix && other.shown.is_empty())
        };
        let (edits, summary) = match self.replacement(&importer) {
            Some(new) if !is_linked(&new) => (
                retarget(self.file, self.directive, &new),
                format!("Change {old} to {new} in {path}"),
            ),
            found if found.is_some() || self.is_unused(situation) => (
                vec![remove_directive(self.file, self.directive)],
                format!("Remove {old} from {path}"),
            ),
            _ => return None,
        };
        let diagnosis = format!("{path} refers to {old}, which does not exist.");
        Some(Fix::new(self.file, edits, diagnosis, summary))
    }

    fn replacement(self, importer: &Importer<'_>) -> Option<String> {
        let (path, prefix) = (self.file.path(), self.directive.prefix.as_deref());
        let is_unknown_package = match self.target() {
            Target::Dependency(name) => !self.code.dependencies(path).has_package(&name),
            _ => false,
        };
        if is_unknown_package && self.directive.uri == "package:test/test.dart" {
            let has_flutters = self.code.package_of(path)?.depends_on("flutter_test");
            return has_flutters.then(|| FLUTTER_TEST.to_owned());
        }
        let successor = self.successor(importer.history);
        let is_part = [DirectiveKind::Part, DirectiveKind::PartOf].contains(&self.directive.kind);
        let rated = |(uri, file): (String, Option<&Source>)| {
            let (old, new) = (self.name(), file_name(&uri));
            let is_taken = self.others().any(|other| file_name(&other.uri) == new);
            let is_misspelt =
                !is_taken && old.len() > 9 && strsim::damerau_levenshtein(new, old) <= 2;
            let is_successor = file.is_some_and(|file| Some(file.path()) == successor.as_ref());
            let is_own = |export: &&Export| file.is_none_or(|file| export.origin == *file.path());
            let met = match (new == old, is_taken) {
                (true, _) => importer.met_by(&uri, prefix).len(),
                (_, false) => importer
                    .met_by(&uri, prefix)
                    .values()
                    .filter(is_own)
                    .count(),
                _ => 0,
            };
            let has_sign = is_successor || is_misspelt || met > 0 || is_part && !is_taken;
            (new == old || !is_unknown_package && has_sign).then_some(())?;
            let declared = file.into_iter().flat_map(Source::declared_names);
            let used = declared.filter(|name| self.file.mentions(name)).count();
            let rating = (is_successor, new == old, met, is_misspelt, used);
            Some(((rating, self.likeness(&uri)), uri))
        };
        let choices = self.choices(is_unknown_package).into_iter();
        let best = choices
            .filter_map(rated)
            .max_set_by_key(|(rating, _)| *rating);
        Some(best.into_iter().exactly_one().ok()?.1)
    }

    /// Each URI that the directive could hold, with its file if that is the project's.
    fn choices(self, is_unknown_package: bool) -> Vec<(String, Option<&'a Source>)> {
        let (code, path) = (self.code, self.file.path());
        if let (Target::Dependency(package), false) = (self.target(), is_unknown_package) {
            let uris = code.dependencies(path).public_libraries(&package);
            return uris.into_iter().map(|uri| (uri, None)).collect();
        }
        let is_part = |file: &Source| file.directives_of(DirectiveKind::PartOf).next().is_some();
        let fits = |other: &Source| match self.directive.kind {
            DirectiveKind::Part => {
                is_part(other) && [path, other.path()].contains(&code.library_of(other).path())
            }
            DirectiveKind::PartOf => code.library_of(self.file).path() == other.path(),
            _ => !is_part(other) && !other.path().as_str().ends_with("_test.dart"),
        };
        let files = code.sources_where(|other| may_import(code, path, other.path()) && fits(other));
        let choice = |other: &'a Source| (self.spelling_of(other.path()), Some(other));
        files.into_iter().map(choice).collect()
    }

    /// A relative URI stays relative, and a `package:` one stays that.
    fn spelling_of(self, target: &RelPath) -> String {
        let (code, path) = (self.code, self.file.path());
        let package = code.package_of(target);
        let is_beside = package.is_some_and(|package| path.is_under(&package.lib()));
        match code.package_uri(target) {
            Some(absolute) if self.directive.uri.starts_with("package:") => absolute,
            _ if is_beside => target.relative_to(&path.parent()),
            _ => uri_of(code, self.file, target),
        }
    }

    /// The file that history shows was made from the missing one.
    fn successor(self, history: &History) -> Option<RelPath> {
        let Target::File(missing) = self.target() else {
            return None;
        };
        let moved_in = |patch: &Patch| {
            let old = patch.change(&missing)?.before.as_deref()?;
            let rated = patch.changes().filter_map(|(path, change)| {
                let created = change.after.as_deref().filter(|_| change.before.is_none());
                let ratio = similar::TextDiff::from_lines(old, created?).ratio();
                (ratio > 0.5).then_some((path, ratio))
            });
            Some(rated.max_by(|a, b| a.1.total_cmp(&b.1))?.0.clone())
        };
        history.patches().find_map(moved_in)
    }

    /// How many folders two URIs share, less those that they do not.
    fn likeness(self, uri: &str) -> isize {
        let steps = |uri| str::split(uri, '/').filter(|step| *step != "lib");
        let old = steps(&self.directive.uri).collect_vec();
        let score = |step| if old.contains(&step) { 2 } else { -1 };
        steps(uri).map(score).sum()
    }

    /// The compiler found nothing else wrong with the library, so nothing came from this import.
    fn is_unused(self, situation: Situation<'_>) -> bool {
        let files = self.code.library_files(self.file);
        let own = sites(situation)
            .filter(|site| files.iter().any(|file| file.path() == site.source.path()));
        let mut is_missing_file = own.map(|site| matches!(site.problem, Problem::MissingFile(_)));
        self.directive.kind == DirectiveKind::Import
            && matches!(self.target(), Target::File(_))
            && is_missing_file.all_equal_value().unwrap_or(false)
    }

    fn others(self) -> impl Iterator<Item = &'a Directive> {
        let all = self.file.directives_of(self.directive.kind);
        all.filter(move |other| *other != self.directive)
    }

    fn target(self) -> Target {
        self.code.resolve(self.file.path(), &self.directive.uri)
    }

    fn name(self) -> &'a str {
        file_name(&self.directive.uri)
    }
}

fn file_name(uri: &str) -> &str {
    uri.rsplit(['/', '\\', ':']).next().unwrap_or(uri)
}

#[cfg(test)]
mod tests;
