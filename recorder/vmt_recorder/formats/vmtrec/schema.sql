-- Tables named *_rows, and those keyed by a code, are compact storage: query the views instead.

CREATE TABLE metadata (key TEXT PRIMARY KEY, value TEXT, is_json INTEGER) WITHOUT ROWID;

CREATE TABLE steps (
    step INTEGER PRIMARY KEY, agent_count INTEGER, trade_count INTEGER, avg_utility REAL,
    active INTEGER, moves INTEGER, collections INTEGER, resource_count INTEGER, price REAL,
    step_ns INTEGER, recorder_ns INTEGER
);

CREATE TABLE phases (step INTEGER PRIMARY KEY, name TEXT, forage INTEGER, trade INTEGER);

CREATE TABLE metrics (name TEXT, step INTEGER, value REAL, PRIMARY KEY (name, step)) WITHOUT ROWID;

CREATE TABLE snapshots (step INTEGER PRIMARY KEY, data BLOB, timestamp TEXT);

CREATE TABLE trades (
    id INTEGER PRIMARY KEY, step INTEGER NOT NULL,
    agent1_id INTEGER NOT NULL, agent2_id INTEGER NOT NULL,
    good_from_agent1 TEXT, good_from_agent2 TEXT,
    agent1_utility_before REAL, agent1_utility_after REAL,
    agent2_utility_before REAL, agent2_utility_after REAL,
    quantity_from_agent1 NUMERIC, quantity_from_agent2 NUMERIC, source TEXT
);
CREATE INDEX trades_by_step ON trades (step);

CREATE TABLE calls (
    id INTEGER PRIMARY KEY, step INTEGER NOT NULL, function_name TEXT, arguments TEXT, result TEXT,
    duration_ns INTEGER, agent_id INTEGER
);
CREATE INDEX calls_by_step ON calls (step);

CREATE TABLE agents (
    number INTEGER PRIMARY KEY, agent_id INTEGER NOT NULL, first_step INTEGER, last_step INTEGER
);
CREATE INDEX agents_by_id ON agents (agent_id);

CREATE TABLE inventories (code INTEGER PRIMARY KEY, json TEXT);

CREATE TABLE choices (
    code INTEGER PRIMARY KEY, decision_type TEXT, intent TEXT, reason TEXT, target_resource TEXT,
    source TEXT, trade_give TEXT, trade_receive TEXT,
    expects_no_more INTEGER, -- expected utility equals current utility, and is not stored again
    took_one INTEGER -- one unit of target_resource was collected, and has no row in event_rows
);

CREATE TABLE decision_rows (
    id INTEGER PRIMARY KEY, -- step * 2^24 + agents.number
    x NUMERIC, y NUMERIC, carrying INTEGER, stored INTEGER, utility REAL, choice INTEGER,
    target_x NUMERIC, target_y NUMERIC, partner INTEGER, expected REAL, gain REAL,
    alternatives INTEGER, reason_arguments TEXT
);

CREATE VIEW decisions AS
SELECT d.id, s.step, a.agent_id, d.x AS position_x, d.y AS position_y,
    carried.json AS carrying_inventory, stored.json AS home_inventory,
    d.utility AS current_utility, c.decision_type, d.target_x, d.target_y, c.target_resource,
    d.partner AS trade_partner_id, c.trade_give, c.trade_receive,
    CASE WHEN c.expects_no_more THEN d.utility ELSE d.expected END AS expected_utility,
    d.gain AS utility_gain, d.alternatives AS alternatives_considered, c.intent,
    CASE WHEN d.reason_arguments IS NULL THEN c.reason ELSE printf(c.reason,
        json_extract(d.reason_arguments, '$[0]'), json_extract(d.reason_arguments, '$[1]'),
        json_extract(d.reason_arguments, '$[2]'), json_extract(d.reason_arguments, '$[3]')
    ) END AS reason, c.source
FROM steps s
-- The key is tied to its parts both ways, so that a filter on step or on agent is a look-up.
JOIN decision_rows d ON d.id BETWEEN s.step << 24 AND (s.step << 24) + 16777215
JOIN agents a ON a.number = d.id & 16777215 AND d.id = (s.step << 24) + a.number
LEFT JOIN inventories carried ON carried.code = d.carrying
LEFT JOIN inventories stored ON stored.code = d.stored
LEFT JOIN choices c ON c.code = d.choice;

CREATE TABLE option_kinds (code INTEGER PRIMARY KEY, kind TEXT, good TEXT, verdict TEXT);

CREATE TABLE option_rows (
    decision_id INTEGER, rank INTEGER, kind INTEGER, x NUMERIC, y NUMERIC, partner INTEGER,
    gain REAL, distance NUMERIC, value REAL, PRIMARY KEY (decision_id, rank)
) WITHOUT ROWID;

CREATE VIEW options AS
SELECT o.decision_id, s.step, a.agent_id, o.rank, k.kind, o.x, o.y, k.good,
    o.partner AS partner_id, o.gain, o.distance, o.value, k.verdict
FROM steps s
JOIN option_rows o ON o.decision_id BETWEEN s.step << 24 AND (s.step << 24) + 16777215
JOIN agents a ON a.number = o.decision_id & 16777215 AND o.decision_id = (s.step << 24) + a.number
LEFT JOIN option_kinds k ON k.code = o.kind;

CREATE TABLE event_kinds (code INTEGER PRIMARY KEY, kind TEXT, good TEXT);

CREATE TABLE event_rows (
    step INTEGER, agent_id INTEGER, kind INTEGER, other_id INTEGER, quantity NUMERIC,
    PRIMARY KEY (step, agent_id, kind)
) WITHOUT ROWID;

-- CROSS JOIN fixes the order of SQLite's loops. DuckDB, which parses views too, allows it no ON.
CREATE VIEW events AS
SELECT e.step, e.agent_id, k.kind, e.other_id, k.good, e.quantity
FROM event_rows e LEFT JOIN event_kinds k ON k.code = e.kind
UNION ALL
SELECT s.step, a.agent_id, 'collect', NULL, c.target_resource, 1
FROM steps s
JOIN decision_rows d ON d.id BETWEEN s.step << 24 AND (s.step << 24) + 16777215
JOIN agents a ON a.number = d.id & 16777215 AND d.id = (s.step << 24) + a.number
CROSS JOIN choices c WHERE c.code = d.choice AND c.took_one;

CREATE VIEW partnerships AS
SELECT e.step, e.agent_id AS agent1_id, e.other_id AS agent2_id, k.kind AS action
FROM event_rows e CROSS JOIN event_kinds k WHERE k.code = e.kind AND k.kind IN ('pair', 'unpair');
