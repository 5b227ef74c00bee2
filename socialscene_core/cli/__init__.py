"""The `socialscene` command: one module for each subcommand."""
