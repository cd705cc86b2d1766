// Package manualtest reads the manual's pages and their shell blocks.
//
// A console block is run by its page's guide; see clitest. Any other shell block has this mark on the line before it:
//
//	<!-- run by: TestName -->
//
// It names the test or the subtest that runs the block's commands, or .ci/run for the suite's own.
package manualtest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Root is the repository, from a test's folder two levels below it.
const Root = "../.."

// Page is a Markdown file, with its path from Root.
type Page struct{ Path, Text string }

// Block is a fenced block. RunBy holds its mark.
type Block struct{ Language, Text, RunBy string }

var fenced = regexp.MustCompile("(?ms)^(?:<!-- run by: (\\S+) -->\n)? *```(\\w*)\n(.*?)^ *```$")

// Pages gives the README and all of docs/.
func Pages(t testing.TB) []Page {
	t.Helper()
	files, err := filepath.Glob(Root + "/docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	pages := []Page{Read(t, "README.md")}
	for _, file := range files {
		pages = append(pages, Read(t, "docs/"+filepath.Base(file)))
	}
	return pages
}

// Read gives one file.
func Read(t testing.TB, path string) Page {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(Root, path))
	require.NoError(t, err)
	return Page{Path: path, Text: string(text)}
}

// Name is the file's name without its extension.
func (p Page) Name() string { return strings.TrimSuffix(filepath.Base(p.Path), ".md") }

// Prose is the page without its blocks.
func (p Page) Prose() string { return fenced.ReplaceAllString(p.Text, "") }

// Blocks gives them in order.
func (p Page) Blocks() (blocks []Block) {
	for _, match := range fenced.FindAllStringSubmatch(p.Text, -1) {
		blocks = append(blocks, Block{RunBy: match[1], Language: match[2], Text: match[3]})
	}
	return blocks
}

// IsGuide says whether the page has a console block.
func (p Page) IsGuide() bool {
	return slices.ContainsFunc(p.Blocks(), func(b Block) bool { return b.Language == "console" })
}

// ScriptOf joins the blocks that are marked as run by a test.
func (p Page) ScriptOf(test string) string {
	var script strings.Builder
	for _, block := range p.Blocks() {
		if block.RunBy == test {
			script.WriteString(block.Text)
		}
	}
	return script.String()
}
