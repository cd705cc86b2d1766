-- name: getOperation :one
SELECT body FROM operations WHERE id = $1;

-- name: openOperations :many
SELECT body FROM operations WHERE group_uid = ANY (sqlc.arg(uids)::uuid[]) AND state IN ('pending', 'running');

-- name: lastWrite :one
SELECT body FROM operations
WHERE project_id = $1 AND location = $2 AND name = $3 AND kind IN ('create', 'update')
ORDER BY seq DESC LIMIT 1;

-- name: upsertOperation :exec
-- The condition is what keeps an ended operation from ever changing.
INSERT INTO operations (id, group_uid, create_time, body) VALUES ($1, $2, $3, $4)
ON CONFLICT (id) DO UPDATE SET body = excluded.body WHERE operations.state IN ('pending', 'running');

-- name: operationForKey :one
SELECT body FROM operations JOIN idempotency_keys k ON k.operation_id = operations.id
WHERE k.group_uid = $1 AND k.key = $2;

-- name: insertKey :exec
INSERT INTO idempotency_keys (group_uid, key, operation_id) VALUES ($1, $2, $3);
