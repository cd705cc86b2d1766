package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
)

// The two lists are built here rather than by sqlc: a filter that is not given must be absent from the statement, or
// Postgres cannot choose an index.

// GroupFilter narrows a list of groups. An empty field matches everything.
type GroupFilter struct {
	Project, Location, Phase string
	Selector                 []labels.Requirement
	// After is the last group of the page before.
	After spec.Key
}

// ListGroups gives groups in the order of their keys.
func (s *Store) ListGroups(ctx context.Context, filter GroupFilter, limit int) ([]resource.Group, error) {
	var where conditions
	where.equal("project_id", filter.Project)
	where.equal("location", filter.Location)
	where.equal("phase", filter.Phase)
	if after := filter.After; after.Name != "" {
		where.add("(project_id, location, name) > (%s, %s, %s)", after.Project, after.Location, after.Name)
	}
	for _, requirement := range filter.Selector {
		where.label(requirement)
	}
	type row struct {
		Group
		ObserveTime *time.Time
		SweepError  *string
	}
	rows, err := list[row](ctx, s, "SELECT groups.*, observe_time, sweep_error FROM groups JOIN projects USING (project_id)", where, "project_id, location, name", limit)
	groups := make([]resource.Group, len(rows))
	for i, r := range rows {
		r.addSweep(r.ObserveTime, r.SweepError)
		groups[i] = r.Resource()
	}
	return groups, err
}

// OperationFilter narrows a list of operations. An empty field matches everything.
type OperationFilter struct {
	Project, Location, Name string
	Kind, State, Actor      string
	Since, Until            time.Time
	// Before is the Seq of the last operation of the page before.
	Before int64
}

// ListedOperation is an operation with its place in the history.
type ListedOperation struct {
	Seq  int64
	Body resource.Operation
}

// ListOperations gives operations, newest first.
func (s *Store) ListOperations(ctx context.Context, filter OperationFilter, limit int) ([]ListedOperation, error) {
	var where conditions
	where.equal("project_id", filter.Project)
	where.equal("location", filter.Location)
	where.equal("name", filter.Name)
	where.equal("kind", filter.Kind)
	where.equal("state", filter.State)
	where.equal("actor", filter.Actor)
	if !filter.Since.IsZero() {
		where.add("create_time >= %s", filter.Since)
	}
	if !filter.Until.IsZero() {
		where.add("create_time < %s", filter.Until)
	}
	if filter.Before != 0 {
		where.add("seq < %s", filter.Before)
	}
	return list[ListedOperation](ctx, s, "SELECT seq, body FROM operations", where, "seq DESC", limit)
}

func list[T any](ctx context.Context, s *Store, query string, where conditions, order string, limit int) (items []T, err error) {
	if len(where.clauses) > 0 {
		query += " WHERE " + strings.Join(where.clauses, " AND ")
	}
	err = s.run(ctx, func(ctx context.Context, q *Queries) error {
		rows, err := q.db.Query(ctx, fmt.Sprintf("%s ORDER BY %s LIMIT %d", query, order, limit), where.args...)
		if err == nil {
			items, err = pgx.CollectRows(rows, pgx.RowToStructByName[T])
		}
		return err
	})
	return items, err
}

// conditions keeps callers' values out of the statement's text.
type conditions struct {
	clauses []string
	args    []any
}

func (c *conditions) add(format string, values ...any) {
	placeholders := make([]any, len(values))
	for i, value := range values {
		c.args = append(c.args, value)
		placeholders[i] = fmt.Sprintf("$%d", len(c.args))
	}
	c.clauses = append(c.clauses, fmt.Sprintf(format, placeholders...))
}

func (c *conditions) equal(column, value string) {
	if value != "" {
		c.add(column+" = %s", value)
	}
}

// label follows Kubernetes, where != and notin also match a group that lacks the label.
func (c *conditions) label(r labels.Requirement) {
	key, values := r.Key(), r.ValuesUnsorted()
	switch r.Operator() {
	case selection.Equals, selection.DoubleEquals:
		c.add("labels @> %s", map[string]string{key: values[0]})
	case selection.In:
		c.add("labels ->> %s = ANY (%s)", key, values)
	case selection.NotEquals, selection.NotIn:
		c.add("(labels ->> %s = ANY (%s)) IS NOT TRUE", key, values)
	case selection.Exists:
		c.add("labels ? %s", key)
	case selection.DoesNotExist:
		c.add("NOT labels ? %s", key)
	case selection.GreaterThan:
		c.add("substring(labels ->> %s FROM '^[0-9]+$')::numeric > %s::text::numeric", key, values[0])
	case selection.LessThan:
		c.add("substring(labels ->> %s FROM '^[0-9]+$')::numeric < %s::text::numeric", key, values[0])
	}
}
