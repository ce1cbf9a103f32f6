/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A phase's flame graph, with the callers on top. */

const FRAME_HEIGHT = 18;
const FRAME_SHADES = 4;
/* Of the callers that all stacks share, only so many start in view. */
const TRUNK_SHOWN = 2;

/* Without stacks, it has one row: the phase's main functions. */
function framesOf(phase) {
	const frames = page.curves ? page.curves.frames.filter(item => item.phase === phase.phase) : [];

	return frames.length ? frames : (phase.functions || []).map(item => ({ ...item, depth: 0 }));
}

/* Gives each frame its `left`, as a share of the whole, and its `caller`. */
function layOutFrames(frames) {
	const root = { left: 0, next: 0, share: 1, depth: -1 }, path = [root];

	return frames.map(({ name, depth, share }) => {
		const caller = path[depth], left = caller.next;

		caller.next += share;
		return (path[depth + 1] = { name, depth, share, caller, left, next: left });
	});
}

function isCalledBy(frame, caller) {
	return Boolean(frame) && (frame === caller || isCalledBy(frame.caller, caller));
}

function shadeOf(name) {
	return sumOf([...name], letter => letter.codePointAt(0)) % FRAME_SHADES;
}

function describeFrame({ name, share }) {
	return [html("b", {}, formatPercent(share)), " ", code(name)];
}

class FlameGraph {
	constructor(frames) {
		this.frames = layOutFrames(frames);
		this.widened = this.frames[0].caller;
		this.canvas = html("div", { class: "frames" });
		this.readout = html("p", { class: "readout", role: "status" });
		this.scroller = html("div", { class: "flame", role: "group", "aria-label": "Flame graph" },
			this.canvas);
		this.canvas.style.height =
			`${FRAME_HEIGHT * (1 + Math.max(...frames.map(frame => frame.depth)))}px`;
		this.draw(this.frames[0]);
		replace(this.readout, html("span", { class: "quiet" }, frames.some(frame => frame.depth)
			? "Callers are on top. Choose a function to widen it."
			: "There are no stacks of this phase, so these are the functions that ran."));
	}

	/* Call it once the graph is on the page. */
	skipTrunk() {
		const fork = this.frames.findIndex(frame => frame.share < 0.95);
		const trunk = fork < 0 ? this.frames.length : fork;

		this.scroller.scrollTop = FRAME_HEIGHT * (trunk - TRUNK_SHOWN);
	}

	widen(frame) {
		this.widened = frame === this.widened ? this.frames[0].caller : frame;
		this.draw(frame);
	}

	findNeighbour(frame, key) {
		const row = this.shown.filter(other => other.depth === frame.depth);

		return {
			ArrowLeft: row[row.indexOf(frame) - 1],
			ArrowRight: row[row.indexOf(frame) + 1],
			ArrowUp: frame.depth > 0 && frame.caller,
			ArrowDown: sortItems(this.shown.filter(other => other.caller === frame),
				other => other.share, true)[0],
		}[key];
	}

	drawFrame(frame, i, isTabStop) {
		const { left, share } = this.widened, above = frame.depth < this.widened.depth;
		const node = button(`frame ${i}`, {
			class: `frame ${above ? "above" : `shade${shadeOf(frame.name)}`}`,
			tabindex: isTabStop ? 0 : -1,
		}, () => this.widen(frame), html("span", {}, frame.name));

		node.style.top = `${FRAME_HEIGHT * frame.depth}px`;
		node.style.left = above ? 0 : `${100 * (frame.left - left) / share}%`;
		node.style.width = above ? "100%" : `${100 * frame.share / share}%`;
		for (const type of ["focus", "pointerenter"])
			node.addEventListener(type, () => replace(this.readout, describeFrame(frame)));
		node.addEventListener("keydown", event => {
			if (event.key.startsWith("Arrow")) {
				(this.findNeighbour(frame, event.key) || frame).node.focus();
				event.preventDefault();
			}
		});
		return (frame.node = node);
	}

	draw(tabStop) {
		const isShown = frame => isCalledBy(frame, this.widened) || isCalledBy(this.widened, frame);

		this.shown = this.frames.filter(isShown);
		replace(this.canvas, this.frames.map((frame, i) =>
			isShown(frame) && this.drawFrame(frame, i, frame === tabStop)));
	}
}
