-- A store as release 0.1.0 wrote it, killed with one job running and one queued. Never edit this file.
PRAGMA journal_mode = WAL;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE format (version BIGINT NOT NULL);
INSERT INTO format VALUES(1);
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
INSERT INTO usage VALUES('ann.d1',12838,28677,4083,2,5,18,7561,15,3947);
INSERT INTO usage VALUES('bob',641,0,0,0,0,1,570,1,22);
CREATE TABLE queues (
    tenant TEXT NOT NULL,
    queue TEXT NOT NULL,
    length BIGINT NOT NULL,
    PRIMARY KEY (tenant, queue)
);
INSERT INTO queues VALUES('ann.d1','q',3);
INSERT INTO queues VALUES('ann.d1','effects',1);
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
INSERT INTO messages VALUES(1,'ann.d1','q','4d090505-13aa-402c-8a6a-80506202ea3d',1799081060760,'29fa64de-9adb-48a6-bc5c-ec3da28446e4',1,264,'"taken"');
INSERT INTO messages VALUES(2,'ann.d1','q','b9d044eb-2763-4aaf-a0b6-39466270275f',0,NULL,0,264,'{"n":2}');
INSERT INTO messages VALUES(3,'ann.d1','q','e44059dd-40de-401a-a507-ccae0e8366e9',0,NULL,0,260,'[3]');
INSERT INTO messages VALUES(4,'ann.d1','effects','36806f5a-ee47-4055-b43f-c45886b5f8a6',0,NULL,0,264,'1');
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
INSERT INTO cache VALUES(1,'ann.d1','"default"','"k"',NULL,325,'{"_a":[1.0,123456789012345678901234567890,"é\u0000"]}');
INSERT INTO cache VALUES(2,'ann.d1','"space"','17b16d8ef494060fefa36a6a41567b8c32d213a17e02b7eeae86158cc4495461',10799081030647,397,'"long"');
INSERT INTO cache VALUES(3,'ann.d1','"default"','"7"',NULL,275,'true');
INSERT INTO cache VALUES(4,'bob','"default"','"k"',NULL,276,'"his"');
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
INSERT INTO records VALUES(1,'ann.d1','long_term','note','é',1799081030655,1799081030655,10799081030655,345,1577923200000,replace('"s"\n','\n',char(10)),replace('"x"\n"y"\n','\n',char(10)),'{"source":"s","tags":["x","y"],"valid_at":"2020-01-02"}',-1,'{"a":1}');
INSERT INTO records VALUES(2,'ann.d1','daily_log','day','1',1799081030663,1799081030696,NULL,368,NULL,'','','null',2,'{"b":2}');
CREATE TABLE entries (
    record BIGINT NOT NULL,
    number BIGINT NOT NULL,
    items TEXT NOT NULL, -- One or more JSON values, between commas.
    PRIMARY KEY (record, number)
);
INSERT INTO entries VALUES(2,0,'{"n":1},{"n":2}');
INSERT INTO entries VALUES(2,1,'{"n":3}');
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
INSERT INTO jobs VALUES(1,'ann.d1','024d58c0-713c-4dff-8f11-f5034106f592',1,'succeeded',NULL,NULL,1,0,0,0,'6dfa8e92a471945573995d2e44a64c7ef166db36395208df386c7cd2ae283a4e','b2c05a153cb06ac829f71500f2fa0307321939d99b72bd81409db8396a862a34','',1799081031858,1799081031885,9000000000000,10799081031885,704,'','{"ok":true,"trace_id":"024d58c0-713c-4dff-8f11-f5034106f592","replay_artifact_id":"","runtime_version":"1.8.0","label":"1","out":1,"ir_version":"1.0.0","duration_ms":4.171,"adapter_p95_ms":{}}');
INSERT INTO jobs VALUES(2,'ann.d1','88b3148a-4248-4b17-b716-b68e999c7e0b',2,'failed',NULL,NULL,1,0,0,0,NULL,'','sum',1799081032089,1799081032092,9000000000000,10799081032092,1218,'','{"ok":false,"trace_id":"88b3148a-4248-4b17-b716-b68e999c7e0b","replay_artifact_id":"","runtime_version":"1.8.0","label":"1","error":"expected a number, got a string that does not spell one [line=1 source=''L1: R core.ADD a b ->x J x''] [label=1 step=0 op=R stack=1]","error_structured":{"code":"RUNTIME_OP_ERROR","message":"expected a number, got a string that does not spell one [line=1 source=''L1: R core.ADD a b ->x J x''] [label=1 step=0 op=R stack=1]","label":"1","step_index":0,"op":"R","stack":["1"],"data":{"cause_type":"ValueError","cause_message":"expected a number, got a string that does not spell one","file":"<code>","lineno":1,"source":"L1: R core.ADD a b ->x J x","col_start":4,"col_end":22}}}');
INSERT INTO jobs VALUES(3,'ann.d1','8c0aff67-a69a-4ac0-aa84-0f5b240b7a58',3,'running','828d0e23-2901-45af-8e59-c825f828c17a','3fe7d04d-c7e8-43f8-a277-ea17a3bf2845',1,1,0,0,NULL,'','',1799081032787,NULL,9000000000000,NULL,1358,'','{"code":"L1: R queue.Put \"effects\" 1 R core.SLEEP 25000 J 1","strict":false}');
INSERT INTO jobs VALUES(4,'ann.d1','66493399-c477-4c13-88e0-486d115fc0b1',4,'queued',NULL,NULL,0,0,0,0,NULL,'','sum',1799081032938,NULL,9000000000000,NULL,1383,'{"frame":{"a": 6}}','{"code": "L1: R core.ADD a b ->x J x", "strict": false, "frame": {"a": 0, "b": 1}}');
INSERT INTO jobs VALUES(5,'ann.d1','8d9c4e30-14f2-4202-b452-00200e21c814',5,'cancelled',NULL,NULL,0,0,0,1,NULL,'','',1799081033128,1799081033253,9000000000000,10799081033253,694,'','{"ok":false,"trace_id":"8d9c4e30-14f2-4202-b452-00200e21c814","error":"the job was cancelled","error_structured":{"code":"JOB_CANCELLED","message":"the job was cancelled","data":{}}}');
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
INSERT INTO documents VALUES(1,'bob','workflow','tick',NULL,1799081031591,365,'{"strict":false,"code":"Cr L2 \"@yearly\"\nL1: J 1\nL2: J 2"}');
INSERT INTO documents VALUES(2,'ann.d1','module','lib/m.ainl',NULL,1799081031652,287,replace('LENTRY:\n  J 42\n','\n',char(10)));
INSERT INTO documents VALUES(3,'ann.d1','workflow','sum','a21acc9cc255875522494093ef14ff217ee76bfd56ea01230f1bcfed1b858f74',1799081031740,349,'{"code": "L1: R core.ADD a b ->x J x", "strict": false, "frame": {"a": 0, "b": 1}}');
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
INSERT INTO schedules VALUES(1,'bob','tick','@yearly','{"label":"2"}',1830297600000,'');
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
INSERT INTO inspected_runs VALUES(1,'ann.d1','d40b7f85-cf76-48ef-a251-9deacc845c83',1799081032552,10799081032552,2,'ok',4083,8);
CREATE TABLE inspected_items (
    run BIGINT NOT NULL,
    collection TEXT NOT NULL,
    number BIGINT NOT NULL,
    id TEXT NOT NULL,
    bytes BIGINT NOT NULL, -- Of `item` alone.
    item TEXT NOT NULL,    -- JSON.
    PRIMARY KEY (run, collection, number)
);
INSERT INTO inspected_items VALUES(1,'activity',0,'',71,'{"event":"run-started","run_id":"d40b7f85-cf76-48ef-a251-9deacc845c83"}');
INSERT INTO inspected_items VALUES(1,'prelude_sources',1,'workflow/shop',224,'{"id":"workflow/shop","environment":"workflow","source":"(ns shop) (defn two [] 2)","source_hash":"4c699a7767862a53923db891724928fca24318f67d9f26d06768141356ab42a2","source_bytes":25,"relationships":[],"component_id":"shop"}');
INSERT INTO inspected_items VALUES(1,'activity',2,'',265,'{"event":"components-attached","environment":"workflow","bundle_hash":"5bf8cd4e409d7f49f63137b1c12589bced2576ebe60abe8f5bca092afa92ee38","components":[{"id":"shop","source_hash":"4c699a7767862a53923db891724928fca24318f67d9f26d06768141356ab42a2","dependencies":[]}]}');
INSERT INTO inspected_items VALUES(1,'activity',3,'evaluation-0',185,'{"event":"evaluation-started","evaluation_id":"evaluation-0","environment":"workflow","source_hash":"f629624434f8ec18972d1700e0aed43bfc27c3d59d1d14e45066750b1edf6d07","source_bytes":10}');
INSERT INTO inspected_items VALUES(1,'generated_sources',4,'evaluation-0',550,'{"id":"evaluation-0","environment":"workflow","source":"(shop/two)","source_hash":"f629624434f8ec18972d1700e0aed43bfc27c3d59d1d14e45066750b1edf6d07","source_bytes":10,"relationships":[{"type":"referenced_prelude_source","read":{"collection":"prelude_sources","id":"workflow/shop"}},{"type":"capability_calls","read":{"collection":"capability_calls","id":"evaluation-0"}},{"type":"execution_prints","read":{"collection":"execution_prints","id":"evaluation-0"}},{"type":"execution_errors","read":{"collection":"execution_errors","id":"evaluation-0"}}]}');
INSERT INTO inspected_items VALUES(1,'activity',5,'evaluation-0',82,'{"event":"evaluation-stopped","evaluation_id":"evaluation-0","outcome":"returned"}');
INSERT INTO inspected_items VALUES(1,'run_result',6,'evaluation-0',140,'{"result":2,"id":"evaluation-0","relationships":[{"type":"generated_source","read":{"collection":"generated_sources","id":"evaluation-0"}}]}');
INSERT INTO inspected_items VALUES(1,'activity',7,'',119,'{"event":"run-stopped","outcome":"ok","result_hash":"d4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35"}');
CREATE INDEX messages_in_order ON messages (tenant, queue, visible_at_ms, position);
CREATE UNIQUE INDEX messages_by_receipt ON messages (receipt) WHERE receipt IS NOT NULL;
CREATE INDEX cache_by_expiry ON cache (tenant, expires_ms) WHERE expires_ms IS NOT NULL;
CREATE INDEX records_by_expiry ON records (tenant, expires_ms) WHERE expires_ms IS NOT NULL;
CREATE INDEX jobs_by_state ON jobs (tenant, state, number);
CREATE INDEX jobs_held ON jobs (holder) WHERE holder IS NOT NULL;
CREATE INDEX jobs_by_expiry ON jobs (tenant, expires_ms) WHERE expires_ms IS NOT NULL;
CREATE UNIQUE INDEX jobs_by_key ON jobs (tenant, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX schedules_by_time ON schedules (tenant, next_ms);
CREATE INDEX inspected_runs_in_order ON inspected_runs (tenant, position);
CREATE INDEX inspected_runs_by_expiry ON inspected_runs (tenant, expires_ms);
COMMIT;
