/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <stdint.h>

/* Times and durations are nanoseconds. */
#define PHD_USEC UINT64_C(1000)
#define PHD_MSEC (1000 * PHD_USEC)
#define PHD_SEC (1000 * PHD_MSEC)

#define PHD_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
