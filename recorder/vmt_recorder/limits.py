"""Size limits of a recording. Writers and readers reject anything that exceeds them."""

MAX_STEP = 2**38
MAX_AGENTS = 1_000_000
MAX_RESOURCES = 4_000_000
MAX_EDGES = 1_000_000
MAX_WORLD_SIDE = 1_000_000_000
MAX_COLUMNS = 2_000
"""The limit on a frame's carried goods, stored goods, parameters, attributes, states and links."""
MAX_BLOCK_FRAMES = 128
MAX_BLOCK_TRADES = 1_000_000
MAX_BLOCK_CELLS = 2**25
"""The limit on frames × rows × columns in one table of a block."""
MAX_RECORD_BYTES = 2**28
"""The size limit of one `.vmtplay` record or `.vmtrec` value, compressed or not."""
MAX_MESSAGE_BYTES = 2**25
"""The size limit of a `.vmtplay`'s metadata, or of a block's head (its names and summaries)."""
MAX_MESSAGE_VALUES = 2**21
"""The limit on values in the metadata or a head. One stored byte can take seventy in memory."""
MAX_NESTING = 32
MAX_UTILITY_TABLES = 2_000
"""The limit on sampled utility functions, each of which takes 12 kB of metadata."""
MAX_QUERY_SECONDS = 10.0
MAX_QUERY_ROWS = 2 * MAX_AGENTS
MAX_QUERY_VALUE_BYTES = 2**18
"""The size limit of one value in a user's SQL query."""
MAX_QUERY_MEMORY_BYTES = 2**29
"""The memory that SQLite may use for a user's query, including sorts and temporary tables."""
MAX_QUERY_RESULT_BYTES = 2**28
"""The size limit of a query's result, counting 8 per value plus each text's or blob's length."""
