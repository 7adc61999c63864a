"""The subcommands of `vmt`. Each module defines a function with the same name as itself."""
