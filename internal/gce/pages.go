package gce

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/iterator"

	"github.com/migd/migd/internal/panics"
)

// inParallel gives the first error, once all the calls have ended. A panic in one comes back as a *panics.Error.
func inParallel(calls ...func() error) error {
	var group errgroup.Group
	for _, call := range calls {
		group.Go(func() error { return panics.Catch(call) })
	}
	return group.Wait()
}

type pager[T any] interface {
	Next() (T, error)
	PageInfo() *iterator.PageInfo
}

// each reads every page of a list, each page in its turn. Google's iterators ignore the context, so they run aside,
// where a hung request ends by the client's timeout and delays nobody. Once each has returned, visit is not called again.
func each[T any](ctx context.Context, c *Client, project string, pages pager[T], visit func(T)) error {
	var visiting sync.Mutex
	returned := false
	defer func() {
		visiting.Lock()
		defer visiting.Unlock()
		returned = true
	}()
	visitUnlessLate := func(item T) {
		visiting.Lock()
		defer visiting.Unlock()
		if !returned {
			visit(item)
		}
	}
	readPage := func() error {
		for {
			item, err := pages.Next()
			if errors.Is(err, iterator.Done) {
				return nil
			} else if err != nil {
				return err
			}
			if visitUnlessLate(item); pages.PageInfo().Remaining() == 0 {
				return nil
			}
		}
	}
	readPages := func() error {
		for ctx.Err() == nil {
			if err := c.paced(ctx, project, readPage); err != nil || pages.PageInfo().Token == "" {
				return err
			}
		}
		return ctx.Err()
	}
	done := make(chan error, 1)
	go func() { done <- panics.Catch(readPages) }()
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

func first[T resource](ctx context.Context, a address, pages pager[T]) (resource, error) {
	items, err := collect(ctx, a.Client, a.project, pages, unchanged)
	if len(items) == 0 {
		return nil, err
	}
	return items[0], nil
}

func unchanged[T any](item T) T { return item }
