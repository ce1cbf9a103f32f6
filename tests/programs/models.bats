#!/usr/bin/env bats
# Models trained on recordings of the puppet, and used on other runs of it.

load live

cpu_ticks() {
	awk '{ print $14 + $15 }' "/proc/$1/stat"
}

has_worked() {
	(($(cpu_ticks "$1") >= $2))
}

# perform NAME PID JOB...: each for a quarter of a second of CPU time.
perform() {
	local job
	for job in "${@:3}"; do
		tell "$1" "$job"
		eventually has_worked "$2" $(($(cpu_ticks "$2") + 25))
	done
}

# play NAME JOBS COMMAND...: the puppet does the jobs under the command, and exits. Sets status.
play() {
	local name=$1 jobs sampler
	read -ra jobs <<<"$2"
	# shellcheck disable=SC2016 # for the wrapper
	start_puppet "$name" "${@:3}" sh -c 'echo $$ >"$0"; exec "$@"' "$WORK/$name.pid"
	sampler=$PID
	perform "$name" "$(<"$WORK/$name.pid")" "${jobs[@]}"
	echo exit 0 >"$WORK/$name.orders"
	status=0
	wait "$sampler" || status=$?
}

# ids FILE: the phases of work in its transitions, but for the first moments of a process.
ids() {
	jq -rs '[.[] | select(.event == "transition" and .to > 0) | if .novel then "novel" else .to end]
		| reduce .[] as $id ([]; if last == $id then . else . + [$id] end)
		| if first == "novel" and length > 1 then .[1:] else . end | join(" ")' "$1"
}

ids_are() {
	ids "$1"
	[[ $(ids "$1") == "$2" ]]
}

# rebuild FILE COPY: the same code under another build id.
rebuild() {
	python3 - "$1" "$2" <<-'END'
		import shutil, sys
		data = bytearray(open(sys.argv[1], "rb").read())
		data[data.index(b"\x14\0\0\0\x03\0\0\0GNU\0") + 16] ^= 0xFF
		shutil.copy(sys.argv[1], sys.argv[2])
		open(sys.argv[2], "wb").write(data)
	END
}

setup_file() {
	export FIXTURES=$BATS_FILE_TMPDIR MODEL=$BATS_FILE_TMPDIR/puppet.model
	WORK=$FIXTURES
	play a 'add divide add' phasectl record -o "$FIXTURES/a.phased" -- 2>/dev/null
	play b 'divide add divide' phasectl record -o "$FIXTURES/b.phased" -- 2>/dev/null
	phasectl train --json -o "$MODEL" "$FIXTURES"/[ab].phased >"$FIXTURES/trained.json"
	phasectl train -o "$FIXTURES/mixture.model" --mixture --clusters 2 "$FIXTURES"/[ab].phased
	mkdir "$FIXTURES/other"
	rebuild "$BUILD/tests/bin/puppet" "$FIXTURES/other/puppet"
}

@test "training finds the jobs, and cross-validates on each trace" {
	holds "$FIXTURES/trained.json" '.[0] | .program == "puppet" and (.phases | length == 2) and
		all(.phases[]; .traces == 2 and .code[0].file == "puppet") and
		(.validation | length == 2 and all(.same_id_share > 0.9))'
}

@test "training names its phases by function, and shows SWF only on request" {
	holds "$FIXTURES/trained.json" '.[0].phases | map(.functions[0].name) | sort == ["add", "divide"]'
	phasectl train -o brief.model "$FIXTURES"/[ab].phased >brief
	grep -E '^ +[12]  divide ' brief
	run -1 grep SWF brief
	phasectl train --verbose -o verbose.model "$FIXTURES"/[ab].phased | grep 'SWF  *SAME ID'
}

@test "the same traces and seed give the same model, also through a pipe" {
	phasectl train -o again.model "$FIXTURES/a.phased" - <"$FIXTURES/b.phased"
	cmp again.model "$MODEL"
	phasectl train -o mixture.model --mixture --clusters 2 "$FIXTURES"/[ab].phased
	cmp mixture.model "$FIXTURES/mixture.model"
}

@test "ids hold in another run behind a wrapper, new work is novel, and the recording replays" {
	play p 'divide kernel add divide' phasectl record --json --model "$MODEL" -o p.phased -- 2>live.json
	((status == 0))
	ids_are live.json '2 novel 1 2'
	holds live.json 'map(select(.event == "transition" and .to > 0)) | all(.novel == (.to > 2))'

	phasectl analyze --json --model "$MODEL" p.phased >replay.json
	same <(grep '"transition"' live.json) <(grep '"transition"' replay.json)
	phasectl analyze --json p.phased >plain.json
	holds plain.json 'all(has("novel") | not)'
}

@test "a mixture gives each job one id in both runs" {
	phasectl analyze --json --model "$FIXTURES/mixture.model" "$FIXTURES/a.phased" >a.json
	phasectl analyze --json --model "$FIXTURES/mixture.model" "$FIXTURES/b.phased" >b.json
	local main='.[] | select(.event == "summary") | .phases | map(select(.phase > 0)) | max_by(.share).phase'
	[[ $(jq -s "[$main] | sort | join(\" \")" a.json b.json) == '"1 2"' ]]
}

@test "a program that has moved and has another name is still the model's" {
	cp "$BUILD/tests/bin/puppet" marionette
	PUPPET=./marionette play p 'divide add' phasectl run --json --model "$MODEL" -o p.json --
	ids_are p.json '2 1'
}

@test "another build is refused by name, and its run and its recording go on" {
	PUPPET=$FIXTURES/other/puppet play p add phasectl record --model "$MODEL" -o p.phased -- 2>p.log
	((status == 1))
	[[ $(grep -c '^phasectl: the model is for another build of puppet (build id' p.log) == 1 ]]
	phasectl analyze p.phased | grep 'phase 1.*; new'

	refuses 1 'p.phased: .*another build of puppet' phasectl analyze --model "$MODEL" p.phased
	refuses 1 'two builds of puppet' phasectl train -o m "$FIXTURES/a.phased" p.phased
	[[ ! -e m ]]
}

@test "a model is refused for a trace without its program, or without mappings" {
	run -1 phasectl record --model "$MODEL" -o p.phased -- awk 'BEGIN { while (i++ < 1e6); }'
	[[ $output == *'the model is for puppet, which no process'* ]]
	refuses 1 'the model is for puppet' phasectl analyze --model "$MODEL" p.phased
	refuses 1 'p.phased never runs puppet' phasectl train -o m "$FIXTURES"/[ab].phased p.phased

	xz -dc "$CORPUS/4khz/steady-node.perf.txt.xz" >bare.txt
	refuses 1 'show-mmap-events' phasectl analyze --model "$MODEL" bare.txt
	refuses 1 'bare.txt: .*show-mmap-events' phasectl train -o m bare.txt
	refuses 1 'needs samples of code' phasectl analyze --model "$MODEL" "$SOURCE/tests/fuzz/seeds/table.csv"
}

@test "a damaged, newer or foreign file is refused before anything is started" {
	head -c -1 "$MODEL" >short
	{ head -c 40 "$MODEL"; printf '\377'; tail -c +42 "$MODEL"; } >flipped
	{ head -c 8 "$MODEL"; printf '\2'; tail -c +10 "$MODEL"; } >newer
	refuses 1 'short: .*cut short' phasectl run --model short -- touch ran
	refuses 1 'flipped: .*checksum' phasectl run --model flipped -- touch ran
	refuses 1 'newer: .*version 2' phasectl record --model newer -o ran -- touch ran
	refuses 1 'not a model' phasectl run --model /dev/zero -- touch ran
	refuses 1 'absent: cannot open' phasectl run --model absent -- touch ran
	refuses 2 'only one' phasectl run --model "$MODEL" --detector chunks -- touch ran
	[[ ! -e ran ]]
}

@test "a model is replaced only with --force, and only by a whole one" {
	cp "$MODEL" kept
	refuses 1 'kept exists' phasectl train -o kept "$FIXTURES/a.phased"
	refuses 1 'cannot open absent' phasectl train --force -o kept absent
	cmp kept "$MODEL"
	ln kept being-read
	phasectl train --force -o kept --mixture --clusters 2 "$FIXTURES"/[ab].phased
	cmp kept "$FIXTURES/mixture.model"
	cmp being-read "$MODEL"
	refuses 2 'need --mixture' phasectl train -o m --clusters 3 "$FIXTURES/a.phased"
	refuses 2 'from 1 to 32' phasectl train -o m --mixture --features 33 "$FIXTURES/a.phased"
	refuses 2 'usage' phasectl train "$FIXTURES/a.phased"
}

@test "a target keeps its model and its ids through a restart, without the file" {
	start_daemon
	start_puppet p
	cp "$MODEL" passing.model
	phasectl --user attach --model passing.model "$PID"
	rm passing.model
	tell p divide
	eventually target_has "$PID" ".phase == 2 and .model == $(jq .model "$FIXTURES/trained.json")"

	phasectl --user attach --model "$MODEL" "$PID"
	refuses 1 'with another model' phasectl --user attach --model "$FIXTURES/mixture.model" "$PID"

	kill_daemon
	start_daemon
	eventually target_has "$PID" '.phase == 2 and .details.novel == false'
	phasectl --user detach "$PID"
	[[ -z $(find "$RUNTIME_DIRECTORY" -type f) ]]
}

@test "attach refuses another build, even one that is deleted, and another program" {
	start_daemon
	cp "$FIXTURES/other/puppet" puppet
	PUPPET=./puppet start_puppet p
	refuses 1 'another build of puppet \(build id' phasectl --user attach --model "$MODEL" "$PID"
	rm puppet
	refuses 1 'another build of puppet \(build id' phasectl --user attach --model "$MODEL" "$PID"

	start sleep 1000
	refuses 1 "for puppet, which PID $PID is not running" phasectl --user attach --model "$MODEL" "$PID"
	phasectl --user attach --children --model "$MODEL" "$PID"
}

@test "a followed child has its parent's model" {
	local child
	start_daemon
	start_puppet p
	phasectl --user attach --children --model "$MODEL" "$PID"
	tell p divide
	tell p fork
	child=$REPLY
	eventually target_has "$child" '.phase == 2'
}

@test "the bus takes a model only in a sealed memfd of limited size" {
	start_daemon
	start_puppet p
	hand() { /usr/bin/python3 "$SOURCE/tests/programs/hand-model.py" "$PID" "$@"; }
	head -c 1M /dev/zero | cat "$MODEL" - >large

	refuses 1 'InvalidArgs.*F_SEAL_WRITE' hand open "$MODEL"
	refuses 1 'InvalidArgs.*F_SEAL_WRITE' hand unsealed "$MODEL"
	refuses 1 'InvalidArgs.*of type h' hand path "$MODEL"
	refuses 1 'InvalidArgs.*at most 1048576 bytes' hand sealed large
	refuses 1 'InvalidArgs.*not a model' hand sealed "$FIXTURES/a.phased"
	hand sealed "$MODEL"
	target_has "$PID" '.model != ""'
}

@test "a rule names a model, and a reload that changes it starts the target afresh" {
	local first
	cp "$BUILD/tests/bin/puppet" "$MODEL" .
	printf '[rule p]\nexecutable = %s\nmodel-file = %s\n' "$WORK/puppet" "$WORK/puppet.model" >conf
	start_daemon --config conf
	PUPPET=$WORK/puppet start_puppet p
	tell p divide
	eventually target_has "$PID" '.phase == 2 and .rule == "p"'
	first=$(phasectl --user status --json "$PID" | jq -c '.targets[0]')

	cp "$FIXTURES/mixture.model" puppet.model
	kill -HUP "$DAEMON"
	eventually target_has "$PID" "$first as \$first | .path != \$first.path and .model != \$first.model"

	printf '[rule p]\ncommand = p\nmodel-file = puppet.model\n' >bad
	refuses 1 'bad:3: .*absolute path' phased --user --check-config --config bad
	printf '[defaults]\nmodel-file = %s\n' "$MODEL" >bad
	refuses 1 'bad:2: .*in its rule' phased --user --check-config --config bad
}

@test "a recording of a running process has its build ids before its samples" {
	local puppet
	start_puppet p
	puppet=$PID
	tell p divide
	start phasectl record --json --model "$MODEL" -o p.phased --pid "$puppet" 2>live.json
	eventually ids_are live.json 2
	kill -INT "$PID"
	wait "$PID"
	transcribe <p.phased >p.txt
	sed '/^sample/q' p.txt | grep "$(readelf -n "$BUILD/tests/bin/puppet" | awk '/Build ID/ { print $3 }')"
}

@test "a model of version 1 opens, and mutations of it are refused or work" {
	phasectl analyze --json --model "$SOURCE/tests/fuzz/models/version-1.model" \
		"$SOURCE/tests/fuzz/models/version-1.phased" >profiles.json
	ids_are profiles.json '3 4 2'
	mutate-models 3000 "$SOURCE"/tests/fuzz/models/*.model
}

@test "a group behind a wrapper that stays trains a model of the program that did the work" {
	local wrapper=(sh -c '"$@"; exit' sh)
	play a 'add divide' phasectl record -o a.phased -- "${wrapper[@]}" 2>/dev/null
	phasectl train --json -o group.model a.phased >trained.json
	holds trained.json '.[0].program == "puppet"'

	play p 'divide add' phasectl run --json --model group.model -o p.json -- "${wrapper[@]}"
	((status == 0))
	holds p.json 'map(select(.event == "transition" and .to > 0 and (.novel | not)).to) |
		unique == [1, 2]'
}

@test "a rule's model serves a group whose program a wrapper starts" {
	cp "$(command -v sh)" wrapper
	printf '%s\n' '[rule ours]' "executable = $WORK/wrapper" 'group = yes' "model-file = $MODEL" \
		>phased.conf
	start_daemon --config phased.conf
	start_puppet p ./wrapper -c '"$@"; exit' wrapper
	tell p divide
	eventually target_has "$PID" '.phase == 2 and (.pids | length) == 2'
	echo exit 0 >p.orders
}
