package letter

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"time"

	"example.org/ums/ua/letter/internal/syntax"
)

// The most bytes that a report repeats of an address, and of any other text.
const (
	maxReportedAddress = 320
	maxReportedText    = 600
)

var (
	// statusPattern follows RFC 3463 section 2.
	statusPattern = regexp.MustCompile(`^[45]\.\d{1,3}\.\d{1,3}$`)
	domainPattern = regexp.MustCompile(`^[\w.-]{1,253}$`)
)

// Report tells a sender that a message did not reach one recipient (RFC 3464).
// Any of its fields may be a stranger's text.
type Report struct {
	Reporter  string // the domain that speaks
	To        string // the address that is told
	Recipient string // the address that was not reached
	Status    string // such as 5.1.1
	Reason    string
	Remote    bool   // Reason is the reply of an SMTP server
	Advice    string // a last paragraph, if any

	Subject, MessageID string // of the message that failed

	ID   string // the report's own Message-ID
	Date time.Time
}

// Bytes returns the report as a message, the same each time. Long text is cut
// short, and an address or ID that no header can carry is left out.
func (r Report) Bytes() []byte {
	if !domainPattern.MatchString(r.Reporter) {
		r.Reporter = "unknown.invalid"
	}
	if !statusPattern.MatchString(r.Status) {
		r.Status = "5.0.0"
	}
	r.Recipient = excerpt(r.Recipient, maxReportedAddress)
	r.Reason = cmp.Or(excerpt(r.Reason, maxReportedText), "none")
	r.Subject = excerpt(r.Subject, maxReportedText)

	parts := []string{r.explanation(), r.deliveryStatus(), r.original()}
	// No text can hold its own hash.
	boundary := fmt.Sprintf("=_%.16x", sha256.Sum256([]byte(strings.Join(parts, ""))))
	out := bytes.NewBufferString(r.header(boundary))
	for _, part := range parts {
		fmt.Fprintf(out, "\r\n--%s\r\n%s", boundary, part)
	}
	fmt.Fprintf(out, "\r\n--%s--\r\n", boundary)
	return out.Bytes()
}

// excerpt returns the start of text, on one line.
func excerpt(text string, size int) string {
	return syntax.Truncate(strings.Join(strings.Fields(syntax.OneLine(text)), " "), size)
}

func (r Report) header(boundary string) string {
	to := "undisclosed-recipients:;"
	if isWritable(addressPattern, r.To) {
		to = r.To
	}
	return "Date: " + r.Date.Format(time.RFC1123Z) + "\r\n" +
		"From: Mail Delivery System <MAILER-DAEMON@" + r.Reporter + ">\r\n" +
		"To: " + to + "\r\n" +
		formatField("Subject", formatText("Undelivered: "+cmp.Or(r.Subject, "(no subject)"))) +
		formatField("Message-ID", formatIDs(r.ID)) +
		formatField("In-Reply-To", formatIDs(r.MessageID)) +
		formatField("References", formatIDs(r.MessageID)) +
		"Auto-Submitted: auto-replied\r\n" + // RFC 3834 section 5
		"MIME-Version: 1.0\r\n" +
		"Content-Type: multipart/report; report-type=delivery-status;\r\n boundary=" + syntax.Quoted(boundary) + "\r\n"
}

// explanation is the part for people.
func (r Report) explanation() string {
	text := "Not delivered to " + r.Recipient + `. The reason given was "` + r.Reason + "\".\r\n"
	if advice := excerpt(r.Advice, maxLine); advice != "" {
		text += "\r\n" + advice + "\r\n"
	}
	if is7bit([]byte(text)) {
		return "Content-Type: text/plain; charset=utf-8\r\n\r\n" + text
	}
	var part strings.Builder
	_ = writeText(&part, strings.NewReader(text)) // neither end can fail
	return part.String()
}

// deliveryStatus is the part for programs, which is all ASCII (RFC 3464 section 2.1).
func (r Report) deliveryStatus() string {
	kind := "X-UMS;"
	if r.Remote {
		kind = "smtp;"
	}
	return "Content-Type: message/delivery-status\r\n\r\n" +
		"Reporting-MTA: dns; " + r.Reporter + "\r\n\r\n" +
		"Final-Recipient: " + typedAddress(r.Recipient) + "\r\n" +
		"Action: failed\r\n" +
		"Status: " + r.Status + "\r\n" +
		formatField("Diagnostic-Code", append([]string{kind}, strings.Fields(strings.Map(asciiOnly, r.Reason))...))
}

func asciiOnly(r rune) rune {
	if r > '~' {
		return '?'
	}
	return r
}

// typedAddress spells an address beyond ASCII as RFC 6533 section 3 says.
func typedAddress(address string) string {
	if strings.Map(asciiOnly, address) == address {
		return "rfc822; " + address
	}
	var text strings.Builder
	for _, r := range address {
		if r > '~' || strings.ContainsRune(` \+=`, r) {
			fmt.Fprintf(&text, `\x{%02X}`, r)
		} else {
			text.WriteRune(r)
		}
	}
	return "utf-8; " + syntax.Truncate(text.String(), maxUnbroken)
}

// original is the part by which a client finds the message that failed.
func (r Report) original() string {
	return "Content-Type: text/rfc822-headers\r\n\r\n" +
		cmp.Or(formatField("Subject", formatText(r.Subject)), "Subject:\r\n") +
		formatField("Message-ID", formatIDs(r.MessageID))
}
