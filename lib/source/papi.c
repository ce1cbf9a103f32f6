/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "source/papi.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <papi.h>
#include <string.h>
#include <sys/prctl.h>
#include <utlist.h>

#include "source/clock.h"
#include "source/group.h"
#include "source/kernel-file.h"
#include "source/pool.h"
#include "source/privilege.h"
#include "source/refusal.h"

#define DEFAULT_EVENTS "PAPI_TOT_CYC,PAPI_TOT_INS,PAPI_L1_DCM,PAPI_BR_INS,PAPI_BR_MSP"
/* The last member of every set, so that one read gives the counts and the time that they took. */
#define CLOCK_EVENT "perf::TASK-CLOCK"

#define REVIVE_NSEC PHD_SEC

enum {
	/* PAPI remembers every thread that it ever attached to, in a list that each attach
	 * searches, until it is shut down. */
	MOST_ENDED_THREADS = 4096
};

struct phd_papi {
	int set;	/* PAPI_NULL once released */
	bool abandoned; /* closed by its owner, but PAPI would not stop it */
	uint64_t polled_nsec;
	struct phd_pool pool;
	struct phd_papi *prev, *next;
};

PHD_DEFINE_AUTO(struct phd_papi *, phd_papi_close)

static struct {
	int component, clock;
	struct phd_papi *sets;
	uint64_t ended_threads, revived_nsec;
} library;

/* Returns NULL, or why PAPI cannot count here. */
static const char *start_library(void)
{
	PAPI_component_info_t *component;
	int r;

	if (PAPI_is_initialized())
		return NULL;

	PAPI_set_debug(PAPI_QUIET);
	r = PAPI_library_init(PAPI_VER_CURRENT);
	if (r != PAPI_VER_CURRENT)
		return PAPI_strerror(r) ?: "it is not the version that phased was built for";

	library.component = PAPI_get_component_index("perf_event");
	component = (PAPI_component_info_t *)PAPI_get_component_info(library.component);
	if (!component || component->disabled ||
	    PAPI_event_name_to_code(CLOCK_EVENT, &library.clock) != PAPI_OK) {
		PAPI_shutdown();
		return "it does not know this CPU";
	}

	/* PAPI 7.0 has no option for either. It would read a thread that is running elsewhere with
	 * rdpmc, and so get this CPU's counts; and it judges our rights by the user id alone. */
	component->fast_counter_read = false;
	component->available_domains |= PAPI_DOM_KERNEL;
	return NULL;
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

/* PAPI stops a set only after reading it, which fails while it is evicted. */
static bool release(struct phd_papi *papi)
{
	int r = papi->set == PAPI_NULL ? PAPI_OK : PAPI_stop(papi->set, NULL);

	if (r == PAPI_ESYS)
		return false;
	if (papi->set != PAPI_NULL) {
		PAPI_cleanup_eventset(papi->set);
		PAPI_destroy_eventset(&papi->set);
	}
	return true;
}

/* PAPI pins its group, and the kernel evicts a pinned group that finds its counters taken until it
 * is enabled again. PAPI has no call for that, but this one enables every event that we opened. */
static void revive(void)
{
	struct phd_papi *papi, *next;

	library.revived_nsec = phd_now_nsec();
	prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0);
	DL_FOREACH_SAFE(library.sets, papi, next) {
		if (papi->abandoned && release(papi)) {
			DL_DELETE(library.sets, papi);
			free(papi);
		}
	}
}

/* The owners of the open sets learn of it from phd_papi_fill(). */
static void forget_ended_threads(void)
{
	struct phd_papi *papi;
	bool released = true;

	library.ended_threads = 0;
	revive();
	DL_FOREACH(library.sets, papi)
		released &= release(papi);
	if (released)
		PAPI_shutdown();
}

/* Stops at the first failure: after a failed attach, the set would count the caller. */
static int start_set(int *set, const struct phd_plan *plan, pid_t tid)
{
	PHD_AUTO(phd_privilege_restore) cap_t saved = NULL;
	PAPI_option_t option = { 0 };
	int r = PAPI_create_eventset(set)
			?: PAPI_assign_eventset_component(*set, library.component);

	option.domain.eventset = *set;
	option.domain.domain = PAPI_DOM_USER | (plan->source.kernel ? PAPI_DOM_KERNEL : 0);

	/* Each of these opens events, and PAPI_start() may open them all again. */
	saved = phd_privilege_raise(PHD_PRIVILEGE_SAMPLE);
	r = r ?: PAPI_set_opt(PAPI_DOMAIN, &option);
	r = r ?: PAPI_attach(*set, tid);
	for (unsigned int left = plan->polled; left && !r; left &= left - 1)
		r = PAPI_add_event(*set, (int)plan->events[__builtin_ctz(left)].config[0]);
	r = r ?: PAPI_add_event(*set, library.clock);
	return to_errno(r ?: PAPI_start(*set));
}

int phd_papi_open(const struct phd_plan *plan, pid_t tid, struct phd_papi **ret)
{
	PHD_AUTO(phd_papi_close) struct phd_papi *papi = NULL;
	int r;

	if (library.ended_threads >= MOST_ENDED_THREADS)
		forget_ended_threads();
	if (start_library())
		return -EOPNOTSUPP;

	papi = calloc(1, sizeof(*papi));
	if (!papi)
		return -ENOMEM;

	*papi = (struct phd_papi){ .set = PAPI_NULL, .pool.counters = plan->polled };
	DL_APPEND(library.sets, papi);
	r = start_set(&papi->set, plan, tid);
	if (r < 0)
		return r;

	*ret = PHD_TAKE(papi);
	return 0;
}

void phd_papi_close(struct phd_papi *papi)
{
	library.ended_threads += papi->set != PAPI_NULL;
	if (release(papi)) {
		DL_DELETE(library.sets, papi);
		free(papi);
	} else {
		papi->abandoned = true;
		revive();
	}
}

static void poll_set(struct phd_papi *papi)
{
	long long values[PHD_COUNTERS_MAX + 1], *value = values;
	struct phd_poll poll = { 0 };

	papi->polled_nsec = phd_now_nsec();
	if (PAPI_read(papi->set, values) != PAPI_OK) {
		phd_pool_add(&papi->pool, NULL);
		if (papi->polled_nsec >= library.revived_nsec + REVIVE_NSEC)
			revive();
		return;
	}

	for (unsigned int left = papi->pool.counters; left; left &= left - 1)
		poll.counts[__builtin_ctz(left)] = *value++;
	poll.cpu_nsec = *value;
	phd_pool_add(&papi->pool, &poll);
}

bool phd_papi_fill(struct phd_papi *papi, struct phd_sample *sample)
{
	if (papi->set == PAPI_NULL)
		return false;

	/* The first sample of a pass polls for them all. */
	if (sample->time_nsec > papi->polled_nsec)
		poll_set(papi);
	phd_pool_share(&papi->pool, sample);
	return true;
}

/* Asking PAPI by name would offer the name to each of its components, and start them. */
static int add_preset(struct phd_plan *plan, const char *name, struct phd_error *error)
{
	char known[PAPI_MAX_STR_LEN];
	int code = PAPI_PRESET_MASK, r, index;

	while ((r = PAPI_event_code_to_name(code, known)) == PAPI_OK &&
	       strcasecmp(known, name) != 0)
		code++;
	if (r != PAPI_OK)
		return phd_error_set(error, -EINVAL,
				     "event '%s' is not a PAPI preset; `papi_avail` names them",
				     name);

	for (unsigned int i = 0; i < plan->source.layout.count; i++)
		if (strcmp(plan->source.layout.counters[i].name, known) == 0)
			return 0;

	index = phd_layout_add(&plan->source.layout, known);
	if (index < 0)
		return phd_error_set(error, -EINVAL, "too many events; choose at most %d",
				     __builtin_popcount(plan->polled));

	/* To the kernel, presets are raw events. */
	plan->events[index] = (struct phd_encoding){ PERF_TYPE_RAW, { (unsigned int)code } };
	plan->polled |= 1U << index;
	if (plan->source.layout.counters[index].role)
		plan->silent |= 1U << index;
	return 0;
}

int phd_papi_check_events(const char *events, struct phd_error *error)
{
	struct phd_plan plan = { 0 };
	char *list = strdupa(events);
	int r = 0;

	for (const char *name; r >= 0 && (name = phd_encoding_next_name(&list));)
		r = add_preset(&plan, name, error);
	return r;
}

static int try_plan(const struct phd_plan *plan)
{
	PHD_AUTO(phd_papi_close) struct phd_papi *papi = NULL;

	return phd_papi_open(plan, gettid(), &papi);
}

/* PAPI's own reasons mislead, so the machine is asked what lies behind one. */
static int refuse(int code, const char *cause, struct phd_error *error)
{
	uint32_t types[PHD_CORE_TYPES_MAX];
	unsigned int core_count = phd_pmu_list(types);
	const char *fix = "use backend=auto";

	if (!core_count) {
		cause = "this machine has no PMU";
	} else if (phd_kernel_setting("perf_event_paranoid", 0) == 3) {
		cause = "it turns itself off while kernel.perf_event_paranoid is 3, even for root";
		fix = "use backend=auto, or run `sudo sysctl kernel.perf_event_paranoid=2`";
	} else if (code == -EMFILE || code == -ENOMEM || code == -EACCES) {
		return phd_refusal_explain(code, PHD_GROUP_CLOCK, NULL, error);
	}
	return phd_error_set(error, -EOPNOTSUPP, "cannot count with PAPI: %s; %s", cause, fix);
}

/* The user's own choice of events is not trimmed in silence. */
static int refuse_chosen(int code, const char *name, struct phd_error *error)
{
	if (code == -EBUSY)
		return phd_error_set(error, -EINVAL,
				     "no counter is free for event '%s'; choose fewer", name);
	return phd_error_set(error, -EINVAL,
			     "PAPI cannot count event '%s' on this CPU; `papi_avail -a` names "
			     "those that it can",
			     name);
}

int phd_papi_extend_plan(struct phd_plan *plan, const char *events, struct phd_error *error)
{
	char *list = strdupa(*events ? events : DEFAULT_EVENTS);
	int r = phd_papi_check_events(events, error);
	const char *cause;

	if (r < 0)
		return r;

	cause = start_library();
	r = cause ? -EOPNOTSUPP : try_plan(plan);
	if (r < 0)
		return refuse(r, cause ?: "it cannot attach to a thread", error);

	for (const char *name; (name = phd_encoding_next_name(&list));) {
		struct phd_plan longer = *plan;

		r = add_preset(&longer, name, error);
		if (r < 0)
			return r;

		r = try_plan(&longer);
		if (r >= 0)
			*plan = longer;
		else if (r != -EBUSY && r != -ENOENT)
			return refuse(r, strerror(-r), error);
		else if (*events)
			return refuse_chosen(r, name, error);
	}
	if (plan->polled)
		return 0;
	return refuse(r,
		      r == -EBUSY ? "others hold all of the PMU's counters"
				  : "it has no presets for this CPU",
		      error);
}

int phd_papi_probe(struct phd_error *error)
{
	return phd_papi_extend_plan(&(struct phd_plan){ 0 }, "", error);
}
