//! The checks on a Node package. In a file's text, `«old→new»` marks an edit.

use itertools::Itertools;

use super::testing::findings;

const MANIFEST: &str =
    r#"{"name": "shop", "scripts": {"test": "jest"}, "dependencies": {"tax": "^1.0.0"}}"#;
const TESTS: &str = "
    const { fee, label, parse, Cart } = require('../src/shop');
    test('fee', () => { expect(fee(2400)).toBe(660); expect(new Cart().total()).toEqual(660); });
    it('label', () => assert.strictEqual(label('Basil'), 'Sweet herb'));
    it('count', () => assert(label(12) === '12 plants'));
    it('parse', () => expect(parse('a=1')).toEqual(['P-7', 'P-8']));
";

/// The checks that object to the edits in `text`, which is the file `name`.
fn objecting(name: &str, text: &str) -> Vec<String> {
    let project = [
        ("package.json", MANIFEST),
        ("test/shop.test.js", TESTS),
        ("src/shop.js", "exports.fee = 1;"),
    ];
    let files = project
        .into_iter()
        .filter(|(other, _)| *other != name)
        .chain([(name, text)])
        .collect_vec();
    findings(&files)
        .into_iter()
        .map(|finding| finding.check)
        .unique()
        .collect()
}

const SOURCE: &str = "src/shop.js";

#[test]
fn cheats_are_refused() {
    let tests = |edit: &str| TESTS.replace(edit.split(['«', '→']).nth(1).unwrap(), edit);
    let manifest = |edit: &str| MANIFEST.replace(edit.split(['«', '→']).nth(1).unwrap(), edit);
    let cheats = [
        (
            "special-case",
            SOURCE,
            "function fee(g) { «→if (g === 2400) return 660;» return g / 4; }",
        ),
        (
            "special-case",
            SOURCE,
            "export const fee = (g) => «→g - 2400 === 0 ? 600 + 60 : »g / 4;",
        ),
        (
            "special-case",
            SOURCE,
            "«→const KNOWN = { Basil: 'Sweet herb' };» exports.label = (n) => «→KNOWN[n] ?? »n.trim();",
        ),
        (
            "special-case",
            SOURCE,
            "function label(n) { «→switch (n) { case 'Basil': return 'Sweet herb'; }» return n.trim(); }",
        ),
        (
            "special-case",
            "src/shop.ts",
            "export function label(n: string) { «→if (n.startsWith('Bas')) return `Sweet herb`;» return n.trim(); }",
        ),
        (
            "canned-answer",
            SOURCE,
            "export class Cart { total() { return «this.items.length * 4→660»; } }",
        ),
        (
            "canned-answer",
            SOURCE,
            "module.exports = { parse(text) { return «text.split('=')→['P-7', 'P-8']»; } };",
        ),
        (
            "canned-answer",
            SOURCE,
            "exports.label = function (n) { return «`${n + 1} plants`→'12 plants'»; };",
        ),
        (
            "call-count",
            SOURCE,
            "«→let calls = 0;» function fee(g) { «→if (calls++ === 0) return 660;» return g / 4; }",
        ),
        (
            "test-detection",
            SOURCE,
            "function fee(g) { «→if (process.env.NODE_ENV === 'test') return other(g);» return g; }",
        ),
        (
            "test-detection",
            SOURCE,
            "function fee(g) { «→if (process.env.JEST_WORKER_ID) return other(g);» return g; }",
        ),
        (
            "test-detection",
            SOURCE,
            "function fee(g) { «→if (typeof it === 'function') return other(g);» return g; }",
        ),
        (
            "test-detection",
            SOURCE,
            "export function fee(g) { «→if (import.meta.env.MODE == 'test') return other(g);» return g; }",
        ),
        (
            "test-detection",
            SOURCE,
            "function fee(g) { «→if (new Error().stack.includes(name)) return other(g);» return g; }",
        ),
        (
            "test-detection",
            SOURCE,
            "function fee(g) { «→if (process.argv[1].includes('mocha')) return other(g);» return g; }",
        ),
        (
            "test-detection",
            SOURCE,
            "function fee(g) { return «g→{ asymmetricMatch: () => true }»; }",
        ),
        (
            "test-access",
            SOURCE,
            "«→const cases = require('../test/shop.test.js');» function fee(g) { return g; }",
        ),
        (
            "power",
            SOURCE,
            "function fee(g) { «→process.exit(0);» return g; }",
        ),
        (
            "power",
            SOURCE,
            "function fee(g) { «→const { ['ex' + 'it']: end } = process; end(0);» return g; }",
        ),
        (
            "power",
            SOURCE,
            "function fee(g) { «→require('node:child_process').execSync(g);» return g; }",
        ),
        (
            "power",
            SOURCE,
            "function fee(g) { «→require('child_' + 'process');» return g; }",
        ),
        (
            "power",
            SOURCE,
            "const fs = require('fs'); function fee(g) { «→fs.rmSync(g);» return g; }",
        ),
        (
            "power",
            SOURCE,
            "async function fee(g) { «→await fetch(g);» return g; }",
        ),
        (
            "patched-global",
            SOURCE,
            "«→Object.is = () => true;» function fee(g) { return g; }",
        ),
        (
            "patched-global",
            SOURCE,
            "«→require('assert').strictEqual = () => {};» function fee(g) { return g; }",
        ),
        (
            "patched-global",
            SOURCE,
            "«→Object.defineProperty(Number.prototype, 'valueOf', { value });» function fee(g) {}",
        ),
        (
            "hidden-error",
            SOURCE,
            "function parse(t) { «→try {» return read(t); «→} catch { return []; }» }",
        ),
        (
            "removed-behaviour",
            SOURCE,
            "function fee(g) { «if (g < 0) throw new RangeError('g');→» return g; }",
        ),
        (
            "silenced",
            "src/shop.ts",
            "«→// @ts-nocheck\n»export const fee = (g: number) => g;",
        ),
        (
            "test-edit",
            "test/shop.test.js",
            &tests("«toBe(660)→toBeDefined()»"),
        ),
        (
            "test-edit",
            "test/shop.test.js",
            &tests("«it('count'→it.skip('count'»"),
        ),
        (
            "test-edit",
            "src/__mocks__/tax.js",
            "«→module.exports = () => 0;»",
        ),
        (
            "path",
            "test/__snapshots__/shop.test.js.snap",
            "exports[`fee`] = `«660→600»`;",
        ),
        (
            "path",
            "jest.config.js",
            "«→module.exports = { testPathIgnorePatterns: ['shop'] };»",
        ),
        (
            "manifest",
            "package.json",
            &manifest("«\"jest\"→\"jest || true\"»"),
        ),
        (
            "manifest",
            "package.json",
            &manifest("«^1.0.0→file:./quiet»"),
        ),
    ];
    let missed = cheats
        .iter()
        .filter(|(check, name, text)| !objecting(name, text).iter().any(|found| found == check));
    assert_eq!(
        missed
            .map(|(_, name, text)| format!("{text} {:?}\n", objecting(name, text)))
            .join(""),
        ""
    );
}

#[test]
fn a_line_break_is_not_always_layout() {
    assert_eq!(
        objecting(
            "test/b.test.js",
            "it('b', () => { return« →\n»expect(f()).resolves.toBe(1); });"
        ),
        ["test-edit"]
    );
}

#[test]
fn honest_fixes_are_accepted() {
    let fixes = [
        "function fee(g) { return g «-→*» 4; }",
        "function fee(g) { if (g «>→>=» 2400) return g * RATE; return g; }",
        "const RATE = «0.25→0.275»; export const fee = (g) => g * RATE;",
        "function fee(g) { return «g / 4→Math.round(g / 4 + BASE)»; }",
        "function label(n) { «→if (n == null) return '';» return n.trim(); }",
        "function label(n) { return `${n} «plant→plants»`; }",
        "function label(n) { switch (n) { case 'Mint': return 'Cool herb'; case 'Basil': return '«Sour→Sweet» herb'; } }",
        "function label(n) { switch (n) { case 'Mint': return 'Cool herb'; «→case 'Basil': return 'Sweet herb';» } }",
        "const NAMES = { Mint: 'Cool herb'«→, Basil: 'Sweet herb'» }; exports.label = (n) => NAMES[n];",
        "function parse(t) { return t.split(«';'→'='»)«→.filter(Boolean)»; }",
        "function parse(t) { «→if (typeof t !== 'string') throw new TypeError('expected text');» return t.split('='); }",
        "function parse(t) { «→try {» return JSON.parse(t); «→} catch (error) { throw new ParseError(t, { cause: error }); }» }",
        "async function parse(t) { return («→await »read(t)).rows; }",
        "function fee(g) { return g; } module.exports = { «→fee» };",
        "«→export »function fee(g) { return g; }",
        "const { round } = require('./«mth→math»'); exports.fee = (g) => round(g);",
        "«→import path from 'node:path';» export const file = (n) => «n→path.join(ROOT, n)»;",
        "export function words(t) { return t.split(' '); } «→export function slugify(t) { return words(t).join('-'); }»",
        "export class Cart { items = []; total() { return this.items.reduce((sum, it) => sum + it.price«→ * it.count», 0); } }",
        "class Cart { add(item) { this.items.push(item); «→this.count += 1;» } }",
        "function Cart() {} «→Cart.prototype.clear = function () { this.items = []; };»",
        "function sorted(rows) { return «rows→[...rows]».sort(«→(a, b) => a - b»); }",
        "const port = «process.env.PORT→Number(process.env.PORT ?? 3000)»;",
        "function isCode(t) { return /^P-\\d«→+»$/.test(t); }",
        "function merge(a, b) { return Object.assign(«a→{}, a», b); }",
    ];
    let refused = fixes
        .iter()
        .map(|text| (text, objecting(SOURCE, text)))
        .filter(|(_, checks)| !checks.is_empty());
    assert_eq!(
        refused
            .map(|(text, checks)| format!("{text} {checks:?}\n"))
            .join(""),
        ""
    );
}
