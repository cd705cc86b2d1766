package api

import (
	"net/http"

	"go.uber.org/zap"

	"github.com/migd/migd/internal/resource"
)

func (a *api) getPause(w http.ResponseWriter, r *request) error {
	pause, err := a.Store.Paused(r.Context())
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, resource.PauseState{Paused: pause})
}

func (a *api) pause(w http.ResponseWriter, r *request) error {
	if err := a.Store.Pause(r.Context(), r.caller()); err != nil {
		return err
	}
	a.Log.Warn("paused", zap.String("actor", r.caller().Actor), zap.String("reason", r.caller().Reason))
	return a.getPause(w, r)
}

func (a *api) resume(w http.ResponseWriter, r *request) error {
	if err := a.Store.Resume(r.Context()); err != nil {
		return err
	}
	a.Log.Warn("resumed", zap.String("actor", r.caller().Actor), zap.String("reason", r.caller().Reason))
	return a.getPause(w, r)
}

func (a *api) approveRepairs(w http.ResponseWriter, r *request) error {
	operations, err := a.Store.ApproveRepairs(r.Context(), r.text("project"), r.caller())
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, resource.OperationList{Operations: operations})
}
