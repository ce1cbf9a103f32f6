#!/usr/bin/env bats
# `phasectl top`, in tmux.

load live
load subscriber
load history

mux() {
	LC_ALL=C.UTF-8 tmux -S "$WORK/tmux" "$@"
}

# open COLUMNS LINES [VARIABLE=VALUE]...: an interactive shell that runs top. Sets TOP.
open() {
	local PID
	start env LC_ALL=C.UTF-8 tmux -S "$WORK/tmux" -f /dev/null -D </dev/null
	eventually mux -N set -g status off
	mux new-session -d -x "$1" -y "$2" env -u NO_COLOR TERM=tmux-256color HISTFILE= PS1='$ ' "${@:3}" \
		bash --norc --noediting
	press 'stty -g >before' Enter
	run_top
}

run_top() {
	press "clear; phasectl --user top $*" Enter
	eventually shows ' target'
	TOP=$(pgrep -P "$(mux display -p '#{pane_pid}')")
	started+=("$TOP")
}

press() {
	mux send-keys "$@"
}

# shows PATTERN [CAPTURE OPTION]
shows() {
	local text
	text=$(mux capture-pane -p "${@:2}") || return 2
	LC_ALL=C.UTF-8 grep -E -- "$1" <<<"$text" || { echo "$text" && false; }
}

# The shell has the terminal as it was before, and top ended with this status.
is_restored() {
	rm -f after
	eventually is_plain
	press 'echo "status $?"; stty -g >after' Enter
	eventually cmp before after
	eventually shows "status $1\$"
}

is_plain() {
	[[ $(mux display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}') == '0 1 0' ]]
}

@test "it shows a target's phase, rates and coloured timeline, and its phases" {
	attach_puppet
	open 120 24
	eventually shows "^ *$ONE puppet +0 idle .*\.{3}$"
	tell one add
	eventually shows "^ *$ONE puppet +1 [a-z]+ +[0-9.]+ m?s +[0-9]+ .*\.1 *$"
	eventually shows $'\e\\[48;5;74m1' -e
	local name
	eventually shows 'FUNCTION'
	phasectl --user phases --json "$ONE" >listed
	name=$(jq -enr 'input.phases[1].functions[0].name' listed)
	eventually shows "^ *$ONE puppet +1 .* $name "
	eventually shows "^1 +1 .* $name [0-9]+%"
	tell one sleep
	eventually shows "^ *$ONE .*1 *\.{3,}$"
	eventually shows '^1 +1 [a-z]+ +[0-9.]+% +1 '
	phasectl --user pause "$ONE"
	eventually shows "^ *$ONE puppet +0 paused .*\.-+$"
}

@test "a timeline starts filled from the history, also from before the daemon's restart" {
	attach_puppet
	tell one add
	eventually lists 'last | .phase > 0 and .length > 1'
	tell one sleep
	eventually lists 'last | .phase == 0 and .length > 1'
	stop_daemon
	start_daemon
	tell one divide
	eventually lists 'last | .phase > 1 and .length > 1'
	tell one sleep
	eventually target_has "$ONE" '.phase == 0'
	open 200 24 NO_COLOR=1
	press - - # in case the steps above were slow
	eventually shows "^ *$ONE .*[1-9]\.[ .]*[1-9]+\.+$"
}

@test "a target in which several programs have run shows those of each phase" {
	attach_puppet
	tell one add
	eventually target_has "$ONE" '.phase != 0'
	tell one exec "$(cp "$BUILD/tests/bin/puppet" second && echo "$WORK/second")"
	tell one divide
	open 160 24
	eventually shows 'PHASE .* PROGRAMS '
	eventually shows '^. +[0-9]+ .* puppet [0-9]+%'
	eventually shows '^. +[0-9]+ .* second [0-9]+%'
}

@test "hardware rates get columns, and a merge repaints the timeline" {
	start_scripted
	open 120 24 NO_COLOR=1
	tell script to 12 memory
	eventually shows 'CPU% +IPC STALL% '
	eventually shows ' 12 memory .* 250 0.31 +77 .*cc$'
	tell script merge 12 1
	eventually shows ' 1 memory [^c]*111$'
}

@test "with NO_COLOR, or a terminal that has none, marks fill the timeline" {
	attach_puppet
	tell one add
	open 80 24 NO_COLOR=1
	eventually shows '111$'
	run -1 shows $'\e\\[([0-9]+;)*(3[0-8]|4[0-8])[;m]' -e
	press q
	eventually is_plain
	press 'unset NO_COLOR; TERM=vt100' Enter
	run_top
	eventually shows '111$'
}

@test "a name keeps its column, and stays text, in any character set" {
	start_daemon
	local name
	for name in plain 日本語の名 $'\e[2J\xffx'; do
		start_puppet "${#started[@]}"
		tell "$((${#started[@]} - 1))" name "$name"
		phasectl --user attach "$PID"
	done
	open 100 24
	eventually shows ' plain {12}0 idle'
	shows ' 日本語の名 {7}0 idle'
	shows ' \\x1b\[2J\\xffx {5}0 idle'
	press / 本 Enter
	eventually shows '1 to 1 of 1'
	press q
	eventually is_plain
	press 'export LC_ALL=C' Enter
	run_top
	eventually shows ' \?{5} {12}0 idle'
}

@test "it follows the terminal down to one cell, and back" {
	attach_puppet
	open 120 24
	mux resize-window -x 30 -y 5
	eventually shows "^ *$ONE pupp.* \.+$"
	run -1 shows 'CLASS|Phases'
	local size
	for size in 9x3 1x1 2x20 300x2; do
		mux resize-window -x "${size%x*}" -y "${size#*x}"
		press j '?' x C-l
	done
	mux resize-window -x 200 -y 50
	eventually shows '^.{197}now$'
	shows 'Phases of puppet'
}

@test "the keys move through a crowd, search, sort and filter it" {
	attach_puppet
	attach_crowd 60
	local pids
	mapfile -t pids < <(printf '%s\n' "$ONE" "${CROWD[@]}" | sort -n)
	open 100 24
	eventually shows '^61 targets, 0 working; 1 to 13 of 61; by PID'
	press End
	eventually shows "Phases of .*\[${pids[60]}\]"
	shows '49 to 61 of 61'
	press Home NPage Down k j
	eventually shows "Phases of .*\[${pids[14]}\]"
	press r Enter g
	eventually shows '1 to 21 of 61; by PID, reversed'
	press r / P U X BSpace
	eventually shows '1 to 1 of 1'
	press Escape
	eventually shows 'q quit'
	press i
	eventually shows 'No target matches'
	tell one add
	eventually shows "^ *$ONE puppet +1 "
	press i P g
	eventually shows '1 to 21 of 61; by CPU'
	shows . | sed -n 3p | grep puppet
	press - - - - - - - -
	eventually shows ' min ago'
	press '?'
	eventually shows 'Press any key'
}

@test "it waits through a restart of the daemon, and answers while that does not" {
	attach_puppet
	open 80 24
	kill_daemon
	eventually shows 'phased has stopped'
	start_daemon
	tell one add
	eventually shows "^ *$ONE puppet +1 "
	kill -STOP "$DAEMON"
	press '?'
	eventually shows 'Press any key'
	kill -CONT "$DAEMON"
	press x
	tell one exit 0
	eventually shows 'No targets'
}

@test "the terminal is restored however it ends" {
	attach_puppet
	open 80 24
	press q
	is_restored 0
	run_top
	press C-c
	is_restored 130
	run_top
	kill "$TOP"
	is_restored 143
	press 'ulimit -c 0' Enter
	run_top
	kill -SEGV "$TOP"
	is_restored 139
	run_top
	press C-z
	is_restored 148
	press fg Enter
	eventually shows 'q quit'
	press q
	is_restored 0
	run_top "$ONE"
	tell one exit 0
	is_restored 0
	run_top
	kill -KILL "$BUS"
	is_restored 1
	shows 'the bus has gone'
}

@test "it ends when its terminal has gone, even if it ignores the hangup" {
	attach_puppet
	open 80 24
	press q
	eventually is_plain
	press "trap '' HUP" Enter
	run_top
	mux kill-session
	eventually is_over "$TOP"
}

@test "without a terminal that can be drawn on, it says so" {
	attach_puppet
	refuses 1 'top needs a terminal' phasectl --user top
	local type
	for type in dumb no-such-type; do
		TERM=$type run -1 script -qec 'phasectl --user top' /dev/null </dev/null
		[[ $output == *"cannot draw on a terminal of type '$type'"* ]]
	done
}
