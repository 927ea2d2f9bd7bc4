package shelf

import (
	"cmp"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

const (
	folders state.Table[Folder] = "folder" // its name, folded
	flags   state.Table[bool]   = "flag"   // message; column: flag
)

// Folder is the name of a folder. Package ua documents those that follow.
type Folder string

// The folders that every account has.
const (
	Inbox    Folder = "inbox"
	Sent     Folder = "sent"
	Requests Folder = "requests"
	Refused  Folder = "refused"
	All      Folder = "*"
)

// TrustIn returns how far a message's author can be believed.
func (tx Tx) TrustIn(m Message) people.Trust {
	switch {
	case m.Unreadable:
		return people.Forged
	case m.WasVerified && tx.Retired(m.Head.Author):
		return people.Verified
	}
	return tx.Trust(m.Head.Author)
}

// Folders returns the standard folders, then the others by name. Each named
// target has one.
func (tx Tx) Folders() []Folder {
	var others []Folder
	for _, folder := range folders.All(tx.State) {
		others = append(others, folder)
	}
	for _, t := range tx.Named() {
		others = append(others, Folder(t.Title.Name))
	}
	order := func(a, b Folder) int { return cmp.Compare(replica.Fold(a), replica.Fold(b)) }
	slices.SortFunc(others, order)
	return append([]Folder{Inbox, Requests, Sent, Refused}, slices.CompactFunc(others, func(a, b Folder) bool { return order(a, b) == 0 })...)
}

// FindFolder returns a folder as it was first spelled.
func (tx Tx) FindFolder(name Folder) (Folder, bool) {
	for _, folder := range append(tx.Folders(), All) {
		if replica.Fold(folder) == replica.Fold(name) {
			return folder, true
		}
	}
	return name, false
}

// MakeFolder is FindFolder that makes the folder if there is none.
func (tx Tx) MakeFolder(name Folder) Folder {
	folder, exists := tx.FindFolder(name)
	if !exists {
		folders.Init(tx.State, state.Row(replica.Fold(folder)), folder)
	}
	return folder
}

// Move puts a message in a folder, whatever posts of it come later. One that the
// user both sent and received stays in Sent too.
func (tx Tx) Move(id tism.ID, folder Folder) {
	m, _ := messages.Get(tx.DB, id[:])
	to := []Folder{folder}
	if len(m.Folders) > 1 && m.Folders[0] == Sent && folder != Sent {
		to = []Folder{Sent, folder}
	}
	moved.Set(tx.State, state.Row(id[:]), to)
	tx.put(m)
}

// LogOrigin records how a message came, before its user takes a copy of their own.
func (tx Tx) LogOrigin(m Message) {
	kept.Set(tx.State, state.Row(m.ID[:]), origin{m.Sender, m.Posted, m.WasVerified})
}

// Delete removes the user's copy of messages. Any that comes again is judged afresh.
func (tx Tx) Delete(ids []tism.ID) {
	for _, id := range ids {
		if was, _ := moved.Get(tx.State, state.Row(id[:])); len(was) > 0 {
			moved.Set(tx.State, state.Row(id[:]), nil)
		}
	}
	tx.Unlist(ids)
}

// AdmitRequests lets someone's verified posts in from Requests.
func (tx Tx) AdmitRequests(from keys.Address) {
	tx.judgeRequests(from, func(p post) Folder {
		if tx.Trust(p.Sender) != people.Verified {
			return Requests
		}
		tx.TakeOffer(from, p.Reply)
		return Inbox
	})
}

// RefuseRequests refuses all of someone's posts in Requests.
func (tx Tx) RefuseRequests(from keys.Address) {
	tx.judgeRequests(from, func(post) Folder { return Refused })
}

func (tx Tx) judgeRequests(from keys.Address, judge func(post) Folder) {
	for _, m := range tx.Shelved(requestsFrom(from), kv.Range{}) {
		for _, p := range m.Posts {
			if p.Sender.Address != from || p.Verdict.Folder != Requests {
				continue
			}
			if p.Verdict.Folder = judge(p); p.Verdict.Folder != Requests {
				verdicts.Set(tx.State, verdictKey(m.ID, p.Entry), p.Verdict)
			}
		}
		tx.put(m)
	}
}

// SetFlag puts a flag on a message, or takes it off.
func (tx Tx) SetFlag(id tism.ID, flag string, on bool) {
	flags.Set(tx.State, state.Key{Row: id[:], Column: flag}, on)
}

// Flags returns every flag that was ever put on a message, and whether it still is.
func (tx Tx) Flags(id tism.ID) map[string]bool {
	all := map[string]bool{}
	for key, on := range flags.Columns(tx.State, id[:]) {
		all[key.Column] = on
	}
	return all
}
