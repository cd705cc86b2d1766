package manual

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/cli"
	"github.com/migd/migd/internal/testkit/manualtest"
	"github.com/migd/migd/internal/testkit/proctest"
)

var (
	codeSpan = regexp.MustCompile("`([^`\n]+)`")
	word     = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	longFlag = regexp.MustCompile(`^--([a-z-]+)`)
)

// mentions gives the arguments of each command of a program that is in a sentence, or in a YAML block.
func mentions(page manualtest.Page, program string) (all [][]string) {
	var lines []string
	for _, span := range codeSpan.FindAllStringSubmatch(page.Prose(), -1) {
		lines = append(lines, span[1])
	}
	for _, block := range page.Blocks() {
		if block.Language == "yaml" {
			lines = append(lines, commands(block)...)
		}
	}
	call := regexp.MustCompile(`^(?:- run: )?(?:` + program + `) (.*)`)
	for _, line := range lines {
		if match := call.FindStringSubmatch(line); match != nil {
			all = append(all, word.FindAllString(match[1], -1))
		}
	}
	return all
}

func TestMigctlHasTheCommandsAndFlagsThatAreOnlyMentioned(t *testing.T) {
	t.Parallel()
	var checked int
	for _, page := range manualtest.Pages(t) {
		for _, args := range mentions(page, `migctl|go run \./cmd/migctl`) {
			if args[0] == "COMMAND" {
				continue
			}
			cmd, rest, err := cli.Tree().Find(args)
			require.NoError(t, err, "%s: migctl %v", page.Path, args)
			cmd.InitDefaultHelpFlag()
			// A sentence may name a last flag without its value.
			assert.NoError(t, cmd.ParseFlags(append(rest, "1")), "%s: migctl %v", page.Path, args)
			assert.False(t, cmd.HasSubCommands() && cmd.Flags().NArg() > 1, "%s: migctl %v is no command", page.Path, args)
			checked++
		}
	}
	assert.NotZero(t, checked)
}

func TestMigdHasTheFlagsThatAreMentionedAndTheManualHasAllOfItsFlags(t *testing.T) {
	t.Parallel()
	migd, err := proctest.Build("server")
	require.NoError(t, err)
	help, err := exec.CommandContext(t.Context(), migd, "--help").CombinedOutput()
	require.NoError(t, err)
	known := []string{"help", "version"}
	table := manualtest.Read(t, "docs/running.md").Text
	for _, flag := range regexp.MustCompile(`(?m)^  -(\S+)`).FindAllStringSubmatch(string(help), -1) {
		known = append(known, flag[1])
		assert.True(t, strings.Contains(table, "`--"+flag[1]+"`"), "docs/running.md lacks --%s", flag[1])
	}
	require.Contains(t, known, "demo")
	for _, page := range manualtest.Pages(t) {
		for _, args := range mentions(page, `migd|go run \./cmd/server`) {
			for _, arg := range args {
				if flag := longFlag.FindStringSubmatch(arg); flag != nil {
					assert.Contains(t, known, flag[1], page.Path)
				}
			}
		}
	}
}
