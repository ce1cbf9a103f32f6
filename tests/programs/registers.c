/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A target whose registers matter.
 *
 * `registers chase` follows pointers through 16 KiB. SIGUSR1 switches to 256 MiB and back.
 * `registers marked` spins with MARKER or a pointer in every general register.
 * With a second argument, another thread switches often enough to be worth a CPU-wide clock.
 *
 * It prints a line when it is ready, which for `marked` has those two values.
 * SIGUSR2 makes it undumpable. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define MARKER UINT64_C(0x5ec2e7c0ffee15b1)

enum {
	LINE_WORDS = 8
};

static volatile sig_atomic_t large;

static void on_signal(int number)
{
	if (number == SIGUSR1)
		large = !large;
	else
		prctl(PR_SET_DUMPABLE, 0); /* NOLINT(*-signal-handler,*-sig30-c): a system call */
}

/* Each line leads to the next value of a generator that has the full period. */
static void **make_chain(size_t bytes)
{
	size_t lines = bytes / sizeof(void *) / LINE_WORDS;
	void **words = malloc(bytes);

	for (size_t i = 0; i < lines; i++)
		words[i * LINE_WORDS] = &words[(i * 1664525 + 1013904223) % lines * LINE_WORDS];
	return words;
}

__attribute__((noinline)) static void **chase(void **link)
{
	for (int i = 0; i < 4000; i++)
		link = *link;
	return link;
}

static void spin_marked(const void *pointer)
{
#ifdef __aarch64__
	__asm__ volatile("mov x16, %0; mov x17, %1\n"
			 ".irp n,0,2,4,6,8,10,12,14,18,20,22,24,26,28; mov x\\n, x16; .endr\n"
			 ".irp n,1,3,5,7,9,11,13,15,19,21,23,25,27,29; mov x\\n, x17; .endr\n"
			 "1: nop; nop; b 1b"
			 :
			 : "r"(MARKER), "r"(pointer)
			 : "x16", "x17");
#else
	__asm__ volatile(".irp r,rcx,rdx,rsi,rdi,rbp,r8,r9; mov %%rax, %%\\r; .endr\n"
			 ".irp r,r10,r11,r12,r13,r14,r15; mov %%rbx, %%\\r; .endr\n"
			 "1: xchg %%rax, %%rbx; xchg %%r9, %%r15; jmp 1b"
			 :
			 : "a"(MARKER), "b"(pointer));
#endif
}

static void *switch_often(void *unused)
{
	for (;;)
		usleep(300);
	return unused;
}

int main(int argc, char **argv)
{
	void **volatile links[] = { make_chain(16 << 10), NULL };

	signal(SIGUSR1, on_signal);
	signal(SIGUSR2, on_signal);
	if (argc > 2)
		pthread_create(&(pthread_t){ 0 }, NULL, switch_often, NULL);
	if (argc > 1 && strcmp(argv[1], "marked") == 0) {
		dprintf(1, "%#lx %p\n", MARKER, (void *)&links[0][123]);
		spin_marked(&links[0][123]);
	}

	links[1] = make_chain(256 << 20);
	dprintf(1, "ready\n");
	for (;;) {
		int which = large;

		links[which] = chase(links[which]);
	}
}
