package office

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"syscall"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/intake"
)

const (
	// MaxInboxes is how many users one message can be delivered to. No single
	// address stands for more.
	MaxInboxes = wire.MaxItems
	// maxEnvelope bounds the addresses in one post, which must fit its box.
	maxEnvelope = target.MaxBox / 2
)

// Find says who gets the mail for an address, in any letter case and with any
// +tag. Size is that of the message, or zero if it is not known.
//
// It gives [wire.Denied] for an address at none of the organisation's domains, and
// [wire.NotFound] for a name that is nobody's. [wire.Full], [wire.DiskFull] and
// [wire.Unavailable] mean that the sender should try later. That includes a shared
// address of which one member has no room at all, since nobody may miss a message
// that was taken.
func (o *Office) Find(ctx context.Context, address string, size int64) (Addressee, error) {
	whole := address
	if strings.EqualFold(address, string(wire.Postmaster)) {
		whole = string(wire.Postmaster.At(o.porter.Home)) // RFC 5321 section 4.1.1.3
	}
	found, err := o.resolve(ctx, whole)
	switch {
	case errors.Is(err, wire.NotFound):
		return o.findList(ctx, address, size, err)
	case err != nil:
		return Addressee{}, err
	case len(found.Users) == 0:
		return Addressee{}, wire.Unavailable.Errorf("the mailbox of %.80q is not in use yet", address)
	case found.Crowded:
		return Addressee{}, o.diskFull()
	case slices.ContainsFunc(found.Users, func(user wire.Resident) bool { return user.Room == 0 && !user.Moved }),
		!slices.ContainsFunc(found.Users, func(user wire.Resident) bool { return user.Room > size || user.Moved }):
		return Addressee{}, wire.Full.Errorf("the mailbox of %.80q has no room for this message", address)
	}
	addressee := Addressee{Address: address, away: map[target.ID]keys.Domain{}}
	for _, user := range found.Users {
		var inbox *target.Access
		var home keys.Domain
		if !user.Moved {
			inbox, err = o.inbox(ctx, user)
		} else if inbox, home, err = o.forwarding(ctx, user.Name); err == nil {
			addressee.away[inbox.ID] = home
		}
		if err != nil {
			return Addressee{}, err
		}
		addressee.Inboxes = append(addressee.Inboxes, inbox)
	}
	return addressee, nil
}

func (o *Office) diskFull() error {
	return wire.DiskFull.Errorf("the disk at %s is nearly full; its operator must make room", o.porter.Home)
}

// Deliver seals a message as it reads it, and returns once it is on disk for all
// of its addressees; after an error it is there for none, but perhaps for some who
// have moved. Each user gets it once, and learns of no address but their own. An error of the reader's is returned as it is.
func (o *Office) Deliver(ctx context.Context, message Incoming) (tism.ID, error) {
	switch id, err := o.deliver(ctx, message); {
	case errors.Is(err, tism.ErrTooLarge):
		return tism.ID{}, wire.TooLarge.Wrap(err)
	case errors.Is(err, syscall.ENOSPC):
		return tism.ID{}, o.diskFull()
	default:
		return id, err
	}
}

func (o *Office) deliver(ctx context.Context, message Incoming) (tism.ID, error) {
	if mail, is := message.forList(); is {
		return o.Lists.Receive(ctx, mail)
	}
	posts, err := message.posts()
	if err != nil {
		return tism.ID{}, err
	}
	parcel, err := o.porter.Seal(ctx, message.Mail, tism.Internet)
	if err != nil {
		return tism.ID{}, err
	}
	defer parcel.Close()
	away := map[target.ID]keys.Domain{}
	for _, to := range message.To {
		maps.Copy(away, to.away)
	}
	// Other servers come first: they are the likelier to fail, and each try repeats the rest.
	var here []intake.Post
	for _, post := range posts {
		post.Parcel, post.Mark = parcel, message.mark
		if home, moved := away[post.To.ID]; !moved || home == o.porter.Home {
			here = append(here, post)
		} else if err := o.forward(ctx, post, home); err != nil {
			return tism.ID{}, err
		}
	}
	if len(here) == 0 {
		return parcel.TISM.ID(), nil
	}
	if _, err := o.porter.Admit(ctx, here, true); errors.Is(err, wire.Closed) || errors.Is(err, wire.NotFound) {
		return tism.ID{}, wire.Unavailable.Errorf("a recipient has just moved, or replaced their keys; try again")
	} else if err != nil {
		return tism.ID{}, err
	}
	return parcel.TISM.ID(), nil
}

// posts returns one for each inbox, without its parcel.
func (m Incoming) posts() ([]intake.Post, error) {
	// No reader would open a box with text that is not UTF-8.
	mend := func(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
	var posts []intake.Post
	envelopes := map[target.ID]*target.Envelope{}
	for _, to := range m.To {
		for _, inbox := range to.Inboxes {
			envelope := envelopes[inbox.ID]
			if envelope == nil {
				envelope = &target.Envelope{From: mend(m.From), Junk: m.Junk}
				envelopes[inbox.ID] = envelope
				posts = append(posts, intake.Post{To: inbox, Box: target.Box{Envelope: envelope}})
			}
			if address := mend(to.Address); !slices.Contains(envelope.To, address) {
				envelope.To = append(envelope.To, address)
			}
			if len(posts) > MaxInboxes || weight(envelope) > maxEnvelope {
				return nil, wire.TooLarge.Errorf("the message has too many recipients here; send it to fewer at a time").WithStatus("5.5.3")
			}
		}
	}
	if len(posts) == 0 {
		return nil, wire.Invalid.Errorf("the message has no recipient")
	}
	return posts, nil
}

// weight returns no less than the bytes that an envelope's addresses take.
func weight(e *target.Envelope) int {
	const framing = 3
	total := len(e.From)
	for _, address := range e.To {
		total += len(address) + framing
	}
	return total
}
