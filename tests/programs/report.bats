#!/usr/bin/env bats
# phasectl report, judged by what a real browser makes of its pages.
# shellcheck disable=SC2016 # jq and JavaScript have variables too

load report

@test "the phases and the transitions on the page are those of analyze, with every detector" {
	local options name=0 steps=()
	xz -dc "$CORPUS/traces/jvm-parallel.perf.txt.xz" >code
	counts 3000 '(int(i / 400) % 3 + 1) ^ 3 * 2000' >table
	for options in code 'code --set min-phase=300ms' 'code --detector chunks --set breakup=average' \
		'code --detector working-set' table 'table --detector heck' 'table --detector wavelet'; do
		# shellcheck disable=SC2086 # several words
		phasectl analyze --json $options | jq -s . >>expected.json
		# shellcheck disable=SC2086
		phasectl report $options -o $((++name)).html
		steps+=(open "$name.html" ask 'document.querySelectorAll(".more").forEach(more => more.click())'
			ask "[$(rows '#phases'), $(rows '#transitions')]")
	done
	browse "${steps[@]:1}"

	answers '[map(values), $expected] | transpose | length == 7 and all(
		.[0] as [$rows, $transitions] | .[1] as $events |
		($rows | map(if .[2] | endswith("%") then . else del(.[1]) end)) as $phases |
		($events | map(select(.event == "summary")) | max_by(.samples)) as $summary |
		($events | map(select(.event == "transition" and .pid == $summary.pid))) as $wanted |
		($wanted | length) > 3 and
		($phases | map([(.[0] | tonumber), .[1], (.[4] | tonumber)]) | sort) ==
			($summary.phases | map([.phase, .class, .visits])) and
		([($phases | sort_by(.[0] | tonumber)), $summary.phases] | transpose |
			all((.[0][2] | rtrimstr("%") | tonumber) - 100 * .[1].share | fabs < 0.06)) and
		($transitions | map(.[-7:] | [.[0], (.[1] | sub(".* as "; "") | sub(" .*"; "")), .[2], .[6]])) ==
			($wanted | map([(.from, .to | tostring), .class, (.detectors | join(", "))])) and
		([$transitions, $wanted] | transpose | all((.[0][-8] | tonumber) - .[1].onset | fabs < 0.0006)))' --slurpfile expected expected.json
}

@test "a phase that was merged later is drawn as the one that it proved to be" {
	xz -dc "$CORPUS/traces/python-gc.perf.txt.xz" | phasectl report - -o page.html
	browse page.html ask "$(text '#transitions')" ask "$(texts '#timeline [data-phase="old"]')" \
		ask '[...page.process.phases.values()].map(phase => page.process.visits
			.filter(visit => visit.phase === phase).reduce((rest, visit) => rest - visit.time, phase.time))'
	answers '(.[0] | test("announced as")) and .[1] == [] and (.[2] | all(fabs < 1e-4))'
}

@test "each chart is drawn, or a line says why the file cannot give it" {
	local state='["counters", "similarity", "wavelet"].map(id => document.querySelector(`#${id} figure`) ?
		document.querySelector(`#${id} :is(.mean, .detail)`).getBBox().width > 500 : contentOf(id).innerText)'
	counts 500 1000 | phasectl report - -o table.html
	samples 2000 job 7 | phasectl report - -o script.html
	samples 2000 job 7 | phasectl report - -o clash.html --set overlap=60
	printf 'a\nb\na\nb\n' | phasectl report - -o symbols.html
	printf 'cycles\n5\n' | phasectl report - -o row.html
	browse table.html ask "$state" open script.html ask "$state" open clash.html ask "$state" \
		open symbols.html ask "$state" ask "$(text '#timeline .note')" open row.html ask "$state"

	answers '.[0][0] == true and .[0][2] == true and (.[0][1] | test("has only counters"))'
	answers '.[1][:2] == [true, true] and (.[1][2] | test("of counters, and the file has none"))'
	answers '.[2][1] | test("no similarity graph: overlap 60")'
	answers '(.[3][0] | test("no event counts")) and (.[3][1] | test("two chunks of 50 samples"))'
	answers '.[4] | test("no times.* 1 s apart")'
	answers '.[5][2] | test("too briefly")'
}

@test "a recording is drawn, and its page is as private as it is" {
	install -m 600 "$SOURCE/tests/fuzz/seeds/version-1.phased" private
	install -m 644 private public
	umask 022
	phasectl report private -o private.html
	phasectl report public -o public.html
	[[ $(stat -c %a private.html) == 600 && $(stat -c %a public.html) == 644 ]]
	browse private.html ask "$(text '#about')" ask "$(text '#facts')"
	answers '(.[0] | test("Read as native")) and (.[1] | test("^[0-9]+ samples? in"))'
}

@test "each phase is named by its most distinctive functions" {
	samples 2000 job 7 | phasectl report - -o page.html
	browse page.html ask "$(texts '#phases .below')" ask "$(texts '#timeline .title')"
	answers '(.[0] | sort) == ["100% job_0", "100% job_1"] and (.[1] | sort) == ["idle", "job_0", "job_1"]'
}

@test "a group's phases are named by their programs, and one thread never has a load above 1" {
	{ samples 500 cc1 7 && samples 1000 '<b>ld' 8 | tail -n 500; } | sed -E 's/ ([0-9.]+:) 1000000 / [000] \1 1500000 /' |
		phasectl report --set group=yes - -o page.html
	browse page.html ask "$(texts '#phases .program')" ask "$(texts '#timeline .title')" \
		ask 'Math.max(...page.curves.load[0].high)'
	answers '(.[0] | sort) == ["100% <b>ld", "100% cc1"] and (.[1][:2] | sort | map(.[:3])) == ["<b>", "cc1"] and .[2] == 1'
}

@test "the similarity graph has the values of analyze --series" {
	printf '%s\n' a a b a b b b c c b c b d d d d e e >profile
	phasectl analyze --json --series --set chunk-size=3 profile | jq 'select(.event == "point").value' >expected.json
	phasectl report profile --set chunk-size=3 -o page.html
	browse page.html ask '[...page.curves.similarity.mean]' point '#similarity figure > svg' 0.99 0.5 \
		ask "$(text '#similarity output')"
	answers '([.[0], $expected] | transpose | length == 5 and all(.[0] - .[1] | fabs < 1e-4)) and
		.[1] == "0.333"' --slurpfile expected expected.json
}

@test "the wavelet details show a step at its height, and why a spike is no edge" {
	counts 400 'i == 100 ? 60000 : i > 200 ? 19000 : 9000' >table
	phasectl report table -o page.html
	phasectl report table --detector heck -o heck.html
	browse page.html ask "$(text '#wavelet figcaption')" \
		point '#wavelet .edge' 0.5 0.5 ask "$(text '#tip')" \
		point '#wavelet .refused' 0.5 0.5 ask "$(text '#tip')" \
		click '#scales button:last-child' ask "$(text '#wavelet figcaption')" \
		open heck.html ask 'page.curves.details.channels[0].threshold' ask "$(texts '#wavelet .threshold')"

	answers '.[0] | test("Step in the logarithm of cache-misses per instruction, scale 2, threshold ±0.4 .×1.5")'
	# log((19 + 1) / (9 + 1)), with the floor of one miss in 1,000 instructions
	answers '.[1] | test("^0.200.*A peak of 0.693 .×2. passed every test"; "p")'
	answers '.[2] | test("is no edge: no level holds")'
	answers '.[3] | test("scale 5")'
	answers ".[4] == $(phasectl analyze --json --series --detector heck table |
		jq 'select(.series == "threshold").value') and (.[5] | length) == 2"
}

@test "each peak past the threshold has its verdict, at every scale" {
	local scale steps=()
	counts 2400 '(int(i / 200) % 2 + 1) * 9000' | phasectl report - -o page.html
	for scale in 2 3 4 5; do
		steps+=(click "[data-key=\"scale $scale\"]" ask 'byId("peaks").querySelector(".more").click()'
			ask "[$(rows '#peaks'), $(texts '#wavelet circle').length]" ask 'tableStates.clear()')
	done
	browse page.html "${steps[@]}"
	answers 'map(values) | length == 4 and all(.[1] == 11 and (.[0] | length) == 11) and
		(.[0][0] | all(.[3] == "It passed every test")) and
		(.[3][0] | all(.[3] | test("a change that was already reported")))'
}

@test "a peak fails the test of noise exactly when it is under the threshold shown" {
	counts 6000 '(1 + int(i / 150) % 2) * 20000 * (1 + i * i % 17 / 17 * int(i / 1000) / 5)' |
		phasectl report - -o page.html
	browse page.html ask 'page.curves.details.peaks.filter(peak => peak.noise !== null)
		.map(peak => [PEAK_FAILURES[peak.status] === "it does not clear the noise", peak.counted < peak.noise])'
	answers '.[0] | unique == [[false, false], [true, true]]'
}

@test "a million rows make a small page that hides neither a short phase nor a spike" {
	counts 1000000 'i == 250000 ? 777000 : (i > 600000 && i <= 600012) ? 1 : 5000 + int(i / 40) % 2 * 20000' |
		command time -f %M -o memory phasectl report - -o page.html
	(($(stat -c %s page.html) < 2000000))
	[[ $(ldd "$BUILD/phasectl") == *libasan* ]] || (($(<memory) < 60000))

	browse page.html ask "$(text '#facts')" ask "$(texts 'text.spike')" \
		point '#timeline [data-phase="3"] .bars' 0.5 0.5 ask "$(text '#tip')" \
		ask 'page.process.visits.reduce((sum, visit) => sum + visit.count, 0)' \
		ask 'page.process.links.reduce((sum, link) => sum + link.count, 0)' ask "$(text '#timeline .note')"
	answers '.[0] | test("1,000,000 rows .* 3 phases · 25,00. transitions")'
	answers '.[1] == ["777"] and (.[2] | test("12 ms from 600.000 s")) and (.[5] | test("pooled"))'
	answers '(.[0] | capture("(?<n>[0-9,]+) transitions").n | sub(","; "") | tonumber) as $n |
		.[3] == $n + 1 and .[4] == $n'
}

@test "a process with ever new phases keeps its whole timeline" {
	awk 'BEGIN { for (i = 0; i < 60000; i++) print "f" int(i / 4) }' |
		phasectl report - --detector chunks --set chunk-size=2 -o page.html
	browse page.html ask "$(text '#facts')" ask 'page.process.visits.reduce((sum, visit) => sum + visit.time, 0)' \
		ask "$(texts '#timeline [data-phase="old"] text')"
	answers '(.[0] | test("over 127 phases · 15,000 transitions")) and (.[1] | round) == 60000 and .[2] == ["old"]'
}

@test "thousands of processes fit, the busiest first, and each can be found" {
	samples 62000 job 'i < 2000 ? 9000 : int(i / 20)' | phasectl report - -o page.html
	(($(stat -c %s page.html) < 2000000))
	browse page.html ask "$(text '#process-members .note')" ask "$(text '#process')" \
		ask 'Object.assign(byId("filter"), { value: "3071" }).dispatchEvent(new Event("input"))' \
		click '#processes tbody tr' ask "$(text '#process')" ask "$(text '#counters .note')"
	answers '(.[0] | test("5 of 3,001")) and .[1] == "job[9000]" and .[3] == "job[3071]" and
		(.[4] | test("Only the 24 busiest"))'
}

@test "processes are summed by name, and one that is too short for phases is not idle" {
	{ samples 300 sh 7 && samples 900 sum '1000 + int(i / 4)' | tail -n 600; } | phasectl report - -o page.html
	browse page.html ask "$(rows '#process-names')" click '#process-names tbody tr' \
		ask "$(text main)" ask "$(texts '#processes tbody tr[aria-current=true] .idle')" \
		ask "$(text '#process-members .note')"
	answers '.[0] | map(.[:5]) == [["sum", "150", "66.7%", "600", "too short"], ["sh", "PID 7", "33.3%", "300", "1"]]'
	answers '(.[1] | test("too short for phases") and (test("idle") | not)) and .[2] == [] and (.[3] | test("5 of 150"))'
}

@test "a name's sum counts the processes for which the page has no room" {
	awk 'BEGIN {
		for (i = 0; i < 1600000; i++)
			printf "job %d/%d %.3f: 1000000 cpu-clock: %x\n", pid = 1000 + i / 400, pid, 1 + i / 1000,
				4194304 + 65536 * (int(i / 80) % 5)
	}' | phasectl report - -o page.html
	browse page.html ask "$(rows '#process-names')" ask "$(text '#processes')"
	answers '.[0][0][:4] == ["job", "4,000", "100.0%", "1,600,000"] and (.[1] | test("no room for"))'
}

@test "a drag, the keys and the address move every chart's axis together" {
	local axes='[...document.querySelectorAll("figure")].map(figure =>
		[...figure.querySelectorAll(".tick")].map(tick => tick.textContent).join()).filter(Boolean)'
	counts 10000 '1000 + int(i / 1000) % 2 * 9000' | phasectl report - -o page.html
	browse page.html ask "$axes" drag '#counters figure > svg' 0.5 0.6 ask "$axes" ask location.hash \
		ask "$(rows '#transitions')" key 0 ask "$axes" open 'page.html#from=2&to=3' ask "$axes"
	answers '[.[0, 1, 4, 5]] | all(length == 4 and (unique | length) == 1)'
	answers '(.[0][0] | test("^0 s,1 s,.*,10 s$")) and (.[1][0] | test("^4.8 s,.*,5.8 s$")) and .[4] == .[0]'
	answers '(.[2] | test("from=4.7.*to=5.8")) and (.[3] | map(.[0])) == ["6"]'
	answers '.[5][0] | test("^2.0 s,.*,3.0 s$")'
}

@test "the page fits a narrow window, follows a dark scheme and prints" {
	local paper='getComputedStyle(document.body).backgroundColor'
	samples 4000 job '7 + i % 2' | phasectl report - -o page.html
	browse page.html size 340 700 ask document.documentElement.scrollWidth ask page.view.width \
		ask "$paper" dark ask "$paper" pdf page.pdf
	answers '.[0] == 340 and .[1] == 320 and .[2] == "rgb(255, 255, 255)" and .[3] == "rgb(20, 23, 27)"'
	[[ $(head -c 4 page.pdf) == %PDF ]]
}

@test "names from the trace stay text" {
	local tag='</script/><img src=x onerror=alert(1)><!--' file=$'<svg onload=alert(1)>"&amp;\xff\e[2J.csv'
	local elements='document.querySelectorAll("img, b > *, script, [onload], [onerror]").length'
	counts 300 'i > 150 ? 90000 : 1000' | sed "1s|cache-misses|$tag|; 1s|\$|,<b>$tag|; 2,\$s|\$|,text|" >"$file"
	phasectl report "$file" -o table.html
	samples 4000 '</script><img>' '7 + i % 2' | phasectl report - -o script.html
	browse table.html point '#counters figure:nth-child(2) > svg' 0.5 0.5 ask "$elements" ask document.title \
		ask "$(texts '#about, #phases thead, #counters .content, #wavelet .content, #tip')" \
		open script.html point '#timeline figure > svg' 0.5 0.5 ask "$elements" \
		ask "$(texts '#process, #process-names tbody, #phases tbody, #timeline .content, #tip')"

	answers '.[0] == 2 and .[3] == 2 and .[1] == "Phases in <svg onload=alert(1)>\"&amp;\\xff\\x1b[2J.csv"'
	answers '.[2] | length == 5 and all(contains($tag))' --arg tag "$tag"
	answers '.[4] | length == 5 and all(contains("</script><img>"))'
}

@test "the page's policy stops a script or a picture that is slipped into it" {
	local slipped
	counts 10 1 | phasectl report - -o page.html
	for slipped in '<script>document.title = 1</script>' '<img src="page.html">'; do
		sed "s|<header>|&$slipped|" page.html >changed.html
		run -1 browse changed.html ask 1
		[[ $output == *"Content Security Policy"* ]]
	done
}

@test "the importer's warnings are on the page" {
	printf 'time,cycles\n1,9000\n2,9000\n3,90' | phasectl report - -o page.html
	browse page.html ask "$(text '#warnings')"
	answers '.[0] | test("line 4 has no line end")'
}

@test "nothing is lost to a failure, and no empty page is left" {
	counts 10 1 >table
	echo old >old.html
	echo 'some words, and no trace' >prose
	refuses 2 'add --output' phasectl report table
	refuses 1 'old.html exists' phasectl report table -o old.html
	refuses 1 'prose: ' phasectl report prose -o old.html --force
	refuses 1 'is the file to be read' phasectl report table -o ./table --force
	refuses 1 'prose: ' phasectl report prose -o new.html
	refuses 1 'needs code addresses' phasectl report table -o new.html --detector chunks
	refuses 1 'cannot write /dev/full: No space' phasectl report table -o /dev/full
	[[ $(<old.html) == old && ! -e new.html && $(wc -l <table) == 11 ]]

	phasectl report table -o old.html --force
	phasectl report table -o - | cmp - old.html
}
