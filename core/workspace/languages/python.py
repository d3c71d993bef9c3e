"""Python."""

from .base import Language

PYTHON = Language(
    name="Python",
    tags=("python", "py", "python3", "py3"),
    suffixes=(".py", ".pyi"),
    grammar="tree_sitter_python:language",
    functions=("function_definition",),
    classes=("class_definition",),
    imports=("import_statement", "import_from_statement", "future_import_statement"),
    wrappers=("decorated_definition",),
)
