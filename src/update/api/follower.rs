//! Rewriting the uses in one file: what each is now called, and where it is found.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use itertools::Itertools;

use super::{
    Edited,
    awaiting::Helper,
    editor::Editor,
    moves::Moves,
    resolver::{COPY_WITH, Resolver},
    usage::{Usage, taker},
};
use crate::{
    patch::Edit,
    semantic::{ApiChange, mocking::MockCall, value::Writer},
    syntax::{Declaration, DeclarationKind, Kind, Node, Shape, Source},
    update::Outdated,
};

pub struct Follower<'a> {
    pub outdated: Outdated<'a>,
    pub api: &'a ApiChange<'a>,
    pub file: &'a Source,
    pub resolver: Resolver<'a>,
    pub editor: Editor<'a>,
    /// Spells names with the file's prefixes. The imports that they need are added by a later pass.
    pub writer: Writer<'a>,
    /// The uses of changed declarations in the file, each after those inside it.
    pub moved: Vec<Moved<'a>>,
    /// The functions that now await, so that their callers must too.
    pub async_helpers: Vec<Helper>,
    /// Whether a function that was handed over is now called, and lacks its arguments.
    pub has_new_calls: bool,
    pub mock_calls: Vec<MockCall<'a>>,
    /// The uses in the file's version at the base, by name. `None` if the file is as it was.
    former: Option<HashMap<&'a str, Vec<Usage<'a>>>>,
    steps: Vec<(String, String)>,
}

/// A use, what it meant, and what that is now.
#[derive(Clone, Copy)]
pub struct Moved<'a> {
    pub usage: Usage<'a>,
    pub old: Declaration<'a>,
    pub new: Declaration<'a>,
}

/// How a declaration is reached.
#[derive(Clone, Copy, PartialEq)]
pub enum Home<'a> {
    TopLevel,
    Type(Declaration<'a>),
    Object(Declaration<'a>),
}

impl<'a> Home<'a> {
    pub fn of(found: Declaration<'a>) -> Self {
        match found.owner() {
            Some(owner) if found.is_instance_member() => Self::Object(owner),
            Some(owner) if !found.is_unnamed_constructor() => Self::Type(owner),
            _ => Self::TopLevel,
        }
    }
}

/// Whether a use of it takes arguments of its own. A class stands for its implicit constructor.
pub fn is_callable(found: Declaration<'_>) -> bool {
    found.is_type()
        || matches!(
            found.kind(),
            DeclarationKind::Function | DeclarationKind::Constructor
        )
}

/// `Cart` for the class and for its unnamed constructor, and `Cart.total` for a member.
pub fn title(found: Declaration<'_>) -> String {
    if found.is_unnamed_constructor() {
        found.name().to_owned()
    } else {
        found.qualified_name()
    }
}

impl<'a> Follower<'a> {
    pub fn new(outdated: Outdated<'a>, api: &'a ApiChange<'a>, file: &'a Source) -> Self {
        let errors = outdated
            .causes
            .iter()
            .flat_map(|cause| cause.compile_errors())
            .filter_map(|error| {
                let at = error
                    .location
                    .as_ref()
                    .filter(|at| at.path == *file.path())?;
                Some((file.offset_of(at.line, at.column)?, error.problem()))
            });
        Self {
            resolver: Resolver::new(outdated.base, api, errors.collect()),
            editor: Editor::new(file),
            writer: Writer::new(outdated.code, file),
            moved: Vec::new(),
            async_helpers: Vec::new(),
            has_new_calls: false,
            mock_calls: Vec::new(),
            former: None,
            steps: Vec::new(),
            outdated,
            api,
            file,
        }
    }

    pub fn finish(self) -> Edited {
        (self.editor.finish(), self.steps)
    }

    pub fn tell(&mut self, diagnosis: String, summary: String) {
        self.steps.push((diagnosis, summary));
    }

    pub fn follow_uses(&mut self, moves: &Moves<'_>) {
        self.follow_generated_mocks();
        let usages_in = |file: &'a Source, names: &HashSet<&str>| {
            let used = file
                .identifiers()
                .filter(|name| names.contains(name.text()));
            let used = used.filter(|name| {
                !name.is_declared_here()
                    && !name.is_argument_label()
                    && name.enclosing(Kind::Directive).is_none()
            });
            used.map(Usage::of).collect_vec()
        };
        let mut usages = usages_in(self.file, &moves.names);
        if self.resolver.has_errors() {
            let others = usages_in(self.file, &(&moves.rewritten - &moves.names));
            usages.extend(
                others
                    .into_iter()
                    .filter(|usage| self.resolver.is_refused(*usage)),
            );
        }
        if usages.is_empty() {
            return;
        }
        let former = self.outdated.base.source(self.file.path());
        if former.map(Source::text) != Some(self.file.text()) {
            let used = former
                .into_iter()
                .flat_map(|file| usages_in(file, &moves.names));
            self.former = Some(used.into_group_map_by(|usage| usage.name.text()));
        }
        self.mock_calls = self.file.calls().flat_map(MockCall::all_of).collect();
        usages.sort_by_key(|usage| {
            (
                usage.whole.range().end,
                Reverse(usage.whole.range().start),
                usage.name.range().start,
            )
        });
        let meant = usages
            .into_iter()
            .map(|usage| (usage, self.meant(usage)))
            .collect_vec();
        let moved = meant
            .iter()
            .map(|(usage, old)| {
                Some(Moved {
                    usage: *usage,
                    old: (*old)?,
                    new: self.successor(*usage, (*old)?)?,
                })
            })
            .collect_vec();
        self.moved = moved.iter().flatten().copied().collect();
        for ((usage, old), moved) in meant.into_iter().zip(moved) {
            let is_followed = moved.and_then(|moved| self.follow(moved)).is_some();
            let is_broken = match old {
                Some(old) => moved.is_some() || self.api.deleted().contains(&old),
                None => self.resolver.is_refused(usage),
            };
            if !is_followed && is_broken && self.follow_example(usage, old).is_none() {
                tracing::debug!(at = %usage.name.location(), name = usage.name.text(), "this use cannot follow the change");
            }
            if old.is_none() {
                self.follow_generated_field(usage);
            }
        }
        for moved in self.moved.clone() {
            self.follow_result_around(moved);
        }
    }

    /// Whether the base had the same code, with this much around it. What it did not have was written for the change.
    pub fn is_as_at_base(&self, usage: Usage<'a>, levels: usize) -> bool {
        let around = |usage: Usage<'a>| usage.whole.ancestors().nth(levels).unwrap_or(usage.whole);
        self.former.as_ref().is_none_or(|former| {
            let mut namesakes = former.get(usage.name.text()).into_iter().flatten();
            namesakes.any(|other| around(*other).spelling().eq(around(usage).spelling()))
        })
    }

    /// The declaration that `usage` meant. The call of a class means its constructor.
    pub fn meant(&self, usage: Usage<'a>) -> Option<Declaration<'a>> {
        let found = self.resolver.target(usage)?;
        let is_generated_copy =
            usage.name.text() == COPY_WITH && self.outdated.base.is_generated(found.path());
        let class = match is_generated_copy {
            true => self
                .resolver
                .class(self.file, self.resolver.type_of(usage.receiver?)?.name())?,
            false if usage.call.is_some() && found.is_type() => found,
            false => return Some(found),
        };
        Some(class.member(class.name()).unwrap_or(class))
    }

    fn successor(&self, usage: Usage<'a>, old: Declaration<'a>) -> Option<Declaration<'a>> {
        let code = self.outdated.code;
        let of_class = || {
            self.api
                .successor(old.owner().filter(|_| old.is_unnamed_constructor())?)
        };
        let new = self.api.successor(old).or_else(of_class)?;
        if new == old || new.path() == self.file.path() {
            return None;
        }
        if !new.is_type() || usage.call.is_none() {
            return Some(new);
        }
        let is_interface = new.is_abstract()
            && !new
                .member(new.name())
                .is_some_and(|own| own.has_modifier("factory"));
        let class = if is_interface {
            code.implementations(new).into_iter().exactly_one().ok()?
        } else {
            new
        };
        let Some(mut constructors) = code.constructors(class) else {
            return Some(class);
        };
        if !constructors.first()?.is_unnamed_constructor() && constructors.len() > 1 {
            constructors.retain(|own| {
                self.api.added().contains(own) && usage.bind(&own.parameters()).is_some()
            });
            return constructors.into_iter().exactly_one().ok();
        }
        constructors.first().copied()
    }

    /// `None` if the declarations alone do not tell what to write.
    fn follow(&mut self, moved: Moved<'a>) -> Option<()> {
        let Moved { usage, old, new } = moved;
        if usage.name.text() == COPY_WITH && old.name() != COPY_WITH {
            return self.follow_arguments(moved, None);
        }
        let (from, to) = (Home::of(old), Home::of(new));
        if self.is_same_home(from, to) {
            if usage.name.text() != new.name() && usage.name.text() != "new" {
                self.editor.replace(usage.name, new.name());
            }
            self.follow_type_arguments(moved);
            self.follow_form(moved, None)?;
        } else {
            self.follow_move(moved, to)?;
        }
        if title(old) != title(new) && (old.name() != new.name() || !self.is_same_home(from, to)) {
            let (old, new) = (title(old), title(new));
            self.tell(
                format!("`{old}` is now `{new}`."),
                format!("Change {old} to {new}"),
            );
        }
        self.follow_result(moved);
        Some(())
    }

    fn is_same_home(&self, from: Home<'a>, to: Home<'a>) -> bool {
        match (from, to) {
            (Home::Type(from), Home::Type(to)) => self.api.successor(from) == Some(to),
            (Home::Object(from), Home::Object(to)) => {
                let inherits = |from| {
                    self.outdated.code.lineage(from).contains(&to)
                        || self.outdated.code.lineage(to).contains(&from)
                };
                from.is(DeclarationKind::Extension)
                    || to.is(DeclarationKind::Extension)
                    || self.api.successor(from).is_some_and(inherits)
            }
            _ => from == to,
        }
    }

    /// Writes another receiver, or none.
    fn follow_move(&mut self, moved: Moved<'a>, to: Home<'a>) -> Option<()> {
        let Moved { usage, old, new } = moved;
        if usage.is_cascaded() || usage.name.is_label() {
            return None;
        }
        let object = usage.receiver.filter(|_| old.is_instance_member());
        let mut head = match to {
            Home::TopLevel => self.writer.declared(new.owner().unwrap_or(new))?,
            Home::Type(owner) => format!("{}.{}", self.writer.declared(owner)?, new.name()),
            Home::Object(owner) => format!("{}.{}", self.new_receiver(moved, owner)?, new.name()),
        };
        if usage
            .call
            .is_some_and(|call| call.const_keyword().is_some())
            && is_callable(new)
            && !new.is(DeclarationKind::Function)
        {
            head.insert_str(0, "const ");
        }
        let own = usage
            .call
            .and_then(|call| call.type_arguments())
            .filter(|_| new.type_variables().next().is_some());
        head.extend(own.map(|arguments| self.editor.text(arguments)));
        if usage.call.is_none() {
            self.editor.replace(usage.whole, head);
            return self.follow_form(moved, object);
        }
        self.follow_form(moved, object)?;
        self.editor.add([Edit::replace(usage.head(), head)]);
        Some(())
    }

    /// The object of the type `owner` on which a member is used that was found elsewhere.
    fn new_receiver(&mut self, moved: Moved<'a>, owner: Declaration<'a>) -> Option<String> {
        let Moved { usage, old, new } = moved;
        let extended = owner
            .supertypes()
            .next()
            .filter(|_| owner.is(DeclarationKind::Extension));
        let wanted = extended.map_or(owner.name(), Node::type_name);
        let has_type = |written: Option<Node<'_>>| {
            written
                .is_some_and(|written| self.api.renamed_type(&written.as_type()).name() == wanted)
        };
        let removed = self.api.parameters(old, new).removed;
        let given = usage.bind(&old.parameters())?.into_iter();
        let mut dropped =
            given.filter(|(parameter, _)| removed.iter().any(|other| other.node == parameter.node));
        if let Some((_, argument)) =
            dropped.find(|(parameter, _)| has_type(parameter.type_) || extended.is_some())
        {
            return Some(self.editor.operand(argument.value));
        }
        let holds_one = |member: &Declaration<'_>| {
            !is_callable(*member) && !member.is_private() && has_type(member.type_())
        };
        if let Home::Object(from) = Home::of(old) {
            let field = self
                .api
                .successor(from)?
                .members()
                .filter(holds_one)
                .exactly_one()
                .ok()?;
            return Some(format!(
                "{}.{}",
                self.editor.operand(usage.receiver?),
                field.name()
            ));
        }
        let is_made_here = |member: &Declaration<'_>| {
            !member.is_private() && member.value().is_some_and(|value| value.has_name(wanted))
        };
        match owner.members().find(|member| {
            !member.is_instance_member() && (holds_one(member) || is_made_here(member))
        }) {
            Some(shared) => Some(format!(
                "{}.{}",
                self.writer.declared(owner)?,
                shared.name()
            )),
            None => self.construct(moved, owner, &self.dropped_by(moved)),
        }
    }

    /// Adds or removes the parentheses, and sees to what is between them. `object` is a receiver that is none now.
    fn follow_form(&mut self, moved: Moved<'a>, object: Option<Node<'a>>) -> Option<()> {
        let Moved { usage, old, new } = moved;
        let holds_function = |found: Declaration<'_>| {
            found
                .type_()
                .is_some_and(|written| matches!(written.as_type().shape, Shape::Function(..)))
        };
        let name = title(new);
        match (is_callable(old), is_callable(new), usage.call) {
            (true, true, Some(_)) => self.follow_arguments(moved, object)?,
            (true, true, None) => self.call_tear_off(moved),
            // A variable of another type may be an object that can be called.
            (true, false, Some(call))
                if !holds_function(new)
                    && (new.is(DeclarationKind::Getter) || self.has_same_result(moved)) =>
            {
                self.editor
                    .add([Edit::delete(call.argument_list().range())]);
                self.tell(
                    format!("`{name}` is no longer a method."),
                    format!("Read {name} without calling it"),
                );
            }
            (true, false, None)
                if new.is(DeclarationKind::Getter)
                    && !holds_function(new)
                    && usage.is_read()
                    && self.is_as_at_base(usage, 1) =>
            {
                self.editor.replace(
                    usage.whole,
                    format!("() => {}", self.editor.text(usage.whole)),
                );
            }
            (false, true, None)
                if !holds_function(old) && usage.is_read() && !usage.name.is_label() =>
            {
                let arguments = self.first_arguments(moved, object)?;
                self.editor.replace(
                    usage.whole,
                    format!("{}({arguments})", self.editor.text(usage.whole)),
                );
                self.tell(format!("`{name}` is now a method."), format!("Call {name}"));
            }
            _ => {}
        }
        Some(())
    }

    fn has_same_result(&self, Moved { old, new, .. }: Moved<'a>) -> bool {
        let is_made_alike = || {
            new.value()
                .and_then(Node::as_call)
                .and_then(|call| call.class_name())
                == old.owner().map(Declaration::name)
        };
        match new.type_() {
            Some(_) => self
                .result_change(old, new)
                .is_none_or(|change| change.from.shape == change.to.type_.shape),
            None => !new.value().is_some_and(|value| value.is(Kind::Call)) || is_made_alike(),
        }
    }

    /// A function that needed no argument and needs one now can no longer be handed over as it is.
    fn call_tear_off(&mut self, Moved { usage, old, new }: Moved<'a>) {
        let needs_some = |found: Declaration<'a>| {
            let callee = found.member(found.name()).unwrap_or(found);
            callee.parameters().iter().any(|own| own.is_required)
        };
        let with_new = usage
            .whole
            .parent()
            .filter(|parent| parent.text().ends_with(".new") && old.is_type());
        let tear_off = with_new.unwrap_or(usage.whole);
        let is_handed_over = taker(tear_off).is_some() && (with_new.is_some() || !old.is_type());
        if is_handed_over && !needs_some(old) && needs_some(new) {
            let function = self.editor.text(tear_off);
            self.editor.replace(
                tear_off,
                format!("() => {}()", function.trim_end_matches(".new")),
            );
            self.has_new_calls = true;
        }
    }

    /// Mockito's generator names a mock after its class.
    fn follow_generated_mocks(&mut self) {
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

    /// Keeps the type arguments whose variables remain. If there are new ones, all are left to inference.
    fn follow_type_arguments(&mut self, Moved { usage, old, new }: Moved<'a>) {
        let variables = |found: Declaration<'a>| {
            let generic = found
                .owner()
                .filter(|_| found.is_unnamed_constructor())
                .unwrap_or(found);
            generic.type_variables().map(|(name, _)| name).collect_vec()
        };
        let (was, is) = (variables(old), variables(new));
        let of_type = || {
            usage
                .name
                .parent()?
                .child(Kind::TypeArguments)
                .filter(|_| old.is_type())
        };
        let written = usage.call.map_or_else(of_type, |call| {
            call.type_arguments()
                .filter(|_| !matches!(Home::of(old), Home::Type(_)))
        });
        let Some(written) = written
            .filter(|written| was.len() != is.len() && written.children().count() == was.len())
        else {
            return;
        };
        let kept = |name: &&str| {
            Some(
                self.editor.text(
                    written
                        .children()
                        .nth(was.iter().position(|old| old == name)?)?,
                ),
            )
        };
        let kept = is
            .iter()
            .map(kept)
            .collect::<Option<Vec<_>>>()
            .filter(|kept| !kept.is_empty());
        self.editor.replace(
            written,
            kept.map_or(String::new(), |kept| format!("<{}>", kept.join(", "))),
        );
        let name = title(new);
        self.tell(
            format!("`{name}` has other type parameters now."),
            format!("Update the type arguments of {name}"),
        );
    }

    /// A generator derives a field from a constructor's parameter, so it is renamed with that.
    fn follow_generated_field(&mut self, usage: Usage<'a>) -> Option<()> {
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
