"""The `.vmtplay` and `.vmtrec` file formats, and the code that their writers share."""
