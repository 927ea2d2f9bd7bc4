package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.org/ums/internal/linktext"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/uplink"
)

var errAlert = wire.Invalid.Errorf("an alert takes no answers; its text says where to find the post that you can answer")

// MaxRecipients bounds the recipients of one message.
const MaxRecipients = 1000

func looksLikeAddress(text string) bool { return strings.Contains(text, "@") }

func looksLikeLink(text string) bool {
	_, ok := linktext.KindOf(text)
	return ok
}

// CanBeName reports whether a recipient would be taken for the name of a target.
func CanBeName(text string) bool { return !looksLikeAddress(text) && !looksLikeLink(text) }

func parseAddressee(s device.Tx, text string) (outbox.Recipient, error) {
	if mailbox, ok := boardAddress(text); ok {
		return parseBoard(s, mailbox)
	}
	if strings.EqualFold(text, "postmaster") { // RFC 5321 section 4.5.1
		text += "@" + string(s.Self.Domain())
	}
	mailbox, user, err := address.Parse(text)
	r := outbox.Recipient{Label: mailbox, Mailbox: mailbox, Address: user}
	if r.Anonymous() {
		r.Address = ""
		_, err = r.Note()
		return r, err
	}
	if err == nil && s.Standing(user) == people.Blocked {
		err = wire.Invalid.Errorf("you have blocked %s; `ums contact add %[1]s` lifts that", user)
	}
	if user.Domain() == address.WatchDomain {
		err = errAlert
	}
	// Other servers may tell letter cases apart (RFC 5321 section 2.4).
	if local, _, _ := strings.Cut(strings.TrimSpace(text), "@"); strings.EqualFold(local, string(user.Name())) && user != "" {
		r.Mailbox = local + "@" + string(user.Domain())
	}
	return r, err
}

func (c Composer) parseRecipient(s device.Tx, text string) (outbox.Recipient, error) {
	switch {
	case looksLikeLink(text):
		invite, err := target.ParseInvite(text)
		if err == nil && invite.Post.IsZero() {
			err = target.ErrNotPoster
		}
		known, _ := s.Held(invite.Target)
		return outbox.Recipient{Label: cmp.Or(known.Title.Name, fmt.Sprintf("target %.10s at %s", invite.Target, invite.Home)), Invite: invite}, err
	case looksLikeAddress(text):
		return parseAddressee(s, text)
	}
	t, err := c.FindTarget(s, text)
	if errors.Is(err, wire.NotFound) {
		return outbox.Recipient{}, wire.NotFound.Errorf("%.80q is not an address, an invite, or one of your targets; write an address like alice@example.org, or see `ums targets`", text)
	} else if err != nil {
		return outbox.Recipient{}, err
	}
	invite, err := t.Invite(t.Home, target.Rights{Post: true})
	if err != nil {
		return outbox.Recipient{}, fmt.Errorf("you may read %q, and not post to it", t.Title.Name)
	}
	return outbox.Recipient{Label: t.Title.Name, Invite: invite}, nil
}

func parseRecipients(s device.Tx, texts []string, parse func(device.Tx, string) (outbox.Recipient, error)) (all []outbox.Recipient, _ error) {
	for _, text := range texts {
		r, err := parse(s, text)
		if err != nil {
			return nil, err
		}
		same := func(other outbox.Recipient) bool {
			return strings.EqualFold(other.Mailbox, r.Mailbox) && other.Invite.Target == r.Invite.Target
		}
		if !slices.ContainsFunc(all, same) {
			all = append(all, r)
		}
	}
	return all, nil
}

// Address begins the posting of a job. It fails if any recipient is known to be wrong.
func (c Composer) Address(ctx context.Context, job Job) (device.Posting, error) {
	p, texts := device.Posting{Addressing: outbox.Addressing{ReturnPath: job.returnPath}, Insist: job.insist}, job.to
	if !job.envelope {
		texts = address.Split(texts)
	}
	if len(texts) == 0 || len(texts) > MaxRecipients {
		return p, wire.Invalid.Errorf("a message needs 1 to %d recipients, and this has %d", MaxRecipients, len(texts))
	}
	// Another device may know a name, or have pinned, trusted or blocked someone.
	switch err := c.catchUp(ctx); {
	case errors.Is(err, uplink.ErrOffline) && job.insist == nil:
		p.Offline = err
	case device.CutOff(err):
		return p, err
	default:
		c.Device.Warn(err)
	}
	var err error
	p.To, err = device.View(c.Device, func(s device.Tx) ([]outbox.Recipient, error) {
		if job.envelope {
			return parseRecipients(s, texts, parseAddressee)
		}
		return parseRecipients(s, texts, c.parseRecipient)
	})
	if err != nil || p.Offline != nil {
		return p, err
	}
	p.Found = c.Device.LookUpAll(ctx, p.To)
	p.To = p.Found.ThroughGroups(p.To)
	for _, r := range p.To {
		if err := p.Found[r].Err; outbox.Hopeless(err) {
			return p, err
		}
	}
	return p, ctx.Err()
}

func (c Composer) catchUp(ctx context.Context) error {
	if c.CaughtUp {
		return nil
	}
	return c.Device.CatchUp(ctx)
}

// CheckRecipient fails for an address that is known to be wrong, or with
// [uplink.ErrOffline]. It does not wait long to find out.
func (c Composer) CheckRecipient(ctx context.Context, address string) error {
	const patience = 5 * time.Second
	r, err := device.View(c.Device, func(s device.Tx) (outbox.Recipient, error) { return parseAddressee(s, address) })
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = c.Device.LookUpAll(limited, []outbox.Recipient{r})[r].Err
	if outbox.Hopeless(err) || errors.Is(err, uplink.ErrOffline) && limited.Err() == nil {
		return err
	}
	return ctx.Err()
}
