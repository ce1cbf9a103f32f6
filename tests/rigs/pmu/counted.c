/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A program of known length, for arm64: counted MILLIONS OLD NEW. It starts OLD threads, waits for
 * a line on its input, and starts NEW more. Each then runs MILLIONS of instructions while the main
 * thread sleeps. It prints a line when they have ended, and exits when its input does. */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	THREADS_MAX = 16
};

static sem_t go;
static long millions;

static void *count(void *unused)
{
	long thousands = 1000 * millions;

	sem_wait(&go);
	__asm__ volatile("1: .rept 998\n nop\n .endr\n subs %0, %0, 1\n b.ne 1b"
			 : "+r"(thousands)
			 :
			 : "cc");
	return NULL;
}

static void start(pthread_t *threads, long number)
{
	for (long i = 0; i < number; i++)
		if (pthread_create(&threads[i], NULL, count, NULL) != 0)
			errx(1, "cannot start a thread");
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS_MAX];
	long old, new;

	if (argc != 4)
		errx(2, "usage: counted MILLIONS OLD NEW");
	millions = strtol(argv[1], NULL, 10);
	old = strtol(argv[2], NULL, 10);
	new = strtol(argv[3], NULL, 10);
	if (millions < 1 || old < 0 || new < 0 || old + new > THREADS_MAX)
		errx(2, "a number is out of range");

	sem_init(&go, 0, 0);
	start(threads, old);
	getchar();
	start(threads + old, new);
	for (long i = 0; i < old + new; i++)
		sem_post(&go);
	for (long i = 0; i < old + new; i++)
		pthread_join(threads[i], NULL);

	puts("done");
	fflush(stdout);
	while (getchar() != EOF)
		;
	return 0;
}
