/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A set of phases as bytes. Only the daemon that wrote them reads them, so the format is not
 * public.
 *
 * The header has the magic, the version, the first id that is safe to give, and the body's
 * checksum. That id is outside the checksum, and has its complement beside it instead, so that it
 * can be changed in place on a full disk. */
#pragma once

#include "phase/phase-set.h"

enum {
	/* Raise it also when the detectors' state gets another meaning. */
	PHD_SET_FILE_VERSION = 1,
	PHD_SET_FILE_BYTES_MAX = 1 << 20,
	PHD_SET_FILE_LIMIT_OFFSET = 12,
	PHD_SET_FILE_LIMIT_SIZE = 8,
};

/* `bytes` has room for PHD_SET_FILE_BYTES_MAX. Returns their number. A set that is decoded from
 * them gives ids from `id_limit` on. */
size_t phd_phase_set_encode(const struct phd_phase_set *set, uint32_t id_limit, void *bytes);

/* The bytes at PHD_SET_FILE_LIMIT_OFFSET */
void phd_phase_set_encode_limit(uint32_t id_limit, uint8_t bytes[PHD_SET_FILE_LIMIT_SIZE]);

/* Fills a set that is fresh from phd_phase_set_init(), and must be released in any case. It can
 * give no id under its saved name until `id_limit` is raised. Returns 0, -EBADMSG or -ENOMEM. */
int phd_phase_set_decode(const void *bytes, size_t size, struct phd_phase_set *set);
