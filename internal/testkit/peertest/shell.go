package peertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// Setenv takes NAME=value pairs, for the commands that are made from now on.
func (s *Home) Setenv(variables ...string) { s.env = slices.Concat(s.env, variables) }

// Unsetenv takes names.
func (s *Home) Unsetenv(names ...string) {
	s.env = slices.DeleteFunc(slices.Clone(s.env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(names, name)
	})
}

// Shell is a script that will run in the home, and stop at its first failure. It finds the programs in the home's bin, then
// the tools, and then the test's own programs.
func (s *Home) Shell(script string) *exec.Cmd {
	path := filepath.Join(s.Dir, "bin") + ":" + filepath.Join(s.tools, "bin") + ":" + os.Getenv("PATH")
	command := exec.CommandContext(s.t.Context(), "bash", "-euo", "pipefail", "-c", script)
	command.Dir, command.Env = s.Dir, slices.Concat(s.env, []string{"PATH=" + path})
	return command
}

// Paste needs a script to succeed, and returns all that it printed.
func (s *Home) Paste(script string) string {
	s.t.Helper()
	require.NotEmpty(s.t, script)
	output, err := s.Shell(script).CombinedOutput()
	require.NoError(s.t, err, "%s\n%s", script, output)
	return string(output)
}
