"""The most that a recording may hold. Writers and readers refuse anything past these."""

MAX_STEP = 2**38
MAX_AGENTS = 1_000_000
MAX_RESOURCES = 4_000_000
MAX_EDGES = 1_000_000
MAX_WORLD_SIDE = 1_000_000_000
MAX_COLUMNS = 2_000
"""Goods (carried and stored count apart), parameters, attributes and states in a frame."""
MAX_BLOCK_FRAMES = 128
MAX_BLOCK_TRADES = 1_000_000
MAX_BLOCK_CELLS = 2**25
"""Frames × rows × columns in one table of a block."""
MAX_RECORD_BYTES = 2**28
"""One record of a `.vmtplay` or one value of a `.vmtrec`, packed or unpacked."""
MAX_MESSAGE_BYTES = 2**25
"""The metadata of a `.vmtplay`, or the head of a block, which holds its names and summaries."""
MAX_MESSAGE_VALUES = 2**21
"""The values in either. One that is stored in a byte can take seventy in memory."""
MAX_NESTING = 32
MAX_UTILITY_TABLES = 2_000
"""Sampled utility functions. They take 12 kB of the metadata each."""
MAX_QUERY_SECONDS = 10.0
MAX_QUERY_ROWS = 2 * MAX_AGENTS
MAX_QUERY_VALUE_BYTES = 2**18
"""One value in a user's SQL query."""
MAX_QUERY_MEMORY_BYTES = 2**29
"""What SQLite may use for a user's query, with all its sorts and temporary tables."""
MAX_QUERY_RESULT_BYTES = 2**28
"""The answer to one: 8 for each value, plus the length of each text and blob."""
