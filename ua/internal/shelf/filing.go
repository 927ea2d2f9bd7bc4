package shelf

import (
	"cmp"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/state"
)

// What a message shows follows from its posts, its flags and these tables alone,
// so devices agree whenever and in whatever order they meet the posts.
const (
	verdicts state.Table[verdict]  = "verdict" // message; column: start of the entry's text
	places   state.Table[FolderID] = "place"   // message; column: slot. Empty for a copy that is deleted
	kept     state.Table[origin]   = "kept"    // message
	// deleted leaves out a message that was expunged from where it came, unflagged.
	deleted state.Table[deletion] = "deleted" // message
)

// verdict is where one post belongs, as the first device to see it judged.
type verdict struct {
	Folder FolderID `cbor:"1,keyasint"`
	// Verified says that the author was then, so they stay so once the user has
	// trusted a new key of theirs.
	Verified bool `cbor:"2,keyasint,omitempty"`
}

// origin is how a message came, for when only the user's own copy is left.
type origin struct {
	Sender   keys.Certificate `cbor:"1,keyasint"`
	Posted   tism.Time        `cbor:"2,keyasint"`
	Verified bool             `cbor:"3,keyasint,omitempty"`
}

// post is one entry that brought a message.
type post struct {
	Entry target.EntryID `cbor:"1,keyasint"`
	// Poster is absent if that is the author.
	Poster *keys.Certificate `cbor:"2,keyasint,omitempty"`
	// Reply is the sender's offer of a mailbox, until they are accepted.
	Reply *people.Offer `cbor:"3,keyasint,omitempty"`
	// Recipients is set on the user's own copy of what they sent, and Kept on
	// their own copy of what would have expired.
	Recipients []string `cbor:"4,keyasint,omitempty"`
	Kept       bool     `cbor:"5,keyasint,omitempty"`
	Verdict    verdict  `cbor:"6,keyasint"`
	// Carriage goes with Recipients.
	Carriage target.Carriage `cbor:"41,keyasint,omitempty"`
	// Filing and DeliveredTo are from a box of the user's or of their gateway.
	Filing      *target.Filing `cbor:"7,keyasint,omitempty"`
	DeliveredTo []string       `cbor:"8,keyasint,omitempty"`
	// Passage is set if an alias led it here.
	Passage target.Passage `cbor:"40,keyasint,omitzero"`
	// Mine is set on the user's own post to a shared target.
	Mine bool `cbor:"20,keyasint,omitempty"`
	// Shared is the folder of a shared target, on any post to it.
	Shared FolderID `cbor:"31,keyasint,omitempty"`
	// Board goes with that.
	Board *present.Board `cbor:"22,keyasint,omitempty"`
}

// maxPosts bounds the posts remembered for one message. The best stay.
const maxPosts = 32

func verdictKey(message tism.ID, entry target.EntryID) state.Key {
	return state.Key{Row: message[:], Column: entry.String()[:16]}
}

// wanted reports whether a folder is one for mail that the user has let in.
func wanted(folder FolderID) bool { return folder != Requests && folder != Refused }

// SeenIn returns the message with the poster who put one copy in a named target.
// A post that the user also has from its author then still shows its moderator.
func (m Message) SeenIn(c Copy) Message {
	if at := slices.IndexFunc(m.Posts, func(p post) bool { return p.slot() == c.Slot }); at > 0 && c.Slot != firstSlot {
		m.Poster = m.Posts[at].Poster
	}
	return m
}

// LetInBy reports whether an entry brought the message, and was not refused.
func (m Message) LetInBy(entry target.EntryID) bool {
	return slices.ContainsFunc(m.Posts, func(p post) bool { return p.Entry == entry && wanted(p.Verdict.Folder) })
}

// rank orders the posts of a message. The first is shown, and answered: the
// user's own, then one that was let in, and among equals the author's.
func (p post) rank() int {
	rank := 2
	switch {
	case len(p.Recipients) > 0:
		return 0
	case p.Kept:
		rank = 4
	case p.Verdict.Folder == Requests:
		rank = 6
	case p.Verdict.Folder == Refused:
		rank = 8
	}
	if p.Poster != nil {
		rank++
	}
	return rank
}

// slot returns that of the copy which the post makes.
func (p post) slot() Slot {
	switch {
	case len(p.Recipients) > 0:
		return sentSlot
	case p.Filing != nil, slices.Contains(standard, p.Verdict.Folder):
		return firstSlot
	}
	return namedSlot + Slot(p.Verdict.Folder)
}

// copiesOf returns what posts, best first, make of their message: a copy in each
// wanted folder that one belongs in, or else in the better of the others.
func copiesOf(posts []post) (copies []Copy) {
	for _, p := range posts {
		c := Copy{Slot: p.slot(), Folder: p.Verdict.Folder}
		if len(copies) > 0 && (p.Kept || !wanted(c.Folder)) || indexOf(copies, c.Slot) >= 0 {
			continue
		}
		if c.Slot == sentSlot || p.Mine {
			c.Flags = []Flag{Seen}
		} else if p.Filing != nil {
			c.Flags = soundFlags(p.Filing.Flags)
		}
		copies = append(copies, c)
	}
	return copies
}

// derive works out all that a message shows.
func (tx Tx) derive(m *Message) {
	m.Posts = slices.Clone(m.Posts)
	for i, p := range m.Posts {
		m.Posts[i].Verdict = tx.verdictOn(m.ID, p)
	}
	slices.SortFunc(m.Posts, func(a, b post) int { return cmp.Or(cmp.Compare(a.rank(), b.rank()), a.Entry.Compare(b.Entry)) })
	m.Posts = m.Posts[:min(len(m.Posts), maxPosts)]
	best := m.Posts[0]
	m.Poster, m.Posted, m.WasVerified, m.Recipients = best.Poster, best.Entry.Time(), best.Verdict.Verified, best.Recipients
	if best.Kept {
		if came, ok := kept.Get(tx.State, state.Row(m.ID[:])); ok {
			m.Poster, m.Posted, m.WasVerified = &came.Sender, came.Posted, came.Verified
		}
	}
	m.Received = len(m.Recipients) == 0 || slices.ContainsFunc(m.Posts[1:], func(p post) bool { return wanted(p.Verdict.Folder) })
	if f := best.Filing; f != nil {
		m.Received = best.Verdict.Folder != Sent && best.Verdict.Folder != Drafts
		if f.Received != 0 && f.Received.Valid() {
			m.Posted = f.Received
		}
	}
	m.Copies = tx.arrange(*m)
}

// arrange returns a message's copies: those of its posts, as the user has moved,
// copied, deleted and flagged them.
func (tx Tx) arrange(m Message) []Copy {
	since := tx.freshSince(m)
	placed := tx.placedSince(m.ID, since)
	copies := copiesOf(m.Posts)
	if len(placed) > 0 && m.Posts[0].Kept {
		copies = nil // It was kept in being placed, and makes no copy of its own.
	}
	for _, field := range placed {
		folder, _ := places.Value(field)
		if at := indexOf(copies, Slot(field.Column)); at >= 0 {
			copies[at].Folder = folder
		} else if folder != "" {
			copies = append(copies, Copy{Slot: Slot(field.Column), Folder: folder})
		}
	}
	if copies = slices.DeleteFunc(copies, func(c Copy) bool { return c.Folder == "" }); len(copies) == 0 {
		// Devices have each deleted a different copy, or the record of a new one
		// has yet to come. Neither is a reason to destroy the message.
		copies = []Copy{{Slot: strandedSlot, Folder: Trash}}
	}
	for i := range copies {
		copies[i].Flags = tx.flagsOf(m.ID, copies[i], since)
	}
	return tx.withLimbo(m.ID, copies, placed)
}

func (tx Tx) placedSince(id tism.ID, since tism.Time) []state.Field {
	return slices.DeleteFunc(places.Fields(tx.State, id[:]), func(f state.Field) bool { return f.Clock < since })
}

// freshSince returns the clock of the deletion that a message has come again
// after, if it has.
func (tx Tx) freshSince(m Message) tism.Time {
	for _, field := range deleted.Fields(tx.State, m.ID[:]) {
		gone, _ := deleted.Value(field)
		if !slices.ContainsFunc(m.Posts, func(p post) bool { return slices.Contains(gone.Posts, p.Entry) }) {
			return field.Clock
		}
	}
	return 0
}

// LogOrigin records how a message came, before its user takes a copy of their own.
func (tx Tx) LogOrigin(m Message) {
	kept.Set(tx.State, state.Row(m.ID[:]), origin{m.Sender(), m.Posted, m.WasVerified})
}

// WasKept reports whether any device has done that.
func (tx Tx) WasKept(id tism.ID) bool {
	_, ok := kept.Get(tx.State, state.Row(id[:]))
	return ok
}
