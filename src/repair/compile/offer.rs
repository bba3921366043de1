//! The imports that would give a library the names that it lacks, and which of them a developer would pick.

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;

use super::missing::{Missing, files_declaring, symbols_of};
use crate::{
    patch::Patch,
    path::RelPath,
    project::{Codebase, Export, History},
    repair::edit::import::uri_of,
    semantic::{Symbol, Target, sdk_libraries},
    syntax::{Directive, DirectiveKind, Source},
};

#[derive(Clone, Debug)]
pub struct Offer<'a> {
    pub uri: String,
    pub prefix: Option<&'a str>,
    /// What it supplies, by the index of the need.
    pub meets: BTreeMap<usize, Export>,
    /// The import as the library had it until lately.
    pub former: Option<Directive>,
}

pub struct Importer<'a> {
    pub code: &'a Codebase,
    pub history: &'a History,
    pub library: &'a Source,
    pub needs: &'a [Missing<'a>],
}

impl<'a> Importer<'a> {
    pub fn new(
        code: &'a Codebase,
        history: &'a History,
        library: &'a Source,
        needs: &'a [Missing<'a>],
    ) -> Self {
        Self {
            code,
            history,
            library,
            needs,
        }
    }

    /// The fewest imports that meet the needs, then the same with other meanings of an ambiguous name.
    pub fn plans(&self) -> Vec<Vec<Offer<'a>>> {
        let offers = self.offers();
        let first = cover(offers.iter());
        let met = |plan: &[Offer<'_>]| plan.iter().map(|offer| offer.meets.len()).sum::<usize>();
        let without = |chosen: &Offer<'_>| {
            let means_the_same = |offer: &Offer<'_>| {
                let mut meets = offer.meets.iter();
                meets.any(|(need, export)| chosen.meets.get(need) == Some(export))
                    && (offer.uri == chosen.uri || !chosen.uri.starts_with("dart:"))
            };
            cover(offers.iter().filter(|offer| !means_the_same(offer)))
        };
        let mut plans = first.iter().map(without).collect_vec();
        plans.retain(|plan| met(plan) == met(&first));
        plans.insert(0, first);
        plans.retain(|plan| !plan.is_empty());
        plans
    }

    /// Every import that meets some need. Of those that meet as many, the likelier comes first.
    fn offers(&self) -> Vec<Offer<'a>> {
        let former = former_directives(self.history, self.library, DirectiveKind::Import);
        let peers = self.peers();
        let in_use = peers.iter().flat_map(|peer| peer.imports());
        let outside =
            in_use.filter(|import| matches!(self.target(&import.uri), Target::Dependency(_)));
        let mut uris = former.iter().map(|import| import.uri.clone()).collect_vec();
        uris.extend(self.project_uris().into_iter().chain(sdk_libraries()));
        uris.extend(self.dependency_uris());
        uris.extend(outside.map(|import| import.uri.clone()));
        let ways = self.needs.iter().flat_map(|need| &need.ways);
        let prefixes = ways.map(|(prefix, _)| *prefix).unique().collect_vec();

        let mut offers = Vec::new();
        for (uri, prefix) in uris.iter().unique().cartesian_product(prefixes) {
            let mut same = former.iter().filter(|import| import.uri == *uri);
            let former = same.find(|import| import.prefix.as_deref() == prefix);
            let offer = Offer {
                uri: uri.clone(),
                prefix,
                meets: self.met_by(uri, prefix),
                former: former.cloned(),
            };
            if !offer.meets.is_empty() {
                let followers = self.followers(&offer, &peers);
                if former.is_some() || followers > 0 || self.is_usual(&offer) {
                    offers.push((offer, followers));
                }
            }
        }
        offers.sort_by_cached_key(|(offer, followers)| self.rank(offer, *followers));
        offers.into_iter().map(|(offer, _)| offer).collect()
    }

    /// What the library at `uri` would supply.
    pub fn met_by(&self, uri: &str, prefix: Option<&str>) -> BTreeMap<usize, Export> {
        let is_hidden = |export: &Export| {
            let mut same = self.library.imports().filter(|import| import.uri == uri);
            same.any(|import| import.hidden.iter().any(|name| **name == *export.name))
        };
        let supply = |need: &Missing<'_>| {
            let mut ways = need.ways.iter().filter(|(wanted, _)| *wanted == prefix);
            ways.find_map(|(_, symbol)| self.code.export(self.library.path(), uri, *symbol))
                .filter(|export| !(is_hidden(export) || need.takes_text && uri == "dart:math"))
        };
        let met = |(index, need)| Some((index, supply(need)?));
        self.needs.iter().enumerate().filter_map(met).collect()
    }

    fn rank(&self, offer: &Offer<'_>, followers: usize) -> impl Ord + use<> {
        let (own, is_private) = (self.library.path(), offer.uri.contains("/src/"));
        // Last comes whether it is a package's main library: its narrower ones are often deprecated remnants.
        let (tier, is_indirect, nearness, is_main) = match self.target(&offer.uri) {
            Target::File(file) => {
                let package = self.code.package_of(&file);
                let is_inside = package.is_some_and(|package| own.is_under(&package.lib()));
                let is_barrel = offer.meets.values().any(|export| export.origin != file);
                let pairs = own.as_str().bytes().zip(file.as_str().bytes());
                let shared = pairs.take_while(|(a, b)| a == b).count();
                let is_indirect = if is_inside { is_barrel } else { is_private };
                (0, is_indirect, shared, false)
            }
            Target::Sdk(library) if library != "ui" => (1, false, 0, false),
            Target::Dependency(name) => {
                let main = format!("package:{name}/{name}.dart");
                (2, is_private, 0, offer.uri == main)
            }
            _ => (3, false, 0, false),
        };
        let (origin, breadth) = (
            (tier > 0, Reverse(followers), tier),
            self.code.breadth(own, &offer.uri),
        );
        (origin, is_indirect, Reverse(nearness), !is_main, breadth)
    }

    /// The files whose habits the library should share: its package's tests, or its package's other code.
    fn peers(&self) -> Vec<&'a Source> {
        let role = |path: &RelPath| {
            let folder = self.code.package_of(path).map(|package| &package.folder);
            (folder, self.code.is_test_code(path))
        };
        let own = role(self.library.path());
        let is_peer =
            |file: &Source| role(file.path()) == own && !self.code.is_generated(file.path());
        self.code.sources_where(|file| {
            is_peer(file) && self.needs.iter().any(|need| file.mentions(need.name))
        })
    }

    /// How many peers get one of these names from this import.
    fn followers(&self, offer: &Offer<'_>, peers: &[&Source]) -> usize {
        let target = self.target(&offer.uri);
        let is_same = |peer: &Source, import: &Directive| {
            let is_same_file = matches!(target, Target::File(_))
                && self.code.resolve(peer.path(), &import.uri) == target;
            import.prefix.as_deref() == offer.prefix
                && (is_same_file || import.uri == offer.uri && import.uri.contains(':'))
        };
        let follows = |peer: &&&Source| {
            let mut names = offer.meets.keys().map(|need| self.needs[*need].name);
            peer.imports().any(|import| is_same(peer, import))
                && names.any(|name| peer.mentions(name))
        };
        peers.iter().filter(follows).count()
    }

    /// Whether someone might write this import with no example to follow.
    fn is_usual(&self, offer: &Offer<'_>) -> bool {
        let names_a_type = |export: &Export| export.name.starts_with(char::is_uppercase);
        let abbreviates = |prefix: &str| {
            let mut words = offer.uri.split([':', '/', '_']).skip(1);
            words.any(|word| word.starts_with(prefix))
        };
        let is_listed = match self.target(&offer.uri) {
            Target::Dependency(package) => {
                self.direct_dependencies().contains(&package.as_str())
                    && !offer.uri.contains("/src/")
            }
            _ => !offer.uri.ends_with("_test.dart"),
        };
        // An unknown variable looks just like a missing prefix.
        is_listed
            && (offer.prefix.is_none_or(abbreviates) || offer.meets.values().any(names_a_type))
    }

    /// The libraries that declare a needed name, and the barrels that may pass it on.
    fn project_uris(&self) -> Vec<String> {
        let (code, symbols) = (self.code, symbols_of(self.needs));
        let declaring = files_declaring(code, &symbols).into_iter();
        let mut libraries = declaring.map(|file| code.library_of(file)).collect_vec();
        let origins = libraries.iter().copied().map(Source::path).collect_vec();
        let passes_on = |barrel: &&Source| {
            let export = |symbol: &Symbol<'_>| {
                code.export(barrel.path(), barrel.path().file_name(), *symbol)
            };
            let mut exports = symbols.iter().filter_map(export);
            exports.any(|export| origins.contains(&&export.origin))
        };
        if !libraries.is_empty() {
            libraries.extend(code.sources_where(is_barrel).into_iter().filter(passes_on));
        }
        let paths = libraries.into_iter().map(Source::path);
        let fit = paths.filter(|path| may_import(code, self.library.path(), path));
        fit.map(|path| uri_of(code, self.library, path)).collect()
    }

    fn dependency_uris(&self) -> Vec<String> {
        let fetched = self.code.dependencies(self.library.path());
        let names = self.direct_dependencies().into_iter();
        let outside = names.filter(|name| self.code.package_named(name).is_none());
        outside
            .flat_map(|name| fetched.public_libraries(name))
            .collect()
    }

    fn direct_dependencies(&self) -> Vec<&'a str> {
        let Some(package) = self.code.package_of(self.library.path()) else {
            return Vec::new();
        };
        let is_shipped = self.library.path().is_under(&package.lib());
        let for_tests = package.dev_dependencies.iter().filter(|_| !is_shipped);
        let all = package.dependencies.iter().chain(for_tests);
        all.map(String::as_str).collect()
    }

    fn target(&self, uri: &str) -> Target {
        self.code.resolve(self.library.path(), uri)
    }
}

/// Takes the offer that meets most of what is left, until none meets anything. A former import goes first.
fn cover<'o, 'a: 'o>(offers: impl Iterator<Item = &'o Offer<'a>>) -> Vec<Offer<'a>> {
    let (mut left, mut plan) = (offers.cloned().collect_vec(), Vec::new());
    let rank = |offer: &&Offer<'a>| (offer.former.is_none(), Reverse(offer.meets.len()));
    while let Some(best) = left.iter().min_by_key(rank).cloned() {
        left.retain_mut(|offer| {
            offer.meets.retain(|need, _| !best.meets.contains_key(need));
            !offer.meets.is_empty()
        });
        plan.push(best);
    }
    plan
}

pub fn is_barrel(file: &Source) -> bool {
    file.exports().next().is_some()
}

/// The directives of one kind that `library` had lately and has no more.
pub fn former_directives(
    history: &History,
    library: &Source,
    kind: DirectiveKind,
) -> Vec<Directive> {
    let path = library.path();
    let version = |patch: &Patch| {
        Some(Source::new(
            path.clone(),
            patch.change(path)?.before.clone()?,
        ))
    };
    let versions = history.patches().filter_map(version);
    let all = versions.flat_map(|version| version.directives().to_vec());
    let is_kept = |old: &Directive| {
        let mut current = library.directives_of(kind);
        current.any(|new| new.uri == old.uri && new.prefix == old.prefix)
    };
    all.filter(|old| old.kind == kind && !is_kept(old))
        .collect()
}

/// Whether Dart's conventions let one project file import another.
pub fn may_import(code: &Codebase, importer: &RelPath, file: &RelPath) -> bool {
    let Some((own, other)) = code.package_of(importer).zip(code.package_of(file)) else {
        return false;
    };
    let top_folder = |path: &RelPath| {
        path.strip_folder(&own.folder)
            .and_then(|rest| Some(rest.split_once('/')?.0.to_owned()))
    };
    match file.strip_folder(&other.lib()) {
        _ if importer == file => false,
        Some(inside) => {
            own == other || (own.depends_on(&other.name) && !inside.starts_with("src/"))
        }
        None => {
            own == other
                && (top_folder(importer) == top_folder(file)
                    || code.is_test_code(importer) && code.is_test_code(file))
        }
    }
}
