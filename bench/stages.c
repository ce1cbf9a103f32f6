/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A fixed amount of work in five stages, for `phasectl diff` to compare.
 *
 *	stages ROUNDS [SLOW]	the stage of that name does a fifth more */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STAGE __attribute__((noinline)) static void

enum {
	STEPS = 50,
	KEYS = 1 << 15,
	LINKS = 1 << 23,
	ORDER = 128,
};

static uint32_t keys[KEYS], links[LINKS];
static double matrix[ORDER][ORDER];
static uint64_t state = 1;

static uint32_t draw(void)
{
	state = state * 6364136223846793005 + 1442695040888963407;
	return state >> 32;
}

static int compare_keys(const void *a, const void *b)
{
	return (*(const uint32_t *)a > *(const uint32_t *)b) -
	       (*(const uint32_t *)a < *(const uint32_t *)b);
}

STAGE sort(void)
{
	for (int i = 0; i < KEYS; i++)
		keys[i] = draw();
	qsort(keys, KEYS, sizeof(*keys), compare_keys);
}

STAGE checksum(void)
{
	for (int i = 0; i < 80 * KEYS; i++)
		state = (state ^ keys[i % KEYS]) * 0x100000001b3;
}

STAGE chase(void)
{
	uint32_t at = draw() % LINKS;

	for (int i = 0; i < KEYS; i++)
		at = links[at];
	state += at;
}

STAGE format(void)
{
	char text[64];

	for (int i = 0; i < KEYS / 2; i++)
		state += snprintf(text, sizeof(text), "%u %g", keys[i], keys[i] / 7.0);
}

STAGE multiply(void)
{
	for (int i = 0; i < 2 * ORDER; i++)
		for (int k = 0; k < ORDER; k++)
			for (int j = 0; j < ORDER; j++)
				matrix[i % ORDER][k] += matrix[k][j] * 1e-9 + 1e-9;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*step)(void);
	} stages[] = { { "sort", sort },
		       { "checksum", checksum },
		       { "chase", chase },
		       { "format", format },
		       { "multiply", multiply } };

	if (argc < 2)
		errx(2, "usage: stages ROUNDS [SLOW]");

	/* This generator goes through every number before it repeats one. */
	for (uint32_t i = 0; i < LINKS; i++)
		links[i] = (i * 1664525 + 1013904223) % LINKS;
	for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
		for (size_t i = 0; i < sizeof(stages) / sizeof(*stages); i++) {
			int slow = argc > 2 && strcmp(argv[2], stages[i].name) == 0;

			for (int step = 0; step < STEPS + slow * STEPS / 5; step++)
				stages[i].step();
		}
	}
	return matrix[0][0] < 0;
}
