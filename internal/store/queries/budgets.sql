-- name: reserveCalls :one
INSERT INTO budgets AS b (project_id, kind, paid_time) VALUES ($1, $2, now() + sqlc.arg(cost)::interval)
ON CONFLICT (project_id, kind) DO UPDATE
SET paid_time = greatest(b.paid_time, now()) + sqlc.arg(cost)::interval / current_share(b.share, b.slow_time)
RETURNING (paid_time - now())::interval;

-- name: slowDown :exec
-- The calls that were in flight together are refused together, and count as one word from Compute.
UPDATE budgets SET share = greatest(0.05, current_share(share, slow_time) / 2), slow_time = now()
WHERE project_id = $1 AND kind = $2 AND slow_time < now() - interval '1 second';
