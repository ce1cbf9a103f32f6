/* 64 unsynchronised threads, each in a function of its own. Every 2 to 3 seconds all of them move
 * to another of four sets of functions, unless a fourth argument asks them to stay. */
#include "stages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
	THREADS = 64
};
static atomic_int shift;

/* 256 functions, named by four base-4 digits. Their constants keep the compiler from merging them.
 */
#define EACH4(f, n) f(n##0) f(n##1) f(n##2) f(n##3)
#define EACH16(f, n) EACH4(f, n##0) EACH4(f, n##1) EACH4(f, n##2) EACH4(f, n##3)
#define EACH64(f, n) EACH16(f, n##0) EACH16(f, n##1) EACH16(f, n##2) EACH16(f, n##3)
#define EACH256(f) EACH64(f, 10) EACH64(f, 11) EACH64(f, 12) EACH64(f, 13)
#define DEFINE(n)                                                     \
	static unsigned churn_##n(unsigned x)                         \
	{                                                             \
		unsigned table[64] = { 0 };                           \
		for (int i = 0; i < 50000; i++) {                     \
			x = x * 1664525 + (n);                        \
			if (x >> 28 > (n) % 13)                       \
				table[x >> 26] += x % (n);            \
			else                                          \
				x ^= table[(x >> 9) % 64] >> (n) % 7; \
		}                                                     \
		return x;                                             \
	}
#define LIST(n) churn_##n,

EACH256(DEFINE)
static unsigned (*const functions[])(unsigned) = { EACH256(LIST) };

static void *work(void *argument)
{
	int thread = *(int *)argument;

	/* Interleaved, so that no set has a region of the program to itself. */
	for (volatile unsigned x = 1;;)
		x = functions[thread * 4 + shift](x);
	return NULL;
}

#define ORDER(n)                    \
	static void order_##n(void) \
	{                           \
		shift = n;          \
		usleep(100000);     \
	}
ORDER(0)
ORDER(1)
ORDER(2)
ORDER(3)

int main(int argc, char **argv)
{
	static const struct job jobs[] = {
		{ "first", order_0 },
		{ "second", order_1 },
		{ "third", order_2 },
		{ "fourth", order_3 },
	};
	static int numbers[THREADS];
	pthread_t thread;

	for (int i = 0; i < THREADS; i++) {
		numbers[i] = i;
		MUST(pthread_create(&thread, NULL, work, &numbers[i]) == 0);
	}
	return run_between(argc, argv, jobs, argc > 4 ? 1 : COUNT(jobs), 2, 3);
}
