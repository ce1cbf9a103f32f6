/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

/* The Debian package with the debug symbols of an installed file, or NULL. It reads all of dpkg's
 * lists. Free it. */
char *phd_package_of_symbols(const char *path);
