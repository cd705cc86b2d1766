package outages

import (
	"net/http"
	"strings"

	"github.com/migd/migd/internal/testkit/migdtest"
)

// live is how Compute has the group. Only episodes read it.
type live struct {
	template   string
	autoscaled bool
	// least and most are an autoscaler's limits, or else both the size.
	least, most int
}

func (w *world) readLive() (l live) {
	if !w.isEpisode {
		return l
	}
	number := func(value any) int {
		n, _ := value.(float64)
		return int(n)
	}
	if answer := w.H.TryCompute(http.MethodGet, w.ManagerPath(), ""); answer.Status == http.StatusOK {
		manager := migdtest.Decode[migdtest.Object](answer, http.StatusOK)
		l.template, _ = manager["instanceTemplate"].(string)
		l.least, l.most = number(manager["targetSize"]), number(manager["targetSize"])
	}
	path := strings.Replace(w.ManagerPath(), "instanceGroupManagers", "autoscalers", 1)
	if answer := w.H.TryCompute(http.MethodGet, path, ""); answer.Status == http.StatusOK {
		if a := migdtest.Decode[migdtest.Object](answer, http.StatusOK); a.At("autoscalingPolicy.mode") != "OFF" {
			l.autoscaled = true
			l.least, l.most = number(a.At("autoscalingPolicy.minNumReplicas")), number(a.At("autoscalingPolicy.maxNumReplicas"))
		}
	}
	return l
}

// sizeUnderScale counts in that a later edit may name more VMs than the scale asks for.
func (s scene) sizeUnderScale(size int) int {
	named, _ := s.spec["stateful_config"].(map[string]any)
	return max(size, len(named))
}

// ownLeast is what the spec asks for in the place of live.least.
func (s scene) ownLeast() int {
	least, autoscaled := s.spec.At("autoscaler_config.min_replicas").(float64)
	if !autoscaled {
		least, _ = s.spec["target_size"].(float64)
	}
	return int(least)
}
