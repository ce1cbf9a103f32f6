/* Row-major against column-major matrix fills, and a bystander thread on request.
 * usage: matrix TRUTH.csv SEED SECONDS [bystander] */
#include <err.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	SIZE = 1000
};
static volatile int by_rows[SIZE][SIZE], by_columns[SIZE][SIZE];

static double now(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

/* Wakes in bursts and always does the same thing: it must cause no transition. */
static void *bystander(void *unused)
{
	for (volatile double x = 1;;) {
		for (double until = now() + 0.002; now() < until;)
			for (int i = 0; i < 2000; i++)
				x = sin(x) + 1;
		nanosleep(&(struct timespec){ .tv_nsec = 6000000 }, NULL);
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc < 4)
		errx(2, "usage: matrix TRUTH.csv SEED SECONDS [bystander]");
	FILE *truth = fopen(argv[1], "w");
	if (!truth)
		err(1, "%s", argv[1]);
	srand48(strtol(argv[2], NULL, 10));
	if (argc > 4)
		pthread_create(&thread, NULL, bystander, NULL);
	fputs("time,label\n", truth);
	double stop = now() + strtod(argv[3], NULL);
	for (int rows = 1; now() < stop; rows = !rows) {
		double until = now() + 0.08 * pow(15, drand48());
		fprintf(truth, "%.6f,%s\n", now(), rows ? "rows" : "columns");
		while (now() < until)
			for (int i = 0; i < SIZE; i++)
				if (rows)
					for (int j = 0; j < SIZE; j++)
						by_rows[i][j] = 0;
				else
					for (int j = 0; j < SIZE; j++)
						by_columns[j][i] = 0;
	}
	fprintf(truth, "%.6f,end\n", now());
	return fclose(truth) != 0;
}
