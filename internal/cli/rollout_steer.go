package cli

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/migd/migd/client"
	"github.com/migd/migd/internal/cli/terminal"
)

// goals are the states in which a command has done what it was given for.
var goals = map[client.Steering]client.RolloutState{
	client.SteeringPause:    client.RolloutStatePaused,
	client.SteeringResume:   client.RolloutStateSucceeded,
	client.SteeringPromote:  client.RolloutStateSucceeded,
	client.SteeringAbort:    client.RolloutStateAborted,
	client.SteeringRollback: client.RolloutStateRolledBack,
}

// steerCommand completes a command, which then follows the rollout to its goal.
func (a *app) steerCommand(cmd *cobra.Command, steering client.Steering, body any) *cobra.Command {
	cmd.Args = oneRollout
	f := a.follows(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// The way out of trouble must not fail because one more group has just begun to move. A gate is opened only as shown.
		tries := 1
		if goals[steering] != client.RolloutStateSucceeded {
			tries = 5
		}
		for ; ; tries-- {
			r, err := f.steer(cmd.Context(), args[0], steering, body)
			if err == nil {
				return f.follow(cmd.Context(), r, goals[steering])
			}
			if problem, refused := errors.AsType[*client.Problem](err); refused && problem.Code == "nothing_to_roll_back" {
				// The usual hint is about a group's rollback.
				return errors.New(problem.Detail + " (see migctl rollout list)")
			}
			if tries == 1 || !errors.Is(err, client.ErrPlanChanged) {
				return err
			}
		}
	}
	return cmd
}

func (f *follower) steer(ctx context.Context, id string, steering client.Steering, body any) (client.Rollout, error) {
	plan, err := f.client.PlanSteering(ctx, id, steering, body)
	if err != nil {
		return client.Rollout{}, err
	}
	f.printSteeringPlan(steering, plan)
	return f.client.SteerRollout(ctx, id, steering, body, client.Reason(f.reason), client.PlanToken(plan.PlanToken))
}

// printSteeringPlan asks nothing, since the way out of trouble must not wait for a terminal.
func (f *follower) printSteeringPlan(steering client.Steering, plan client.SteeringPlan) {
	staying := 0
	for _, g := range plan.Groups {
		switch key := (client.Key{Project: g.ProjectID, Location: g.Location, Name: g.Name}); g.Effect {
		case client.SteeringEffectGoesBack:
			f.out.Line("%s: %s", key, wayBackOf(g))
			if strings.HasPrefix(g.Message, "It is paused") {
				f.out.In(terminal.Yellow).Line("  %s", g.Message)
			}
			for _, warning := range g.Warnings {
				f.out.In(terminal.Yellow).Line("  warning: %s", f.said(warning))
			}
		case client.SteeringEffectLeaves:
			f.out.In(terminal.Yellow).Line("%s: is left as it is. %s", key, f.said(g.Message))
		case client.SteeringEffectStays:
			staying++
		}
	}
	if staying > 0 && (steering == client.SteeringAbort || steering == client.SteeringRollback) {
		f.out.Line("Nothing changes in %s.", count(staying, "group"))
	}
}

func wayBackOf(g client.SteeredGroup) string {
	switch {
	case g.To != "":
		return "goes back to " + path.Base(g.To) + ", which replaces up to " + count(g.VMs, "VM")
	case g.VMs > 0:
		return "keeps its template, and the rest of its spec goes back, which replaces up to " + count(g.VMs, "VM")
	}
	return "keeps its template, and the rest of its spec goes back, which replaces no VM"
}

func (a *app) rolloutRollbackCommand() *cobra.Command {
	var body client.RolloutRollbackBody
	cmd := a.steerCommand(&cobra.Command{
		Use:   "rollback ROLLOUT",
		Short: "Take every group that a rollout has touched back, also after its end",
		Long: `Shows what goes back, and starts at once without asking. No window or freeze holds it. To keep the
groups that are done, use migctl rollout abort.`,
		Example: "  migctl rollout rollback \"$ROLLOUT\" --reason 'errors since 14:02'",
	}, client.SteeringRollback, &body)
	cmd.Flags().BoolVar(&body.ThroughPause, "through-pause", false, "go back although paused; the pause stays, and all else goes on waiting")
	return cmd
}

func (a *app) rolloutPromoteCommand() *cobra.Command {
	body := client.PromoteBody{Full: new(false)}
	cmd := a.steerCommand(&cobra.Command{
		Use:   "promote ROLLOUT",
		Short: "Give the approval that a rollout waits for, or cut its bakes short",
		Long: `If the rollout waits for an approval, this gives it. Otherwise it ends the bakes that are under way,
so look at migctl rollout status first. It does not ask.`,
		Example: "  migctl rollout promote \"$ROLLOUT\" --reason 'staging looks good'",
	}, client.SteeringPromote, &body)
	cmd.Flags().BoolVar(body.Full, "full", false, "pass over every later bake and approval too; VMs must still be healthy")
	return cmd
}

func (a *app) rolloutPauseCommand() *cobra.Command {
	return a.steerCommand(&cobra.Command{
		Use:   "pause ROLLOUT",
		Short: "Hold a rollout where it is",
		Long: `No further step starts, and none is judged, until migctl rollout resume. VMs that have the change
keep it.`,
		Example: "  migctl rollout pause \"$ROLLOUT\" --reason 'looking at the errors'",
	}, client.SteeringPause, nil)
}

func (a *app) rolloutResumeCommand() *cobra.Command {
	var body client.RolloutResumeBody
	cmd := a.steerCommand(&cobra.Command{
		Use:   "resume ROLLOUT",
		Short: "Let a paused rollout go on",
		Long:  "With --force and --reason, an admin also frees a rollout that waits for a window or a freeze.",
		Example: `  migctl rollout resume "$ROLLOUT"
  migctl rollout resume "$ROLLOUT" --force --reason 'the patch cannot wait'`,
	}, client.SteeringResume, &body)
	cmd.Flags().BoolVar(&body.Force, "force", false, overriding)
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		// The preview of an override needs the reason too.
		if reason := cmd.Flag("reason").Value.String(); body.Force && reason != "" {
			body.Reason = &reason
		}
	}
	return cmd
}

func (a *app) rolloutAbortCommand() *cobra.Command {
	return a.steerCommand(&cobra.Command{
		Use:   "abort ROLLOUT",
		Short: "End a rollout, and keep the groups that are done",
		Long: `Groups that are part of the way go back, and those that are updated stay so. It does not ask. To
take all of them back, use migctl rollout rollback.`,
		Example: "  migctl rollout abort \"$ROLLOUT\" --reason 'wrong image'",
	}, client.SteeringAbort, nil)
}
