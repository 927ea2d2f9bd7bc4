package settings

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
)

// Overrides are the flags of `umsd serve`.
type Overrides struct {
	Founding Founding
	// JSON is for the log.
	JSON bool

	ports   PortFlags
	parents Domains
	offer   offerSettings
}

// AddFlags gives a command the flags.
func (o *Overrides) AddFlags(command *cobra.Command) {
	o.Founding.AddFlags(command)
	o.ports.AddFlags(command)
	o.offer.addFlags(command)
	command.Flags().Var(&o.parents, "parent", "the server to join in the router's tree; further ones are fallbacks")
}

// Read returns the settings in a data directory, under the flags.
func (o Overrides) Read(dir string) (Settings, error) {
	s, err := Read(dir)
	if err != nil {
		return s, err
	}
	if err := o.Founding.override(&s); err != nil {
		return s, err
	}
	if err := o.parents.checkParents(s.Domain, "--parent"); err != nil {
		return s, cli.Usagef("%w", err)
	} else if len(o.parents) > 0 {
		s.Router.Parents = o.parents
	}
	o.ports.Override(&s)
	s.LogFormat.json = s.LogFormat.json || o.JSON
	err = s.Directory.override(o.offer)
	return s, err
}

func (f Founding) override(s *Settings) error {
	var asked Domain
	if f.Domain != "" && (asked.UnmarshalText([]byte(f.Domain)) != nil || asked != s.Domain) {
		return fmt.Errorf("this is the server of %s, and --domain says %q", s.Domain.name, f.Domain)
	}
	if f.Advertise.text != "" {
		s.Advertise = []Endpoint{f.Advertise}
	}
	if f.LinksOnly {
		s.Discovery.Enabled = false
	}
	s.Listen = cmp.Or(f.Listen, s.Listen)
	return nil
}
