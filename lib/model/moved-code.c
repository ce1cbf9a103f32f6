#include "model/moved-code.h"
bool phd_moved_code_match(const struct phd_known_phases *known, uint64_t run_start,
			  uint64_t last_label, uint64_t *ret_own, uint64_t *ret_earlier)
{
	return false;
}
