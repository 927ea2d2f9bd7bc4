package settings

import (
	"bytes"
	"cmp"
	_ "embed"
	"path/filepath"
	"text/template"

	"github.com/spf13/cobra"

	"example.org/ums/internal/durable"
	"example.org/ums/keys"
)

//go:embed umsd.toml.tmpl
var settingsTemplate string

// Founding is what a new server is told.
type Founding struct {
	Domain    string
	Listen    ListenAddress
	Advertise Endpoint
	// LinksOnly turns discovery off.
	LinksOnly bool
}

// AddFlags gives a command the flags.
func (f *Founding) AddFlags(command *cobra.Command) {
	command.Flags().StringVar(&f.Domain, "domain", "", "the `domain` of your users' addresses")
	command.Flags().Var(&f.Listen, "listen", "where to listen for users and other servers (default "+defaultListen+")")
	command.Flags().Var(&f.Advertise, "advertise", "where users and other servers reach this one (default: --listen, or the domain at its port)")
	command.Flags().BoolVar(&f.LinksOnly, "links-only", false, "know other servers by their peer links alone, and never ask DNS for one")
}

// Write puts [Founding.Text] in a data directory.
func (f Founding) Write(dir string, name keys.Domain) error {
	text, err := f.Text(name)
	if err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(dir, File), []byte(text))
}

// Text returns the commented settings of the new server.
func (f Founding) Text(name keys.Domain) (string, error) {
	s := Settings{Domain: Domain{name}, Listen: ListenAddress{cmp.Or(f.Listen.text, defaultListen)}}
	if err := s.Listen.settle(); err != nil {
		return "", err
	}
	var text bytes.Buffer
	err := template.Must(template.New(File).Parse(settingsTemplate)).Execute(&text, struct {
		Domain            keys.Domain
		Listen, Advertise string
		Discover          bool
	}{name, s.Listen.text, cmp.Or(f.Advertise.text, s.Advertised()[0]), !f.LinksOnly})
	return text.String(), err
}
