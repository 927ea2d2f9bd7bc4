package present

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/letter"
)

// Mail returns the message as a mail client gets it: fields that say how it came
// and where to answer, and then the sender's bytes. Plain text is given a header.
// Of the body, it reads no more than a header. Copies on different boards differ
// in nothing but their headers.
func (m Message) Mail(body *io.SectionReader) (*io.SectionReader, error) {
	if m.isText() {
		header, text, err := m.textAsMail(body)
		return join(header, text), err
	}
	if m.untouched() {
		return join(m.preface(nil).String(), body), nil
	}
	header, body, checked, err := m.open(body)
	if err != nil {
		return nil, err
	}
	ours := m.preface(&header)
	if !checked {
		return join(ours.String()+"\r\n", body), nil // All of it is then text.
	}
	contrary := func(name string) bool {
		return isOurs(name) || ours.has(name) || m.Board.open() && slices.Contains(answerFields, name)
	}
	return join(ours.String()+setAside(header.raw, contrary), after(body, int64(len(header.raw)))), nil
}

// untouched reports whether mail is the user's own doing, or was checked by their
// gateway as it came.
func (m Message) untouched() bool {
	return m.Trace.Trust == people.Unsigned && m.Trace.Via == "" && m.Board == nil
}

// MailSize returns the size of [Message.Mail], if the head tells it. Otherwise it
// returns one that is no less, unless many fields have to be set aside.
func (m Message) MailSize() (size int64, exact bool) {
	const added, quotedPrintable = 4 << 10, 4
	switch {
	case m.isText():
		return 4*added + quotedPrintable*m.Size, false
	case m.untouched():
		return int64(len(m.preface(nil).String())) + m.Size, true
	}
	return added + m.Size, false
}

func (m Message) textAsMail(body *io.SectionReader) (header string, text *io.SectionReader, _ error) {
	header = m.preface(nil).String() + m.heading(m.author())
	if !m.Board.open() {
		header += field("To", "undisclosed-recipients:;")
	}
	fields, text, err := encodeText(body)
	return header + fields + "\r\n", text, err
}

// fields are names and values, in order.
type fields [][2]string

func (f *fields) add(name, format string, args ...any) {
	*f = append(*f, [2]string{name, fmt.Sprintf(format, args...)})
}

func (f fields) has(name string) bool {
	return slices.ContainsFunc(f, func(each [2]string) bool { return strings.EqualFold(each[0], name) })
}

func (f fields) String() string {
	var all strings.Builder
	for _, each := range f {
		// A long name is encoded in many words, which may be more than a line holds.
		all.WriteString(each[0] + ": " + strings.ReplaceAll(each[1], "?= ", "?=\r\n ") + "\r\n")
	}
	return all.String()
}

// preface returns the fields that go in front. The header is nil if there is none,
// or if it goes untouched.
func (m Message) preface(header *theirs) (f fields) {
	for _, to := range m.Trace.DeliveredTo {
		f.add("Delivered-To", "%s", oneLine(to))
	}
	trace := m.Trace
	claimed, foreign := m.claim(header)
	if m.Unreadable || m.Board == nil && trace.Via == "" && (trace.Trust == people.Unsigned || trace.Own && !foreign) {
		return f
	}
	answer := m.warn(&f, header, claimed, foreign)
	if m.Board.open() {
		answer = m.Board.mailbox()
		// Clients follow up the user's own post by its To.
		if header == nil || !namesAnyone(header) {
			f.add("To", "%s", answer)
		}
	}
	if answer != "" {
		f.add("Reply-To", "%s", answer)
	}
	if header != nil {
		m.correct(&f, header, foreign)
	}
	if trace.Via != "" {
		f.add("X-UMS-Via", "%s", trace.Via)
	}
	f.add("Authentication-Results", "%s; none", trace.Reader) // RFC 8601 section 5
	// Last, since a message that starts with white space continues the last field.
	f.add("X-UMS-ID", "%s", m.ID)
	return f
}

// claim reports whether signed mail claims to be from anyone but its signer, and
// returns their address if it is fit to be answered.
func (m Message) claim(header *theirs) (claimed string, foreign bool) {
	if header == nil || m.Origin != "" {
		return "", false
	}
	from, ok := header.Sender()
	if ok && address.StandsFor(from.Address, m.Signer, m.Trace.As) {
		return "", false
	}
	_, user, _ := address.Parse(from.Address)
	return string(user), true
}

// warn adds who signed the message, and returns where that sends an answer, if
// anywhere. Many clients hide Sender and show Reply-To.
func (m Message) warn(f *fields, header *theirs, claimed string, foreign bool) (answer string) {
	signer, trace := m.Signer, m.Trace
	if trace.Trust == people.Unsigned {
		by := cmp.Or(trace.Via, signer)
		f.add("X-UMS-Signer", "none (passed on by %s)", by)
		f.add("X-UMS-Warning", "nothing shows that the From: header is true")
		name := fmt.Sprintf(`"passed on by %s, not signed by the From address"`, by)
		f.add("Sender", "%s <%s>", name, by)
		if to, asked := answerAsked(header); asked && m.Board == nil && IsGateway(by) {
			return name + " <" + to + ">"
		}
		return name + " <" + string(by) + ">"
	}
	f.add("X-UMS-Signer", "%s (%s)", signer, trace.Trust)
	switch {
	case foreign:
		f.add("X-UMS-Warning", "the From: header does not match the signer, %s", signer)
		if trace.Own {
			break
		}
		// An answer goes to both, since the address may be the signer's after all, and
		// otherwise tells of an impostor.
		named := fmt.Sprintf(`"signed by %s, not by the From address" <%[1]s>`, signer)
		f.add("Sender", "%s", named)
		return strings.TrimSuffix(named+",\r\n "+claimed, ",\r\n ")
	case trace.Trust != people.Verified:
		f.add("X-UMS-Warning", "the signature is not verified to be that of %s", signer)
		f.add("Sender", `"signature not verified: %s" <unverified@%s>`, trace.Trust, address.Reserved)
	}
	return ""
}

// correct adds the fields that take the place of the sender's. On a board, where
// Reply-To can carry no warning, From does; and a post has the same subject and
// identifier in all clients.
func (m Message) correct(f *fields, header *theirs, foreign bool) {
	if m.Board != nil && (foreign || m.Trace.Trust != people.Verified) {
		f.add("From", "%s", spell(m.author()))
	}
	said := header.Header()
	if m.Board != nil && strings.ContainsFunc(strings.ReplaceAll(said.Subject, "\t", " "), isControl) {
		f.add("Subject", "%s", letter.EncodeText(SubjectOf(m.Summary)))
	}
	id, given := IDOf(m.ID, m.Summary), said.MessageID
	if m.Board != nil && (given != id || header.Count("Message-ID") > 1) || address.IsReserved(given) {
		f.add("Message-ID", "<%s>", id)
	}
}

func namesAnyone(header *theirs) bool {
	return slices.ContainsFunc(header.Mailboxes("To"), func(to letter.Mailbox) bool { return to.Address != "" }) &&
		!slices.ContainsFunc(header.Values("To"), address.MentionsReserved)
}
