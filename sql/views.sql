-- The public views. Each column's comment stays in the database: see ".schema samples".
-- Look-ups are subqueries and not joins, so that a query pays only for the columns it uses.

-- Private: samples and sightings together. The second use of line_rows is NULL for the samples
-- with no address, in a way that still lets "line_id = N" go straight to the line.
CREATE VIEW private_accesses AS
SELECT class.kind AS kind_number,
       (SELECT word FROM word_rows WHERE topic = 'kind' AND number = class.kind) AS kind,
       s.id AS sample_id, s.thread AS thread_id, s.time_ns,
       (SELECT pid FROM thread_rows WHERE id = s.thread) AS pid,
       (SELECT tid FROM thread_rows WHERE id = s.thread) AS tid,
       (SELECT comm FROM thread_rows WHERE id = s.thread) AS comm,
       nullif((s.place >> 9 & 32767) - 1, -1) AS cpu,
       (SELECT node FROM cpu_rows WHERE cpu = (s.place >> 9 & 32767) - 1) AS node,
       s.period,
       (SELECT function FROM code_rows WHERE id = s.code) AS function,
       (SELECT location FROM code_rows WHERE id = s.code) AS location,
       (SELECT source_file FROM code_rows WHERE id = s.code) AS source_file,
       (SELECT inlined FROM code_rows WHERE id = s.code) AS inlined,
       (SELECT object FROM code_rows WHERE id = s.code) AS binary,
       (SELECT instruction FROM code_rows WHERE id = s.code) AS instruction,
       (SELECT printf('0x%x', ip) FROM code_rows WHERE id = s.code) AS ip,
       CASE WHEN run.page THEN printf('0x%x', run.address + s.address_shift + (s.place & 511)) END
         AS address,
       CASE WHEN s.physical_shift IS NOT NULL
         THEN printf('0x%x', run.physical + s.physical_shift + (s.place & 511)) END
         AS physical_address,
       line.id AS line_id,
       CASE WHEN run.page THEN s.place & 511 END AS offset,
       nullif(class.size, 0) AS size,
       (SELECT path FROM member_rows AS m WHERE m.line = run.id AND m.offset <= (s.place & 511)
          AND (s.place & 511) < m.offset + m.size) AS field,
       nullif((s.place >> 24) - 1, -1) AS home_node,
       (SELECT word FROM word_rows WHERE topic = 'op' AND number = class.op) AS op,
       (SELECT word FROM word_rows WHERE topic = 'level' AND number = class.level) AS level,
       nullif(s.latency, 0) AS latency,
       CASE WHEN class.data_src THEN printf('0x%x', class.data_src) END AS data_src,
       s.marks & 1 AS contended,
       nullif(s.stack, 0) AS stack_id,
       class.flags,
       CASE WHEN class.flags & 3 THEN class.flags END AS hardware_flags
FROM line_rows AS run
LEFT JOIN line_rows AS line ON line.id = run.id AND line.page > 0
CROSS JOIN sample_rows AS s
  ON s.id >= run.first_sample AND s.id < run.first_sample + run.sample_count
CROSS JOIN class_rows AS class ON class.id = s.class;

CREATE VIEW samples (
  kind,              -- hardware, tick (timer), watch (watchpoint hit) or switch (a sleep)
  time_ns,           -- on the recording's clock; rows come in order of line, so ORDER BY this
  pid,               -- the process
  tid,               -- the thread
  comm,              -- the thread's last name
  cpu,               -- NULL if not recorded
  node,              -- the CPU's NUMA node
  period,            -- events that it stands for; ns for a tick, a sleep, or between watched writes
  function,          -- of the accessing instruction
  location,          -- its file:line
  binary,            -- the program or library that holds it
  instruction,       -- its text, on x86-64
  ip,                -- its address, as 0x text
  address,           -- the data's virtual address, as 0x text; NULL if unknown
  physical_address,  -- as 0x text; NULL if not recorded
  line_id,           -- the cacheline, at the recorded machine's line size
  offset,            -- bytes into that line
  size,              -- bytes accessed; NULL if unknown
  field,             -- the variable or member there; only shared and busy lines are named
  home_node,         -- the memory's NUMA node
  op,                -- load, store, rmw or NULL
  sampled_as,        -- load or store, as the hardware sampled it; the summary counts these
  level,             -- where it was served, from l1 to remote_dram; NULL on the timer source
  latency,           -- cycles; NULL when not measured
  data_src,          -- perf's encoding of the level, as 0x text
  contended,         -- 1 if it was judged part of a fight over the line
  stack_id,          -- its innermost caller, in stacks; NULL without -g
  locked,            -- 1 for an atomic access
  remote,            -- 1 if served from another node; this and the next eleven are hardware's
  cross_complex,     -- 1 if served by another core complex of the same node
  l1_miss,           -- 1 if it missed the L1 cache
  l2_miss,           -- 1 if it missed the L2 cache
  tlb_miss,          -- 1 if it missed the first-level TLB
  tlb_walk,          -- 1 if it missed every TLB
  misaligned,        -- 1 if it crossed a boundary
  uncached,          -- 1 for uncached memory
  write_combining,   -- 1 for write-combining memory
  prefetch,          -- 1 for a software prefetch
  blocked,           -- 1 if an earlier store held it up
  pending_miss,      -- 1 if it joined a miss already under way
  in_burst,          -- 1 for a tick in a burst of watchpoints or a trial, which carries no cost
  sample_id,         -- its own number, in no useful order
  thread_id,         -- as in threads
  source_file,       -- the path of location's file, as the compiler knew it
  inlined,           -- the library functions inlined from function down to the access
  discount_percent   -- how much of a contended tick is no part of the cost, as trials showed
) AS
SELECT kind, time_ns, pid, tid, comm, cpu, node, period, function, location, binary, instruction,
       ip, address, physical_address, line_id, offset, size, field, home_node, op,
       CASE flags & 3 WHEN 1 THEN 'load' WHEN 2 THEN 'store' END,
       level, latency, data_src, contended, stack_id, flags >> 2 & 1,
       hardware_flags >> 3 & 1, hardware_flags >> 4 & 1, hardware_flags >> 5 & 1,
       hardware_flags >> 6 & 1, hardware_flags >> 7 & 1, hardware_flags >> 8 & 1,
       hardware_flags >> 9 & 1, hardware_flags >> 10 & 1, hardware_flags >> 11 & 1,
       hardware_flags >> 12 & 1, (hardware_flags >> 13 & 3) > 0, hardware_flags >> 15 & 1,
       flags >> 16 & 1, sample_id, thread_id, source_file, inlined,
       iif(contended, flags >> 18 & 127, 0)
FROM private_accesses WHERE kind_number <> 4;

CREATE VIEW sightings (
  time_ns,    -- of the tick beside whose instruction this access was seen; it carries no cost
  pid,        -- the process
  tid,        -- the thread
  comm,       -- the thread's last name
  cpu,        -- NULL if not recorded
  node,       -- the CPU's NUMA node
  function,   -- of the accessing instruction
  location,   -- its file:line
  ip,         -- its address, as 0x text
  address,    -- the data's virtual address, as 0x text
  line_id,    -- the cacheline
  offset,     -- bytes into that line
  size,       -- bytes accessed
  field,      -- the variable or member there
  op,         -- load, store or rmw
  contended,  -- 1 if it was judged part of a fight over the line
  thread_id   -- as in threads
) AS
SELECT time_ns, pid, tid, comm, cpu, node, function, location, ip, address, line_id, offset, size,
       field, op, contended, thread_id
FROM private_accesses WHERE kind_number = 4;

CREATE VIEW cachelines (
  line_id,        -- as in samples
  address,        -- of its first byte in the first process seen to use it, as 0x text
  mapping_id,     -- that process's mapping, in mappings; NULL if it is in none
  mapping,        -- that mapping's path
  kernel,         -- 1 for a kernel address
  object,         -- the variables, or else types, that lie in it
  allocated_at,   -- file:line of its heap blocks, with record --heap
  samples,        -- hardware samples and ticks
  shared,         -- 1 if a transfer or an overlap was seen; the rest is about such lines
  verdict,        -- false, true, mixed or unknown
  false_percent,  -- how much of its contention is false sharing
  evidence,       -- hitm, peer, watch or overlap
  parties,        -- threads that used it; CPUs, for a kernel address
  cost_percent,   -- an estimate: its share of sampled CPU time (timer) or load latency (hardware)
  local_hitm,     -- loads served modified from this node; NULL on the timer source
  remote_hitm,    -- loads served modified from another node
  peer,           -- loads served by another core's cache, with no HITM
  store_hitm      -- stores that found it modified elsewhere
) AS
SELECT l.id, printf('0x%x', l.address), nullif(l.mapping, 0),
       (SELECT path FROM mapping_rows WHERE id = l.mapping), l.kernel,
       (SELECT group_concat(DISTINCT coalesce(name, type)) FROM object_rows WHERE line = l.id),
       (SELECT group_concat(DISTINCT allocated_at) FROM object_rows WHERE line = l.id),
       coalesce(j.samples, (SELECT count(*) FROM sample_rows AS s JOIN class_rows AS c ON c.id = class
         WHERE s.id >= first_sample AND s.id < first_sample + sample_count AND kind < 2)),
       j.id IS NOT NULL,
       (SELECT word FROM word_rows WHERE topic = 'verdict' AND number = j.verdict),
       CASE WHEN j.verdict THEN 100 * j.false_share END,
       (SELECT word FROM word_rows WHERE topic = 'evidence' AND number = j.evidence),
       j.parties,
       100 * j.cost / (SELECT CASE WHEN sum(costed) >= 100 THEN sum(cost) END FROM census_rows),
       coalesce(j.local_hitm, 0) * (SELECT nullif(source <> 'timer', 0) FROM recording_row),
       coalesce(j.remote_hitm, 0) * (SELECT nullif(source <> 'timer', 0) FROM recording_row),
       coalesce(j.local_peer + j.remote_peer, 0)
         * (SELECT nullif(source <> 'timer', 0) FROM recording_row),
       coalesce(j.store_hitm, 0) * (SELECT nullif(source <> 'timer', 0) FROM recording_row)
FROM line_rows AS l LEFT JOIN summary_rows AS j ON j.id = 2 * l.id WHERE l.page > 0;

CREATE VIEW hottest_line (
  line_id  -- the shared line with the most HITM and peer loads or, failing those, the most cost
) AS SELECT id / 2 FROM summary_rows WHERE id % 2 = 0
ORDER BY local_hitm + remote_hitm + local_peer + remote_peer DESC, cost DESC, address < 0, address
LIMIT 1;

CREATE VIEW fields (
  line_id,       -- the cacheline; only shared and busy lines are named
  offset,        -- from the line's first byte; negative if it starts in an earlier line
  size,          -- bytes
  field,         -- such as pool.workers[3].completed; NULL for a heap block of unknown type
  type,          -- the field's
  object,        -- the variable that holds it; NULL unless that is global
  object_type,   -- the type of that variable or block
  object_kind,   -- global, heap (seen allocated) or typed (known from the accessing code)
  allocated_at,  -- file:line, with record --heap
  is_lock,       -- 1 for a library's lock
  type_id,       -- the struct that declares it, in types; NULL if it is in none
  member_number  -- which member of that struct it is or lies in, as in type_members
) AS
SELECT m.line, m.offset, m.size, m.path, m.type, o.name, o.type,
       (SELECT word FROM word_rows WHERE topic = 'object' AND number = o.kind),
       o.allocated_at, m.is_lock, nullif(m.holder, 0), m.holder_member
FROM member_rows AS m JOIN object_rows AS o ON o.line = m.line AND o.number = m.object;

CREATE VIEW types (
  type_id,          -- as in fields and type_members
  name,             -- such as struct conn or long[8]
  kind,             -- scalar, pointer, array, struct or union
  language,         -- c, c++, rust, go, java or javascript; NULL for any other
  size,             -- bytes
  alignment,        -- bytes
  element_type_id,  -- of an array's elements
  element_count,    -- how many; NULL if that is unknown
  is_lock,          -- 1 for a library's lock
  is_library,       -- 1 if the language's library, a system header or a dependency declares it
  is_complete,      -- 0 if some member is not listed, such as a virtual base
  file,             -- where it is declared, as the compiler knew the path
  line              -- the line there
) AS
SELECT id, name, (SELECT word FROM word_rows WHERE topic = 'type' AND number = kind),
       (SELECT word FROM word_rows WHERE topic = 'language' AND number = language),
       size, alignment, nullif(element, 0), nullif(count, 0), is_lock, is_library, NOT is_partial,
       (SELECT path FROM file_rows WHERE id = t.file), nullif(file_line, 0)
FROM type_rows AS t;

CREATE VIEW type_members (
  type_id,         -- the struct or union, in types
  member_number,   -- from 0, in the order of declaration
  name,            -- NULL for a base class or an anonymous member
  member_type_id,  -- its own type, in types
  type,            -- that type's name
  offset,          -- bytes from the start of the struct
  size,            -- bytes; NULL for a flexible array
  alignment,       -- bytes: its type's, or more if its declaration asks
  bit_offset,      -- a bitfield's first bit, from offset; NULL for other members
  bit_size,        -- a bitfield's width
  file,            -- where it is declared
  line             -- the line there
) AS
SELECT m.holder, m.number, m.name, m.type, t.name, m.offset,
       CASE WHEN m.size < 1 << 48 THEN m.size END, max(m.alignment, t.alignment),
       CASE WHEN bit_size THEN bit_offset END, nullif(bit_size, 0),
       (SELECT path FROM file_rows WHERE id = m.file), nullif(m.file_line, 0)
FROM type_member_rows AS m JOIN type_rows AS t ON t.id = m.type;

CREATE VIEW stacks (
  stack_id,   -- as in samples
  caller_id,  -- the stack_id of the frame that called this one; NULL for the outermost
  function,   -- this frame's
  location,   -- file:line of its call
  binary,     -- the program or library
  ip          -- an address inside the call, as 0x text
) AS
SELECT s.id, nullif(s.caller, 0), c.function, c.location, c.object, printf('0x%x', c.ip)
FROM stack_rows AS s JOIN code_rows AS c ON c.id = s.code;

CREATE VIEW mappings (
  mapping_id,   -- as in cachelines
  pid,          -- the process that made it; -1 for the kernel
  time_ns,      -- when; 0 if it was there before the recording
  start,        -- its first address, as 0x text
  end,          -- the address after its last, as 0x text
  size,         -- bytes
  file_offset,  -- where in the file it starts, as 0x text
  path,         -- the file, or a name such as [heap] or //anon
  protection,   -- such as rw-; NULL if not recorded
  shared,       -- 1 for MAP_SHARED
  device,       -- major:minor
  inode,        -- 0 if there is none, or it was not recorded
  build_id      -- if the record had one in place of the inode
) AS
SELECT id, pid, time_ns, printf('0x%x', start), printf('0x%x', start + size), size,
       printf('0x%x', file_offset), path,
       substr('---r---w-rw---xr-x-wxrwx', 3 * (protection & 7) + 1, 3),
       shared, major || ':' || minor, inode, build_id
FROM mapping_rows;

CREATE VIEW threads (
  thread_id,     -- as in samples; join on this, since a tid can have several rows
  pid,           -- the process
  tid,           -- the thread; it has a new row after each exec
  comm,          -- its last name
  running_ns,    -- time on a CPU; this and the next two need record --wall
  asleep_ns,     -- time blocked
  preempted_ns   -- time waiting for a CPU
) AS SELECT id, pid, tid, comm, running_ns, asleep_ns, preempted_ns FROM thread_rows;

CREATE VIEW cpus (
  cpu,    -- the kernel's number for it
  node,   -- its NUMA node; NULL if not recorded
  core,   -- its core within the socket
  socket  -- its package
) AS SELECT cpu, node, core, socket FROM cpu_rows;

CREATE VIEW nodes (
  node,       -- a NUMA node; ids can be sparse
  cpus,       -- how many CPUs it has
  memory_kib  -- how much memory
) AS SELECT node, (SELECT count(*) FROM cpu_rows WHERE node = n.node), memory_kib FROM node_rows AS n;

CREATE VIEW recording (
  source,             -- pebs, ibs, spe, power, timer or other
  label,              -- such as synthetic, for a recording that is only an example
  command,            -- the workload
  events,             -- what was sampled
  hostname,           -- of the recorded machine
  kernel,             -- its release
  architecture,       -- such as x86_64
  cpu_model,          -- as the CPU names itself
  line_size,          -- bytes in a cacheline there
  start_ns,           -- the first sample's time
  end_ns,             -- the last sample's time
  cpu_time_ns,        -- the workload's, where record could measure it
  rate_hz,            -- timer ticks for each second of CPU time
  samples,            -- hardware samples and ticks
  lost,               -- records that the kernel dropped
  throttled,          -- times that the kernel paused sampling
  recovered_percent,  -- of the ticks that follow a memory access, those that got an address
  notes               -- the recorder's and importer's caveats, one a line
) AS
SELECT source, label, command, events, hostname, kernel, architecture, cpu_model, line_size,
       start_ns, end_ns, cpu_time_ns, rate_hz,
       (SELECT coalesce(sum(count), 0) FROM census_rows WHERE kind < 2), lost, throttled,
       100.0 * ticks_recovered / ticks_at_access,
       (SELECT group_concat(note, char(10)) FROM note_rows)
FROM recording_row;
