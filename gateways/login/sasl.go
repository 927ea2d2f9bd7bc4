package login

import (
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/emersion/go-sasl"

	"example.org/ums/ua"
)

// These are both of the kind [ua.ErrLogin].
var (
	errIdentity  = fmt.Errorf("%w, and cannot act for another user", ua.ErrLogin)
	errMalformed = fmt.Errorf("%w, and this PLAIN response is malformed", ua.ErrLogin)
)

// Mechanisms returns the names of those that [Gate.SASL] has.
func Mechanisms() []string { return []string{sasl.Plain, sasl.Login} }

// SASL returns the server's side of one exchange, or false for an unknown
// mechanism. If the exchange gets to its end, conclude is given a result as of
// [Gate.Login]: it keeps the login, and returns the error in its protocol's form.
// The exchange fails with no other error.
func (g *Gate) SASL(ctx context.Context, from net.Addr, mechanism string, conclude func(*ua.Login, error) error) (sasl.Server, bool) {
	switch strings.ToUpper(mechanism) {
	case sasl.Plain:
		return &interview{questions: []string{""}, conclude: func(answers []string) error {
			return conclude(g.plain(ctx, from, answers[0]))
		}}, true
	case sasl.Login:
		// Clients compare these words, which draft-murchison-sasl-login records.
		return &interview{questions: []string{"Username:", "Password:"}, conclude: func(answers []string) error {
			return conclude(g.Login(ctx, from, answers[0], answers[1]))
		}}, true
	}
	return nil, false
}

// plain logs in by the message of RFC 4616, section 2.
func (g *Gate) plain(ctx context.Context, from net.Addr, message string) (*ua.Login, error) {
	fields := strings.SplitN(message, "\x00", 4)
	if len(fields) != 3 {
		return nil, errMalformed
	}
	identity, name, password := fields[0], fields[1], fields[2]
	if identity != "" && !strings.EqualFold(identity, name) {
		return nil, errIdentity
	}
	return g.Login(ctx, from, name, password)
}

// interview is a mechanism that asks fixed questions. An initial response
// answers the first.
type interview struct {
	questions, answers []string
	begun              bool
	conclude           func(answers []string) error
}

func (i *interview) Next(response []byte) (challenge []byte, done bool, err error) {
	if i.begun || response != nil {
		i.answers = append(i.answers, string(response))
	}
	i.begun = true
	if len(i.answers) < len(i.questions) {
		return []byte(i.questions[len(i.answers)]), false, nil
	}
	return nil, true, i.conclude(i.answers)
}
