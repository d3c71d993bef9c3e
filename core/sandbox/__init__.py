"""Runs untrusted code. `child` is the launcher, and `sandbox` and `commands` are its two policies."""
