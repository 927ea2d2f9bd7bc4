package shelf

import (
	"fmt"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
)

// Trace is what a mail client is told of how a message came. It is fixed when
// this device first files the message, since IMAP lets no message change.
type Trace struct {
	Trust people.Trust `cbor:"1,keyasint"`
	// Via posted it, if that was not its author, the user or their gateway.
	Via keys.Address `cbor:"2,keyasint,omitempty"`
	// DeliveredTo has the addresses at which the gateway took it.
	DeliveredTo []string `cbor:"3,keyasint,omitempty"`
	// Own says that the user signed it.
	Own bool `cbor:"4,keyasint,omitempty"`
	// As is another address that its signer may send as.
	As keys.Address `cbor:"6,keyasint,omitempty"`
	// Reader is the user's domain.
	Reader keys.Domain `cbor:"5,keyasint"`
}

// TrustIn returns how far a message's author can be believed.
func (tx Tx) TrustIn(m Message) people.Trust {
	switch {
	case m.Unreadable:
		return people.Forged
	case m.Head.Origin != "":
		return people.Unsigned
	case m.WasVerified && tx.Retired(m.Head.Author):
		return people.Verified
	}
	trust := tx.Trust(m.Head.Author)
	if sent := len(m.Recipients) > 0 && tx.isSelf(m.Head.Author); trust == people.Superseded && (m.WasVerified || sent) {
		return people.Verified
	}
	return trust
}

// Via returns who put a message before the user, unless that is who it is from.
// Mail with an origin is from nobody that a signature shows, so its poster is
// named even if they sealed it, unless they are the user or their gateway.
func (tx Tx) Via(m Message) (keys.Certificate, bool) {
	sender, author := m.Sender(), m.Head.Author
	if m.Head.Origin != "" {
		return sender, !tx.isSelf(sender) && !tx.isGateway(sender)
	}
	return sender, sender.Address != author.Address || sender.Identity.Root != author.Identity.Root
}

func (tx Tx) isSelf(c keys.Certificate) bool {
	return c.Address == tx.Self.Address() && c.Identity.Root == tx.Self.Root()
}

func (tx Tx) isGateway(c keys.Certificate) bool {
	return c.Address == wire.GatewayName.At(tx.Self.Domain()) && c.Issuer == tx.Self.Agent.Key
}

func (tx Tx) traceOf(m Message) Trace {
	trace := Trace{Trust: tx.TrustIn(m), DeliveredTo: m.Posts[0].DeliveredTo, Own: tx.isSelf(m.Head.Author), Reader: tx.Self.Domain()}
	trace.Own = trace.Own && trace.Trust != people.Superseded
	// No server speaks for another's domain, nor for someone who has a key.
	if as, author := keys.Address(m.Head.From), m.Head.Author; m.Head.Origin == "" && as != "" && author.Licensed(as, m.Head.Licence) {
		_, pinned := tx.Pinned(as)
		if !pinned && (as.Domain() == author.Address.Domain() || author.Issuer == tx.Self.Agent.Key) {
			trace.As = as
		}
	}
	if via, ok := tx.Via(m); ok {
		trace.Via = via.Address
	}
	return trace
}

// Signed reports whether the message's From header is for its signer to answer
// for, and so has to be read before [Message.Preface] can be made.
func (m Message) Signed() bool {
	return m.Head.Origin == "" && m.Head.Type == tism.Mail && !m.Unreadable
}

// Claim is what a signed message's From header says, if that is not its signer.
type Claim struct {
	// Address is empty unless the header has one, which is fit for a header.
	Address string
}

// maxAddress bounds one in a claim.
const maxAddress = 400

// Preface returns the header fields that go in front of the message for a mail
// client. The claim is nil if its From header names its signer and nobody else.
func (m Message) Preface(claim *Claim) string {
	var fields strings.Builder
	add := func(name, format string, args ...any) { fmt.Fprintf(&fields, name+": "+format+"\r\n", args...) }
	for _, to := range m.Trace.DeliveredTo {
		add("Delivered-To", "%s", strings.Join(strings.Fields(to), " "))
	}
	signer, trace := m.Head.Author.Address, m.Trace
	switch {
	case m.Unreadable, trace.Via == "" && (trace.Trust == people.Unsigned || trace.Own && claim == nil):
		return fields.String()
	case trace.Trust == people.Unsigned:
		add("X-UMS-Signer", "none (passed on by %s)", trace.Via)
		add("X-UMS-Warning", "nothing shows that the From: header is true")
		named := fmt.Sprintf(`"passed on by %s, not signed by the From address" <%[1]s>`, trace.Via)
		add("Sender", "%s", named)
		add("Reply-To", "%s", named)
	case claim != nil:
		add("X-UMS-Signer", "%s (%s)", signer, trace.Trust)
		add("X-UMS-Warning", "the From: header does not match the signer, %s", signer)
		if trace.Own {
			break
		}
		// Many clients hide Sender and show Reply-To. An answer goes to both, since
		// the address may be the signer's after all, and otherwise tells of an impostor.
		named := fmt.Sprintf(`"signed by %s, not by the From address" <%[1]s>`, signer)
		add("Sender", "%s", named)
		add("Reply-To", "%s", strings.TrimSuffix(named+",\r\n "+claim.Address, ",\r\n "))
	case trace.Trust != people.Verified:
		add("X-UMS-Signer", "%s (%s)", signer, trace.Trust)
		add("X-UMS-Warning", "the signature is not verified to be that of %s", signer)
		add("Sender", `"signature not verified: %s" <unverified@ums.invalid>`, trace.Trust)
	default:
		add("X-UMS-Signer", "%s (%s)", signer, trace.Trust)
	}
	if trace.Via != "" {
		add("X-UMS-Via", "%s", trace.Via)
	}
	// One that the sender wrote must not be the first (RFC 8601 section 5).
	add("Authentication-Results", "%s; none", trace.Reader)
	// Last, since a message that starts with white space continues the last field.
	add("X-UMS-ID", "%s", m.ID)
	return fields.String()
}

// MailSize returns the size of the message with its preface, if that can be told
// without opening it, and otherwise one that is no less.
func (m Message) MailSize() (size int64, exact bool) {
	if m.Head.Type != tism.Mail || m.Unreadable {
		const header, quotedPrintable = 16 << 10, 4
		return header + quotedPrintable*m.Size, false
	}
	if m.Signed() {
		return m.Size + int64(len(m.Preface(&Claim{}))) + maxAddress, false
	}
	return m.Size + int64(len(m.Preface(nil))), true
}
