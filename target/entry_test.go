package target

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

func TestAPostOpensWhicheverWayItsBoxIsSealed(t *testing.T) {
	for way, access := range map[byte]*Access{byHPKE: poster, byReadSecret: member} {
		posting, reply := alice.write("at noon?"), check.Sure(mailbox.Route("a.example"))
		posting.Box.Reply = &reply
		item := check.Sure(access.Append(posting, alice.Speaker))
		post := check.Sure(reader.Open(item))
		check.Equal(t, "sealed by", item.Entry.Box[0], way)
		check.Equal(t, "sender", post.Sender, alice.Certificate)
		check.Equal(t, "reply", post.Reply.Invite, reply.Invite)
		check.Equal(t, "body", string(check.Sure(io.ReadAll(post.Body(nil)))), "at noon?")
		for _, private := range []string{"at noon?", "Lunch", "alice", string(posting.Box.Key[:])} {
			check.Equal(t, private+" is in the clear", bytes.Contains(codec.Encode(item), []byte(private)), false)
		}
	}
}

func TestForwardingAddsAnEntryAndKeepsTheAuthor(t *testing.T) {
	posting := alice.write("at noon?")
	check.Is(t, "passed off as the author's post", check.Err(mailbox.Open(check.Sure(mailbox.Append(posting, bob.Speaker)))), keys.ErrSignature)
	posting.Box.Poster = &bob.Certificate
	check.Is(t, "passed off as another's", check.Err(mailbox.Open(check.Sure(mailbox.Append(posting, mallory.Speaker)))), keys.ErrSignature)

	item := check.Sure(mailbox.Append(posting, bob.Speaker))
	post := check.Sure(mailbox.Open(item))
	check.Equal(t, "author", post.Author, alice.Certificate)
	check.Equal(t, "sender", post.Sender, bob.Certificate)
	check.Equal(t, "one message in both targets", item.Entry.Pointer.TISM, alice.post(room, "at noon?").Entry.Pointer.TISM)
}

func TestABoxCannotBeMoved(t *testing.T) {
	other := alice.write("another").TISM
	for name, move := range map[string]func(*Item){
		"target":       func(i *Item) { i.Entry.Target = mailbox.ID },
		"time":         func(i *Item) { i.Entry.Time++ },
		"message":      func(i *Item) { i.TISM, i.Entry.Pointer.TISM, i.Entry.Pointer.Size = other, other.ID(), other.Size },
		"home":         func(i *Item) { i.Entry.Pointer.Home = "m.example" },
		"removal hash": func(i *Item) { i.Entry.Pointer.RemovalHash[0]++ },
	} {
		for _, from := range []*Access{poster, member} {
			item := alice.post(from, "at noon?")
			plain := check.Sure(room.openBox(item.Entry.Box, place(item.Entry.Header)))
			move(&item)
			to := map[ID]*Access{room.ID: room, mailbox.ID: mailbox}[item.Entry.Target]
			check.Equal(t, name+": verifies unsigned", to.verify(item) == nil, false)
			check.Is(t, name+", by a poster", check.Err(to.Open(to.resign(item))), keys.ErrOpen)
			if name != "message" { // The key in the box would not open another.
				item.Entry.Box = check.Sure(to.sealBox(plain, place(item.Entry.Header)))
				check.Is(t, name+", by a reader who seals it again", check.Err(to.Open(to.resign(item))), keys.ErrSignature)
			}
		}
	}
}

func TestPostAndReadSecretsAreIndependent(t *testing.T) {
	item := alice.post(poster, "at noon?")
	check.Is(t, "a poster opens", check.Err(poster.Open(item)), ErrNotReader)
	check.Is(t, "a poster grants", check.Err(poster.Grant(keys.Public{}, now)), ErrNotReader)
	check.Is(t, "a reader posts", check.Err(reader.Append(alice.write("x"), alice.Speaker)), ErrNotPoster)
	check.Is(t, "a reader retracts", check.Err(reader.Retract(item.Entry.Header, alice.Speaker)), ErrNotPoster)
	check.Is(t, "a member removes", check.Err(member.Remove(nil, now)), ErrNotOwner)
	check.Is(t, "a member enacts", check.Err(member.charter(unchanged)), ErrNotOwner)

	// With the checks above taken out, the keys themselves still refuse.
	swapped := newAccess(Secrets{Post: room.Read, Read: room.Post})
	swapped.ID, swapped.Descriptor = room.ID, room.Descriptor
	check.Is(t, "the post secret opens", check.Err(swapped.Open(item)), keys.ErrOpen)
	check.Is(t, "the post secret opens a member's box", check.Err(swapped.Open(alice.post(member, "x"))), keys.ErrOpen)
	check.Is(t, "the read secret signs", room.verify(alice.post(swapped, "x")), keys.ErrSignature)
	for _, wrong := range []Secrets{{Post: room.Read}, {Read: room.Post}, {Owner: room.Post}} {
		check.Is(t, "Unlock", check.Err(Unlock(room.Descriptor, wrong)), ErrMismatch)
	}
}

func TestLimitsOfAnEntry(t *testing.T) {
	box := func(size int) func(*Entry) { return func(e *Entry) { e.Box = make([]byte, size) } }
	size := func(size int64) func(*Entry) { return func(e *Entry) { e.Pointer.Size = size } }
	at := func(time tism.Time) func(*Entry) { return func(e *Entry) { e.Time = time } }
	for name, c := range map[string]struct{ within, beyond func(*Entry) }{
		"box":      {box(MaxBox), box(MaxBox + 1)},
		"largest":  {size(tism.MaxSize), size(tism.MaxSize + 1)},
		"smallest": {size(0), size(-1)},
		"earliest": {at(now - 10), at(now - 11)},
		"latest":   {at(tism.MaxTime), at(tism.MaxTime + 1)},
	} {
		within, beyond := alice.post(room, "x"), alice.post(room, "x")
		c.within(&within.Entry)
		c.beyond(&beyond.Entry)
		check.Is(t, name+" within", received(room.resign(within)), nil)
		check.Is(t, name+" beyond", received(room.resign(beyond)), codec.ErrMalformed)
	}
	posting := alice.write("x")
	posting.Box.Recipients = []string{strings.Repeat("a", MaxBox)}
	check.Equal(t, "too large a box is made", check.Err(room.Append(posting, alice.Speaker)) == nil, false)
}

func TestAdmission(t *testing.T) {
	const hour, ahead = 3600e6, 600e6
	lasting := New(keys.Secret{3}, Lifetime{Retention: 3600, Expires: now + 2*hour, Retractable: true})
	post := alice.post(lasting, "12345")
	removal := check.Sure(lasting.Remove([]EntryID{post.Entry.ID()}, now))[0]
	retraction := check.Sure(lasting.Retract(post.Entry.Header, alice.Speaker))
	fleeting := alice.post(lasting, "x")
	fleeting.TISM.Expires = now + 5
	for name, c := range map[string]struct {
		item  Item
		at    tism.Time
		phase Phase
		limit int64
		want  error
	}{
		"ten minutes ahead":           {item: post, at: now - ahead},
		"further ahead":               {item: post, at: now - ahead - 1, want: ErrEarly},
		"as old as the retention":     {item: post, at: now + hour},
		"older":                       {item: post, at: now + hour + 1, want: ErrTooOld},
		"a removal outlives it":       {item: removal, at: now + hour + 1},
		"a retraction outlives it":    {item: retraction, at: now + hour + 1},
		"before the message expires":  {item: fleeting, at: now + 4},
		"as the message expires":      {item: fleeting, at: now + 5, want: ErrTooOld},
		"as the target expires":       {item: post, at: now + 2*hour, want: ErrExpired},
		"at the size limit":           {item: post, at: now, limit: 5},
		"over it":                     {item: post, at: now, limit: 4, want: ErrTooLarge},
		"a refusal beats a deferral":  {item: post, at: now - hour, limit: 4, want: ErrTooLarge},
		"closed":                      {item: post, at: now, phase: Closed, want: ErrClosed},
		"a removal after close":       {item: removal, at: now, phase: Closed},
		"a retraction after close":    {item: retraction, at: now, phase: Closed},
		"a removal after destruction": {item: removal, at: now, phase: Destroyed, want: ErrClosed},
	} {
		charter := check.Sure(lasting.charter(func(terms *Terms) { terms.Phase, terms.MaxSize = c.phase, c.limit }))
		check.Is(t, name, Admit(charter, c.item, c.at), c.want)
	}
	check.Is(t, "without a retention", Admit(check.Sure(room.charter(unchanged)), alice.post(room, "x"), tism.MaxTime), nil)
}
