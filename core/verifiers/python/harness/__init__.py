"""Runs checks inside the sandbox's process, so it imports as little as `sandbox.inside` does.

That process may be a project's own Python, so this and `conditions` must run on 3.9.
"""
