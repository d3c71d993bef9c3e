"""JavaScript and TypeScript."""

from msgspec.structs import replace

from .base import Language

JAVASCRIPT = Language(
    name="JavaScript",
    tags=("javascript", "js", "jsx", "mjs", "cjs", "node"),
    suffixes=(".js", ".jsx", ".mjs", ".cjs"),
    grammar="tree_sitter_javascript:language",
    functions=(
        "function_declaration",
        "generator_function_declaration",
        "function_expression",
        "method_definition",
    ),
    classes=("class_declaration", "abstract_class_declaration", "class", "internal_module"),
    types=("interface_declaration", "enum_declaration", "type_alias_declaration"),
    imports=("import_statement",),
    wrappers=("export_statement",),
    decorators=("decorator",),
    lambdas=("arrow_function", "function_expression", "generator_function"),
    bindings={
        "variable_declarator": ("name", "value"),
        "assignment_expression": ("left", "right"),
        "pair": ("key", "value"),
        "field_definition": ("property", "value"),
        "public_field_definition": ("name", "value"),
    },
)
TYPESCRIPT = replace(
    JAVASCRIPT,
    name="TypeScript",
    tags=("typescript", "ts"),
    suffixes=(".ts", ".mts", ".cts"),
    grammar="tree_sitter_typescript:language_typescript",
)
TSX = replace(
    TYPESCRIPT,
    tags=("tsx", *TYPESCRIPT.tags),
    suffixes=(".tsx",),
    grammar="tree_sitter_typescript:language_tsx",
)
