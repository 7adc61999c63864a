"""Open runs as they are played: cached frames, background loading and comparison."""
