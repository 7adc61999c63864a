def cells(table, *names):
    """The named columns of a DataFrame as lists of rows, with None for a missing value."""
    chosen = table[list(names)].astype(object)
    return chosen.where(chosen.notna(), None).to_numpy().tolist()
