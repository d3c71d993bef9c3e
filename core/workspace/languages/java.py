"""Java."""

from .base import Language

JAVA = Language(
    name="Java",
    tags=("java",),
    suffixes=(".java",),
    grammar="tree_sitter_java:language",
    functions=("method_declaration", "constructor_declaration", "compact_constructor_declaration"),
    classes=("class_declaration", "interface_declaration", "enum_declaration", "record_declaration"),
    types=("annotation_type_declaration",),
    imports=("import_declaration",),
)
