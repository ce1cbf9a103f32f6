/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables of one process: its phases, what follows what, and its transitions. */

const MATRIX_PHASES = 16;
const PHASES_SHOWN = 24;
const PROGRAMS_SHOWN = 3;
const TRANSITIONS_SHOWN = 20;

function chip(phase) {
	return html("span", { class: `chip ${phase.colour}` }, phase.label);
}

/* `place` tells it from the other buttons of that phase. */
function phaseButton(phase, place) {
	return button(`${place} ${phase.phase}`, {
		class: `chip ${phase.colour}`,
		title: nameOf(phase),
		"aria-pressed": phase === page.chosen,
	}, () => togglePhase(phase), phase.label);
}

/* Its main programs, where several ran, and then its most distinctive functions */
function namesOf(phase) {
	const programs = (phase.programs || []).slice(0, PROGRAMS_SHOWN);

	return [...programs.map(program => ({ ...program, kind: "program" })),
		...(phase.functions || []).map(item => ({ ...item, kind: "function" }))];
}

/* A phase that runs no code goes by its class. */
function nameOf(phase) {
	return phase.name || (phase.phase === 0 || phase.class === "blocked" ? phase.class : "");
}

function drawName(phase) {
	return phase.name ? code(phase.name) : html("span", { class: "quiet" }, nameOf(phase));
}

function describePhase(phase) {
	return [chip(phase), " ", drawName(phase)];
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

function rateColumn(key) {
	const [title, unit] = rateTitle(key);

	return {
		...valueColumn(title, phase => phase.rates[key], value => formatRate(key, value), "wide"),
		unit,
	};
}

function phaseTable(process) {
	const phases = [...process.phases.values()].filter(phase => phase.phase >= 0);
	const rates = new Set(phases.flatMap(phase => Object.keys(phase.rates)));
	const named = phases.some(phase => phase.name);
	const programs = phases.some(phase => phase.programs) ? "its programs, in bold, and " : "";

	if (process.brief) {
		return note(`This process ran for ${formatDuration(process.duration)}, which is too ` +
			"short for phases. With ", code("--set group=yes"),
		", all the processes have one stream of phases.");
	}
	return [
		table("phase-table", [
			{ title: "Phase", style: "left tight", value: phase => phase.phase, cell: chip },
			named && { title: "Name", style: "left name", value: nameOf, cell: drawName },
			valueColumn("Class", phase => phase.class, String, named ? "left wide" : "left"),
			valueColumn("Share", phase => phase.time / process.duration || 0, formatPercent),
			valueColumn("Time", phase => phase.time, formatDuration, "wide"),
			valueColumn("Visits", phase => phase.visits, formatNumber),
			valueColumn("Mean length", phase => phase.time / phase.visits, formatDuration),
			...[...rates].map(rateColumn),
		], phases, {
			sort: "Share",
			limit: PHASES_SHOWN,
			key: phase => phase.phase,
			choose: togglePhase,
			isChosen: phase => phase === page.chosen,
			below: phase => namesOf(phase).length > 0 && listNames(phase),
		}),
		named && note(`Under each phase are ${programs}the functions that ` +
			(isHistory() ? "ran most" : "tell it apart best") +
			", with their shares of its CPU time."),
		process.missing_names && note(process.missing_names),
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

	return table("link-matrix", [
		{
			title: "From ↓  To →",
			style: "left name",
			cell: from => [phaseButton(from, "from"),
				html("span", { class: "wide" }, " ", drawName(from))],
		},
		...phases.map(to => ({ title: phaseButton(to, "to"), cell: from => cell(from, to) })),
	], phases);
}

function linkList({ links, phases }) {
	const successors = from => links.filter(link => link.from === from.phase)
		.sort((a, b) => b.count - a.count).map(link => html("span", { class: "pair" },
			phaseButton(phases.get(link.to), `after ${from.phase}`),
			` ×${formatNumber(link.count)}`));

	return table("link-list", [
		{
			title: "From",
			style: "left",
			value: from => from.phase,
			cell: from => phaseButton(from, "from"),
		},
		{ title: "To", style: "left prose", cell: successors },
	], [...phases.values()], { limit: PHASES_SHOWN });
}

function linkTable(process) {
	if (process.brief)
		return note("This process was too short for phases.");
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
	return [describePhase(phase),
		to !== phase.phase && html("span", { class: "quiet" }, ` announced as ${to}`)];
}

function lengthColumn() {
	return {
		title: "Lasts",
		value: visit => visit.time,
		cell: visit => formatDuration(visit.time) +
			(visit.count > 1 ? ` in ${formatNumber(visit.count)} visits` : ""),
	};
}

/* The options of a table whose rows are visits */
function visitChoice() {
	return {
		key: visit => visit.sequence,
		choose: chooseVisit,
		isChosen: visit => visit === page.visit,
	};
}

function transitionColumns(origin) {
	const start = visit => visit.start;
	const to = { style: "left name", value: visit => visit.phase.phase, cell: describeTarget };
	const kind = valueColumn("Class", visit => visit.class, String, "left wide");

	return isHistory() ? [
		valueColumn("Start", start, time => formatDate(time, 3), "left date"),
		{ ...to, title: "Phase" },
		kind,
		lengthColumn(),
	] : [
		valueColumn("No.", visit => visit.sequence, formatNumber, "wide"),
		valueColumn("Onset (s)", start, time => formatNumber(time, 3)),
		origin > 0 &&
			valueColumn("Source's clock", start, time => (origin + time).toFixed(3), "wide"),
		valueColumn("From", visit => visit.from, String, "wide"),
		{ ...to, title: "To" },
		kind,
		lengthColumn(),
		valueColumn("Seen after", visit => visit.delay, formatDuration, "wide"),
		valueColumn("Confidence", visit => visit.confidence, value => value.toFixed(2), "wide"),
		valueColumn("Detectors", visit => visit.detectors.join(", "), String, "left wide"),
	];
}

function transitionTable({ process, view, trace }) {
	const visits = process.visits.filter(visit => visit.sequence || isHistory());
	const shown = visits.filter(visit => view.shows(visit.start, visit.start));

	if (!shown.length)
		return note(visits.length ? "There is no transition in view." : "There was no transition.");
	return [
		shown.length < visits.length && note("Those in view."),
		visits.length < process.transitions &&
			note("Of short visits that were pooled, the first is listed."),
		table("transition-table", transitionColumns(trace.origin), shown,
			{ limit: TRANSITIONS_SHOWN, ...visitChoice() }),
	];
}
