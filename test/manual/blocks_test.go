// Package manual checks the README and docs/: that their commands are run, and that their links lead somewhere.
// cmd/migctl runs their console blocks.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/migd/migd/internal/testkit/manualtest"
	"github.com/migd/migd/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// ciScript runs the suite's own commands, which no test of the suite can.
const ciScript = ".ci/run"

var (
	comment = regexp.MustCompile(`(?m)(^|\s+)#.*$`)
	// plainWord is a program, a subcommand or a flag, and not a path.
	plainWord = regexp.MustCompile(`^[a-z-]+$`)
	// program finds a command in a block that does not say that it is a shell's.
	program = regexp.MustCompile(`(?m)^(\$ |(migctl|migd|curl|go|gcloud|psql|scripts/\S+) )`)
)

func TestEveryShellBlockIsRun(t *testing.T) {
	t.Parallel()
	pages := manualtest.Pages(t)
	var run []string
	for _, page := range pages {
		for _, block := range page.Blocks() {
			if block.RunBy != "" {
				run = append(run, commands(block)...)
			}
		}
	}
	for _, page := range pages {
		for _, block := range page.Blocks() {
			switch {
			case block.Language == "console":
				assert.True(t, strings.HasPrefix(block.Text, "$ "), "%s: a console block starts with a prompt:\n%s", page.Path, block.Text)
			case !slices.Contains([]string{"sh", "bash", "shell"}, block.Language):
				if page.Name() != "migctl-reference" {
					assert.NotRegexp(t, program, block.Text, "%s: put commands into a console or sh block", page.Path)
				}
			case block.RunBy == ciScript:
				checkCIRuns(t, page, block)
			case block.RunBy != "":
				checkRunner(t, page, block)
			default:
				// A page may repeat what another has had run.
				assert.Subset(t, run, commands(block), "%s: make it a console block, or mark it as manualtest describes", page.Path)
			}
		}
	}
}

func commands(block manualtest.Block) (all []string) {
	text := comment.ReplaceAllString(strings.ReplaceAll(block.Text, "\\\n", ""), "")
	for line := range strings.Lines(strings.ReplaceAll(text, " && ", "\n")) {
		if words := strings.Fields(line); len(words) > 0 {
			all = append(all, strings.Join(words, " "))
		}
	}
	return all
}

// checkCIRuns lets -short pass, since that only leaves tests out.
func checkCIRuns(t *testing.T, page manualtest.Page, block manualtest.Block) {
	t.Helper()
	script := comment.ReplaceAllString(manualtest.Read(t, ciScript).Text, "")
	for _, command := range commands(block) {
		if command != "bash "+ciScript {
			assert.Contains(t, script, " "+strings.Replace(command, " -short", "", 1)+"\n", page.Path)
		}
	}
}

// checkRunner requires that the test takes its commands from the manual, or that its package has the same programs and flags.
func checkRunner(t *testing.T, page manualtest.Page, block manualtest.Block) {
	t.Helper()
	files, err := filepath.Glob(manualtest.Root + "/*/*/*_test.go")
	require.NoError(t, err)
	packages := map[string]string{}
	test, _, _ := strings.Cut(block.RunBy, "/")
	var home, source string
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		packages[filepath.Dir(file)] += string(text)
		if strings.Contains(string(text), "func "+test+"(") {
			home, source = filepath.Dir(file), string(text)
		}
	}
	require.NotEmpty(t, home, "%s: there is no test %s", page.Path, block.RunBy)
	if strings.Contains(source, page.Path) || strings.Contains(source, "page.ScriptOf(t.Name())") {
		return
	}
	for _, command := range commands(block) {
		for word := range strings.FieldsSeq(command) {
			if word != "cd" && plainWord.MatchString(word) {
				assert.True(t, strings.Contains(packages[home], `"`+word+`"`), "%s: %s does not run %s", page.Path, block.RunBy, command)
			}
		}
	}
}
