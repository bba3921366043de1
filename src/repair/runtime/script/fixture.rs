//! The objects that a test keeps together in a class of its own, as in `deps.cart`.

use super::Script;
use crate::{
    project::base_name,
    syntax::{Declaration, DeclarationKind},
};

impl<'a> Script<'a> {
    /// The public fields of `type_`, if it is such a class. Those of a mock or a fake belong to what it stands for.
    pub fn fixture_fields(&self, type_: &str) -> Vec<Declaration<'a>> {
        let code = self.code;
        let lineage = code
            .type_named(self.suite, base_name(type_))
            .map(|it| code.lineage(it))
            .unwrap_or_default();
        let is_own = |class: &Declaration<'_>| {
            code.is_test_code(class.node().source().path())
                && class
                    .supertypes()
                    .all(|above| lineage.iter().any(|it| it.name() == above.type_name()))
        };
        if !lineage.iter().all(is_own) {
            return Vec::new();
        }
        let members = lineage.into_iter().flat_map(Declaration::members);
        members
            .filter(|it| {
                it.kind() == DeclarationKind::Variable
                    && !it.is_private()
                    && !it.has_modifier("static")
            })
            .collect()
    }
}
