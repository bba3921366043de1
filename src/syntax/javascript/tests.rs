use indoc::indoc;
use itertools::Itertools;

use crate::{syntax::Source, testing::path};

fn source(name: &str, text: &str) -> Source {
    let source = Source::new(path(name), text);
    assert!(source.valid_root().is_some(), "{text}");
    source
}

#[test]
fn names_every_way_to_declare() {
    let source = source(
        "a.ts",
        indoc! {"
            const fs = require('fs'), limit = 3;
            export const double = (n: number) => n * 2;
            export async function load(path: string, retries = 1) {}
            export class Cart extends Base<Item> implements Priced {
              #items = [];
              constructor() { super(); }
              get total() { return 1; }
              pay = () => {};
            }
            interface Priced { price: number }
            Cart.prototype.clear = function () {};
            module.exports = { half(n) { return n / 2; } };
            export default () => {};
        "},
    );
    let all = source.declarations();
    assert_eq!(
        all.iter()
            .map(|found| format!("{}:{:?}", found.qualified_name(), found.kind()))
            .join(" "),
        "limit:Variable double:Function load:Function Cart:Class Cart.#items:Variable Cart.constructor:Constructor \
         Cart.total:Getter Cart.pay:Function Priced:Class Priced.price:Variable clear:Function half:Function \
         exports:Variable default:Function"
    );
    assert_eq!(
        all[1].function().unwrap().expression().unwrap().text(),
        "n * 2"
    );
    assert!(all[2].node().text().starts_with("export ") && all[2].function().unwrap().is_async());
    let parameters = all[2].parameters();
    assert_eq!(
        parameters
            .iter()
            .map(|one| (one.name, one.is_required))
            .collect_vec(),
        [("path", true), ("retries", false)]
    );
    assert_eq!(
        all[3].supertypes().map(|node| node.type_name()).join(" "),
        "Base Priced"
    );
    assert_eq!(
        all[6]
            .function()
            .unwrap()
            .block()
            .unwrap()
            .enclosing_declaration(),
        Some(all[6])
    );
}

#[test]
fn reads_imports_of_both_module_systems() {
    let source = source(
        "a.jsx",
        indoc! {"
            import main, { a, b as c } from './one.js';
            import * as all from './two';
            export { default as d } from './three';
            const { e, f: g } = require('./four'), h = require('./five').i;
            exports.j = require(`./six`);
            const view = <p>{(await import('./seven')).k}</p>;
        "},
    );
    let summary = |directive: &crate::syntax::Directive| {
        let taken = directive
            .shown
            .iter()
            .map(|local| format!("{}>{local}", directive.exported_name(local)));
        format!(
            "{} {}",
            directive.uri,
            directive.prefix.iter().cloned().chain(taken).join(",")
        )
    };
    assert_eq!(
        source.directives().iter().map(summary).join("; "),
        "./one.js main,a>a,b>c; ./two all; ./three default>d; ./four e>e,f>g; ./five i>h; ./six j; ./seven "
    );
}

#[test]
fn knows_the_tests_that_always_run() {
    let source = source(
        "a.test.js",
        indoc! {r#"
            describe('cart', () => {
              beforeEach(() => {});
              it("adds \u00e9", function () { /a/.test('a'); });
              it.skip('later', () => {});
              test.each([1, 2])('holds %d', (n) => {});
            });
            test(`is empty`, () => {});
        "#},
    );
    assert_eq!(source.root().unwrap().test_blocks().count(), 6);
    assert_eq!(source.declared_tests().names, ["is empty", "cart adds é"]);
}
