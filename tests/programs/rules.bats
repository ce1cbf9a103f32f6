#!/usr/bin/env bats
# phased.conf: how it is read, and what its rules attach to.

load live

# The rules here must choose no process but the test's own.
start_own_puppet() {
	PROGRAM=$WORK/p$$-$1
	[[ -e $PROGRAM ]] || cp "$(command -v puppet)" "$PROGRAM"
	PUPPET=$PROGRAM start_puppet "${2:-$1}"
}

configure() {
	printf '%s\n' "$@" >phased.conf
}

# faulty PATTERN LINE...
faulty() {
	configure "${@:2}"
	refuses 1 "phased.conf:$1" phased --check-config --config phased.conf
}

@test "a rule attaches to processes old and new, with its own settings" {
	start_own_puppet a
	local old=$PID
	configure '[defaults]' 'rate = 200' 'idle-after = 1s' '[rule ours]' "executable = $PROGRAM" 'rate = 500'
	start_daemon --config phased.conf
	eventually target_has "$old" '.rule == "ours" and .settings == {"rate": "500", "idle-after": "1s"}'
	start_own_puppet a again
	eventually target_has "$PID" '.rule == "ours"'
}

@test "a process comes to match by an exec or a new name" {
	start_own_puppet a
	local renamed=$PID
	start_own_puppet b
	start_own_puppet c
	configure '[rule one]' "command = p$$-b" "user = $(id -un)" '[rule two]' "command = *$$-new"
	start_daemon --config phased.conf
	eventually grep -q 'attached by rule one' daemon.log

	tell c exec "$WORK/p$$-b"
	tell a name "p$$-new"
	eventually target_has "$PID" '.rule == "one"'
	eventually target_has "$renamed" '.rule == "two"'
}

@test "a process must fit every part of a rule, and the first rule wins" {
	start_own_puppet a
	local cgroup
	cgroup=$(awk -F: '$2 == "name=systemd" || $1 == 0 { print $3; exit }' "/proc/$PID/cgroup")
	configure '[rule user]' "executable = $PROGRAM" 'user = 54321' \
		'[rule cgroup]' "executable = $PROGRAM" 'cgroup = /no/such' \
		'[rule unit]' "executable = $PROGRAM" 'unit = no-such' \
		'[rule fits]' "executable = $WORK/*" "cgroup = $cgroup" \
		'[rule later]' "executable = $PROGRAM"
	start_daemon --config phased.conf
	eventually target_has "$PID" '.rule == "fits"'
}

@test "an executable is known through a link, and after an upgrade" {
	start_own_puppet a
	ln -s "$PROGRAM" link
	cp "$PROGRAM" new
	mv new "$PROGRAM"
	configure '[rule ours]' "executable = $WORK/link"
	start_daemon --config phased.conf
	eventually target_has "$PID" '.rule == "ours"'
}

@test "a rule leaves alone what was detached" {
	start_own_puppet a
	local detached=$PID
	configure '[rule ours]' "executable = $PROGRAM"
	start_daemon --config phased.conf
	eventually phasectl --user detach "$detached"
	tell a add
	start_own_puppet a again
	eventually target_has "$PID" true
	refuses 1 'not attached' phasectl --user status "$detached"
}

@test "drop-ins amend rules, in order of name" {
	start_own_puppet a
	mkdir -p config/phased/phased.conf.d
	cd config/phased/phased.conf.d
	printf '[rule ours]\nrate = 300\n' >20-b.conf
	printf '[rule ours]\nexecutable = %s\nrate = 200\n' "$PROGRAM" >10-a.conf
	echo nonsense | tee 30.conf.dpkg-old .30.conf >30.conf~
	start_daemon
	eventually target_has "$PID" '.settings.rate == "300"'
}

@test "a good reload keeps what was learnt, and a bad one keeps the configuration" {
	start_own_puppet a
	configure '[rule ours]' "executable = $PROGRAM"
	start_daemon --config phased.conf
	tell a add
	eventually target_has "$PID" '.phase == 1'

	configure '[rule renamed]' "executable = $PROGRAM" 'rate = 500' 'min-phase = 10ms'
	reload
	local kept='.path == "/io/phased1/target/1" and .sequence >= 1 and .rule == "renamed" and .settings.rate == "500"'
	target_has "$PID" "$kept"

	configure '[rule renamed]' 'rate = fast'
	reload
	grep -q 'keeping the old configuration: phased.conf:2' daemon.log
	target_has "$PID" "$kept"
	tell a sleep
	eventually target_has "$PID" '.phase == 0'
}

@test "a reload starts afresh under another detector, and detaches when the rule goes" {
	start_own_puppet b
	local by_hand=$PID
	start_own_puppet a
	configure '[rule ours]' "executable = $PROGRAM"
	start_daemon --config phased.conf
	eventually target_has "$PID" true
	phasectl --user attach "$by_hand"
	start_watching events

	configure '[defaults]' 'detector = chunks' '[rule ours]' "executable = $PROGRAM"
	reload
	eventually target_has "$PID" '.settings.detector == "chunks" and .path != "/io/phased1/target/1"'
	target_has "$by_hand" '.settings.detector == "chunks"'

	configure '[defaults]' 'detector = chunks'
	reload
	eventually holds events 'map(.reason // empty) == ["reconfigured", "reconfigured", "detached"]'
	target_has "$by_hand" true
}

@test "the limit on targets refuses by name" {
	configure '[limits]' 'targets = 1'
	start_daemon --config phased.conf
	start_puppet one
	phasectl --user attach "$PID"
	refuses 1 'over the limit of 1; .* raise targets' phasectl --user attach "$BUS"
}

@test "--check-config names the file, the line and the cause" {
	faulty "1: 'rate' is in no section" 'rate = 100'
	faulty '2: unknown section \[rules\]' '# comment' '[rules]'
	faulty '1: a rule needs a printable name' '[rule]'
	faulty '1: .* must end in \]' '[rule a'
	faulty '1: rule a chooses no process' '[rule a]' 'rate = 100'
	faulty "3: unknown key 'comand'" '[rule a]' '' 'comand = x'
	faulty '2: expected NAME = VALUE' '[rule a]' 'nginx'
	faulty '2: command has no value' '[rule a]' 'command ='
	faulty "2: there is no user 'no-one'" '[rule a]' 'user = no-one'
	faulty '2: .* must be a whole path' '[rule a]' 'executable = nginx'
	faulty '2: .* not the name of one unit' '[rule a]' 'unit = a.service b.service'
	faulty '3: .* given twice' '[rule a]' 'unit = a' 'unit = b'
	faulty "2: setting rate cannot be '1'" '[defaults]' 'rate = 1'
	faulty "2: unknown event 'nonsense'" '[defaults]' 'events = nonsense'
	faulty '1: detector heck needs a whole series' '[defaults]' 'detector = heck'
	faulty "2: limit targets cannot be '-1'" '[limits]' 'targets = -1'
	faulty '2: the line is longer' '[rule a]' "command = $(printf 'x%.0s' {1..300})"
	refuses 1 'cannot read absent.conf' phased --check-config --config absent.conf
	refuses 1 'zero:1: .* not text' phased --check-config --config /dev/zero
	phased --check-config --config "$SOURCE/conf/phased.conf"
}

@test "a file as people save it means what a clean one does" {
	start_own_puppet a
	printf '\xef\xbb\xbf  [ Rule ours ] ; mine\r\n\r\n\tExecutable="%s"  # here\r\n   RATE: 500\r\n#%0400d\r\nChildren = Yes' \
		"$PROGRAM" 0 >phased.conf
	start_daemon --config phased.conf
	eventually target_has "$PID" '.rule == "ours" and .settings == {"rate": "500", "children": "yes"}'

	iconv -t UTF-16 <<<'[defaults]' >phased.conf
	refuses 1 'phased.conf:1: .*UTF-16' phased --check-config --config phased.conf
	faulty '1: .* carriage return' $'# comment\r[defaults]\rrate = 1'
}

@test "at a reload, followed children go with the rule of their parent" {
	cp "$(command -v bash)" shell
	mkfifo never
	start ./shell -c 'cat never & echo $! >child; wait'
	eventually test -s child
	started+=("$(<child)")
	configure '[rule ours]' "executable = $WORK/shell" 'children = yes'
	start_daemon --config phased.conf
	eventually target_has "$(<child)" '.rule == "ours"'

	configure '[rule renamed]' "executable = $WORK/shell" 'children = yes'
	reload
	target_has "$(<child)" '.rule == "renamed" and .path == "/io/phased1/target/2"'

	configure '[rule renamed]' "executable = $WORK/another" 'children = yes'
	reload
	[[ $(phasectl --user status --json) == '{"targets":[],"refused":[]}' ]]
}

@test "a rule's target that starts afresh at a reload stays paused" {
	start_own_puppet a
	configure '[rule ours]' "executable = $PROGRAM"
	start_daemon --config phased.conf
	eventually phasectl --user pause "$PID"
	configure '[rule ours]' "executable = $PROGRAM" 'detector = chunks'
	reload
	target_has "$PID" '.rule == "ours" and .settings.detector == "chunks" and .paused'
}

@test "a rule's target stays paused through a restart, for as long as the rule is there" {
	start_own_puppet a
	configure '[rule ours]' "executable = $PROGRAM"
	start_daemon --config phased.conf
	eventually phasectl --user pause "$PID"
	stop_daemon
	start_daemon --config phased.conf
	target_has "$PID" '.rule == "ours" and .paused'

	phasectl --user resume "$PID"
	stop_daemon
	start_daemon --config phased.conf
	eventually target_has "$PID" '.rule == "ours" and (.paused | not)'

	phasectl --user pause "$PID"
	stop_daemon
	start_daemon
	[[ $(phasectl --user status --json) == '{"targets":[],"refused":[]}' ]]
}
