// Package clitest has the check that both programs make of their own help.
package clitest

import (
	"flag"
	"os"
	"testing"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
)

var update = flag.Bool("update", false, "rewrite the reference page from the program's help")

// CheckReference requires a page to equal [cli.Reference], and every command to
// have the summary and example that put it there. With -update it writes the page.
func CheckReference(t *testing.T, build func(*cli.Shell) *cobra.Command, path string) {
	t.Helper()
	checkHelp(t, build(new(cli.Shell)))
	want := cli.Reference(build)
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if string(page) != want {
		t.Errorf("%s differs from the program's help; run this test with -update", path)
	}
}

func checkHelp(t *testing.T, command *cobra.Command) {
	t.Helper()
	if command.Short == "" || command.Example == "" {
		t.Errorf("`%s` lacks a summary or an example", command.CommandPath())
	}
	for _, child := range command.Commands() {
		checkHelp(t, child)
	}
}
