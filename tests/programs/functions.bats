#!/usr/bin/env bats
# `watch` and `wait` with --function, and hooks that outlast the daemon and the service.
# shellcheck disable=SC2016 # a hook's own shell expands its variables

load access
load subscriber

NOTE=(--exec sh -c 'echo "$PHASED_PID $PHASED_FUNCTION" >>"$0"')

# start_service NAME: the program ./ruled, once the rule has taken it. Sets PID.
start_service() {
	PUPPET=$WORK/ruled start_puppet "$1"
	eventually target_has "$PID" '.rule == "ruled"'
}

write_rule() {
	cp "$(command -v puppet)" ruled
	printf '[rule ruled]\nexecutable = %s\n' "$WORK/ruled" >phased.conf
}

@test "a glob chooses a phase from its first visit, and no other work" {
	attach_puppet
	start_watching chosen --function 'div*'
	start_watching absent --function no_such_function
	start_watching either --any --function divide --class idle
	tell one add
	phasectl --user wait --function add --timeout 30s "$ONE" >/dev/null
	refuses 124 'did not hold' phasectl --user wait --function divide --timeout 0 "$ONE"
	tell one divide
	eventually holds chosen 'any(.function == "divide" and .first)'
	phasectl --user wait --json --function divide --timeout 30s "$ONE" >found
	holds found '.[0].function == "divide"'
	tell one sleep
	eventually holds either 'any(.to == 0) and any(.function == "divide")'
	phasectl --user detach "$ONE"

	eventually holds absent 'map(.event) - ["class", "merge"] == ["target", "end"]'
	eventually holds chosen 'last.event == "end"'
	holds chosen 'map(select(.event == "transition")) | all(.function == "divide") and
		(map(.sequence) | . == unique)'
}

@test "a hook started before the daemon and the service outlasts both, and a new build" {
	write_rule
	start_session_bus
	start phasectl --user watch --rule ruled --function divide "${NOTE[@]}" runs 2>hook.log
	local hook=$PID
	start phasectl --user watch --json --name ruled >events 2>plain.log
	eventually grep 'waiting for it' hook.log
	eventually grep 'waiting for it' plain.log

	start_daemon --config phased.conf
	start_service one
	tell one divide
	eventually grep -x "$PID divide" runs
	tell one exit 0
	kill_daemon

	rm ruled
	cc -D_GNU_SOURCE -O1 -pthread -o ruled "$BATS_TEST_DIRNAME/puppet.c"
	start_daemon --config phased.conf
	start_service two
	tell two divide
	eventually grep -x "$PID divide" runs
	eventually holds events "any(.pid == $PID and .event == \"transition\")"
	kill -0 "$hook"
}

@test "--rule and --unit leave out the other targets" {
	write_rule
	start_daemon --config phased.conf
	start_service one
	local ruled=$PID
	start_puppet two
	phasectl --user attach "$PID"
	tell two add
	eventually target_has "$PID" '.phase != 0'
	refuses 124 'did not hold' phasectl --user wait --rule '*' --function add --timeout 0
	refuses 124 'did not hold' phasectl --user wait --unit absent --function add --timeout 0
	phasectl --user wait --json --rule 'rul*' --class idle --timeout 30s >found
	holds found ".[0].pid == $ruled"
}

@test "a function that is named only later in the visit still matches, once" {
	echo 'void job(void) { for (volatile int i = 0; i < 99999; i++); }' >job.c
	cc -shared -fPIC -O1 -Wl,--build-id -o job.so job.c
	start_daemon
	start_puppet one
	ONE=$PID
	tell one load "$WORK/job.so"
	tell one sleep
	cp job.so copy.so
	rm job.so
	phasectl --user attach "$ONE"
	start_watching events --any --function job --from 0
	start_watching late --function job
	tell one library
	eventually holds events 'any(.from == 0 and .function == null)'
	# The kernel now calls the file by this name.
	mv copy.so 'job.so (deleted)'
	eventually holds late 'any(.function == "job")'
	phasectl --user detach "$ONE"
	eventually holds events 'last.event == "end"'
	holds events 'map(select(.event == "transition").sequence) | . == unique'
}

@test "an empty glob and a bad unit are refused" {
	refuses 2 'needs a name or a glob' phasectl watch --function ''
	refuses 2 'not the name of one unit' phasectl wait --unit a/b
}
