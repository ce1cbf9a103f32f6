# shellcheck shell=dash disable=SC2034,SC2119,SC2120 # The suites use what this leaves unused.
# What the suites share. Each claim runs under set -e, in a folder of its own. What it prints is
# shown if it fails, and its lines that begin with "# " always are.

started=

# start COMMAND...: runs it in the background until the claim ends, and sets PID.
start() {
	"$@" &
	PID=$!
	started="$PID $started"
}

end_started() {
	local pid
	for pid in $started; do
		kill -KILL "$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
}

# eventually COMMAND...: waits until it succeeds. The machine skips the time in which it is idle.
eventually() {
	local deadline
	deadline=$(($(date +%s) + 5))
	until "$@" >/dev/null 2>&1; do
		[ "$(date +%s)" -lt "$deadline" ] || { "$@"; return; }
		sleep 0.1
	done
}

# as USER COMMAND...: replaces the shell, so that `start` has the command's PID.
as() {
	local user=$1
	shift
	exec /bin/setpriv --reuid="$user" --regid="$user" --init-groups "$@"
}

# refuses PATTERN COMMAND...: it fails with status 1 and one line that matches.
refuses() {
	local pattern=$1 status=0
	shift
	("$@") >refusal 2>&1 || status=$?
	cat refusal
	[ "$status" = 1 ] && [ "$(wc -l <refusal)" = 1 ] && grep -qE "$pattern" refusal
}

# says PATTERN COMMAND...: a line of its output matches.
says() {
	local pattern=$1 output
	shift
	output=$("$@") || true
	echo "$output"
	echo "$output" | grep -qE "$pattern"
}

# number KEY: the key's last value in the JSON on the input.
number() {
	grep -oE "\"$1\":[0-9.e+-]+" | tail -n 1 | cut -d: -f2
}

# near WHAT VALUE EXPECTED PERCENT: both may be awk's expressions.
near() {
	awk "BEGIN { off = 100 * (($2) / ($3) - 1)
		printf \"# $1: %.0f, %+.2f%% from %.0f\\n\", $2, off, $3
		exit !(off >= -$4 && off <= $4) }"
}

set_paranoid() {
	echo "$1" >/proc/sys/kernel/perf_event_paranoid
}

# start_daemon [LINE OF CONFIGURATION]...: with the user and capabilities of its unit. Sets DAEMON.
start_daemon() {
	local capabilities=${CAPABILITIES-+bpf,+perfmon,+sys_ptrace,+sys_admin}
	printf '%s\n' "$@" >phased.conf
	mkdir runtime state
	chown phased runtime state
	export RUNTIME_DIRECTORY="$PWD/runtime" STATE_DIRECTORY="$PWD/state"
	start as phased --inh-caps="$capabilities" --ambient-caps="$capabilities" \
		phased --config phased.conf >daemon.log 2>&1
	DAEMON=$PID
	eventually phasectl status
}

count_events() {
	# shellcheck disable=SC2010
	ls -l "/proc/$DAEMON/fd" | grep -c perf_event
}

# A daemon that has died holds none either.
daemon_holds_events() {
	[ -e "/proc/$DAEMON/fd/1" ] && says "^$1\$" count_events
}

# target_says PID PATTERN: of its JSON in `phasectl status`.
target_says() {
	says "$2" phasectl status --json "$1"
}

target_number() {
	phasectl status --json "$1" | number "$2"
}

has_samples() {
	[ "$(target_number "$1" samples)" -ge "$2" ]
}

# keeps_sampling PID
keeps_sampling() {
	eventually has_samples "$1" $(($(target_number "$1" samples) + 100))
}

# start_puppet [USER]: starts tests/programs/puppet.c and sets PUPPET. `tell ORDER` has it do
# something, and returns when it has begun.
start_puppet() {
	rm -f orders answers
	mkfifo -m 666 orders answers
	start as "${1-outsider}" puppet orders answers
	PUPPET=$PID
	tell sleep
}

tell() {
	echo "$*" >orders
	timeout 60 head -n 1 answers >/dev/null
}

# start_hog most|all: sets PID.
start_hog() {
	start hog "$1" >"hog-$1"
	eventually test -s "hog-$1"
}

stop() {
	kill "$1"
	wait "$1" || true
}

# watch_transitions PID: they gather in `transitions`.
watch_transitions() {
	rm -f transitions # an earlier watcher may still write to it
	start phasectl watch --json "$1" >transitions
	eventually test -s transitions
}

# announces PATTERN ORDER: the puppet's next job gives a transition that matches.
announces() {
	local seen
	seen=$(wc -l <transitions)
	tell "$2"
	eventually says "\"event\":\"transition\".*$1" tail -n +$((seen + 1)) transitions
}

# The checks that both back ends must pass. Their arguments are options of phasectl.

# Three threads of 500 million instructions each
KNOWN=1500000000

# record_known OPTION...: leaves the report in `report`, and the trace's sums in `sums`.
record_known() {
	phasectl record --json --output trace "$@" -- counted 500 1 2 >/dev/null 2>report
	tally <trace >sums
	cat report sums
}

# attach_to_known OPTION...: has the daemon watch the whole of its work, and sets PID.
attach_to_known() {
	mkfifo input
	exec 3<>input
	start as outsider sh -c 'exec counted 500 2 1 <input' >output
	eventually grep -q '^Threads:.3$' "/proc/$PID/status"
	phasectl attach "$@" "$PID"
	echo >input
	eventually test -s output
	eventually target_says "$PID" '"phase":0'
}

# The instructions of all the phases in the JSON on the input
instructions_of_phases() {
	grep -oE '"(time|cycles_per_sec|ipc)":[0-9.e+]+' | awk -F: '
		/time/ { product = $2 }
		/cycles/ { product *= $2 }
		/ipc/ { sum += product * $2 }
		END { printf "%.0f", sum }'
}

# The puppet starts, changes its code, goes back, and rests.
announces_transitions() {
	start_daemon
	start_puppet
	phasectl attach "$@" "$PUPPET"
	watch_transitions "$PUPPET"
	announces '"from":0,"to":1,.*"ipc":' add
	keeps_sampling "$PUPPET"
	announces '"from":1,"to":2,.*working-set' divide
	keeps_sampling "$PUPPET"
	announces '"from":2,"to":1,' add
	announces '"to":0,"class":"idle"' sleep
}
