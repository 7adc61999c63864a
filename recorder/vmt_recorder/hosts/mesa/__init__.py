"""Reading Mesa models, of version 3 and later. Nothing here imports Mesa."""
