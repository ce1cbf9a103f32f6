// SPDX-License-Identifier: GPL-2.0-or-later
// Random walks over a graph of objects, as in a recommender.
"use strict";
const fs = require("fs");

function makeWalk(count) {
	const users = Array.from({ length: count }, (_, id) => ({ id, visits: 0, follows: null }));
	const anyone = () => users[Math.floor(Math.random() * count)];

	for (const user of users)
		user.follows = [anyone(), anyone(), anyone(), anyone()];
	return () => {
		for (let walk = 0; walk < 100; walk++) {
			let user = anyone();

			for (let hop = 0; hop < 20; hop++) {
				user.visits++;
				user = user.follows[Math.floor(Math.random() * user.follows.length)];
			}
		}
	};
}

const now = () => Number(process.hrtime.bigint()) / 1e9;
const cpu = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;
const [path, ...lengths] = process.argv.slice(2);
const walks = [makeWalk(150), makeWalk(2500000)];
const rows = ["time,label,steps,cpu"];

// The compiler finishes its work before the first turn.
for (let i = 0; i < 600; i++)
	walks[i % 2]();
lengths.forEach((length, turn) => {
	const used = cpu(), start = now();
	let steps = 0;

	for (; now() < start + Number(length); steps++)
		walks[turn % 2]();
	rows.push([start, turn % 2 ? "large" : "small", steps, cpu() - used].join());
});
fs.writeFileSync(path, [...rows, `${now()},end,0,0\n`].join("\n"));
