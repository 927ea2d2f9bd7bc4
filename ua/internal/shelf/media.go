package shelf

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Fit says whether a post carries the media type that its target is for. One that
// does not is filed in Refused.
type Fit int

// The fits. MayFit is for a body that has yet to be looked at.
const (
	Fits Fit = iota
	MayFit
	Misfit
)

const unvetted kv.Table[target.ID] = "unvetted" // message, entry

// Unvetted is a post that came as [MayFit].
type Unvetted struct {
	Message        Message
	TISM           *tism.TISM
	Target         target.ID
	Media          string
	LeftWithPoster bool

	entry target.EntryID
}

// Unvetted returns those that have not been given to [Tx.Vetted].
func (tx Tx) Unvetted() (all []Unvetted) {
	for key, in := range unvetted.Scan(tx.DB, kv.Range{}) {
		id := tism.ID(key)
		m, listed := tx.get(id[:])
		t, _ := tx.Held(in)
		if body, ok := tx.TISM(id); ok && listed {
			all = append(all, Unvetted{m, body, in, t.Title.Carries(), tx.LeftWithPoster(id, body.Strategy), target.EntryID(key[len(id):])})
		}
	}
	return all
}

// Vetted records whether a post fits. That it does not is logged, for all devices.
func (tx Tx) Vetted(u Unvetted, fits bool) {
	id := u.Message.ID
	unvetted.Delete(tx.DB, kv.Join(id[:], u.entry[:]))
	if m, ok := tx.get(id[:]); ok && !fits {
		v := verdict{Folder: Refused}
		if at := slices.IndexFunc(m.Posts, func(p post) bool { return p.Entry == u.entry }); at >= 0 {
			v.Verified = m.Posts[at].Verdict.Verified
		}
		verdicts.Set(tx.State, verdictKey(id, u.entry), v)
		tx.refile(m)
	}
}
