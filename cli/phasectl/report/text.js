/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Elements, and numbers as people read them. Text from a trace only ever becomes a text node. */

function fill(node, attributes, children) {
	for (const [name, value] of Object.entries(attributes))
		node.setAttribute(name, value);
	for (const child of children.flat(Infinity))
		if (child)
			node.append(child);
	return node;
}

function html(tag, attributes, ...children) {
	return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
	return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function focusKey(holder, key) {
	const found = [...holder.querySelectorAll("[data-key]")].find(node => node.dataset.key === key);

	if (found)
		found.focus({ preventScroll: true });
}

/* If one of the old children had the focus, the new one with the same `data-key` gets it. */
function replace(node, ...children) {
	const key = node.contains(document.activeElement) && document.activeElement.dataset.key;

	node.replaceChildren();
	fill(node, {}, children);
	if (key)
		focusKey(node, key);
}

function button(key, attributes, action, ...children) {
	const node = html("button", { ...attributes, "data-key": key }, children);

	node.addEventListener("click", action);
	return node;
}

/* Lets an element act like a button. */
function whenActivated(node, action) {
	node.addEventListener("click", action);
	node.addEventListener("keydown", event => {
		if (event.key === "Enter" || event.key === " ") {
			event.preventDefault();
			action();
		}
	});
}

function byId(id) {
	return document.getElementById(id);
}

function contentOf(id) {
	return byId(id).querySelector(".content");
}

function note(...children) {
	return html("p", { class: "note" }, children);
}

function code(text) {
	return html("code", {}, text);
}

function clamp(value, least, most) {
	return Math.min(Math.max(value, least), most);
}

function sumOf(items, value) {
	return items.reduce((sum, item) => sum + value(item), 0);
}

function formatNumber(value, decimals = 0) {
	const [whole, fraction] = value.toFixed(decimals).split(".");

	return whole.replace(/\B(?=(\d{3})+$)/g, ",") + (fraction ? `.${fraction}` : "");
}

function formatCount(count, noun, plural = `${noun}s`) {
	return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

function formatPercent(share) {
	return `${(100 * share).toFixed(1)}%`;
}

function formatQuantity(value, digits = 3) {
	if (!Number.isFinite(value))
		return "–";

	const size = Number(Math.abs(value).toPrecision(digits));
	const power = clamp(Math.floor(Math.log10(size) / 3), 0, 5);
	const text = size && (size < 1e-4 || size >= 1e18) ? size.toExponential()
		: Number((size / 1000 ** power).toPrecision(digits)) + " kMGTP"[power].trim();

	return (value < 0 ? "−" : "") + text;
}

function formatDuration(seconds) {
	const [size, unit] = seconds < 0.9995 ? [1e-3, "ms"] : seconds < 600 ? [1, "s"]
		: seconds < 36000 ? [60, "min"] : [3600, "h"];
	const value = seconds / size;

	return `${value < 1000 ? Number(value.toPrecision(3)) : formatNumber(value)} ${unit}`;
}

/* The decimals that tell apart values a `step` apart */
function decimalsFor(step) {
	return clamp(Math.ceil(-Math.log10(step) - 1e-9), 0, 6);
}

/* 1, 2 or 5 times a power of ten, no less than `least` */
function roundStep(least) {
	const power = 10 ** Math.floor(Math.log10(least));

	return power * [1, 2, 5, 10].find(factor => factor * power >= least);
}

function multiples(step, from, to) {
	const first = Math.ceil(from / step - 1e-9);
	const count = Math.floor(to / step + 1e-9) - first + 1;

	return Array.from({ length: count }, (_, i) => (first + i) * step);
}

const RATE_TITLES = new Map([
	["cpu_load", ["CPU load", "CPUs"]],
	["kernel_share", ["Kernel", "share of CPU time"]],
	["memory_share", ["Memory waits", "share of CPU time"]],
	["data_bytes", ["Data", "that it ranges over"]],
	["ipc", ["IPC", "instructions per cycle"]],
	["stall_share", ["Stalls", "share of cycles"]],
]);

const UNIT_TITLES = new Map([
	["_pki", "per 1,000 instructions"],
	["_per_sec", "per second"],
	["_per_instruction", "per instruction"],
]);

/* The name and the unit of a rate with this key */
function rateTitle(key) {
	const suffix = [...UNIT_TITLES.keys()].find(ending => key.endsWith(ending));

	if (suffix)
		return [key.slice(0, -suffix.length), UNIT_TITLES.get(suffix)];
	return RATE_TITLES.get(key) || [key, ""];
}

function formatBytes(bytes) {
	const units = ["B", "KiB", "MiB", "GiB", "TiB"];
	const power = clamp(Math.floor(Math.log2(bytes / 0.976) / 10), 0, units.length - 1);
	const value = bytes / 1024 ** power;

	return `${Number(value.toPrecision(value < 10 ? 2 : 3))} ${units[power]}`;
}

function formatRate(key, value) {
	return key === "data_bytes" && value > 0 ? formatBytes(value) : formatQuantity(value);
}
