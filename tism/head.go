package tism

import (
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

// Type says how to read a body.
type Type string

// The types of body.
const (
	Mail  Type = "message/rfc822"
	Text  Type = "text/plain"              // UTF-8
	State Type = "application/x.ums-state" // a record of a state log
	Join  Type = "application/x.ums-join"  // a join notice
	// Decree is the word of a target's owner to its members.
	Decree Type = "application/x.ums-decree"
	// Consent is the answer of someone who takes over a target.
	Consent Type = "application/x.ums-consent"
	// Bequest has the keys of a target whose hosted owner has left, for their heir.
	Bequest Type = "application/x.ums-bequest"
	// Welcome has an empty body. It is sent for the reply invite in its box.
	Welcome Type = "application/x.ums-welcome"
)

// Origin says how a signer came by mail that they did not write. The signature
// then shows only who sealed it, and such mail is never verified.
type Origin string

// The origins. Mail that its signer wrote has none.
const (
	Internet Origin = "internet" // it came to a gateway by SMTP
	Filed    Origin = "filed"    // it was imported, or saved by a mail client
	Hook     Origin = "hook"     // it came to a webhook
	Alert    Origin = "alert"    // a watch wrote it, of a post that may be a stranger's
	Note     Origin = "note"     // it came through the router, from nobody known
)

// Summary is what a list of messages shows without opening their bodies.
type Summary struct {
	Type    Type   `cbor:"1,keyasint"`
	Subject string `cbor:"2,keyasint,omitempty"`
	// Date is when the text was written, if not when it was sealed.
	Date Time `cbor:"3,keyasint,omitempty"`
	// MessageID and Parent are RFC 5322 message identifiers, without brackets.
	MessageID string `cbor:"4,keyasint,omitempty"`
	Parent    string `cbor:"5,keyasint,omitempty"`
	// Preview is the start of the text.
	Preview string `cbor:"6,keyasint,omitempty"`
	Origin  Origin `cbor:"7,keyasint,omitempty"`
	// From is the address that mail with an origin claims to be from. Filed mail
	// also has those in its To header, with spaces between.
	From string `cbor:"8,keyasint,omitempty"`
	To   string `cbor:"9,keyasint,omitempty"`
	// Licence, on mail without an origin, lets its author send as From.
	Licence keys.Signature `cbor:"10,keyasint,omitzero"`
}

// MaxField is where [Seal] cuts each text of a summary, in bytes.
const MaxField = 1000

// fitted returns the summary as a head can carry it.
func (s Summary) fitted() Summary {
	for _, text := range []*string{(*string)(&s.Type), &s.Subject, &s.MessageID, &s.Parent, &s.Preview, (*string)(&s.Origin), &s.From, &s.To} {
		*text = strings.ToValidUTF8(*text, "\uFFFD")
		*text = strings.ToValidUTF8((*text)[:min(len(*text), MaxField)], "")
	}
	if !s.Date.Valid() {
		s.Date = 0
	}
	return s
}

// Head is the paper's short text.
type Head struct {
	Summary  `cbor:"1,keyasint"`
	Author   keys.Certificate `cbor:"2,keyasint"`
	BodyHash keys.Hash        `cbor:"3,keyasint"`
	Sketch   *Sketch          `cbor:"4,keyasint,omitempty"`
}

// Sketch is what a mail client asks of a large body in order to list it.
type Sketch struct {
	// Front is the start of the body: its header and empty line.
	Front []byte `cbor:"1,keyasint,omitempty"`
	// Outline says where its parts lie. Like a summary, it is only the author's word.
	Outline []byte `cbor:"2,keyasint,omitempty"`
}

// MaxFront bounds the front of a sketch.
const MaxFront = 4 << 10

// signedHead is what a TISM's Head field holds, once opened.
type signedHead struct {
	Head      Head           `cbor:"1,keyasint"`
	Signature keys.Signature `cbor:"2,keyasint"`
}

// statement returns what the author signs.
func statement(envelope Envelope, head Head) []byte {
	return append(codec.Encode(envelope), codec.Encode(head)...)
}
