package relay

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"example.org/ums/ta/wire"
)

// The bounds on a reply, far above those of RFC 5321, section 4.5.3.1.5.
const (
	maxReplyLine  = 4096
	maxReplyLines = 200
)

var (
	replyLine    = regexp.MustCompile(`^([2-5][0-9][0-9])(?:([ -])(.*))?$`)
	statusPrefix = regexp.MustCompile(`^([245]\.[0-9]{1,3}\.[0-9]{1,3})(?: |$)`) // RFC 2034, section 4
)

// reply is what a host said, in at least one line.
type reply struct {
	code  int
	lines []string
}

// readReply follows RFC 5321, section 4.2.
func readReply(in *bufio.Reader) (reply, error) {
	var lines []string
	for len(lines) < maxReplyLines {
		line, err := in.ReadSlice('\n')
		switch {
		case errors.Is(err, io.EOF):
			return reply{}, errors.New("it closed the connection")
		case errors.Is(err, bufio.ErrBufferFull):
			return reply{}, errors.New("a line of its reply is too long")
		case err != nil:
			return reply{}, err
		}
		parts := replyLine.FindStringSubmatch(strings.TrimRight(string(line), "\r\n"))
		if parts == nil {
			return reply{}, fmt.Errorf("it said %.60q, which is not SMTP", line)
		}
		if lines = append(lines, parts[3]); parts[2] != "-" {
			code, err := strconv.Atoi(parts[1])
			return reply{code, lines}, err
		}
	}
	return reply{}, errors.New("its reply has too many lines")
}

// Error returns the reply on one line, with its status only once.
func (r reply) Error() string {
	words := []string{strconv.Itoa(r.code), r.lines[0]}
	for _, line := range r.lines[1:] {
		words = append(words, statusPrefix.ReplaceAllString(line, ""))
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// detail is the host's status without its class, such as "1.1" of 5.1.1.
func (r reply) detail() string {
	if found := statusPrefix.FindStringSubmatch(r.lines[0]); found != nil {
		return found[1][len("5."):]
	}
	return "0.0"
}

// crowded reports whether a refusal of a recipient may mean that the envelope
// has too many (RFC 5321, section 4.5.3.1.10).
func (r reply) crowded() bool {
	return r.code == 452 && r.detail() == "0.0" || (r.code == 452 || r.code == 552) && r.detail() == "5.3"
}

// verdict is what a refusal of the message means for it.
func (r reply) verdict(host string) *wire.Error {
	kind, detail := wire.Invalid, r.detail()
	switch {
	// 530 asks for TLS or a login, which is no fault of the message.
	case r.code/100 != 5 || r.code == 530 || r.crowded():
		return r.passing(host)
	case strings.HasPrefix(detail, "1."):
		kind = wire.NotFound
	case detail == "3.4" || detail == "2.3" || r.code == 552 && detail == "0.0":
		kind = wire.TooLarge
	}
	return r.as(kind, "5."+detail, host)
}

func (r reply) passing(host string) *wire.Error { return r.as(wire.Unavailable, "4."+r.detail(), host) }

// as starts with the reply itself, as a delivery report quotes one.
func (r reply) as(kind wire.Kind, status, host string) *wire.Error {
	return failure(kind, status, "%.400s (said %s)", r.Error(), host)
}

// failure returns an error with a status of RFC 3463.
func failure(kind wire.Kind, status, format string, args ...any) *wire.Error {
	err := kind.Errorf(format, args...)
	err.Status = status
	return err
}
