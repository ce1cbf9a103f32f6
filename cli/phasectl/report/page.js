/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lays the page out for one process, one range of time and perhaps one chosen phase. */

const LEAST_VIEW_SECONDS = 20 * USEC;
const PRINT_WIDTH = 760;

const page = {
	trace: null,
	process: null,
	chosen: null,
	visit: null,
	curves: null,
	scale: 0,
	view: null,
	figures: [],
	printing: false,
};

function makeCaption([name, unit], readout) {
	return html("figcaption", {},
		html("span", {}, html("b", {}, name), html("span", { class: "quiet" }, ` ${unit}`)),
		readout);
}

function makeFigure(chart) {
	const drawing = svg("svg", {
		role: "application",
		tabindex: 0,
		"aria-label": `${chart.name}. The arrow keys read it, and Enter chooses a phase.`,
		"data-key": `chart ${page.figures.length}`,
	});
	const readout = html("output", { "aria-live": "off" });
	const figure = { chart, drawing, readout, cursor: svg("rect", { height: chart.height }) };

	page.figures.push(figure);
	followPointer(figure);
	followKeys(figure);
	return html("figure", {}, chart.title && makeCaption(chart.title, readout), drawing);
}

/* The last chart of a section carries the time axis. */
function showSection(id, parts) {
	const flat = [parts].flat(Infinity).filter(Boolean);

	flat.filter(part => part.draw).slice(-1).forEach(chart => { chart.axis = true; });
	replace(contentOf(id), flat.map(part => (part.draw ? makeFigure(part) : part)));
}

function chooseScale(scale) {
	page.scale = scale;
	showCharts();
	show(page.view.from, page.view.to);
}

function showScales() {
	const details = page.curves && page.curves.details;
	const scales = details && details.scales.size > 1 ? [...details.scales.keys()] : [];

	replace(byId("scales"), scales.length > 0 && html("span", { class: "quiet hint" }, "Scale"),
		scales.map(scale => button(`scale ${scale}`, {
			"aria-pressed": scale === page.scale,
			title: `Compares about ${2 ** scale} bins on each side`,
		}, () => chooseScale(scale), String(scale))));
}

function showCharts() {
	page.figures = [];
	showSection("bar", ribbonChart());
	showSection("timeline", timelineParts(page));
	for (const [id, parts] of Object.entries({
		counters: counterParts, similarity: similarityParts, wavelet: waveletParts,
	}))
		showSection(id, (page.curves ? parts : missingCurves)(page));
	byId("unclip").parentNode.hidden = !contentOf("counters").querySelector("figure");
	showScales();
}

function drawAll() {
	const { process, view } = page, scene = { view, bars: barsOf(process.visits, view) };

	for (const { chart, drawing, cursor } of page.figures) {
		const height = chart.height + (chart.axis ? AXIS_HEIGHT : 0);

		drawing.setAttribute("viewBox", `0 0 ${view.width} ${height}`);
		replace(drawing, chart.draw(scene), chart.axis && drawAxis(view, chart.height - 2), cursor);
	}
	replace(contentOf("transitions"), transitionTable(page));
	replace(byId("peaks"), peakTable(page));
	hideHover();
}

/* Shows this range of time, or the nearest that lies within the process's life. */
function show(from, to) {
	const { start, duration, setup } = page.process;
	const whole = Math.max(duration, LEAST_VIEW_SECONDS);
	const length = clamp(to - from, LEAST_VIEW_SECONDS, whole);
	const first = clamp(from, start, start + whole - length);
	const width = page.printing ? PRINT_WIDTH : Math.max(byId("bar").clientWidth, 200);

	page.view = new View(first, first + length, width, setup.timed);
	for (const id of ["earlier", "farther", "later", "whole"])
		byId(id).setAttribute("aria-disabled", length > whole - USEC);
	drawAll();
}

/* The same, and puts it in the address, so that a link can lead there. */
function go(from, to) {
	show(from, to);
	history.replaceState(null, "", `#process=${page.process.index}` +
		(page.chosen ? `&phase=${page.chosen.phase}` : "") +
		`&from=${page.view.from.toFixed(6)}&to=${page.view.to.toFixed(6)}`);
}

/* Phases that were forgotten are not one phase, and a brief process has none. */
function setChoice(phase) {
	const previous = page.chosen;

	page.chosen = phase && phase.phase >= 0 && !page.process.brief ? phase : null;
	replace(contentOf("phases"), phaseTable(page.process));
	replace(contentOf("links"), linkTable(page.process));
	showChoice(previous);
}

/* The panel must not cover what was just used to open it. */
function revealFocus() {
	if (document.activeElement.closest("section:not(#choice) tr"))
		document.activeElement.scrollIntoView({ block: "nearest" });
}

function choosePhase(phase) {
	page.visit = null;
	setChoice(phase);
	go(page.view.from, page.view.to);
	revealFocus();
}

function togglePhase(phase) {
	choosePhase(phase === page.chosen ? null : phase);
}

function chooseVisit(visit) {
	const { start, end, phase } = visit;

	page.visit = visit;
	if (phase === page.chosen)
		showVisits();
	else
		setChoice(phase);
	go(start - (end - start) / 2, end + (end - start) / 2);
	revealFocus();
}

function zoom(factor, time = (page.view.from + page.view.to) / 2) {
	go(time - (time - page.view.from) * factor, time + (page.view.to - time) * factor);
}

function pan(share) {
	const { from, to } = page.view;

	go(from + share * (to - from), to + share * (to - from));
}

/* The scale with most edges, or else the finest */
function bestScale(details) {
	const edges = scale => details.peaks.filter(isEdge)
		.filter(peak => peak.scale === scale).length;

	return [...details.scales.keys()].sort((a, b) => edges(b) - edges(a))[0];
}

function describeProcess({ samples, duration, transitions, phases, lost, setup, brief }) {
	const running = [...phases.keys()].filter(id => id > 0).length;

	if (isHistory()) {
		return `${formatCount(samples, "visit")} to ${formatCount(phases.size, "phase")} in ` +
			formatDuration(duration);
	}

	const changes = Object.entries(setup.changed).filter(([name]) => name !== "detector");

	return [
		`${formatCount(samples, setup.addresses ? "sample" : "row")} in ` +
			formatDuration(duration),
		lost && `${formatNumber(lost)} lost`,
		brief ? BRIEF_PHASE.class : (phases.has(-1) ? "over " : "") + formatCount(running, "phase"),
		!brief && formatCount(transitions, "transition"),
		[`detector ${setup.detector}`, ...changes.map(pair => pair.join("="))].join(", "),
	].filter(Boolean).join(" · ");
}

function chooseProcess(process) {
	page.process = process;
	page.curves = process.curves && readCurves(process.curves, process.start);
	page.scale = page.curves && page.curves.details ? bestScale(page.curves.details) : 0;

	replace(byId("process"), process.name, process.pid > 0 && `[${process.pid}]`);
	replace(byId("facts"), describeProcess(process));
	page.visit = null;
	setChoice(null);
	showProcesses();
	showCharts();
}

/* The table may be long, so the page moves on to what has changed. */
function switchProcess(process) {
	chooseProcess(process);
	go(0, Infinity);
	contentOf("timeline").scrollIntoView({ block: "nearest" });
}

function showProcesses() {
	if (page.trace.about.processes > 1)
		replace(contentOf("processes"), processTables(byId("filter").value));
}

function showAbout({ file, version, processes, samples, source }) {
	document.title = byId("title").textContent = `Phases in ${file}`;
	replace(byId("about"), `Read as ${source.format}`,
		processes !== 1 &&
			`: ${formatCount(samples, "sample")} of ${formatNumber(processes)} processes`,
		source.counters && source.counters.length > 0 && `, with ${source.counters.join(", ")}`,
		source.ignored.length > 0 && `; ignored ${source.ignored.join(", ")}`,
		source.ignored_more > 0 && ` and ${formatNumber(source.ignored_more)} more`, ".");
	replace(byId("warnings"), (source.warnings || []).map(text =>
		html("p", { class: "warning" }, `Warning: ${text}.`)));
	replace(byId("version"), `Made by phasectl ${version}.`);
}

function showAboutHistory({ about: { file, version }, end }) {
	document.title = byId("title").textContent = file ? `History of ${file}` : "History";
	replace(byId("about"), `From ${formatDate(0, 0)} to ${formatDate(end, 0)}, in the time zone ` +
		`${Intl.DateTimeFormat().resolvedOptions().timeZone}.`);
	replace(byId("version"), `Made by phasectl ${version}.`);
	byId("transitions").querySelector("h2").textContent = "Visits";
	byId("similarity").hidden = byId("wavelet").hidden = true;
}

function followAddress() {
	const wanted = new URLSearchParams(location.hash.slice(1)), { processes } = page.trace;

	chooseProcess(processes[Number(wanted.get("process"))] || processes[0]);
	setChoice(wanted.has("phase") && page.process.phases.get(Number(wanted.get("phase"))));
	show(clamp(Number(wanted.get("from")) || 0, 0, page.process.end),
		Number(wanted.get("to")) || Infinity);
}

function openPage() {
	page.trace = readTrace(byId("data").textContent);
	if (isHistory())
		showAboutHistory(page.trace);
	else
		showAbout(page.trace.about);
	if (!page.trace.processes.length) {
		byId("warnings").append(note("The file holds no process."));
		return;
	}

	document.querySelector("main").hidden = false;
	byId("processes").hidden = page.trace.about.processes === 1;
	followAddress();
	followControls();
}

document.addEventListener("DOMContentLoaded", openPage);
