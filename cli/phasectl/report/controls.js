/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pointer, the keys and the buttons. */

const LEAST_DRAG_PIXELS = 4;
const TIP_MARGIN = 14;
/* Across a chart that has no stops of its own */
const KEY_STOPS = 40;

function placeCursors(left, right) {
	for (const { cursor } of page.figures) {
		fill(cursor, {
			class: right > left ? "cursor wide" : "cursor",
			x: left - 0.5,
			width: right - left + 1,
		}, []);
	}
}

function hideHover() {
	byId("tip").hidden = true;
	for (const { cursor, readout } of page.figures) {
		cursor.setAttribute("width", 0);
		readout.value = "";
	}
}

/* A visit to the `preferred` phase wins if it is near, so that a short one can be pointed at. */
function visitAt(time, preferred) {
	const { visits } = page.process, away = visit => distance(time, visit.start, visit.end);

	return nearest(visits.filter(visit => visit.phase === preferred), away,
		HOVER_PIXELS * page.view.pixel) || nearest(visits, away, Infinity);
}

function describeVisit({ phase, to, start, time, count }) {
	return [
		count > 1 ? describePhase(phase) : describeTarget({ to, phase }),
		[`${phase.class || "forgotten"}, ${formatDuration(time)}`,
			count > 1 && ` in ${formatNumber(count)} visits`, ` from ${formatTime(start, 3)}`],
		...listNames(phase),
	];
}

function showTip(x, y, lines) {
	const tip = byId("tip"), { clientWidth, clientHeight } = document.documentElement;
	const place = (pointer, size, room) => `${pointer + TIP_MARGIN + size < room
		? pointer + TIP_MARGIN : Math.max(pointer - TIP_MARGIN - size, 0)}px`;

	replace(tip, lines.filter(Boolean).map(line => html("p", {}, line)));
	tip.hidden = false;
	tip.style.left = place(x, tip.offsetWidth, clientWidth);
	tip.style.top = place(y, tip.offsetHeight, clientHeight);
}

function pointerOf(event, drawing) {
	const { left, top } = drawing.getBoundingClientRect();

	return { x: clamp(event.clientX - left, LEFT, page.view.right), y: event.clientY - top };
}

/* Reads every chart at a time. `y` is a height in this one, or just below it. */
function readAt({ chart, drawing }, time, y) {
	const { view } = page, x = view.x(time), { left, top } = drawing.getBoundingClientRect();
	const found = chart.probe(time, y, view);

	placeCursors(x, x);
	for (const other of page.figures)
		other.readout.value = other.chart.probe(time, y, view).value || "";
	showTip(left + x, top + y, [
		[html("b", {}, formatTime(time, decimalsFor(view.pixel))),
			found.value && ` · ${chart.title[0]}: ${found.value}`],
		...found.remarks || [],
		...describeVisit(visitAt(time, found.phase)),
	]);
}

function hover(event, figure) {
	const { x, y } = pointerOf(event, figure.drawing);

	readAt(figure, page.view.time(x), y);
}

/* In the timeline, that of the row */
function phaseAt(event, { chart, drawing }) {
	const { x, y } = pointerOf(event, drawing), time = page.view.time(x);

	return chart.probe(time, y, page.view).phase || visitAt(time).phase;
}

function stopsOf({ stops }, view) {
	const own = stops ? stops(view) : [];

	return own.length ? own : Array.from({ length: KEY_STOPS }, (_, i) =>
		view.from + (i + 0.5) * (view.to - view.from) / KEY_STOPS);
}

function followKeys(figure) {
	const { chart, drawing } = figure;
	let time = -Infinity;

	drawing.addEventListener("keydown", event => {
		const stops = stopsOf(chart, page.view), [first] = stops, last = stops[stops.length - 1];
		const moves = {
			ArrowLeft: Math.max(first, ...stops.filter(stop => stop < time)),
			ArrowRight: Math.min(last, ...stops.filter(stop => stop > time)),
			Home: first,
			End: last,
			Enter: clamp(time, first, last),
		};

		if (!(event.key in moves) || hasModifier(event) || event.shiftKey)
			return;
		time = moves[event.key];
		if (event.key === "Enter")
			togglePhase(visitAt(time).phase);
		readAt(figure, time, chart.height);
		event.preventDefault();
	});
	drawing.addEventListener("blur", hideHover);
}

function hasModifier(event) {
	return event.ctrlKey || event.metaKey || event.altKey;
}

function turnWheel(event, drawing) {
	const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);

	if (event.ctrlKey || event.metaKey)
		zoom(1.01 ** clamp(event.deltaY, -40, 40), page.view.time(pointerOf(event, drawing).x));
	else if (sideways)
		pan((event.deltaX || event.deltaY) / page.view.width);
	else
		return;
	event.preventDefault();
}

function followPointer(figure) {
	const { drawing } = figure;
	let anchor = null;
	const dragged = event => [anchor, pointerOf(event, drawing).x].sort((a, b) => a - b);

	drawing.addEventListener("pointerdown", event => {
		if (event.button === 0) {
			anchor = pointerOf(event, drawing).x;
			drawing.setPointerCapture(event.pointerId);
			hover(event, figure);
		}
	});
	drawing.addEventListener("pointermove", event => {
		hover(event, figure);
		if (anchor !== null)
			placeCursors(...dragged(event));
	});
	drawing.addEventListener("pointerup", event => {
		const [left, right] = dragged(event);

		if (anchor === null)
			return;
		if (right - left >= LEAST_DRAG_PIXELS)
			go(page.view.time(left), page.view.time(right));
		else
			togglePhase(phaseAt(event, figure));
	});
	drawing.addEventListener("lostpointercapture", () => { anchor = null; });
	/* A finger leaves as soon as it has tapped. */
	drawing.addEventListener("pointerleave", event => event.pointerType === "touch" || hideHover());
	drawing.addEventListener("dblclick", () => go(0, Infinity));
	drawing.addEventListener("wheel", event => turnWheel(event, drawing), { passive: false });
}

function followControls() {
	const redraw = () => show(page.view.from, page.view.to);
	const actions = [
		["earlier", ["ArrowLeft"], () => pan(-0.25)],
		["later", ["ArrowRight"], () => pan(0.25)],
		["closer", ["+", "="], () => zoom(0.5)],
		["farther", ["-"], () => zoom(2)],
		["whole", ["0"], () => go(0, Infinity)],
		["close", ["Escape"], () => choosePhase(null)],
	];

	for (const [id, keys, action] of actions) {
		byId(id).addEventListener("click", action);
		document.addEventListener("keydown", event => {
			if (keys.includes(event.key) && !hasModifier(event) && !event.defaultPrevented &&
				event.target !== byId("filter"))
				action();
		});
	}

	byId("filter").addEventListener("input", showProcesses);
	byId("unclip").addEventListener("change", () => {
		showCharts();
		redraw();
	});
	for (const type of ["beforeprint", "afterprint"]) {
		window.addEventListener(type, () => {
			page.printing = type === "beforeprint";
			redraw();
		});
	}
	window.addEventListener("hashchange", followAddress);
	window.addEventListener("scroll", hideHover);
	new ResizeObserver(() => byId("bar").clientWidth !== page.view.width && redraw())
		.observe(document.documentElement);
}
