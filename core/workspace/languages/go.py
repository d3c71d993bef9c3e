"""Go."""

from .base import Language

GO = Language(
    name="Go",
    tags=("go", "golang"),
    suffixes=(".go",),
    grammar="tree_sitter_go:language",
    functions=("function_declaration", "method_declaration"),
    types=("type_spec",),
    imports=("import_declaration",),
)
