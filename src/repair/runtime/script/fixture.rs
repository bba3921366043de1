//! The objects that a test keeps together in a class of its own, as in `deps.cart`.

use super::Script;
use crate::syntax::{Declaration, DeclarationKind, Type};

impl<'a> Script<'a> {
    /// The public fields of `type_`, if it is such a class. Those of a mock or a fake belong to what it stands for.
    pub fn fixture_fields(&self, type_: &Type) -> Vec<Declaration<'a>> {
        let code = self.code;
        let lineage = code
            .type_named(self.suite, type_.name())
            .map(|class| code.lineage(class))
            .unwrap_or_default();
        let is_own = |class: &Declaration<'_>| {
            code.is_test_code(class.node().source().path())
                && class.supertypes().all(|above| {
                    lineage
                        .iter()
                        .any(|known| known.name() == above.type_name())
                })
        };
        if !lineage.iter().all(is_own) {
            return Vec::new();
        }
        let members = lineage.into_iter().flat_map(Declaration::members);
        members
            .filter(|member| {
                member.kind() == DeclarationKind::Variable
                    && !member.is_private()
                    && !member.has_modifier("static")
            })
            .collect()
    }
}
