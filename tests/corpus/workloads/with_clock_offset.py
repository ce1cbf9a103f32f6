"""Run a command with $CLOCK_OFFSET: the seconds by which the wall clock leads CLOCK_MONOTONIC."""

import os
import sys
import time

os.environ["CLOCK_OFFSET"] = f"{time.time() - time.monotonic():.6f}"
os.execvp(sys.argv[1], sys.argv[1:])
