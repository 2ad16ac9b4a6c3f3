-- Private tables: only the views are an interface. Enums and flags are those of include/c2cdb/.
-- Addresses are stored as signed 64-bit integers with the same bits.

CREATE TABLE recording_row (
  source            TEXT NOT NULL,
  source_reason     TEXT,              -- why record chose it
  label             TEXT,              -- such as "pre-recorded" or "synthetic"
  command           TEXT,
  hostname          TEXT,
  kernel            TEXT,
  architecture      TEXT,
  cpu_model         TEXT,
  events            TEXT,              -- the sampled events' names
  line_size         INTEGER NOT NULL,
  reports_transfers INTEGER NOT NULL,  -- as in struct judge_rules
  samples_stores    INTEGER NOT NULL,  -- whether the events can see a store at all
  start_ns          INTEGER NOT NULL,
  end_ns            INTEGER NOT NULL,
  cpu_time_ns       INTEGER,           -- the workload's, measured by record
  rate_hz           REAL,              -- timer: ticks for each second of CPU time
  lost              INTEGER NOT NULL,
  throttled         INTEGER NOT NULL,
  parallel_windows  INTEGER,           -- 5 ms windows with two threads on two CPUs; NULL without times
  -- Timer ticks that follow a memory access, those of them that got an address, and ticks in
  -- code that could not be read.
  ticks_at_access   INTEGER NOT NULL,
  ticks_recovered   INTEGER NOT NULL,
  ticks_unreadable  INTEGER NOT NULL,
  rules_version     INTEGER NOT NULL DEFAULT 1,  -- JUDGE_RULES_VERSION when it was imported
  kernel_sampling   INTEGER NOT NULL DEFAULT 0,
  call_chains       INTEGER NOT NULL DEFAULT 1,  -- 0 if no event asked for them
  gap_reason        TEXT,                        -- why the command's real work may be missing
  windowed_cpu_ns   INTEGER NOT NULL DEFAULT 0   -- what the ticks of a duty cycle stand for
);

-- Caveats that only the recorder or the importer could know.
CREATE TABLE note_rows (id INTEGER PRIMARY KEY, note TEXT NOT NULL);

CREATE TABLE node_rows (node INTEGER PRIMARY KEY, memory_kib INTEGER);

CREATE TABLE cpu_rows (cpu INTEGER PRIMARY KEY, node INTEGER, core INTEGER, socket INTEGER);

-- Ids in the tables below count from 1 without gaps.

-- A thread starts a new row at exec. The times are NULL without record --wall.
CREATE TABLE thread_rows (
  id INTEGER PRIMARY KEY, pid INTEGER, tid INTEGER, comm TEXT,
  running_ns INTEGER, asleep_ns INTEGER, preempted_ns INTEGER
);

CREATE TABLE mapping_rows (
  id INTEGER PRIMARY KEY, pid INTEGER, time_ns INTEGER,
  start INTEGER, size INTEGER, file_offset INTEGER, path TEXT,
  protection INTEGER,  -- PROT_ bits; NULL if not recorded
  shared INTEGER, major INTEGER, minor INTEGER, inode INTEGER, build_id TEXT
);

CREATE TABLE code_rows (
  id INTEGER PRIMARY KEY, ip INTEGER,
  object TEXT, object_offset INTEGER,  -- the binary, and the place in its file
  function TEXT, location TEXT,        -- the user's own, where library code was inlined
  source_file TEXT,                    -- the path of that file, as the compiler knew it
  inlined TEXT,                        -- the inlined functions that lead from there to the access
  instruction TEXT, kernel INTEGER,
  is_library INTEGER DEFAULT 0         -- known for the calls that led to a sleep or into the kernel
);

-- Call chains as a tree: a sample points at its innermost caller. The outermost has caller 0.
CREATE TABLE stack_rows (id INTEGER PRIMARY KEY, caller INTEGER, code INTEGER);

-- What many samples have in common, so that sample_rows stays narrow.
CREATE TABLE class_rows (
  id INTEGER PRIMARY KEY, kind INTEGER, op INTEGER, size INTEGER, level INTEGER,
  flags INTEGER, data_src INTEGER
);

-- The lines of a page have consecutive ids, by rising offset.
-- The last row, with page 0, is no line: it holds the samples that have no data address.
CREATE TABLE line_rows (
  id INTEGER PRIMARY KEY,
  page INTEGER,       -- the id of the page's first line
  address INTEGER,    -- as the first process to use it saw it
  physical INTEGER,
  mapping INTEGER,
  kernel INTEGER, read_only INTEGER,
  first_sample INTEGER, sample_count INTEGER
);

-- Samples and sightings, in order of line and then time: a line's samples are one range of ids,
-- which needs no index.
CREATE TABLE sample_rows (
  id INTEGER PRIMARY KEY,
  time_ns INTEGER, code INTEGER, class INTEGER, thread INTEGER,
  place INTEGER,           -- offset in the line | (cpu + 1) << 9 | (home node + 1) << 24; 0 is unknown
  latency INTEGER, period INTEGER, stack INTEGER,
  marks INTEGER,           -- MARK_ bits
  address_shift INTEGER,   -- from the line's address to where this process maps it
  physical_shift INTEGER   -- likewise; NULL without a physical address
);

-- struct line_summary of each shared line, at the recorded line size and at twice that.
CREATE TABLE summary_rows (
  id INTEGER PRIMARY KEY,  -- 2 * line_id, plus 1 at twice the size
  last_line INTEGER, mapping INTEGER, address INTEGER, kernel INTEGER,
  samples INTEGER, loads INTEGER, stores INTEGER,
  local_hitm INTEGER, remote_hitm INTEGER, local_peer INTEGER, remote_peer INTEGER,
  store_hitm INTEGER, parties INTEGER, overlap_windows INTEGER,
  verdict INTEGER, evidence INTEGER, doubt INTEGER, sizes_unknown INTEGER,
  writer_code INTEGER, writer_offset INTEGER, other_code INTEGER, other_offset INTEGER,
  cost REAL, false_share REAL
);

-- struct census of the whole recording.
CREATE TABLE census_rows (
  kind INTEGER, op INTEGER, level INTEGER, flags INTEGER, has_address INTEGER,
  count INTEGER, costed INTEGER, cost REAL
);

CREATE TABLE latency_rows (level INTEGER, store INTEGER, latency INTEGER, count INTEGER);

-- struct layout of each line that was named.
CREATE TABLE object_rows (
  line INTEGER, number INTEGER, kind INTEGER, name TEXT, type TEXT,
  declared_at TEXT, allocated_at TEXT, offset INTEGER, size INTEGER, alignment INTEGER,
  definition INTEGER, file INTEGER, file_line INTEGER, file_column INTEGER,
  PRIMARY KEY (line, number)
) WITHOUT ROWID;

CREATE TABLE member_rows (
  line INTEGER, offset INTEGER, size INTEGER, object INTEGER, path TEXT, pattern TEXT, type TEXT,
  is_lock INTEGER, element_size INTEGER, element_count INTEGER, element_index INTEGER,
  root INTEGER, route TEXT,  -- a type, and each step's index from there; ~ marks a relative one
  holder INTEGER, holder_member INTEGER,  -- the innermost of those steps into a user's struct
  PRIMARY KEY (line, offset)
) WITHOUT ROWID;

-- struct type of all that the layouts refer to. A type comes after those that it holds.
CREATE TABLE type_rows (
  id INTEGER PRIMARY KEY, kind INTEGER, language INTEGER, name TEXT, size INTEGER,
  alignment INTEGER, element INTEGER, count INTEGER,
  is_lock INTEGER, is_whole INTEGER, is_library INTEGER, is_partial INTEGER,
  file INTEGER, file_line INTEGER, file_column INTEGER
);

CREATE TABLE type_member_rows (
  holder INTEGER, number INTEGER, name TEXT, type INTEGER, offset INTEGER, size INTEGER,
  bit_offset INTEGER, bit_size INTEGER, alignment INTEGER, is_implicit INTEGER,
  file INTEGER, file_line INTEGER, file_column INTEGER,
  PRIMARY KEY (holder, number)
) WITHOUT ROWID;

CREATE TABLE file_rows (id INTEGER PRIMARY KEY, path TEXT, checksum INTEGER, is_library INTEGER);

-- struct excerpt of the busiest accesses to shared lines. File 0 is unknown.
CREATE TABLE excerpt_rows (
  code INTEGER PRIMARY KEY, listing INTEGER, address INTEGER, file INTEGER, line INTEGER
);

-- The instructions around one access. Addresses are the binary's own.
CREATE TABLE listing_rows (
  listing INTEGER, address INTEGER, size INTEGER, instruction TEXT, location TEXT,
  PRIMARY KEY (listing, address)
) WITHOUT ROWID;

CREATE TABLE source_file_rows (id INTEGER PRIMARY KEY, path TEXT, state INTEGER);

CREATE TABLE source_line_rows (
  file INTEGER, line INTEGER, text TEXT, PRIMARY KEY (file, line)
) WITHOUT ROWID;

-- struct memory_region of each variable, allocation site or mapping that many samples went to.
-- Empty on a machine with one NUMA node.
CREATE TABLE region_rows (
  id INTEGER PRIMARY KEY, kind INTEGER, name TEXT, pid INTEGER, address INTEGER, size INTEGER,
  is_several INTEGER, samples INTEGER, remote INTEGER, stores INTEGER,
  remote_cost REAL, remote_latency REAL, local_latency REAL,
  neighbours INTEGER, neighbours_of_one_node INTEGER, neighbours_of_one_thread INTEGER,
  pairs_on_one_page INTEGER
);

CREATE TABLE region_user_rows (
  region INTEGER, thread INTEGER, node INTEGER, samples INTEGER, remote INTEGER
);

CREATE TABLE region_home_rows (region INTEGER, node INTEGER, samples INTEGER);

CREATE TABLE region_part_rows (
  region INTEGER, address INTEGER, size INTEGER, user_node INTEGER, home_node INTEGER,
  samples INTEGER, remote INTEGER
);

-- The words for the numbers above.
CREATE TABLE word_rows (
  topic TEXT, number INTEGER, word TEXT, PRIMARY KEY (topic, number)
) WITHOUT ROWID;
