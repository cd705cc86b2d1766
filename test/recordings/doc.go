// Package recordings checks migd and the simulator against responses that other projects recorded from Compute itself.
// Its tests have the build tag "recordings" and read the folder that MIGD_GCE_RECORDINGS names; docs/simulator.md says
// where the responses come from.
package recordings
