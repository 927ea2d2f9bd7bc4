package shelf

import (
	"crypto/rand"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/state"
)

// The usual verdict on a post to a shared target is that it belongs there, and that
// its author is verified. Every device comes to it, so none logs it: that would make a
// write for each reader of each post. Only when a signer is blocked, or their key is
// replaced, would a device judge the same posts otherwise. Those that have judged them
// already then uphold their verdicts, in the log.
const (
	upholdings state.Table[[]postStub] = "upheld" // random
	// upheld has all that those name, whether or not the post is here yet.
	upheld kv.Table[kv.Mark] = "upheld" // post

	// unlogged has the posts with the usual verdict, under each of their signers.
	unlogged kv.Table[kv.Mark]          = "unlogged" // signer, post
	signers  kv.Table[keys.Certificate] = "signers"  // blinded address, blinded certificate
)

// postStub is the start of a message's ID and the end of its entry's.
type postStub [32]byte

const messagePart = 24

func stubOf(id tism.ID, entry target.EntryID) (s postStub) {
	copy(s[copy(s[:], id[:messagePart]):], entry[len(entry)-len(s)+messagePart:])
	return s
}

func usualIn(folder FolderID) verdict { return verdict{Folder: folder, Verified: true} }

// inGoodStanding reports whether a signer's posts get the usual verdict now.
func (tx Tx) inGoodStanding(c keys.Certificate) bool {
	return tx.Trust(c) == people.Verified && !tx.Shuns(c)
}

func (tx Tx) signerKey(c keys.Certificate) kv.Key {
	return kv.Join(tx.Blind(string(c.Address))[:8], tx.Blind(string(codec.Encode(c)))[:8])
}

// judgeAsUsual returns the usual verdict, if that is the one for a post.
func (tx Tx) judgeAsUsual(a Arrival) (verdict, bool) {
	if !a.In.Shared() {
		return verdict{}, false
	}
	stub, v := stubOf(a.Item.Entry.Pointer.TISM, a.Item.Entry.ID()), usualIn(IDOf(a.In.Title.Name))
	if upheld.Has(tx.DB, stub[:]) {
		return v, true
	}
	signed := slices.Compact([]keys.Certificate{a.Author, a.Sender})
	if a.Fit == Misfit || slices.ContainsFunc(signed, func(c keys.Certificate) bool { return !tx.inGoodStanding(c) }) {
		return verdict{}, false
	}
	for _, c := range signed {
		key := tx.signerKey(c)
		if !signers.Has(tx.DB, key) {
			signers.Put(tx.DB, key, c)
		}
		unlogged.Put(tx.DB, kv.Join(key, stub[:]), kv.Mark{})
	}
	for _, c := range signed {
		tx.Meet(c)
	}
	return v, true
}

// forgetUsual follows the going of a post.
func (tx Tx) forgetUsual(m Message, p post) {
	if p.Shared == "" {
		return
	}
	stub := stubOf(m.ID, p.Entry)
	for _, c := range slices.Compact([]keys.Certificate{m.Head.Author, orAuthor(p.Poster, m.Head.Author)}) {
		unlogged.Delete(tx.DB, kv.Join(tx.signerKey(c), stub[:]))
	}
}

// Reconsider upholds the usual verdicts that someone's posts would no longer get, and
// keeps all that was said with them in one conversation.
func (tx Tx) Reconsider(address keys.Address) {
	for i, each := range tx.Addresses(address) {
		if tx.reconsider(each); i > 0 {
			tx.gatherConversation(each)
		}
	}
}

func (tx Tx) reconsider(address keys.Address) {
	var stubs []postStub
	for _, signer := range signers.Keys(tx.DB, kv.Range{Prefix: tx.Blind(string(address))[:8]}) {
		if c, _ := signers.Get(tx.DB, signer); tx.inGoodStanding(c) {
			continue
		}
		for _, key := range unlogged.Keys(tx.DB, kv.Range{Prefix: signer}) {
			unlogged.Delete(tx.DB, key)
			if stub := key[len(signer):]; !upheld.Has(tx.DB, stub) {
				stubs = append(stubs, postStub(stub))
			}
		}
		signers.Delete(tx.DB, signer)
	}
	tx.uphold(stubs)
	for some := range slices.Chunk(stubs, maxPage) {
		upholdings.Set(tx.State, state.Row(rand.Text()[:16]), some)
	}
}

// uphold follows an upholding, by this device or another.
func (tx Tx) uphold(stubs []postStub) {
	for _, stub := range stubs {
		upheld.Put(tx.DB, stub[:], kv.Mark{})
		for _, m := range slices.Collect(tx.scan(stub[:messagePart])) {
			tx.refile(m)
		}
	}
}

// verdictOn returns the verdict that counts. One that is upheld was the first, so
// it gives way only to what a device has found out or been told since.
func (tx Tx) verdictOn(id tism.ID, p post) verdict {
	field, _ := verdicts.Field(tx.State, verdictKey(id, p.Entry))
	logged, ok := verdicts.Value(field)
	if !ok {
		return p.Verdict
	}
	if stub := stubOf(id, p.Entry); field.Initial && p.Shared != "" && upheld.Has(tx.DB, stub[:]) {
		return usualIn(p.Shared)
	}
	return logged
}

// Retitled moves the posts of a shared target to the folder of the name that another
// device has given it.
func (tx Tx) Retitled(id target.ID) {
	*tx.catalogue = nil
	t, held := tx.Held(id)
	if !held || !t.Shared() {
		return
	}
	for _, message := range tx.MessagesIn(id) {
		was, _ := tx.get(message[:])
		if m, changed := tx.placeShared(was); changed {
			tx.put(was, m)
		}
	}
}

// placeShared returns a message with each post to a shared target under the name that
// the target has now, and reports whether any was not.
func (tx Tx) placeShared(m Message) (_ Message, changed bool) {
	m.Posts = slices.Clone(m.Posts)
	for _, l := range tx.Listings(m.ID) {
		t, _ := tx.Held(l.Target)
		at, folder := slices.IndexFunc(m.Posts, func(p post) bool { return p.Entry == l.Entry }), IDOf(t.Title.Name)
		if at < 0 || !t.Shared() || m.Posts[at].Shared == folder {
			continue
		}
		p := &m.Posts[at]
		p.Shared, p.Board, changed = folder, boardOf(Arrival{In: t}), true
		if wanted(p.Verdict.Folder) && p.Verdict.Folder != folder {
			p.Verdict.Folder = folder
			if _, logged := verdicts.Get(tx.State, verdictKey(m.ID, p.Entry)); logged {
				verdicts.Set(tx.State, verdictKey(m.ID, p.Entry), p.Verdict)
			}
		}
	}
	return m, changed
}
