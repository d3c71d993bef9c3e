"""The engine and everything it needs, free of the page and the database."""
