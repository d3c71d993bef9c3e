"""The old place of core/workspace/languages/tree.py."""

from ...workspace.languages.tree import Tree, bytes_of, text_of

__all__ = ["Tree", "bytes_of", "text_of"]
