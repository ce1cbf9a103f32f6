/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads what document.c wrote. From here on, times are seconds since the trace began. */

const COLOURS = 9;
const USEC = 1e-6;
/* A process that ends sooner, and has had no transition, was not idle: it was too short to tell. */
const BRIEF_SECONDS = 1;
const BRIEF_PHASE = { label: "–", colour: "running", class: "too short for phases" };

/* Undoes packer.c. */
function unpack(value, shapes) {
	if (value === null || typeof value !== "object")
		return value;
	if (Array.isArray(value))
		return value.map(item => unpack(item, shapes));

	const [[shape, values]] = Object.entries(value);

	return Object.fromEntries(shapes[shape].map((key, i) => [key, unpack(values[i], shapes)]));
}

/* Cuts a flat list into objects with these keys. */
function rowsOf(numbers, keys) {
	return Array.from({ length: numbers.length / keys.length }, (_, row) =>
		Object.fromEntries(keys.map((key, i) => [key, numbers[row * keys.length + i]])));
}

function decodeSeries(text) {
	const bytes = atob(text);
	const bits = Uint32Array.from({ length: bytes.length / 3 }, (_, i) =>
		bytes.charCodeAt(3 * i) << 24 | bytes.charCodeAt(3 * i + 1) << 16 |
		bytes.charCodeAt(3 * i + 2) << 8);

	return new Float32Array(bits.buffer);
}

/* Undoes time_series_describe(). Each series gets the shared times. */
function readSeries(packed, origin) {
	if (!packed)
		return [];

	let usec = 0;
	const times = packed.times.map(step => origin + USEC * (usec += step));
	const starts = times.filter((_, i) => i % 2 === 0);
	const ends = times.filter((_, i) => i % 2 === 1);

	return packed.series.map(series => ({
		name: series.name,
		unit: series.unit,
		pooled: packed.pooled,
		starts,
		ends,
		low: decodeSeries(series.low),
		high: decodeSeries(series.high || series.low),
		mean: decodeSeries(series.mean || series.low),
	}));
}

function readDetails(details, origin) {
	const peaks = rowsOf(details.peaks,
		["time", "channel", "scale", "status", "height", "counted", "noise"]);

	return {
		channels: details.channels,
		scales: new Map(details.scales.map((packed, i) => [i + 1, readSeries(packed, origin)])
			.filter(([, allSeries]) => allSeries.length)),
		peaks: peaks.map(peak => ({ ...peak, time: origin + USEC * peak.time }))
			.sort((a, b) => a.status - b.status),
		peaksSeen: details.peaks_seen,
	};
}

function readFrames({ names, frames }) {
	return rowsOf(frames, ["phase", "depth", "name", "share"])
		.map(frame => ({ ...frame, name: names[frame.name], share: frame.share / 1000 }));
}

function readCurves(curves, origin) {
	return {
		load: readSeries(curves.load, origin),
		counters: readSeries(curves.counters, origin),
		similarity: readSeries(curves.similarity, origin)[0],
		details: curves.details && readDetails(curves.details, origin),
		frames: readFrames(curves.flame_graphs),
	};
}

/* The largest come first, and get colours of their own. -1 stands for those that were forgotten. */
function readPhases(process, brief) {
	const phases = new Map([...process.phases].sort((a, b) => b.time - a.time).map(phase =>
		[phase.phase, { ...phase, label: String(phase.phase), colour: "idle" }]));

	[...phases.values()].filter(phase => phase.phase)
		.forEach((phase, rank) => { phase.colour = `c${rank % COLOURS}`; });
	if (brief)
		Object.assign(phases.get(0), BRIEF_PHASE);
	return phases.set(-1, { phase: -1, label: "old", colour: "forgotten" });
}

function readVisits(process, phases, origin) {
	const rows = rowsOf(process.visits, ["phase", "onset", "length", "count", "time", "sequence",
		"from", "to", "delay", "confidence", "class", "detector", "second"]);
	let usec = 0, sequence = 0;

	return rows.map(row => ({
		phase: phases.get(row.phase),
		start: origin + USEC * (usec += row.onset),
		end: origin + USEC * (usec + row.length),
		count: row.count,
		time: USEC * (row.count > 1 ? row.time : row.length),
		sequence: sequence += row.sequence,
		from: row.from,
		to: row.to,
		delay: USEC * row.delay,
		confidence: row.confidence / 100,
		class: process.words[row.class],
		detectors: [row.detector, row.second].filter(i => i >= 0).map(i => process.words[i]),
	}));
}

function readProcess(process, index, origin, about) {
	const brief = !about.history && !process.transitions && process.duration < BRIEF_SECONDS;
	const phases = readPhases(process, brief), start = process.start - origin;
	const visits = readVisits(process, phases, start);

	if (!visits.some(visit => visit.phase.phase < 0))
		phases.delete(-1);
	return {
		...process,
		index,
		brief,
		start,
		end: start + process.duration,
		phases,
		visits,
		links: rowsOf(process.links, ["from", "to", "count"]),
	};
}

function readTrace(text) {
	const parts = JSON.parse(text), shapes = parts.pop();
	const [about, listed, drawn] = unpack(parts, shapes);
	const processes = listed.slice(0, -1), curves = drawn.slice(0, -1).reverse();
	const origin = Math.min(...processes.map(process => process.start));

	processes.forEach((process, i) => {
		process.setup = process.setup || processes[i - 1].setup;
		process.curves = curves[i];
	});
	return {
		about,
		origin,
		end: Math.max(...processes.map(({ start, duration }) => start + duration)) - origin,
		drawn: curves.filter(Boolean).length,
		processes: processes.map((process, i) => readProcess(process, i, origin, about)),
	};
}
