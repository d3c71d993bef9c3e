"""The page, and the renderer that it shares with exported transcripts."""
