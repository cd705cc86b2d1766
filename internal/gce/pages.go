package gce

import (
	"context"
	"errors"

	"google.golang.org/api/iterator"
)

type pager[T any] interface {
	Next() (T, error)
	PageInfo() *iterator.PageInfo
}

// each reads every page of a list, each page in its turn. Google's iterators ignore the context, so they run aside,
// where a hung request ends by the client's timeout and holds up nobody. After an error, visit may still be running.
func each[T any](ctx context.Context, c *Client, project string, pages pager[T], visit func(T)) error {
	readPage := func() error {
		for {
			item, err := pages.Next()
			if errors.Is(err, iterator.Done) {
				return nil
			} else if err != nil {
				return err
			}
			if visit(item); pages.PageInfo().Remaining() == 0 {
				return nil
			}
		}
	}
	done := make(chan error, 1)
	go func() {
		for ctx.Err() == nil {
			if err := c.paced(ctx, project, readPage); err != nil || pages.PageInfo().Token == "" {
				done <- err
				return
			}
		}
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		return err
	}
}

func collect[T, U any](ctx context.Context, c *Client, project string, pages pager[T], convert func(T) U) ([]U, error) {
	var items []U
	if err := each(ctx, c, project, pages, func(item T) { items = append(items, convert(item)) }); err != nil {
		return nil, err
	}
	return items, nil
}

func first[T resource](ctx context.Context, c *Client, project string, pages pager[T]) (resource, error) {
	items, err := collect(ctx, c, project, pages, unchanged)
	if len(items) == 0 {
		return nil, err
	}
	return items[0], nil
}

func unchanged[T any](item T) T { return item }
