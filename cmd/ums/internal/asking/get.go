package asking

import (
	"context"
	"encoding/hex"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/replication/choice"
	"example.org/ums/ua"
)

// Get returns `ums get`.
func (c Commands) Get() *cobra.Command {
	var options ua.GetOptions
	command := &cobra.Command{
		Use:   "get ANSWER-ID",
		Short: "Fetch the file of an answer",
		Long: `Fetches a file that ums ask found, back along the query's path, and prints where it is saved. Neither
side learns where the other is. The file gets its name once its hash is right, and never overwrites
another. If that is interrupted, the next get goes on where it stopped.

Where several answers to one query have the same content, each piece comes from the source that
--model chooses, and one that fails, falls silent or sends wrong bytes is passed over.`,
		Example: `  ums ask 'name contains "minutes"'
  ums get 3fq2
  ums get 3fq2 --save ~/Downloads --model priority`,
		Args: cli.Args(1, 1),
		RunE: c.WithAgent(func(ctx context.Context, args []string) error {
			file, err := c.Agent.Get(ctx, args[0], options)
			if err != nil {
				return err
			}
			return cli.Print(c.Shell, struct {
				Path   string `json:"path"`
				Size   int64  `json:"size"`
				SHA256 string `json:"sha256"`
			}{file.Path, file.Size, hex.EncodeToString(file.SHA256[:])}, file.Path)
		}),
	}
	flags := command.Flags()
	flags.StringVar(&options.Dir, "save", "", "save the file in this `directory` (default the current one)")
	flags.Var(client.Parsed(&options.Model, func(text string) (m choice.Model, err error) { err = m.UnmarshalText([]byte(text)); return }),
		"model", "choose among equal offers by this `model`: ready-time (the default), priced, priority (the answer named) or random")
	flags.Var(client.Parsed(&options.Preset, func(text string) (p choice.Preset, err error) { err = p.UnmarshalText([]byte(text)); return }),
		"preset", "the `weights` of the priced model: same (the default), quickest, reliable, balancing or disabled")
	return command
}
