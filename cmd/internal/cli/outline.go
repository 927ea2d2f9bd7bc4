package cli

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// OutlineCommand is the hidden command that prints, as a JSON array, the [Outline] of a
// program and then of each of its commands. The release makes man pages of it.
const OutlineCommand = "__outline"

// Outline is the help of one command.
type Outline struct {
	// Usage is the whole command line, like "umsd user add NAME".
	Usage, Short, Long, Example string
	Flags                       []Flag
}

// Flag is the help of a flag. Value names what it takes, if anything.
type Flag struct{ Name, Letter, Value, Usage string }

func outlineCommand() *cobra.Command {
	return &cobra.Command{
		Use: OutlineCommand, Hidden: true, Args: Args(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			var all []Outline
			walk(command.Root(), func(c *cobra.Command) {
				if !c.HasParent() || documented(c) {
					all = append(all, outline(c))
				}
			})
			return json.NewEncoder(command.OutOrStdout()).Encode(all)
		},
	}
}

func outline(command *cobra.Command) Outline {
	o := Outline{Usage: command.Use, Short: command.Short, Long: cmp.Or(command.Long, command.Short+"."), Example: command.Example}
	if command.HasParent() {
		o.Usage = command.Parent().CommandPath() + " " + command.Use
	}
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		switch flag.DefValue {
		case "", "false", "0", "0s", "0 B", "[]":
		default:
			usage += fmt.Sprintf(" (default %s)", flag.DefValue)
		}
		if !flag.Hidden {
			o.Flags = append(o.Flags, Flag{flag.Name, flag.Shorthand, value, usage})
		}
	})
	return o
}
