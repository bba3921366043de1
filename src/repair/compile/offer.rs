//! The imports that would give a library the names that it lacks, and which of them a developer would pick.

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;

use super::need::Need;
use crate::{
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
    pub needs: &'a [Need<'a>],
}

impl<'a> Importer<'a> {
    /// The fewest imports that meet the needs, then the same with other meanings of an ambiguous name.
    pub fn plans(&self) -> Vec<Vec<Offer<'a>>> {
        let offers = self.offers();
        let first = cover(offers.iter().collect());
        let met = |plan: &[Offer<'_>]| {
            plan.iter()
                .flat_map(|offer| offer.meets.keys())
                .unique()
                .count()
        };
        let without = |chosen: &Offer<'_>| {
            let means_the_same = |offer: &Offer<'_>| {
                offer
                    .meets
                    .iter()
                    .any(|(need, export)| chosen.meets.get(need) == Some(export))
                    && (offer.uri == chosen.uri || !chosen.uri.starts_with("dart:"))
            };
            cover(
                offers
                    .iter()
                    .filter(|offer| !means_the_same(offer))
                    .collect(),
            )
        };
        let others = first
            .iter()
            .map(without)
            .filter(|plan| met(plan) == met(&first))
            .collect_vec();
        std::iter::once(first)
            .chain(others)
            .filter(|plan| !plan.is_empty())
            .collect()
    }

    /// Every import that meets some need. Of those that meet as many, the likelier comes first.
    pub fn offers(&self) -> Vec<Offer<'a>> {
        let (former, peers) = (
            former_directives(self.history, self.library, DirectiveKind::Import),
            self.peers(),
        );
        let in_use = peers
            .iter()
            .flat_map(|peer| peer.imports())
            .map(|import| import.uri.clone());
        let outside = in_use.filter(|uri| matches!(self.target(uri), Target::Dependency(_)));
        let uris = former
            .iter()
            .map(|import| import.uri.clone())
            .chain(self.project_uris())
            .chain(sdk_libraries());
        let uris = uris
            .chain(self.dependency_uris())
            .chain(outside)
            .unique()
            .collect_vec();
        let prefixes = self
            .needs
            .iter()
            .flat_map(|need| &need.ways)
            .map(|(prefix, _)| *prefix)
            .unique()
            .collect_vec();

        let offers = uris
            .iter()
            .cartesian_product(prefixes)
            .filter_map(|(uri, prefix)| {
                let former = former
                    .iter()
                    .find(|import| import.uri == *uri && import.prefix.as_deref() == prefix);
                let offer = Offer {
                    uri: uri.clone(),
                    prefix,
                    meets: self.met_by(uri, prefix),
                    former: former.cloned(),
                };
                let followers =
                    (!offer.meets.is_empty()).then(|| self.followers(&offer, &peers))?;
                (former.is_some() || followers > 0 || self.is_usual(&offer))
                    .then_some((offer, followers))
            });
        offers
            .sorted_by_cached_key(|(offer, followers)| self.rank(offer, *followers))
            .map(|(offer, _)| offer)
            .collect()
    }

    /// What the library at `uri` would supply.
    pub fn met_by(&self, uri: &str, prefix: Option<&str>) -> BTreeMap<usize, Export> {
        let is_hidden = |export: &Export| {
            self.library
                .imports()
                .any(|it| it.uri == uri && it.hidden.iter().any(|name| **name == *export.name))
        };
        let supply = |need: &Need<'_>| {
            let mut ways = need.ways.iter().filter(|(wanted, _)| *wanted == prefix);
            ways.find_map(|(_, symbol)| self.code.export(self.library.path(), uri, *symbol))
                .filter(|export| !(is_hidden(export) || need.takes_text && uri == "dart:math"))
        };
        self.needs
            .iter()
            .enumerate()
            .filter_map(|(index, need)| Some((index, supply(need)?)))
            .collect()
    }

    fn rank(&self, offer: &Offer<'_>, followers: usize) -> impl Ord + use<> {
        let own = self.library.path();
        let (tier, is_indirect, nearness) = match self.target(&offer.uri) {
            Target::File(file) => {
                let is_inside = self
                    .code
                    .package_of(&file)
                    .is_some_and(|package| own.is_under(&package.lib()));
                let is_barrel = offer.meets.values().any(|export| export.origin != file);
                let shared = own
                    .as_str()
                    .bytes()
                    .zip(file.as_str().bytes())
                    .take_while(|(a, b)| a == b)
                    .count();
                (
                    0,
                    if is_inside {
                        is_barrel
                    } else {
                        offer.uri.contains("/src/")
                    },
                    shared,
                )
            }
            Target::Sdk(library) if library != "ui" => (1, false, 0),
            Target::Dependency(_) => (2, offer.uri.contains("/src/"), 0),
            _ => (3, false, 0),
        };
        let breadth = self.code.breadth(own, &offer.uri);
        // A package's narrower libraries are often deprecated remnants.
        let is_main = matches!(self.target(&offer.uri), Target::Dependency(name) if offer.uri == format!("package:{name}/{name}.dart"));
        (
            tier > 0,
            Reverse(followers),
            tier,
            is_indirect,
            Reverse(nearness),
            !is_main,
            breadth,
        )
    }

    /// The files whose habits the library should share: its package's tests, or its package's other code.
    fn peers(&self) -> Vec<&'a Source> {
        let role = |path: &RelPath| {
            (
                self.code.package_of(path).map(|it| &it.folder),
                self.code.is_test_code(path),
            )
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
        let uses_it = |peer: &Source| {
            offer
                .meets
                .keys()
                .any(|need| peer.mentions(self.needs[*need].name))
        };
        peers
            .iter()
            .filter(|peer| peer.imports().any(|import| is_same(peer, import)) && uses_it(peer))
            .count()
    }

    /// Whether someone might write this import with no example to follow.
    fn is_usual(&self, offer: &Offer<'_>) -> bool {
        let names_a_type = |export: &Export| export.name.starts_with(char::is_uppercase);
        let abbreviates = |prefix: &str| {
            offer
                .uri
                .split([':', '/', '_'])
                .skip(1)
                .any(|word| word.starts_with(prefix))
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
            && offer
                .prefix
                .is_none_or(|prefix| abbreviates(prefix) || offer.meets.values().any(names_a_type))
    }

    /// The libraries that declare a needed name, and the barrels that may pass it on.
    fn project_uris(&self) -> Vec<String> {
        let symbols: Vec<Symbol<'_>> = self
            .needs
            .iter()
            .flat_map(|need| &need.ways)
            .map(|(_, it)| *it)
            .unique()
            .collect();
        let declaring = self
            .code
            .sources_where(|file| symbols.iter().any(|it| it.declared_in(file).is_some()));
        let libraries = declaring
            .into_iter()
            .map(|file| self.code.library_of(file))
            .collect_vec();
        let barrels = if libraries.is_empty() {
            Vec::new()
        } else {
            self.code.sources_where(is_barrel)
        };
        let passes_on = |barrel: &&Source| {
            let uri = barrel.path().file_name();
            let mut exports = symbols
                .iter()
                .filter_map(|symbol| self.code.export(barrel.path(), uri, *symbol));
            exports.any(|export| {
                libraries
                    .iter()
                    .any(|library| *library.path() == export.origin)
            })
        };
        let all = libraries
            .iter()
            .copied()
            .chain(barrels.into_iter().filter(passes_on));
        let fit = all.filter(|file| may_import(self.code, self.library.path(), file.path()));
        fit.map(|file| uri_of(self.code, self.library, file.path()))
            .collect()
    }

    fn dependency_uris(&self) -> Vec<String> {
        let outside = self
            .direct_dependencies()
            .into_iter()
            .filter(|name| self.code.package_named(name).is_none());
        outside
            .flat_map(|name| {
                self.code
                    .dependencies(self.library.path())
                    .public_libraries(name)
            })
            .collect()
    }

    fn direct_dependencies(&self) -> Vec<&'a str> {
        let Some(package) = self.code.package_of(self.library.path()) else {
            return Vec::new();
        };
        let for_tests = package
            .dev_dependencies
            .iter()
            .filter(|_| !self.library.path().is_under(&package.lib()));
        package
            .dependencies
            .iter()
            .chain(for_tests)
            .map(String::as_str)
            .collect()
    }

    fn target(&self, uri: &str) -> Target {
        self.code.resolve(self.library.path(), uri)
    }
}

/// Takes the offer that meets most of what is left, until none meets anything. A former import goes first.
fn cover<'a>(offers: Vec<&Offer<'a>>) -> Vec<Offer<'a>> {
    let mut left = offers.into_iter().cloned().collect_vec();
    let mut plan = Vec::new();
    while let Some(best) = left
        .iter()
        .min_by_key(|offer| (offer.former.is_none(), Reverse(offer.meets.len())))
        .cloned()
    {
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
    let versions = history
        .patches()
        .filter_map(|patch| patch.change(library.path())?.before.clone());
    let all = versions.flat_map(|text| {
        Source::new(library.path().clone(), text)
            .directives()
            .to_vec()
    });
    let is_kept = |old: &Directive| {
        library
            .directives()
            .iter()
            .any(|it| (it.kind, &it.uri, &it.prefix) == (kind, &old.uri, &old.prefix))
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
