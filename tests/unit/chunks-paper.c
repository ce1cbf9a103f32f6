/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The worked examples of Hind, Rajan and Sweeney, under the paper's numbers for the strings. */
#include "claim.h"
#include "spelling.h"

static const char string_4[] = "aab abb bcc bcb ddd dee";
static const char string_5[] = "abbbbb aaaaab aaaaac accccc";
static const char string_6[] = "aaa bbb bbb aaa aaa ccc ccc acc";
static const char string_7[] = "aab bab bbc aab bab";
static const char string_8[] = "aaaaa aaaaa aabbb bbbbb bbbbb";

/* The arguments after the structure are the similarity series. */
#define EXAMPLE(assignments, text, structure, ...)                                         \
	check_example((assignments), (text), (structure), (const double[]){ __VA_ARGS__ }, \
		      PHD_LENGTH(((const double[]){ __VA_ARGS__ })))

static void check_example(const char *assignments, const char *text, const char *structure,
			  const double *series, size_t count)
{
	PHD_AUTO(rig_free) struct rig *rig = spelling_run(assignments, text);

	ck_assert_str_eq(spelling_structure(rig, text), structure);
	ck_assert_uint_eq(rig->point_count, count);
	for (size_t i = 0; i < count; i++)
		ck_assert_double_eq_tol(rig->points[i].value, series[i], 1e-12);
}

CLAIM(section_2_chunks_of_one_make_phases_of_equal_values)
{
	EXAMPLE("chunk-size=1 factor=1 threshold=1", "aabccc", "[aa][b][ccc]", 1, 0, 0, 1, 1);
}

CLAIM(section_2_weights_matter_only_to_the_weighted_model)
{
	EXAMPLE("chunk-size=6 threshold=0.6 model=unweighted", "aaaaab abbbbb", "[aaaaababbbbb]",
		1);
	EXAMPLE("chunk-size=6 threshold=0.6 model=weighted", "aaaaab abbbbb", "aaaaababbbbb",
		2 / 6.);
}

CLAIM(section_4_a_transition_can_lie_between_phases)
{
	EXAMPLE("chunk-size=2 threshold=0.6", "aaaabcdddd", "[aaaa]bc[dddd]", 1, 0, 0, 1);
}

CLAIM(section_4_1_a_high_threshold_splits_string_4)
{
	EXAMPLE("chunk-size=3 threshold=0.6", string_4, "[aababb][bccbcb]ddddee", 2 / 3., 1 / 3.,
		2 / 3., 0, 1 / 3.);
}

CLAIM(section_4_1_a_low_threshold_joins_phases_and_makes_a_new_one)
{
	EXAMPLE("chunk-size=3 threshold=0.3", string_4, "[aababbbccbcb][ddddee]", 2 / 3., 1 / 3.,
		2 / 3., 0, 1 / 3.);
}

CLAIM(section_4_2_the_unweighted_model_finds_two_phases_in_string_5)
{
	EXAMPLE("chunk-size=6 threshold=0.6 model=unweighted", string_5,
		"[abbbbbaaaaab][aaaaacaccccc]", 1, 0.5, 1);
}

CLAIM(section_4_2_the_weighted_model_finds_one_across_their_boundary)
{
	EXAMPLE("chunk-size=6 threshold=0.6 model=weighted", string_5, "abbbbb[aaaaabaaaaac]accccc",
		2 / 6., 5 / 6., 2 / 6.);
}

CLAIM(section_4_3_chunks_of_3_find_three_phases_in_string_6)
{
	EXAMPLE("chunk-size=3 threshold=0.6", string_6, "aaa[bbbbbb][aaaaaa][ccccccacc]", 0, 1, 0,
		1, 0, 1, 2 / 3.);
}

CLAIM(section_4_3_chunks_of_6_cut_one_of_them_in_two)
{
	EXAMPLE("chunk-size=6 threshold=0.6", string_6, "[aaabbbbbbaaa][aaaccccccacc]", 1, 0.5,
		4 / 6.);
}

CLAIM(section_4_3_chunks_of_12_find_none)
{
	EXAMPLE("chunk-size=12 threshold=0.6", string_6, "aaabbbbbbaaaaaaccccccacc", 4 / 12.);
}

CLAIM(section_6_only_consecutive_breakup_lets_a_phase_drift)
{
	EXAMPLE("chunk-size=2 threshold=0.5 breakup=consecutive", "aa ab bb", "[aaabbb]", 0.5, 0.5);
	EXAMPLE("chunk-size=2 threshold=0.5 breakup=complete", "aa ab bb", "[aaab]bb", 0.5, 0);
}

CLAIM(section_6_complete_breakup_finds_one_phase_twice_in_string_7)
{
	static const char settings[] = "chunk-size=3 threshold=0.4 breakup=complete";
	PHD_AUTO(rig_free) struct rig *rig = spelling_run(settings, string_7);

	EXAMPLE(settings, string_7, "[aabbab]bbc[aabbab]", 2 / 3., 1 / 3., 1 / 3., 2 / 3.);
	ck_assert_uint_eq(rig->extents[0].label, 1);
	ck_assert_uint_eq(rig->extents[1].label, 1);
}

CLAIM(section_6_average_breakup_finds_one_long_phase_there)
{
	EXAMPLE("chunk-size=3 threshold=0.4 breakup=average model=normalized", string_7,
		"[aabbabbbcaabbab]", 2 / 3., 0.5, 2 / 3., 5 / 6.);
}

CLAIM(section_6_average_breakup_normalizes_the_weighted_model)
{
	EXAMPLE("chunk-size=3 threshold=0.4 breakup=average model=weighted", string_7,
		"[aabbabbbcaabbab]", 2 / 3., 0.5, 2 / 3., 5 / 6.);
}

CLAIM(section_6_without_overlap_a_mixed_chunk_of_string_8_is_left_out)
{
	EXAMPLE("chunk-size=5 threshold=0.61", string_8, "[aaaaaaaaaa]aabbb[bbbbbbbbbb]", 1, 0.4,
		0.6, 1);
}

CLAIM(section_6_an_overlap_of_3_finds_the_true_boundary)
{
	EXAMPLE("chunk-size=5 threshold=0.61 overlap=3", string_8, "[aaaaaaaaaaaa][bbbbbbbbbbbbb]",
		1, 1, 1, 0.8, 0.6, 0.6, 1, 1, 1, 1);
}

CLAIM(section_6_an_overlap_of_2_misses_it_by_one)
{
	EXAMPLE("chunk-size=5 threshold=0.61 overlap=2", string_8, "[aaaaaaaaaaa][abbbbbbbbbbbbb]",
		1, 1, 0.6, 0.4, 1, 1, 1);
}
