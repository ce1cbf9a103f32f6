# shellcheck shell=bash
# For tests that start processes, a bus and the daemon. Whatever start() began is ended, by its PID,
# in teardown.

load common

started=()

setup() {
	# Other users must be able to reach it, which they cannot do with bats's own folder.
	WORK=$(mktemp -d)
	chmod 755 "$WORK"
	cd "$WORK" || return
	export RUNTIME_DIRECTORY=$WORK/runtime STATE_DIRECTORY=$WORK/state XDG_CONFIG_HOME=$WORK/config
	export DBUS_SESSION_BUS_ADDRESS=unix:path=$WORK/session-bus
	export DBUS_SYSTEM_BUS_ADDRESS=unix:path=$WORK/system-bus
}

teardown() {
	local status=0 pid
	if [[ -n ${DAEMON-} ]]; then
		kill -CONT "$DAEMON"
		stop_daemon || status=$?
	fi
	for pid in "${started[@]}"; do
		kill -KILL "$pid" || true
		wait "$pid" || true
	done 2>/dev/null
	tail -n 30 "$WORK"/*.log 2>/dev/null || true
	rm -rf "$WORK"
	return "$status"
}

# start COMMAND...: runs it in the background, and sets PID.
start() {
	"$@" 3>&- <&0 &
	PID=$!
	started+=("$PID")
}

# eventually COMMAND...: waits until it succeeds.
eventually() {
	local deadline=$((SECONDS + ${PATIENCE:-30}))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || { "$@"; return; }
		sleep 0.02
	done
}

# fails COMMAND...: with status 1. A command that is missing, crashes or lacks its file has another.
fails() {
	local status=0
	"$@" || status=$?
	((status == 1))
}

# ends_with STATUS PID
ends_with() {
	local status=0
	eventually fails kill -0 "$2" || return
	wait "$2" || status=$?
	echo "PID $2 ended with $status"
	((status == $1))
}

start_session_bus() {
	local PID
	rm -f "$WORK/session-bus"
	start dbus-daemon --session --nofork --nopidfile --address="$DBUS_SESSION_BUS_ADDRESS" \
		2>>"$WORK/bus.log"
	export BUS=$PID
	eventually busctl --user list
}

# start_daemon [OPTION]...: on a session bus, which is started if there is none. Sets DAEMON. A test
# can put a wrapper, such as (env LD_PRELOAD=...), in the array `wrapper`.
wrapper=()
start_daemon() {
	local PID
	[[ -n ${BUS-} ]] || start_session_bus
	start "${wrapper[@]}" phased --user "$@" 2>>"$WORK/daemon.log"
	DAEMON=$PID
	eventually busctl --user --auto-start=no get-property io.phased1 /io/phased1 \
		io.phased1.Manager Version
}

# It must end cleanly: a sanitizer's report fails the test.
stop_daemon() {
	local pid=$DAEMON
	DAEMON=
	kill "$pid" && wait "$pid"
}

reload() {
	local before
	before=$(grep -c configuration daemon.log || true)
	kill -HUP "$DAEMON"
	eventually awk "/configuration/ { n++ } END { exit n <= $before }" daemon.log
}

kill_daemon() {
	kill -KILL "$DAEMON"
	wait "$DAEMON" || true
	DAEMON=
}

# start_watching FILE [PID]...: `phasectl watch --json`, once it is subscribed. There must be a target.
start_watching() {
	local PID
	start phasectl --user watch --json "${@:2}" >"$1"
	export WATCHER=$PID
	eventually test -s "$1"
}

# holds FILE FILTER: jq's FILTER is true of the array of the file's JSON lines, and there are some.
holds() {
	jq -es "${JQ_FUNCTIONS-} length > 0 and ($2)" "$1" >/dev/null || { tail -n 20 "$1"; false; }
}

# target_has PID FILTER: the same, of the target in `phasectl status`.
target_has() {
	local status
	status=$(phasectl --user status --json "$1") && echo "$status" &&
		jq -en "${JQ_FUNCTIONS-} input.targets[0] | objects | $2" <<<"$status"
}

# start_puppet NAME: starts tests/programs/puppet.c and sets PID. `tell NAME ORDER` then has it do
# something, and returns when it has begun.
start_puppet() {
	mkfifo -m 666 "$WORK/$1.orders" "$WORK/$1.done"
	start "${@:2}" "${PUPPET:-puppet}" "$WORK/$1.orders" "$WORK/$1.done"
	tell "$1" sleep
}

tell() {
	{ printf '%s\n' "${*:2}" && read -rt 30; } 1<>"$WORK/$1.orders" <>"$WORK/$1.done"
}

# in_unit PID: the daemon must have a mount namespace of its own, in which /proc then says so.
in_unit() {
	echo "0::/user.slice/user-$UID.slice/user@$UID.service/app.slice/u$$.service" >cgroup
	nsenter --target "$DAEMON" --mount mount --bind "$WORK/cgroup" "/proc/$1/cgroup"
}

start_daemon_for_units() {
	unshare --mount true || skip 'needs a mount namespace'
	wrapper=(unshare --mount)
	start_daemon "$@"
}
