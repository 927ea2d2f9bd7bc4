package ua

import (
	"cmp"
	"strings"
	"time"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/shelf"
)

// Trust is how far the user can believe that a signer is who they claim to be.
type Trust = people.Trust

// The degrees of trust.
const (
	// Verified: the root key is the one pinned for the address or, with none
	// pinned, the agent of the address's domain vouches for it.
	Verified Trust = people.Verified
	// Unknown: the key of that agent is not known, so nobody vouches.
	Unknown Trust = people.Unknown
	// KeyChanged: another root key is pinned. See [Agent.Trust].
	KeyChanged Trust = people.KeyChanged
	// Superseded: the root key is the pinned one, and had replaced the key that
	// signed by the time that the message came.
	Superseded Trust = people.Superseded
	// Forged: a signature fails, or the certificate is not from the agent of
	// the address's domain.
	Forged Trust = people.Forged
	// Unsigned: it is internet mail, or was imported or saved by a mail client,
	// so its From is only what its header claims.
	Unsigned Trust = people.Unsigned
)

// Message is what a listing shows. Its texts are a stranger's: escape them.
type Message struct {
	ID     tism.ID
	Folder Folder
	// From signed the message, whatever a From: header inside it says, unless
	// it is [Unsigned].
	From  keys.Address
	Trust Trust
	// Origin says how mail came that its signer did not write. Via vouches for that, or
	// else the user or their gateway.
	Origin tism.Origin
	// Carriage says how it went to its recipients, if the user sent it.
	Carriage target.Carriage
	// As is a shared address, or one at a further domain, that the signer's server
	// has let them send it as.
	As keys.Address
	// Via posted it here, if that was someone else, and ViaTrust is in them.
	Via      keys.Address
	ViaTrust Trust
	// Alias is the one that it was sent to, if its poster says that one led here.
	Alias keys.Address
	// To is set on a message that the user sent, and includes blind copies; and
	// on one that was filed in Sent or Drafts.
	To      []string
	Subject string
	// Preview is the first 200 characters of the text.
	Preview string
	Date    time.Time
	// Size is that of the body, in bytes.
	Size  int64
	Type  tism.Type
	Flags []Flag
	// Unstored marks a post to a live target. It cannot be asked for again, so
	// Preview has all of its text.
	Unstored bool
}

// MayBeFrom reports whether the signer may put an address in the From header.
func (m Message) MayBeFrom(claimed string) bool { return address.StandsFor(claimed, m.From, m.As) }

// Has reports whether the message has a flag.
func (m Message) Has(flag Flag) bool { return flag.In(m.Flags) }

// show describes one copy of a message.
func (s session) show(m shelf.Message, c shelf.Copy) Message {
	folder, _ := s.Folder(c.Folder)
	shown := Message{
		ID: m.ID, Folder: Folder(folder.Name), From: m.Head.Author.Address, Trust: s.TrustIn(m), As: m.Trace.As, To: m.Recipients,
		Subject: m.Head.Subject, Preview: m.Head.Preview, Date: cmp.Or(m.Head.Date, min(m.Posted, m.ID.Time())).Std(),
		Size: m.Size, Type: m.Head.Type, Flags: c.Flags, Alias: m.Alias(), Origin: m.Head.Origin, Carriage: s.CarriageOf(m),
	}
	if shown.Trust == Unsigned {
		shown.From = keys.Address(m.Head.From)
	}
	if m.IsAlert() {
		shown.Trust = Verified // The user's own device has signed for the watch.
	}
	if m.Head.To != "" && (c.Folder == shelf.Sent || c.Folder == shelf.Drafts) {
		shown.To = strings.Fields(m.Head.To)
	}
	if via, ok := s.Via(m.SeenIn(c)); ok {
		shown.Via, shown.ViaTrust = via.Address, s.Trust(via)
	}
	return shown
}

// Message describes one message, by its first copy.
func (a *Agent) Message(id tism.ID) (Message, error) {
	return viewFull(a, func(s session) (Message, error) {
		m, err := reading.Kept(s.Tx, id)
		if err != nil {
			return Message{}, err
		}
		return s.show(m, m.Main()), nil
	})
}

// Find returns the one message whose ID starts with prefix.
func (a *Agent) Find(prefix string) (tism.ID, error) {
	return viewFull(a, func(s session) (tism.ID, error) { return shelf.Unique(prefix, s.Find(prefix)) })
}
