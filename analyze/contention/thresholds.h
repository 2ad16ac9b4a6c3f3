/* The numbers that decide what is contention, of which kind, and what a recording can rule out. */
#pragma once

/* Findings. */
enum {
	FINDING_TRANSFERS = 5,
	FINDING_WINDOWS = 3,
	FINDING_COST_PERCENT = 1,
	MIXED_PERCENT = 20,
	/* A line with no verdict is too costly to call clean. */
	SUSPECT_COST_PERCENT = 5,
	SUSPECT_SCATTERED_TRANSFERS = 50,
};

/* Overlap. */
enum {
	/* Parties overlap within a window, which a slow timer stretches to hold this many ticks. */
	WINDOW_NS = 5000000,
	WINDOW_TICKS = 5,
	/* Longer turns than this on both sides are phases, not interleaving. */
	SHORT_TURN_VISITS = 2,
	/* Parties come in phases if they change this many times less often than in random order. */
	PHASES_RATIO = 4,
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
	/* A glimpsed writer is in doubt if its readers' time is this many times what it explains.
	 */
	UNEXPLAINED_RATIO = 2,
	/* Parties in different recorded lines wait for each other only if two spend this much time.
	 */
	PAIR_WAIT_PERCENT = 5,
};

/* Watchpoints. */
enum {
	/* A watchpoint sees every write, so only a run of hits this close shows a busy writer. */
	RUN_HITS = 4,
	RUN_GAP_NS = 100000,
	/* Hits cannot time writes that are closer than this, which is quick enough to cost a
	 * reader. */
	QUICK_INTERVAL_NS = 3000,
	/* A writer with fewer quick hits than this writes in flurries, and is not busy. */
	BUSY_HITS_PERCENT = 33,
	/* A busy writer counts as present for this long around its hits. */
	BUSY_REACH_NS = 250000000,
	/* A word lags if it is first hit within this time after another word's whole run. */
	LAG_REACH_NS = 800000,
	/*
	 * A line's only writer is slow if few of its hits are quick and its writes, at a transfer
	 * each, explain little of its readers' time. Its ticks then count only in a row.
	 */
	SLOW_WRITER_QUICK_PERCENT = 5,
	TRANSFER_NS = 200,
	SLOW_WRITER_PERCENT = 10,
	BUSY_SPELL_TICKS = 3,
};

/* Verdicts. */
enum {
	/* Samples miss many writes, so a side's count in full from this share of the busiest on. */
	FULL_WRITER_PERCENT = 25,
	/* Bytes that are written less often than this, against the line's busiest, are read-mostly.
	 */
	READ_MOSTLY_PERCENT = 10,
	/* Words of a lock with fewer accesses are joined, up to the size of a pthread_mutex_t. */
	LOCK_WORD_ACCESSES = 3,
	LOCK_BYTES = 40,
	/* Bytes have one user at a time if parties meet there this seldom, against chance. */
	HAND_OVER_PERCENT = 50,
	/* Each sample is paired with so many before it, up to about so many pairs for a line. */
	HAND_OVER_NEIGHBOURS = 8,
	HAND_OVER_ENCOUNTERS = 65536,
	/*
	 * Lines with no more accesses than this are judged with the others of their page, if there
	 * are enough. They are true if parties hit each other's bytes this often, against their
	 * own.
	 */
	SPARSE_ACCESSES = 32,
	SPARSE_LINES = 8,
	SPARSE_COLLISIONS = 3,
	SPARSE_COMMON_PERCENT = 33,
	/* So many writes and reads would show the elements of an array, up to this size. */
	STREAM_ACCESSES = 10,
	STREAM_PERIOD_BYTES = 512,
	/* Hundreds of periods are tried, so one counts only if it all but parts reads from writes.
	 */
	STREAM_STRAY_PERCENT = 5,
	STREAM_DEVIATIONS = 4,
};

/* What a clean outcome needs, of the samples that a filter selects. */
enum {
	ENOUGH_SAMPLES = 100,
	/* The share that may be lost, or be in user code whose accesses are unknown. */
	BLIND_PERCENT_LIMIT = 25,
	/* The share of the CPU time that may go unexamined for any reason. */
	UNEXAMINED_PERCENT_LIMIT = 50,
	/* The share for which ready threads may have gone without two CPUs. */
	STARVED_PERCENT_LIMIT = 33,
};
