"""Rust."""

from .base import Language

RUST = Language(
    name="Rust",
    tags=("rust", "rs"),
    suffixes=(".rs",),
    grammar="tree_sitter_rust:language",
    functions=("function_item", "macro_definition"),
    classes=("impl_item", "trait_item", "mod_item"),
    types=("struct_item", "enum_item"),
    imports=("use_declaration", "extern_crate_declaration"),
    decorators=("attribute_item",),
)
