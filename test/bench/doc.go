// Package bench measures migd, and Terraform beside it, against the simulator. Its benchmarks have the build tag
// "bench"; run them with scripts/bench. They check that the work was done, and assert nothing about speed.
package bench
