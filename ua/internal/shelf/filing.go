package shelf

import (
	"cmp"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/state"
)

// What a message shows follows from its posts and these tables alone, so devices
// agree whenever and in whatever order they meet the posts.
const (
	verdicts state.Table[verdict]  = "verdict" // message; column: start of the entry's text
	moved    state.Table[[]Folder] = "moved"   // message
	kept     state.Table[origin]   = "kept"    // message
)

// verdict is where one post belongs, as the first device to see it judged.
type verdict struct {
	Folder Folder `cbor:"1,keyasint"`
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
	Entry  target.EntryID   `cbor:"1,keyasint"`
	Sender keys.Certificate `cbor:"2,keyasint"`
	// Reply is the sender's offer of a mailbox, until they are accepted.
	Reply *people.Offer `cbor:"3,keyasint,omitempty"`
	// Recipients is set on the user's own copy of what they sent, and Kept on
	// their own copy of what would have expired.
	Recipients []string `cbor:"4,keyasint,omitempty"`
	Kept       bool     `cbor:"5,keyasint,omitempty"`
	Verdict    verdict  `cbor:"6,keyasint"`
}

// maxPosts bounds the posts remembered for one message. The best stay.
const maxPosts = 32

func verdictKey(message tism.ID, entry target.EntryID) state.Key {
	return state.Key{Row: message[:], Column: entry.String()[:16]}
}

// wanted reports whether a folder is one for mail that the user has let in.
func wanted(folder Folder) bool { return folder != Requests && folder != Refused }

// rank orders the posts of a message. The first is shown, and answered: the
// user's own, then one that was let in, and among equals the author's.
func (p post) rank(author keys.Certificate) int {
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
	if p.Sender != author {
		rank++
	}
	return rank
}

// foldersOf returns where posts, best first, put their message: in each wanted
// folder that one belongs in, or else in the better of Requests and Refused.
func foldersOf(posts []post) (folders []Folder) {
	for _, p := range posts {
		folder := p.Verdict.Folder
		if len(folders) == 0 || !p.Kept && wanted(folder) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// derive works out all that a message shows.
func (tx Tx) derive(m *Message) {
	for i, p := range m.Posts {
		if logged, ok := verdicts.Get(tx.State, verdictKey(m.ID, p.Entry)); ok {
			m.Posts[i].Verdict = logged
		}
	}
	slices.SortFunc(m.Posts, func(a, b post) int {
		return cmp.Or(cmp.Compare(a.rank(m.Head.Author), b.rank(m.Head.Author)), a.Entry.Compare(b.Entry))
	})
	m.Posts = m.Posts[:min(len(m.Posts), maxPosts)]
	best := m.Posts[0]
	came := origin{best.Sender, best.Entry.Time(), best.Verdict.Verified}
	if logged, ok := kept.Get(tx.State, state.Row(m.ID[:])); ok && best.Kept {
		came = logged
	}
	m.Sender, m.Posted, m.WasVerified, m.Recipients = came.Sender, came.Posted, came.Verified, best.Recipients
	m.Received = len(m.Recipients) == 0 || slices.ContainsFunc(m.Posts[1:], func(p post) bool { return wanted(p.Verdict.Folder) })
	if m.Folders, _ = moved.Get(tx.State, state.Row(m.ID[:])); len(m.Folders) == 0 {
		m.Folders = foldersOf(m.Posts)
	}
}
