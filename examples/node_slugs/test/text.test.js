import assert from 'node:assert/strict';
import { test } from 'node:test';

// `slugify` does not exist yet. With a model, `testmend fix` writes it.
import { slugify, words } from '../src/text.js';

test('words drops punctuation', () => {
  assert.deepEqual(words('Hello, world!'), ['hello', 'world']);
});

test('slugify joins the words with hyphens', () => {
  assert.equal(slugify('Hello, world!'), 'hello-world');
  assert.equal(slugify('  Top 10 teas '), 'top-10-teas');
});
