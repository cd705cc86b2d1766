-- name: recordMode :one
INSERT INTO installation (demo) VALUES ($1) ON CONFLICT (singleton) DO UPDATE SET demo = installation.demo
RETURNING demo;

-- name: getPause :one
SELECT pause FROM installation;

-- name: setPause :exec
UPDATE installation SET pause = $1 WHERE pause IS NULL;

-- name: clearPause :exec
UPDATE installation SET pause = NULL;

-- name: listPaused :many
-- A pass that is under way may be about to find migd paused.
SELECT uid FROM groups WHERE status ->> 'reason' = 'paused' OR lease_expiry IS NOT NULL;
