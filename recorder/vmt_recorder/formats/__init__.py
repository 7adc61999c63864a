"""The two file formats, and what their writers share."""
