/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the targets in line with the configuration, and with what the last daemon left. */
#pragma once

struct config;
struct manager;

/* Attaches to what the last daemon left and what the rules choose. */
void roster_take_up(struct manager *manager);

/* Takes over `config`, and applies it to the targets that there are. */
void roster_reload(struct manager *manager, struct config *config);
