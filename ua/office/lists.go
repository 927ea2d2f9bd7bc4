package office

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/office/lists"
)

// findList is Find for an address at the organisation that is nobody's. It returns
// absent if that is no list's either.
func (o *Office) findList(ctx context.Context, text string, size int64, absent error) (Addressee, error) {
	a, sound := parseAddress(text)
	name, named := a.name()
	if !sound || !named {
		return Addressee{}, absent
	}
	_, tag, _ := strings.Cut(a.local, "+")
	switch list, user, err := o.Lists.Find(ctx, name.At(a.domain), tag); {
	case errors.Is(err, wire.NotFound):
		return Addressee{}, absent
	case err != nil || user == "":
		return Addressee{Address: text, List: &list}, err
	default:
		owner, err := o.Find(ctx, string(user), size)
		owner.Address = text
		return owner, err
	}
}

// bring delivers mail that has not left the server, once for each mark.
func (o *Office) bring(ctx context.Context, from string, to Addressee, mark keys.Hash, mail io.Reader) error {
	trace := "Return-Path: <" + from + ">\r\nX-UMS-Signer: none (internet mail)\r\nAuthentication-Results: " + string(o.porter.Home) + "; none\r\n"
	_, err := o.Deliver(ctx, Incoming{From: from, To: []Addressee{to}, Vouched: true, Mail: io.MultiReader(strings.NewReader(trace), mail), mark: mark})
	return err
}

func (o *Office) tell(ctx context.Context, user keys.Address, mark keys.Hash, mail io.Reader) error {
	to, err := o.Find(ctx, string(user), 0)
	if err != nil {
		return err
	}
	return o.bring(ctx, "", to, mark, mail)
}

func markOf(item target.Item) keys.Hash {
	return keys.Sum("queued post", codec.Encode(item.Entry.ID()))
}

// sendCopy sends a list's mail to one subscriber, who may be a user here or elsewhere.
func (r relay) sendCopy(ctx context.Context, c wire.Consignment) error {
	mail, err := r.Lists.Compose(ctx, c)
	if err != nil {
		return unreadable(err)
	}
	open := func() io.Reader {
		reader, err := mail.Open()
		if err != nil {
			return failed{unreadable(err)}
		}
		return body{reader}
	}
	address := c.Mailing.To.Address
	to, err := r.Find(ctx, address, 0)
	own := errors.Is(err, wire.NotFound)
	switch {
	case err == nil:
		return r.bring(ctx, mail.ReturnPath, to, markOf(c.Items[0]), open())
	case own && !c.Migrating:
		return wire.AsError(err).WithStatus("5.1.1")
	case !own && (!errors.Is(err, wire.Denied) || to.List != nil):
		return err
	}
	if a, _ := parseAddress(address); !own {
		if name, named := a.name(); named {
			if taken, err := r.Lists.SendSealed(ctx, c, name.At(a.domain), open); taken {
				return err
			}
		}
	}
	message := Outgoing{From: mail.ReturnPath, To: []string{address}, Domain: c.Domain, Own: own, Author: c.Mailing.List.Domain(), Open: open}
	return r.offer(ctx, message)[0]
}

// toList hands a user's mail to a list of their own organisation. It reports false
// if the recipient is no address of one.
func (r relay) toList(ctx context.Context, c wire.Consignment, item target.Item, post target.Post) (bool, error) {
	domains, err := r.Domains(ctx)
	if err != nil || !slices.Contains(domains, c.Domain) {
		return err != nil, err
	}
	to, err := r.findList(ctx, post.Envelope.To[0], 0, errNoList)
	if err != nil {
		return !errors.Is(err, errNoList), err
	}
	text := text{post.Opened, c.Chunks}
	header, _, err := text.read()
	if err == nil {
		_, err = r.authorise(ctx, c, post.Envelope.From, header)
	}
	if err == nil {
		err = r.bring(ctx, post.Envelope.From, to, markOf(item), text.open())
	}
	return true, err
}

var errNoList = errors.New("no such list")

// forList returns the mail as a list takes it, if it is for one.
func (m Incoming) forList() (lists.Mail, bool) {
	if len(m.To) != 1 || m.To[0].List == nil {
		return lists.Mail{}, false
	}
	return lists.Mail{To: *m.To[0].List, ReturnPath: m.From, Sound: m.Vouched && !m.Junk, Text: m.Mail}, true
}
