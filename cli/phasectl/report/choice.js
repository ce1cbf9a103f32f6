/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The panel of the chosen phase. It lies over the foot of the window, so that it is in sight
 * wherever the choice was made. */

const VISITS_SHOWN = 20;

function describeTotals(phase) {
	return [
		phase.class,
		`${formatPercent(phase.time / page.process.duration || 0)} of the time`,
		formatCount(phase.visits, "visit"),
		`${formatDuration(phase.time / phase.visits)} each`,
	].join(" · ");
}

function showVisits() {
	const own = page.process.visits
		.filter(visit => visit.phase === page.chosen && visit.end > visit.start);

	replace(byId("visits"), table("choice-visits", [
		valueColumn("Start", visit => visit.start, start => formatTime(start, 3), "left"),
		lengthColumn(),
	], own, { sort: "Start", limit: VISITS_SHOWN, ...visitChoice() }));
}

function successorTable(phase) {
	const { links, phases } = page.process;
	const own = links.filter(link => link.from === phase.phase && phases.has(link.to));
	const all = sumOf(own, link => link.count), next = link => phases.get(link.to);

	if (!own.length)
		return note("Nothing followed it.");
	return table("choice-next", [
		{
			title: "Phase",
			style: "left name",
			value: link => link.to,
			cell: link => describePhase(next(link)),
		},
		valueColumn("Times", link => link.count, formatNumber),
		valueColumn("Share", link => link.count / all, formatPercent),
	], own, { sort: "Times", key: link => link.to, choose: link => choosePhase(next(link)) });
}

function rateList({ rates }) {
	return html("dl", {}, Object.entries(rates).map(([key, value]) => {
		const [name, unit] = rateTitle(key);

		return [html("dt", {}, name, " ", html("small", {}, unit)),
			html("dd", {}, formatRate(key, value))];
	}));
}

function choicePart(style, title, ...children) {
	return html("div", { class: style }, html("h3", {}, title), children);
}

/* The focus stays in the panel if it was there, and goes to the phase's row when that closes. */
function showChoice(previous) {
	const panel = byId("choice"), phase = page.chosen;
	const hadFocus = panel.contains(document.activeElement);
	const frames = phase ? framesOf(phase) : [];
	const flame = frames.length > 0 && new FlameGraph(frames);

	document.body.classList.toggle("choosing", Boolean(phase));
	panel.hidden = !phase;
	if (!phase) {
		if (hadFocus)
			focusKey(document, `phase-table ${previous.phase}`);
		return;
	}

	replace(byId("chosen"), describePhase(phase));
	replace(byId("totals"), describeTotals(phase));
	replace(contentOf("choice"),
		flame && choicePart("graph", "Flame graph", flame.scroller, flame.readout),
		choicePart("list", "Visits", html("div", { id: "visits", class: "rows" })),
		choicePart("list", "What follows it",
			html("div", { class: "rows" }, successorTable(phase))),
		Object.keys(phase.rates).length > 0 && choicePart("narrow", "Rates", rateList(phase)));
	showVisits();
	if (flame)
		flame.skipTrunk();
	if (hadFocus && !panel.contains(document.activeElement))
		panel.focus({ preventScroll: true });
}
