/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints the CPU time and memory that the online wavelet detector takes on seven noisy counters. */
#include <err.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/units.h"
#include "detect/detector.h"

enum {
	SAMPLES = 2000000,
	PHASE_SAMPLES = 500
};

static const struct {
	const char *event;
	double count;
} counters[] = {
	{ "L1-misses", 2e4 },	 { "cycles", 3e6 },	   { "instructions", 4e6 },
	{ "branches", 8e5 },	 { "branch-misses", 1e4 }, { "cache-misses", 2e3 },
	{ "stall-cycles", 6e5 },
};

static void count_change(void *userdata, const struct phd_change *change)
{
	++*(unsigned int *)userdata;
}

/* The misses step between two levels, and every count varies by a quarter each way. */
static void push_sample(struct phd_ring *ring)
{
	struct phd_sample sample = { .time_nsec = ring->end * PHD_MSEC,
				     .span_nsec = PHD_MSEC,
				     .measured = (1 << PHD_LENGTH(counters)) - 1 };

	for (size_t i = 0; i < PHD_LENGTH(counters); i++)
		sample.counts[i] = counters[i].count * (0.75 + drand48() / 2);
	if (ring->end / PHASE_SAMPLES % 2)
		sample.counts[0] *= 8;
	if (phd_ring_push(ring, &sample) < 0)
		errx(1, "out of memory");
}

/* With no detector, this times the making of the samples alone. */
static double nsec_a_sample(struct phd_ring *ring, void *detector)
{
	clock_t start = clock();
	struct phd_error error;

	for (int i = 0; i < SAMPLES; i++) {
		push_sample(ring);
		if (detector && i == 0)
			phd_wavelet_ops.follow(detector, ring->end - 1, 0, &(bool){ false });
		if (detector && phd_wavelet_ops.observe(detector, ring->end - 1, &error) < 0)
			errx(1, "%s", error.message);
	}
	return (double)(clock() - start) * PHD_SEC / CLOCKS_PER_SEC / SAMPLES;
}

int main(void)
{
	struct phd_source source = { .addresses = true, .timed = true };
	struct phd_ring ring;
	unsigned int changes = 0;
	struct phd_detector_context context = {
		.ring = &ring,
		.source = &source,
		.settings = &(struct phd_settings){ .sensitivity = 1 },
		.findings = { .change = count_change, .userdata = &changes },
	};
	struct phd_error error;
	size_t bare_bytes, asleep_bytes;
	double bare_nsec, nsec;
	void *detector;

	for (size_t i = 0; i < PHD_LENGTH(counters); i++)
		phd_layout_add(&source.layout, counters[i].event);
	phd_ring_init(&ring, PHD_RING_SAMPLES);
	bare_nsec = nsec_a_sample(&ring, NULL);
	bare_bytes = mallinfo2().uordblks;

	if (phd_wavelet_ops.create(&context, &detector, &error) < 0)
		errx(1, "%s", error.message);
	asleep_bytes = mallinfo2().uordblks - bare_bytes;
	nsec = nsec_a_sample(&ring, detector) - bare_nsec;
	printf("%.0f ns a sample; %u changes of %d; %zu bytes asleep, %zu running\n", nsec, changes,
	       SAMPLES / PHASE_SAMPLES - 1, asleep_bytes, mallinfo2().uordblks - bare_bytes);

	phd_wavelet_ops.destroy(detector);
	phd_ring_release(&ring);
	return 0;
}
