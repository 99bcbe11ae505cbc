-- A tenant's database as release 0.1.0 wrote it. Never edit this file.
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, v UNIQUE);
INSERT INTO t VALUES(1,'é!');
INSERT INTO t VALUES(2,1.5);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('t',2);
CREATE VIEW texts AS SELECT v FROM t WHERE typeof(v) = 'text';
CREATE TRIGGER loud AFTER INSERT ON t WHEN json_valid(new.v) = 0 BEGIN UPDATE t SET v = v || '!' WHERE id = new.id; END;
COMMIT;
