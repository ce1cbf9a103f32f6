/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The three baseline programs that section 5.1 of Heck's paper describes. Each clears a matrix
 * again and again, by rows or by columns, and prints R or C for each pass. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	SIDE = 1000
};

/* Volatile, or the compiler would drop the stores or reorder the loops. */
static volatile int by_rows[SIDE][SIDE], by_columns[SIDE][SIDE];

static void clear(bool columns)
{
	putchar(columns ? 'C' : 'R');
	for (int outer = 0; outer < SIDE; outer++) {
		for (int inner = 0; !columns && inner < SIDE; inner++)
			by_rows[outer][inner] = 0;
		for (int inner = 0; columns && inner < SIDE; inner++)
			by_columns[inner][outer] = 0;
	}
}

int main(int argc, char **argv)
{
	const char *order = argc == 2 ? argv[1] : "";

	if (strcmp(order, "simple") == 0) {
		for (int pass = 0; pass < 20; pass++)
			clear(pass >= 10);
	} else if (strcmp(order, "alternating") == 0) {
		for (int pass = 0; pass < 100; pass++)
			clear(pass % 2);
	} else if (strcmp(order, "random") == 0) {
		srand48(1);
		for (int pass = 0; pass < 100; pass++)
			clear(drand48() < 0.5);
	} else {
		fputs("usage: kernels simple|alternating|random\n", stderr);
		return 2;
	}
	putchar('\n');
	return 0;
}
