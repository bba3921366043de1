//! JavaScript and TypeScript, which one grammar reads, in the shared vocabulary.

pub(super) mod declaration;
pub(super) mod directive;
pub(super) mod expression;
pub(super) mod test_case;

use super::Kind;

pub(super) fn kind_of(node: tree_sitter::Node<'_>) -> Kind {
    let is_in_object = || node.parent().is_some_and(|outer| outer.kind() == "object");
    match node.kind() {
        _ if !node.is_named() => Kind::Token,
        "optional_chain" => Kind::Token,
        "program" => Kind::File,
        "ERROR" => Kind::Error,
        "comment" | "html_comment" | "hash_bang_line" => Kind::Comment,
        "import_statement" => Kind::Directive,
        "export_statement" if node.child_by_field_name("source").is_some() => Kind::Directive,
        "decorator" => Kind::Annotation,
        "class_declaration"
        | "abstract_class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "type_alias_declaration" => Kind::TypeDeclaration,
        "method_definition" if is_in_object() => Kind::Closure,
        "method_definition"
        | "public_field_definition"
        | "method_signature"
        | "abstract_method_signature"
        | "property_signature" => Kind::Member,
        "function_declaration" | "generator_function_declaration" => Kind::FunctionDeclaration,
        "lexical_declaration" | "variable_declaration" => Kind::VariableDeclaration,
        "required_parameter" | "optional_parameter" => Kind::Parameter,
        "type_annotation" => Kind::Type,
        "type_arguments" => Kind::TypeArguments,

        "statement_block" => Kind::Block,
        "expression_statement" => Kind::ExpressionStatement,
        "if_statement" => Kind::If,
        "switch_statement" => Kind::Switch,
        "switch_case" | "switch_default" => Kind::SwitchCase,
        "for_statement" | "for_in_statement" | "while_statement" | "do_statement" => Kind::Loop,
        "try_statement" => Kind::Try,
        "catch_clause" => Kind::Catch,
        "return_statement" => Kind::Return,
        "break_statement" | "continue_statement" => Kind::Jump,
        "yield_expression" => Kind::Yield,
        "throw_statement" => Kind::Throw,

        "identifier"
        | "import"
        | "type_identifier"
        | "property_identifier"
        | "private_property_identifier"
        | "shorthand_property_identifier"
        | "shorthand_property_identifier_pattern" => Kind::Identifier,
        "this" => Kind::This,
        "super" => Kind::Super,
        "string" | "template_string" => Kind::String,
        "template_substitution" => Kind::Interpolation,
        "number" => Kind::Number,
        "true" | "false" => Kind::Boolean,
        "null" | "undefined" => Kind::Null,
        "array" => Kind::List,
        "object" => Kind::SetOrMap,
        "pair" => Kind::MapEntry,
        "call_expression" | "new_expression" => Kind::Call,
        "arguments" => Kind::Arguments,
        "member_expression" => Kind::Access,
        "subscript_expression" => Kind::Index,
        "arrow_function" | "function_expression" | "generator_function" => Kind::Closure,
        "await_expression" => Kind::Await,
        "assignment_expression" | "augmented_assignment_expression" => Kind::Assignment,
        "ternary_expression" => Kind::Conditional,
        "binary_expression" => Kind::Binary,
        "unary_expression" | "update_expression" => Kind::Unary,
        "non_null_expression" => Kind::NullAssertion,
        "as_expression" | "satisfies_expression" => Kind::Cast,
        "parenthesized_expression" => Kind::Parenthesized,
        "object_pattern" | "array_pattern" => Kind::Pattern,
        _ => Kind::Other,
    }
}

#[cfg(test)]
mod tests;
