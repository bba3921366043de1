//! What nearly every check uses.

pub use itertools::Itertools;

pub use super::{
    code_diff::{CodeDiff, Constant, Revision, Rewrite, Sample, counterpart, is_fixed},
    objection::{Objection, excuse_if, quote, reject, reject_code, require, review, review_code},
    vocabulary::Vocabulary,
};
pub use crate::{
    semantic::{
        Names,
        library::{self, Role},
    },
    syntax::{Argument, Call, Declaration, DeclarationKind, Field, Kind, Node, Source},
};
