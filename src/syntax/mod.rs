//! Syntax trees, in terms that the rest of testmend can use without knowing a grammar.
//!
//! Only this module names tree-sitter's node kinds. Everything else sees a [`Kind`], a [`Field`]
//! or a typed view such as [`Call`].

mod binding;
mod call;
mod dart;
mod declaration;
mod directive;
mod entry;
mod expression;
mod javascript;
mod kind;
mod literal;
mod node;
mod outline;
mod parts;
mod primary;
mod search;
mod source;
mod test_case;
mod written_type;

pub use binding::{Binding, Scoped};
pub use call::{Argument, Call};
pub use declaration::{Declaration, DeclarationKind, Function, Parameter};
pub use directive::{Directive, DirectiveKind};
pub use expression::Handler;
pub use kind::{Field, Kind};
pub use literal::{Letter, Quotation};
pub use node::Node;
pub use source::{Language, Source};
pub use test_case::{DeclaredTests, TestBlock, TestBlockKind};
pub use written_type::{Part, Shape, Type};
