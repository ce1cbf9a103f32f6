/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pointer, the keys and the buttons. */

const LEAST_DRAG_PIXELS = 4;
const TIP_MARGIN = 14;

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
		[count > 1 ? chip(phase) : describeTarget({ to, phase }),
			` ${phase.class || "forgotten"}, ${formatDuration(time)}`,
			count > 1 && ` in ${formatNumber(count)} visits`, ` from ${formatTime(start, 3)}`],
		...listNames(phase),
	];
}

function showTip(event, lines) {
	const tip = byId("tip"), { clientWidth, clientHeight } = document.documentElement;
	const place = (pointer, size, room) => `${pointer + TIP_MARGIN + size < room
		? pointer + TIP_MARGIN : Math.max(pointer - TIP_MARGIN - size, 0)}px`;

	replace(tip, lines.filter(Boolean).map(line => html("p", {}, line)));
	tip.hidden = false;
	tip.style.left = place(event.clientX, tip.offsetWidth, clientWidth);
	tip.style.top = place(event.clientY, tip.offsetHeight, clientHeight);
}

function pointerOf(event, drawing) {
	const { left, top } = drawing.getBoundingClientRect();

	return { x: clamp(event.clientX - left, LEFT, page.view.right), y: event.clientY - top };
}

function hover(event, { chart, drawing }) {
	const { view } = page, { x, y } = pointerOf(event, drawing), time = view.time(x);
	const found = chart.probe(time, y, view);

	placeCursors(x, x);
	for (const other of page.figures)
		other.readout.value = other.chart.probe(time, y, view).value || "";
	showTip(event, [
		[html("b", {}, formatTime(time, decimalsFor(view.pixel))),
			found.value && ` · ${chart.title[0]}: ${found.value}`],
		...found.remarks || [],
		...describeVisit(visitAt(time, found.phase)),
	]);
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

		if (anchor !== null && right - left >= LEAST_DRAG_PIXELS)
			go(page.view.time(left), page.view.time(right));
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
	];

	for (const [id, keys, action] of actions) {
		byId(id).addEventListener("click", action);
		document.addEventListener("keydown", event => {
			if (keys.includes(event.key) && !(event.ctrlKey || event.metaKey || event.altKey) &&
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
