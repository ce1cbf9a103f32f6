/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The wavelet details, and what became of each peak that passes the threshold. */

const PEAKS_SHOWN = 10;

/* In the order of enum phd_peak_status */
const PEAK_FAILURES = [
	"it belongs to a change that was already reported",
	"it is missing at the next finer scale",
	"no level holds on each side",
	"it does not clear the noise",
	"earlier peaks have all heights",
	"another edge scores as well",
	"the CPU's frequency or the scheduler explains it",
	"a fast loop has peaks as high",
];

function isEdge(peak) {
	return peak.status === PEAK_FAILURES.length;
}

/* Each stretch in which a series stays past the threshold, with its top's height and time */
function excursionsOf({ starts, ends, low, high }, threshold) {
	const found = [];
	let last = null;

	starts.forEach((start, i) => {
		const height = -low[i] > high[i] ? low[i] : high[i];

		if (!(Math.abs(height) >= threshold && height)) {
			last = null;
			return;
		}
		if (!last || last.height * height < 0)
			found.push(last = { start, height: 0 });
		if (Math.abs(height) > Math.abs(last.height))
			Object.assign(last, { height, time: start });
		last.end = ends[i];
	});
	return found;
}

/* The status and the verdict of a peak of which the detector left no result */
function judgeUntested(details, setup) {
	if (setup.detector === "heck")
		return { status: PEAK_FAILURES.length, verdict: "marks a phase" };
	return {
		status: -1,
		verdict: details.peaks.length < details.peaksSeen
			? "is no edge; the page had no room for the reason"
			: "was not tested: it adjoins a higher peak, or an end of the series",
	};
}

/* Every peak of one chart that passes the threshold, each with its `verdict`, in order of time */
function peaksOf(details, scale, channel, setup) {
	const { threshold } = details.channels[channel];
	const tested = details.peaks.filter(peak => peak.scale === scale && peak.channel === channel)
		.map(peak => ({
			...peak,
			verdict: isEdge(peak) ? "passed every test"
				: `is no edge: ${PEAK_FAILURES[peak.status]}`,
		}));
	const isTested = ({ start, end }) =>
		tested.some(peak => distance(peak.time, start, end) < USEC / 2);
	const untested = excursionsOf(details.scales.get(scale)[channel], threshold)
		.filter(excursion => !isTested(excursion))
		.map(({ time, height }) =>
			({ time, height, channel, noise: null, ...judgeUntested(details, setup) }));

	return [...tested, ...untested].sort((a, b) => a.time - b.time);
}

/* Refused peaks that would lie on one another are drawn once. */
function drawPeaks(peaks, threshold, view, y) {
	const places = new Map();

	for (const peak of peaks.filter(({ time }) => view.shows(time, time)))
		places.set(`${Math.round(view.x(peak.time) / 4)} ${Math.round(y(peak.height) / 4)}`, peak);

	return [...places.values()].sort((a, b) => a.status - b.status).map(peak => [
		peak.noise > threshold && y(peak.noise) > PLOT_TOP && svg("path", {
			class: "noise",
			d: `M${view.x(peak.time) - 4} ${y(Math.sign(peak.height) * peak.noise)}h8`,
		}),
		svg("circle", {
			class: isEdge(peak) ? "edge" : "refused",
			cx: view.x(peak.time),
			cy: y(peak.height),
			r: isEdge(peak) ? 4 : 2.5,
		}),
	]);
}

/* "×2" for a step of 0.693 in the logarithm */
function formatFactor(step) {
	return (step < 0 ? "÷" : "×") + formatQuantity(Math.exp(Math.abs(step)), 2);
}

/* Heck's details are of the rate itself. */
function formatStep(step, setup) {
	return formatQuantity(step) + (setup.detector === "heck" ? "" : ` (${formatFactor(step)})`);
}

function describePeak(peak, setup) {
	return [
		`A peak of ${formatStep(peak.height, setup)} ${peak.verdict}.`,
		peak.noise !== null && `${formatQuantity(peak.counted)} of it counted, against a noise ` +
			`threshold of ${formatQuantity(peak.noise)}.`,
	];
}

function detailTitle(channel, scale, setup) {
	const [name, unit] = rateTitleOf(channel, setup);

	return [
		`${setup.detector === "heck" ? "Detail of" : "Step in the logarithm of"} ${name}`,
		`${unit}, scale ${scale}, threshold ±${formatStep(channel.threshold, setup)}`,
	];
}

function detailChart(details, scale, channel, setup) {
	const { threshold } = details.channels[channel];
	const peaks = peaksOf(details, scale, channel, setup);
	const chart = seriesChart({
		title: detailTitle(details.channels[channel], scale, setup),
		series: details.scales.get(scale)[channel],
		height: 96,
		bridge: setup.detector === "heck" ? Infinity : bridgeOf(setup),
		read: step => (step.low < step.high ? readRange(step) : formatStep(step.low, setup)),
		range(steps) {
			const most = HEADROOM *
				Math.max(threshold, largest(steps, "low"), largest(steps, "high"));

			return most ? [-most, most] : [-1, 1];
		},
		paint: (steps, view, y) => [
			drawRange(steps, view, y, "detail"),
			drawThreshold(view, y(threshold)),
			drawThreshold(view, y(-threshold)),
			drawPeaks(peaks, threshold, view, y),
		],
	});

	return {
		...chart,
		peaks,
		stops: view => peaks.map(peak => peak.time).filter(time => view.shows(time, time)),
		probe(time, y, view) {
			const peak = nearest(peaks, item => Math.abs(item.time - time),
				HOVER_PIXELS * view.pixel);

			return { ...chart.probe(time, y, view), remarks: peak && describePeak(peak, setup) };
		},
	};
}

function peakTable({ figures, curves, view, process: { setup } }) {
	const peaks = figures.flatMap(({ chart }) => chart.peaks || [])
		.filter(({ time }) => view.shows(time, time));
	const counterOf = peak => rateTitleOf(curves.details.channels[peak.channel], setup)[0];

	return peaks.length > 0 && [html("h3", {}, "Peaks past the threshold"), table("peak-table", [
		valueColumn("Time", peak => peak.time, time => formatTime(time, 3), "left"),
		valueColumn("Counter", counterOf, String, "left wide"),
		{
			title: "Step",
			value: peak => Math.abs(peak.height),
			cell: peak => formatStep(peak.height, setup),
		},
		valueColumn("Verdict", peak => peak.verdict, verdict => `It ${verdict}`, "left prose"),
	], peaks, { sort: "Time", limit: PEAKS_SHOWN })];
}
