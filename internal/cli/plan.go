package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/migd/migd/client"
	"github.com/migd/migd/internal/cli/manifest"
	"github.com/migd/migd/internal/cli/terminal"
	"github.com/migd/migd/internal/redact"
)

func (a *app) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan -f PATH...",
		Short: "Show what apply would do, and change nothing",
		Long: `Shows the fields that change, the calls to Compute in order, and how many VMs they disturb. Give it
the flags that you will give to apply. With -o markdown it writes a comment for a pull request.`,
		Example: `  migctl plan -f groups/
  migctl plan -f groups/ --rollout -o markdown
  migctl plan -f groups/ --prune -l team=maps --detailed-exitcode`,
	}
	p := a.plans(cmd)
	detailed := cmd.Flags().Bool("detailed-exitcode", false, "exit with 2 if there are changes, or files are behind; an error is still 1")
	// This takes the place of the flag that all commands have.
	choiceFlag(cmd, cmd.Flags(), &a.format, "output", "o", "print data for programs, or a comment for a review", "json", "yaml", asMarkdown)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := p.plan(cmd.Context(), args)
		if err == nil && !c.attaches() {
			c.Plans, err = each(cmd.Context(), c.Plans, a.withBehind)
		}
		if a.format == asMarkdown {
			if _, writeErr := io.WriteString(a.stdout, a.comment(c, err)); writeErr != nil {
				return writeErr
			}
		}
		if err != nil {
			return err
		}
		shown := a.show(c, func() { a.printChangeset(c) })
		if err := errors.Join(shown, c.blocked()); err != nil {
			return err
		}
		if *detailed && !c.isSettled() {
			return exitCode(2)
		}
		return nil
	}
	return cmd
}

func (a *app) withBehind(ctx context.Context, p groupPlan) (_ groupPlan, err error) {
	if p.refusal == nil && (p.Intent == toUpdate || p.Intent == toKeep) {
		p.Behind, err = a.behind(ctx, p.manifest, p.Plan)
	}
	return p, err
}

func withIntent(plans []groupPlan, intents ...intent) []groupPlan {
	return slices.DeleteFunc(slices.Clone(plans), func(p groupPlan) bool { return !slices.Contains(intents, p.Intent) })
}

func (p groupPlan) fails() bool { return p.Error != nil }

func failing(plans []groupPlan) []groupPlan {
	return slices.DeleteFunc(slices.Clone(plans), func(p groupPlan) bool { return !p.fails() })
}

func countBehind(plans []groupPlan) int {
	return len(slices.DeleteFunc(slices.Clone(plans), func(p groupPlan) bool { return p.Behind == "" }))
}

func totalOf(plans []groupPlan) tally {
	total := tally{}
	for _, p := range plans {
		total.add(p.vms())
	}
	return total
}

func lossesOf(plans []groupPlan) (losses []client.Loss) {
	for _, p := range plans {
		losses = append(losses, p.Loses...)
	}
	return losses
}

func (a *app) printChangeset(c changeset) {
	a.printPolicyPlans(c)
	if len(c.Plans) == 0 && len(c.Policies) > 0 {
		return
	}
	for _, p := range c.undecided() {
		if p.Warnings = withoutBlindWarning(p.Warnings); p.Intent != toKeep || p.Behind != "" || len(p.Warnings)+len(p.Drift) > 0 {
			a.printPlan(p)
			a.out.Line("")
		}
	}
	if c.attaches() {
		a.out.In(terminal.Bold).Line("These manifests are being shipped already, by the rollout %s.", *c.Rollout.AttachesTo)
		a.printWarnings(c.Rollout.Warnings)
		return
	}
	if c.Rollout != nil {
		a.printWaves(*c.Rollout)
	}
	a.printTotals(c.Plans)
	if c.Rollout != nil && len(withIntent(c.Plans, toDelete)) > 0 {
		a.out.Line("Groups are deleted once the rollout has succeeded. That has no gate of its own, and cannot be taken back.")
	}
	if text := waitingText(c.Plans); text != "" {
		a.out.In(terminal.Yellow).Line("%s", text)
	}
	if n := countBehind(c.Plans); n > 0 {
		a.out.In(terminal.Yellow).Line("The files are behind migd for %s; see migctl pull.", count(n, "group"))
	}
	if c.isBlind() {
		a.out.In(terminal.Yellow).Line("warning: %s", redact.BlindWarning.Detail)
	}
}

func (a *app) printTotals(plans []groupPlan) {
	kept := len(withIntent(plans, toKeep))
	if kept == len(plans) {
		a.out.In(terminal.Bold).Line("No changes to %s.", count(kept, "group"))
		return
	}
	a.out.In(terminal.Bold).Line("Plan: %s.", intentsText(plans))
	a.out.In(terminal.Bold).Line("It will %s%s.", totalOf(plans), andLosses(lossesOf(plans)))
}

func intentsText(plans []groupPlan) string {
	n := map[intent]int{}
	for _, p := range plans {
		n[p.Intent]++
	}
	return fmt.Sprintf("%d to create, %d to update, %d to delete, %d unchanged", n[toCreate], n[toUpdate], n[toDelete], n[toKeep])
}

func (a *app) printPlan(p groupPlan) {
	switch heading := a.out.In(terminal.Bold); p.Intent {
	case toDelete:
		heading.Line("%s: delete, as no manifest names it", p.key())
	case toKeep:
		heading.Line("%s: unchanged (%s)", p.key(), p.manifest.Place())
	default:
		heading.Line("%s: %s (%s)", p.key(), p.Intent, p.manifest.Place())
	}
	if p.gates != nil {
		a.printGates(p)
		p.DownAtOnce = 0 // That of a PUT says nothing of a rollout's steps.
	} else {
		a.printChanges("  ", p.Changes)
		a.printCalls(p.Plan, p.Intent == toUpdate)
	}
	if p.Intent == toDelete && len(p.Unserved) > 0 {
		a.out.Line("  Unless forced, it is deleted only once another group serves in %s.", strings.Join(p.Unserved, " and "))
		p.Unserved = nil
	}
	a.printOutage(p.Plan)
	a.printLosses(p.Loses)
	if len(p.Drift) > 0 {
		a.out.Line("  Drift that is left as it is:")
		a.printDrift("    ", p.Drift)
	}
	for _, warning := range p.Warnings {
		a.out.In(terminal.Yellow).Line("  warning: %s", reworded(placeText(p.manifest, warning)))
	}
	if p.Behind != "" {
		a.out.In(terminal.Yellow).Line("  behind: %s", p.Behind)
	}
	a.printPlanError(p.Error)
}

func (a *app) printOutage(plan client.Plan) {
	// Where VMs are only removed, the calls have said how many.
	if vms := tallyOf(plan); plan.DownAtOnce > 0 && vms[client.DisruptionRestart]+vms[client.DisruptionReplace] > 0 {
		a.out.In(terminal.Red).Line("  down at once: up to %s", count(plan.DownAtOnce, "VM"))
	}
	for _, service := range plan.Unserved {
		a.out.In(terminal.Red).Line("  unserved: %s may be left with no VM that serves", service)
	}
}

func (a *app) printPlanError(cause *client.Error) {
	if cause != nil {
		a.out.In(terminal.Red).Line("  error: %s", withHint(reworded(cause.Message), cause.Code, cause.Policy))
	}
}

func placeText(m manifest.Manifest, f client.Finding) string {
	if f.Pointer == "" {
		return f.Detail
	}
	return m.Locate(f.Pointer, f.Detail).String()
}

// printCalls can show what each call changes beyond the plan's own changes, which is usually drift that it repairs.
func (a *app) printCalls(plan client.Plan, withChanges bool) {
	for i, action := range plan.Actions {
		a.out.Line("  %d. %s %s: %s", i+1, action.Call, path.Base(action.Resource), action.Reason)
		if withChanges {
			a.printChanges("     ", slices.DeleteFunc(slices.Clone(action.Changes), func(c client.Change) bool {
				return slices.ContainsFunc(plan.Changes, func(shown client.Change) bool { return shown.Field == c.Field })
			}))
		}
		if vms := tallyOfAction(action); vms.disturbs() {
			a.out.In(terminal.Red).Line("     will %s", vms)
		} else if action.VMs > 0 {
			a.out.Line("     will %s", vms)
		}
	}
}
