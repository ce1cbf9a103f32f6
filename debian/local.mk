EXTRA_DIST += debian tests/rigs
