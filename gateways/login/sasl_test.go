package login

import (
	"errors"
	"slices"
	"testing"

	"example.org/ums/ua"
)

func TestSASL(t *testing.T) {
	const none = "(no initial response)"
	for _, c := range []struct {
		mechanism             string
		responses, challenges []string
		want                  error
	}{
		{"PLAIN", []string{"\x00alice\x00right-alice"}, nil, nil},
		{"plain", []string{none, "Alice\x00alice\x00right-alice"}, []string{""}, nil},
		{"PLAIN", []string{"bob\x00alice\x00right-alice"}, nil, errIdentity},
		{"PLAIN", []string{"\x00alice\x00guess"}, nil, ua.ErrLogin},
		{"PLAIN", []string{"\x00alice\x00right-alice\x00"}, nil, errMalformed},
		{"PLAIN", []string{""}, nil, errMalformed},
		{"PLAIN", []string{none, none}, []string{""}, errMalformed},
		{"LOGIN", []string{none, "alice", "right-alice"}, []string{"Username:", "Password:"}, nil},
		{"LOGIN", []string{"alice", "right-alice"}, []string{"Password:"}, nil},
		{"LOGIN", []string{"alice", ""}, []string{"Password:"}, ua.ErrLogin},
	} {
		withGate(t, func(f *fixture) {
			var kept *ua.Login
			server, _ := f.SASL(f.Context(), at("192.0.2.1"), c.mechanism, func(login *ua.Login, err error) error {
				kept = login
				return err
			})
			var challenges []string
			var outcome error
			for _, text := range c.responses {
				response := []byte(text)
				if text == none {
					response = nil
				}
				challenge, done, err := server.Next(response)
				if outcome = err; !done {
					challenges = append(challenges, string(challenge))
				}
			}
			if !errors.Is(outcome, c.want) || (kept != nil) != (c.want == nil) || !slices.Equal(challenges, c.challenges) {
				f.Errorf("%s %q: challenges %q, login %v, error %v", c.mechanism, c.responses, challenges, kept, outcome)
			}
		})
	}
}

func TestAnUnknownMechanismIsRefused(t *testing.T) {
	withGate(t, func(f *fixture) {
		if _, ok := f.SASL(f.Context(), at("192.0.2.1"), "CRAM-MD5", nil); ok {
			f.Error("CRAM-MD5 is offered")
		}
	})
}
