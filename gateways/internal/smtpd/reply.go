package smtpd

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/emersion/go-smtp"

	"example.org/ums/ta/wire"
)

// maxText keeps a reply within the 512 bytes of RFC 5321 section 4.5.3.1.5.
const maxText = 480

// errLocal stands for every failure whose cause is none of the client's business.
var errLocal = Refuse(451, "4.3.0", "The mail system cannot do that just now; try again later")

// replies has the codes (RFC 5321 section 4.2.3, RFC 3463) of the kinds of error
// whose words the client is told.
var replies = map[wire.Kind]struct {
	code   int
	status string
}{
	wire.Invalid:     {550, "5.5.4"},
	wire.Denied:      {550, "5.7.1"},
	wire.NotFound:    {550, "5.1.1"},
	wire.NoAgent:     {550, "5.1.2"},
	wire.Exists:      {554, "5.0.0"},
	wire.Closed:      {550, "5.2.1"},
	wire.Expired:     {554, "5.4.7"},
	wire.TooLarge:    {552, "5.3.4"},
	wire.Unsupported: {554, "5.3.3"},
	wire.Cancelled:   {554, "5.0.0"},
	wire.Full:        {452, "4.2.2"},
	wire.DiskFull:    {452, "4.3.1"},
}

// Refuse returns the reply with that code, a status such as 5.7.1, and the text
// as one line of ASCII. A status that is malformed, or of another class than the
// code, becomes X.0.0. A 421 also ends the connection.
func Refuse(code int, status, text string) *smtp.SMTPError {
	var s smtp.EnhancedCode
	if _, err := fmt.Sscanf(status, "%1d.%3d.%3d", &s[0], &s[1], &s[2]); err != nil || s[0] != code/100 || min(s[1], s[2]) < 0 {
		s = smtp.EnhancedCode{code / 100, 0, 0}
	}
	return &smtp.SMTPError{Code: code, EnhancedCode: s, Message: tame(text)}
}

var leadingStatus = regexp.MustCompile(`^\d\.\d{1,3}\.\d{1,3} *`)

// Repeat returns another server's refusal as ours. Its text may start with a status.
func Repeat(code int, text string) *smtp.SMTPError {
	status := leadingStatus.FindString(text)
	return Refuse(code, status, text[len(status):])
}

// Reply returns what a client is told of err, which is not nil: the reply that
// it holds, or the one for its [wire.Kind]. Anything else is a 451 that gives no
// cause, so that no failure of ours makes mail bounce.
func Reply(err error) *smtp.SMTPError {
	if reply, ok := errors.AsType[*smtp.SMTPError](err); ok {
		s := reply.EnhancedCode
		return Refuse(reply.Code, fmt.Sprintf("%d.%d.%d", s[0], s[1], s[2]), reply.Message)
	}
	kind, _ := errors.AsType[wire.Kind](err)
	reply, ok := replies[kind]
	switch {
	case !ok:
		return errLocal
	case kind == wire.DiskFull: // Its words may name a directory.
		return Refuse(reply.code, reply.status, "The server is out of space; try again later")
	}
	if known, ok := errors.AsType[*wire.Error](err); ok && strings.HasPrefix(known.Status, reply.status[:2]) {
		reply.status = known.Status
	}
	return Refuse(reply.code, reply.status, err.Error())
}

func tame(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case r < ' ':
			return ' '
		case r > '~':
			return '?'
		}
		return r
	}, text)
	return text[:min(len(text), maxText)]
}
