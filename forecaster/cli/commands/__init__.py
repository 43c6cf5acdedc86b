"""One module per group of commands; each adds its commands to `main` when it is imported."""
