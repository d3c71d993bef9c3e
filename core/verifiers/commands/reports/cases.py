"""The old place of core/workspace/languages/cases.py."""

from ....workspace.languages.cases import Case, Status, Suite

__all__ = ["Case", "Status", "Suite"]
