#!/usr/bin/env bats
# The verbs that choose processes, and the table of `phasectl status`.

load live
load subscriber

# as_unit NAME PID... -- COMMAND...: for the command alone, /proc puts those processes in the unit.
as_unit() {
	echo "0::/user.slice/user-$UID.slice/user@$UID.service/app.slice/$1" >cgroup
	shift
	# shellcheck disable=SC2016
	unshare --mount sh -ec 'while [ "$1" != -- ]; do mount --bind cgroup "/proc/$1/cgroup"; shift; done
		shift; exec "$@"' sh "$@"
}

@test "a parent and its followed child are detached together, in either order" {
	attach_puppet --children
	tell one fork
	local child=$REPLY order
	for order in "$ONE $child" "$child $ONE"; do
		phasectl --user attach --children "$ONE"
		eventually target_has "$child" true
		# shellcheck disable=SC2086
		phasectl --user detach --json $order >said
		holds said "map(.pid) == [${order/ /,}] and all(.event == \"detached\")"
		[[ $(phasectl --user status --json) == '{"targets":[],"refused":[]}' ]]
	done
}

@test "a PID that is no target is named, and the others are still detached" {
	attach_puppet
	refuses 1 "PID $BUS is not attached" phasectl --user detach "$BUS" "$ONE"
	[[ $(phasectl --user status --json) == '{"targets":[],"refused":[]}' ]]
}

@test "--unit acts on those of a unit's processes that are targets" {
	unshare --mount true || skip 'needs a mount namespace'
	attach_puppet
	start sleep 600
	local verb
	for verb in pause resume detach; do
		as_unit mixed.service "$ONE" "$PID" -- phasectl --user "$verb" --json --unit mixed >said
		holds said "map(.pid) == [$ONE]"
	done
	refuses 1 'no process of unit mixed.service is attached' \
		as_unit mixed.service "$ONE" "$PID" -- phasectl --user detach --unit mixed
}

@test "attach --unit passes over a process of the unit that has just exited" {
	unshare --mount true || skip 'needs a mount namespace'
	start_daemon
	start sh -c 'tail -f /dev/null & echo $! >child; exec sleep 600'
	eventually grep -qx sleep "/proc/$PID/comm"
	kill "$(<child)"
	eventually grep -q zombie "/proc/$(<child)/status"
	as_unit brief.service "$PID" "$(<child)" -- phasectl --user attach --json --unit brief >said
	holds said "map(.pid) == [$PID]"
	refuses 1 "PID $(<child) " phasectl --user attach "$(<child)"
}

@test "the table of targets fits a narrow terminal, and loses no column" {
	start_daemon
	start_puppet one
	ONE=$PID
	tell one name fifteen-letters
	phasectl --user attach --set threads=none "$ONE"
	phasectl --user status | sed '/^$/,$d' | tr -s ' ' '\n' | grep '[a-zA-Z]\{3\}' | sort -u >words
	local width
	for width in 120 85 80 60 46; do
		script -qec "stty cols $width rows 24; phasectl --user status" /dev/null </dev/null |
			tr -d '\r' | sed '/^Events:/,$d' >narrow
		cat narrow
		(($(wc -L <narrow) <= width))
		grep -owFf words narrow | sort -u | diff words -
		# A line that has wrapped lacks its PID.
		run -1 grep -vE "^$|^ *(PID|$ONE) " narrow
	done
}
