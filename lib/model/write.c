/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "base/hash.h"
#include "model/codec.h"
#include "model/file.h"

static void put_classifier(uint8_t **at, const struct phd_interval_classifier *classifier)
{
	const struct phd_mixture *mixture = &classifier->mixture;

	phd_put(at, 8, classifier->interval_nsec);
	phd_put(at, 1, mixture->clusters);
	phd_put(at, 1, mixture->dimensions);
	for (unsigned int d = 0; d < mixture->dimensions; d++)
		phd_put(at, 8, classifier->features[d]);
	for (unsigned int k = 0; k < mixture->clusters; k++) {
		phd_put_real(at, mixture->weights[k]);
		for (unsigned int d = 0; d < mixture->dimensions; d++) {
			phd_put_real(at, mixture->means[d][k]);
			phd_put_real(at, mixture->variances[d][k]);
		}
	}
}

static void put_body(uint8_t **at, const struct phd_trained_model *model)
{
	phd_put(at, 1,
		(model->kernel ? PHD_MODEL_HAS_KERNEL : 0) |
			(model->classifier ? PHD_MODEL_HAS_MIXTURE : 0));

	phd_put(at, 2, model->file_count);
	for (unsigned int i = 0; i < model->file_count; i++)
		phd_put_build(at, &model->files[i]);

	phd_put(at, 1, model->profiles.count);
	for (unsigned int profile = 1; profile <= model->profiles.count; profile++) {
		phd_put(at, 1, model->spread_percent[profile]);
		*at = mempcpy(*at, model->profiles.burst_nats[profile], model->profiles.count + 1);
	}
	phd_put_cells(at, &model->profiles);

	if (model->classifier)
		put_classifier(at, model->classifier);
}

static_assert(PHD_MODEL_HEADER_SIZE + sizeof(struct phd_trained_model) +
			      sizeof(struct phd_interval_classifier) +
			      PHD_MODEL_FILES_MAX * sizeof(struct phd_build) +
			      PHD_MODEL_CELLS_MAX * sizeof(struct phd_block) <=
		      PHD_MODEL_BYTES_MAX,
	      "no part is larger in the file than in memory, so any model fits");

size_t phd_model_encode(const struct phd_trained_model *model, void *bytes, uint64_t *checksum)
{
	uint8_t *body = (uint8_t *)bytes + PHD_MODEL_HEADER_SIZE, *end = body, *at;
	uint64_t hash;

	put_body(&end, model);
	at = mempcpy(bytes, PHD_MODEL_MAGIC, PHD_MODEL_MAGIC_SIZE);
	phd_put(&at, 4, PHD_MODEL_VERSION);
	phd_put(&at, 4, end - body);
	hash = phd_hash_bytes(body, end - body);
	phd_put(&at, 8, hash);
	if (checksum)
		*checksum = hash;
	return end - (uint8_t *)bytes;
}

int phd_model_write(const struct phd_trained_model *model, int fd, uint64_t *checksum)
{
	PHD_AUTO(free) uint8_t *bytes = malloc(PHD_MODEL_BYTES_MAX);
	const uint8_t *end;
	ssize_t written;

	if (!bytes)
		return -ENOMEM;

	end = bytes + phd_model_encode(model, bytes, checksum);
	for (const uint8_t *at = bytes; at < end; at += written) {
		written = write(fd, at, end - at);
		if (written < 0)
			return -errno;
	}
	return 0;
}

int phd_model_seal(const struct phd_trained_model *model)
{
	PHD_AUTO(close) int fd = memfd_create("model", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	int r = fd < 0 ? -errno : phd_model_write(model, fd, NULL);

	if (r < 0)
		return r;
	if (fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW) < 0)
		return -errno;
	return PHD_TAKE_FD(fd);
}
