-- A migration for the tests, which would show if it ran twice.
CREATE TABLE additions (position INTEGER PRIMARY KEY, note TEXT NOT NULL);
UPDATE messages SET payload = '[' || payload || ']';
