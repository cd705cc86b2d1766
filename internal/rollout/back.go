package rollout

import (
	"cmp"
	"fmt"

	"github.com/migd/migd/internal/resource"
)

// turnBack starts to restore a group's template. Compute replaces VMs that are down at once, since that costs no
// availability, and the others within the group's budgets.
func (d *decider) turnBack(m *Member, g *Group) {
	if m.Step == 0 {
		m.become(pending, "It was not touched.")
		return
	}
	m.become(rollingBack, "Waits for a VM to come up before another goes back.")
	m.Clock = clock{ProgressTime: d.now, Unwritten: true}
	d.setOut(m, g)
}

// setOut makes the first write of the way back, once that would not take a VM down beside one that is on its way up. The
// write cannot be aimed at that VM, since Compute chooses which ones leave a version.
func (d *decider) setOut(m *Member, g *Group) {
	if d.reachedAll(m) && d.waitsForPeer(m, g) {
		return
	}
	if m.InRest || m.RestOnly {
		d.undoRest(m, g)
		return
	}
	m.restartIfStopped(d.now)
	changed, _ := g.sides(g.hasVersion(d.returnName()))
	lone := g.current() && g.hangsOnOneVM() && changed.Ready > 0 && !d.isBack(m, g)
	unsettled := g.current() && !g.atRest() || !g.current() && !g.Paused && !g.refused() && !g.editWaits
	mayComeUp := g.pace() > 0 && g.Spec.KeepsVMs() && m.Error == nil && m.VMs.Ready > 0 && unsettled
	switch {
	case (lone || mayComeUp) && !d.overdue(m, g):
	case lone:
		d.strand(m, g, "Only one of its VMs serves, and Compute may take that one back first. Make update_policy.type OPPORTUNISTIC, "+
			"write the old template, and run apply-updates on the broken VMs. "+g.Status.Message)
	default:
		d.stepBack(m, g)
	}
}

// isBack reports whether the spec is, whatever the VMs are.
func (d *decider) isBack(m *Member, g *Group) bool {
	return len(g.Spec.Versions) == 0 && g.Spec.Source().Digest(g.Key) == d.before(m, g).Digest(g.Key)
}

// stepBack writes as much of the way back as the group's pace allows.
func (d *decider) stepBack(m *Member, g *Group) {
	if why := d.whyCannotGoBack(m, g); why != "" {
		d.strand(m, g, cannotGoBack(why))
		return
	}
	d.fixWayBack(m, g)
	m.Clock, m.Message = clock{ProgressTime: d.now}, "Its spec is restored."
	next := d.before(m, g).Into(g.Spec)
	if part, paced := d.partOfWayBack(m, g); paced && g.canMoveTo(part) {
		next, m.Message = part, "Its VMs go back a few at a time."
	}
	w := d.move(m, g, next, d.whyBack(m))
	w.GoesBack = true
	if taken := g.Taken; taken != nil && d.isBack(m, g) && !d.isBefore(m, g, *taken) {
		w.leaves = new(taken.Source.WithImage(taken.Name))
	}
	if w.Spec == nil && g.refused() && !g.StepTaken {
		w.Spec = &g.Spec // The same spec waits behind an edit that is stuck.
	}
	if w.Spec == nil {
		d.Looks = append(d.Looks, m.UID)
	}
}

// whyCannotGoBack is empty unless going back would give up VMs for ones that cannot be made, or take too many down. g may be nil.
func (d *decider) whyCannotGoBack(m *Member, g *Group) string {
	if g != nil && !m.RestOnly && g.cannotBePaced() {
		return "its template was changed outside migd, so that its VMs would not go back a few at a time " +
			"(accept-drift keeps that change, and reconcile undoes it)"
	}
	if m.RestOnly || g != nil && g.hasVersion(d.canaryName()) && g.current() && g.count().Total == 0 {
		return "" // No VM runs another template.
	}
	if why := d.keptInTheWay(m, g); why != "" {
		return why
	}
	switch way := d.wayBack(m, g); {
	case way.image == m.To && m.To != "":
		return "its template's family " + m.OriginalFamily + " now gives the rollout's own image"
	case way.pinned, m.OriginalImage == "":
		return g.inspect(way.name, d.probe).Unusable
	}
	return d.probe.of(cmp.Or(m.OriginalFamily, m.OriginalImage)).Unusable
}

func cannotGoBack(why string) string {
	return "It cannot go back, since " + why + ". Its VMs are left as they are."
}

// whyBack is kept with the group, which tells it to whoever would ship the same change again.
func (d *decider) whyBack(m *Member) string {
	switch {
	case m.Error != nil:
		return "rolling back after " + m.Error.Code
	case d.Summary.Error != nil:
		return "rolling back after " + d.Summary.Error.Code + " in another group"
	case d.Driver.Reason != "":
		return "rolling back: " + d.Driver.Reason
	}
	return "rolling back"
}

func (d *decider) followBack(m *Member, g *Group) {
	m.restartIfStopped(d.now)
	whole := len(g.Spec.Versions) == 0
	changed, back := g.sides(whole || g.hasVersion(d.returnName()))
	moved := g.current() && g.Status.Instances.UpToDate
	allBack := moved && whole && changed.Total == 0
	if g.current() {
		m.Clock.noteProgress(back.Ready, d.now)
		m.VMs = resource.RolloutProgress{Total: g.size(), Ready: changed.Ready}
		m.Message = fmt.Sprintf("%d of %s back and ready.", min(back.Ready, g.size()), count(g.size(), "VM"))
	}
	switch {
	case allBack && back.Ready >= g.size():
		d.rest(m, g, ending{rolledBack, "Every VM is back."})
	case moved && !whole && back.Ready >= min(m.Clock.Awaited, back.Total):
		d.stepBack(m, g)
	case !d.overdue(m, g):
	case allBack:
		d.rest(m, g, ending{rolledBack, "Every VM is back, though not all are ready. " + g.Status.Message})
	case whole:
		d.strand(m, g, fmt.Sprintf("Its spec is restored, but its VMs have not followed within %s. %s", d.deadline(), g.Status.Message))
	default:
		d.strand(m, g, fmt.Sprintf("A VM that was to go back is not ready after %s, so the others stay. %s", d.deadline(), g.Status.Message))
	}
}

func (d *decider) strand(m *Member, g *Group, message string) {
	d.rest(m, g, ending{stuck, message})
	d.record(d.now, migd, "%s is stuck. %s", m.Key(), m.Message)
}
