//go:build bench

package bench

import (
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
)

// usage is what a piece of work cost. migd's CPU includes its Postgres; its memory does not.
type usage struct {
	wall, cpu time.Duration
	peakMiB   int
	calls     int
}

func (u usage) print(work string) {
	fmt.Printf("%-58s %8.2f s wall %8.2f s CPU %6d MiB %7d calls\n", work, u.wall.Seconds(), u.cpu.Seconds(), u.peakMiB, u.calls)
}

func (u usage) printAgainst(other usage, work string) {
	other.print(work)
	note("migd is %.1f× as fast, on 1/%.0f of the CPU", other.wall.Seconds()/u.wall.Seconds(), other.cpu.Seconds()/u.cpu.Seconds())
}

func note(format string, args ...any) { fmt.Printf("    "+format+"\n", args...) }

func (r *rig) calls() (total int) {
	for _, count := range r.sim.Calls() {
		total += count
	}
	return total
}

// measure runs work that the replicas do. The peak is that of their whole lives, summed.
func (r *rig) measure(work func()) usage {
	pids := []int{r.postgresPID}
	for _, replica := range r.replicas {
		pids = append(pids, replica.PID())
	}
	cpu, calls, began := r.cpuOf(pids), r.calls(), time.Now()
	work()
	u := usage{wall: time.Since(began), cpu: r.cpuOf(pids) - cpu, calls: r.calls() - calls}
	for _, pid := range pids[1:] {
		process, err := procfs.NewProc(pid)
		require.NoError(r.b, err)
		status, err := process.NewStatus()
		require.NoError(r.b, err)
		u.peakMiB += int(status.VmHWM >> 20)
	}
	return u
}

// family gives processes and their children.
func (r *rig) family(pids ...int) (stats []procfs.ProcStat) {
	all, err := procfs.AllProcs()
	require.NoError(r.b, err)
	for _, process := range all {
		// One that has ended since the listing is counted by its parent.
		if stat, err := process.Stat(); err == nil && (slices.Contains(pids, stat.PID) || slices.Contains(pids, stat.PPID)) {
			stats = append(stats, stat)
		}
	}
	return stats
}

func (r *rig) cpuOf(pids []int) (total time.Duration) {
	const tick = 10 * time.Millisecond
	for _, stat := range r.family(pids...) {
		total += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
	}
	return total
}

func percentile(samples []time.Duration, p int) time.Duration {
	slices.Sort(samples)
	return samples[(len(samples)*p+99)/100-1].Round(100 * time.Microsecond)
}
