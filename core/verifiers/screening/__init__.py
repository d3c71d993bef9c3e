"""Separates the code of a version from its changes to the tests, and finds code that cheats."""
