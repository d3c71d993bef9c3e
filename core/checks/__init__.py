"""Finding code and checks in text, and running one against the other."""
