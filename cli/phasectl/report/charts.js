/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The charts. Each has a `height`, and may have a `title`. draw() returns its shapes for a scene,
 * which is the process, the view and the bars; probe() says what lies at a time and a height.
 * stops() may give the times at which the arrow keys stop. */

const PLOT_TOP = 7;
const CHARACTER_WIDTH = 7;
const HOVER_PIXELS = 5;
const HEADROOM = 1.08;
const USUAL_SHARE = 0.97;
const SPIKE_FACTOR = 4;
/* With no more phases than this, each row of the timeline has a line for its name. */
const NAMED_ROWS = 12;
const NAME_HEIGHT = 15;

/* As much of it as fits, or false */
function fitText(text, pixels) {
	const room = Math.floor(pixels / CHARACTER_WIDTH);

	return text.length <= room ? text : room > 8 && `${text.slice(0, room - 1)}…`;
}

/* Only a bar that is nearly all one phase's time gets a label: the first of `texts` that fits. */
function drawLabels(bars, view, phase, texts, middle) {
	return bars.map(({ left, right, time }) => {
		const solid = time > 0.9 * (right - left) * view.pixel;
		const fitting = texts.map(text => fitText(text, right - left - 5)).find(Boolean);

		return fitting && solid && svg("svg", { x: left, width: right - left }, svg("text", {
			class: `label ${styleOf(phase)}`, x: "50%", y: middle + 4, "text-anchor": "middle",
		}, fitting));
	});
}

/* The middle of what is in view of each visit */
function visitStops(view) {
	return page.process.visits.filter(({ start, end }) => end > start && view.shows(start, end))
		.map(({ start, end }) => (Math.max(start, view.from) + Math.min(end, view.to)) / 2)
		.sort((a, b) => a - b);
}

function ribbonChart() {
	const height = 20;

	return {
		name: "Phases over time",
		height: height + 2,
		axis: true,
		draw: ({ view, bars }) => [
			svg("text", { x: LEFT - 6, y: 14, "text-anchor": "end" }, "Phase"),
			drawRibbon(bars, 0, height),
			[...bars].map(([phase, own]) => drawLabels(own, view, phase,
				[`${phase.label} ${nameOf(phase)}`.trim(), phase.label], height / 2)),
		],
		stops: visitStops,
		probe: () => ({}),
	};
}

function timelineChart(process) {
	const phases = [...process.phases.values()];
	const title = phases.length <= NAMED_ROWS && phases.some(phase => phase.name) ? NAME_HEIGHT : 0;
	const bar = clamp(Math.floor(420 / phases.length), 4, title ? 16 : 20), row = title + bar;
	const every = Math.ceil(12 / row), gap = bar >= 12 ? 2 : 0.5;

	const drawRow = (phase, i, { view, bars }) => {
		const top = i * row + title, middle = top + bar / 2, own = bars.get(phase) || [];

		return svg("g", { "data-phase": phase.label },
			(i % every === 0 && i < phases.length - every || i === phases.length - 1) && [
				svg("text", { x: LEFT - 6, y: middle + 4, "text-anchor": "end" }, phase.label),
				svg("path", { class: "grid", d: `M${LEFT} ${middle}H${view.right}` }),
			],
			title && svg("text", { class: `title ${styleOf(phase)}`, x: LEFT, y: top - 2 },
				fitText(nameOf(phase), view.right - LEFT)),
			drawBars(phase, own, top + gap, bar - 2 * gap),
			!title && bar >= 16 && drawLabels(own, view, phase, [nameOf(phase)], middle));
	};

	return {
		name: "A row for each phase",
		height: row * phases.length + 2,
		axis: true,
		draw: scene => phases.map((phase, i) => drawRow(phase, i, scene)),
		stops: visitStops,
		probe: (time, y) => ({ phase: phases[Math.floor(y / row)] }),
	};
}

/* A chart of one series over the colours of the phases. `range` gives the least and the most value
 * for its steps, and `paint` their shapes. */
function seriesChart({ title, series, height, bridge, range, paint, read }) {
	let steps = [];

	return {
		title,
		name: title.join(" "),
		height,
		draw({ view, bars }) {
			steps = stepsOf(series, view, bridge);

			const bottom = height - 4, scale = makeScale(view, ...range(steps), PLOT_TOP, bottom);

			return [
				svg("g", { class: "tint" }, drawRibbon(bars, PLOT_TOP, bottom - PLOT_TOP)),
				scale.grid,
				paint(steps, view, scale.y),
			];
		},
		probe(time, y, view) {
			const step = nearest(steps, ({ start, end }) => distance(time, start, end),
				Math.max(HOVER_PIXELS * view.pixel, bridge));

			return { value: step ? read(step) : "not measured" };
		},
	};
}

function largest(steps, key) {
	return Math.max(0, ...steps.map(step => Math.abs(step[key])));
}

function readRange({ low, high }) {
	return low < high ? `${formatQuantity(low)} to ${formatQuantity(high)}` : formatQuantity(low);
}

function readMean(step) {
	return formatQuantity(step.mean) + (step.low < step.high ? ` (${readRange(step)})` : "");
}

/* Threads take turns, so samples leave short gaps where rows leave none. */
function bridgeOf(setup) {
	return setup.addresses && setup.timed ? 0.1 : 0;
}

function rateTitleOf(series, setup) {
	const [name, unit] = rateTitle(series.name + series.unit);

	return [name, series.unit === "_per_sec" && setup.addresses ? "per second of CPU time" : unit];
}

/* The top of the axis. A few spikes far above the rest would flatten the curve, so they pass it. */
function ceilingOf(steps, whole) {
	const highs = steps.map(step => step.high).sort((a, b) => a - b);
	const usual = highs[Math.floor(USUAL_SHARE * highs.length)], most = largest(steps, "high");

	return !whole && usual > 0 && most > SPIKE_FACTOR * usual ? 1.5 * usual : HEADROOM * most;
}

/* An arrowhead for each spike that passes the ceiling, and the value of the highest */
function drawSpikes(spikes, view) {
	const highest = nearest(spikes, step => -step.high, 0), x = view.x(highest.end);
	const leftwards = x > view.width / 2;

	return [
		svg("path", {
			class: "spike",
			d: spikes.map(step => `M${view.x(step.end)} 0l3.5 7h-7z`).join(""),
		}),
		svg("text", {
			class: "spike",
			x: x + (leftwards ? -6 : 6),
			y: 17,
			"text-anchor": leftwards ? "end" : "start",
		}, formatQuantity(highest.high)),
	];
}

function counterChart(series, setup, whole) {
	return seriesChart({
		title: rateTitleOf(series, setup),
		series,
		height: 76,
		bridge: bridgeOf(setup),
		range: steps => [0, ceilingOf(steps, whole)],
		read: readMean,
		paint(steps, view, y) {
			const ceiling = ceilingOf(steps, whole);
			const spikes = steps.filter(step => step.high > ceiling);

			return [
				drawRange(steps, view, y, "range"),
				drawMean(steps, view, y),
				spikes.length > 0 && drawSpikes(spikes, view),
			];
		},
	});
}

function similarityChart(series, setup) {
	return seriesChart({
		title: ["Similarity", `of each chunk of ${formatCount(setup.chunk_size, "sample")}`],
		series,
		height: 110,
		bridge: Infinity,
		range: () => [0, 1],
		read: readMean,
		paint: (steps, view, y) => [
			drawRange(steps, view, y, "range"),
			drawMean(steps, view, y),
			drawThreshold(view, y(setup.threshold)),
		],
	});
}
