/* Writes synthetic recordings for benchmarks and the demo. */
#include "c2cdb/command.h"
#include "collect/perfdata/side_file.h"
#include "tests/bench/generator/generator.h"
#include "tests/support/harness.h"

static const char usage[] =
	"usage: generate [--shape SHAPE] [--samples N] [--lines N] [--seed N] FILE\n\n"
	"The default is 5,000,000 Intel samples over 500,000 lines from 4 nodes, 64 CPUs,\n"
	"200 threads and 5,000 code addresses: a third stores, 3% HITM. Shapes:\n"
	"  server     mostly private lines; HITMs mostly on a skewed set of hot ones (default)\n"
	"  uniform    line, offset, thread, code and level are drawn independently\n"
	"  chains     server, with call chains of 20 to 60 frames\n"
	"  mappings   server, with its memory in 100,000 mappings\n"
	"  processes  server, with its work done by 10,000 short-lived processes\n"
	"  no-rounds  server, without FINISHED_ROUND records\n"
	"  one-line   all on one line, from 20,000 code addresses\n"
	"  example    20,000 samples of a small program on four nodes, with names\n";

static const char *const shape_names[SHAPE_COUNT] = {
	"server", "uniform", "chains", "mappings", "processes", "no-rounds", "one-line", "example"};

uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	return (uint64_t)((unsigned __int128)random_next(seed) * limit >> 64);
}

static uint32_t usual_latency(uint64_t data_src)
{
	static const struct {
		uint64_t data_src;
		uint32_t cycles;
	} latencies[] = {
		{LOAD_L1, 31},           {LOAD_L2, 34},
		{LOAD_LFB, 50},          {LOAD_L3, 60},
		{LOAD_LOCAL_HITM, 120},  {LOAD_LOCAL_DRAM, 190},
		{LOAD_REMOTE_DRAM, 320}, {LOAD_REMOTE_CACHE, 260},
		{LOAD_REMOTE_HITM, 380},
	};
	for (size_t index = 0; index < ARRAY_COUNT(latencies); index++)
		if (latencies[index].data_src == (data_src & ~ACCESS_LOCKED))
			return latencies[index].cycles;
	return 0;
}

void sample_vary(struct sample_spec *sample, uint64_t *seed)
{
	uint32_t usual = usual_latency(sample->data_src);
	uint64_t spread = random_below(seed, 200) ? usual / 2 : 20 * usual;
	sample->weight = usual + (uint32_t)random_below(seed, spread);
	sample->period = usual ? 500 + random_below(seed, 2000) : 40000 + random_below(seed, 80000);
}

static struct error *option_apply(int option, char **argv, struct recipe *recipe)
{
	size_t shape = 0;
	switch (option) {
	case 'n':
		return option_integer("--samples", optarg, 1, UINT32_MAX, &recipe->samples);
	case 'l':
		return option_integer("--lines", optarg, 2000, 50000000, &recipe->lines);
	case 's':
		return option_integer("--seed", optarg, 0, UINT64_MAX, &recipe->seed);
	case 'p':
		TRY(option_choice("--shape", optarg, shape_names, SHAPE_COUNT, &shape));
		recipe->shape = (enum shape)shape;
		return NULL;
	default:
		return option_error(option, argv);
	}
}

static struct error *recipe_parse(int argc, char **argv, struct recipe *recipe)
{
	static const struct option options[] = {
		{"samples", required_argument, NULL, 'n'},
		{"lines", required_argument, NULL, 'l'},
		{"seed", required_argument, NULL, 's'},
		{"shape", required_argument, NULL, 'p'},
		{0},
	};
	for (int option; (option = getopt_long(argc, argv, ":", options, NULL)) != -1;)
		TRY(option_apply(option, argv, recipe));
	if (optind != argc - 1)
		return error_usage("name one file to write");
	recipe->path = argv[optind];
	if (!recipe->samples)
		recipe->samples = recipe->shape == SHAPE_EXAMPLE ? 20000 : 5000000;
	return NULL;
}

static struct error *recording_generate(int argc, char **argv)
{
	struct recipe recipe = {.lines = 500000, .seed = 1};
	TRY(recipe_parse(argc, argv, &recipe));
	if (recipe.shape == SHAPE_EXAMPLE)
		example_generate(&recipe);
	else
		server_generate(&recipe);
	return side_file_write(recipe.path, &(struct side_file){.label = (char[]){"synthetic"}});
}

int main(int argc, char **argv)
{
	struct error *error = recording_generate(argc, argv);
	if (error) {
		int status = (int)error->status;
		fprintf(stderr, "generate: %s\n%s", error->message,
		        status == STATUS_USAGE ? usage : "");
		error_free(error);
		return status;
	}
	return STATUS_DONE;
}
