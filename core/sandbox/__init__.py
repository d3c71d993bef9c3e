"""Runs untrusted code. `child` is the launcher, and `process` and `commands` are its two policies."""
