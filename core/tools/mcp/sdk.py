"""Checks the version of the MCP SDK without importing it."""

from importlib.metadata import version

from ...phrases import phrase


def sdk_problem() -> str:
    """Say why MCP cannot work with the installed SDK, or nothing if it can."""
    installed = version("mcp")
    return phrase("mcp.old_sdk", version=installed) if installed.startswith("1.") else ""
