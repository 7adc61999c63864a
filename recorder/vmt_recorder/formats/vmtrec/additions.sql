-- Added in version 1.1.

CREATE TABLE IF NOT EXISTS attribute_names (code INTEGER PRIMARY KEY, name TEXT);

-- A row says that a value holds from its step on; NULL, that it has ended.
CREATE TABLE IF NOT EXISTS attribute_rows (
    step INTEGER, agent_id INTEGER, name INTEGER, number NUMERIC, state TEXT,
    PRIMARY KEY (step, agent_id, name)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS attributes_by_agent ON attribute_rows (agent_id, name, step);

CREATE VIEW IF NOT EXISTS attributes AS
SELECT s.step, a.agent_id, n.name, r.number AS value, r.state
FROM steps s CROSS JOIN agents a CROSS JOIN attribute_names n CROSS JOIN attribute_rows r
WHERE s.step BETWEEN a.first_step AND coalesce(a.last_step, s.step)
    AND r.agent_id = a.agent_id AND r.name = n.code AND r.step = (
        SELECT max(step) FROM attribute_rows
        WHERE agent_id = a.agent_id AND name = n.code AND step BETWEEN a.first_step AND s.step
    ) AND (r.number IS NOT NULL OR r.state IS NOT NULL);

-- Goods that moved one way. An id is NULL where they came from outside the economy, or left it.
CREATE TABLE IF NOT EXISTS transfers (
    id INTEGER PRIMARY KEY, step INTEGER NOT NULL, giver_id INTEGER, receiver_id INTEGER,
    good TEXT, quantity NUMERIC, kind TEXT
);
CREATE INDEX IF NOT EXISTS transfers_by_step ON transfers (step);

-- Added in version 1.2. As above, a row holds from its step on, and NULL ends a value.

-- `targets` is a JSON list of the ids that an agent links to. `name` is in `attribute_names`.
CREATE TABLE IF NOT EXISTS link_rows (
    step INTEGER, agent_id INTEGER, name INTEGER, targets TEXT, PRIMARY KEY (step, agent_id, name)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS links_by_agent ON link_rows (agent_id, name, step);

CREATE VIEW IF NOT EXISTS links AS
SELECT s.step, a.agent_id, n.name, r.targets
FROM steps s CROSS JOIN agents a CROSS JOIN attribute_names n CROSS JOIN link_rows r
WHERE s.step BETWEEN a.first_step AND coalesce(a.last_step, s.step)
    AND r.agent_id = a.agent_id AND r.name = n.code AND r.step = (
        SELECT max(step) FROM link_rows
        WHERE agent_id = a.agent_id AND name = n.code AND step BETWEEN a.first_step AND s.step
    ) AND r.targets IS NOT NULL;

-- The model's own numbers and text. A date, or an integer too large for a float, has both.
CREATE TABLE IF NOT EXISTS model_rows (
    step INTEGER, name INTEGER, number NUMERIC, state TEXT, PRIMARY KEY (step, name)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS model_rows_by_name ON model_rows (name, step);

CREATE VIEW IF NOT EXISTS model_values AS
SELECT s.step, n.name, r.number AS value, r.state
FROM steps s CROSS JOIN attribute_names n CROSS JOIN model_rows r
WHERE r.name = n.code AND r.step = (
        SELECT max(step) FROM model_rows WHERE name = n.code AND step <= s.step
    ) AND (r.number IS NOT NULL OR r.state IS NOT NULL);
