# Steps and inputs for the tests of phasectl report.
# shellcheck disable=SC2016 # jq and JavaScript have variables too

load common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# browse PAGE STEP...: leaves the answers in a file, for `answers`.
browse() {
	"$BATS_TEST_DIRNAME/browse.py" "$@" >answers.json
}

# answers FILTER [OPTION]...: jq's FILTER is true of the array of the answers.
answers() {
	jq -es "length > 0 and ($1)" "${@:2}" answers.json >/dev/null || { cut -c-2000 answers.json; false; }
}

# These print JavaScript, for the text of the first such element, of all of them, and of a table.
text() {
	echo "document.querySelector('$1').innerText"
}

texts() {
	echo "[...document.querySelectorAll('$1')].map(node => node.textContent)"
}

rows() {
	echo "[...document.querySelectorAll('$1 tbody tr:not(.below)')].map(row => [...row.cells].map(cell => cell.textContent))"
}

# counts ROWS MISSES: a table with a row a millisecond. MISSES is an awk expression of the row, i.
counts() {
	awk 'BEGIN {
		print "time,instructions,cache-misses"
		for (i = 1; i <= '"$1"'; i++)
			printf "%.3f,1000000,%d\n", i / 1000, ('"$2"')
	}'
}

# samples COUNT NAME PID: perf script with two phases. PID is an awk expression of the sample, i.
samples() {
	NAME=$2 awk 'BEGIN {
		for (i = 0; i < '"$1"'; i++) {
			phase = int(i / 500) % 2
			printf "%16s %d/%d %12.6f: 1000000 cpu-clock: %x %s_%d+0x10 (/opt/%s)\n", ENVIRON["NAME"],
				'"$3, $3"', 100 + i / 1000, 4194304 + 65536 * phase + 8 * (i % 5),
				ENVIRON["NAME"], phase, ENVIRON["NAME"]
		}
	}'
}
