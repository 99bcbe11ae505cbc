-- A migration for the tests, which fails.
DELETE FROM absent;
