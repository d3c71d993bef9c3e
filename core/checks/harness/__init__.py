"""What runs inside the sandbox's process.

It is imported there as a package of its own, so it imports nothing from Greenroom. Every check pays
for its start-up, so it also avoids slow standard modules such as `re`, `json` and `typing`.
"""
