package api

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"
	"time"

	"github.com/go-chi/chi/v5/middleware"
	"go.uber.org/zap"
)

func (a *api) logRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(plainWriter http.ResponseWriter, r *http.Request) {
		w, began := middleware.NewWrapResponseWriter(plainWriter, r.ProtoMajor), time.Now()
		w.Header().Set("X-Content-Type-Options", "nosniff")
		defer func() {
			if bug := recover(); bug != nil {
				a.writeProblem(w, r, fmt.Errorf("panic: %v\n%s", bug, debug.Stack()))
			}
			level := zap.InfoLevel
			if r.Method == http.MethodGet {
				level = zap.DebugLevel
			}
			a.Log.Log(level, "request", zap.String("method", r.Method), zap.String("path", r.URL.Path),
				zap.Int("status", w.Status()), zap.Duration("took", time.Since(began)))
		}()
		next.ServeHTTP(w, r)
	})
}

// IsLoopback reports whether a host name or address can only mean this machine.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// refuseBrowsers keeps a web page from driving migd. Nobody signs in, and bodies are read whatever their type, so a
// form on any site could otherwise act through the user's browser, as could a name that is pointed at loopback.
func (a *api) refuseBrowsers(next http.Handler) http.Handler {
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !IsLoopback((&url.URL{Host: r.Host}).Hostname()):
			a.writeProblem(w, r, refuse(http.StatusForbidden, "foreign_host", "migd serves this machine only; call it as localhost or 127.0.0.1"))
		case crossOrigin.Check(r) != nil:
			a.writeProblem(w, r, refuse(http.StatusForbidden, "cross_origin", "a page from another origin may not change anything in migd"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}
