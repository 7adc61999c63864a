"""The explorer's web server, which accepts only connections from this computer."""
