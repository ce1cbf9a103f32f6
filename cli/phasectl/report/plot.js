/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the charts share: the axes, and the shapes of visits and curves. */

const LEFT = 52;
const RIGHT = 6;
const AXIS_HEIGHT = 20;
const LEAST_BAR_WIDTH = 2;
const WIDE_BAR_WIDTH = 6;
const BUCKET_WIDTH = 2;
const TICK_SPACING = 85;

function tenths(pixels) {
	return Math.round(10 * pixels) / 10;
}

/* The range of time in view, across `width` pixels. */
class View {
	constructor(from, to, width, timed) {
		Object.assign(this, { from, to, width, left: LEFT, right: width - RIGHT });
		this.pixel = (to - from) / (this.right - this.left);
		this.ticks = this.findTicks(timed);
	}

	x(time) {
		return tenths(clamp(LEFT + (time - this.from) / this.pixel, LEFT, this.right));
	}

	time(x) {
		return clamp(this.from + (x - LEFT) * this.pixel, this.from, this.to);
	}

	shows(start, end) {
		return end >= this.from && start <= this.to;
	}

	findTicks(timed) {
		const least = TICK_SPACING * this.pixel;

		if (isHistory()) {
			return clockTicks(this.from, this.to, 1.25 * least)
				.map(({ time, label }) => ({ x: this.x(time), label }));
		}

		const [size, unit] = timed && least > 1800 ? [3600, "h"] : timed && least > 50 ? [60, "min"]
			: this.to < 1 ? [1e-3, "ms"] : [1, "s"];
		const step = roundStep(least / size);

		return multiples(step, this.from / size, this.to / size).map(value => ({
			x: this.x(value * size),
			label: `${formatNumber(value, decimalsFor(step))} ${unit}`,
		}));
	}
}

function drawAxis(view, top) {
	return view.ticks.map(({ x, label }) => [
		svg("path", { class: "grid", d: `M${x} ${top}v4` }),
		svg("text", {
			class: "tick",
			x: Math.min(x, view.width - 3.3 * label.length),
			y: top + 15,
			"text-anchor": "middle",
		}, label),
	]);
}

/* Maps values to the heights from `bottom` up to `top`, and draws the grid. */
function makeScale(view, low, high, top, bottom) {
	const span = high - low || 1;
	const y = value => tenths(clamp(bottom - (value - low) / span * (bottom - top), top, bottom));
	const values = multiples(roundStep(span * 17 / (bottom - top)), low, low + span);

	return {
		y,
		grid: values.map(value => [
			svg("path", { class: "grid", d: `M${LEFT} ${y(value)}H${view.right}` }),
			svg("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" },
				formatQuantity(value)),
		]),
	};
}

/* For each phase, the bars of its visits. Each is wide enough to see, and those that touch join. */
function barsOf(visits, view) {
	const bars = new Map();

	for (const visit of visits.filter(({ start, end }) => end > start && view.shows(start, end))) {
		const left = Math.min(view.x(visit.start), view.right - LEAST_BAR_WIDTH);
		const right = Math.max(view.x(visit.end), left + LEAST_BAR_WIDTH);
		const pooled = visit.count > 1 && right - left > WIDE_BAR_WIDTH;
		const own = bars.get(visit.phase) || bars.set(visit.phase, []).get(visit.phase);
		const last = own[own.length - 1];
		/* Forgotten phases share a row and a colour, but are not one phase. */
		const gap = visit.phase.phase < 0 && right - left > WIDE_BAR_WIDTH ? 1 : 0;

		if (last && left <= last.right && last.pooled === pooled) {
			last.right = Math.max(last.right, right);
			last.time += visit.time;
		} else {
			own.push({ left, right: right - gap, pooled, time: visit.time });
		}
	}

	/* The rarest are drawn last, on top. */
	return new Map([...bars].sort(([a], [b]) => (b.time || Infinity) - (a.time || Infinity)));
}

function styleOf(phase) {
	return phase === page.chosen ? `${phase.colour} chosen` : phase.colour;
}

function drawBars(phase, bars, top, height) {
	return [false, true].map(pooled => {
		const d = bars.filter(bar => bar.pooled === pooled)
			.map(({ left, right }) => `M${left} ${top}H${right}v${height}H${left}z`).join("");

		return d && svg("path", { class: `bars ${styleOf(phase)}${pooled ? " pooled" : ""}`, d });
	});
}

function drawRibbon(bars, top, height) {
	return [...bars].map(([phase, own]) => drawBars(phase, own, top, height));
}

/* Pools a series's buckets into steps a few pixels wide. A step `begins` a stroke if nothing was
 * measured for longer than `bridge` before it. */
function stepsOf(series, view, bridge) {
	const { starts, ends } = series, steps = [];
	let step = null;

	for (let i = 0; i < starts.length; i++) {
		if (Number.isNaN(series.low[i]) || !view.shows(starts[i], ends[i]))
			continue;

		const bucket = Math.floor(view.x(ends[i]) / BUCKET_WIDTH);
		const weight = ends[i] - starts[i] + USEC;

		if (!step || step.bucket !== bucket) {
			const begins = !step || starts[i] - step.end > Math.max(bridge, 2 * view.pixel);

			step = { bucket, begins, start: starts[i], low: Infinity, high: -Infinity, mean: 0,
				weight: 0 };
			steps.push(step);
		}
		step.end = ends[i];
		step.low = Math.min(step.low, series.low[i]);
		step.high = Math.max(step.high, series.high[i]);
		step.weight += weight;
		step.mean += (series.mean[i] - step.mean) * weight / step.weight;
	}
	return steps;
}

function strokesOf(steps) {
	const strokes = [];

	for (const step of steps) {
		if (step.begins)
			strokes.push([]);
		strokes[strokes.length - 1].push(step);
	}
	return strokes;
}

function pointsOf(stroke, key, view, y) {
	return stroke.flatMap(step => [step.start, step.end].map(time =>
		`${view.x(time)} ${y(step[key])}`));
}

function drawMean(steps, view, y) {
	const d = strokesOf(steps).map(stroke => `M${pointsOf(stroke, "mean", view, y).join("L")}`);

	return svg("path", { class: "mean", d: d.join("") });
}

function drawRange(steps, view, y, style) {
	const d = strokesOf(steps).map(stroke => `M${[...pointsOf(stroke, "high", view, y),
		...pointsOf(stroke, "low", view, y).reverse()].join("L")}z`);

	return svg("path", { class: style, d: d.join("") });
}

function drawThreshold(view, y) {
	return svg("path", { class: "threshold", d: `M${LEFT} ${y}H${view.right}` });
}

/* How far a time lies outside a range */
function distance(time, start, end) {
	return Math.max(start - time, time - end, 0);
}

/* The item with the least `measure`, if that is within `reach`. */
function nearest(items, measure, reach) {
	let best = null;

	for (const item of items) {
		if (measure(item) <= reach) {
			best = item;
			reach = measure(item);
		}
	}
	return best;
}
