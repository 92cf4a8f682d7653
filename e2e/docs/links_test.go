package docs

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)|src="([^"]+)"`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	repository := os.DirFS(root)
	topics, err := fs.Glob(repository, "docs/*.md")
	require.NoError(t, err)
	for _, page := range append(topics, "README.md", "CHANGELOG.md") {
		for _, target := range targets(t, page) {
			file, anchor, _ := strings.Cut(target, "#")
			file = path.Join(path.Dir(page), cmp.Or(file, path.Base(page)))
			if _, err := fs.Stat(repository, file); assert.NoError(t, err, "%s links to %s", page, target) && anchor != "" {
				assert.Contains(t, anchors(t, file), anchor, "%s links to %s", page, target)
			}
		}
	}
	for _, page := range topics {
		assert.Contains(t, targets(t, "README.md"), page, "the README must list every page")
	}
}

func prose(t *testing.T, page string) string { return fence.ReplaceAllString(read(t, page), "") }

// targets lists a page's relative links.
func targets(t *testing.T, page string) (found []string) {
	for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
		if target := cmp.Or(match[1], match[2]); !strings.Contains(target, "://") {
			found = append(found, target)
		}
	}
	return found
}

// anchors names a page's headings as GitHub does.
func anchors(t *testing.T, page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}
