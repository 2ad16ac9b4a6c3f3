#include "collect/record/watch/choice.h"

#include "collect/host/host.h"

enum {
	LINE_LIMIT = 4096,
	/* A written word is watched again at once until there is enough for a verdict. */
	PROMPT_BURSTS = 6,
	WRITTEN_PAUSE_MS = 150,
	/* A silent word's pause doubles from here, this many times. */
	SILENT_PAUSE_MS = 100,
	SILENT_DOUBLINGS = 4,
	/* A word's writer may have been off its CPU for this many bursts. */
	ABSENT_BURSTS = 3,
	/* Where ticks show several writers, hits only refine the verdict, and can wait so much
	 * longer. */
	KNOWN_WRITERS_PATIENCE = 8,
};

static const double least_stalls = 1.5, least_share = 0.004, forgotten_stalls = 0.3;

static uint64_t line_key(struct memory_place place)
{
	return memory_place_key(place, WATCH_LINE_BYTES);
}

static struct stalled_line *line_find(struct watch_choice *choice, struct memory_place place)
{
	uint64_t number = map_get(&choice->line_numbers, line_key(place));
	return number ? &choice->lines.items[number - 1] : NULL;
}

static struct stalled_line *line_add(struct watch_choice *choice, struct stalled_line line)
{
	vector_push(&choice->lines, line);
	map_entry(&choice->line_numbers, line_key(line.first_word.place))->value =
		choice->lines.count;
	return &choice->lines.items[choice->lines.count - 1];
}

static struct watch_target target_moved(struct watch_target target, uint64_t distance)
{
	target.address += distance;
	target.place.position += distance;
	return target;
}

void watch_choice_add_stall(struct watch_choice *choice, struct watch_target target,
                            uint32_t thread, enum access_op op)
{
	struct stalled_line *line = line_find(choice, target.place);
	if (!line && choice->lines.count == LINE_LIMIT)
		return;
	target.spared = thread;
	if (!line)
		line = line_add(choice,
		                (struct stalled_line){
					.first_word = target_moved(
						target, -(target.address % WATCH_LINE_BYTES))});
	line->stalls++;
	if (line->first_word.spared != thread)
		line->first_word.spared = 0;
	if (op & OP_STORE) {
		line->writer = line->writer ?: thread;
		line->several_writers |= line->writer != thread;
	}
}

void watch_choice_fade(struct watch_choice *choice)
{
	struct watch_choice faded = {.ticks = choice->ticks / 2};
	vector_for_each(line, &choice->lines) {
		line->stalls /= 2;
		if (line->stalls >= forgotten_stalls)
			line_add(&faded, *line);
	}
	watch_choice_free(choice);
	*choice = faded;
}

static bool line_is_worth_watching(const struct watch_choice *choice,
                                   const struct stalled_line *line)
{
	return line->stalls >= least_stalls && line->stalls >= least_share * choice->ticks;
}

/* Waiting raises it, so that the costliest line does not keep the slots to itself. */
static double word_urgency(const struct stalled_line *line, const struct watched_word *word,
                           uint64_t now_ns)
{
	if (word->due_ns > now_ns)
		return 0;
	uint64_t waited_ns = word->streak ? now_ns - word->due_ns : SECOND_NS;
	return line->stalls * (double)(waited_ns + MILLISECOND_NS) /
	       (line->several_writers ? KNOWN_WRITERS_PATIENCE : 1);
}

struct picks {
	struct watch_target *targets;
	size_t count;
	uint64_t now_ns;
};

static void word_pick(struct picks *picks, struct stalled_line *line, size_t word)
{
	struct watch_target target = target_moved(line->first_word, word * WATCH_WORD_BYTES);
	for (size_t slot = 0; slot < picks->count; slot++)
		if (memory_place_key(picks->targets[slot].place, WATCH_WORD_BYTES) ==
		    memory_place_key(target.place, WATCH_WORD_BYTES))
			return;
	line->words[word].due_ns = picks->now_ns + 1;
	picks->targets[picks->count++] = target;
}

/* Written words go together, since only the order of their hits tells which is written most. */
static bool most_urgent_pick(struct watch_choice *choice, struct picks *picks)
{
	struct stalled_line *picked = NULL;
	size_t picked_word = 0;
	double greatest = 0;
	vector_for_each(line, &choice->lines) {
		if (!line_is_worth_watching(choice, line))
			continue;
		for (size_t word = 0; word < WATCH_LINE_WORDS; word++) {
			double urgency = word_urgency(line, &line->words[word], picks->now_ns);
			if (urgency > greatest) {
				greatest = urgency;
				picked = line;
				picked_word = word;
			}
		}
	}
	if (!picked)
		return false;
	/* It waits for a burst that has room for its neighbours. */
	size_t written = 0;
	for (size_t word = 0; word < WATCH_LINE_WORDS; word++)
		written +=
			picked->words[picked_word].ever_written && picked->words[word].ever_written;
	if (picks->count && picks->count + written > WATCH_SLOTS)
		return false;
	word_pick(picks, picked, picked_word);
	for (size_t word = 0; written && word < WATCH_LINE_WORDS && picks->count < WATCH_SLOTS;
	     word++)
		if (picked->words[word].ever_written)
			word_pick(picks, picked, word);
	return true;
}

size_t watch_choice_pick(struct watch_choice *choice, uint64_t now_ns,
                         struct watch_target targets[WATCH_SLOTS])
{
	struct picks picks = {targets, .now_ns = now_ns};
	while (picks.count < WATCH_SLOTS && most_urgent_pick(choice, &picks))
		;
	return picks.count;
}

void watch_choice_report(struct watch_choice *choice, const struct watch_target *target,
                         bool written, uint64_t now_ns)
{
	struct stalled_line *line = line_find(choice, target->place);
	if (!line)
		return;
	struct watched_word *word =
		&line->words[target->address % WATCH_LINE_BYTES / WATCH_WORD_BYTES];
	word->streak = word->written == written ? word->streak + 1 : 1;
	word->written = written;
	word->ever_written |= written;
	uint64_t pause_ms = word->streak < PROMPT_BURSTS ? 0 : WRITTEN_PAUSE_MS;
	uint32_t excused = word->ever_written ? ABSENT_BURSTS : 0;
	if (!written && word->streak > excused)
		pause_ms = (uint64_t)SILENT_PAUSE_MS
		           << MINIMUM(word->streak - excused - 1, SILENT_DOUBLINGS);
	word->due_ns = now_ns + pause_ms * MILLISECOND_NS;
}

void watch_choice_free(struct watch_choice *choice)
{
	vector_free(&choice->lines);
	map_free(&choice->line_numbers);
}
