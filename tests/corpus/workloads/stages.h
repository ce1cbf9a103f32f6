/* Run jobs in random order for random lengths and log when each one starts. */
#pragma once

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof(*(array))))
#define MUST(condition) ((condition) ? (void)0 : err(1, "%s", #condition))

struct job {
	const char *name;
	void (*step)(void);
};

static inline double now(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

/* argv: TRUTH.csv SEED SECONDS. Lengths are log-uniform, in seconds. */
static inline int run_between(int argc, char **argv, const struct job *jobs, int count,
			      double shortest, double longest)
{
	if (argc < 4)
		errx(2, "usage: %s TRUTH.csv SEED SECONDS", argv[0]);
	FILE *truth = fopen(argv[1], "w");
	if (!truth)
		err(1, "%s", argv[1]);
	srand48(strtol(argv[2], NULL, 10));
	fputs("time,label\n", truth);
	double stop = now() + strtod(argv[3], NULL);
	for (int at = -1; now() < stop;) {
		int next = (at + 1 + (int)(drand48() * (count - 1))) % count;
		double until = now() + shortest * pow(longest / shortest, drand48());
		if (next != at)
			fprintf(truth, "%.6f,%s\n", now(), jobs[next].name);
		at = next;
		while (now() < until)
			jobs[at].step();
	}
	fprintf(truth, "%.6f,end\n", now());
	return fclose(truth) != 0;
}

static inline int run(int argc, char **argv, const struct job *jobs, int count)
{
	return run_between(argc, argv, jobs, count, 0.08, 1.2);
}
