package targets

import (
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"slices"

	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/qr"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
)

// grant is what an invite can give.
type grant struct {
	Rights target.Rights
	Text   string
}

// grants returns those that the user can give now, the usual one first.
func (s subject) grants() (all []grant) {
	if s.Gone() || s.Rotating || s.Removed {
		return nil
	}
	own := s.Rights.Within(target.Rights{Read: true, Post: s.Open()})
	for _, g := range []grant{{target.Rights{Post: true, Read: true}, "Read and post"}, {target.Rights{Read: true}, "Only read"}, {target.Rights{Post: true}, "Only post"}} {
		if g.Rights == s.Usual.Within(own) {
			all = slices.Insert(all, 0, g)
		} else if g.Rights.Within(own) == g.Rights {
			all = append(all, g)
		}
	}
	return all
}

func chosenRights(v *user.Visit, s subject) (target.Rights, error) {
	for _, g := range s.grants() {
		if g.Rights.String() == v.Field("rights") {
			return g.Rights, nil
		}
	}
	return target.Rights{}, page.Refusef(http.StatusForbidden, "you cannot give those rights in %q now; reload the page to see which you can", s.Name)
}

func mailInvite(v *user.Visit, s subject) error {
	rights, err := chosenRights(v, s)
	if err != nil {
		return err
	}
	people, err := invitees(v)
	if err != nil {
		return err
	}
	sent, err := v.Desk.SendInvite(v.Context(), s.Ref, rights, people...)
	if err := cmp.Or(err, sent.Err()); err != nil {
		return err
	}
	return v.Done(s.Page(), "Invited "+some(people)+".")
}

// invitees returns the addresses in the form, if all of them will get an invite sealed.
func invitees(v *user.Visit) (people []string, _ error) {
	typed, err := v.Desk.Typed(v.Field("to"))
	switch {
	case err != nil:
		return nil, err
	case len(typed) == 0:
		return nil, errors.New("give the address of someone to invite")
	case len(typed) > ua.MaxRecipients:
		return nil, wire.TooLarge.Errorf("invite up to %d people at a time", ua.MaxRecipients)
	}
	for _, text := range typed {
		address, err := keys.ParseAddress(text)
		if err != nil {
			return nil, err
		}
		if can, err := v.Desk.CanInvite(v.Context(), address); err != nil {
			return nil, fmt.Errorf("nobody was invited, as %s cannot be looked up: %w", address, err)
		} else if !can {
			return nil, fmt.Errorf("nobody was invited, as %s has no ums account or is blocked; an invite holds keys, so it is not sent as ordinary mail", address)
		}
		people = append(people, string(address))
	}
	slices.Sort(people)
	return slices.Compact(people), nil
}

type linkPage struct {
	subject
	Gives target.Rights
	Link  string
	// Code is empty if the link is too long for one.
	Code template.HTML
}

var linkView = page.NewView[linkPage](templates, "link.html", "parts.html")

func showLink(v *user.Visit, s subject) error {
	rights, err := chosenRights(v, s)
	if err != nil {
		return err
	}
	invite, err := v.Desk.Invite(v.Context(), s.Ref, rights)
	if err != nil {
		return err
	}
	code, _ := qr.Draw(invite.Link(), "The invite, as a QR code")
	return linkView.Show(v.Visit, s.head("Invite"), linkPage{s, rights, invite.Link(), code})
}
