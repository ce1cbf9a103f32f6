# shellcheck shell=bash disable=SC2034,SC2119,SC2120
# A private system bus under our policy, and users who exist for that bus and its daemon alone:
# alice and bob are in group phased, and olga is not. BUS_PROGRAM is dbus-daemon or dbus-broker.

load live

BUS_PROGRAM=${BUS_PROGRAM:-dbus-daemon}
PHASED=64100 ALICE=64101 BOB=64102 OLGA=64103

as_root=(env)
as_phased=(setpriv --reuid "$PHASED" --regid "$PHASED" --clear-groups)
as_alice=(setpriv --reuid "$ALICE" --regid "$ALICE" --groups "$PHASED")
as_bob=(setpriv --reuid "$BOB" --regid "$BOB" --groups "$PHASED")
as_olga=(setpriv --reuid "$OLGA" --regid "$OLGA" --clear-groups)

# Runs a command with the files under $WORK/root in place of the machine's, and with a /proc of
# its own if there are $PROC_OPTIONS.
# shellcheck disable=SC2016
in_world=(unshare --mount sh -ec '
	cd "$WORLD"
	for path in run etc/* proc/sys/kernel/*; do
		[ ! -e "$path" ] || mount --no-mtab --bind "$path" "/$path"
	done
	[ -z "${PROC_OPTIONS-}" ] || mount --no-mtab -t proc -o "$PROC_OPTIONS" proc /proc
	cd ..
	exec "$@"' sh)

# as USER COMMAND...
as() {
	local -n user=as_$1
	"${user[@]}" "${@:2}"
}

# spawn USER COMMAND...: start(), and waits until the process is that command, and so that user's.
spawn() {
	local -n user=as_$1
	start "${user[@]}" "${@:2}"
	eventually grep -qx "${2##*/}" "/proc/$PID/comm"
}

write_users() {
	cat >"$WORLD/etc/passwd" <<-END
		root:x:0:0::/:/bin/false
		phased:x:$PHASED:$PHASED::/:/bin/false
		alice:x:$ALICE:$ALICE::/:/bin/false
		bob:x:$BOB:$BOB::/:/bin/false
		olga:x:$OLGA:$OLGA::/:/bin/false
	END
	printf '%s\n' root:x:0: "phased:x:$PHASED:alice,bob" >"$WORLD/etc/group"
	printf '%s\n' 'passwd: files' 'group: files' >"$WORLD/etc/nsswitch.conf"
}

# Unlike the stock system.conf, this lets every call through, so that only our own policy stands
# between an outsider and the daemon.
write_bus_config() {
	cp "$SOURCE/conf/io.phased1.conf" "$WORK"
	cat >"$WORK/system.conf" <<-END
		<busconfig>
			<type>system</type>
			<auth>EXTERNAL</auth>
			<listen>$DBUS_SYSTEM_BUS_ADDRESS</listen>
			<policy context="default">
				<allow user="*"/>
				<deny own="*"/>
				<allow send_destination="*"/>
				<allow receive_sender="*"/>
			</policy>
			<include>$WORK/io.phased1.conf</include>
		</busconfig>
	END
}

make_world() {
	((EUID == 0)) || skip "changing user takes root"
	unshare --mount --pid --fork true || skip "namespaces are not allowed here"
	command -v "$BUS_PROGRAM" >/dev/null || skip "$BUS_PROGRAM is not installed"

	umask 022
	export WORLD=$WORK/root
	mkdir -p "$WORLD"/{etc,run/systemd/journal,proc/sys/kernel} "$WORK/bin"
	install -d -o "$PHASED" -m 700 "$RUNTIME_DIRECTORY" "$STATE_DIRECTORY"
	write_users
	write_bus_config
	: >"$WORK/phased.conf"

	# Other users may have no way into the build folder.
	install "$BUILD"/{phased,phasectl,tests/bin/puppet} "$SOURCE/tests/programs/access.py" \
		"$WORK/bin"
	PATH=$WORK/bin:$PATH
}

# start_system_bus [WRAPPER]...: sets BUS.
start_system_bus() {
	local journal=$WORLD/run/systemd/journal/socket socket=${DBUS_SYSTEM_BUS_ADDRESS#*=}
	local command=(dbus-daemon --nofork --nopidfile --nosyslog)

	if [[ $BUS_PROGRAM == dbus-broker ]]; then
		command=(systemd-socket-activate --listen "$socket" -E DBUS_SYSTEM_BUS_ADDRESS
			dbus-broker-launch)
		[[ -S $journal ]] || start access.py journal "$journal"
		eventually test -S "$journal"
	fi
	rm -f "$socket"
	start "$@" "${in_world[@]}" "${command[@]}" --config-file "$WORK/system.conf" \
		2>>"$WORK/bus.log"
	export BUS=$PID
	eventually busctl --system status org.freedesktop.DBus
	chmod 666 "$socket"
}

stop_system_bus() {
	kill "$BUS"
	wait "$BUS" || true
	eventually fails busctl --system status org.freedesktop.DBus
}

serving() {
	busctl --system get-property io.phased1 /io/phased1 io.phased1.Manager Version
}

# As its unit starts it.
start_service() {
	local PID capabilities=+bpf,+perfmon,+sys_ptrace,+sys_admin

	[[ -n ${BUS-} ]] || start_system_bus
	start "${in_world[@]}" "${as_phased[@]}" --inh-caps "$capabilities" \
		--ambient-caps "$capabilities" phased --config "$WORK/phased.conf" \
		2>>"$WORK/daemon.log"
	export DAEMON=$PID
	eventually serving
}

# configure LINE...
configure() {
	printf '%s\n' "$@" >"$WORK/phased.conf"
}

# state_of PID FILTER: jq's FILTER is true of the target.
state_of() {
	local state
	state=$(phasectl status --json "$1") && jq -cen "input.targets[0] | objects | ., ($2)" <<<"$state"
}

unattached() {
	refuses 1 'is not attached' phasectl status "$1"
}

# call USER PATH METHOD [ARGUMENT]...: with a stock client. DESTINATION replaces the daemon's name.
call() {
	as "$1" dbus-send --system --print-reply --dest="${DESTINATION:-io.phased1}" "${@:2}"
}

# attach_gives OUTCOME USER PID [NAME=VALUE]...: Attach by number gives "ok", or this error.
attach_gives() {
	local outcome
	outcome=$(as "$2" access.py attach "${@:3}")
	echo "$outcome"
	[[ $outcome == "$1"* ]]
}

# listen USER: starts to collect in USER.heard all that this user can get out of the bus.
listen() {
	local -n user=as_$1
	start "${user[@]}" access.py listen >"$WORK/$1.heard"
	eventually test -s "$WORK/$1.heard"
}

# copy_puppet NAME OWNER MODE: only alice can run it, so it gives no real user any rights.
copy_puppet() {
	[[ $(findmnt -no OPTIONS -T "$WORK") != *nosuid* ]] || skip "$WORK is mounted nosuid"
	install -o "$2" -g "$ALICE" -m "$3" "$WORK/bin/puppet" "$WORK/bin/$1"
}

# in_pid_namespace FUNCTION: runs it as PID 1. What it started ends with it.
in_pid_namespace() {
	unshare --pid --fork --mount-proc --kill-child bash -ec "
		$(declare -p WORK BUS_PROGRAM in_world "${!as_@}")
		$(declare -f)
		$1"
}
