/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables: processes, phases, what follows what, and transitions. */

const MATRIX_PHASES = 16;
const PHASES_SHOWN = 24;
const PROGRAMS_SHOWN = 3;

/* A column is [heading, what a row shows in it, its class]. A row may be chosen, with `choose`,
 * and `below` may give it a second line. */
function table(columns, items, { choose, below = () => null } = {}) {
	const rowOf = item => {
		const row = html("tr", choose ? { tabindex: 0 } : {}, columns.map(([, cell, style = ""]) =>
			html("td", { class: style }, cell(item))));

		if (choose) {
			row.addEventListener("click", () => choose(item));
			row.addEventListener("keydown", event => event.key === "Enter" && choose(item));
		}
		return [row, below(item) && html("tr", { class: "below" }, html("td", {}),
			html("td", { class: "left prose", colspan: columns.length - 1 }, below(item)))];
	};

	return html("div", { class: "scroll" }, html("table", {},
		html("thead", {}, html("tr", {}, columns.map(([heading, , style = ""]) =>
			html("th", { class: style, scope: "col" }, heading)))),
		html("tbody", {}, items.map(rowOf))));
}

/* Shows the first `count` items, and more on request. */
function longTable(items, count, draw) {
	const holder = html("div", {}, draw(items.slice(0, count)));

	if (items.length > count) {
		const more = html("button", { class: "more" }, "Show more");

		more.addEventListener("click", () => holder.replaceWith(longTable(items, 4 * count, draw)));
		holder.append(note(more, ` ${formatNumber(count)} of ${formatNumber(items.length)}`));
	}
	return holder;
}

function drawLife(process, view) {
	return svg("svg", {
		viewBox: `${LEFT} 0 ${view.right - LEFT} 1`,
		preserveAspectRatio: "none",
		"aria-hidden": true,
	}, drawRibbon(barsOf(process.visits, view), 0, 1));
}

function processTable(processes, end, choose, isChosen) {
	const view = new View(0, end || USEC, 800, true);
	const columns = [
		["PID", process => String(process.pid)],
		["Name", process => process.name, "left"],
		[isHistory() ? "Visits" : "Samples", process => formatNumber(process.samples)],
		["Transitions", process => formatNumber(process.transitions)],
		[`Its phases, over ${isHistory() ? "these" : "the trace's"} ${formatDuration(end)}`,
			process => drawLife(process, view), "life"],
	];

	return longTable(processes, 8, shown => {
		const drawn = table(columns, shown, { choose });

		drawn.querySelectorAll("tbody tr").forEach((row, i) => {
			row.dataset.index = shown[i].index;
			row.setAttribute("aria-current", isChosen(shown[i]));
		});
		return drawn;
	});
}

/* Its main programs, where several ran, and then its most distinctive functions */
function namesOf(phase) {
	const programs = (phase.programs || []).slice(0, PROGRAMS_SHOWN);

	return [...programs.map(program => ({ ...program, kind: "program" })),
		...(phase.functions || []).map(item => ({ ...item, kind: "function" }))];
}

function nameOf(phase) {
	return namesOf(phase).length ? namesOf(phase)[0].name : "";
}

function listShares(items) {
	return items.map(({ name, share, kind = "function" }) =>
		html("span", { class: kind },
			html("span", { class: "quiet" }, `${Math.round(100 * share)}% `), code(name)));
}

function listNames(phase) {
	return [listShares(namesOf(phase)), phase.memory_functions && html("div", {},
		html("span", { class: "quiet" }, "Waiting for memory: "),
		listShares(phase.memory_functions))];
}

function memoryNote(phases) {
	const has = source => phases.some(phase => phase.memory_source === source);
	const estimated = "estimated from the samples' registers";

	if (!has("counters") && !has("registers"))
		return note("Memory waits are not known: neither counters nor registers tell of them.");
	return note("Memory waits are ",
		has("counters") ? "from counters" : `${estimated}, not counted`,
		has("counters") && has("registers") && `, or ${estimated} where they do not tell`, ".",
		phases.some(phase => phase.memory_functions) &&
			" The functions that wait have their shares of the phase's waiting.");
}

function phaseTable(process) {
	const phases = [...process.phases.values()].filter(phase => phase.phase >= 0);
	const keys = new Set(phases.flatMap(phase => Object.keys(phase.rates)));
	const rateColumn = key => {
		const [name, unit] = rateTitle(key);

		return [[html("span", { class: "rate" }, name), html("small", {}, unit)],
			phase => formatRate(key, phase.rates[key])];
	};
	const columns = [
		["Phase", chip, "left"],
		["Class", phase => phase.class, "left"],
		["Share", phase => formatPercent(phase.time / process.duration || 0)],
		["Time", phase => formatDuration(phase.time)],
		["Visits", phase => formatNumber(phase.visits)],
		["Mean length", phase => formatDuration(phase.time / phase.visits)],
		...[...keys].map(rateColumn),
	];
	const below = phase => nameOf(phase) && listNames(phase);
	const programs = phases.some(phase => phase.programs) ? "its programs, in bold, and " : "";

	if (phases.length > PHASES_SHOWN)
		phases.sort((a, b) => b.time - a.time);
	return [
		longTable(phases, PHASES_SHOWN, shown => table(columns, shown, { below })),
		phases.some(nameOf) && note(`Under each phase are ${programs}the functions that ` +
			(isHistory() ? "ran most" : "tell it apart best") +
			", with their shares of its CPU time."),
		process.transitions > 0 && !isHistory() && memoryNote(phases),
	];
}

function linkMatrix(phases, links) {
	const most = Math.max(...links.map(link => link.count));
	const cell = (from, to) => {
		const link = links.find(item => item.from === from.phase && item.to === to.phase);
		const heat = html("span", { class: "heat" });

		heat.style.opacity = link ? 0.08 + 0.32 * link.count / most : 0;
		return link && [heat, formatNumber(link.count)];
	};

	return table([["From ↓  To →", chip, "left"],
		...phases.map(to => [chip(to), from => cell(from, to)])], phases);
}

function linkList(process) {
	const successors = from => process.links.filter(link => link.from === from.phase)
		.sort((a, b) => b.count - a.count).map(link => html("span", { class: "pair" },
			chip(process.phases.get(link.to)), ` ×${formatNumber(link.count)}`));

	return longTable([...process.phases.values()], PHASES_SHOWN, shown =>
		table([["From", chip, "left"], ["To", successors, "left prose"]], shown));
}

function linkTable(process) {
	if (!process.transitions)
		return note(`This process never left ${isHistory() ? "its" : "the idle"} phase.`);

	return [
		process.phases.size > MATRIX_PHASES ? linkList(process)
			: linkMatrix([...process.phases.values()], process.links),
		note("How many times each phase led to each other.",
			process.links.some(({ from, to }) => from === to && from >= 0) &&
			" A phase leads to itself where two ids later proved to be one phase."),
	];
}

/* The id as it was announced, and what became of it. */
function describeTarget({ to, phase }) {
	if (phase.phase < 0)
		return chip({ ...phase, label: String(to) });
	return [chip(phase),
		to !== phase.phase && html("span", { class: "quiet" }, ` announced as ${to}`)];
}

function transitionTable(process, view, origin, choose) {
	const visits = process.visits.filter(visit => visit.sequence || isHistory());
	const shown = visits.filter(visit => view.shows(visit.start, visit.start));
	const lasts = ["Lasts", visit => formatDuration(visit.time) +
		(visit.count > 1 ? ` in ${formatNumber(visit.count)} visits` : "")];
	const columns = isHistory() ? [
		["Start", visit => formatDate(visit.start, 3), "left"],
		["Phase", describeTarget, "left"],
		["Class", visit => visit.class, "left"],
		lasts,
		["The phase's main function", visit => code(nameOf(visit.phase)), "left"],
	] : [
		["No.", visit => formatNumber(visit.sequence)],
		["Onset (s)", visit => formatNumber(visit.start, 3)],
		origin > 0 && ["Source's clock", visit => (origin + visit.start).toFixed(3)],
		["From", visit => String(visit.from)],
		["To", describeTarget, "left"],
		["Class", visit => visit.class, "left"],
		lasts,
		["Seen after", visit => formatDuration(visit.delay)],
		["Confidence", visit => visit.confidence.toFixed(2)],
		["Detectors", visit => visit.detectors.join(", "), "left"],
	].filter(Boolean);

	if (!shown.length)
		return note(visits.length ? "There is no transition in view." : "There was no transition.");
	return [
		shown.length < visits.length && note("Those in view."),
		visits.length < process.transitions &&
			note("Of short visits that were pooled, the first is listed."),
		longTable(shown, 50, some => table(columns, some, { choose })),
	];
}
