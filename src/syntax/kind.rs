//! The vocabulary that all languages share.

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    File,
    Comment,
    /// Text that the parser could not understand.
    Error,
    /// A keyword or punctuation.
    Token,
    Directive,
    Annotation,
    /// A class, mixin, enum, extension or type alias.
    TypeDeclaration,
    /// Anything declared in the body of a type, and its primary constructor.
    Member,
    /// A named function, getter or setter, top-level or local.
    FunctionDeclaration,
    /// A statement that declares variables, top-level or local.
    VariableDeclaration,
    Parameter,
    /// The body of a function or closure, with its `async` and `=>`.
    FunctionBody,
    Type,
    TypeArguments,

    Block,
    ExpressionStatement,
    /// An `if` statement, or an `if` inside a collection literal.
    If,
    /// A `switch` statement or expression.
    Switch,
    SwitchCase,
    /// Any loop, also one inside a collection literal.
    Loop,
    Try,
    Catch,
    Return,
    /// `break` or `continue`.
    Jump,
    Yield,
    Assert,
    /// `throw` or `rethrow`.
    Throw,

    /// The name of a value or a type.
    Identifier,
    This,
    Super,
    String,
    /// `$name` or `${…}` inside a string.
    Interpolation,
    Number,
    Boolean,
    Null,
    List,
    SetOrMap,
    MapEntry,
    Record,
    /// A call of a function, method or constructor.
    Call,
    Arguments,
    NamedArgument,
    /// `a.b`, `a?.b`, or the shorthand `.b`.
    Access,
    Index,
    Cascade,
    Closure,
    Await,
    Assignment,
    /// The left side of an assignment, or the operand of `++`.
    AssignmentTarget,
    /// `a ? b : c`.
    Conditional,
    Binary,
    Unary,
    /// `a!`.
    NullAssertion,
    Cast,
    TypeTest,
    Parenthesized,
    Pattern,

    Other,
}

/// The role of a child in its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Name,
    Body,
    Condition,
    Consequence,
    Alternative,
    Left,
    Right,
    Operator,
    Object,
    Property,
    Index,
    Key,
    Value,
}

impl Field {
    pub(super) fn grammar_name(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::Body => "body",
            Self::Condition => "condition",
            Self::Consequence => "consequence",
            Self::Alternative => "alternative",
            Self::Left => "left",
            Self::Right => "right",
            Self::Operator => "operator",
            Self::Object => "object",
            Self::Property => "property",
            Self::Index => "index",
            Self::Key => "key",
            Self::Value => "value",
        }
    }
}
