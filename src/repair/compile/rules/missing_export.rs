use itertools::Itertools;

use crate::{
    diagnose::explain::Situation,
    patch::{Edit, Patch},
    path::RelPath,
    project::{Codebase, History},
    repair::{
        Proposal, Rule,
        compile::{
            fix::described,
            missing::missing_names,
            offer::{former_directives, is_barrel},
        },
        edit::import::{add_directive, extend_clause, uri_of},
    },
    semantic::{Symbol, Target},
    syntax::{Declaration, Directive, DirectiveKind, Source},
};

pub const RULE: Rule = Rule {
    name: "missing-export",
    about: "Exports a file from the barrel that leaves it out, unless the file is meant to be imported directly.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let (mut patch, mut steps) = (Patch::default(), Vec::new());
    for (user, needs) in missing_names(situation) {
        for (prefix, symbol) in needs.iter().flat_map(|need| need.ways.iter().copied()) {
            let code = &situation.code.with(&patch);
            let user = code.source(user.path()).unwrap_or(user);
            if code.can_see(user, prefix, symbol) {
                continue;
            }
            let Some(gap) = Gap::find(code, situation.history, user, prefix, symbol) else {
                continue;
            };
            let (barrel, file) = (gap.barrel.path(), gap.library.path());
            let (user, name) = (user.path(), symbol.name());
            let diagnosis = format!(
                "{user} uses `{name}`, which {file} declares and {barrel} does not export."
            );
            steps.push((diagnosis, format!("Export {file} from {barrel}")));
            patch = patch.then(&Patch::editing(gap.barrel, gap.edit(code)).unwrap_or_default());
        }
    }
    described(patch, steps).into_iter().collect()
}

/// A barrel that should pass on a declaration of `library`.
struct Gap<'a> {
    barrel: &'a Source,
    library: &'a Source,
    declaration: Declaration<'a>,
}

impl<'a> Gap<'a> {
    fn find(
        code: &'a Codebase,
        history: &History,
        user: &'a Source,
        prefix: Option<&str>,
        symbol: Symbol<'_>,
    ) -> Option<Self> {
        let barrels = barrels_behind(code, history, user, prefix);
        let is_lib = |file: &Source| !barrels.is_empty() && code.package_uri(file.path()).is_some();
        let declaring =
            code.sources_where(|file| is_lib(file) && symbol.declared_in(file).is_some());
        let pairs = declaring.into_iter().cartesian_product(&barrels);
        let gaps = pairs.filter_map(|(file, barrel)| {
            Some(Self {
                barrel,
                library: code.library_of(file),
                declaration: symbol.declared_in(file)?,
            })
        });
        let likely = gaps.filter(|gap| gap.is_oversight(code, history, user, symbol));
        likely.max_by_key(|gap| {
            let is_narrow = gap.narrow_export(code).is_some();
            let has_trace = (gap.was_exported(code, history), is_narrow);
            let served = gap.files_served(code, history, symbol);
            (has_trace, served, gap.siblings(code))
        })
    }

    /// How many files lack `symbol` and would get it from this barrel.
    fn files_served(&self, code: &Codebase, history: &History, symbol: Symbol<'_>) -> usize {
        let lacks_it =
            |file: &Source| file.mentions(symbol.name()) && !code.can_see(file, None, symbol);
        let reaches = |file: &Source| {
            let barrels = barrels_behind(code, history, file, None).into_iter();
            barrels.map(Source::path).contains(self.barrel.path())
        };
        code.sources_where(|file| lacks_it(file) && reaches(file))
            .len()
    }

    /// An export widens the package's API, so everything must say that it belongs there.
    fn is_oversight(
        &self,
        code: &Codebase,
        history: &History,
        user: &Source,
        symbol: Symbol<'_>,
    ) -> bool {
        let Some(package) = code.package_of(self.library.path()) else {
            return false;
        };
        let file = self.library.path();
        let mut marks = self.declaration.annotations();
        let is_internal = self.declaration.is_private()
            || marks.any(|mark| matches!(mark.text(), "@internal" | "@visibleForTesting"));
        let mut hidden = self
            .export(code)
            .into_iter()
            .flat_map(|export| &export.hidden);
        let is_hidden = hidden.any(|name| name == self.declaration.name());
        let provides = |from: &Source, uri: &str| code.export(from.path(), uri, symbol).is_some();
        let former = former_directives(history, user, DirectiveKind::Import);
        let was_imported = former.iter().any(|import| provides(user, &import.uri));
        let is_foreign = code.package_of(self.barrel.path()) != Some(package);
        if is_internal || is_hidden || was_imported || is_foreign {
            return false;
        }
        if self.was_exported(code, history) {
            return true;
        }
        let has_way_in =
            |barrel: &&Source| barrel.path() != file && provides(barrel, barrel.path().file_name());
        if code.sources_where(is_barrel).iter().any(has_way_in) {
            return false;
        }
        let (folder, src) = (self.barrel.path().parent(), package.lib().child("src"));
        // Several files do not each lose an import at once.
        if file.is_under(&folder) && self.files_served(code, history, symbol) > 1 {
            return true;
        }
        let is_outside = |other: &Source| match file.is_under(&src) {
            true => !other.path().is_under(&package.lib()),
            false => !other.path().is_under(&folder) || code.is_test_code(other.path()),
        };
        let imports_directly = |other: &Source| {
            let is_direct = |import| leads_to(code, other, import, file);
            other.text().contains(file.file_name()) && other.imports().any(is_direct)
        };
        let reaches_in = user.imports().any(|import| {
            import.uri.contains("/src/")
                && matches!(code.resolve(user.path(), &import.uri), Target::File(_))
        });
        let belongs = self.siblings(code) > 0 || (file.is_under(&src) && folder == package.lib());
        belongs
            && !reaches_in
            && (is_outside(user) || self.siblings(code) > 1 && !user.path().is_under(&src))
            && !code.has_source(|other| is_outside(other) && imports_directly(other))
    }

    fn was_exported(&self, code: &Codebase, history: &History) -> bool {
        let former = former_directives(history, self.barrel, DirectiveKind::Export);
        former.iter().any(|export| self.is_closed_by(code, export))
    }

    fn is_closed_by(&self, code: &Codebase, export: &Directive) -> bool {
        leads_to(code, self.barrel, export, self.library.path())
    }

    /// How many files of the library's folder the barrel exports.
    fn siblings(&self, code: &Codebase) -> usize {
        let exported = code.linked(self.barrel, DirectiveKind::Export);
        exported
            .filter(|file| file.path().parent() == self.library.path().parent())
            .count()
    }

    fn export(&self, code: &Codebase) -> Option<&'a Directive> {
        let mut exports = self.barrel.exports();
        exports.find(|export| self.is_closed_by(code, export))
    }

    fn narrow_export(&self, code: &Codebase) -> Option<&'a Directive> {
        self.export(code).filter(|export| !export.shown.is_empty())
    }

    fn edit(&self, code: &Codebase) -> Option<Edit> {
        let name = self.declaration.name();
        if let Some(export) = self.narrow_export(code) {
            return Some(extend_clause(self.barrel, export, "show", &[name]));
        }
        let lists_names =
            self.barrel.exports().all(|export| !export.shown.is_empty()) && is_barrel(self.barrel);
        let clause = if lists_names {
            format!(" show {name}")
        } else {
            String::new()
        };
        let uri = uri_of(code, self.barrel, self.library.path());
        add_directive(self.barrel, DirectiveKind::Export, &uri, &clause)
    }
}

fn leads_to(code: &Codebase, from: &Source, directive: &Directive, file: &RelPath) -> bool {
    matches!(code.resolve(from.path(), &directive.uri), Target::File(target) if target == *file)
}

/// The barrels that `user` imports, and those that they export. A library that declares nothing is an empty one.
fn barrels_behind<'a>(
    code: &'a Codebase,
    history: &History,
    user: &'a Source,
    prefix: Option<&str>,
) -> Vec<&'a Source> {
    let is_open =
        |import: &&Directive| import.prefix.as_deref() == prefix && import.shown.is_empty();
    let imported = |import: &Directive| code.resolve_source(user.path(), &import.uri);
    let mut unvisited = Vec::from_iter(user.imports().filter(is_open).filter_map(imported));
    let mut barrels: Vec<&Source> = Vec::new();
    while let Some(file) = unvisited.pop() {
        let is_empty = || {
            let parts = code.library_files(file);
            parts.iter().all(|part| part.declared_names().is_empty())
        };
        let was_barrel = || !former_directives(history, file, DirectiveKind::Export).is_empty();
        if barrels.iter().all(|known| known.path() != file.path())
            && (is_barrel(file) || is_empty() || was_barrel())
        {
            barrels.push(file);
            unvisited.extend(code.linked(file, DirectiveKind::Export));
        }
    }
    barrels
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::compile::testing::broken;
    use crate::repair::harness::Sample;

    fn package(barrel: &str, others: &[(&str, &str)]) -> Sample {
        let test = "import 'package:app/app.dart';\nvar a = «Tax|Method not found: 'Tax'.»();\n";
        let files = [
            ("test/a_test.dart", test),
            ("lib/app.dart", barrel),
            ("lib/src/cart.dart", "class Cart {}\n"),
        ];
        broken(&[&files, others].concat())
    }

    const TAX: (&str, &str) = ("lib/src/tax.dart", "class Tax {}\nclass Rate {}\n");

    #[test]
    fn follows_the_style_of_the_barrel() {
        assert_eq!(
            package("export 'src/cart.dart' show Cart;\n", &[TAX]).repair(&RULE),
            "+export 'src/tax.dart' show Tax;\n"
        );
        assert!(
            package("export 'src/tax.dart' show Rate;\n", &[TAX])
                .repair(&RULE)
                .ends_with("show Rate, Tax;\n")
        );
    }

    #[test]
    fn the_barrel_of_the_files_own_folder_gets_the_export() {
        let others = [
            ("lib/src/fees/fees.dart", "export 'tip.dart';\n"),
            ("lib/src/fees/tip.dart", "class Tip {}\n"),
            ("lib/src/fees/tax.dart", "class Tax {}\n"),
        ];
        let sample = package("export 'src/fees/fees.dart';\n", &others);
        assert_eq!(
            sample.repaired(&RULE, "lib/src/fees/fees.dart"),
            "export 'tax.dart';\nexport 'tip.dart';\n"
        );
    }

    #[test]
    fn of_two_barrels_the_one_that_serves_every_user_gets_it() {
        let both = "import 'package:app/app.dart';\nimport 'package:app/fees.dart';\nvar a = «Tax|Method not found: 'Tax'.»();";
        let sample = broken(&[
            ("test/a_test.dart", both),
            (
                "test/b_test.dart",
                "import 'package:app/fees.dart';\nvar a = Tax();",
            ),
            ("lib/app.dart", "export 'src/cart.dart';\n"),
            ("lib/src/cart.dart", "class Cart {}\n"),
            ("lib/fees.dart", "library;\n"),
            TAX,
        ]);
        assert!(
            sample
                .repaired(&RULE, "lib/fees.dart")
                .contains("export 'src/tax.dart';")
        );
    }

    #[test]
    fn a_name_that_several_users_of_a_barrel_lack_belongs_in_it() {
        let tax = ("lib/fees/tax.dart", TAX.1);
        let other = (
            "test/b_test.dart",
            "import 'package:app/app.dart';\nvar a = Tax();",
        );
        assert_eq!(
            package("export 'src/cart.dart';\n", &[tax, other]).repair(&RULE),
            "+export 'fees/tax.dart';\n"
        );
        package("export 'src/cart.dart';\n", &[tax]).is_left_alone_by(&RULE);
    }

    #[test]
    fn what_is_kept_out_on_purpose_stays_out() {
        let barrel = "export 'src/cart.dart';\n";
        package(barrel, &[("lib/src/tax.dart", "@internal\nclass Tax {}\n")])
            .is_left_alone_by(&RULE);
        package("export 'src/tax.dart' hide Tax;\n", &[TAX]).is_left_alone_by(&RULE);
        package(
            barrel,
            &[
                TAX,
                ("test/b_test.dart", "import 'package:app/src/tax.dart';"),
            ],
        )
        .is_left_alone_by(&RULE);
        package(barrel, &[TAX, ("lib/tax.dart", "export 'src/tax.dart';")]).is_left_alone_by(&RULE);
    }
}
