package settings

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/wire"
)

// offerSettings are the mirror space that any member of the tree may take.
type offerSettings struct {
	OfferMirror cli.Size `toml:"offer_mirror"`
	OfferEach   cli.Size `toml:"offer_each"`
}

func (o *offerSettings) addFlags(command *cobra.Command) {
	command.Flags().Var(&o.OfferMirror, "offer-mirror", "offer this much mirror space to the servers of the tree (default: none)")
	command.Flags().Var(&o.OfferEach, "offer-each", "let one server take this much of --offer-mirror (default: a quarter)")
}

func (o *offerSettings) override(flags offerSettings) error {
	if flags.OfferMirror != 0 {
		o.OfferMirror, o.OfferEach = flags.OfferMirror, min(o.OfferEach, flags.OfferMirror)
	}
	if o.OfferEach = cmp.Or(flags.OfferEach, o.OfferEach); flags.OfferEach != 0 && o.OfferMirror == 0 {
		return cli.Usagef("--offer-each needs --offer-mirror, or offer_mirror in the settings")
	}
	if err := o.check("--offer-mirror", "--offer-each"); err != nil {
		return cli.Usagef("%w", err)
	}
	return nil
}

// check takes what its errors are to call the two.
func (o offerSettings) check(total, each string) error {
	switch least := cli.Bytes(wire.MinMirrorRoom); {
	case o.OfferMirror != 0 && o.OfferMirror < wire.MinMirrorRoom:
		return fmt.Errorf("%s must be at least %s", total, least)
	case o.OfferEach != 0 && o.OfferEach < wire.MinMirrorRoom:
		return fmt.Errorf("%s must be at least %s", each, least)
	case o.OfferMirror != 0 && o.OfferEach > o.OfferMirror:
		return fmt.Errorf("%s is more than is offered in all", each)
	}
	return nil
}

func (o offerSettings) offer() wire.MirrorOffer {
	if o.OfferMirror == 0 {
		return wire.MirrorOffer{}
	}
	return wire.MirrorOffer{Total: int64(o.OfferMirror), Each: int64(cmp.Or(o.OfferEach, max(o.OfferMirror/4, wire.MinMirrorRoom)))}
}
