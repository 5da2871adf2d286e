"""The `findwell` command. Each module holds one subcommand, and is imported only when it runs."""
