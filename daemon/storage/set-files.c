/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/storage/set-files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "phase/phase-set-file.h"

#define FOLDER_NAME "phases"
#define TEMPORARY_NAME "new"
#define FILE_NAME(key) file_name((char[FILE_NAME_MAX]){ 0 }, key)

/* Nothing but a plain file is ours, and nothing else may keep us waiting. */
#define OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

enum {
	FILE_NAME_MAX = 40,
	FOLDER_BYTES_MAX = 16 << 20,
	/* What a smaller file counts as, which bounds their number */
	FILE_BYTES_LEAST = 16 << 10,
};

static const char *file_name(char name[FILE_NAME_MAX], const struct set_key *key)
{
	snprintf(name, FILE_NAME_MAX, "%" PRIu64 "-%016" PRIx64, key->user, key->hash);
	return name;
}

int set_files_open(struct state_folder *state, bool create, struct phd_error *error)
{
	int parent = state_folder_open(state, error), folder = -1;

	if (parent < 0)
		return parent;
	if (!create || mkdirat(parent, FOLDER_NAME, 0700) == 0 || errno == EEXIST)
		folder = openat(parent, FOLDER_NAME, O_RDONLY | O_DIRECTORY | OPEN_FLAGS);
	if (folder < 0)
		return phd_error_set(error, -errno, "cannot use %s/" FOLDER_NAME ": %m",
				     state->path);
	return folder;
}

int set_file_read(int folder, const struct set_key *key, struct phd_phase_set *set)
{
	PHD_AUTO(close) int fd = openat(folder, FILE_NAME(key), O_RDONLY | OPEN_FLAGS);
	PHD_AUTO(free) void *bytes = NULL;
	ssize_t size;

	if (fd < 0)
		return -errno;

	bytes = malloc(PHD_SET_FILE_BYTES_MAX);
	size = bytes ? pread(fd, bytes, PHD_SET_FILE_BYTES_MAX, 0) : -1;
	if (size < 0)
		return -errno;

	futimens(fd, NULL);
	return phd_phase_set_decode(bytes, size, set);
}

/* A short write means a full disk. */
static int write_at(int fd, const void *bytes, size_t size, off_t offset, bool durably)
{
	ssize_t written = pwrite(fd, bytes, size, offset);

	if (written >= 0 && (size_t)written < size)
		return -ENOSPC;
	return written < 0 || (durably && fdatasync(fd) < 0) ? -errno : 0;
}

int set_file_write_limit(int folder, const struct set_key *key, uint32_t id_limit, bool durably)
{
	PHD_AUTO(close) int fd = openat(folder, FILE_NAME(key), O_WRONLY | OPEN_FLAGS);
	uint8_t bytes[PHD_SET_FILE_LIMIT_SIZE];

	if (fd < 0)
		return -errno;

	phd_phase_set_encode_limit(id_limit, bytes);
	return write_at(fd, bytes, sizeof(bytes), PHD_SET_FILE_LIMIT_OFFSET, durably);
}

struct listed_file {
	struct set_key key;
	time_t used;
	uint64_t bytes; /* 0 once it has been deleted */
};

struct listing {
	PHD_LIST(struct listed_file) files;
	uint64_t bytes;
};

static int list_files(int folder, struct listing *listing)
{
	PHD_AUTO(free) struct dirent **entries = NULL;
	int count = scandirat(folder, ".", &entries, NULL, NULL), r = 0;

	for (int i = 0; i < count; i++) {
		PHD_AUTO(free) struct dirent *entry = entries[i];
		struct listed_file file;
		struct stat status;
		char *rest;

		file.key.user = strtoull(entry->d_name, &rest, 10);
		file.key.hash = *rest ? strtoull(rest + 1, NULL, 16) : 0;
		if (strcmp(entry->d_name, FILE_NAME(&file.key)) != 0 ||
		    fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
			continue;

		file.used = status.st_mtime;
		file.bytes = MAX(status.st_size, FILE_BYTES_LEAST);
		listing->bytes += file.bytes;
		r = r ?: PHD_LIST_APPEND(&listing->files, file);
	}
	return r;
}

static int by_user_then_age(const void *left, const void *right)
{
	const struct listed_file *a = left, *b = right;

	return PHD_COMPARE(a->key.user, b->key.user) ?: PHD_COMPARE(a->used, b->used);
}

/* The oldest of the user who has the most, so that no user can crowd another's out. */
static struct listed_file *choose_file(const struct listing *listing)
{
	struct listed_file *chosen = NULL, *oldest = NULL;
	uint64_t most = 0, bytes = 0;

	for (size_t i = 0; i < listing->files.count; i++) {
		struct listed_file *file = &listing->files.items[i];

		if (!file->bytes)
			continue;
		if (!oldest || file->key.user != oldest->key.user) {
			oldest = file;
			bytes = 0;
		}
		bytes += file->bytes;
		if (bytes > most) {
			most = bytes;
			chosen = oldest;
		}
	}
	return chosen;
}

static void trim(int folder)
{
	struct listing listing = { 0 };
	struct listed_file *file;

	if (list_files(folder, &listing) < 0)
		listing.bytes = 0;
	PHD_LIST_SORT(&listing.files, by_user_then_age);
	while (listing.bytes > FOLDER_BYTES_MAX && (file = choose_file(&listing))) {
		unlinkat(folder, FILE_NAME(&file->key), 0);
		listing.bytes -= file->bytes;
		file->bytes = 0;
	}
	free(listing.files.items);
}

int set_file_write(int folder, const struct set_key *key, const void *bytes, size_t size)
{
	PHD_AUTO(close)
	int fd = openat(folder, TEMPORARY_NAME, O_WRONLY | O_CREAT | O_TRUNC | OPEN_FLAGS, 0600);
	int r = fd < 0 ? -errno : write_at(fd, bytes, size, 0, true);

	if (r == 0 &&
	    (renameat(folder, TEMPORARY_NAME, folder, FILE_NAME(key)) < 0 || fsync(folder) < 0))
		r = -errno;
	if (r < 0)
		unlinkat(folder, TEMPORARY_NAME, 0);
	trim(folder);
	return r;
}
