//! What is particular to JavaScript and TypeScript under Node.

pub mod effects;
pub mod modules;
pub mod role;
