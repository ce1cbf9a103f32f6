/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loops in C, on small and on large data by turns. README.md gives the usage. */
#include <err.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SMALL_BYTES (16U << 10)
#define LARGE_BYTES (512U << 20)
#define LINE_WORDS 8
#define STRETCH_WORDS 1024
#define GOLDEN_RATIO 0x9e3779b97f4a7c15U
#define KERNEL __attribute__((noinline)) static uint64_t

struct data {
	uint64_t *words;
	size_t count, at;
};

static uint64_t seed = 88172645463325252U;
static volatile uint64_t sink;

static inline uint64_t xorshift(uint64_t *state)
{
	*state ^= *state << 13;
	*state ^= *state >> 7;
	return *state ^= *state << 17;
}

static double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static uint64_t *next_stretch(struct data *data)
{
	data->at = (data->at + STRETCH_WORDS) % data->count;
	return data->words + data->at;
}

KERNEL chase(struct data *data)
{
	void **link = (void **)(data->words + data->at);

	for (int i = 0; i < 4000; i++)
		link = *link;
	return data->at = (uint64_t *)link - data->words;
}

KERNEL scatter(struct data *data)
{
	uint64_t state = xorshift(&seed) * GOLDEN_RATIO;
	uint64_t mask = data->count - 1, *words = data->words;

	for (int i = 0; i < 20000; i++)
		words[xorshift(&state) & mask] += i;
	return state;
}

/* A hash table's look-ups, whose index is a remainder */
KERNEL table(struct data *data)
{
	uint64_t sum = xorshift(&seed), length = data->count - 1;

	for (int i = 0; i < 5000; i++)
		sum += data->words[(sum + i) * GOLDEN_RATIO % length];
	return sum;
}

/* Makes the same number of dependent probes on either size. */
KERNEL search(struct data *data)
{
	uint64_t sum = 0;

	for (int i = 0; i < 600; i++) {
		size_t at = xorshift(&seed) & (data->count - 1);

		for (int probe = 0; probe < 8; probe++)
			at = (data->words[at] * GOLDEN_RATIO >> 20 ^ seed) & (data->count - 1);
		sum += at;
	}
	return sum;
}

/* One dependent miss, then arithmetic of about the same length. */
KERNEL mixed(struct data *data)
{
	uint64_t hash = xorshift(&seed);

	for (int i = 0; i < 1500; i++) {
		hash += data->words[hash & (data->count - 1)];
		for (int k = 0; k < 70; k++)
			hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U + k;
	}
	return hash;
}

KERNEL stream(struct data *data)
{
	for (int round = 0; round < 200; round++) {
		uint64_t *words = next_stretch(data);

		for (int i = 0; i < STRETCH_WORDS; i++)
			words[i] = words[i] * 3 + 1;
	}
	return 0;
}

/* Sweeps the data too, but so slowly that the prefetcher hides it. */
KERNEL digest(struct data *data)
{
	uint64_t hash = 1;

	for (int round = 0; round < 20; round++) {
		const uint8_t *bytes = (uint8_t *)next_stretch(data);

		for (size_t i = 0; i < STRETCH_WORDS * sizeof(uint64_t); i++)
			hash = (hash ^ bytes[i]) * 0x100000001b3U;
	}
	return hash;
}

/* Stalls, but on the divider. */
KERNEL divide(struct data *data)
{
	double x = 1.5;

	for (int round = 0; round < 20; round++) {
		const uint64_t *words = next_stretch(data);

		for (int i = 0; i < STRETCH_WORDS; i++)
			x = sqrt((double)(words[i] & 255) / x + 2);
	}
	return (uint64_t)x;
}

/* The rest never touch the data, but hold its address beside numbers that could index it. */
KERNEL modulo(struct data *data)
{
	uint64_t x = xorshift(&seed);

	for (int i = 0; i < 20000; i++)
		x = (x * 48271 + (uintptr_t)data->words) % (data->count + 15 + i);
	return x;
}

KERNEL lehmer(struct data *data)
{
	uint64_t x = xorshift(&seed), prime = 5000011 + (seed == 0);

	for (int i = 0; i < 20000; i++)
		x = (x * 48271 + (uintptr_t)data->words) % prime;
	return x;
}

KERNEL hash(struct data *data)
{
	uint32_t x = xorshift(&seed), sum = 0;

	for (int i = 0; i < 50000; i++) {
		x = (x ^ x >> 16) * 0x85ebca6bU + i;
		sum += x & (data->count - 1);
	}
	return sum;
}

KERNEL spin(struct data *data)
{
	for (int i = 0; i < 100000; i++)
		sink++;
	return 0;
}

KERNEL draw(struct data *data)
{
	uint64_t sum = 0;

	for (int i = 0; i < 20000; i++)
		sum += random() & (data->count - 1);
	return sum;
}

static const struct kernel {
	const char *name;
	uint64_t (*step)(struct data *data);
} kernels[] = {
	{ "chase", chase },   { "scatter", scatter },
	{ "search", search }, { "mixed", mixed },
	{ "stream", stream }, { "digest", digest },
	{ "divide", divide }, { "modulo", modulo },
	{ "hash", hash },     { "spin", spin },
	{ "random", draw },   { "table", table },
	{ "lehmer", lehmer }, { 0 },
};

/* Sattolo's shuffle of the first word of each line links them all in a single cycle. */
static struct data make_data(size_t bytes)
{
	struct data data = { malloc(bytes), bytes / sizeof(uint64_t) };

	if (!data.words)
		err(1, "malloc");
	for (size_t i = 0; i < data.count; i++)
		data.words[i] = (uintptr_t)(data.words + i);
	for (size_t i = data.count / LINE_WORDS - 1; i > 0; i--) {
		uint64_t *a = data.words + LINE_WORDS * i, held = *a;
		uint64_t *b = data.words + LINE_WORDS * (xorshift(&seed) % i);

		*a = *b;
		*b = held;
	}
	return data;
}

static void take_turn(const struct kernel *kernel, struct data *data, const char *label,
		      double seconds, FILE *truth)
{
	double start = seconds_on(CLOCK_MONOTONIC), cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID);
	long steps = 0;

	for (; seconds_on(CLOCK_MONOTONIC) < start + seconds; steps++)
		sink = kernel->step(data);
	fprintf(truth, "%.6f,%s,%ld,%.6f\n", start, label, steps,
		seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu);
}

int main(int argc, char **argv)
{
	const struct kernel *kernel = kernels;

	if (argc < 4)
		errx(2, "usage: kernels WORKLOAD TRUTH.csv SECONDS...");
	while (kernel->name && strcmp(kernel->name, argv[1]) != 0)
		kernel++;
	if (!kernel->name)
		errx(2, "there is no workload %s", argv[1]);

	struct data data[] = { make_data(SMALL_BYTES), make_data(LARGE_BYTES) };
	FILE *truth = fopen(argv[2], "w");

	if (!truth)
		err(1, "%s", argv[2]);
	fputs("time,label,steps,cpu\n", truth);
	for (int turn = 0; turn < argc - 3; turn++)
		take_turn(kernel, &data[turn % 2], turn % 2 ? "large" : "small",
			  strtod(argv[3 + turn], NULL), truth);
	fprintf(truth, "%.6f,end,0,0\n", seconds_on(CLOCK_MONOTONIC));
	free(data[0].words);
	free(data[1].words);
	return fclose(truth) != 0;
}
