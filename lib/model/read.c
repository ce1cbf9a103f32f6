/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/hash.h"
#include "model/codec.h"
#include "model/file.h"

static void take_classifier(struct phd_byte_cursor *cursor,
			    struct phd_interval_classifier *classifier)
{
	struct phd_mixture *mixture = &classifier->mixture;

	classifier->interval_nsec =
		phd_take_within(cursor, 8, PHD_INTERVAL_LEAST_NSEC, PHD_INTERVAL_MOST_NSEC);
	mixture->clusters = phd_take_within(cursor, 1, 1, PHD_MIXTURE_CLUSTERS_MAX);
	mixture->dimensions = phd_take_within(cursor, 1, 1, PHD_MIXTURE_DIMENSIONS_MAX);
	for (unsigned int d = 0; d < mixture->dimensions; d++) {
		uint64_t key = classifier->features[d] = phd_take(cursor, 8);

		phd_byte_cursor_require(cursor, phd_key_grain(key) == PHD_FEATURE_COUNTER
							? key >> PHD_GRAIN_BITS < PHD_ROLE_COUNT
							: phd_feature_is_region(key));
	}
	for (unsigned int k = 0; k < mixture->clusters; k++) {
		mixture->weights[k] = phd_take_real(cursor, 1e-12F, 1);
		for (unsigned int d = 0; d < mixture->dimensions; d++) {
			mixture->means[d][k] = phd_take_real(cursor, 0, 1e9F);
			mixture->variances[d][k] = phd_take_real(cursor, 1e-9F, 1e19F);
		}
	}
	phd_mixture_derive(mixture);
}

static int take_files(struct phd_byte_cursor *cursor, struct phd_trained_model *model)
{
	model->file_count = phd_take_within(cursor, 2, 1, PHD_MODEL_FILES_MAX);
	if (cursor->failed)
		return -EBADMSG;

	model->files = calloc(model->file_count, sizeof(*model->files));
	for (unsigned int i = 0; model->files && i < model->file_count; i++)
		phd_take_build(cursor, &model->files[i]);
	return model->files ? 0 : -ENOMEM;
}

static int take_profiles(struct phd_byte_cursor *cursor, struct phd_trained_model *model)
{
	struct phd_saved_phases *profiles = &model->profiles;

	profiles->count = phd_take_within(cursor, 1, 1, PHD_PROFILES_MAX);
	for (unsigned int profile = 1; profile <= profiles->count; profile++) {
		model->spread_percent[profile] = phd_take(cursor, 1);
		for (unsigned int other = 0; other <= profiles->count; other++)
			profiles->burst_nats[profile][other] = phd_take(cursor, 1);
	}

	return phd_take_cells(cursor, profiles);
}

static int take_body(struct phd_byte_cursor *cursor, struct phd_trained_model *model)
{
	unsigned int flags =
		phd_take_within(cursor, 1, 0, PHD_MODEL_HAS_KERNEL | PHD_MODEL_HAS_MIXTURE);
	int r = take_files(cursor, model) ?: take_profiles(cursor, model);

	if (r < 0)
		return r;

	model->kernel = flags & PHD_MODEL_HAS_KERNEL;
	if (flags & PHD_MODEL_HAS_MIXTURE) {
		model->classifier = calloc(1, sizeof(*model->classifier));
		if (!model->classifier)
			return -ENOMEM;
		take_classifier(cursor, model->classifier);
	}
	if (!phd_byte_cursor_require(cursor, cursor->at == cursor->end))
		return -EBADMSG;
	return phd_saved_phases_index(&model->profiles) ?: phd_model_prepare(model);
}

static int refuse_damage(struct phd_error *error, const char *sign)
{
	return phd_error_set(error, -EBADMSG, "the model is damaged: %s; copy or train it again",
			     sign);
}

static int take_header(struct phd_byte_cursor *cursor, uint64_t *checksum, struct phd_error *error)
{
	size_t size = cursor->end - cursor->at, version, body_size;

	if (size < PHD_MODEL_MAGIC_SIZE ||
	    memcmp(cursor->at, PHD_MODEL_MAGIC, PHD_MODEL_MAGIC_SIZE) != 0)
		return phd_error_set(error, -EBADMSG,
				     "this is not a model; make one with `phasectl train`");

	cursor->at += PHD_MODEL_MAGIC_SIZE;
	version = phd_take(cursor, 4);
	if (version > PHD_MODEL_VERSION)
		return phd_error_set(
			error, -EBADMSG,
			"the model is of version %zu, and this release reads up to %d; "
			"upgrade phased",
			version, PHD_MODEL_VERSION);
	if (size > PHD_MODEL_BYTES_MAX)
		return phd_error_set(error, -EBADMSG, "a model has at most %d bytes",
				     PHD_MODEL_BYTES_MAX);

	body_size = phd_take(cursor, 4);
	*checksum = phd_take(cursor, 8);
	size = cursor->end - cursor->at;
	if (cursor->failed || size < body_size)
		return refuse_damage(error, "it is cut short");
	if (!version || size > body_size || phd_hash_bytes(cursor->at, size) != *checksum)
		return refuse_damage(error, "it fails its checksum");
	return 0;
}

int phd_model_decode(const void *bytes, size_t size, struct phd_trained_model **ret,
		     struct phd_error *error)
{
	PHD_AUTO(phd_model_unref) struct phd_trained_model *model = phd_model_new();
	struct phd_byte_cursor cursor = { bytes, (const uint8_t *)bytes + size };
	int r;

	if (!model)
		return phd_error_set(error, -ENOMEM, "%m");

	r = take_header(&cursor, &model->checksum, error);
	if (r < 0)
		return r;

	r = take_body(&cursor, model);
	if (r == -EBADMSG)
		return refuse_damage(error, "its parts do not fit together");
	if (r < 0)
		return phd_error_set(error, r, "%m");

	*ret = PHD_TAKE(model);
	return 0;
}

/* A memfd's offset is shared with whoever sent it, so that is not `streamed`. */
static int read_all(int fd, bool streamed, struct phd_trained_model **ret, struct phd_error *error)
{
	PHD_AUTO(free) uint8_t *bytes = malloc(PHD_MODEL_BYTES_MAX + 1);
	size_t size = 0;
	ssize_t got = 1;

	if (!bytes)
		return phd_error_set(error, -ENOMEM, "%m");

	for (; got && size <= PHD_MODEL_BYTES_MAX; size += got) {
		size_t room = PHD_MODEL_BYTES_MAX + 1 - size;

		got = streamed ? read(fd, bytes + size, room)
			       : pread(fd, bytes + size, room, (off_t)size);
		if (got < 0)
			return phd_error_set(error, -errno, "cannot read the model: %m");
	}
	return phd_model_decode(bytes, size, ret, error);
}

int phd_model_load(int directory, const char *path, bool blocking, struct phd_trained_model **ret,
		   struct phd_error *error)
{
	PHD_AUTO(close)
	int fd = openat(directory, path,
			O_RDONLY | O_CLOEXEC | O_NOCTTY | (blocking ? 0 : O_NONBLOCK));

	if (fd < 0)
		return phd_error_set(error, -errno, "cannot open the model: %m");
	return read_all(fd, true, ret, error);
}

int phd_model_unseal(int fd, struct phd_trained_model **ret, struct phd_error *error)
{
	const int needed = F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW;
	int seals = fcntl(fd, F_GET_SEALS);

	if (seals < 0 || (seals & needed) != needed)
		return phd_error_set(error, -EINVAL,
				     "a model must come in a memfd that has F_SEAL_WRITE, "
				     "F_SEAL_SHRINK and F_SEAL_GROW");
	return read_all(fd, false, ret, error);
}
