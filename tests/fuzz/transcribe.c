/* SPDX-License-Identifier: GPL-2.0-or-later */
/* transcribe <FILE: prints what the reader makes of a file. */
#include "base/cleanup.h"
#include "transcript.h"

int main(void)
{
	PHD_AUTO(free) char *transcript = transcript_of_fd(STDIN_FILENO, NULL);

	return fputs(transcript, stdout) < 0;
}
