/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processes, summed by name, and then those of the chosen name. */

const NAMES_SHOWN = 8;
const MEMBERS_SHOWN = 5;
const LIFE_WIDTH = 800;

/* Each process has its own ids, so a sum shows only when any of them ran. */
const RUNNING = { phase: 1, colour: "running", time: 1 };

function drawLife(visits, view) {
	return svg("svg", {
		viewBox: `${LEFT} 0 ${view.right - LEFT} 1`,
		preserveAspectRatio: "none",
		"aria-hidden": true,
	}, drawRibbon(barsOf(visits, view), 0, 1));
}

function visitsOfAll(processes) {
	if (processes.length === 1)
		return processes[0].visits;
	return processes.flatMap(process => process.visits)
		.filter(visit => visit.phase.colour !== "idle")
		.map(visit => ({ ...visit, phase: RUNNING })).sort((a, b) => a.start - b.start);
}

/* The sums that were made for the page also count the processes for which it had no room. */
function sumByName(processes, completeSums) {
	const groups = new Map();

	for (const process of processes)
		(groups.get(process.name) || groups.set(process.name, []).get(process.name)).push(process);

	return [...groups].map(([name, members]) => ({
		name,
		members,
		count: members.length,
		samples: sumOf(members, process => process.samples),
		transitions: sumOf(members, process => process.transitions),
		...completeSums.find(sum => sum.name === name),
	}));
}

function describePhaseCount(processes) {
	const brief = processes.filter(process => process.brief).length;

	if (brief === processes.length)
		return html("span", { class: "quiet" }, "too short");
	return formatNumber(sumOf(processes, process => process.transitions));
}

/* `membersOf` gives the processes that a row stands for. */
function activityColumns(membersOf) {
	const { about, end } = page.trace, view = new View(0, end || USEC, LIFE_WIDTH, true);
	const share = item => formatPercent(item.samples / about.samples || 0);

	return [
		!isHistory() && { title: "Share", value: item => item.samples, cell: share },
		valueColumn(isHistory() ? "Visits" : "Samples", item => item.samples, formatNumber,
			isHistory() ? "" : "wide"),
		{
			title: "Transitions",
			style: "wide",
			value: item => item.transitions,
			cell: item => describePhaseCount(membersOf(item)),
		},
		{
			title: `Over ${formatDuration(end)}`,
			style: "left life",
			value: item => Math.min(...membersOf(item).map(process => process.start)),
			cell: item => drawLife(visitsOfAll(membersOf(item)), view),
		},
	];
}

function nameTable(groups) {
	const describeMembers = ({ count, members }) => (count > 1 ? formatNumber(count)
		: html("span", { class: "quiet" }, `PID ${members[0].pid}`));

	return table("process-names", [
		valueColumn("Name", group => group.name, String, "left name"),
		{ title: "Processes", value: group => group.count, cell: describeMembers },
		...activityColumns(group => group.members),
	], groups, {
		sort: isHistory() ? "Visits" : "Share",
		limit: NAMES_SHOWN,
		key: group => group.name,
		choose: group => switchProcess(group.members[0]),
		isChosen: group => group.name === page.process.name,
	});
}

function memberTable({ name, members }) {
	return [html("h3", {}, "Named ", code(name)), table("process-members", [
		valueColumn("PID", process => process.pid, String, "left"),
		valueColumn("Lasts", process => process.duration, formatDuration),
		...activityColumns(process => [process]),
	], members, {
		limit: MEMBERS_SHOWN,
		key: process => process.index,
		choose: switchProcess,
		isChosen: process => process === page.process,
	})];
}

function processTables(sought) {
	const { processes, about } = page.trace, others = about.processes - processes.length;
	const matches = text => String(text).toLowerCase().includes(sought.toLowerCase());
	const groups = sumByName(processes.filter(({ name, pid }) => matches(`${name} ${pid}`)),
		about.names.filter(sum => matches(sum.name)));
	const chosen = groups.find(group => group.name === page.process.name);

	if (!groups.length)
		return note("No process has such a name or PID.");
	return [
		nameTable(groups),
		chosen && chosen.members.length > 1 && memberTable(chosen),
		others > 0 && note(`The page has no room for ${formatNumber(others)} more, with fewer ` +
			`${isHistory() ? "visits" : "samples"} than these; `,
		code(isHistory() ? "phasectl history" : "phasectl analyze"), " lists them all."),
	];
}
