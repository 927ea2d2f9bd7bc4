package rotation

import (
	"cmp"
	"errors"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/roster"
	"example.org/ums/ua/internal/state"
)

// succeed signs the final list of a target whose posts have been gathered, links
// it to its successor, and logs the letters that are owed, all in one commit.
func succeed(below device.Tx, old replica.Held, salt keys.Hash) error {
	tx := roster.Tx{Tx: below}
	if !UnderWay(below, old.ID) {
		return nil // Another device or process was quicker.
	}
	passOnKicks(below)
	terms := tx.OwnCharter(old.Access).Policy.Terms
	terms.Serial, terms.Final = terms.Serial+1, target.FinalHash(tx.PostIDs(old.ID))
	heir, dropped := heirOf(tx, old.ID), Kicked(below, old.ID)
	if heir != "" {
		terms.MailingList = target.MailingList{} // It was the old owner's, at their gateway.
	}
	if heir != "" && terms.Audience != target.Invitees {
		title := tx.PresentTitle(old)
		title.Heir = heir.Domain()
		sealed, err := old.SealTitle(title)
		if err != nil {
			return err
		}
		terms.Title = sealed
	}
	final, err := old.Enact(terms)
	if err != nil {
		return err
	}
	var next replica.Held
	if heir != "" {
		next, err = bequest(tx, old, heir)
	} else {
		next, err = successor(tx, old, final.Policy, salt)
	}
	if err != nil {
		return err
	}
	tx.Link(old, final.Policy, next.ID)
	_, seated := tx.SeatOf(old.ID, tx.Self.Address())
	for _, seat := range tx.Carry(old.ID, next.ID, dropped) {
		owe(tx, old.ID, seat.Address, handover)
	}
	for _, address := range dropped {
		if _, was := tx.SeatOf(old.ID, address); was {
			owe(tx, old.ID, address, dismissal)
		}
	}
	if seated || heir != "" {
		tx.GiveNotice(next)
	}
	counted.Init(tx.State, state.Row(old.ID[:]), letters.Count(tx.State, old.ID[:]))
	// Last, so that a device which meets this policy has the link too, and signs no other.
	tx.Reenact(final)
	return nil
}

// heirOf returns who is to own a target's successor, if not the user. A transfer to
// someone who has since left or been kicked ends as a plain rotation.
func heirOf(tx roster.Tx, id target.ID) keys.Address {
	p, _ := plans.Get(tx.State, state.Row(id[:]))
	if _, seated := tx.SeatOf(id, p.Heir); !seated || isKicked(tx.Tx, id, p.Heir) {
		return ""
	}
	return tx.Present(p.Heir)
}

// bequest holds the successor that an heir has made.
func bequest(tx roster.Tx, old replica.Held, heir keys.Address) (replica.Held, error) {
	consent, given := tx.ConsentOf(old.ID, heir)
	if !given {
		return old, errors.New("the new owner's consent has yet to reach this device")
	}
	access, err := consent.Unlock()
	next := replica.Held{Access: access, Home: consent.Successor.Policy.Home, Title: old.Title}
	if err == nil {
		tx.Admit(next, consent.Successor)
	}
	return next, err
}

// successor makes the target that follows old. Its keys take both the account's
// secret, which the agent lacks, and the agent's salt, which a revoked device does.
func successor(tx roster.Tx, old replica.Held, final target.Policy, salt keys.Hash) (replica.Held, error) {
	terms, title := final.Terms, tx.PresentTitle(old)
	terms.Serial, terms.Phase, terms.Final = 1, target.Open, keys.Hash{}
	access := target.New(keys.Secret(tx.Self.Account).Derive("successor", old.ID[:], salt[:]), old.Descriptor.Lifetime)
	next := replica.Held{Access: access, Home: terms.Home, Title: old.Title}
	descent, err := old.Beget(next.ID)
	if err != nil {
		return next, err
	}
	title.Owner, title.Rotating, title.Follows, title.Past = tx.Self.Address(), false, descent, old.Past(final)
	if terms.Title, err = next.SealTitle(title); err == nil {
		tx.Reserve(next.ID, old.ID)
		tx.Found(next, terms)
	}
	return next, err
}

// publish gives the agent the final policy, in case the device that signed it has
// not, and posts the list to the successor, where its readers find it. They go by
// the hash alone if some of it has expired, or the size limit leaves no room.
func publish(tx roster.Tx, old replica.Held) error {
	const overhead, each = 256, int64(len(target.EntryID{}) + 2)
	next, linked := tx.Successor(old.ID)
	final, signed := tx.Final(old.ID)
	if !linked || !signed {
		return nil
	}
	if tx.OwnCharter(old.Access).Policy.Final == (keys.Hash{}) {
		tx.Reenact(target.Charter{Descriptor: old.Descriptor, Policy: final})
	}
	if tx.Told(old.ID, final.Final) {
		return nil
	}
	charter, _ := tx.Charter(next.ID)
	posts := tx.PostIDs(old.ID)
	fit := (min(cmp.Or(charter.Policy.MaxSize, tism.MaxSmall), tism.MaxSmall) - overhead) / each
	if fit < 1 || target.FinalHash(posts) != final.Final {
		return nil
	}
	for some := range slices.Chunk(posts, int(fit)) {
		if err := tx.Publish(old, next, target.FinalPart{Hash: final.Final, Entries: some}); err != nil {
			return err
		}
	}
	return nil
}
