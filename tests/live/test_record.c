/* record on this machine's kernel: statuses, signals, limits, and perf as a second opinion. */
#include "collect/naming/heap_blocks.h"
#include "collect/perfdata/side_file.h"
#include "collect/record/sample_clock.h"
#include "tests/support/terminal.h"

#define RECORD "c2cdb record --source timer "
#define SUBJECT "\"$BUILD/tests/record/subject\" "
#define FALSE_SHARING "\"$BUILD/samples/false_sharing\" "
/* A shell function that waits for a condition, for at most 20 s. */
#define AWAIT                                                                                      \
	"await() { for _ in $(seq 2000); do eval \"$1\" && return; sleep 0.01; done; "             \
	"echo \"never: $1\" >&2; return 1; }; "
#define RAW_HAS_SAMPLES                                                                            \
	"'[ \"$(stat -c %%s c2c.db.perf.data 2>/dev/null)\" -gt 100000 ] 2>/dev/null'"

static long number(const char *query)
{
	return strtol(sql("c2c.db", "%s", query), NULL, 10);
}

static const char *verdict_of(const char *input)
{
	const char *report = run_ok("c2cdb report --format json -i %s", input);
	return text("%s %s", json(report, "$.outcome"), json(report, "$.lines[0].verdict"));
}

/* A prefix for a command. The programs that it needs are copied to where that user can read. */
static const char *as_ordinary_user(void)
{
	run_ok("cp \"$BUILD/c2cdb\" " SUBJECT FALSE_SHARING ". && chmod 777 . ..");
	return geteuid() ? "" : "setpriv --reuid=65534 --regid=65534 --clear-groups ";
}

TEST(the_status_is_the_workloads)
{
	need_live_sampling();
	assert_int_equal(run(RECORD "-- true").status, 0);
	assert_int_equal(run(RECORD "sh -c 'exit 42'").status, 42);
	assert_int_equal(run(RECORD "-- sh -c 'kill -SEGV $$'").status, 128 + 11);
	assert_string_equal(run_ok("ls; stat -c %%a c2c.db"), "c2c.db\nc2c.db.old\n600\n");
	assert_string_equal(sql("c2c.db", "SELECT command FROM recording"), "sh -c kill -SEGV $$");
}

TEST(the_workload_runs_as_it_would_without_us)
{
	need_live_sampling();
	const char *probe = "sh -c 'cat; nice; ulimit -n; ls /proc/$$/fd; "
			    "exec grep -E \"^Sig(Blk|Ign)\" /proc/self/status'";
	assert_string_equal(run_ok("ulimit -Sn 200; echo in | " RECORD "-- %s", probe),
	                    run_ok("ulimit -Sn 200; echo in | %s", probe));
}

TEST(a_failure_to_start_changes_nothing)
{
	need_live_sampling();
	run_ok(RECORD
	       "--raw raw -- true; touch plain; echo '#!/no/shell' >script; chmod +x script");
	const char *before = run_ok("cksum *");
	static const struct {
		const char *arguments, *cause;
		int status;
	} cases[] = {
		{"--raw raw -- no-such-command", "command not found", 127},
		{"-- ./script", "cannot run ./script", 127},
		{"-- ./plain", "Permission denied", 126},
		{"-- /tmp", "Permission denied", 126},
		{"-p 2147483647", "there is no process", 125},
		{"-o no/folder.db -- touch ran", "no/folder.db", 125},
		{"--raw no/folder -- touch ran", "no/folder", 125},
		{"--raw ./c2c.db -- true", "would overwrite the database", 2},
		{"--raw /dev/null -- true", "regular file", 2},
		{"", "give a command", 2},
		{"-F 0 -- true", "-F takes", 2},
		{"-F 9 -c 99999 -- true", "not both", 2},
		{"-C 9999 -- true", "not online", 2},
		{"--heap -p $$", "needs a command", 2},
	};
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		struct run result = run(RECORD "%s", cases[i].arguments);
		assert_contains(result.err, cases[i].cause);
		assert_string_equal(strchr(result.err, '\n'), "\n");
		assert_int_equal(result.status, cases[i].status);
		assert_string_equal(run_ok("cksum *"), before);
	}
}

TEST(a_duration_ends_the_workload_even_a_stopped_one)
{
	need_live_sampling();
	run_ok(RECORD "--duration 0.3 -- " SUBJECT "compute 60000");
	assert_true(number("SELECT count(*) FROM samples") > 0);
	run_ok(RECORD "--duration 0.3 -- sh -c 'echo $$ >pid; kill -STOP $$; sleep 60'");
	run_ok("! kill -0 $(cat pid)");
}

TEST(a_signal_ends_the_recording_with_a_database)
{
	need_live_sampling();
	static const int signals[] = {2, 15, 1};
	for (size_t i = 0; i < ARRAY_COUNT(signals); i++) {
		struct run result =
			run(AWAIT "rm -f c2c.db; env --default-signal " RECORD "-- " SUBJECT
		                  "compute 60000 & await " RAW_HAS_SAMPLES "; kill -%d $!; wait $!",
		            signals[i]);
		assert_int_equal(result.status, 128 + signals[i]);
		assert_true(number("SELECT count(*) FROM samples WHERE function = 'compute'") >
		            100);
		assert_string_equal(run_ok("ls"), "c2c.db\n");
	}
}

TEST(ctrl_c_on_a_terminal_reaches_the_workload_once)
{
	need_live_sampling();
	need_program("script");
	run_ok("echo 'trap \"echo interrupted >>seen; left=20\" INT; touch ready; left=6000; "
	       "while [ $((left -= 1)) -gt 0 ]; do sleep 0.01; done; exit 7' >job");
	struct run result =
		run(AWAIT "{ await '[ -e ready ]'; printf '\\003'; await '[ -e c2c.db ]'; } | "
	                  "script -qec 'exec env --default-signal " RECORD "-- sh job' /dev/null");
	assert_int_equal(result.status, 7);
	assert_string_equal(file_read("seen"), "interrupted\n");
}

TEST(progress_stays_below_the_commands_output_and_goes_away)
{
	need_live_sampling();
	run_ok("echo 'await() { until [ -e $1 ]; do sleep 0.01; done; }; seq 30; printf half; "
	       "await more; echo way; seq 31 40; await end' >job");
	terminal_start("sh");
	terminal_enter(RECORD "-- sh job");
	assert_contains(terminal_await("Ctrl-C ends it"), "30\nhalf\nc2cdb: recording: ");
	run_ok("touch more");
	const char *screen = terminal_await("39\n40\n\nc2cdb: recording: ");
	assert_contains(screen, "30\nhalfway\n31\n");
	run_ok("touch end");
	assert_lacks(terminal_await("40\nc2cdb: wrote c2c.db"), "recording: ");
	terminal_enter("seq 30");
	assert_string_equal(strstr(terminal_await("29\n30\nready>"), "ready>"), "ready>\n");
}

TEST(progress_while_attached_until_ctrl_c)
{
	need_live_sampling();
	terminal_start("sh");
	terminal_enter(RECORD "-p $$");
	terminal_await("c2cdb: recording: ");
	terminal_press("C-c");
	assert_lacks(terminal_await("c2cdb: wrote c2c.db"), "recording: ");
}

TEST(cpus_modes_and_periods_choose_the_samples)
{
	need_live_sampling();
	const char *cpu = run_ok("taskset -pc $$ | grep -o '[0-9]*$' | tr -d '\\n'");
	run_ok(RECORD "-u -C %s -- " FALSE_SHARING "0.2", cpu);
	assert_string_equal(
		sql("c2c.db",
	            "SELECT DISTINCT cpu, ip LIKE '0xffff%%' FROM samples WHERE kind = 'tick'"),
		text("%s|0", cpu));
	run_ok(RECORD "-c 4000000 -- " SUBJECT "compute 50");
	assert_string_equal(sql("c2c.db", "SELECT DISTINCT period FROM samples"), "4000000");
	struct run kernel = run(RECORD "-k -- " SUBJECT "faults 50000");
	if (kernel.status)
		assert_contains(kernel.err, "forbids sampling in the kernel");
	else
		assert_string_equal(
			sql("c2c.db", "SELECT DISTINCT ip LIKE '0xffff%%' FROM samples"), "1");
}

/* The kernel does not promise that a member of a group reports while its leader is off. */
TEST(mappings_are_reported_between_the_windows_of_a_duty_cycle)
{
	need_live_sampling();
	run_ok(RECORD "--raw raw -- " SUBJECT "bounces 30000");
	run_ok("c2cdb dump raw | grep -c 'SAMPLE.* period=50000'");
	assert_int_equal(number("SELECT count(*) FROM mappings WHERE path LIKE '/dev/zero%'"), 30);
}

TEST(kernel_time_is_put_down_to_the_users_code_without_call_chains)
{
	need_live_sampling();
	run_ok(RECORD "-- " SUBJECT "bounces 10000");
	const char *report = run_ok("c2cdb report --format json --section recording,kernel_calls");
	if (strcmp(json(report, "$.recording.kernel_sampling"), "sampled") != 0)
		skip_because("the kernel may not be sampled");
	assert_contains(json(report, "$.kernel_calls[0].function"), "bounce");
	assert_contains(json(report, "$.kernel_calls[0].location"), "subject.c:");
	assert_string_not_equal(json(report, "$.kernel_calls[0].call"), "NULL");
	assert_contains(run_ok("c2cdb report --section callchains"), "record with -g");
}

TEST(a_killed_recorder_leaves_its_samples_and_a_running_workload)
{
	need_live_sampling();
	const char *before = run_ok(RECORD "-- true; cksum c2c.db");
	const char *afterwards =
		run_ok(AWAIT RECORD "-- sh -c 'echo $$ >pid; exec \"$0\" compute 60000' " SUBJECT
	                            "& await " RAW_HAS_SAMPLES "; kill -9 $!; wait $!; "
	                            "grep State /proc/$(cat pid)/status; kill $(cat pid)");
	assert_contains(afterwards, "running");
	assert_string_equal(run_ok("cksum c2c.db"), before);
	assert_contains(run(RECORD "-- true").err, "has left c2c.db.perf.data; import it");
	run_ok("c2cdb import c2c.db.perf.data");
	assert_true(number("SELECT count(*) FROM samples WHERE function = 'compute'") > 100);
	assert_contains(sql("c2c.db", "SELECT command FROM recording"), "compute 60000");
}

TEST(a_failed_write_says_how_to_get_the_samples)
{
	need_live_sampling();
	const char *before = run_ok(RECORD "-- true; cksum c2c.db");
	struct run result = run("ulimit -f 400; " RECORD "-- " SUBJECT "compute 60000");
	assert_int_equal(result.status, 125);
	assert_contains(result.err, "File too large; 'c2cdb import c2c.db.perf.data' reads");
	assert_string_equal(run_ok("cksum c2c.db"), before);
	run_ok("c2cdb import c2c.db.perf.data");
	assert_true(number("SELECT count(*) FROM samples") > 100);
}

TEST(samples_that_did_not_fit_are_counted)
{
	need_live_sampling();
	/* The workload stops the recorder, overflows the ring, and goes on after the loss. */
	struct run result = run(RECORD "-F 20000 -- sh -c 'kill -STOP $PPID; \"$0\" compute 800; "
	                               "kill -CONT $PPID' " SUBJECT);
	assert_contains(result.err, " lost");
	assert_true(number("SELECT lost FROM recording") > 1000);
}

TEST(hundreds_of_threads_with_few_descriptors_and_no_lockable_memory)
{
	need_live_sampling();
	const char *user = as_ordinary_user();
	/* The command after -p starts once we have attached; the recording ends with the crowd. */
	run_ok(AWAIT "%s./subject crowd 300 & crowd=$!; await '[ -e ready ]'; "
	             "(ulimit -n 48; ulimit -l 0; exec %s./" RECORD "-F 2000 -p $crowd -- "
	             "sh -c 'touch go; exec sleep 60'); status=$?; touch go; wait; exit $status",
	       user, user);
	assert_int_equal(
		number("SELECT count(DISTINCT tid) FROM samples WHERE function = 'compute'"), 300);
}

TEST(an_ordinary_user_gets_the_verdict_also_by_attaching)
{
	need_live_sampling();
	const char *user = as_ordinary_user();
	run_ok("%s./" RECORD "-- ./false_sharing 0.5", user);
	assert_string_equal(verdict_of("c2c.db"), "contended false");
	run_ok("%s./false_sharing 60 & sleep 0.2; %s./" RECORD "--duration 0.5 -p $! && kill $!",
	       user, user);
	assert_string_equal(verdict_of("c2c.db"), "contended false");
}

TEST(perf_reads_the_raw_file_and_it_gives_the_same_report)
{
	need_live_sampling();
	need_program("perf");
	run_ok(RECORD "-g --raw raw -- " FALSE_SHARING "0.5");
	assert_string_equal(run_ok("stat -c '%%n %%a' raw*"),
	                    "raw 600\nraw.c2cdb 600\nraw.kept 600\n");
	assert_int_equal(
		strtol(run_ok("perf script -i raw -F event -G | grep -c cpu-clock"), NULL, 10),
		number("SELECT count(*) FROM samples WHERE kind = 'tick'"));
	assert_contains(run_ok("perf report -i raw --stdio -g none"), "produce");
	assert_contains(
		run_ok("perf buildid-list -i raw"),
		run_ok("readelf -n " FALSE_SHARING "| awk '/Build ID/ { printf \"%%s\", $3 }'"));
	assert_string_equal(run_ok("c2cdb report --format json -i raw"),
	                    run_ok("c2cdb report --format json"));
}

TEST(each_form_of_perfs_own_timer_recording_gives_the_verdict)
{
	need_live_sampling();
	need_program("perf");
	static const char *const forms[] = {"-o made", "-z -o made", "-o - >made",
	                                    "--threads -o made"};
	for (size_t i = 0; i < ARRAY_COUNT(forms); i++) {
		run_ok("rm -rf made; perf record -N -d -e cpu-clock:u --user-regs --sample-cpu %s "
		       "-- " FALSE_SHARING "0.5",
		       forms[i]);
		assert_string_equal(verdict_of("made"), "contended false");
	}
}

TEST(perfs_timer_recording_without_data_mappings_says_so)
{
	need_live_sampling();
	need_program("perf");
	run_ok("perf record -N -e cpu-clock:u --user-regs --sample-cpu -- " FALSE_SHARING "0.5");
	assert_string_equal(verdict_of("perf.data"), "contended false");
	assert_contains(json(run_ok("c2cdb report --format json"), "$.notes"),
	                "treated as private");
}

TEST(page_faults_as_the_trigger)
{
	need_live_sampling();
	const char *query = "SELECT count(DISTINCT address) FROM samples WHERE function = 'faults'";
	run_ok("c2cdb record --event page-faults -- " SUBJECT "faults 1000");
	assert_in_range(number(query), 1000, 1002);
	run_ok("c2cdb record --event page-faults -c 10 -- " SUBJECT "faults 1000");
	assert_in_range(number(query), 95, 105);
}

TEST(a_watchpoint_as_the_trigger)
{
	need_live_sampling();
	const char *address =
		run_ok("nm " SUBJECT "| sed -n 's/^0*\\(.*\\) B watched/0x\\1/p' | tr -d '\\n'");
	struct run result =
		run("c2cdb record -u --event mem:%s:w -- " SUBJECT "writes 500", address);
	assert_contains(result.err, "500 samples");
	assert_string_equal(sql("c2c.db", "SELECT count(*), address, function, op FROM samples"),
	                    text("500|%s|writes|store", address));
}

TEST(every_backend_of_a_running_postgresql)
{
	need_live_sampling();
	if (run("ls /usr/lib/postgresql/*/bin/pgbench").status)
		skip_because("postgresql is not installed");
	const char *user = as_ordinary_user();
	run_ok(AWAIT
	       "PATH=$(echo /usr/lib/postgresql/*/bin | tr ' ' :):$PATH; "
	       "export PGHOST=$PWD PGPORT=5432 PGUSER=tester PGDATABASE=postgres; set -e; "
	       "%sinitdb -N -A trust -U tester data; "
	       "%spostgres -D data -k \"$PWD\" -c listen_addresses= -c fsync=off & server=$!; "
	       "trap 'kill -INT $server; wait' EXIT; await 'pg_isready'; pgbench -iq; "
	       "pgbench -S -c 4 -j 2 -T 60 & "
	       "busy=\"SELECT pid FROM pg_stat_activity WHERE application_name = 'pgbench' "
	       "AND query LIKE 'SELECT abalance%%' ORDER BY 1\"; "
	       "await '[ $(psql -Atc \"$busy\" | tee backends | wc -l) = 4 ]'; " RECORD
	       "--duration 2 -p $server; pg_isready",
	       user, user);
	const char *backends = run_ok("paste -sd, backends");
	assert_int_equal(
		number(text("SELECT count(DISTINCT pid) FROM samples WHERE pid IN (%s)", backends)),
		4);
	/* Backends are forked, so they have the shared memory at one address. */
	const char *shared_lines =
		"SELECT count(*) > 0, max(ids) FROM (SELECT count(DISTINCT line_id) AS ids "
		"FROM samples AS s JOIN cachelines AS l USING (line_id) WHERE mapping LIKE "
		"'/dev/zero%' "
		"GROUP BY l.address HAVING count(DISTINCT pid) > 1)";
	assert_string_equal(sql("c2c.db", "%s", shared_lines), "1|1");
}

TEST(the_kernels_own_clock_is_measured_against_ours)
{
	need_live_sampling();
	struct perf_event_attr attr = {.size = PERF_ATTR_SIZE_VER7};
	/* They start at different moments of the boot. */
	assert_int_not_equal(sample_clock_lead(&this_host, &attr), 0);
	attr.use_clockid = true;
	assert_int_equal(sample_clock_lead(&this_host, &attr), 0);
}

TEST(doctor_finds_the_timer)
{
	need_live_sampling();
	assert_contains(run_ok("c2cdb doctor | tr -s ' '"), "timer yes");
}

TEST(two_builds_at_one_path_do_not_share_names)
{
	need_live_sampling();
	run_ok("for name in first second; do cc -O2 -g -pthread -Dproduce=$name -o $name "
	       "\"$SOURCE/samples/false_sharing.c\" || exit; done");
	run_ok(RECORD "-- sh -c 'mv first program; ./program 0.3; mv program first; ln second "
	              "program; ./program 0.3; rm program; mv first program'");
	assert_string_equal(sql("c2c.db",
	                        "SELECT group_concat(DISTINCT function) FROM samples WHERE "
	                        "function IN ('first', 'second') GROUP BY pid ORDER BY 1"),
	                    "first\nsecond");
}

TEST(the_files_beside_another_recording_are_not_used)
{
	need_live_sampling();
	run_ok("for name in one two; do " RECORD
	       "--heap --raw $name -- sh -c \"echo $name\" || exit; done");
	static const char *const owners[] = {"two", "one"};
	for (size_t i = 0; i < ARRAY_COUNT(owners); i++) {
		run_ok("cp two raw && cp %s.c2cdb raw.c2cdb && cp %s.heap raw.heap", owners[i],
		       owners[i]);
		CLEANUP(side_file_free) struct side_file side = {0};
		CLEANUP(heap_blocks_close_at_exit) struct heap_blocks *heap = NULL;
		assert_ok(side_file_read("raw", &side));
		assert_ok(heap_blocks_open("raw", NULL, NULL, &heap));
		assert_string_equal(side.command ?: "none", i ? "none" : "sh -c echo two");
		assert_int_equal(heap != NULL, !i);
	}
}

TEST(the_raw_file_stays_unless_the_database_is_on_the_disk)
{
	need_live_sampling();
	run_ok("printf '#include <errno.h>\\nint fsync(int file) { errno = EIO; return -1; }' | cc "
	       "-shared -fPIC -o failing.so -x c -");
	struct run failed = run(
		"ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=./failing.so " RECORD "-- true");
	assert_int_equal(failed.status, STATUS_RECORDER_FAILED);
	assert_contains(failed.err,
	                "cannot write c2c.db: Input/output error; 'c2cdb import c2c.db.perf.data'");
	run_ok("c2cdb import c2c.db.perf.data");
}

SUITE(CASE(the_raw_file_stays_unless_the_database_is_on_the_disk),
      CASE(the_files_beside_another_recording_are_not_used),
      CASE(two_builds_at_one_path_do_not_share_names), CASE(the_status_is_the_workloads),
      CASE(the_workload_runs_as_it_would_without_us), CASE(a_failure_to_start_changes_nothing),
      CASE(a_duration_ends_the_workload_even_a_stopped_one),
      CASE(a_signal_ends_the_recording_with_a_database),
      CASE(ctrl_c_on_a_terminal_reaches_the_workload_once),
      TERMINAL_CASE(progress_stays_below_the_commands_output_and_goes_away),
      TERMINAL_CASE(progress_while_attached_until_ctrl_c),
      CASE(cpus_modes_and_periods_choose_the_samples),
      CASE(perfs_timer_recording_without_data_mappings_says_so),
      CASE(mappings_are_reported_between_the_windows_of_a_duty_cycle),
      CASE(kernel_time_is_put_down_to_the_users_code_without_call_chains),
      CASE(a_killed_recorder_leaves_its_samples_and_a_running_workload),
      CASE(a_failed_write_says_how_to_get_the_samples), CASE(samples_that_did_not_fit_are_counted),
      CASE(hundreds_of_threads_with_few_descriptors_and_no_lockable_memory),
      CASE(an_ordinary_user_gets_the_verdict_also_by_attaching),
      CASE(perf_reads_the_raw_file_and_it_gives_the_same_report),
      CASE(each_form_of_perfs_own_timer_recording_gives_the_verdict),
      CASE(page_faults_as_the_trigger), CASE(a_watchpoint_as_the_trigger),
      CASE(every_backend_of_a_running_postgresql),
      CASE(the_kernels_own_clock_is_measured_against_ours), CASE(doctor_finds_the_timer))
