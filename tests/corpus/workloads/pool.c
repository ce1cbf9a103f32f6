/* Four workers that all change job together, on the main thread's word. */
#include "stages.h"

#include <pthread.h>
#include <regex.h>
#include <unistd.h>

enum {
	WORKERS = 4,
	SIZE = 4000
};
static void (*_Atomic current)(void);
static _Thread_local volatile double sink;
static _Thread_local regex_t pattern;

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void sort(void)
{
	int keys[SIZE];

	for (int i = 0; i < SIZE; i++)
		keys[i] = i * i * 31 % 10007;
	qsort(keys, SIZE, sizeof(*keys), compare);
	sink = keys[0];
}

static void format(void)
{
	char text[64];

	for (int i = 0; i < SIZE / 2; i++)
		sink = snprintf(text, sizeof(text), "%d %.6f", i, i / 7.0);
}

static void integrate(void)
{
	for (int i = 1; i < 5 * SIZE; i++)
		sink += sin(i) * exp(-i / 1e4) + log(i);
}

static void match(void)
{
	regmatch_t groups[3];

	for (int i = 0; i < 200; i++)
		sink = regexec(&pattern, "GET /static/pictures/large-1024.png HTTP/1.1", 3, groups,
			       0);
}

static void allocate(void)
{
	void *volatile blocks[SIZE];

	for (int i = 0; i < SIZE; i++)
		blocks[i] = calloc(1, 16 + i * 37 % 500);
	for (int i = 0; i < SIZE; i++)
		free(blocks[i * 7 % SIZE]);
}

static void *work(void *unused)
{
	MUST(regcomp(&pattern, "([a-z]+)-([0-9]+)\\.(png|jpg)", REG_EXTENDED) == 0);
	for (;;)
		current();
	return unused;
}

#define ORDER(job)                    \
	static void order_##job(void) \
	{                             \
		current = job;        \
		usleep(20000);        \
	}
ORDER(sort)
ORDER(format)
ORDER(integrate)
ORDER(match)
ORDER(allocate)

int main(int argc, char **argv)
{
	static const struct job jobs[] = {
		{ "sort", order_sort },		  { "format", order_format },
		{ "integrate", order_integrate }, { "match", order_match },
		{ "allocate", order_allocate },
	};
	pthread_t thread;

	current = sort;
	for (int i = 0; i < WORKERS; i++)
		MUST(pthread_create(&thread, NULL, work, NULL) == 0);
	return run(argc, argv, jobs, COUNT(jobs));
}
