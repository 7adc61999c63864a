"""An open run: the one way in which every front end and analysis reads a recording."""
