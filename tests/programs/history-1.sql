-- A history in version 1 of the schema, which is released: never change this file.
-- It begins on 2023-11-14 at 22:13:20 UTC, and its daemon was killed.
PRAGMA page_size = 4096;
PRAGMA auto_vacuum = INCREMENTAL;
BEGIN;
CREATE TABLE clock (id INTEGER PRIMARY KEY, boot BLOB, offset_msec INT, uptime_msec INT);
CREATE TABLE targets (id INTEGER PRIMARY KEY, key INT UNIQUE, boot BLOB, run INT, serial INT, pid
	INT, process_start_usec INT, reader INT, name TEXT, rule TEXT, unit TEXT, ongoing_visit INT,
	uptime_msec INT);
CREATE TABLE files (id INTEGER PRIMARY KEY, target INT, number INT, path BLOB, build_id BLOB, UNIQUE
	(target, number));
CREATE TABLE stacks (id INTEGER PRIMARY KEY, target INT, phase_set TEXT, phase INT,
 frames BLOB, UNIQUE (target, phase_set, phase));
CREATE TABLE merges (id INTEGER PRIMARY KEY, target INT, phase_set TEXT, gone INT, kept INT, UNIQUE
	(phase_set, gone));
CREATE TABLE visits (id INTEGER PRIMARY KEY, target INT, level INT, ongoing INT, uptime_msec INT,
	start_usec INT, end_usec INT, length_usec INT, visits INT, first INT, phase_set TEXT, phase INT,
	class TEXT, wait TEXT, rates TEXT, processes TEXT, code BLOB);
CREATE INDEX visits_by_start ON visits (start_usec, target, end_usec);
CREATE INDEX long_visits ON visits (start_usec, target, end_usec) WHERE end_usec - start_usec >
	3600000000;
INSERT INTO clock VALUES (1, x'11111111111111111111111111111111', 0, 5030000);
INSERT INTO targets VALUES (1, 101, x'11111111111111111111111111111111', 7, 1, 812, 1000000, 1001, 'store', 'database', '',
	7, 5000000);
INSERT INTO targets VALUES (2, 102, x'11111111111111111111111111111111', 7, 2, 950, 2000000, NULL, 'store', 'database', '',
	NULL, 5000000);
INSERT INTO files VALUES (1, 1, 2, CAST('/opt/gone/store' AS BLOB), x'0123456789abcdef');
INSERT INTO files VALUES (2, 2, 2, CAST('/opt/gone/store' AS BLOB), x'fedcba9876543210');
INSERT INTO merges VALUES (1, 1, 'a1b2c3d4e5f60718', 4, 1);
INSERT INTO visits VALUES (1, 1, 0, 0, 5000000, 1700000000000000, 1700007200000000, 7200000000, 1, 1,
	'a1b2c3d4e5f60718', 1, 'compute', NULL, '0.98 cpu_load
', NULL, x'10100000000002002010000000000200301000000000020000000081ffff0100');
INSERT INTO visits VALUES (2, 1, 0, 0, 5000000, 1700007200000000, 1700007202000000, 2000000, 1, 1,
	'a1b2c3d4e5f60718', 2, 'memory', NULL, '0.98 cpu_load
', '900 0.75 store-save
812 0.25 store
', x'00500000000002000850000000000200');
INSERT INTO visits VALUES (3, 1, 0, 0, 5000000, 1700007202000000, 1700007205000000, 3000000, 1, 1,
	'a1b2c3d4e5f60718', 3, 'blocked', 'disk', NULL, NULL, NULL);
INSERT INTO visits VALUES (4, 1, 1, 0, 5000000, 1700007205000000, 1700007260000000, 40000000, 12, 0,
	'a1b2c3d4e5f60718', 1, 'compute', NULL, '0.98 cpu_load
', NULL, x'10100000000002002010000000000200301000000000020000000081ffff0100');
INSERT INTO visits VALUES (5, 1, 0, 0, 5000000, 1700007260000000, 1700007270000000, 10000000, 1, 1,
	'a1b2c3d4e5f60718', 4, 'compute', NULL, '0.98 cpu_load
', NULL, x'10100000000002002010000000000200301000000000020000000081ffff0100');
INSERT INTO visits VALUES (6, 2, 0, 0, 5000000, 1700007265000000, 1700007285000000, 20000000, 1, 1,
	'00ff00ff00ff00ff', 2, 'compute', NULL, '0.98 cpu_load
', NULL, x'10100000000002002010000000000200301000000000020000000081ffff0100');
INSERT INTO visits VALUES (7, 1, 0, 1, 5000000, 1700007270000000, 1700007275000000, 5000000, 1, 0,
	'a1b2c3d4e5f60718', 1, 'compute', NULL, '0.98 cpu_load
', NULL, x'10100000000002002010000000000200301000000000020000000081ffff0100');
PRAGMA user_version = 1;
COMMIT;
