// V8 moving between jobs. usage: node node_jobs.js TRUTH.csv SEED SECONDS [ONLY_JOB]
"use strict";
const crypto = require("crypto");
const fs = require("fs");

const [path, seed, seconds, only] = process.argv.slice(2);
const now = () => Number(process.hrtime.bigint()) / 1e9;
const generator = (state) => () => (state = (state * 48271) % 2147483647) / 2147483647;
const data = generator(12345);
const words = Array.from({ length: 6000 }, () => data().toString(36).slice(2, 9));
const rows = words.slice(0, 1000).map((name, id) => ({ id, name, score: data(), tags: [name] }));
const text = words.join(" ");
const tree = (depth) => (depth ? { left: tree(depth - 1), right: tree(depth - 1) } : { text });
const cache = Array.from({ length: 2000 }, () => tree(7));

const jobs = {
  json: () => JSON.parse(JSON.stringify(rows)),
  regex: () => text.replace(/\b([a-m])(\w*)(\d)\b/g, "$3$2$1"),
  sort: () => [...rows, ...rows, ...rows].sort((a, b) => a.score - b.score),
  map: () => {
    const counts = new Map();
    for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  },
  crypto: () => {
    for (let i = 0; i < 20; i++) crypto.createHmac("sha256", words[i]).update(text).digest("hex");
  },
  allocate: () => {
    for (let i = 0; i < 100; i++) {
      const made = tree(7);
      if (i % 10 === 0) cache[Math.floor(data() * cache.length)] = made;
    }
  },
};

const names = only ? [only] : Object.keys(jobs);
for (const warm = now() + 2; now() < warm; ) names.forEach((name) => jobs[name]());
const order = generator(Number(seed) * 7919 + 104729);
const log = ["time,label"];
for (let at = -1, stop = now() + Number(seconds); now() < stop; ) {
  const next = (at + 1 + Math.floor(order() * (names.length - 1))) % names.length;
  if (next !== at) log.push(`${now().toFixed(6)},${names[next]}`);
  at = next;
  for (const until = now() + 0.08 * 15 ** order(); now() < until; ) jobs[names[at]]();
}
log.push(`${now().toFixed(6)},end\n`);
fs.writeFileSync(path, log.join("\n"));
