package gcesim

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // schedules name time zones, and a container may have no zone files

	"github.com/robfig/cron/v3"
)

const (
	maxSchedules = 128
	lastYear     = 2099
)

type scalingSchedule struct {
	Schedule            string `json:"schedule,omitempty"`
	TimeZone            string `json:"timeZone,omitempty"`
	DurationSec         *int   `json:"durationSec,omitempty"`
	MinRequiredReplicas *int   `json:"minRequiredReplicas,omitempty"`
	Description         string `json:"description,omitempty"`
	Disabled            *bool  `json:"disabled,omitempty"`
}

type scheduleStatus struct {
	State         string `json:"state"`
	NextStartTime string `json:"nextStartTime,omitempty"`
}

// cronSchedule is a parsed scalingSchedule.
type cronSchedule struct {
	scalingSchedule
	starts cron.Schedule
	zone   *time.Location
	years  string // Compute's optional sixth field, which the cron package lacks
}

var (
	cronParser   = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)
	yearsPattern = regexp.MustCompile(`^(\*|\d{4}(-\d{4})?(,\d{4}(-\d{4})?)*)$`)
)

func (a *autoscaler) parseSchedules(field string) *refusal {
	all := a.AutoscalingPolicy.ScalingSchedules
	if len(all) > maxSchedules {
		return invalid(field, len(all), "An autoscaler can have at most 128 schedules.")
	}
	a.schedules = map[string]*cronSchedule{}
	for _, name := range sortedKeys(all) {
		s := &cronSchedule{scalingSchedule: all[name], years: "*"}
		if err := cmp.Or(checkName(field, name), s.parse(field+"."+name)); err != nil {
			return err
		}
		a.schedules[name] = s
	}
	return nil
}

func (s *cronSchedule) parse(field string) *refusal {
	switch {
	case s.DurationSec == nil:
		return required(field + ".durationSec")
	case s.MinRequiredReplicas == nil:
		return required(field + ".minRequiredReplicas")
	}
	var err error
	if s.zone, err = time.LoadLocation(s.TimeZone); err != nil || s.TimeZone == "Local" {
		return invalid(field+".timeZone", s.TimeZone, "Must be a name from the IANA time zone database.")
	}
	fields := strings.Fields(s.Schedule)
	if len(fields) == 6 {
		fields, s.years = fields[:5], fields[5]
	}
	if len(fields) == 5 {
		s.starts, err = cronParser.Parse(strings.Join(fields, " "))
	}
	if len(fields) != 5 || err != nil || !yearsPattern.MatchString(s.years) {
		return invalid(field+".schedule", s.Schedule, "Must be a cron expression of five fields, and optionally a year.")
	}
	return cmp.Or(
		checkRange(field+".durationSec", s.DurationSec, 300, maxInt32),
		checkRange(field+".minRequiredReplicas", s.MinRequiredReplicas, 0, maxInt32),
	)
}

func (s *cronSchedule) runsIn(year int) bool {
	text := strconv.Itoa(year)
	for span := range strings.SplitSeq(s.years, ",") {
		if from, to, _ := strings.Cut(span, "-"); span == "*" || from <= text && text <= cmp.Or(to, from) {
			return true
		}
	}
	return false
}

// next is the first start after t, or zero.
func (s *cronSchedule) next(t time.Time) time.Time {
	for t = s.starts.Next(t.In(s.zone)); !t.IsZero() && t.Year() <= lastYear; {
		if s.runsIn(t.Year()) {
			return t
		}
		t = s.starts.Next(time.Date(t.Year(), time.December, 31, 23, 59, 59, 0, s.zone))
	}
	return time.Time{}
}

// at reports whether the schedule is in force, and when that may next change (zero if never).
func (s *cronSchedule) at(now time.Time) (active bool, change time.Time) {
	if valueOf(s.Disabled) {
		return false, time.Time{}
	}
	duration := seconds(*s.DurationSec)
	start := s.next(now.Add(-duration))
	if start.IsZero() || start.After(now) {
		return false, start
	}
	return true, start.Add(duration)
}

func (a *autoscaler) scheduleStatuses() map[string]scheduleStatus {
	if len(a.schedules) == 0 {
		return nil
	}
	statuses := map[string]scheduleStatus{}
	for name, s := range a.schedules {
		status := scheduleStatus{State: "OBSOLETE"}
		if next := s.next(a.p.now); !next.IsZero() {
			status = scheduleStatus{State: "READY", NextStartTime: timestamp(next)}
		}
		if active, _ := s.at(a.p.now); active {
			status.State = "ACTIVE"
		} else if valueOf(s.Disabled) {
			status = scheduleStatus{State: "DISABLED"}
		}
		statuses[name] = status
	}
	return statuses
}
