package rollout

import (
	"cmp"

	"github.com/google/uuid"

	"github.com/migd/migd/internal/resource"
	"github.com/migd/migd/internal/spec"
)

// Preview shows a new rollout.
func (r *Rollout) Preview(skipBlocked bool) resource.RolloutPlan {
	shown := r.Show()
	plan := resource.RolloutPlan{Strategy: shown.Strategy, Waves: shown.Waves, Warnings: shown.Warnings}
	plan.Groups = append([]resource.RolloutGroup{}, shown.Groups...)
	plan.Error, _ = r.Blocked(skipBlocked)
	return plan
}

// startDigest binds the change, the gates, and each group's place, image and VMs.
func (r *Rollout) startDigest(groups Groups) string {
	bound := []any{r.Summary.Change, r.Summary.Strategy, r.Summary.Waves}
	for _, m := range r.Members {
		vms := m.VMs.Total
		if groups[m.UID].Spec.Autoscales() || m.State == skipped {
			vms = 0 // All of them are at stake, or none, however many that is.
		}
		// The salt keeps a metadata value from being guessed from the digest.
		bound = append(bound, []any{groups[m.UID].Goal.Salt, m.UID, m.Wave, m.Before, m.From, m.To, vms, m.Own.Source})
		if m.Booted {
			bound = append(bound, m.OriginalImage)
		}
	}
	return spec.Sum(bound)
}

// describe says what a command, which has just been obeyed, does to each group. gate is what it has opened.
func (d *decider) describe(before *Rollout, verb Verb, gate any) {
	d.Plan = resource.SteeringPlan{Message: "Nothing changes.", Groups: make([]resource.SteeredGroup, len(d.Members))}
	if news := d.History[len(before.History):]; len(news) > 0 {
		d.Plan.Message = news[len(news)-1].Message
	}
	var reached []any
	watched := before.Watched()
	enrolling := map[uuid.UUID]bool{}
	for _, w := range d.Writes {
		enrolling[w.Read.UID] = true
	}
	for i, m := range d.Members {
		steered := d.steered(m, before.Members[i], watched, enrolling[m.UID])
		d.Plan.Groups[i] = steered
		if steered.Effect == resource.SteeringEffectGoesBack {
			d.exposures = append(d.exposures, d.exposureOnWayBack(m, &d.Plan.Groups[i].Warnings)...)
			d.exposures = append(d.exposures, d.withdrawal(m, &d.Plan.Groups[i].Warnings)...)
		}
		// A group that has gone on to its end since the plan is no news. One that has left is.
		goesOn := d.forward() && steered.Effect != resource.SteeringEffectLeaves && m.State != skipped && m.State != dropped
		if goesOn || steered.Effect == resource.SteeringEffectGoesBack && verb != Pause {
			reached = append(reached, []any{m.UID, d.atStake(m, steered)})
		}
	}
	d.Digest = spec.Sum([]any{d.Summary.ID, verb, gate, reached})
}

// atStake counts a group's VMs for a token. It is 0 for all of an autoscaled group, however many that is.
func (d *decider) atStake(m *Member, steered resource.SteeredGroup) int {
	g, size := d.groups[m.UID], d.sizeOf(m)
	switch {
	case steered.Effect == resource.SteeringEffectGoesBack && steered.VMs < size && !m.RestOnly:
		return steered.VMs
	case g != nil && g.Spec.Autoscales():
		return 0
	}
	return size
}

func (d *decider) sizeOf(m *Member) int {
	if g := d.groups[m.UID]; g != nil {
		return g.expectedSize()
	}
	return m.VMs.Total
}

// steered takes enrolling for a group that an ended rollout takes up again, and that is not its member yet.
func (d *decider) steered(m, before *Member, watched []uuid.UUID, enrolling bool) resource.SteeredGroup {
	s := resource.SteeredGroup{
		ProjectID: m.ProjectID, Location: m.Location, Name: m.Name, UID: m.UID, Effect: resource.SteeringEffectStays, Message: before.Message,
	}
	size := d.sizeOf(m)
	g := d.groups[m.UID]
	switch why := d.whyLost(m, watched); {
	case m.State == dropped && before.State != dropped:
		s.Effect, s.Message = resource.SteeringEffectLeaves, m.Message
	case d.Ended():
	case why != "" && !enrolling:
		s.Effect, s.Message = resource.SteeringEffectLeaves, leftMessage(why)
	case d.takesBack(m) && m.Step > 0 && d.whyCannotGoBack(m, g) != "":
		s.Effect, s.Message = resource.SteeringEffectLeaves, cannotGoBack(d.whyCannotGoBack(m, g))
	case d.takesBack(m) && m.Step > 0, m.State == rollingBack && !d.paused():
		way := d.wayBack(m, g)
		s.Effect, s.To = resource.SteeringEffectGoesBack, way.name
		if story := way.story(m); story != "" {
			s.Warnings = append(s.Warnings, story)
		}
		if m.InRest {
			s.Warnings = append(s.Warnings, m.Own.restOnWayBack(m.specAfterRest(g))...)
		}
		s.VMs = size
		if m.State != rollingBack && !isLast(d.step(m)) && !way.pinned {
			s.VMs = min(m.Canaries, size)
		}
		if m.RestOnly && !mayReplaceVMs(m.Own.FieldsBack) {
			s.VMs = 0
		}
	case d.forward() && m.inStep() && g != nil && (g.emptied() || g.empty()) && d.needsVMs(m, g):
		s.Message = g.noVMsStory()
	case d.forward() && (m.State == pending || m.inStep()):
		s.Effect, s.To = resource.SteeringEffectGoesOn, m.To
		s.VMs = max(0, size-m.VMs.Ready)
		if m.RestOnly && !mayReplaceVMs(m.Own.Fields) {
			s.VMs = 0
		}
	}
	if d.goingBack() && g != nil && g.empty() {
		s.Message = cmp.Or(g.emptyOnWayBack(m, s.Effect), s.Message)
	}
	switch {
	case d.goingBack() && s.Effect == resource.SteeringEffectStays && (m.State == pending || m.inStep() && m.Step == 0):
		s.Message = "It has not been touched, and stays as it is."
	case m.State == pending && d.reachesNoMore():
		s.Message = notReached
	case g == nil || !g.Paused || s.To == "":
	case d.passes(g):
		s.Message = "It is paused, and goes back all the same. The pause stays."
	default:
		s.Message = "It is paused, and moves only once that has ended."
	}
	if m.RestOnly {
		s.To = ""
	}
	return s
}

// emptyOnWayBack stands in for the message of a group that has no VMs, which may speak of VMs or ask for some. The way back needs none.
func (g *Group) emptyOnWayBack(m *Member, effect resource.SteeringEffect) string {
	state := "It has no VMs"
	if g.Parked {
		state = "It stays parked, and has no VMs"
	}
	switch {
	case effect == resource.SteeringEffectGoesBack:
		return state + ", so only its spec goes back."
	case effect == resource.SteeringEffectStays && m.State == updated:
		return state + ". Its spec keeps the change."
	}
	return ""
}
