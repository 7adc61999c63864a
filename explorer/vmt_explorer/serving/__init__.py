"""The explorer's server, which answers this computer alone."""
