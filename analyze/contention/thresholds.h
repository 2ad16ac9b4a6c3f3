/* The numbers that decide what is contention. c2cdb-method(7) states them too. */
#pragma once

enum {
	/* What makes a finding. */
	FINDING_TRANSFERS = 5,
	FINDING_WINDOWS = 3,
	FINDING_COST_PERCENT = 1,
	MIXED_PERCENT = 20,

	/* What makes a line with no writer too costly to call clean. */
	SUSPECT_COST_PERCENT = 5,
	SUSPECT_SCATTERED_TRANSFERS = 50,

	/* Parties overlap within a window, which a slow timer stretches to hold this many ticks. */
	WINDOW_NS = 5000000,
	WINDOW_TICKS = 5,
	/* Longer turns than this on both sides are a hand-over, not interleaving. */
	SHORT_TURN_VISITS = 2,

	/*
	 * How many of each other party's visits one visit explains, before it and after it. A load
	 * that takes the line waits and is sampled as often as its victims; a store seldom is.
	 */
	READ_EXPLAINS = 4,
	WRITE_EXPLAINS = 16,
	REACH_WINDOWS = 10,
	/* A party that has so many turns, and so many of them short, is alone in its long ones. */
	ALTERNATING_TURNS = 20,
	ALTERNATING_PERCENT = 80,
	LONG_TURN_VISITS = 5,

	/* A watchpoint sees every access, so only hits this close together show a busy party. */
	DENSE_HITS = 4,
	DENSE_GAP_NS = 100000,
	/* Writes that are further apart than this, when not watched, cost a reader too little. */
	DENSE_INTERVAL_NS = 3000,
	DENSE_REACH_NS = 250000000,
	/* Writes that, at so long each, explain less of their readers' time need ticks in a row. */
	TRANSFER_NS = 200,
	SLOW_WRITER_PERCENT = 10,
	BUSY_SPELL_TICKS = 3,

	/* A share of a line's or a range's writes below this is a stray. */
	STRAY_PERCENT = 5,
	/* What sampling would give more often than this is put down to chance. */
	CHANCE_PERCENT = 2,
	/* A line with no more accesses than this needs its page to tell false from true. */
	SPARSE_ACCESSES = 16,
};
