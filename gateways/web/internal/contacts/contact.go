package contacts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// sighting is what someone's server says of them now.
type sighting struct {
	// Shown is the fingerprint of their key. Without one, they are Absent from ums, or
	// their server is Silent, or the user's is Offline.
	Shown                   string
	Absent, Silent, Offline bool
}

func sight(v *user.Visit, address keys.Address) sighting {
	ctx, stop := context.WithTimeout(v.Context(), 3*time.Second)
	defer stop()
	switch root, err := v.Desk.ShownKey(ctx, address); {
	case err == nil:
		return sighting{Shown: root.Fingerprint()}
	case absent(err):
		return sighting{Absent: true}
	case errors.Is(err, ua.ErrOffline), !v.Desk.Online():
		return sighting{Offline: true}
	}
	return sighting{Silent: true}
}

func absent(err error) bool { return errors.Is(err, wire.NotFound) || errors.Is(err, wire.NoAgent) }

type contactPage struct {
	person
	sighting
	// Pinned and Own are fingerprints. The first is empty if no key is.
	Pinned, Own string
	Self        bool
	// Otherwise says that another key has signed a request under their address.
	Otherwise bool
}

// Changed reports whether mail to them is stopped until the user trusts the key shown.
func (p contactPage) Changed() bool {
	return p.Shown != "" && (p.Disputed || p.Pinned != "" && p.Pinned != p.Shown)
}

// Outsider reports whether they have, as far as is known, never used ums.
func (p contactPage) Outsider() bool { return p.Absent && p.Pinned == "" && !p.Disputed }

var contactView = page.NewView[contactPage](templates, "contact.html")

// show pins nothing, so that following a link decides nothing about a key.
func show(v *user.Visit, c ua.Contact) error {
	p := contactPage{person: person{c}, Own: v.Desk.Root().Fingerprint(), Self: c.Address == v.Desk.Address()}
	if c.Root != (keys.Public{}) {
		p.Pinned = c.Root.Fingerprint()
	}
	if !v.Refreshing() && !p.Self { // Nothing here is live.
		otherwise, err := signedOtherwise(v)
		if err != nil {
			return err
		}
		p.sighting, p.Otherwise = sight(v, c.Address), slices.Contains(otherwise, c.Address)
	}
	return contactView.Show(v.Visit, page.Head{Title: string(c.Address), Within: p.Chat()}, p)
}

func accept(v *user.Visit, c ua.Contact) error {
	if c.Address == v.Desk.Address() {
		return errors.New("that is your own address")
	}
	err := v.Desk.AddContact(v.Context(), c.Address)
	if _, changed := errors.AsType[*ua.KeyChangedError](err); changed {
		return v.Done(link.Contact(c.Address), "Their key has changed, so settle that first.")
	} else if absent(err) {
		return wire.NotFound.Errorf("%s has no ums account; check the spelling, or just write to them, which needs no contact", c.Address)
	} else if err != nil {
		return err
	}
	return v.Done(v.Back(link.Contact(c.Address)), fmt.Sprintf("Mail from %s now goes to your inbox.", c.Address))
}

func block(v *user.Visit, c ua.Contact) error {
	// A block goes by who has signed, so it would seem to work and stop nothing.
	if c.Root == (keys.Public{}) && !c.Disputed && sight(v, c.Address).Absent {
		return wire.NotFound.Errorf("%s has no ums account, and ordinary mail cannot be blocked; move it to Junk instead", c.Address)
	}
	if err := v.Desk.Block(c.Address); err != nil {
		return err
	}
	return v.Done(v.Back(link.Contact(c.Address)), fmt.Sprintf("Blocked %s.", c.Address))
}

func compare(v *user.Visit, c ua.Contact) error {
	if err := v.Desk.Compare(v.Context(), c.Address, v.Field("fingerprint")); err != nil {
		return err
	}
	return v.Done(link.Contact(c.Address), "The fingerprints are the same.")
}

func trust(v *user.Visit, c ua.Contact) error {
	if err := v.Desk.TrustOnly(v.Context(), c.Address, v.Field("fingerprint")); err != nil {
		return err
	}
	return v.Done(link.Contact(c.Address), "You now trust their new key.")
}

func unseal(v *user.Visit, c ua.Contact) error {
	if err := v.Desk.Unseal(c.Address); err != nil {
		return err
	}
	return v.Done(link.Contact(c.Address), "Mail to them may now go unsealed.")
}
