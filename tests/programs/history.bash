# shellcheck shell=bash
# For tests of the history.

# sql STATEMENTS: runs them on the history's file, and prints what a single one selects.
sql() {
	mkdir -p "$STATE_DIRECTORY"
	python3 -c 'import sqlite3, sys
database = sqlite3.connect(sys.argv[1])
if ";" in sys.argv[2]:
    database.executescript(sys.argv[2])
else:
    print(*database.execute(sys.argv[2]).fetchone())' "$STATE_DIRECTORY/history.db" "$1"
}

store_fixture() {
	sql "$(<"$SOURCE/tests/programs/history-1.sql")"
}

# lists FILTER [ARGUMENT]...: jq's FILTER is true of the array that `phasectl history` prints.
lists() {
	phasectl --user history --json "${@:2}" >"$WORK/listed" && holds "$WORK/listed" "$1"
}
