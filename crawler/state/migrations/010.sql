-- When a lookup ended: see state/lookups/expiry.py. NULL while it runs, and once it has expired.
-- 0 if that is not known, which the next look replaces with its own time.
ALTER TABLE lookups ADD ended_at DOUBLE PRECISION;
UPDATE lookups SET ended_at = 0 WHERE state <> 'running';
CREATE INDEX lookups_ended ON lookups (ended_at) WHERE ended_at IS NOT NULL;
