// Package peers runs unmodified Terraform and gcloud against the simulator, and compares what Terraform and migd make
// of the same configuration. It also runs those of the manual's commands that must have no network. Its tests have the
// build tag "peers"; run them with scripts/test-peers.
package peers
