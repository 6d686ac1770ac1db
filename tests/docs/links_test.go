// Package docs checks that the manual's links lead somewhere, and runs its recipes.
package docs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	link        = regexp.MustCompile(`\[([^\]]*)\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
	function    = regexp.MustCompile(`^(Test|Benchmark|check)[A-Z]\w+$`)
)

// follow also requires a link that is named after a test or a checker to lead to it.
func follow(page, text, path, anchor string) error {
	target := page
	if path != "" {
		target = filepath.Join(filepath.Dir(page), path)
	}
	if info, err := os.Stat(target); err != nil || info.IsDir() {
		return err
	}
	content, err := os.ReadFile(target)
	if err != nil {
		return err
	}
	if function.MatchString(text) && !strings.Contains(string(content), "func "+text+"(") {
		return fmt.Errorf("%s has no %s", target, text)
	}
	if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(content), -1), func(title []string) bool {
		return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor
	}) {
		return fmt.Errorf("%s has no heading #%s", target, anchor)
	}
	return nil
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	for _, page := range append(pages, "../../README.md") {
		content, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, found := range link.FindAllStringSubmatch(string(content), -1) {
			assert.NoError(t, follow(page, found[1], found[2], found[3]), "in %s", page)
		}
	}
}

func TestABrokenLinkIsCaught(t *testing.T) {
	const page = "../../docs/api.md"
	assert.ErrorIs(t, follow(page, "", "nowhere.md", ""), os.ErrNotExist)
	assert.ErrorContains(t, follow(page, "", "", "nowhere"), "no heading")
	assert.ErrorContains(t, follow(page, "TestNothing", "../tests/docs/links_test.go", ""), "has no TestNothing")
}
