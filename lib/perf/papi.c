/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/papi.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <papi.h>
#include <string.h>
#include <sys/ioctl.h>
#include <utlist.h>

#include "perf/event-group.h"
#include "perf/open-error.h"
#include "perf/polled-counts.h"
#include "perf/probe.h"
#include "perf/sample-cost.h"
#include "proc/clock.h"
#include "proc/kernel-file.h"
#include "proc/privilege.h"

/* In the order in which they get a counter. No x86 or Neoverse CPU has PAPI_MEM_SCY. */
#define DEFAULT_EVENTS "PAPI_TOT_CYC,PAPI_TOT_INS,PAPI_L3_LDM,PAPI_L1_DCM,PAPI_BR_INS,PAPI_BR_MSP"
/* The last member of every set, so that one read gives the counts and the time that they took. */
#define CLOCK_EVENT "perf::TASK-CLOCK"

enum {
	/* PAPI remembers every thread that it ever attached to, in a list that each attach
	 * searches, until it is shut down. */
	MOST_ENDED_THREADS = 4096
};

struct phd_papi {
	int set; /* PAPI_NULL once released */
	int leader_fd;
	unsigned int owners, enablers;
	bool evicted;
	uint64_t polled_nsec;
	struct phd_polled_counts polled;
	struct phd_papi *prev, *next;
};

static struct {
	int component, clock;
	struct phd_papi *sets;
	struct phd_papi *abandoned; /* they have no owner, but could not be released yet */
	uint64_t ended_threads;
} library;

/* Fills in only the cause of a failure. */
static int start_library(struct phd_error *cause)
{
	PAPI_component_info_t *component;

	if (!PAPI_is_initialized()) {
		/* PAPI would see this too, and then stay off for as long as the process lives. */
		if (phd_kernel_setting("perf_event_paranoid", 0) == 3)
			return phd_error_set(cause, -EOPNOTSUPP,
					     "it turns itself off, even for root, unless "
					     "kernel.perf_event_paranoid is lowered from 3 to 2");
		PAPI_set_debug(PAPI_QUIET);
		if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
			return phd_error_set(cause, -EOPNOTSUPP, "its library does not start");
	}

	library.component = PAPI_get_component_index("perf_event");
	component = (PAPI_component_info_t *)PAPI_get_component_info(library.component);
	if (!component)
		return phd_error_set(cause, -EOPNOTSUPP, "it was built without perf_event");
	if (component->disabled || PAPI_event_name_to_code(CLOCK_EVENT, &library.clock) != PAPI_OK)
		return phd_error_set(cause, -EOPNOTSUPP, "it does not know this CPU (%s)",
				     component->disabled_reason);

	/* PAPI 7.0 has no option for either. It would read a thread that is running elsewhere with
	 * rdpmc, and so get this CPU's counts; and it judges our rights by the user id alone. */
	component->fast_counter_read = false;
	component->available_domains |= PAPI_DOM_KERNEL;
	return 0;
}

static int to_errno(int code)
{
	switch (code) {
	case PAPI_OK:
		return 0;
	case PAPI_EPERM:
		return -EACCES;
	case PAPI_ENOMEM:
		return -ENOMEM;
	case PAPI_ECOUNT:
		return -EMFILE;
	case PAPI_ENOEVNT:
	case PAPI_ENOSUPP:
		return -ENOENT;
	case PAPI_ECNFLCT:
	case PAPI_EINVAL: /* a member too many */
		return -EBUSY;
	case PAPI_ESYS:
		return errno == ESRCH ? -ESRCH : -EIO;
	default:
		return -EIO;
	}
}

/* PAPI pins its group, and the kernel evicts a pinned group that finds its counters taken. Until it
 * is enabled again it cannot be read, and PAPI, which has no call for that, cannot stop it. */
static void enable_again(const struct phd_papi *papi)
{
	ioctl(papi->leader_fd, PERF_EVENT_IOC_ENABLE, 0);
}

/* Fails only while the thread is running where its counters are taken. */
static bool release(struct phd_papi *papi)
{
	if (papi->set == PAPI_NULL)
		return true;

	if (PAPI_stop(papi->set, NULL) == PAPI_ESYS) {
		enable_again(papi);
		if (PAPI_stop(papi->set, NULL) == PAPI_ESYS)
			return false;
	}
	PAPI_cleanup_eventset(papi->set);
	PAPI_destroy_eventset(&papi->set);
	return true;
}

static void release_abandoned(void)
{
	struct phd_papi *papi, *next;

	DL_FOREACH_SAFE(library.abandoned, papi, next) {
		if (release(papi)) {
			DL_DELETE(library.abandoned, papi);
			free(papi);
		}
	}
}

/* The owners of the open sets learn of it from phd_papi_fill(). */
static void forget_ended_threads(void)
{
	bool released = !library.abandoned;
	struct phd_papi *papi;

	library.ended_threads = 0;
	DL_FOREACH(library.sets, papi)
		released = released && release(papi);
	if (released)
		PAPI_shutdown();
}

/* PAPI keeps its descriptors to itself, but opens the leader first, and so gives it this one. */
static int lowest_free_fd(void)
{
	PHD_AUTO(close) int fd = open("/", O_PATH | O_CLOEXEC);

	return fd;
}

/* Each of these calls opens events, and PAPI_start() may open them all again. It stops at the first
 * failure: after a failed attach, the set would count the caller. */
static int start_set(int set, const struct phd_event_set *event_set, pid_t tid)
{
	PHD_AUTO(phd_privilege_restore) cap_t saved = phd_privilege_raise(PHD_PRIVILEGE_SAMPLE);
	int domain = PAPI_DOM_USER | (event_set->source.kernel ? PAPI_DOM_KERNEL : 0);
	PAPI_option_t option = { .domain = { .eventset = set, .domain = domain } };
	int r = PAPI_set_opt(PAPI_DOMAIN, &option) ?: PAPI_attach(set, tid);

	for (unsigned int left = event_set->polled; left && !r; left &= left - 1)
		r = PAPI_add_event(set, (int)event_set->events[__builtin_ctz(left)].config[0]);
	r = r ?: PAPI_add_event(set, library.clock);
	return to_errno(r ?: PAPI_start(set));
}

int phd_papi_open(const struct phd_event_set *event_set, pid_t tid, struct phd_papi **ret)
{
	PHD_AUTO(phd_papi_close) struct phd_papi *papi = NULL;
	int r;

	release_abandoned();
	if (library.ended_threads >= MOST_ENDED_THREADS)
		forget_ended_threads();
	r = start_library(NULL);
	if (r < 0)
		return r;

	papi = calloc(1, sizeof(*papi));
	if (!papi)
		return -ENOMEM;

	*papi = (struct phd_papi){ PAPI_NULL, lowest_free_fd(), .owners = 1,
				   .polled.counters = event_set->polled };
	DL_APPEND(library.sets, papi);
	r = PAPI_create_eventset(&papi->set)
		    ?: PAPI_assign_eventset_component(papi->set, library.component);
	r = to_errno(r) ?: start_set(papi->set, event_set, tid);
	if (r < 0)
		return r;

	*ret = PHD_TAKE(papi);
	return 0;
}

struct phd_papi *phd_papi_share(struct phd_papi *papi)
{
	papi->owners++;
	return papi;
}

void phd_papi_close(struct phd_papi *papi)
{
	if (--papi->owners)
		return;

	library.ended_threads += papi->set != PAPI_NULL;
	DL_DELETE(library.sets, papi);
	DL_APPEND(library.abandoned, papi);
	release_abandoned();
}

/* PAPI_stop() and PAPI_start() would reset the counts. */
void phd_papi_enable(struct phd_papi *papi, bool enabled)
{
	papi->enablers += enabled ? 1 : -1;
	if (papi->set != PAPI_NULL && papi->enablers == enabled)
		ioctl(papi->leader_fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static void poll_set(struct phd_papi *papi)
{
	long long values[PHD_COUNTERS_MAX + 1], *value = values;
	struct phd_papi_reading poll = { 0 };

	papi->polled_nsec = phd_now_nsec();
	papi->evicted = PAPI_read(papi->set, values) != PAPI_OK;
	if (papi->evicted) {
		phd_polled_counts_add(&papi->polled, NULL);
		if (papi->enablers)
			enable_again(papi);
		return;
	}

	for (unsigned int left = papi->polled.counters; left; left &= left - 1)
		poll.counts[__builtin_ctz(left)] = *value++;
	poll.cpu_nsec = *value;
	poll.time_nsec = phd_now_nsec();
	phd_polled_counts_add(&papi->polled, &poll);
}

bool phd_papi_fill(struct phd_papi *papi, struct phd_sample *sample)
{
	if (papi->set == PAPI_NULL)
		return false;

	/* The first sample of a pass polls for them all. */
	if (sample->time_nsec > papi->polled_nsec)
		poll_set(papi);
	phd_polled_counts_share(&papi->polled, sample);
	return true;
}

bool phd_papi_is_evicted(const struct phd_papi *papi)
{
	return papi->evicted;
}

/* Asking PAPI by name would offer the name to each of its components, and start them. */
static int add_preset(struct phd_event_set *event_set, const char *name, struct phd_error *error)
{
	const char *preset = phd_event_without_role(name);
	char known[PAPI_MAX_STR_LEN], spelled[PHD_COUNTER_NAME_MAX + PAPI_MAX_STR_LEN];
	int code = PAPI_PRESET_MASK, r, index;

	while ((r = PAPI_event_code_to_name(code, known)) == PAPI_OK &&
	       strcasecmp(known, preset) != 0)
		code++;
	if (r != PAPI_OK)
		return phd_error_set(error, -EINVAL,
				     "event '%s' is not a PAPI preset; `papi_avail` names them",
				     name);

	snprintf(spelled, sizeof(spelled), "%.*s%s", (int)(preset - name), name, known);
	for (unsigned int i = 0; i < event_set->source.layout.count; i++)
		if (strcmp(event_set->source.layout.counters[i].name, spelled) == 0)
			return 0;

	index = phd_layout_add(&event_set->source.layout, spelled);
	if (index < 0)
		return phd_error_set(error, -EINVAL, "too many events; choose at most %d",
				     __builtin_popcount(event_set->polled));

	/* To the kernel, presets are raw events. */
	event_set->events[index] = (struct phd_encoding){ PERF_TYPE_RAW, { (unsigned int)code } };
	event_set->polled |= 1U << index;
	if (event_set->source.layout.counters[index].role)
		event_set->stuck |= 1U << index;
	return 0;
}

bool phd_papi_names_presets(const char *events)
{
	return strncasecmp(phd_event_without_role(events + strspn(events, ", ")), "PAPI_",
			   strlen("PAPI_")) == 0;
}

int phd_papi_check_events(const char *events, struct phd_error *error)
{
	struct phd_event_set event_set = { 0 };
	char *list = strdupa(events);
	int r = 0;

	for (const char *name; r >= 0 && (name = phd_encoding_next_name(&list));)
		r = add_preset(&event_set, name, error);
	return r;
}

/* Opens a PAPI set on the calling thread, and finds which of its presets count, and its cost. */
static int try_event_set(struct phd_event_set *event_set)
{
	PHD_AUTO(phd_papi_close) struct phd_papi *papi = NULL;
	struct phd_sample sample = { .measured = event_set->polled };
	int r = phd_papi_open(event_set, gettid(), &papi) ?: phd_probe_exercise();

	if (r < 0)
		return r;

	poll_set(papi);
	memcpy(sample.counts, papi->polled.counts, sizeof(sample.counts));
	phd_event_set_mask_stuck(event_set, &sample);
	event_set->switch_nsec = phd_group_switch_cost_nsec(papi->leader_fd);
	return 0;
}

/* Without a PMU, PAPI can fail in any way, and none of them says so. */
static int refuse(const char *cause, struct phd_error *error)
{
	uint32_t types[PHD_CORE_TYPES_MAX];

	return phd_error_set(error, -EOPNOTSUPP, "cannot count with PAPI: %s; use backend=auto",
			     phd_pmu_list(types) ? cause : "this machine has no PMU");
}

/* The user's own choice of events is not trimmed silently. */
static int refuse_chosen(int code, const char *name, struct phd_error *error)
{
	if (code == -EBUSY)
		return phd_error_set(error, -EINVAL,
				     "no counter is free for event '%s'; choose fewer", name);
	if (code != -ENOENT)
		return phd_open_error_explain(code, PHD_EVENT_GROUP_PAPI, NULL, error);
	return phd_error_set(error, -EINVAL,
			     "PAPI cannot count event '%s' on this CPU; `papi_avail -a` names "
			     "those that it can",
			     name);
}

int phd_papi_extend_event_set(struct phd_event_set *event_set, const char *events,
			      struct phd_error *error)
{
	char *list = strdupa(*events ? events : DEFAULT_EVENTS);
	struct phd_error cause;
	bool busy = false;
	int r = phd_papi_check_events(events, error);

	if (r < 0)
		return r;
	if (start_library(&cause) < 0)
		return refuse(cause.message, error);
	r = try_event_set(event_set);
	if (r == -ENOENT)
		return refuse("the kernel lets it attach to no thread", error);
	if (r == -EACCES || r == -EMFILE)
		return phd_open_error_explain(r, PHD_EVENT_GROUP_PAPI, NULL, error);

	for (const char *name; (name = phd_encoding_next_name(&list));) {
		struct phd_event_set longer = *event_set;

		r = add_preset(&longer, name, error);
		if (r < 0)
			return r;

		r = try_event_set(&longer);
		busy |= r == -EBUSY;
		if (r >= 0)
			*event_set = longer;
		else if (*events)
			return refuse_chosen(r, name, error);
		else
			phd_event_set_add_refusal(event_set, name, r == -EBUSY ? -ENOSPC : r);
	}

	if (!event_set->polled)
		return refuse(busy ? "others hold all of the PMU's counters"
				   : "it has no presets for this CPU",
			      error);
	if (!*events && !(event_set->polled & ~event_set->stuck))
		return refuse("the PMU's counters open but do not count", error);
	return 0;
}

int phd_papi_probe(struct phd_error *error)
{
	return phd_papi_extend_event_set(&(struct phd_event_set){ 0 }, "", error);
}
