"""A build hook that takes the dependencies from requirements.txt, the file that a Space installs."""

from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface

# requirements.txt has to admit an older SDK, or no Space could build. An installed package need not.
MCP_SDK = "mcp>=2.4.1"


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        text = (Path(__file__).parents[1] / "requirements.txt").read_text(encoding="utf-8")
        if not self.config["local-engine"]:
            text, _ = text.split("# The local engine")
        lines = (line.partition("#")[0].strip() for line in text.splitlines())
        metadata["dependencies"] = [*filter(None, lines), MCP_SDK]
