//go:build chaos

package chaos

import (
	"github.com/stretchr/testify/require"
)

// migd does not store who holds a lease, so the tests add a trigger that does. A hold ends when its replica gives it
// back, and its row goes; or when another pass takes the group over, and its row stays.
const holdsSchema = `
CREATE TABLE holds (uid uuid, epoch bigint, holder text, taken_over timestamptz, PRIMARY KEY (uid, epoch));
CREATE FUNCTION record_hold() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' OR NEW.lease_expiry IS NULL THEN
        DELETE FROM holds WHERE uid = OLD.uid AND epoch = OLD.lease_epoch;
    ELSIF NEW.lease_epoch <> OLD.lease_epoch THEN
        UPDATE holds SET taken_over = clock_timestamp() WHERE uid = OLD.uid AND epoch = OLD.lease_epoch;
        INSERT INTO holds VALUES (NEW.uid, NEW.lease_epoch, current_setting('application_name'));
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER record_hold AFTER UPDATE OR DELETE ON groups FOR EACH ROW EXECUTE FUNCTION record_hold()`

// recordHolds needs the schema, which the first replica makes.
func (c *cluster) recordHolds() {
	_, err := c.db.Exec(c.T.Context(), holdsSchema)
	require.NoError(c.T, err)
}

// holding counts the leases that a replica has claimed and not given back.
func (c *cluster) holding(r *replica) int {
	return column[int](c, c.T, "SELECT count(*) FROM holds WHERE holder = $1", r.name)[0]
}
