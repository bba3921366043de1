//! The repair loop. It emits events and prints nothing.

pub mod toolbox;
