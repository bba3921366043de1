//! Names that a code generator derives from those which changed.

use super::follower::Follower;
use crate::{patch::Edit, syntax::DeclarationKind, update::rewriting::Usage};

impl<'a> Follower<'a> {
    /// Mockito's generator names a mock after its class.
    pub fn follow_generated_mocks(&mut self) {
        let (code, api) = (self.outdated.code, self.api);
        let renamed = api.pairs().filter(|(old, new)| {
            self.outdated.has_generator && old.is_type() && old.name() != new.name()
        });
        for [old, new] in
            renamed.map(|(old, new)| [old, new].map(|class| format!("Mock{}", class.name())))
        {
            if self.file.mentions(&old)
                && code
                    .definition(self.file, &old)
                    .is_some_and(|mock| code.is_generated(mock.path()))
            {
                let used = self.file.identifiers().filter(|name| name.text() == old);
                self.editor
                    .add(used.map(|name| Edit::replace(name.range(), &new)));
            }
        }
    }

    /// A generator derives a field from a constructor's parameter, so it is renamed with that.
    pub fn follow_generated_field(&mut self, usage: Usage<'a>) -> Option<()> {
        let class = self
            .resolver
            .class(self.file, self.resolver.type_of(usage.receiver?)?.name())?;
        let constructors = class
            .members_of(DeclarationKind::Constructor)
            .filter(|own| own.has_modifier("factory"));
        let mut kept = constructors
            .filter_map(|old| Some(self.api.parameters(old, self.api.successor(old)?).kept))
            .flatten();
        let (was, is) =
            kept.find(|(was, is)| was.name == usage.name.text() && was.name != is.name)?;
        self.editor.replace(usage.name, is.name);
        self.tell(
            format!("`{}` is now `{}`.", was.name, is.name),
            format!("Change {} to {}", was.name, is.name),
        );
        Some(())
    }
}
