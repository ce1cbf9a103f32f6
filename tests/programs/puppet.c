/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A target that does what a test tells it: puppet ORDERS DONE, both named pipes. It answers each
 * order with a line, and works until the next.
 *
 *	sleep, add, divide, faults, kernel, nap	the job of the main thread and its crew
 *	rename, map, spawn	the same, but it renames itself, maps code or starts threads
 *	load PATH	unload the last library, load this one, and make its job() the job
 *	crew N		start N threads that do the job too; "crew N NAME" names them
 *	dismiss		end the crew
 *	rest		the main thread sleeps while the crew works
 *	sleepers N	start N threads that sleep for good
 *	churn N		start and join N threads
 *	fork		answers with the PID of a child that does the job until the puppet dies
 *	name TEXT	rename the main thread
 *	user UID	become that user, without an exec
 *	exec PATH	become another copy of the puppet; "thread-exec" does so from a new thread
 *	leave		the main thread exits, and a new one takes the orders
 *	exit N
 *
 * "faults" runs the very code of "add", on pages that are gone each time round. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum job {
	SLEEP,
	ADD,
	DIVIDE,
	FAULTS,
	KERNEL,
	NAP,
	RENAME,
	MAP,
	SPAWN,
	LIBRARY,
	JOB_COUNT
};

enum {
	CREW_MAX = 4096,
	PAGES = 32,
	STRIDE = 65536, /* no page is larger */
	STACK_SIZE = 256 * 1024
};

static const char *const job_names[] = { "sleep", "add",    "divide", "faults", "kernel",
					 "nap",	  "rename", "map",    "spawn",	"library" };

static char **arguments;
static int orders, done;
static _Atomic enum job job;
static atomic_bool dismissed;
static bool resting;
static void (*library_job)(void);
static pthread_t crew[CREW_MAX];
static int crew_size;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t news = PTHREAD_COND_INITIALIZER;
static char pages[PAGES * STRIDE] __attribute__((aligned(STRIDE)));

__attribute__((noinline, aligned(4096))) static void add(void)
{
	for (size_t page = 0; page < PAGES; page++) {
		volatile unsigned long sum = 0;

		*(volatile char *)&pages[page * STRIDE] = 1;
		for (int i = 0; i < 20000; i++)
			sum += i;
	}
}

__attribute__((noinline, aligned(4096))) static void divide(void)
{
	volatile double quotient = 1;

	for (int i = 1; i < 50000; i++)
		quotient = 1 + i / quotient;
}

static void read_noise(void)
{
	int fd = open("/dev/urandom", O_RDONLY);

	if (read(fd, pages, sizeof(pages)) < 0)
		err(1, "/dev/urandom");
	close(fd);
}

static pthread_t spawn(void *(*function)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	if (pthread_create(&thread, &attributes, function, argument) != 0)
		errx(1, "cannot start a thread");
	pthread_attr_destroy(&attributes);
	return thread;
}

/* It is over long before its first sample is due. */
static void *do_short_job(void *unused)
{
	divide();
	return NULL;
}

static void flood(enum job now)
{
	for (int i = 0; i < 100; i++) {
		if (now == RENAME)
			prctl(PR_SET_NAME, i % 2 ? "odd" : "even");
		else if (now == MAP)
			munmap(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
		else
			pthread_join(spawn(do_short_job, NULL), NULL);
	}
}

static void step(enum job now)
{
	if (now == FAULTS)
		madvise(pages, sizeof(pages), MADV_DONTNEED);
	if (now == DIVIDE)
		divide();
	else if (now == KERNEL)
		read_noise();
	else if (now == NAP)
		usleep(1);
	else if (now == LIBRARY)
		library_job();
	else if (now >= RENAME)
		flood(now);
	else
		add();
}

static void *work(void *unused)
{
	while (!dismissed) {
		pthread_mutex_lock(&lock);
		while (job == SLEEP && !dismissed)
			pthread_cond_wait(&news, &lock);
		pthread_mutex_unlock(&lock);
		if (!dismissed)
			step(job);
	}
	return NULL;
}

static void tell_crew(void)
{
	pthread_mutex_lock(&lock);
	pthread_cond_broadcast(&news);
	pthread_mutex_unlock(&lock);
}

static void hire(const char *rest)
{
	char *name;

	for (long count = strtol(rest, &name, 10); count > 0 && crew_size < CREW_MAX; count--) {
		crew[crew_size] = spawn(work, NULL);
		if (*name)
			pthread_setname_np(crew[crew_size], name + 1);
		crew_size++;
	}
}

static void dismiss(const char *rest)
{
	dismissed = true;
	tell_crew();
	while (crew_size)
		pthread_join(crew[--crew_size], NULL);
	dismissed = false;
}

static void rest_now(const char *rest)
{
	resting = true;
}

static void *do_nothing(void *unused)
{
	usleep(200);
	return NULL;
}

static void churn(const char *rest)
{
	for (long count = strtol(rest, NULL, 10); count > 0; count--)
		pthread_join(spawn(do_nothing, NULL), NULL);
}

static void *sleep_for_good(void *unused)
{
	pause();
	return NULL;
}

static void add_sleepers(const char *rest)
{
	for (long count = strtol(rest, NULL, 10); count > 0; count--)
		spawn(sleep_for_good, NULL);
}

static void beget(const char *rest)
{
	pid_t child = fork();

	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		work(NULL);
	}
	dprintf(done, "%d", child);
}

static void rename_to(const char *rest)
{
	prctl(PR_SET_NAME, rest);
}

static void change_user(const char *rest)
{
	if (setuid(strtoul(rest, NULL, 10)) < 0)
		err(1, "setuid");
}

/* Answers with the job's address. */
static void load(const char *path)
{
	static void *library;

	if (library)
		dlclose(library);
	library = dlopen(path, RTLD_NOW);
	if (!library)
		errx(1, "%s", dlerror());
	library_job = dlsym(library, "job");
	job = LIBRARY;
	dprintf(done, "%p", library_job);
}

static void *become(void *path)
{
	execl(path, path, arguments[1], arguments[2], "answer", NULL);
	err(1, "%s", (char *)path);
}

static void exec_now(const char *rest)
{
	become((void *)rest);
}

static void exec_from_thread(const char *rest)
{
	pthread_join(spawn(become, (void *)rest), NULL);
}

static void *obey(void *unused);

static void leave(const char *rest)
{
	spawn(obey, NULL);
	dprintf(done, "\n");
	pthread_exit(NULL);
}

static void quit(const char *rest)
{
	dprintf(done, "\n");
	_exit((int)strtol(rest, NULL, 10));
}

static void carry_out(char *rest)
{
	static const struct {
		const char *word;
		void (*act)(const char *rest);
	} acts[] = {
		{ "crew", hire },
		{ "dismiss", dismiss },
		{ "rest", rest_now },
		{ "sleepers", add_sleepers },
		{ "churn", churn },
		{ "fork", beget },
		{ "name", rename_to },
		{ "user", change_user },
		{ "exec", exec_now },
		{ "leave", leave },
		{ "thread-exec", exec_from_thread },
		{ "exit", quit },
		{ "load", load },
		{ 0 },
	};
	const char *word = strsep(&rest, " ");

	for (enum job known = 0; known < JOB_COUNT; known++) {
		if (strcmp(word, job_names[known]) == 0) {
			job = known;
			tell_crew();
			return;
		}
	}
	for (size_t i = 0; acts[i].word; i++) {
		if (strcmp(word, acts[i].word) == 0) {
			acts[i].act(rest ?: "");
			return;
		}
	}
	errx(2, "unknown order '%s'", word);
}

static void *obey(void *unused)
{
	for (char order[512];;) {
		struct pollfd readable = { orders, POLLIN };
		ssize_t length;

		if (poll(&readable, 1, job == SLEEP || resting ? -1 : 0) <= 0) {
			step(job);
			continue;
		}
		length = read(orders, order, sizeof(order));
		if (length <= 0)
			err(1, "%s", arguments[1]);
		order[length - 1] = '\0';
		carry_out(order);
		dprintf(done, "\n");
	}
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: puppet ORDERS DONE");

	arguments = argv;
	orders = open(argv[1], O_RDWR | O_CLOEXEC);
	done = open(argv[2], O_RDWR | O_CLOEXEC);
	if (orders < 0 || done < 0)
		err(1, "cannot open the pipes");

	madvise(pages, sizeof(pages), MADV_NOHUGEPAGE);
	if (argc > 3)
		dprintf(done, "\n");
	obey(NULL);
}
