package gce

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/iterator"
)

// latePages answers only once its caller has given up.
type latePages struct {
	giveUp context.CancelFunc
	answer chan struct{}
	info   *iterator.PageInfo
}

func (p latePages) Next() (string, error) {
	p.giveUp()
	<-p.answer
	return "late", nil
}

func (p latePages) PageInfo() *iterator.PageInfo { return p.info }

func TestAPageThatComesAfterItsCallerHasGoneIsNotVisited(t *testing.T) {
	client, err := New(t.Context(), Config{Endpoint: "http://127.0.0.1:1", NoAuth: true})
	require.NoError(t, err)
	defer client.Close()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		info, _ := iterator.NewPageInfo(nil, func() int { return 0 }, nil)
		pages := latePages{giveUp: cancel, answer: make(chan struct{}), info: info}
		var visited []string
		require.ErrorIs(t, each(ctx, client, "maps", pages, func(item string) { visited = append(visited, item) }), context.Canceled)

		close(pages.answer)
		synctest.Wait()
		assert.Empty(t, visited)
	})
}
