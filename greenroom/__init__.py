"""Greenroom: a group chat of coding agents that runs the code and tells the truth about it."""

from pathlib import Path

# A checkout keeps core/, storage/ and ui/ beside this package; a wheel has them inside it.
if not (Path(__file__).parent / "core").is_dir():
    __path__.append(str(Path(__file__).parent.parent))
