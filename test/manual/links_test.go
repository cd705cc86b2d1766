package manual

import (
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/migd/migd/internal/testkit/manualtest"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// anchors are named as GitHub names them.
func anchors(page manualtest.Page) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(page.Prose(), -1) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	t.Parallel()
	pages := manualtest.Pages(t)
	for _, other := range []string{"CHANGELOG.md", "CONTRIBUTING.md", "examples/README.md", "examples/repository/README.md"} {
		pages = append(pages, manualtest.Read(t, other))
	}
	for _, page := range pages {
		for _, match := range link.FindAllStringSubmatch(page.Prose(), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page.Path
			if file != "" {
				target = path.Join(path.Dir(page.Path), file)
			}
			_, err := os.Stat(path.Join(manualtest.Root, target))
			if assert.NoError(t, err, page.Path) && anchor != "" {
				assert.Contains(t, anchors(manualtest.Read(t, target)), anchor, "%s links to %s", page.Path, match[1])
			}
		}
	}
}

func TestTheIndexLeadsToEveryPage(t *testing.T) {
	t.Parallel()
	index := manualtest.Read(t, "docs/README.md").Text
	for _, page := range manualtest.Pages(t) {
		if page.Name() != "README" {
			assert.True(t, strings.Contains(index, "]("+path.Base(page.Path)), "docs/README.md has no link to %s", page.Path)
		}
	}
}

func TestNoPageHasTheMarksOfAMergeConflict(t *testing.T) {
	t.Parallel()
	for _, page := range manualtest.Pages(t) {
		assert.NotRegexp(t, `(?m)^(<{7}|>{7}) `, page.Text, page.Path)
	}
}
