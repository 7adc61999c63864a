"""What the drawing reads from a run, loaded piece by piece in bounded memory."""
