EXTRA_DIST += debian
