-- Format 1. A store's format is how many of these files it has had applied; a released one never changes.
-- Every `bytes` column is what its row costs against the tenant's quota. Times are Unix milliseconds.
-- On PostgreSQL the text columns hold bytes, each `position` is an identity column, and an index entry has
-- room for 2,700 bytes.

CREATE TABLE usage (
    tenant TEXT PRIMARY KEY,
    bytes BIGINT NOT NULL DEFAULT 0,
    folder_bytes BIGINT NOT NULL DEFAULT 0,
    inspection_bytes BIGINT NOT NULL DEFAULT 0, -- A part of `bytes`.
    unfinished_jobs BIGINT NOT NULL DEFAULT 0,
    jobs_added BIGINT NOT NULL DEFAULT 0,
    runs BIGINT NOT NULL DEFAULT 0,
    cpu_us BIGINT NOT NULL DEFAULT 0,
    calls BIGINT NOT NULL DEFAULT 0,
    call_bytes BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE queues (
    tenant TEXT NOT NULL,
    queue TEXT NOT NULL,
    length BIGINT NOT NULL,
    PRIMARY KEY (tenant, queue)
);

CREATE TABLE messages (
    position INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    queue TEXT NOT NULL,
    id TEXT NOT NULL,
    visible_at_ms BIGINT NOT NULL, -- Zero while it is in line.
    receipt TEXT,
    deliveries BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    payload TEXT NOT NULL
);
CREATE INDEX messages_in_order ON messages (tenant, queue, visible_at_ms, position);
CREATE UNIQUE INDEX messages_by_receipt ON messages (receipt) WHERE receipt IS NOT NULL;

CREATE TABLE cache (
    position INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    namespace TEXT NOT NULL,
    key TEXT NOT NULL,
    expires_ms BIGINT,
    bytes BIGINT NOT NULL,
    value TEXT NOT NULL,
    UNIQUE (tenant, namespace, key)
);
CREATE INDEX cache_by_expiry ON cache (tenant, expires_ms) WHERE expires_ms IS NOT NULL;

CREATE TABLE records (
    position INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    namespace TEXT NOT NULL,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    created_ms BIGINT NOT NULL,
    updated_ms BIGINT NOT NULL,
    expires_ms BIGINT,
    bytes BIGINT NOT NULL,
    valid_at_ms BIGINT,
    source TEXT NOT NULL,    -- A JSON string, or empty.
    tags TEXT NOT NULL,      -- JSON strings, one a line.
    metadata TEXT NOT NULL,  -- JSON.
    entries BIGINT NOT NULL, -- How many rows of `entries` make up payload.entries; -1 if it has no such list.
    payload TEXT NOT NULL,   -- A JSON object, less that list.
    UNIQUE (tenant, namespace, kind, id)
);
CREATE INDEX records_by_expiry ON records (tenant, expires_ms) WHERE expires_ms IS NOT NULL;

CREATE TABLE entries (
    record BIGINT NOT NULL,
    number BIGINT NOT NULL,
    items TEXT NOT NULL, -- One or more JSON values, between commas.
    PRIMARY KEY (record, number)
);

CREATE TABLE jobs (
    position INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    number BIGINT NOT NULL, -- Among its tenant's jobs, so that it tells nothing of another's.
    state TEXT NOT NULL, -- queued, running, succeeded, failed, cancelled or interrupted.
    holder TEXT,         -- While it runs: the gateway that has it,
    claim TEXT,          -- and the fence that an effect or a result must be recorded under.
    attempts BIGINT NOT NULL DEFAULT 0,
    has_effect BIGINT NOT NULL DEFAULT 0,
    may_repeat BIGINT NOT NULL,
    cancelling BIGINT NOT NULL DEFAULT 0,
    idempotency_key TEXT,
    digest TEXT NOT NULL,
    workflow TEXT NOT NULL,
    created_ms BIGINT NOT NULL,
    finished_ms BIGINT,
    keep_ms BIGINT NOT NULL,
    expires_ms BIGINT,
    bytes BIGINT NOT NULL,
    overlay TEXT NOT NULL,
    body TEXT NOT NULL -- The request, until it is replaced by the result.
);
CREATE INDEX jobs_by_state ON jobs (tenant, state, number);
CREATE INDEX jobs_held ON jobs (holder) WHERE holder IS NOT NULL;
CREATE INDEX jobs_by_expiry ON jobs (tenant, expires_ms) WHERE expires_ms IS NOT NULL;
CREATE UNIQUE INDEX jobs_by_key ON jobs (tenant, idempotency_key) WHERE idempotency_key IS NOT NULL;

CREATE TABLE leases (
    holder TEXT PRIMARY KEY,
    since_ms BIGINT NOT NULL, -- When its renewals last began to come on time.
    expires_ms BIGINT NOT NULL
);

CREATE TABLE documents (
    position INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    kind TEXT NOT NULL, -- workflow or module.
    name TEXT NOT NULL,
    token_sha256 TEXT UNIQUE,
    updated_ms BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (tenant, kind, name)
);

CREATE TABLE schedules (
    position INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    workflow TEXT NOT NULL,
    cron TEXT NOT NULL,
    overlay TEXT NOT NULL,
    next_ms BIGINT NOT NULL,
    last_job TEXT NOT NULL,
    UNIQUE (tenant, workflow, cron, overlay)
);
CREATE INDEX schedules_by_time ON schedules (tenant, next_ms);

CREATE TABLE inspected_runs (
    position INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    id TEXT NOT NULL,
    started_ms BIGINT NOT NULL,
    expires_ms BIGINT NOT NULL,
    level BIGINT NOT NULL, -- 1 for its trace alone, 2 for its private collections too.
    outcome TEXT NOT NULL, -- Empty until its end has been recorded.
    bytes BIGINT NOT NULL, -- With its items.
    items BIGINT NOT NULL,
    UNIQUE (tenant, id)
);
CREATE INDEX inspected_runs_in_order ON inspected_runs (tenant, position);
CREATE INDEX inspected_runs_by_expiry ON inspected_runs (tenant, expires_ms);

CREATE TABLE inspected_items (
    run BIGINT NOT NULL,
    collection TEXT NOT NULL,
    number BIGINT NOT NULL,
    id TEXT NOT NULL,
    bytes BIGINT NOT NULL, -- Of `item` alone.
    item TEXT NOT NULL,    -- JSON.
    PRIMARY KEY (run, collection, number)
);
