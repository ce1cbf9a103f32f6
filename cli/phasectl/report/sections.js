/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each section of charts gives its charts and its notes, or says why there are none. */

function pooledNote(series, noun) {
	return series.pooled > 1 &&
		` Each point pools about ${formatQuantity(series.pooled, 2)} ${noun}.`;
}

function timelineParts({ process }) {
	return [
		timelineChart(process),
		process.visits.length <= process.transitions && note("There were too many visits to keep " +
			"apart, so short ones to one phase are pooled. Every phase still shows wherever it " +
			"ran; a pale bar spans several visits."),
		process.phases.has(-1) && note("A process's table holds 128 phases. “old” stands for " +
			"those that made room for others."),
		!process.setup.timed && note("The file has no times, so its entries are taken to be " +
			`${formatDuration(process.setup.interval)} apart.`),
	];
}

function counterParts({ process: { setup }, curves }) {
	const allSeries = [...curves.load, ...curves.counters];

	if (isHistory()) {
		return [allSeries.filter(series => series.mean.some(Number.isFinite))
			.map(series => counterChart(series, setup, byId("unclip").checked)),
		note("The history keeps the mean of each visit that ran.")];
	}
	return [
		allSeries.map(series => counterChart(series, setup, byId("unclip").checked)),
		!curves.counters.length && note(setup.counters ? "No counter was measured in this process."
			: "The file has no event counts, only samples of code."),
		allSeries.length > 0 && note("The line is the mean, and the band reaches from the least " +
			"value to the greatest. ▲ marks a spike that passes the top.",
		pooledNote(allSeries[allSeries.length - 1], "values")),
	];
}

function similarityParts({ process: { setup }, curves: { similarity } }) {
	const failure = setup.similarity_error;

	if (!setup.addresses)
		return note("There is no similarity graph: it needs code, and the file has only counters.");
	if (!similarity) {
		return note("There is no similarity graph: ", failure || ["it needs two chunks of " +
			`${formatNumber(setup.chunk_size)} samples in a row; lower `, code("--set chunk-size")],
		".");
	}
	return [
		similarityChart(similarity, setup),
		note("How much of each chunk's code ran before it, after Hind, Rajan and Sweeney. " +
			`Below the dashed threshold of ${setup.threshold}, `,
		code("--detector chunks"), " ends a phase.",
		setup.detector !== "chunks" && " The phases on this page were found without it.",
		pooledNote(similarity, "chunks"), failure && ` The graph ends early: ${failure}.`),
	];
}

function whyNoDetails(setup) {
	if (!setup.counters)
		return "they are of counters, and the file has none.";
	if (!setup.evidence)
		return "no counter shows phases; count cache misses, instructions or page faults.";
	if (!["combined", "wavelet", "heck"].includes(setup.detector))
		return `detector ${setup.detector} does not use wavelets; combined, wavelet and heck do.`;
	return "the process ran too briefly for the finest scale.";
}

function waveletParts({ process: { setup }, curves: { details }, scale }) {
	if (!details)
		return note("There are no wavelet details: ", whyNoDetails(setup));

	return [
		details.channels.map((_, channel) => detailChart(details, scale, channel, setup)),
		note(setup.detector === "heck"
			? "The detail at the scale where peaks persist longest, after Heck. Each peak beyond " +
			"the dashed threshold marks a phase."
			: "These are not rates, but steps in their natural logarithms: 0 is no change, 0.69 " +
			"a doubling and −0.69 a halving. A peak beyond the dashed threshold is tested " +
			"further: ● passed every test, ○ did not, and ━ is its threshold of noise, where " +
			"that is higher.",
		details.peaks.length < details.peaksSeen &&
			` Of ${formatNumber(details.peaksSeen)} peaks, the ` +
			`${formatNumber(details.peaks.length)} that came nearest to passing have a reason.`,
		pooledNote(details.scales.get(scale)[0], "values, and shows their extremes")),
	];
}

function missingCurves({ trace }) {
	return note(`Only the ${formatNumber(trace.drawn)} busiest processes have curves; for this ` +
		"one's, choose it with ", isHistory() ? "its PID"
		: [code("perf script --pid"), " or ", code("phasectl record --pid")], ".");
}
