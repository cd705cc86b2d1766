package store

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgxlisten"
)

// Notifications only hurry a poll, so one that is lost costs time and nothing else.
const (
	dueChannel   = "migd_due"
	endedChannel = "migd_ended"
)

// Listen passes Postgres's notifications on until ctx ends. It reconnects by itself.
func (s *Store) Listen(ctx context.Context) {
	listener := pgxlisten.Listener{
		Connect: func(ctx context.Context) (*pgx.Conn, error) {
			return pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
		},
		ReconnectDelay: time.Second,
	}
	handler := pgxlisten.HandlerFunc(func(_ context.Context, n *pgconn.Notification, _ *pgx.Conn) error {
		s.listeners.signal(topic{n.Channel, n.Payload})
		return nil
	})
	listener.Handle(dueChannel, handler)
	listener.Handle(endedChannel, handler)
	// Its only error is that of the context.
	_ = listener.Listen(ctx)
}

// Due signals that a group may have become due.
func (s *Store) Due() (signal <-chan struct{}, unsubscribe func()) {
	return s.listeners.subscribe(dueChannel, "")
}

type topic struct{ channel, payload string }

type listeners struct {
	mu      sync.Mutex
	byTopic map[topic]map[chan struct{}]bool
}

func (l *listeners) subscribe(channel, payload string) (<-chan struct{}, func()) {
	t, signal := topic{channel, payload}, make(chan struct{}, 1)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byTopic == nil {
		l.byTopic = map[topic]map[chan struct{}]bool{}
	}
	if l.byTopic[t] == nil {
		l.byTopic[t] = map[chan struct{}]bool{}
	}
	l.byTopic[t][signal] = true
	return signal, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if delete(l.byTopic[t], signal); len(l.byTopic[t]) == 0 {
			delete(l.byTopic, t)
		}
	}
}

func (l *listeners) signal(t topic) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for signal := range l.byTopic[t] {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}
