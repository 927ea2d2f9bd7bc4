package roster

import (
	"errors"
	"fmt"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

// A transfer is a rotation into a successor that the heir has made, so the old
// owner never sees its owner secret.
const (
	// The owner's side.
	heirs    state.Table[keys.Address]   = "heir"    // target
	consents state.Table[target.Consent] = "consent" // target; column: the heir
	// offered is the heir's.
	offered state.Table[bool] = "offered" // target
)

// Offer asks a member to take over one of the user's targets, in place of anyone
// who was asked before. Whoever can read it by its name will do, as they have no seat.
func (tx Tx) Offer(t replica.Held, heir keys.Address) error {
	heir = tx.Present(heir)
	audience := tx.OwnCharter(t.Access).Policy.Audience
	seat, seated := tx.SeatOf(t.ID, heir)
	reads := seated && seat.Rights.Read || audience != target.Invitees && t.Title.Usual().Read
	if !reads || heir == tx.Self.Address() {
		return wire.NotFound.Errorf("%s is not another member who reads %q; invite them, and let them accept first", heir, t.Title.Name)
	}
	if audience == target.Colleagues && heir.Domain() != tx.Self.Domain() {
		return wire.Invalid.Errorf("%q is open to your organisation, so only a colleague can own it", t.Title.Name)
	}
	decree, err := t.Decree(target.Ruling{To: heir, Offer: true})
	if err == nil {
		heirs.Set(tx.State, state.Row(t.ID[:]), heir)
		tx.Tell(tism.Decree, codec.Encode(decree), To(heir))
	}
	return err
}

// Heir returns who was last offered one of the user's targets.
func (tx Tx) Heir(id target.ID) keys.Address {
	heir, _ := heirs.Get(tx.State, state.Row(id[:]))
	return tx.Present(heir)
}

// ConsentOf returns someone's consent to take over a target, if they have given it.
func (tx Tx) ConsentOf(id target.ID, heir keys.Address) (target.Consent, bool) {
	for _, address := range tx.Addresses(heir) {
		if c, given := consents.Get(tx.State, state.Key{Row: id[:], Column: string(address)}); given {
			return c, true
		}
	}
	return target.Consent{}, false
}

// Bequeathed returns the user's open targets whose heirs have consented, and have a
// seat. A join notice may come after the consent that it was sent with.
func (tx Tx) Bequeathed() (all []replica.Held) {
	for key, heir := range heirs.All(tx.State) {
		t, held := tx.Held(target.ID(key.Row))
		_, seated := tx.SeatOf(target.ID(key.Row), heir)
		if _, given := tx.ConsentOf(target.ID(key.Row), heir); given && seated && held && t.Owns() && tx.OwnCharter(t.Access).Policy.Phase == target.Open {
			all = append(all, t)
		}
	}
	return all
}

// Offered reports whether the user has been asked to take over a target.
func (tx Tx) Offered(id target.ID) bool {
	is, _ := offered.Get(tx.State, state.Row(id[:]))
	return is
}

// inheritance returns the successor that the user has made for a target, or keys
// for one. If two devices each make one, the old owner's handover names which counts.
func (tx Tx) inheritance(old replica.Held) *target.Access {
	if made := tx.Reserved(old.ID); len(made) > 0 {
		return made[0].Access
	}
	return target.New(keys.NewSecret(), old.Descriptor.Lifetime)
}

// inherit completes that successor's title, which takes the old owner's handover.
func (tx Tx) inherit(old, next replica.Held, m *target.Move) {
	title, _ := next.OpenTitle(tx.OwnCharter(next.Access).Policy.Title) // The user has sealed it.
	title.Follows, title.Past = m.Descent, old.Past(m.Final)
	sealed, err := next.SealTitle(title)
	if err == nil && m.Descent.Verify(&old.Descriptor, next.ID) == nil {
		tx.Amend(next.Access, func(terms *target.Terms) { terms.Title = sealed })
	}
}

// Consent takes up an offer. The successor is at the user's own agent alone, since
// mirrors were agreed with the old owner's organisation.
func (tx Tx) Consent(old replica.Held) error {
	charter, _ := tx.Charter(old.ID)
	title, terms, home := tx.PresentTitle(old), charter.Policy.Terms, tx.Self.Domain()
	owner := title.Owner
	if !tx.Offered(old.ID) || terms.Phase != target.Open || owner.Check() != nil {
		return wire.NotFound.Errorf("%q is not on offer to you; its owner can offer it with `ums transfer`", old.Title.Name)
	}
	if _, seated := tx.SeatOf(old.ID, tx.Self.Address()); !seated {
		tx.GiveNotice(old) // The handover is sealed to the key in it.
	}
	next := replica.Held{Access: tx.inheritance(old), Home: home, Title: old.Title}
	title.Owner, title.Follows, title.Past = tx.Self.Address(), target.Descent{}, target.Past{}
	terms.Serial, terms.Home, terms.Mirrors, terms.Quorum = 1, home, nil, 1
	terms.MailingList = target.MailingList{}
	var err error
	if terms.Title, err = next.SealTitle(title); err != nil {
		return err
	}
	if _, made := tx.Held(next.ID); !made {
		tx.Reserve(next.ID, old.ID)
		tx.Found(next, terms)
	}
	invite, err := next.Invite(home, target.Rights{Post: true, Read: true})
	if err == nil {
		tx.Tell(tism.Consent, codec.Encode(target.Consent{Version: keys.Current, Target: old.ID, Successor: tx.OwnCharter(next.Access), Invite: invite}), To(owner))
	}
	return err
}

func (tx Tx) takeConsent(c target.Consent, sender keys.Certificate) error {
	if tx.Heir(c.Target) != tx.Present(sender.Address) || tx.Trust(sender) != people.Verified {
		return fmt.Errorf("%s would take over a target that is not on offer to them", sender.Address)
	}
	next, err := c.Unlock()
	if err != nil {
		return err
	}
	old, _ := tx.Held(c.Target)
	linked, _ := tx.Successor(c.Target)
	if _, held := tx.Held(next.ID); held && (linked.Access == nil || linked.ID != next.ID) || old.Access == nil || next.Descriptor.Lifetime != old.Descriptor.Lifetime {
		return errors.New("a successor that is not new, or keeps messages for another time")
	}
	consents.Init(tx.State, state.Key{Row: c.Target[:], Column: string(sender.Address)}, c)
	return nil
}
