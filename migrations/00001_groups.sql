-- +goose Up

CREATE TABLE installation (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    -- A demo's specs must never make real VMs, so each mode refuses the other's database.
    demo      boolean NOT NULL,
    pause     jsonb
);

CREATE TABLE projects (
    project_id   text COLLATE "C" PRIMARY KEY,
    sweep_time   timestamptz NOT NULL DEFAULT now(),
    -- A repair is waiting for the brake's verdict, so the next sweep should not wait for its turn.
    sweep_asked  boolean NOT NULL DEFAULT false,
    -- When the last complete sweep began. It stands for every group that the sweep found unchanged.
    observe_time timestamptz,
    sweep_error  text
);

CREATE TABLE groups (
    uid          uuid PRIMARY KEY,
    project_id   text COLLATE "C" NOT NULL REFERENCES projects,
    location     text COLLATE "C" NOT NULL,
    name         text COLLATE "C" NOT NULL,

    -- Written by the API.
    generation   bigint NOT NULL CHECK (generation > 0),
    labels       jsonb NOT NULL,
    spec         jsonb NOT NULL,
    management   jsonb NOT NULL,
    retired      jsonb NOT NULL,
    deleting     boolean NOT NULL DEFAULT false,
    create_time  timestamptz NOT NULL,
    update_time  timestamptz NOT NULL,

    -- Written by the reconciler.
    status       jsonb NOT NULL,
    phase        text NOT NULL GENERATED ALWAYS AS (status ->> 'phase') STORED,
    progress     jsonb NOT NULL DEFAULT '{}',
    snapshot     jsonb NOT NULL DEFAULT '{}',
    brake        text NOT NULL DEFAULT 'off' CHECK (brake IN ('off', 'asked', 'held', 'cleared')),

    -- The work queue. A group with no due_time rests until a write or a sweep wakes it.
    due_time     timestamptz,
    urgent       boolean NOT NULL DEFAULT false,
    -- Compared when a pass ends, so that a wake-up during the pass is not lost.
    wake_count   bigint NOT NULL DEFAULT 0,
    lease_epoch  bigint NOT NULL DEFAULT 0,
    lease_expiry timestamptz,

    UNIQUE (project_id, location, name)
);
CREATE INDEX groups_due ON groups (urgent DESC, due_time) WHERE due_time IS NOT NULL;
CREATE INDEX groups_by_phase ON groups (phase, project_id, location, name);
CREATE INDEX groups_by_label ON groups USING gin (labels jsonb_path_ops);

-- No foreign key: the history outlives its group.
CREATE TABLE operations (
    id          uuid PRIMARY KEY,
    seq         bigint NOT NULL GENERATED ALWAYS AS IDENTITY UNIQUE,
    group_uid   uuid NOT NULL,
    create_time timestamptz NOT NULL,
    -- The operation as the API shows it. The columns below are for finding it.
    body        jsonb NOT NULL,
    project_id  text COLLATE "C" NOT NULL GENERATED ALWAYS AS (body ->> 'project_id') STORED,
    location    text COLLATE "C" NOT NULL GENERATED ALWAYS AS (body ->> 'location') STORED,
    name        text COLLATE "C" NOT NULL GENERATED ALWAYS AS (body ->> 'name') STORED,
    kind        text NOT NULL GENERATED ALWAYS AS (body ->> 'kind') STORED,
    state       text NOT NULL GENERATED ALWAYS AS (body ->> 'state') STORED,
    actor       text NOT NULL GENERATED ALWAYS AS (body ->> 'actor') STORED
);
CREATE UNIQUE INDEX operations_one_open ON operations (group_uid) WHERE state IN ('pending', 'running');
CREATE INDEX operations_by_group ON operations (project_id, location, name, seq);
CREATE INDEX operations_by_project ON operations (project_id, seq);

CREATE TABLE idempotency_keys (
    group_uid    uuid NOT NULL REFERENCES groups ON DELETE CASCADE,
    key          text NOT NULL,
    operation_id uuid NOT NULL REFERENCES operations ON DELETE CASCADE,
    PRIMARY KEY (group_uid, key)
);
