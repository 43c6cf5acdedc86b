"""Pure array mathematics, which knows no database, clock or pandas."""
