-- The rows of `c2cdb export`. Run this on each server of a cluster that is named c2cdb; for a
-- single server, that cluster has one shard. Unknown values are NULL.
CREATE TABLE IF NOT EXISTS shard_samples (
  recording  String,            -- the same wherever and however often it is exported
  host       String,            -- empty if unknown, as is build
  command    Nullable(String),
  build      String,            -- the program's build id, or what --build gave
  source     String,
  kind       String,            -- from here to latency: as in the samples view of c2cdb-schema(5)
  time_ns    UInt64,
  pid        Int32,
  tid        Int32,
  comm       Nullable(String),
  cpu        Nullable(UInt16),
  node       Nullable(UInt16),
  binary     Nullable(String),
  function   Nullable(String),
  location   Nullable(String),
  address    Nullable(String),  -- as the first process to use the line saw it
  mapping    Nullable(String),
  field      Nullable(String),  -- without subscripts; only on shared lines
  op         Nullable(String),
  level      Nullable(String),
  latency    Nullable(UInt32),
  finding    Nullable(String),  -- the id of the finding that its line belongs to
  object     Nullable(String),  -- that finding's title
  verdict    Nullable(String),  -- and its verdict in this recording
  cost_basis String,            -- cpu_time or load_latency: never add costs across these
  weight     UInt64,            -- what it stands for: nanoseconds, or cycles of latency
  cost       UInt64             -- the part that its finding costs; sum(cost) / sum(weight) is a share
) ENGINE = MergeTree ORDER BY (cost_basis, recording, time_ns);

-- Insert into this one, and query it. A recording stays on one shard.
CREATE TABLE IF NOT EXISTS samples AS shard_samples
ENGINE = Distributed(c2cdb, default, shard_samples, cityHash64(recording));
