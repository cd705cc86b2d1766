package gcesim

import (
	"cmp"
	"fmt"
	"time"
)

const (
	autoscalerNeedsRepairs   = "A group whose repairs are turned off cannot have an autoscaler."
	autoscalerNeedsStateless = "A stateful group (one with a stateful policy, or with per-instance configs whose state " +
		"is still on its instances) cannot have an autoscaler."
)

type autoscaler struct {
	header
	Target            link               `json:"target,omitempty"`
	AutoscalingPolicy *autoscalingPolicy `json:"autoscalingPolicy,omitempty"`
	autoscalerStatus

	p           *project
	schedules   map[string]*cronSchedule
	steadyLoad  *int // what the signals ask for until SetLoad says otherwise: the size that it first met
	pausedUntil time.Time
	peak        int // the size when the present scale-in window opened
	peakUntil   time.Time
	encodedFor  int // the group's size
	encoded     encodings
}

type autoscalingPolicy struct {
	MinNumReplicas           *int                       `json:"minNumReplicas,omitempty"`
	MaxNumReplicas           *int                       `json:"maxNumReplicas,omitempty"`
	CoolDownPeriodSec        *int                       `json:"coolDownPeriodSec,omitempty"`
	StabilizationPeriodSec   *int                       `json:"stabilizationPeriodSec,omitempty"`
	Mode                     string                     `json:"mode,omitempty" enum:"OFF ON ONLY_SCALE_OUT ONLY_UP"`
	CPUUtilization           *cpuSignal                 `json:"cpuUtilization,omitempty"`
	LoadBalancingUtilization *loadBalancingSignal       `json:"loadBalancingUtilization,omitempty"`
	CustomMetricUtilizations []metricSignal             `json:"customMetricUtilizations,omitempty"`
	ScalingSchedules         map[string]scalingSchedule `json:"scalingSchedules,omitempty"`
	ScaleInControl           scaleInControl             `json:"scaleInControl,omitzero"`
	ScaleDownControl         scaleDownControl           `json:"scaleDownControl,omitzero" api:"beta"`
}

type cpuSignal struct {
	UtilizationTarget *float64 `json:"utilizationTarget,omitempty"`
	PredictiveMethod  string   `json:"predictiveMethod,omitempty" enum:"NONE OPTIMIZE_AVAILABILITY"`
}

type loadBalancingSignal struct {
	UtilizationTarget *float64 `json:"utilizationTarget,omitempty"`
}

type metricSignal struct {
	Metric                   string   `json:"metric,omitempty"`
	Filter                   string   `json:"filter,omitempty"`
	UtilizationTarget        *float64 `json:"utilizationTarget,omitempty"`
	UtilizationTargetType    string   `json:"utilizationTargetType,omitempty" enum:"DELTA_PER_MINUTE DELTA_PER_SECOND GAUGE"`
	SingleInstanceAssignment *float64 `json:"singleInstanceAssignment,omitempty"`
}

type scaleInControl struct {
	Limit         fixedOrPercent `json:"maxScaledInReplicas,omitzero"`
	TimeWindowSec *int           `json:"timeWindowSec,omitempty"`
}

type scaleDownControl struct {
	Limit         fixedOrPercent `json:"maxScaledDownReplicas,omitzero"`
	TimeWindowSec *int           `json:"timeWindowSec,omitempty"`
}

func insertAutoscaler(c *call) (func(), *refusal) {
	a := fromObject[autoscaler](c.body)
	if err := c.stamp(&a.header); err != nil {
		return nil, err
	}
	return func() { c.p.attach(a) }, cmp.Or(c.completePolicy(a), c.checkScalingTarget(a, ""))
}

func reviseAutoscaler(c *call) (func(), *refusal) {
	old, err := target[*autoscaler](c)
	if err != nil {
		return nil, err
	}
	c.displaceOtherMember("autoscalingPolicy", "scaleInControl", "maxScaledInReplicas")
	c.displaceOtherMember("autoscalingPolicy", "scaleDownControl", "maxScaledDownReplicas")
	a := revised(c, old)
	return func() {
		if a.Target != old.Target {
			c.p.detach(old)
		}
		c.p.attach(a)
	}, cmp.Or(a.succeed(&old.header), c.completePolicy(a), c.checkScalingTarget(a, old.Target))
}

func deleteAutoscaler(c *call) (func(), *refusal) {
	a, err := target[*autoscaler](c)
	return func() {
		c.p.detach(a)
		c.p.remove(a.SelfLink)
	}, err
}

func (p *project) attach(a *autoscaler) {
	a.p = p
	p.store(a)
	p.changeGroup(a.Target, func() { p.autoscalerOf[a.Target] = a })
}

func (p *project) detach(a *autoscaler) {
	p.changeGroup(a.Target, func() { delete(p.autoscalerOf, a.Target) })
}

// checkScalingTarget lets an autoscaler keep a target that has gone, but not take a missing one.
func (c *call) checkScalingTarget(a *autoscaler, oldTarget link) *refusal {
	const field = "resource.target"
	if err := c.parseReference(field, &a.Target, managers, c.scope); err != nil || a.Target == oldTarget {
		return err
	}
	if err := c.resolve(field, &a.Target, managers); err != nil {
		return err
	}
	g := c.p.group(a.Target)
	switch other := g.autoscaler(); {
	case other != nil && other.ID != a.ID:
		return inUse(a.Target, other.SelfLink)
	case g.isStateful() && !c.p.world.StatefulAutoscalerErrors:
		return invalid(field, a.Target, autoscalerNeedsStateless)
	case g.InstanceLifecyclePolicy.DefaultActionOnFailure == "DO_NOTHING":
		return invalid(field, a.Target, autoscalerNeedsRepairs)
	}
	return nil
}

func (c *call) completePolicy(a *autoscaler) *refusal {
	const field = "resource.autoscalingPolicy"
	policy := a.AutoscalingPolicy
	if policy == nil || policy.MaxNumReplicas == nil {
		return required(field + ".maxNumReplicas")
	}
	setDefault(&policy.MinNumReplicas, new(min(1, *policy.MaxNumReplicas)))
	if !c.p.world.OmitAutoscalerDefaults {
		policy.applyDefaults()
	}
	err := cmp.Or(
		checkRange(field+".maxNumReplicas", policy.MaxNumReplicas, 0, maxInt32),
		checkRange(field+".minNumReplicas", policy.MinNumReplicas, 0, *policy.MaxNumReplicas),
		checkRange(field+".coolDownPeriodSec", policy.CoolDownPeriodSec, 0, maxInt32),
		checkRange(field+".stabilizationPeriodSec", policy.StabilizationPeriodSec, 0, 3600),
		checkFixedOrPercent(field+".scaleInControl.maxScaledInReplicas", policy.ScaleInControl.Limit),
		checkRange(field+".scaleInControl.timeWindowSec", policy.ScaleInControl.TimeWindowSec, 60, 3600),
		checkFixedOrPercent(field+".scaleDownControl.maxScaledDownReplicas", policy.ScaleDownControl.Limit),
		checkRange(field+".scaleDownControl.timeWindowSec", policy.ScaleDownControl.TimeWindowSec, 60, 3600),
		policy.checkSignals(field),
		a.parseSchedules(field+".scalingSchedules"),
	)
	if c.p.world.MirrorScaleControls {
		policy.ScaleInControl = policy.scaleControl()
		policy.ScaleDownControl = scaleDownControl(policy.ScaleInControl)
	}
	return err
}

// scaleControl is the control in force. The newer name wins.
func (policy *autoscalingPolicy) scaleControl() scaleInControl {
	return cmp.Or(policy.ScaleInControl, scaleInControl(policy.ScaleDownControl))
}

// applyDefaults leaves out the stabilization period and a metric's filter. They have defaults too, but Terraform's
// provider counts on an answer without them.
func (policy *autoscalingPolicy) applyDefaults() {
	setDefault(&policy.CoolDownPeriodSec, new(defaultCoolDownSec))
	setDefault(&policy.Mode, "ON")
	if policy.LoadBalancingUtilization != nil {
		setDefault(&policy.LoadBalancingUtilization.UtilizationTarget, new(0.8))
	} else if len(policy.CustomMetricUtilizations) == 0 {
		setDefault(&policy.CPUUtilization, &cpuSignal{})
	}
	if cpu := policy.CPUUtilization; cpu != nil {
		setDefault(&cpu.UtilizationTarget, new(0.6))
		setDefault(&cpu.PredictiveMethod, "NONE")
	}
	for name, schedule := range policy.ScalingSchedules {
		setDefault(&schedule.TimeZone, "UTC")
		policy.ScalingSchedules[name] = schedule
	}
}

func (policy *autoscalingPolicy) checkSignals(field string) *refusal {
	cpu := valueOf(policy.CPUUtilization).UtilizationTarget
	if valueOf(cpu) > 1 {
		return invalid(field+".cpuUtilization.utilizationTarget", *cpu, "Must be at most 1.")
	}
	err := cmp.Or(
		checkPositive(field+".cpuUtilization.utilizationTarget", cpu),
		checkPositive(field+".loadBalancingUtilization.utilizationTarget", valueOf(policy.LoadBalancingUtilization).UtilizationTarget),
	)
	for i, metric := range policy.CustomMetricUtilizations {
		at := fmt.Sprintf("%s.customMetricUtilizations[%d]", field, i)
		if metric.Metric == "" {
			return required(at + ".metric")
		}
		if (metric.UtilizationTarget == nil) == (metric.SingleInstanceAssignment == nil) {
			return invalid(at, metric.Metric, "Exactly one of utilizationTarget and singleInstanceAssignment must be set.")
		}
		err = cmp.Or(err, checkPositive(at+".utilizationTarget", metric.UtilizationTarget),
			checkPositive(at+".singleInstanceAssignment", metric.SingleInstanceAssignment))
	}
	return err
}

func checkPositive(field string, value *float64) *refusal {
	if value != nil && *value <= 0 {
		return invalid(field, *value, "Must be greater than 0.")
	}
	return nil
}
