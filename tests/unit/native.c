/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/native/format.h"

#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>

#include "reading.h"
#include "trace/import.h"
#include "trace/native/writer.h"

enum {
	PROCESSES = 3
};

struct recording {
	uint8_t *bytes;
	size_t size;
	struct phd_record *records;
	size_t count, compared;
};

static uint64_t random_bits(unsigned short seed[3])
{
	return ((uint64_t)jrand48(seed) << 32 ^ (uint64_t)nrand48(seed)) >> nrand48(seed) % 64;
}

static double random_count(unsigned short seed[3])
{
	static const double odd[] = { -0.0, -1, 0.1, 0x1p53, 0x1p64, 5e-324, INFINITY, NAN };

	return nrand48(seed) % 4 ? (double)random_bits(seed) : odd[nrand48(seed) % PHD_LENGTH(odd)];
}

static void randomise_sample(unsigned short seed[3], struct phd_sample *sample)
{
	sample->span_nsec = nrand48(seed) % 2 ? PHD_MSEC : random_bits(seed);
	sample->address = random_bits(seed);
	sample->tid = random_bits(seed);
	sample->cpu = random_bits(seed);
	sample->core_type = random_bits(seed);
	sample->kernel = nrand48(seed) % 2;
	sample->estimated = nrand48(seed) % 2;
	sample->measured = random_bits(seed) % (1 << PHD_COUNTERS_MAX);
	for (int i = 0; i < PHD_COUNTERS_MAX; i++)
		if (phd_sample_measured(sample, i))
			sample->counts[i] = random_count(seed);
}

static void randomise(unsigned short seed[3], struct phd_record *record)
{
	static const enum phd_record_kind others[] = { PHD_RECORD_TICK,	  PHD_RECORD_LOSS,
						       PHD_RECORD_EXEC,	  PHD_RECORD_MAPPING,
						       PHD_RECORD_GAP,	  PHD_RECORD_GAP_END,
						       PHD_RECORD_THREAD, PHD_RECORD_WORK,
						       PHD_RECORD_BLOCKED };

	record->pid = UINT32_MAX - nrand48(seed) % PROCESSES;
	record->time_nsec = random_bits(seed);
	record->kind =
		nrand48(seed) % 4 ? PHD_RECORD_SAMPLE : others[nrand48(seed) % PHD_LENGTH(others)];

	if (record->kind == PHD_RECORD_SAMPLE)
		randomise_sample(seed, &record->sample);
	else if (record->kind == PHD_RECORD_LOSS)
		record->lost = random_bits(seed);
	else if (record->kind == PHD_RECORD_WORK)
		record->cpu_nsec = random_bits(seed);
	else if (record->kind == PHD_RECORD_THREAD)
		record->thread = (struct phd_thread_name){ random_bits(seed), random_bits(seed),
							   "\xff t", "p" };
	else if (record->kind == PHD_RECORD_BLOCKED)
		record->blocked = (struct phd_blocked){ PHD_WAIT_FROZEN, random_bits(seed) };
	else if (record->kind == PHD_RECORD_EXEC)
		record->name = "\xff x";
	else if (record->kind == PHD_RECORD_MAPPING)
		record->mapping =
			(struct phd_mapping){ random_bits(seed), random_bits(seed), 4096, "/a b",
					      { 0, 255 },	 PHD_BUILD_ID_MAX };
}

static struct phd_record start_of(uint32_t pid)
{
	static struct phd_source source = { .addresses = true, .ticks = true };
	static struct phd_settings settings;

	while (phd_layout_add(&source.layout, "cycles") >= 0)
		continue;
	phd_settings_init(&settings);
	phd_settings_assign(&settings, "threshold=0.12345678901234567", NULL);
	settings.rate_hz = 77; /* as if that had been the default */
	return (struct phd_record){ .kind = PHD_RECORD_START,
				    .pid = pid,
				    .start = { "name", &source, &settings } };
}

static void save(struct recording *recording, size_t flush_every)
{
	PHD_AUTO(phd_writer_free) struct phd_writer *writer = NULL;
	PHD_AUTO(close) int fd = memory_file("", 0);

	ck_assert_int_eq(phd_writer_new(fd, &writer, NULL), 0);
	for (size_t i = 0; i < recording->count; i++) {
		REQUIRE(phd_writer_write(writer, &recording->records[i], NULL) == 0);
		REQUIRE((i + 1) % flush_every || phd_writer_flush(writer, NULL) == 0);
	}
	ck_assert_int_eq(phd_writer_finish(writer, NULL), 0);

	recording->size = lseek(fd, 0, SEEK_CUR);
	recording->bytes = malloc(recording->size + 1);
	ck_assert_int_eq(pread(fd, recording->bytes, recording->size, 0), recording->size);
}

static struct recording record_randomly(size_t count, size_t flush_every)
{
	struct recording recording = { .records = calloc(count, sizeof(struct phd_record)),
				       .count = count };
	unsigned short seed[3] = { 4, 5, 6 };

	REQUIRE(recording.records);
	for (size_t i = 0; i < PROCESSES; i++) {
		recording.records[i] = start_of(UINT32_MAX - i);
		recording.records[count - 1 - i].kind = PHD_RECORD_END;
		recording.records[count - 1 - i].pid = UINT32_MAX - i;
	}
	for (size_t i = PROCESSES; i < count - PROCESSES; i++)
		randomise(seed, &recording.records[i]);
	save(&recording, flush_every);
	return recording;
}

static void recording_release_at(struct recording *recording)
{
	free(recording->bytes);
	free(recording->records);
}

static bool same_bytes(const void *one, const void *other, size_t size)
{
	return memcmp(one, other, size) == 0;
}

static bool same_record(const struct phd_record *one, const struct phd_record *other)
{
	if (one->kind != other->kind || one->pid != other->pid ||
	    one->time_nsec != other->time_nsec)
		return false;

	switch (one->kind) {
	case PHD_RECORD_SAMPLE:
		return same_bytes(&one->sample, &other->sample, sizeof(one->sample));
	case PHD_RECORD_START:
		return same_bytes(one->start.source, other->start.source,
				  sizeof(struct phd_source)) &&
		       same_bytes(one->start.settings, other->start.settings,
				  sizeof(struct phd_settings));
	case PHD_RECORD_LOSS:
		return one->lost == other->lost;
	case PHD_RECORD_EXEC:
		return strcmp(one->name, other->name) == 0;
	case PHD_RECORD_MAPPING:
		return same_bytes(&one->mapping, &other->mapping,
				  offsetof(struct phd_mapping, path)) &&
		       strcmp(one->mapping.path, other->mapping.path) == 0 &&
		       same_bytes(one->mapping.build_id, other->mapping.build_id,
				  PHD_BUILD_ID_MAX + 1);
	default:
		return true;
	}
}

/* The reader makes up the ENDs of a file that was cut. */
static int compare(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	struct recording *recording = userdata;

	if (recording->compared < recording->count &&
	    same_record(record, &recording->records[recording->compared]))
		recording->compared++;
	else
		REQUIRE(record->kind == PHD_RECORD_END);
	return 0;
}

/* Whether the transcript of the first `size` bytes holds `part`. Its records must be right. */
static bool replays_with(struct recording *recording, size_t size, const char *part)
{
	PHD_AUTO(close) int fd = memory_file(recording->bytes, size);
	PHD_AUTO(free) char *transcript = NULL;

	recording->compared = 0;
	transcript = transcript_of_fd(fd, &(struct phd_record_sink){ compare, recording });
	return strstr(transcript, part);
}

CLAIM(every_record_comes_back_bit_for_bit)
{
	PHD_AUTO(recording_release) struct recording recording = record_randomly(20000, SIZE_MAX);

	ck_assert_uint_gt(recording.size, 4 * PHD_NATIVE_BLOCK_MAX);
	ck_assert(!replays_with(&recording, recording.size, "\nwarning "));
	ck_assert_uint_eq(recording.compared, recording.count);
}

CLAIM(a_recording_cut_at_any_byte_opens_up_to_the_cut)
{
	PHD_AUTO(recording_release) struct recording recording = record_randomly(24, 7);
	size_t before = 0;

	for (size_t size = 1; size < recording.size; size++) {
		ck_assert(replays_with(&recording, size, "warning the recording was cut short"));
		ck_assert(recording.compared >= before);
		ck_assert(recording.compared <= before + 1 || recording.compared > 21);
		before = recording.compared;
	}
	ck_assert_uint_eq(before, recording.count);
}

CLAIM(damage_to_any_byte_is_refused_before_a_wrong_record)
{
	PHD_AUTO(recording_release) struct recording recording = record_randomly(24, 7);

	for (size_t at = PHD_NATIVE_HEADER_SIZE; at < recording.size; at++) {
		recording.bytes[at] ^= 1 << at % 8;
		ck_assert(replays_with(&recording, recording.size,
				       "error the recording is damaged at"));
		recording.bytes[at] ^= 1 << at % 8;
	}
	recording.bytes[recording.size] = 0;
	ck_assert(replays_with(&recording, recording.size + 1, "data follows its end"));
}

CLAIM(a_newer_version_is_refused_by_its_number)
{
	PHD_AUTO(recording_release) struct recording recording = record_randomly(6, 7);

	recording.bytes[PHD_NATIVE_MAGIC_SIZE] = PHD_NATIVE_VERSION + 1;
	ck_assert(replays_with(&recording, recording.size, "error a recording in version 3"));
}

CLAIM(a_record_of_a_process_that_never_started_is_refused)
{
	PHD_AUTO(recording_release)
	struct recording recording = { .records = calloc(1, sizeof(struct phd_record)),
				       .count = 1 };

	REQUIRE(recording.records);
	recording.records->kind = PHD_RECORD_TICK;
	save(&recording, 1);
	ck_assert(replays_with(&recording, recording.size, "a process has no start"));
}

static int keep_layout(void *layout, const struct phd_record *record, struct phd_error *error)
{
	if (record->kind == PHD_RECORD_START)
		*(struct phd_layout *)layout = record->start.source->layout;
	return 0;
}

CLAIM(an_older_recordings_counters_get_the_roles_that_it_lacked)
{
	struct phd_source source = { .layout = { 3,
						 { { "cache-misses", PHD_ROLE_LLC_MISSES },
						   { "stall_backend_mem", PHD_ROLE_STALLS },
						   { "LLC-load-misses", PHD_ROLE_OTHER } } } };
	PHD_AUTO(recording_release)
	struct recording recording = { .records = calloc(1, sizeof(struct phd_record)),
				       .count = 1 };
	PHD_AUTO(close) int fd = -1;
	struct phd_layout layout = { 0 };

	REQUIRE(recording.records);
	*recording.records = start_of(1);
	recording.records->start.source = &source;
	save(&recording, 1);
	fd = memory_file(recording.bytes, recording.size);
	free(transcript_of_fd(fd, &(struct phd_record_sink){ keep_layout, &layout }));

	ck_assert_int_eq(layout.counters[0].role, PHD_ROLE_CACHE_MISSES);
	ck_assert_int_eq(layout.counters[1].role, PHD_ROLE_MEMORY_STALLS);
	ck_assert_int_eq(layout.counters[2].role, PHD_ROLE_OTHER);
}

CLAIM(a_writer_stays_failed_once_the_disk_is_full)
{
	PHD_AUTO(close) int fd = memfd_create("full", MFD_ALLOW_SEALING | MFD_CLOEXEC);
	PHD_AUTO(phd_writer_free) struct phd_writer *writer = NULL;
	struct phd_record start = start_of(1);
	struct phd_error error;

	ck_assert_int_eq(phd_writer_new(fd, &writer, NULL), 0);
	ck_assert_int_eq(fcntl(fd, F_ADD_SEALS, F_SEAL_GROW), 0);
	ck_assert_int_eq(phd_writer_flush(writer, NULL), 0);
	ck_assert_int_eq(phd_writer_write(writer, &start, NULL), 0);
	ck_assert_int_eq(phd_writer_flush(writer, NULL), -EPERM);

	ck_assert_int_eq(phd_writer_write(writer, &start, NULL), -EPERM);
	ck_assert_int_eq(phd_writer_finish(writer, &error), -EPERM);
	ck_assert_str_eq(error.message, "cannot write the recording: Operation not permitted");
}
