"""The subcommands of `vmt`. Each module holds one function of its own name."""
