package replica

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/state"
)

const charters kv.Table[target.Charter] = "charters" // target

// MailboxTerms returns the terms with which a mailbox begins.
func MailboxTerms(home keys.Domain) target.Terms {
	preset, _ := target.Mailbox.Preset()
	return preset.Terms(home)
}

// Charter returns the latest charter of a target that this device has seen.
func (tx *Tx) Charter(id target.ID) (target.Charter, bool) { return charters.Get(tx.DB, id[:]) }

// KeepCharter stores a verified charter, unless a later one is here.
func (tx *Tx) KeepCharter(charter target.Charter) {
	id := charter.ID()
	if old, ok := tx.Charter(id); !ok || charter.Policy.Supersedes(&old.Policy) {
		charters.Put(tx.DB, id[:], charter)
		tx.Advance(func(p *Progress) { p.Charters++ })
		tx.noteStray(old, charter)
	}
}

// OwnCharter is Charter for one of the user's own targets. One that the feed has
// not shown yet has the terms that it began with.
func (tx *Tx) OwnCharter(access *target.Access) target.Charter {
	here := tx.Self.Domain()
	charter := tx.ownCharterAt(access, here)
	if made := charter.Policy.Home; !charters.Has(tx.DB, access.ID[:]) && tx.Self.homeOf(made) != made {
		moved, err := access.Enact(charter.Policy.Rehomed(made, here))
		tx.Fail(err)
		return moved
	}
	return charter
}

func (tx *Tx) ownCharterAt(access *target.Access, home keys.Domain) target.Charter {
	if charter, ok := tx.Charter(access.ID); ok {
		return charter
	}
	if p, _ := places.Get(tx.State, state.Row(access.ID[:])); p.First != nil {
		return target.Charter{Descriptor: access.Descriptor, Policy: *p.First}
	}
	charter, err := access.Enact(MailboxTerms(home))
	tx.Fail(err)
	return charter
}

// EnactRequest returns what gives the agent a charter of one of the user's targets.
func (tx *Tx) EnactRequest(charter target.Charter) wire.EnactRequest {
	request, err := wire.EnactRequest{Charter: charter}, target.ErrNotOwner
	if t, ok := tx.Held(charter.ID()); ok {
		request.Claim, err = t.Claim(tx.Self.Address())
	}
	tx.Fail(err)
	if charter.Policy.Final != (keys.Hash{}) {
		request.Final = tx.finalList(charter)
	}
	return request
}

// finalList returns the posts behind a charter's final hash, if they are the ones
// here and fit a request.
func (tx *Tx) finalList(charter target.Charter) (posts []target.EntryID) {
	for _, header := range tx.Posts(charter.ID()) {
		posts = append(posts, header.ID())
	}
	if len(posts) > wire.MaxFinal || target.FinalHash(posts) != charter.Policy.Final {
		return nil
	}
	return posts
}

// Amend changes the terms of one of the user's own targets.
func (tx *Tx) Amend(access *target.Access, change func(*target.Terms)) {
	terms := tx.OwnCharter(access).Policy.Terms
	terms.Serial++
	change(&terms)
	charter, err := access.Enact(terms)
	if tx.Fail(err); err == nil {
		tx.enact(charter)
	}
}

// SetTopic changes that in the title of one of the user's own targets.
func (tx *Tx) SetTopic(t Held, topic string) error {
	terms := tx.OwnCharter(t.Access).Policy.Terms
	if terms.Phase != target.Open {
		return wire.Closed.Errorf("%q is closed, or is being rotated", t.Title.Name)
	}
	title, err := t.OpenTitle(terms.Title)
	if err != nil || title.Topic == topic {
		return err
	}
	title.Topic = topic
	sealed, err := t.SealTitle(title)
	if err == nil {
		tx.Amend(t.Access, func(terms *target.Terms) { terms.Title = sealed })
	}
	return err
}

// Close makes one of the user's own targets refuse all further posts, which ends
// any mailing list.
func (tx *Tx) Close(access *target.Access) {
	tx.Amend(access, func(terms *target.Terms) {
		terms.Phase, terms.MailingList = max(terms.Phase, target.Closed), target.MailingList{}
	})
}

func (tx *Tx) enact(charter target.Charter) {
	tx.KeepCharter(charter)
	tx.addChore(chore{Charter: &charter})
}
