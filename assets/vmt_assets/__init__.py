"""The look that every front end shares: themes, palette and sprites, as plain data."""
