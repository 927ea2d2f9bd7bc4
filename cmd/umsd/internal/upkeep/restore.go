package upkeep

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/backup"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
)

// result describes a backup.
type result struct {
	Domain keys.Domain `json:"domain"`
	Taken  time.Time   `json:"taken"`
	Size   int64       `json:"size,omitempty"`
}

// Restore returns `umsd restore`.
func (s Commands) Restore() *cobra.Command {
	var verify bool
	var phraseFile string
	command := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty data directory from a backup",
		Long: `Fills the data directory, which must be empty, from a backup, whole or not at all. It then checks the
store, and says what you must see to. The organisation's recovery phrase comes on standard input;
if the backup does, as "-", give the phrase with --phrase-file.

Once the server runs again, devices and mirrors give back what they have from after the backup.`,
		Example: `  umsd restore /mnt/backups/ums-2027-01-31
  umsd restore /mnt/backups/ums-2027-01-31 --verify < phrase.txt
  ssh vault cat ums-2027-01-31 | umsd restore - --phrase-file phrase.txt`,
		Args: cli.Args(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if args[0] == "-" && phraseFile == "" {
				return cli.Usagef("standard input cannot bring both the backup and the phrase; add --phrase-file")
			}
			if !verify {
				if err := backup.CheckEmpty(s.Dir()); err != nil {
					return err
				}
			}
			return s.withBackup(command.Context(), args[0], phraseFile, func(r *backup.Reader) error {
				if verify {
					return s.verify(r)
				}
				return s.restore(command.Context(), r)
			})
		},
	}
	command.Flags().BoolVar(&verify, "verify", false, "only read the backup through, to see that it is whole; this needs no data directory")
	command.Flags().StringVar(&phraseFile, "phrase-file", "", "take the recovery phrase from this `file`")
	return command
}

func (s Commands) withBackup(ctx context.Context, name, phraseFile string, use func(*backup.Reader) error) error {
	var from io.Reader
	if name == "-" {
		from = s.Stdin()
	} else {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		from = file
	}
	phrase, err := s.phrase(phraseFile)
	if err != nil {
		return err
	}
	r, err := backup.NewReader(ctx, from, phrase)
	if err != nil {
		return err
	}
	return use(r)
}

func (s Commands) phrase(name string) (keys.Phrase, error) {
	if name == "" {
		return s.ReadPhrase()
	}
	file, err := os.Open(name)
	if err != nil {
		return keys.Phrase{}, err
	}
	defer file.Close()
	words, err := io.ReadAll(cli.Text(io.LimitReader(file, 64<<10)))
	if err != nil {
		return keys.Phrase{}, err
	}
	return keys.ParsePhrase(string(words))
}

func (s Commands) verify(r *backup.Reader) error {
	if err := r.Verify(); err != nil {
		return err
	}
	return cli.Print(s.Shell, result{Domain: r.Domain, Taken: r.Taken}, fmt.Sprintf("whole: the backup of %s as of %s", r.Domain, cli.Time(r.Taken)))
}

func (s Commands) restore(ctx context.Context, r *backup.Reader) error {
	var rewound store.Rewound
	var found wire.Findings
	err := r.Restore(s.Dir(), func(staged string) (err error) {
		rewound, found, err = ta.Rewind(ctx, staged, r.Manifest)
		return cmp.Or(err, settings.Detach(staged))
	})
	if err != nil {
		return cli.Advise(err, "Nothing was restored.")
	}
	todo := slices.Concat(s.strayFiles(), advice(r.Manifest, rewound))
	err = cli.Print(s.Shell, struct {
		result
		Clean    bool     `json:"clean"`
		Messages int      `json:"messages"`
		Bodies   int      `json:"bodies"`
		Damage   []string `json:"damage,omitempty"`
		Todo     []string `json:"todo"`
	}{result{Domain: r.Domain, Taken: r.Taken}, found.Faults == 0, found.TISMs, found.Bodies, found.Damage, todo},
		append([]string{fmt.Sprintf("restored %s as of %s: targets %d, entries %d, messages %d, large bodies %d",
			r.Domain, cli.Time(r.Taken), found.Targets, found.Entries, found.TISMs, found.Bodies)}, found.Damage...)...)
	if !s.JSON {
		s.Notef("Start it with `umsd serve`, and never the old server as well. The backup cannot know what came after it:")
		for _, item := range todo {
			s.Notef("- %s", item)
		}
	}
	if err == nil && found.Faults > 0 {
		err = fmt.Errorf("the store had %s when it was backed up; it is restored with them, so see `umsd check`, or try an earlier backup", cli.Count(found.Faults, "fault"))
	}
	return err
}

// strayFiles says where those files are that the settings look for elsewhere, and do not find.
func (s Commands) strayFiles() (todo []string) {
	settings, err := s.Settings()
	if err != nil {
		return []string{fmt.Sprintf("Mend the settings: %v.", err)}
	}
	for _, named := range settings.Named(s.Dir()) {
		if _, err := os.Stat(named); err != nil {
			place := backup.Place(s.Dir(), named)
			item := fmt.Sprintf("The settings name %s, which is not there.", named)
			if _, err := os.Stat(filepath.Join(s.Dir(), place)); err == nil {
				item += fmt.Sprintf(" Copy %s to it, or name that.", filepath.Join(s.Dir(), place))
			}
			todo = append(todo, item)
		}
	}
	return todo
}

func advice(from backup.Manifest, r store.Rewound) []string {
	todo := []string{
		"Have everyone run `ums sync` soon. That gives back their mail, and cuts off again the devices and webhooks that they have revoked.",
		"Before it serves, do again what you did with umsd since: users added, disabled or removed, peers, blocks, addresses and quotas.",
		"Internet mail that no device had synced is lost, and people who left a mailing list since are on it again.",
	}
	if len(r.Unjoined) > 0 {
		todo = append(todo, "Unused join links are void. Run `umsd user add` again for: "+names(r.Unjoined)+".")
	}
	if r.Operator {
		todo = append(todo, "The operator's view is off, since its password may have been replaced. Run `umsd operator password`.")
	}
	if r.Hosted > 0 {
		todo = append(todo,
			"App passwords are those of the backup. Remove or replace again any that was leaked, with `umsd user password`.",
			"Hosted accounts have lost the internet mail, sent mail and flags of that time. Their mail clients will fetch every folder afresh, so first have them save what they need.")
	}
	if len(from.Waiting) > 0 {
		todo = append(todo, "Mail that could not be sent yet is tried again at the next login of: "+names(from.Waiting)+".")
	}
	if r.Internet > 0 {
		todo = append(todo, fmt.Sprintf("The queue has internet mail for %s, who may get it a second time; `umsd queue` lists it.", cli.Count(r.Internet, "recipient")))
	}
	return todo
}

func names(all []keys.Name) string {
	var spelled []string
	for _, name := range slices.Sorted(slices.Values(all)) {
		spelled = append(spelled, string(name))
	}
	return strings.Join(spelled, ", ")
}
