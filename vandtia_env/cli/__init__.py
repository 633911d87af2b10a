"""The `vandtia` command: argument parsing and printing only."""
