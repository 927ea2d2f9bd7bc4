package targets

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
)

type foundResult struct {
	// Address is what ums accept takes.
	Address  string      `json:"address"`
	Name     string      `json:"name"`
	Domain   keys.Domain `json:"domain"`
	Kind     target.Kind `json:"kind"`
	Topic    string      `json:"topic,omitempty"`
	Verified bool        `json:"verified"`
	// Key is own, link, dns, tree or unchecked.
	Key string `json:"key_source"`
}

// FindTargets returns `ums find`.
func (c Commands) FindTargets() *cobra.Command {
	return &cobra.Command{
		Use:   "find WORDS...",
		Short: "Find public targets by their names and topics",
		Long: `Finds the public targets at every server of your server's tree whose name or topic has all the
words. Two letters of a word's beginning will do, and letter case is ignored. Give the first column
to "ums accept" to join one.

A domain is verified if your server has its key from a peer link or from DNS. Otherwise the name is
only that server's own word. To search your messages, use "ums search".`,
		Example: "  ums find garden birds\n  ums find bird group\n  ums find bird @b.example",
		Args:    cli.Args(1, -1),
		RunE:    c.WithAgent(c.findTargets),
	}
}

func (c Commands) findTargets(ctx context.Context, words []string) error {
	sightings, err := c.Agent.FindTargets(ctx, words...)
	if err != nil {
		return err
	}
	var results []foundResult
	for _, s := range sightings.Found {
		results = append(results, foundResult{s.Name + "@" + string(s.Domain), s.Name, s.Domain, s.Kind, s.Topic, s.Key.Verified(), s.Key.String()})
	}
	err = cli.Table(c.Shell, results, "ADDRESS KIND DOMAIN TOPIC", func(r foundResult) []string {
		trust := "unverified"
		if r.Verified {
			trust = "verified"
		}
		return []string{asArgument(r.Address), string(r.Kind), trust, r.Topic}
	})
	switch {
	case sightings.Trouble != nil:
		return errors.Join(err, fmt.Errorf("other servers' targets may be missing, since the directory did not answer: %w", sightings.Trouble))
	case sightings.More > 0:
		c.Notef("There are %d more; add a word to see them.", sightings.More)
	case len(results) == 0 && !c.JSON:
		c.Notef("No public target has those words; try fewer, or only their beginnings, of two letters or more.")
	}
	return err
}

// asArgument quotes a stranger's text, so that pasted into a shell it is one argument and no
// more. A space, which a name ignores, keeps it from being read as a flag.
func asArgument(text string) string {
	special := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.N, unicode.M) && !strings.ContainsRune("@._-/+", r)
	}
	if strings.HasPrefix(text, "-") {
		text = " " + text
	}
	if !strings.ContainsFunc(text, special) {
		return text
	}
	// Some shells give a backslash a meaning even between single quotes.
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`).Replace(text) + "'"
}

// awaitListing lets the next command, at any server, find a public target as it now is.
func (c Commands) awaitListing(ctx context.Context, t ua.Target) {
	if c.Offline || !t.Owner || t.Terms == nil || t.Terms.Audience != target.Anyone {
		return
	}
	switch err := c.Agent.AwaitListing(ctx, t.Name); {
	case wire.Final(err):
		c.Warn(fmt.Errorf("`ums find` will miss %q: %w", t.Name, err))
	case err != nil:
		c.Warn(fmt.Errorf("`ums find` does not show this change yet: %w; your server goes on trying", err))
	}
}
