use itertools::Itertools;

use super::{
    need::{Need, needs},
    offer::{Importer, may_import},
    site::{Fix, compiled_files, described, proposal, sites},
};
use crate::{
    diagnose::{Problem, explain::Situation},
    patch::Patch,
    path::RelPath,
    project::{Codebase, History},
    repair::{
        Proposal, Rule,
        edit::import::{remove_directive, retarget, uri_of},
    },
    semantic::Target,
    syntax::{Directive, DirectiveKind, Source},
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
    let is_about_files = |error: &crate::diagnose::CompileError| {
        matches!(
            error.problem(),
            Problem::MissingFile(_) | Problem::UnknownPackage(_)
        ) || error.message.contains("part of")
    };
    if !situation.cause.compile_errors().any(is_about_files) {
        return Vec::new();
    }
    let needs = needs(situation);
    let (mut patch, mut steps) = (Patch::default(), Vec::new());
    for _ in 0..MAX_ROUNDS {
        let code = &situation.code.with(&patch);
        let links = |file| {
            Source::directives(file).iter().map(move |directive| Link {
                code,
                file,
                directive,
            })
        };
        // One at a time in each file, since a corrected directive may move.
        let first_fix = |file| {
            links(file)
                .filter(|link| link.is_broken(situation))
                .find_map(|link| link.fix(situation, &needs))
        };
        let fixes = compiled_files(code, situation)
            .into_iter()
            .filter_map(first_fix)
            .collect_vec();
        steps.extend(
            fixes
                .iter()
                .map(|fix| (fix.diagnosis.clone(), fix.summary.clone())),
        );
        let Some(round) = proposal(fixes).pop() else {
            break;
        };
        patch = patch.then(&round.patch);
    }
    described(patch, steps).into_iter().collect()
}

#[derive(Clone, Copy)]
struct Link<'a> {
    code: &'a Codebase,
    file: &'a Source,
    directive: &'a Directive,
}

impl<'a> Link<'a> {
    fn is_broken(self, situation: Situation<'_>) -> bool {
        let (uri, dependencies) = (
            &self.directive.uri,
            self.code.dependencies(self.file.path()),
        );
        let is_reported = |name| {
            situation
                .cause
                .compile_errors()
                .any(|error| error.problem() == Problem::UnknownPackage(name))
        };
        match self.target() {
            _ if uri.is_empty() => false,
            Target::File(file) => {
                !self.code.exists(&file) && !self.code.is_unseen(&file) && !self.code.is_generated(&file)
            }
            Target::Dependency(name) if dependencies.has_package(&name) => !dependencies.has_library(uri),
            Target::Dependency(_) => {
                uri.strip_prefix("package:").and_then(|rest| rest.split('/').next()).is_some_and(is_reported)
            }
            // Too many `../` lead out of the project.
            Target::Unknown => situation
                .cause
                .compile_errors()
                .any(|error| matches!(error.problem(), Problem::MissingFile(file) if file_name(file) == self.name())),
            Target::Sdk(_) => false,
        }
    }

    fn fix(self, situation: Situation<'_>, needs: &[(&Source, Vec<Need<'_>>)]) -> Option<Fix<'a>> {
        // What an export lacks shows in the files that rely on it.
        let is_served = |library: &Source| {
            self.directive.kind != DirectiveKind::Import || library.path() == self.file.path()
        };
        let needs = needs
            .iter()
            .filter(|(library, _)| is_served(library))
            .flat_map(|(_, it)| it.clone())
            .collect_vec();
        let importer = Importer {
            code: self.code,
            history: situation.history,
            library: self.file,
            needs: &needs,
        };
        let (path, old) = (self.file.path(), &self.directive.uri);
        let is_linked = |uri: &String| {
            self.others().any(|it| {
                it.directive.uri == *uri
                    && it.directive.prefix == self.directive.prefix
                    && it.directive.shown.is_empty()
            })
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
        Some(Fix {
            source: self.file,
            edits,
            diagnosis: format!("{path} refers to {old}, which does not exist."),
            summary,
        })
    }

    fn replacement(self, importer: &Importer<'_>) -> Option<String> {
        let prefix = self.directive.prefix.as_deref();
        let is_unknown_package = matches!(self.target(), Target::Dependency(name) if !self.code.dependencies(self.file.path()).has_package(&name));
        if is_unknown_package && self.directive.uri == "package:test/test.dart" {
            let package = self.code.package_of(self.file.path())?;
            return package
                .depends_on("flutter_test")
                .then(|| "package:flutter_test/flutter_test.dart".to_owned());
        }
        let successor = self.successor(importer.history);
        let rated = self
            .choices(is_unknown_package)
            .into_iter()
            .filter_map(|(uri, file)| {
                let is_taken = self.others().any(|other| other.name() == file_name(&uri));
                let is_same_name = file_name(&uri) == self.name();
                let is_misspelt = !is_taken
                    && self.name().len() > 9
                    && strsim::damerau_levenshtein(file_name(&uri), self.name()) <= 2;
                let is_successor = file.is_some_and(|file| Some(file.path()) == successor.as_ref());
                let met = if is_taken && !is_same_name {
                    0
                } else {
                    importer
                        .met_by(&uri, prefix)
                        .into_values()
                        .filter(|export| {
                            is_same_name || file.is_none_or(|file| export.origin == *file.path())
                        })
                        .count()
                };
                let is_only_choice = matches!(
                    self.directive.kind,
                    DirectiveKind::Part | DirectiveKind::PartOf
                ) && !is_taken;
                let is_likely = is_same_name
                    || !is_unknown_package
                        && (is_successor || is_misspelt || met > 0 || is_only_choice);
                let used = file.filter(|_| is_likely).map_or(0, |file| {
                    file.declared_names()
                        .iter()
                        .filter(|name| self.file.mentions(name))
                        .count()
                });
                is_likely.then(|| {
                    (
                        (
                            is_successor,
                            is_same_name,
                            met,
                            is_misspelt,
                            used,
                            self.likeness(&uri),
                        ),
                        uri,
                    )
                })
            });
        rated
            .max_set_by_key(|(rating, _)| *rating)
            .into_iter()
            .exactly_one()
            .ok()
            .map(|(_, uri)| uri)
    }

    /// Each URI that the directive could hold, with its file if that is the project's.
    fn choices(self, is_unknown_package: bool) -> Vec<(String, Option<&'a Source>)> {
        let (code, path) = (self.code, self.file.path());
        if let (Target::Dependency(package), false) = (self.target(), is_unknown_package) {
            return code
                .dependencies(path)
                .public_libraries(&package)
                .into_iter()
                .map(|uri| (uri, None))
                .collect();
        }
        let has = |file: &Source, kind| file.directives_of(kind).next().is_some();
        let fits = |other: &Source| match self.directive.kind {
            DirectiveKind::Part => {
                has(other, DirectiveKind::PartOf)
                    && [path, other.path()].contains(&code.library_of(other).path())
            }
            DirectiveKind::PartOf => code.library_of(self.file).path() == other.path(),
            _ => {
                !has(other, DirectiveKind::PartOf) && !other.path().as_str().ends_with("_test.dart")
            }
        };
        let files = code.sources_where(|other| may_import(code, path, other.path()) && fits(other));
        files
            .into_iter()
            .map(|other| (self.spelling_of(other.path()), Some(other)))
            .collect()
    }

    /// A relative URI stays relative, and a `package:` one stays that.
    fn spelling_of(self, target: &RelPath) -> String {
        let (code, path) = (self.code, self.file.path());
        let is_beside = code
            .package_of(target)
            .is_some_and(|package| path.is_under(&package.lib()));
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
            let created = patch
                .changes()
                .filter(|(_, change)| change.before.is_none());
            let rated = created.filter_map(|(path, it)| {
                Some((
                    path,
                    similar::TextDiff::from_lines(old, it.after.as_deref()?).ratio(),
                ))
            });
            rated
                .filter(|(_, ratio)| *ratio > 0.5)
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .map(|(path, _)| path.clone())
        };
        history.patches().find_map(moved_in)
    }

    /// How many folders two URIs share, less those that they do not.
    fn likeness(self, uri: &str) -> isize {
        let steps = |uri| {
            str::split(uri, '/')
                .filter(|step| *step != "lib")
                .collect_vec()
        };
        let (old, new) = (steps(&self.directive.uri), steps(uri));
        new.iter()
            .map(|step| if old.contains(step) { 2 } else { -1 })
            .sum()
    }

    /// The compiler found nothing else wrong with the library, so nothing came from this import.
    fn is_unused(self, situation: Situation<'_>) -> bool {
        let files = self.code.library_files(self.file);
        let own = sites(situation)
            .filter(|site| files.iter().any(|file| file.path() == site.source.path()))
            .collect_vec();
        let is_missing_file = own
            .iter()
            .map(|site| matches!(site.problem, Problem::MissingFile(_)))
            .all_equal_value();
        self.directive.kind == DirectiveKind::Import
            && matches!(self.target(), Target::File(_))
            && is_missing_file.is_ok_and(|is| is)
    }

    fn others(self) -> impl Iterator<Item = Self> {
        let others = self
            .file
            .directives_of(self.directive.kind)
            .filter(move |other| *other != self.directive);
        others.map(move |directive| Self { directive, ..self })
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
