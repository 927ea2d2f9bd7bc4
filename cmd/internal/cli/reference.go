package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// Reference returns a program's help as one page of Markdown.
func Reference(build func(*Shell) *cobra.Command) string {
	root := new(Shell).Root(build)
	var page strings.Builder
	block := func(text string) {
		if text != "" {
			fmt.Fprintf(&page, "```\n%s\n```\n\n", strings.TrimRight(text, "\n"))
		}
	}
	fmt.Fprintf(&page, "<!-- Made from the program's help by `go test ./cmd/%s -update`. -->\n# %[1]s\n\n%s\n\n", root.Name(), root.Long)
	block(root.PersistentFlags().FlagUsages())
	walk(root, func(command *cobra.Command) {
		if !documented(command) {
			return
		}
		fmt.Fprintf(&page, "## %s %s\n\n%s\n\n", command.Parent().CommandPath(), command.Use, cmp.Or(command.Long, command.Short+"."))
		block(command.LocalNonPersistentFlags().FlagUsages())
		block(command.Example)
	})
	return strings.TrimSuffix(page.String(), "\n")
}

// documented reports whether a command has a section of its own, as a mere group has not.
func documented(command *cobra.Command) bool {
	return command.HasParent() && command.Example != "" && (!command.HasSubCommands() || command.Long != "")
}
