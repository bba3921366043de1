//! Where JavaScript's imports lead. This only chooses what a model is shown; no proof rests on it.

use std::collections::HashSet;

use crate::{
    path::RelPath,
    project::Codebase,
    semantic::{Names, Target},
    syntax::{Declaration, Directive, DirectiveKind, Kind, Language, Source},
};

const DEFAULT: &str = "default";

pub fn resolve(code: &Codebase, from: &RelPath, specifier: &str) -> Target {
    if specifier.starts_with('.') {
        let Ok(written) = from.parent().join(specifier) else {
            return Target::Unknown;
        };
        return Target::File(module_at(code, &written).unwrap_or(written));
    }
    if let Some(library) = specifier.strip_prefix("node:") {
        return Target::Sdk(library.to_owned());
    }
    let separators = usize::from(specifier.starts_with('@'));
    let name_end = specifier.match_indices('/').nth(separators);
    let (name, rest) = specifier.split_at(name_end.map_or(specifier.len(), |(end, _)| end));
    let in_workspace = || {
        let folder = &code.package_named(name)?.folder;
        let inside = |base: RelPath| module_at(code, &base.join(&format!(".{rest}")).ok()?);
        inside(folder.clone()).or_else(|| inside(folder.child("src")))
    };
    let file = aliased(code, from, specifier).or_else(in_workspace);
    file.map_or_else(|| Target::Dependency(name.to_owned()), Target::File)
}

/// The file that a path means once its extension, or a folder's entry point, is filled in.
fn module_at(code: &Codebase, path: &RelPath) -> Option<RelPath> {
    let file_at = |path: &RelPath| {
        // TypeScript imports `a.ts` as `a.js`.
        let written = Language::of(path).and(path.as_str().rsplit_once('.'));
        let stem = written.map_or(path.as_str(), |(stem, _)| stem);
        let spellings = Language::JAVASCRIPT_EXTENSIONS
            .map(|extension| RelPath::root().child(&format!("{stem}.{extension}")));
        let mut candidates = [path.clone()].into_iter().chain(spellings);
        candidates.find(|file| code.exists(file))
    };
    let entry_point = || {
        let manifest = code.json(&path.child("package.json"));
        let exported = manifest["exports"].get(".").unwrap_or(&manifest["exports"]);
        let (import, default) = (&exported["import"], &exported[DEFAULT]);
        let mut entries = [exported, import, default, &manifest["main"]].into_iter();
        entries.find_map(|entry| file_at(&path.join(entry.as_str()?).ok()?))
    };
    let index = || file_at(&path.child("index"));
    file_at(path).or_else(entry_point).or_else(index)
}

/// Follows `paths` of `tsconfig.json` or `jsconfig.json`, and `imports` of `package.json`.
fn aliased(code: &Codebase, from: &RelPath, specifier: &str) -> Option<RelPath> {
    let package = code.package_of(from)?;
    let aliased_in = |file| {
        let config = code.json(&package.folder.child(file));
        let options = &config["compilerOptions"];
        let base = options["baseUrl"].as_str().unwrap_or_default();
        let base = package.folder.join(base).ok()?;
        let imports = config["imports"].as_object();
        let aliases = options["paths"].as_object().or(imports)?;
        aliases.iter().find_map(|(alias, target)| {
            let (start, end) = alias.split_once('*').unwrap_or((alias, ""));
            let target = target.get(0).unwrap_or(target).as_str()?;
            let middle = specifier.strip_prefix(start)?.strip_suffix(end)?;
            let path = base.join(&target.replace('*', middle)).ok()?;
            module_at(code, &path).filter(|_| alias.contains('*') || middle.is_empty())
        })
    };
    let mut files = Names("tsconfig.json jsconfig.json package.json").iter();
    files.find_map(aliased_in)
}

/// The declaration that `name` means in `source`, through any renaming and any barrels.
pub fn definition<'a>(
    code: &'a Codebase,
    source: &'a Source,
    name: &str,
) -> Option<Declaration<'a>> {
    let mut visited = HashSet::new();
    let mut unvisited = vec![(source, name)];
    while let Some((file, name)) = unvisited.pop() {
        if !visited.insert((file.path(), name)) {
            continue;
        }
        let is_wanted = |found: &Declaration<'_>| {
            found.name() == name || (name, found.name()) == (DEFAULT, "exports")
        };
        // `exports.a = a` only passes on what is declared elsewhere.
        let is_alias =
            |found: &Declaration<'_>| found.value().is_some_and(|value| value.text() == name);
        let is_declared = |found: &Declaration<'_>| is_wanted(found) && !is_alias(found);
        if let Some(found) = file.top_level().find(is_declared) {
            return Some(found);
        }
        let sources = file.directives().iter().filter_map(|directive| {
            let exported = source_of(directive, name, file.path() == source.path())?;
            Some((code.resolve_source(file.path(), &directive.uri)?, exported))
        });
        unvisited.extend(sources);
    }
    None
}

/// What `files` assign to a prototype or an object under `name`. That is a member of no declared type.
pub fn assigned_members<'a>(files: &[&'a Source], name: &str) -> Vec<Declaration<'a>> {
    let declaring = files.iter().filter(|file| file.declares(name));
    let is_assigned = |found: &Declaration<'_>| found.node().is(Kind::ExpressionStatement);
    let declared = declaring.flat_map(|file| file.top_level());
    let named = declared.filter(|found| found.name() == name);
    named.filter(is_assigned).collect()
}

/// The name under which `directive` may bring `name` into a file, or pass it on.
fn source_of<'a>(directive: &'a Directive, name: &'a str, is_where_used: bool) -> Option<&'a str> {
    let passes_everything = match directive.prefix.as_deref() {
        Some(prefix) if prefix == name => return Some(DEFAULT),
        // `a.name` after `import * as a`, and `module.exports = require(…)`.
        Some(prefix) => is_where_used || prefix == "exports",
        None => {
            directive.shown.is_empty()
                && (directive.kind == DirectiveKind::Export || !is_where_used)
        }
    };
    (passes_everything || directive.shown.iter().any(|shown| shown == name))
        .then(|| directive.exported_name(name))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::testing::{codebase, path};

    #[test]
    fn a_test_leads_through_aliases_barrels_and_both_module_systems() {
        let code = codebase(&[
            ("package.json", r#"{"name": "shop"}"#),
            (
                "tsconfig.json",
                r#"{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}, /* saved by an editor */}"#,
            ),
            (
                "a.test.ts",
                "import { Basket } from '@/index.js';\nit('a', () => new Basket().total());",
            ),
            (
                "src/index.ts",
                "export { Cart as Basket } from './cart'; export * from './unused';",
            ),
            ("src/unused.ts", "export class Other { total() {} }"),
            (
                "src/cart.ts",
                "import * as tax from 'tax';\nexport class Cart { total() { return tax.add(1); } }",
            ),
            (
                "tax/package.json",
                r#"{"name": "tax", "main": "lib/main.js"}"#,
            ),
            (
                "tax/lib/main.js",
                "const round = require('./round'); exports.add = add; function add(n) { return round(n); } exports.no = 1;",
            ),
            (
                "tax/lib/round/index.cjs",
                "module.exports = function (n) { return n; };",
            ),
        ]);
        let test = code
            .source(&path("a.test.ts"))
            .unwrap()
            .root()
            .unwrap()
            .test_blocks()
            .next()
            .unwrap();
        let reached = code.reach([test.call.node()], 9);
        assert_eq!(
            reached
                .iter()
                .map(|found| found.declaration.qualified_name())
                .join(" "),
            "Cart Cart.total add exports"
        );
    }
}
