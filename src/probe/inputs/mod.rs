//! Values to call the code with: a typical one, and those on either side of its own conditions.

mod hints;
mod input;
mod json;
mod plain;
mod vary;

pub use hints::Hints;
pub use input::{Input, Merit, Topic};
pub use vary::Inputs;
