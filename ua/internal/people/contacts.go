package people

import (
	"slices"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

const (
	contacts state.Table[contact] = "contact" // address
	// inUse says that a contact's last message came through their mailbox.
	inUse state.Table[bool] = "in-use" // the mailbox
)

// Standing is what the user has decided about someone.
type Standing string

// The standings.
const (
	Stranger Standing = ""
	Accepted Standing = "accepted"
	Blocked  Standing = "blocked"
)

type contact struct {
	Standing Standing `cbor:"1,keyasint"`
	// Generation counts the mailboxes of theirs that have been closed.
	Generation keys.Generation `cbor:"2,keyasint,omitempty"`
}

func (tx Tx) contact(address keys.Address) contact {
	c, _ := contacts.Get(tx.State, state.Row(address))
	return c
}

// Standing returns what the user has decided about someone.
func (tx Tx) Standing(address keys.Address) Standing { return tx.contact(address).Standing }

// Contacts returns those about whom the user has decided, in order.
func (tx Tx) Contacts() (all []keys.Address) {
	for key, c := range contacts.All(tx.State) {
		if c.Standing != Stranger {
			all = append(all, keys.Address(key.Row))
		}
	}
	slices.Sort(all)
	return all
}

// Accept is the user's explicit yes to someone whose key is pinned. It reports
// whether that gave them a mailbox, of which they should now be told.
func (tx Tx) Accept(address keys.Address) bool {
	if address == tx.Self.Address() {
		return false
	}
	if c := tx.contact(address); c.Standing != Accepted {
		contacts.Set(tx.State, state.Row(address), contact{Accepted, c.Generation})
	}
	_, given := tx.mailboxOf(address)
	tx.giveMailbox(address)
	return !given
}

// Block closes someone's mailbox. Any that they get later is a new one.
func (tx Tx) Block(address keys.Address) {
	if tx.Standing(address) != Blocked {
		tx.retireMailbox(address, Blocked)
	}
}

func (tx Tx) retireMailbox(address keys.Address, standing Standing) {
	if mailbox, given := tx.mailboxOf(address); given {
		tx.Close(mailbox)
	}
	contacts.Set(tx.State, state.Row(address), contact{standing, tx.contact(address).Generation + 1})
}

// mailboxOf returns the mailbox that is someone's, and whether it exists yet.
// Its keys are derived, so two devices that accept them at once make the same.
func (tx Tx) mailboxOf(address keys.Address) (*target.Access, bool) {
	root, _ := tx.Pinned(address)
	seed := keys.Secret(tx.Self.Account).Derive("contact mailbox", root[:], tx.contact(address).Generation.Bytes(), []byte(address))
	mailbox := tx.Self.Mailbox(seed)
	_, given := tx.Held(mailbox.ID)
	return mailbox, given
}

func (tx Tx) giveMailbox(address keys.Address) *target.Access {
	mailbox, given := tx.mailboxOf(address)
	if home := tx.Self.Domain(); !given {
		tx.Found(replica.Held{Access: mailbox, Home: home, Contact: address}, replica.MailboxTerms(home))
	}
	return mailbox
}

// ReplyRoute accepts someone to whom the user writes, and returns the mailbox
// to tell them of, unless they are using it.
func (tx Tx) ReplyRoute(address keys.Address) *target.Route {
	if address == "" || address == tx.Self.Address() || tx.Self.SendOnly() {
		return nil
	}
	// Initial, so that it cannot undo a block made on another device meanwhile.
	contacts.Init(tx.State, state.Row(address), contact{Standing: Accepted})
	switch tx.Standing(address) {
	case Blocked:
		return nil
	case Stranger:
		tx.Accept(address)
	}
	mailbox := tx.giveMailbox(address)
	if used, _ := inUse.Get(tx.State, state.Row(mailbox.ID[:])); used {
		return nil
	}
	route, err := mailbox.Route(tx.Self.Domain())
	tx.Fail(err)
	return &route
}

// CameBy records which target someone's latest message came through. Until that
// is their own mailbox, each message to them repeats its invite.
func (tx Tx) CameBy(from keys.Address, used target.ID) {
	if mailbox, given := tx.mailboxOf(from); given {
		if was, _ := inUse.Get(tx.State, state.Row(mailbox.ID[:])); was != (used == mailbox.ID) {
			inUse.Set(tx.State, state.Row(mailbox.ID[:]), !was)
		}
	}
}
