package target

import (
	"io"
	"strings"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	ft "example.org/ums/internal/formattest"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

const now tism.Time = 1_800_000_000_000_000

type user struct {
	keys.Speaker
	account keys.Account
}

func newUser(seed byte, address keys.Address) user {
	account, identity := keys.Phrase{seed}.Root().Account(1)
	return user{keys.NewSpeaker(keys.Certify(keys.Secret{seed}.Signer(), address, identity), account.Voice()), account}
}

var (
	alice   = newUser(1, "alice@a.example")
	bob     = newUser(2, "bob@b.example")
	mallory = newUser(3, "mallory@m.example")

	// room and mailbox are in their owners' hands; the others are in room.
	room    = New(keys.Secret{1}, Lifetime{Retractable: true})
	mailbox = New(keys.Secret{2}, Lifetime{})
	poster  = check.Sure(Unlock(room.Descriptor, Secrets{Post: room.Post}))
	reader  = check.Sure(Unlock(room.Descriptor, Secrets{Read: room.Read}))
	member  = check.Sure(Unlock(room.Descriptor, Secrets{Post: room.Post, Read: room.Read}))
)

// write seals a text, ready to be posted at the time now.
func (u user) write(text string) Posting {
	key := tism.Key(u.Derive("test", []byte(text)))
	draft := tism.Draft{Summary: tism.Summary{Type: tism.Text, Subject: "Lunch"}, Created: now - 10, Body: strings.NewReader(text)}
	return Posting{TISM: check.Sure(tism.Seal(draft, u.Speaker, key, io.Discard)), Box: Box{Key: key}, Home: u.Certificate.Address.Domain(), Time: now}
}

func (u user) post(to *Access, text string) Item {
	return check.Sure(to.Append(u.write(text), u.Speaker))
}

func (u user) join(a *Access) JoinNotice {
	return a.Join(u.Speaker, u.account.Opener().Recipient(), 1, false)
}

// resign signs a changed entry, as anyone with the post key can.
func (a *Access) resign(item Item) Item {
	if len(item.Entry.Box) > 0 {
		item.Entry.Pointer.BoxHash = hashBox(item.Entry.Box)
	}
	item.Entry.Signature = a.poster().Sign("entry", codec.Encode(item.Entry.Header))
	return item
}

func (a *Access) verify(item Item) error { return item.Verify(a.ID, &a.Descriptor) }

// charter enacts a group's first terms, with a change.
func (a *Access) charter(change func(*Terms)) (*Charter, error) {
	preset, _ := Group.Preset()
	terms := preset.Terms("a.example")
	change(&terms)
	charter, err := a.Enact(terms)
	return &charter, err
}

func unchanged(*Terms) {}

// received returns what decoding makes of a value that was sent.
func received[T any](value T) error { return check.Err(ft.Decoded[T](codec.Encode(value))) }
