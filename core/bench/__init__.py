"""Teams against each other, on tasks with hidden checks."""
