"""`react` against `research` in the Compare tab, with search served from a local file."""
