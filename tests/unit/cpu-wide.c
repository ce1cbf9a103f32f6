/* SPDX-License-Identifier: GPL-2.0-or-later */
/* These load the real filter, and sample children of their own. */
#include "perf/cpu-wide.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/list.h"
#include "claim.h"
#include "proc/clock.h"

#define SKIP_UNLESS(condition, why)                        \
	do {                                               \
		if (!(condition)) {                        \
			dprintf(1, "# SKIP: %s\n", (why)); \
			return;                            \
		}                                          \
	} while (0)

/* A wait that never ends fails by the runner's time limit. */
#define READ_UNTIL(condition)                                \
	while (!(condition)) {                               \
		usleep(2000);                                \
		phd_cpu_wide_read(cpu_wide, phd_now_nsec()); \
	}

#define JOIN_OR_SKIP(listener) SKIP_UNLESS(join(listener), phd_cpu_wide_refusal(cpu_wide))

struct listener {
	struct phd_cpu_wide_client client;
	struct phd_event_set event_set;
	PHD_LIST(struct phd_cpu_wide_record) records;
};

static struct phd_cpu_wide *cpu_wide;
static struct listener first, second;

/* The filter, and the PID in each record of its ring, before anything in user space could drop it
 */
static struct phd_cpu_wide_filter *filter;
static PHD_LIST(pid_t) ring_pids;
static phd_cpu_wide_filter_reader *real_reader;

static int read_ring(void *userdata, void *record, size_t size)
{
	PHD_LIST_APPEND(&ring_pids, (pid_t)((const struct phd_bpf_record *)record)->pid);
	return real_reader(userdata, record, size);
}

static int load(phd_cpu_wide_filter_reader *reader, void *userdata,
		struct phd_cpu_wide_filter **ret, struct phd_error *error)
{
	int r = phd_cpu_wide_libbpf.load(read_ring, userdata, ret, error);

	real_reader = reader;
	filter = *ret;
	return r;
}

static void take(void *userdata, const struct phd_cpu_wide_record *record)
{
	struct listener *listener = userdata;

	if (listener->records.count)
		ck_assert_uint_ge(record->time_nsec, PHD_LIST_LAST(&listener->records)->time_nsec);
	ck_assert_int_eq(PHD_LIST_APPEND(&listener->records, *record), 0);
}

/* Returns false if we lack the right, or the kernel the means. Any other failure is a fault. */
static bool join(struct listener *listener)
{
	static struct phd_cpu_wide_filter_ops ops;
	int r;

	ops = phd_cpu_wide_libbpf;
	ops.load = load;
	cpu_wide = cpu_wide ?: phd_cpu_wide_new_with(&ops);
	listener->event_set.source.kernel = true;
	listener->client = (struct phd_cpu_wide_client){ cpu_wide, &listener->event_set, take,
							 listener, .period_nsec = PHD_MSEC };
	r = phd_cpu_wide_join(&listener->client, phd_now_nsec());
	ck_assert_msg(!r || r == -EPERM || r == -ENOSYS || r == -EOPNOTSUPP, "%s",
		      phd_cpu_wide_refusal(cpu_wide));
	return r == 0;
}

/* A `pid` of 0 stands for any. */
static size_t count(const struct listener *listener, enum phd_cpu_wide_kind kind, pid_t pid)
{
	size_t found = 0;

	for (size_t i = 0; i < listener->records.count; i++)
		found += listener->records.items[i].kind == kind &&
			 (!pid || listener->records.items[i].pid == pid);
	return found;
}

static size_t samples(const struct listener *listener, pid_t pid)
{
	return count(listener, PHD_CPU_WIDE_SAMPLE, pid);
}

static const struct phd_cpu_wide_record *find(enum phd_cpu_wide_kind kind)
{
	READ_UNTIL(count(&first, kind, 0));
	for (const struct phd_cpu_wide_record *record = first.records.items;; record++)
		if (record->kind == kind)
			return record;
}

static bool reached_ring(pid_t pid)
{
	for (size_t i = 0; i < ring_pids.count; i++)
		if (ring_pids.items[i] == pid)
			return true;
	return false;
}

static void pin(pid_t pid, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	ck_assert_int_eq(sched_setaffinity(pid, sizeof(set), &set), 0);
}

static void *spin(void *unused)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;)
		getppid();
	return NULL;
}

/* The child is stopped before its job, and ends with the test. */
static struct phd_process *prepare(void *(*job)(void *))
{
	struct phd_process *process;
	pid_t pid = fork();

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		/* Its copies would keep the clocks and the tracepoints open. */
		if (cpu_wide)
			closefrom(STDERR_FILENO + 1);
		raise(SIGSTOP);
		job(NULL);
		_exit(0);
	}
	ck_assert_int_eq(waitpid(pid, NULL, WUNTRACED), pid);
	ck_assert_int_eq(phd_process_open(pid, &process, NULL), 0);
	return process;
}

/* Without a listener, it is a bystander. All run on one CPU, so they meet the same clock. */
static struct phd_process *start(struct listener *listener, void *(*job)(void *))
{
	static PHD_LIST(struct phd_process *) started;
	static int cpu;
	struct phd_process *process = prepare(job);

	cpu = started.count ? cpu : sched_getcpu();
	ck_assert_int_eq(PHD_LIST_APPEND(&started, process), 0);
	pin(process->pid, cpu);
	if (listener)
		ck_assert_int_eq(phd_cpu_wide_add(&listener->client, process, false), 0);
	kill(process->pid, SIGCONT);
	return process;
}

/* Reads while the process uses CPU time for some fifty ticks. */
static void let_run(pid_t pid)
{
	clockid_t clock;
	uint64_t start_nsec;

	ck_assert_int_eq(clock_getcpuclockid(pid, &clock), 0);
	start_nsec = phd_clock_nsec(clock);
	READ_UNTIL(phd_clock_nsec(clock) > start_nsec + 50 * PHD_MSEC);
}

static void *fork_spinner(void *unused)
{
	return spin(fork() ? NULL : unused);
}

static void *exec_spinner(void *unused)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	execlp("sh", "sh", "-c", "while :; do :; done", NULL);
	return NULL;
}

static void *exec_from_a_thread(void *unused)
{
	pthread_t thread;

	pthread_create(&thread, NULL, exec_spinner, NULL);
	return spin(NULL);
}

static void *fork_and_exec(void *unused)
{
	return fork() ? spin(NULL) : exec_spinner(NULL);
}

static unsigned int count_descriptors(const char *kind)
{
	unsigned int found = 0;

	for (int fd = 0; fd < 1024; fd++) {
		char path[32], target[64] = "";

		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
		found += readlink(path, target, sizeof(target) - 1) > 0 && strstr(target, kind);
	}
	return found;
}

CLAIM(nothing_of_a_bystander_reaches_the_ring)
{
	pid_t member, bystander;

	JOIN_OR_SKIP(&first);
	member = start(&first, spin)->pid;
	READ_UNTIL(samples(&first, member) >= 5);
	bystander = start(NULL, fork_and_exec)->pid;
	let_run(bystander);

	for (size_t i = 0; i < ring_pids.count; i++)
		ck_assert_int_eq(ring_pids.items[i], member);
	ck_assert_uint_eq(find(PHD_CPU_WIDE_SAMPLE)->sample.tid, member);
}

CLAIM(a_later_process_with_a_members_pid_is_a_bystander)
{
	struct phd_bpf_member entry;
	pid_t member, later;

	JOIN_OR_SKIP(&first);
	member = start(&first, spin)->pid;
	later = start(NULL, spin)->pid;
	ck_assert_int_eq(filter->ops->get_member(filter, member, &entry), 0);
	ck_assert_int_eq(filter->ops->set_member(filter, later, &entry), 0);
	READ_UNTIL(samples(&first, member) >= 5);
	let_run(later);
	ck_assert(!reached_ring(later));
}

CLAIM(the_filter_forgets_a_process_that_is_removed_or_has_exited)
{
	struct phd_process *removed, *killed;
	struct phd_bpf_member entry, old_entry;

	JOIN_OR_SKIP(&first);
	removed = start(&first, spin);
	killed = start(&first, spin);
	ck_assert_int_eq(filter->ops->get_member(filter, killed->pid, &old_entry), 0);
	phd_cpu_wide_remove(&first.client, removed);
	kill(killed->pid, SIGKILL);
	waitpid(killed->pid, NULL, 0);

	ck_assert_int_eq(filter->ops->get_member(filter, removed->pid, &entry), -ENOENT);
	ck_assert_int_eq(filter->ops->get_member(filter, killed->pid, &entry), -ENOENT);
	ck_assert_int_eq(phd_cpu_wide_add(&first.client, killed, false), -ESRCH);

	/* As if it had been added in the middle of its exit */
	ck_assert_int_eq(filter->ops->set_member(filter, killed->pid, &old_entry), 0);
	phd_cpu_wide_remove(&first.client, killed);
	ck_assert_int_eq(filter->ops->get_member(filter, killed->pid, &entry), -ENOENT);
}

CLAIM(a_fork_is_reported_but_not_followed_unless_that_is_asked_for)
{
	pid_t parent, child;

	JOIN_OR_SKIP(&first);
	parent = start(&first, fork_spinner)->pid;
	child = find(PHD_CPU_WIDE_FORK)->pid;
	ck_assert_int_eq(find(PHD_CPU_WIDE_FORK)->parent, parent);
	READ_UNTIL(samples(&first, parent) >= 5);
	let_run(child);
	ck_assert_uint_eq(samples(&first, child), 0);
}

CLAIM(a_followed_child_gives_its_exec_and_its_samples_without_being_added)
{
	pid_t child;

	JOIN_OR_SKIP(&first);
	first.client.follows_forks = true;
	phd_cpu_wide_update(&first.client);
	start(&first, fork_and_exec);
	child = find(PHD_CPU_WIDE_FORK)->pid;
	ck_assert_int_eq(find(PHD_CPU_WIDE_EXEC)->pid, child);
	READ_UNTIL(samples(&first, child) >= 5);
}

CLAIM(a_process_stays_a_member_when_another_thread_than_its_first_calls_exec)
{
	size_t before;
	pid_t pid;

	JOIN_OR_SKIP(&first);
	pid = start(&first, exec_from_a_thread)->pid;
	ck_assert_int_eq(find(PHD_CPU_WIDE_EXEC)->pid, pid);
	before = samples(&first, pid);
	READ_UNTIL(samples(&first, pid) >= before + 5);
	ck_assert_uint_eq(count(&first, PHD_CPU_WIDE_FORK, 0), 0);
}

static void *fork_into_a_namespace(void *unused)
{
	return unshare(CLONE_NEWPID) < 0 ? NULL : fork_spinner(NULL);
}

/* The second process of a new namespace forks the third, which is the first of an inner one. */
static void sample_between_namespaces(void)
{
	ck_assert_int_eq(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
	ck_assert_int_eq(mount("proc", "/proc", "proc", 0, NULL), 0);
	JOIN_OR_SKIP(&first);
	first.client.follows_forks = true;
	phd_cpu_wide_update(&first.client);
	ck_assert_int_eq(start(&first, fork_into_a_namespace)->pid, 2);
	ck_assert_int_eq(find(PHD_CPU_WIDE_FORK)->pid, 3);
	READ_UNTIL(samples(&first, 2) && samples(&first, 3));
	ck_assert_uint_eq(samples(&first, 2) + samples(&first, 3), samples(&first, 0));
	for (size_t i = 0; i < first.records.count; i++)
		if (first.records.items[i].kind == PHD_CPU_WIDE_SAMPLE)
			ck_assert_uint_eq(first.records.items[i].sample.tid,
					  first.records.items[i].pid);
}

static void *enter_namespaces(void *unused)
{
	int status = 0;

	if (unshare(CLONE_NEWPID | CLONE_NEWNS) < 0) {
		dprintf(1, "# SKIP: cannot make namespaces\n");
	} else if (!fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		sample_between_namespaces();
	} else {
		wait(&status);
	}
	_exit(status != 0);
}

CLAIM(pids_are_those_of_our_own_namespace)
{
	int status;

	waitpid(start(NULL, enter_namespaces)->pid, &status, 0);
	ck_assert_int_eq(status, 0);
}

CLAIM(clients_get_only_their_own_processes_and_cannot_share_one)
{
	struct phd_process *one, *other;

	JOIN_OR_SKIP(&first);
	ck_assert(join(&second));
	second.event_set.source.kernel = false;
	phd_cpu_wide_update(&second.client);
	one = start(&first, spin);
	other = start(&second, spin);
	ck_assert_int_eq(phd_cpu_wide_add(&second.client, one, false), -EBUSY);
	ck_assert_int_eq(phd_cpu_wide_add(&first.client, one, false), 0);
	READ_UNTIL(samples(&first, one->pid) >= 20 && samples(&second, other->pid) >= 20);
	ck_assert_uint_eq(samples(&first, other->pid) + samples(&second, one->pid), 0);
	for (size_t i = 0; i < second.records.count; i++)
		ck_assert(!second.records.items[i].sample.kernel);

	phd_cpu_wide_leave(&first.client);
	ck_assert_int_eq(phd_cpu_wide_add(&second.client, one, false), 0);
	READ_UNTIL(samples(&second, one->pid));
}

CLAIM(the_last_to_leave_closes_the_clocks_and_the_tracepoints)
{
	JOIN_OR_SKIP(&first);
	start(&first, spin);
	ck_assert_uint_eq(count_descriptors("perf_event"), 1);
	ck_assert_uint_ge(count_descriptors("link"), 3);
	phd_cpu_wide_leave(&first.client);
	ck_assert_uint_eq(count_descriptors("perf_event") + count_descriptors("link"), 0);

	ck_assert(join(&first));
	start(&first, spin);
	find(PHD_CPU_WIDE_SAMPLE);
	phd_cpu_wide_leave(&first.client);
	phd_cpu_wide_free(PHD_TAKE(cpu_wide));
	ck_assert_uint_eq(count_descriptors("bpf"), 0);
}

CLAIM(the_clock_follows_a_process_to_a_cpu_outside_its_old_affinity)
{
	uint64_t now_nsec = phd_now_nsec();
	unsigned int old, new = 0;
	cpu_set_t ours;
	pid_t pid;

	sched_getaffinity(0, sizeof(ours), &ours);
	SKIP_UNLESS(CPU_COUNT(&ours) > 1, "it takes two CPUs");
	JOIN_OR_SKIP(&first);
	pid = start(&first, spin)->pid;
	old = find(PHD_CPU_WIDE_SAMPLE)->sample.cpu;
	while (new == old || !CPU_ISSET(new, &ours))
		new ++;
	ck_assert_uint_eq(filter->cpus[new].period_nsec, 0);

	/* Time stands still, so only the tracepoint can tell. */
	pin(pid, (int)new);
	while (first.records.items[first.records.count - 1].sample.cpu != new) {
		usleep(2000);
		phd_cpu_wide_read(cpu_wide, now_nsec);
	}
	ck_assert_uint_lt(filter->cpus[new].period_nsec, 2 * PHD_MSEC);

	for (; filter->cpus[old].period_nsec; usleep(2000))
		phd_cpu_wide_read(cpu_wide, now_nsec += PHD_SEC);
}

CLAIM(a_cpu_runs_at_the_rate_of_its_fastest_client)
{
	unsigned int cpu;

	JOIN_OR_SKIP(&first);
	ck_assert(join(&second));
	second.client.period_nsec = 12 * PHD_MSEC;
	start(&first, spin);
	start(&second, spin);
	cpu = find(PHD_CPU_WIDE_SAMPLE)->sample.cpu;
	READ_UNTIL(samples(&second, 0) && filter->cpus[cpu].period_nsec < 2 * PHD_MSEC);

	first.client.period_nsec = 20 * PHD_MSEC;
	phd_cpu_wide_update(&first.client);
	READ_UNTIL(filter->cpus[cpu].period_nsec / PHD_MSEC == 12);
}

CLAIM(a_loss_goes_to_every_client)
{
	JOIN_OR_SKIP(&first);
	ck_assert(join(&second));
	filter->state->lost++;
	phd_cpu_wide_read(cpu_wide, phd_now_nsec());
	phd_cpu_wide_read(cpu_wide, phd_now_nsec());
	ck_assert_uint_eq(count(&first, PHD_CPU_WIDE_LOSS, 0), 1);
	ck_assert_uint_eq(count(&second, PHD_CPU_WIDE_LOSS, 0), 1);
}

CLAIM(a_user_without_capabilities_is_refused_and_told_why)
{
	SKIP_UNLESS(geteuid() != 0 || setuid(65534) == 0, "cannot give up root");
	ck_assert(!join(&first));
	ck_assert_ptr_nonnull(strstr(phd_cpu_wide_refusal(cpu_wide), "cannot load the BPF filter"));
	ck_assert_uint_eq(count_descriptors("perf_event") + count_descriptors("bpf"), 0);

	real_reader = NULL;
	ck_assert(!join(&first));
	ck_assert_msg(!real_reader, "it has tried to load the filter again");
}
