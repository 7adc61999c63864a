"""A regular package, so that a `tests` folder which a dependency installs cannot shadow it."""
