"""Reading Mesa models, of version 3 and later, without importing Mesa."""
