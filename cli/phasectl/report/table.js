/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A table that can be sorted, and shows more rows on request. */

/* By a table's id: its order and its length, which outlast each drawing of it */
const tableStates = new Map();

/* Those without a value come last either way. */
function sortItems(items, value, descending) {
	const isKnown = item => typeof value(item) === "string" || Number.isFinite(value(item));
	const compare = (a, b) => (typeof a === "string" ? a.localeCompare(b) : a - b);

	return [
		...items.filter(isKnown).sort((a, b) =>
			(descending ? -1 : 1) * compare(value(a), value(b))),
		...items.filter(item => !isKnown(item)),
	];
}

/* A column has a `title`, and may have a `unit` and a `style`. `cell` gives what a row shows in it,
 * and `value` what it is sorted by. A column of the style "left" is first sorted upwards.
 *
 * `sort` is the title of the column that starts sorted, and `limit` the number of rows that start
 * shown. A row can be chosen, with `choose`; `key` then names it, and `isChosen` marks it. `below`
 * may give it a second line. */
class Table {
	constructor(id, columns, items, options) {
		Object.assign(this, { id, items, columns: columns.filter(Boolean) }, options);
		if (!tableStates.has(id))
			tableStates.set(id, { count: options.limit || Infinity, sort: options.sort });
		this.state = tableStates.get(id);
		this.node = html("div", { id });
		this.draw();
	}

	isDescending({ style = "" }) {
		return style.includes("left") === Boolean(this.state.reversed);
	}

	sortBy({ title }) {
		this.state.reversed = this.state.sort === title && !this.state.reversed;
		this.state.sort = title;
		this.draw();
	}

	/* The button goes with the last rows, so the focus moves on to the first new one. */
	showMore() {
		const shown = this.state.count;

		this.state.count *= 4;
		this.draw();
		if (this.state.count >= this.items.length)
			this.node.querySelectorAll("tr[tabindex]")[shown].focus({ preventScroll: true });
	}

	drawHeading(column, i) {
		const title = [column.title, column.unit && html("small", {}, column.unit)];
		const order = this.isDescending(column) ? "descending" : "ascending";

		return html("th", {
			class: column.style || "",
			scope: "col",
			...column.title === this.state.sort && { "aria-sort": order },
		}, column.value
			? button(`${this.id} column ${i}`, { class: "sort" }, () => this.sortBy(column), title)
			: title);
	}

	drawRow(item) {
		const below = this.below && this.below(item);
		const row = html("tr", { tabindex: this.choose ? 0 : -1 }, this.columns.map(column =>
			html("td", { class: column.style || "" }, column.cell(item))));
		const rows = [row, below && html("tr", { class: "below" }, html("td", {}),
			html("td", { class: "left prose", colspan: this.columns.length - 1 }, below))];

		if (this.choose) {
			row.dataset.key = `${this.id} ${this.key(item)}`;
			for (const each of rows.filter(Boolean)) {
				each.setAttribute("aria-current", Boolean(this.isChosen && this.isChosen(item)));
				whenActivated(each, () => this.choose(item));
			}
		}
		return rows;
	}

	draw() {
		const { columns, items, state: { count, sort } } = this;
		const sorted = columns.find(column => column.title === sort);
		const rows = sorted ? sortItems(items, sorted.value, this.isDescending(sorted)) : items;

		replace(this.node,
			html("div", { class: "scroll" }, html("table", {},
				html("thead", {}, html("tr", {},
					columns.map((column, i) => this.drawHeading(column, i)))),
				html("tbody", {}, rows.slice(0, count).map(item => this.drawRow(item))))),
			items.length > count && note(
				button(`${this.id} more`, { class: "more" }, () => this.showMore(), "Show more"),
				` ${formatNumber(count)} of ${formatNumber(items.length)}`));
	}
}

function table(id, columns, items, options = {}) {
	return new Table(id, columns, items, options).node;
}

/* A column that shows the value by which it is sorted. The style "wide" leaves it off a phone. */
function valueColumn(title, value, format, style = "") {
	return { title, value, style, cell: item => format(value(item)) };
}
