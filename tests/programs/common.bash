# shellcheck shell=bash
# What every test of the programs starts with. BUILD names the build folder.

bats_require_minimum_version 1.5.0

# A command that fails in a pipeline, or in the middle of a $(...), fails the test too.
set -o pipefail
shopt -s inherit_errexit

SOURCE=$(realpath "$BATS_TEST_DIRNAME/../..")
export BUILD=${BUILD:-$SOURCE/build}
export PATH=$BUILD:$BUILD/tests/bin:$PATH
# No daemon that a test starts may find the real state folder.
export STATE_DIRECTORY=${BATS_TEST_TMPDIR:-${BATS_FILE_TMPDIR-}}/state
# No test may ask a server that it has not started.
unset DEBUGINFOD_URLS
export CORPUS=$SOURCE/tests/corpus

# Published counter files are not ours to ship; the tests that read them skip without them.
export PUBLISHED_COUNTERS=${PUBLISHED_COUNTERS-}

# refuses STATUS PATTERN COMMAND...: it fails with that status and one line that matches.
refuses() {
	local expected=$1 pattern=$2 status=0 message
	shift 2
	message=$("$@" 2>&1 >/dev/null) || status=$?
	echo "status $status: $message"
	[[ $status == "$expected" && $message != *$'\n'* && $message =~ $pattern ]]
}

# same FILE FILE: they are equal and not empty. Two commands that fail in <(...) are not the same.
same() {
	local text
	text=$(cat "$1") && [[ -n $text ]] && diff <(printf '%s\n' "$text") "$2"
}
