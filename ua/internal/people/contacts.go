package people

import (
	"slices"
	"strconv"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

const (
	contacts state.Table[Standing] = "contact" // address
	// given has every mailbox that someone was given, and ended every
	// generation of those that is over. Both only grow, so no device that is
	// behind can bring a closed mailbox back.
	given state.Table[mailbox]         = "given" // address; column: the mailbox
	ended state.Table[keys.Generation] = "ended" // address; column: the generation
	// inUse says that a contact's last message came through their mailbox.
	inUse state.Table[bool] = "in-use" // the mailbox

	// reviews has the people about whom another device has changed something.
	reviews kv.Table[keys.Address] = "reviews" // blinded address
)

// Standing is what the user has decided about someone.
type Standing string

// The standings.
const (
	Stranger Standing = ""
	Accepted Standing = "accepted"
	Blocked  Standing = "blocked"
)

type mailbox struct {
	Target     target.ID       `cbor:"1,keyasint"`
	Generation keys.Generation `cbor:"2,keyasint"`
}

// Standing returns what the user has decided about someone.
func (tx Tx) Standing(address keys.Address) Standing {
	standing, _ := contacts.Value(tx.decision(address))
	return standing
}

// decision returns the field that counts, of those for all of someone's addresses.
func (tx Tx) decision(address keys.Address) (last state.Field) {
	for _, each := range tx.Addresses(address) {
		if f, ok := contacts.Field(tx.State, state.Row(each)); ok && (last.Table == "" || f.Beats(last)) {
			last = f
		}
	}
	return last
}

// BlockedAt reports whether someone is blocked, and was already at a time.
func (tx Tx) BlockedAt(address keys.Address, when tism.Time) bool {
	f := tx.decision(address)
	standing, _ := contacts.Value(f)
	return standing == Blocked && f.Clock <= when
}

// Contacts returns those about whom the user has decided, in order.
func (tx Tx) Contacts() (all []keys.Address) {
	for key := range contacts.All(tx.State) {
		all = append(all, tx.Present(keys.Address(key.Row)))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Correspondents returns those whom the user has accepted, or who have given the user a
// mailbox and are not blocked, in order.
func (tx Tx) Correspondents() []keys.Address {
	all := tx.Contacts()
	for key := range replyTo.All(tx.State) {
		all = append(all, tx.Present(keys.Address(key.Row)))
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(address keys.Address) bool {
		_, pinned := tx.Pinned(address)
		return !pinned || tx.Standing(address) == Blocked
	})
}

// Accept is the user's explicit yes to someone whose key is pinned. It reports
// whether that gave them a mailbox, of which they should now be told.
func (tx Tx) Accept(address keys.Address) bool {
	if tx.Self.Is(address) {
		return false
	}
	if address = tx.Present(address); tx.Standing(address) != Accepted {
		contacts.Set(tx.State, state.Row(address), Accepted)
	}
	_, had := tx.mailboxOf(address)
	tx.giveMailbox(address)
	return !had
}

// Block closes someone's mailbox. Any that they get later is a new one.
func (tx Tx) Block(address keys.Address) {
	if address = tx.Present(address); tx.Standing(address) != Blocked {
		contacts.Set(tx.State, state.Row(address), Blocked)
		tx.endGeneration(address, tx.generation(address))
		tx.review(address)
	}
}

// generation returns that of someone's present, or next, mailbox.
func (tx Tx) generation(address keys.Address) (next keys.Generation) {
	for _, over := range ended.Columns(tx.State, []byte(address)) {
		next = max(next, over+1)
	}
	return next
}

func (tx Tx) endGeneration(address keys.Address, g keys.Generation) {
	ended.Init(tx.State, state.Key{Row: []byte(address), Column: strconv.Itoa(int(g))}, g)
}

// closeEnded closes each mailbox of someone's that should be.
func (tx Tx) closeEnded(address keys.Address) {
	var all []mailbox
	for _, m := range given.Columns(tx.State, []byte(address)) {
		all = append(all, m)
	}
	for _, m := range all {
		if tx.Standing(address) == Blocked {
			tx.endGeneration(address, m.Generation)
		}
		t, ok := tx.Held(m.Target)
		if ok && m.Generation < tx.generation(address) && tx.OwnCharter(t.Access).Policy.Phase == target.Open {
			tx.Close(t.Access)
		}
	}
}

// Merged notes whom another device's change was about.
func (tx Tx) Merged(field state.Field) {
	if slices.Contains([]string{string(contacts), string(pins), string(generations)}, field.Table) {
		tx.Index.Reconsider(keys.Address(field.Row))
	}
	if slices.Contains([]string{string(contacts), string(given), string(ended), string(moved), string(came)}, field.Table) {
		reviews.Put(tx.DB, tx.Blind(string(field.Row)), keys.Address(field.Row))
	}
	if root, ok := pins.Value(field); ok {
		tx.Sight(keys.Address(field.Row), root)
	}
}

// Review closes the mailboxes that one device gave while another, which had not
// seen that, blocked their holder, and follows the moves that another has heard of.
// Call it once the whole state log is merged.
func (tx Tx) Review() {
	for _, address := range reviews.Values(tx.DB, kv.Range{}) {
		reviews.Delete(tx.DB, tx.Blind(string(address)))
		tx.review(address)
	}
}

func (tx Tx) review(address keys.Address) {
	tx.Index.Reconsider(address)
	for _, each := range tx.Addresses(address) {
		tx.closeEnded(each)
	}
	// A block can follow only someone whose key is known.
	if _, pinned := tx.Pinned(address); !pinned && address.Check() == nil && tx.Standing(address) == Blocked {
		tx.inquire(address)
	}
}

// mailboxOf returns the mailbox that is someone's, and whether it exists yet.
// Its keys are derived, so two devices that accept them at once make the same.
func (tx Tx) mailboxOf(address keys.Address) (*target.Access, bool) {
	root, _ := tx.Pinned(address)
	seed := keys.Secret(tx.Self.Account).Derive("contact mailbox", root[:], tx.generation(address).Bytes(), []byte(address))
	access := tx.Self.Mailbox(seed)
	_, exists := tx.Held(access.ID)
	return access, exists
}

func (tx Tx) giveMailbox(address keys.Address) *target.Access {
	access, exists := tx.mailboxOf(address)
	if home := tx.Self.Domain(); !exists {
		given.Init(tx.State, state.Key{Row: []byte(address), Column: access.ID.String()}, mailbox{access.ID, tx.generation(address)})
		tx.Found(replica.Held{Access: access, Home: home, Contact: address}, replica.MailboxTerms(home))
	}
	return access
}

// ReplyRoute accepts someone to whom the user writes, and returns the mailbox
// to tell them of, unless they are using it.
func (tx Tx) ReplyRoute(address keys.Address) *target.Route {
	if address == "" || tx.Self.Is(address) || tx.Self.SendOnly() {
		return nil
	}
	address = tx.Present(address)
	// Initial, so that it cannot undo a block made on another device meanwhile.
	if contacts.Init(tx.State, state.Row(address), Accepted); tx.Standing(address) != Accepted {
		return nil
	}
	access := tx.giveMailbox(address)
	if used, _ := inUse.Get(tx.State, state.Row(access.ID[:])); used {
		return nil
	}
	route, err := access.Route(tx.Self.Domain())
	tx.Fail(err)
	return &route
}

// CameBy records which target someone's latest message came through. Until that
// is their own mailbox, each message to them repeats its invite.
func (tx Tx) CameBy(from keys.Address, used target.ID) {
	if access, exists := tx.mailboxOf(tx.Present(from)); exists {
		if was, _ := inUse.Get(tx.State, state.Row(access.ID[:])); was != (used == access.ID) {
			inUse.Set(tx.State, state.Row(access.ID[:]), !was)
		}
	}
}
