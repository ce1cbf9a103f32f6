#!/usr/bin/env bats

load live

sorted() {
	tr -s ' =' '\n' <<<"$*" | sed '/^$/d' | sort -u | paste -sd ' '
}

# offers [LINE WORDS]...: after each line, both shells offer just these words.
offers() {
	local typed=() expected=() offered shell i
	while (($#)); do
		typed+=("$1") expected+=("$2")
		shift 2
	done
	for shell in bash zsh; do
		mapfile -t offered < <("$BATS_TEST_DIRNAME/press-tab" "$shell" "${typed[@]}")
		((${#offered[@]} == ${#typed[@]}))
		for i in "${!typed[@]}"; do
			echo "$shell, after '${typed[i]}': ${offered[i]}"
			[[ $(sorted "${offered[i]}") == "$(sorted "${expected[i]}")" ]]
		done
	done
}

verbs() {
	phasectl --help | awk '/^Verbs:/ { on = 1; next } !NF { on = 0 } on { print $1 }'
}

options_of() {
	"$@" --help | awk '$1 ~ /^--/ { print $1 } $1 ~ /^-.,$/ { print $2 }'
}

@test "every verb and every option in --help is offered" {
	cases=('phasectl ' "$(verbs)" 'phasectl --user at' attach)
	cases+=('phasectl --' "$(options_of phasectl)" 'phased --' "$(options_of phased)")
	verbs=$(verbs | grep .)
	for verb in $verbs; do
		cases+=("phasectl $verb --" "$(options_of phasectl "$verb")")
	done
	((${#cases[@]} > 20))
	offers "${cases[@]}"
}

@test "every setting and every choice is offered" {
	phasectl settings --json >all.json
	cases=('phasectl run --set ' "$(jq -r '.settings[].name' all.json)")
	jq -r '.settings[] | select(.choices) | [.name] + .choices | join(" ")' all.json | grep . >rows
	while read -r name choices; do
		cases+=("phasectl analyze --set $name=" "$choices")
	done <rows
	offers "${cases[@]}" \
		'phasectl run --set rate=1 --set children=' 'yes no' \
		'phasectl run --set=backend=s' software \
		'phasectl run --set rate=' '' \
		'phasectl run --detector wa' wavelet \
		'phasectl score --compare wa' wavelet 'phasectl score --compare all --compare na' nagpurkar \
		'phasectl score --compare chunks,breakup=av' average \
		'phasectl analyze --correlate factor=2,model=un' unweighted
}

@test "files, and the command to run, are offered" {
	mkdir bin
	touch only-file
	install /dev/null bin/only-command
	PATH=$WORK/bin:$PATH offers 'phasectl analyze only' only-file 'phased --config only' only-file \
		'phasectl record -o only' only-file 'phasectl run --set rate=5 -- only-c' only-command \
		'phasectl run only-c' only-command 'phasectl watch 1 --exec only-c' only-command \
		'phasectl watch --exec cat only' only-file
}

@test "the files of diff and the formats of export are offered" {
	touch only-file
	offers 'phasectl diff only-file only' only-file 'phasectl export --format ' 'perfetto pprof folded'
}

@test "the classes are offered" {
	offers 'phasectl wait --class ' 'compute memory kernel blocked idle unknown'
}

@test "attach is offered any process, and detach only the targets" {
	start_daemon
	start sleep 600
	phasectl --user attach "$PID"
	offers 'phasectl --user detach ' "$PID" 'phasectl detach ' ''
	"$BATS_TEST_DIRNAME/press-tab" bash 'phasectl attach ' | grep -w "$DAEMON"
	# zsh lists the processes of its own terminal.
	"$BATS_TEST_DIRNAME/press-tab" zsh 'phasectl attach ' | grep -E '[0-9]'
}

@test "the rules and the functions are those of the daemon's targets" {
	cp "$(command -v puppet)" ruled
	printf '[rule ours]\nexecutable = %s\n' "$WORK/ruled" >phased.conf
	start_daemon --config phased.conf
	PUPPET=$WORK/ruled start_puppet one
	tell one divide
	phasectl --user wait --function divide --timeout 30s
	tell one sleep
	offers 'phasectl --user watch --rule ' ours 'phasectl --user wait --function div' divide
}

@test "the units are those of the manager that --user chooses" {
	mkdir bin
	install /dev/stdin bin/systemctl <<-'END'
		#!/bin/sh
		[ "$1" = --user ] && echo 'own.service loaded active' || echo 'db@1.service loaded active'
	END
	PATH=$WORK/bin:$PATH offers 'phasectl attach --unit ' db@1.service \
		'phasectl --user attach --unit ' own.service
}
