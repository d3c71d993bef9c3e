"""What runs inside the sandbox's process.

It imports nothing else of Greenroom's. Every check pays for its start-up, so it also avoids slow
standard modules such as `re`, `json` and `typing`. `job` and `describe` also run in a project's own Python,
which may be 3.9.
"""
