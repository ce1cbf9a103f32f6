/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Times as the page shows them. The history has times of day, in the browser's zone. */

const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600,
	43200];
const DAY = 86400;

function isHistory() {
	return page.trace.about.history;
}

function zoneOffset(time) {
	return -60 * new Date(1000 * (page.trace.origin + time)).getTimezoneOffset();
}

/* "2027-01-02 03:12:04.113" */
function formatDate(time, decimals) {
	const local = page.trace.origin + time + zoneOffset(time);
	const [whole, fraction] = local.toFixed(decimals).split(".");

	return new Date(1000 * whole).toISOString().slice(0, 19).replace("T", " ") +
		(fraction ? `.${fraction}` : "");
}

function formatTime(time, decimals) {
	return isHistory() ? formatDate(time, decimals) : `${formatNumber(time, decimals)} s`;
}

/* Round times of day, at least `least` apart. Midnight has the date. */
function clockTicks(from, to, least) {
	const step = least < 1 ? roundStep(least)
		: CLOCK_STEPS.find(each => each >= least) || DAY * roundStep(Math.max(least / DAY, 1));
	const offset = page.trace.origin + zoneOffset(from);

	return multiples(step, from + offset, to + offset).map(local => {
		const [day, clock] = formatDate(local - offset, decimalsFor(step)).split(" ");
		const brief = step < 60 ? clock : clock.slice(0, 5);

		return { time: local - offset, label: step >= DAY || clock === "00:00:00" ? day : brief };
	});
}
