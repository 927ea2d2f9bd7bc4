package ua

import (
	"context"
	"fmt"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// noMessage is what an entry without a box is listed as.
var noMessage tism.ID

// opening is an item on its way from the feed into a folder.
type opening struct {
	key  kv.Key
	item target.Item
	// forged is set if the item is not signed for its target, which only a
	// faulty server would pass on. Otherwise post or err says what is in it.
	forged bool
	post   target.Post
	err    error
}

// openAll opens what has been set aside. The state log goes first, since it has
// the keys of the other targets and what other devices decided about their mail.
func (a *Agent) openAll(ctx context.Context) error {
	if !a.SendOnly() {
		known := map[keys.Domain]wire.Issuer{}
		for _, t := range []*target.Access{a.stateLog, a.own} {
			if err := a.openTarget(ctx, held{Access: t, home: a.domain()}, known); err != nil {
				return err
			}
		}
		waiting, err := view(a, func(s *session) ([]held, error) { return s.withUnopened(), nil })
		if err != nil {
			return err
		}
		for _, t := range waiting {
			if err := a.openTarget(ctx, t, known); err != nil {
				return err
			}
		}
	}
	return a.readReports()
}

// withUnopened returns the targets that have items set aside and whose keys are
// here. The items of any other wait for the record that brings its keys.
func (s *session) withUnopened() []held {
	var found []held
	for r := (kv.Range{Limit: 1}); ; {
		first := unopened.Keys(s.Tx, r)
		if len(first) == 0 {
			return found
		}
		id := target.ID(first[0])
		if t, ok := s.held(id); ok && t.Reads() {
			found = append(found, t)
		}
		r.After = kv.Join(id[:], []byte{0xff})
	}
}

// openTarget does its cryptography, and asks its questions, between transactions.
func (a *Agent) openTarget(ctx context.Context, t held, known map[keys.Domain]wire.Issuer) error {
	for ctx.Err() == nil {
		batch, err := view(a, func(s *session) (batch []opening, _ error) {
			for key, item := range unopened.Scan(s.Tx, kv.Range{Prefix: t.ID[:], Limit: wire.MaxItems}) {
				batch = append(batch, opening{key: key, item: item})
			}
			return batch, nil
		})
		if err != nil || len(batch) == 0 {
			return err
		}
		var domains []keys.Domain
		for i := range batch {
			if o := &batch[i]; a.open(t.Access, o) {
				domains = append(domains, o.post.Author.Address.Domain(), o.post.Sender.Address.Domain())
			}
		}
		if err := a.askIssuers(ctx, domains, known); err != nil {
			return err
		}
		if err := a.update(func(s *session) error { return s.takeOpened(t, batch, known) }); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// open reports whether the item holds a post with sound certificates.
func (a *Agent) open(t *target.Access, o *opening) bool {
	if o.item.TISM != nil {
		if o.post, o.err = t.Open(o.item); o.err == nil {
			o.err = a.checkCertificates(o.post.Author, o.post.Sender)
			return o.err == nil
		}
	}
	o.forged = o.item.Verify(t.ID, &t.Descriptor) != nil
	return false
}

// checkCertificates verifies each certificate only the first time that it is met.
func (a *Agent) checkCertificates(certificates ...keys.Certificate) error {
	const remembered = 10000
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, c := range certificates {
		if a.checked[c] {
			continue
		}
		if err := c.Verify(); err != nil {
			return err
		}
		if len(a.checked) == remembered {
			clear(a.checked)
		}
		a.checked[c] = true
	}
	return nil
}

func (s *session) takeOpened(t held, batch []opening, known map[keys.Domain]wire.Issuer) error {
	var welcomes []target.EntryID
	for _, o := range batch {
		if !unopened.Has(s.Tx, o.key) {
			continue // Another process was quicker.
		}
		unopened.Delete(s.Tx, o.key)
		switch {
		case o.forged:
		case o.item.TISM == nil:
			s.enter(o.item, noMessage)
		case o.err != nil:
			s.refuse(o.item, o.err)
		case t.Access == s.agent.stateLog:
			if err := s.mergeRecord(o.item, o.post); err != nil {
				s.refuse(o.item, err)
			}
		case o.post.Type == tism.Welcome && o.item.TISM.Size == 0 && s.takesReplies(t):
			if s.enter(o.item, o.item.Entry.Pointer.TISM) {
				s.takeWelcome(o.item, o.post, known)
				welcomes = append(welcomes, o.item.Entry.ID())
			}
		case s.enter(o.item, o.item.Entry.Pointer.TISM):
			s.receive(t, o.item, o.post, known)
		}
	}
	if len(welcomes) > 0 {
		return s.removeEntries(t.Access, welcomes)
	}
	return nil
}

// refuse lists an item that does not open, or whose signatures fail, in the
// folder for such things. It takes up quota, so the user must be able to see it
// and delete it; and it has its entry's ID, so it cannot spoil a good copy.
func (s *session) refuse(item target.Item, why error) {
	id := tism.ID(item.Entry.ID())
	if s.enter(item, id) {
		head := tism.Head{Summary: tism.Summary{Type: tism.Text, Subject: "(refused)", Preview: fmt.Sprintf("This entry was refused: %.150v.", why)}}
		s.addMessage(id, message{Head: head, Size: item.TISM.Size, Unreadable: true, Initial: []Folder{Refused}})
	}
}
