#!/usr/bin/env bats
# What a pointer and a keyboard can do with the page of phasectl report.

load report

FOCUS=document.activeElement.dataset.key

# Visits of 0.5 s to parse, compact, parse, write, parse and compact, with their call chains.
setup_file() {
	awk 'BEGIN {
		split("parse compact parse write parse compact", jobs)
		base["parse"] = 1; base["compact"] = 2; base["write"] = 3
		for (i = 0; i < 3000; i++) {
			job = jobs[int(i / 500) + 1]
			code = 4194304 + 65536 * base[job]
			printf "store 7/7 %.6f: 1000000 cpu-clock:\n", 100 + i / 1000
			printf "\t%x %s_%s+0x10 (/opt/store)\n", code + (i % 4 ? 0 : 512), job, i % 4 ? "<b>most" : "rest"
			printf "\t%x %s+0x10 (/opt/store)\n\t400010 main+0x10 (/opt/store)\n\n", code + 1024, job
		}
	}' | phasectl report - -o "$BATS_FILE_TMPDIR/page.html"
	export PAGE=$BATS_FILE_TMPDIR/page.html
}

# in_sight SELECTOR: JavaScript for whether all of it is in the window, and nothing covers its middle.
in_sight() {
	echo "(node => (({ x, y, width, height }) => y >= 0 && y + height <= innerHeight &&
		node.contains(document.elementFromPoint(x + width / 2, y + height / 2)))(node.getBoundingClientRect()))
		(document.querySelector('$1'))"
}

@test "a phase can be chosen in any chart or table, and the choice is in sight at once" {
	local place steps=() state
	state="[$(text '#chosen .chip'), $(in_sight '#choice'), $(in_sight '#bar'),
		[...document.querySelectorAll('#timeline .bars')].filter(bar => getComputedStyle(bar).opacity === '1')
			.map(bar => bar.parentNode.dataset.phase).join()]"
	for place in '[data-key="phase-table 2"]' '[data-key="to 2"]' '[data-key="transition-table 2"]'; do
		steps+=(click "$place" ask "$state" key Escape key 0)
	done
	for place in '#bar figure > svg' '#timeline [data-phase="2"] .grid' '#counters figure > svg'; do
		steps+=(drag "$place" 0.28 0.28 ask "$state" key Escape)
	done
	browse "$PAGE" "${steps[@]}" ask 'byId("choice").hidden' open "$PAGE#phase=2" size 360 640 ask "$state"
	answers 'length == 8 and .[6] and (del(.[6]) | all(. == ["2", true, true, "2"]))'
}

@test "the chosen phase has its visits and what follows it, and those lead on" {
	browse "$PAGE#phase=1" ask "$(rows '#visits')" ask "$(rows '#choice-next')" \
		click '#visits tbody tr:nth-child(2)' ask '[page.view.from, page.view.to]' \
		click '#choice-next tbody tr' ask "$(text '#chosen .chip')" ask location.hash
	answers '.[0] | map(.[0][:3]) == ["0.0", "1.0", "2.0"]'
	answers '.[1] | map([.[0][:7], .[1], .[2]]) == [["2 compa", "2", "66.7%"], ["3 write", "1", "33.3%"]]'
	answers '(.[2] | map(. * 4 | round)) == [3, 7] and .[3] == "2" and (.[4] | test("phase=2"))'
}

@test "a flame graph has each function under its caller, as wide as its share" {
	local frames='[...document.querySelectorAll(".frame")].map(frame =>
		[frame.textContent, frame.offsetTop / frame.offsetHeight, parseFloat(frame.style.width)])'
	browse "$PAGE#phase=2" ask "$frames" click '[data-key="frame 3"]' ask "$frames" \
		key ArrowUp ask "$(text '.readout')"
	answers '.[0] | map(.[:2]) == [["main", 0], ["compact", 1], ["compact_<b>most", 2], ["compact_rest", 2]] and
		.[1][2] == 100 and (.[2][2] - 75 | fabs) < 10 and (.[2][2] + .[3][2] | round) == 100'
	answers '.[1] == [["main", 0, 100], ["compact", 1, 100], ["compact_rest", 2, 100]] and .[2] == "100.0% compact"'
}

@test "a table leads with the largest, is sorted by a heading, and keeps its order" {
	local ids heading='#phase-table th:nth-child(1) button'
	ids="$(rows '#phases').map(row => row[0]).join()"
	browse "$PAGE" ask "$ids" click "$heading" ask "$ids" key Enter ask "$ids" \
		click '#phase-table tbody tr' ask "$ids" ask "$(texts '#phases [aria-sort=descending]')"
	answers '. == ["1,2,3,0", "0,1,2,3", "3,2,1,0", "3,2,1,0", ["Phase"]]'
}

@test "the keys read a chart visit by visit, and choose a phase there" {
	browse "$PAGE" ask 'byId("whole").focus()' key Tab key Home key ArrowRight ask "$(text '#tip')" \
		key Enter ask "$(text '#chosen .chip')" ask page.view.from key Escape \
		ask "document.querySelector('#counters figure > svg').focus()" key ArrowRight ask "$(text '#tip')"
	answers 'map(values) | (.[0] | test("^0.75.*2 compact"; "p")) and .[1:3] == ["2", 0] and (.[3] | test("CPU load: 1"))'
}

@test "the focus survives a click, and returns to the phase's row when its panel closes" {
	local key steps=() keys=('phase-table column 0' 'phase-table 2' 'from 3' 'transition-table 4' 'choice-visits 4' 'frame 1')
	for key in "${keys[@]}"; do
		steps+=(click "[data-key=\"$key\"]" ask "$FOCUS")
	done
	browse "$PAGE" "${steps[@]}" click '#close' ask "$FOCUS" click '#whole' ask document.activeElement.id
	same <(jq -r . answers.json) <(printf '%s\n' "${keys[@]}" 'phase-table 3' whole)
}

@test "the main tables fit a phone, with long names too" {
	local overflows='[...document.querySelectorAll(".scroll")].filter(node => node.scrollWidth > node.clientWidth)
		.map(node => node.parentNode.id)'
	samples 8000 a_long_program '7 + i % 2' | sed 's/_[01]+/_with_a_name_that_is_far_too_long_for_any_phone&/' |
		phasectl report - -o long.html
	counts 2000 '1000 + int(i / 400) % 2 * 9000' | phasectl report - -o table.html
	browse 'long.html#phase=1' size 340 700 ask "$overflows" ask "$(texts '.scroll').length" \
		open 'table.html#phase=1' ask "$overflows" ask "$(text '#choice dl')"
	answers '.[0] == [] and .[1] == 7 and .[2] == [] and (.[3] | test("cache_misses"))'
}
