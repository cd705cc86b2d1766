-- name: claimGroups :many
WITH due AS MATERIALIZED (
    SELECT uid FROM groups
    WHERE due_time <= now() AND (lease_expiry IS NULL OR lease_expiry < now())
    ORDER BY urgent DESC, due_time
    LIMIT sqlc.arg(most)
    FOR NO KEY UPDATE SKIP LOCKED
)
UPDATE groups SET lease_epoch = lease_epoch + 1, lease_expiry = now() + sqlc.arg(lease_time)::interval
FROM due WHERE groups.uid = due.uid
RETURNING groups.*;

-- name: renewLeases :many
-- A row that is locked is skipped, since waiting for one would let all the others expire.
WITH held AS MATERIALIZED (
    SELECT g.uid FROM groups g
    JOIN (SELECT unnest(sqlc.arg(uids)::uuid[]) AS uid, unnest(sqlc.arg(epochs)::bigint[]) AS epoch) mine
      ON g.uid = mine.uid AND g.lease_epoch = mine.epoch
    WHERE g.lease_expiry IS NOT NULL
    FOR NO KEY UPDATE OF g SKIP LOCKED
)
UPDATE groups SET lease_expiry = now() + sqlc.arg(lease_time)::interval
FROM held WHERE groups.uid = held.uid
RETURNING groups.uid, groups.lease_epoch;

-- name: lockLeased :one
SELECT sqlc.embed(groups), installation.pause FROM groups, installation
WHERE groups.uid = $1 AND groups.lease_epoch = $2 AND groups.lease_expiry IS NOT NULL
FOR NO KEY UPDATE OF groups;

-- name: saveProgress :exec
UPDATE groups SET status = $2, progress = $3, lease_expiry = now() + sqlc.arg(lease_time)::interval WHERE uid = $1;

-- name: releaseGroup :exec
UPDATE groups
SET status = $2, progress = $3, snapshot = $4, brake = $5, retired = $6, urgent = $7, lease_expiry = NULL,
    due_time = CASE WHEN sqlc.arg(rests)::boolean THEN NULL ELSE now() + sqlc.arg(delay)::interval END
WHERE uid = $1;
