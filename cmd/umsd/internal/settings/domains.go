package settings

import (
	"fmt"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/router/tree"
	"example.org/ums/ua/steward"
)

// Domains is a setting, or a flag that may be repeated or hold a list.
type Domains []Domain

// Set implements [pflag.Value].
func (f *Domains) Set(text string) error {
	for name := range strings.SplitSeq(text, ",") {
		var one Domain
		if err := one.UnmarshalText([]byte(name)); err != nil {
			return err
		}
		*f = append(*f, one)
	}
	return nil
}

func (f *Domains) String() string { return strings.Join(steward.Texts(f.Names()), ", ") }

// Type implements [pflag.Value].
func (*Domains) Type() string { return "DOMAIN" }

// Names returns each once, in the order given.
func (f Domains) Names() (all []keys.Domain) {
	for _, one := range f {
		if !slices.Contains(all, one.name) {
			all = append(all, one.name)
		}
	}
	return all
}

// checkParents takes the server's own domain, and what to call the list in an error.
func (f Domains) checkParents(own Domain, where string) error {
	switch {
	case slices.Contains(f, own):
		return fmt.Errorf("%s names %s, which is this server, and that would close a loop; a root needs no parent", where, own.name)
	case len(f.Names()) > tree.MaxParents:
		return fmt.Errorf("%s may name %d servers at most", where, tree.MaxParents)
	}
	return nil
}

// Domain is a setting that names one.
type Domain struct{ name keys.Domain }

// Name is empty unless it is set.
func (d Domain) Name() keys.Domain { return d.name }

// UnmarshalText reads the setting.
func (d *Domain) UnmarshalText(text []byte) (err error) {
	d.name, err = keys.ParseDomain(string(text))
	return err
}
