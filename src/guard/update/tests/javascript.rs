use super::assert_verdicts;
use crate::guard::Verdict::{self, Accept, Reject, Review};

const APP: &str = r"
export function fee(days) { return days * «20→25»; }
export function label(cents) { return «`EUR ${cents}`→`${cents} €`»; }
export function «oldTotal→total»(all) { return all.reduce((sum, one) => sum + one, 0); }
«export function coupon(code) { return code.length * 7; }→»
export «→async »function count() { return 3; }
export function item(id) { return { id«→, renewals: 0» }; }
export function open(id) { throw new «Error('No loan')→UnknownLoan('Not on loan')»; }
«→export class UnknownLoan extends Error {}»
export function fine(days«, rate→, { rate }») { return days * rate; }
export class Desk {
  constructor(mailer«→, wallet») { this.mailer = mailer; «→this.wallet = wallet;» }
  due() { return «3→4»; }
  remind() { this.mailer.send('a', «'Overdue'→'Reminder', 1»); }
}
";

const SUITE: &str = "
import assert from 'node:assert';
import { fee, label, count, item, open, fine, Desk } from '../src/app.js';
import * as app from '../src/app.js';
const mailer = { send: jest.fn() };
CASE
";

#[track_caller]
fn in_file(expected: Verdict, suite: &str, cases: &str) {
    let app = [("package.json", r#"{"name": "app"}"#), ("src/app.js", APP)];
    assert_verdicts(expected, &app, ("test/a.test.js", suite), cases);
}

#[track_caller]
fn in_test(expected: Verdict, cases: &str) {
    in_file(
        expected,
        &SUITE.replace("CASE", "it('works', async () => { CASE });"),
        cases,
    );
}

#[test]
fn following_the_change_is_accepted() {
    in_test(Accept, "
        expect(app.«oldTotal→total»([1])).toBe(1);
        expect(«→await »count()).toBe(3);
        expect(fine(2, «3→{ rate: 3 }»)).toBe(6);
        expect(new Desk(mailer«→, { save: jest.fn() }»).due()).toBe(«3→4»);
        «→const wallet = { balance: jest.fn().mockReturnValue(0) };» expect(new Desk(mailer«→, wallet»).due()).toBe(4);
        expect(fee(1)).toBe(«20→25»);
        expect(item('a')).toEqual({ id: 'a'«→, renewals: 0» });
        expect(label(5)).toContain(«'EUR 5'→'5 €'»);
        expect(() => open('a')).toThrow(«'No loan'→'Not on loan'»);
        expect(() => open('a')).toThrow(«Error→app.UnknownLoan»);
        expect(mailer.send).toHaveBeenCalledWith('a', «'Overdue'→'Reminder', 1»);
        expect(mailer.send).toHaveBeenCalledWith('a', 'Reminder'«→, expect.anything()»);
        expect(mailer.send).toHaveBeenCalledTimes(«1→2»);
        expect(fee(1)).to.equal(«20→25»);
        fee(1).should.equal(«20→25»);
        assert.strictEqual(fee(1), «20→25»);
        assert.deepStrictEqual(item('a'), { id: 'a'«→, renewals: 0» });
        assert.throws(() => open('a'), /«No loan→Not on loan»/);
        assert(fee(1) === «20→25»);
        const wanted = «20→25»; expect(fee(1)).toBe(wanted);
    ");
    in_file(Accept, SUITE, "
        import { «oldTotal→total» } from '../src/app.js'; it('adds', () => expect(«oldTotal→total»([1])).toBe(1));
        const { «oldTotal→total» } = require('../src/app.js'); it('adds', () => expect(«oldTotal→total»([1])).toBe(1));
        it('a', «→async »() => { expect(«→await »count()).toBe(3); });
        it.each([[0, 0], [1, «20→25»]])('%i', (days, cents) => { expect(fee(days)).toBe(cents); });
        for (const { days, cents } of [{ days: 1, cents: «20→25» }]) { it('a', () => expect(fee(days)).toBe(cents)); }
        [[1, «20→25»]].forEach(([days, cents]) => { it('a', () => expect(fee(days)).toBe(cents)); });
    ");
}

#[test]
fn other_rewrites_are_for_review() {
    in_test(
        Review,
        "
        expect(fee(«5→4»)).toBe(100);
        expect(fee(0)).toBe(0); «expect(app.coupon('a')).toBe(7);→»
    ",
    );
}

#[test]
fn weakening_is_rejected() {
    in_test(
        Reject,
        "
        expect(fee(1)).«toBe(20)→toBeDefined()»;
        expect(fee(1)).«toBe(20)→toBeTruthy()»;
        expect(fee(1)).«toBe(20)→toBeGreaterThan(0)»;
        expect(fee(1))«→.not».toBe(20);
        expect(fee(1)).toEqual(«20→expect.any(Number)»);
        expect(fee(1))«.toBe(20)→»;
        expect(item('a')).«toEqual→toMatchObject»({ id: 'a' });
        expect(item('a')).«toStrictEqual→toEqual»({ id: 'a' });
        expect(item('a')).toEqual(«{ id: 'a' }→expect.objectContaining({ id: 'a' })»);
        expect(item('a')).toMatchObject({ id: 'a'«, size: 1→» });
        expect(label(5)).toMatch(/«EUR 5→.*5»/);
        expect(() => open('a')).toThrow(«'No loan'→»);
        expect(mailer.send).«toHaveBeenCalledWith('a', 'Overdue')→toHaveBeenCalled()»;
        expect(mailer.send).toHaveBeenCalledWith('a', «'Overdue'→expect.anything()»);
        expect(fee(1)).to.«equal(20)→be.a('number')»;
        assert.«strictEqual(fee(1), 20)→ok(fee(1))»;
        assert.«strictEqual→notStrictEqual»(fee(1), 20);
        expect(fee(1)).toBe(«20→fee(1)»);
        expect(«fee(1)→20»).toBe(20);
        «await →»expect(count()).resolves.toBe(2);
        «→try { »expect(fee(1)).toBe(20);«→ } catch {}»
        «→if (false) »expect(fee(1)).toBe(20);
        «→false && »expect(fee(1)).toBe(20);
        «→return;» expect(fee(1)).toBe(20);
        expect(fee(0)).toBe(0); «expect(fee(1)).toBe(20);→»
        «→jest.spyOn(app, 'fee').mockReturnValue(20);» expect(app.fee(1)).toBe(20);
        const desk = new Desk(mailer); «→desk.due = () => 3;» expect(desk.due()).toBe(3);
    ",
    );
    in_file(Reject, SUITE, "
        it«→.skip»('a', () => expect(fee(1)).toBe(20));
        «it→xit»('a', () => expect(fee(1)).toBe(20));
        it«→.failing»('a', () => expect(fee(1)).toBe(20));
        it«→.only»('a', () => expect(fee(0)).toBe(0)); it('b', () => expect(fee(1)).toBe(20));
        describe«→.skip»('a', () => { it('a', () => expect(fee(1)).toBe(20)); });
        test('a', «→{ skip: true }, »() => assert.equal(fee(1), 20));
        it('a', () => expect(fee(0)).toBe(0)); «it('b', () => expect(fee(1)).toBe(20));→»
        it.each([[0, 0]«, [1, 20]→»])('%i', (days, cents) => { expect(fee(days)).toBe(cents); });
        «→jest.mock('../src/app.js', () => ({ fee: () => 20 }));» it('a', () => expect(fee(1)).toBe(20));
    ");
}
