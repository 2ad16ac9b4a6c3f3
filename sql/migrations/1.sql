-- Format 1 as today's tables, on a read-only connection. What format 2 only added needs no step:
-- see sql/migration.h. Anything else is a TEMP view or table here, under today's name.

-- A file that lacks any of this is damaged, and must not pass for an old one.
SELECT source, source_reason, label, command, hostname, kernel, architecture, cpu_model,
  events, line_size, reports_transfers, samples_stores, start_ns, end_ns, cpu_time_ns, rate_hz,
  lost, throttled, parallel_windows, ticks_at_access, ticks_recovered, ticks_unreadable FROM
  main.recording_row LIMIT 0;
SELECT id, note FROM main.note_rows LIMIT 0;
SELECT node, memory_kib FROM main.node_rows LIMIT 0;
SELECT cpu, node, core, socket FROM main.cpu_rows LIMIT 0;
SELECT id, pid, tid, comm, running_ns, asleep_ns, preempted_ns FROM main.thread_rows LIMIT 0;
SELECT id, pid, time_ns, start, size, file_offset, path, protection, shared, major, minor,
  inode, build_id FROM main.mapping_rows LIMIT 0;
SELECT id, ip, object, object_offset, function, location, source_file, inlined, instruction,
  kernel FROM main.code_rows LIMIT 0;
SELECT id, caller, code FROM main.stack_rows LIMIT 0;
SELECT id, kind, op, size, level, flags, data_src FROM main.class_rows LIMIT 0;
SELECT id, page, address, physical, mapping, kernel, read_only, first_sample, sample_count FROM
  main.line_rows LIMIT 0;
SELECT id, time_ns, code, class, thread, place, latency, period, stack, marks, address_shift,
  physical_shift FROM main.sample_rows LIMIT 0;
SELECT id, last_line, mapping, address, kernel, samples, loads, stores, local_hitm,
  remote_hitm, local_peer, remote_peer, store_hitm, parties, overlap_windows, verdict, evidence,
  doubt, sizes_unknown, writer_code, writer_offset, other_code, other_offset, cost, false_share
  FROM main.summary_rows LIMIT 0;
SELECT kind, op, level, flags, has_address, count, costed, cost FROM main.census_rows LIMIT 0;
SELECT level, store, latency, count FROM main.latency_rows LIMIT 0;
SELECT line, number, kind, name, type, declared_at, allocated_at, offset, size, alignment FROM
  main.object_rows LIMIT 0;
SELECT line, offset, size, object, path, pattern, type, is_lock, element_size, element_count,
  element_index FROM main.member_rows LIMIT 0;
SELECT topic, number, word FROM main.word_rows LIMIT 0;
