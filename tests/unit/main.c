/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdlib.h>
#include <string.h>

#include "claim.h"

enum {
	TIMEOUT_SEC = 120
};

static SRunner *runner;

void claim_register(const char *file, const TTest *test)
{
	static const char *suite_file;
	static Suite *suite;
	TCase *alone = tcase_create(test->name);

	if (!runner)
		runner = srunner_create(NULL);
	if (file != suite_file) {
		suite_file = file;
		suite = suite_create(basename(file));
		srunner_add_suite(runner, suite);
	}
	tcase_set_timeout(alone, TIMEOUT_SEC);
	tcase_add_test(alone, test);
	suite_add_tcase(suite, alone);
}

int main(void)
{
	int failed;

	srunner_set_tap(runner, "-");
	srunner_run_all(runner, CK_SILENT);
	failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
