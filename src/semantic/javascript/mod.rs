//! What is particular to JavaScript and TypeScript under Node.

pub mod effects;
pub mod modules;
pub mod role;

/// The checks of Jest, Vitest, Chai and `node:assert`.
pub(super) const ASSERTIONS: super::Names =
    super::Names("expect* assert* strictEqual deepEqual deepStrictEqual equal");
