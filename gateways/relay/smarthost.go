package relay

import (
	"encoding/base64"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/emersion/go-sasl"
)

// implicitPort is where submission starts with TLS (RFC 8314, section 3.3).
const implicitPort = "465"

// Smarthost is a server that sends the organisation's mail on.
type Smarthost struct {
	// Address is its HOST:PORT.
	Address string
	// User is empty for no login.
	User, Password string
	// Lax lets mail go to it without TLS, or with any certificate. So it always
	// may on loopback; off loopback, a password never does.
	Lax bool
}

func (s Smarthost) host(dial Dial) host {
	name, port, _ := net.SplitHostPort(s.Address)
	ip, _ := netip.ParseAddr(name)
	loopback := ip.IsLoopback() || strings.EqualFold(name, "localhost")
	h := host{address: s.Address, dial: dial, implicit: port == implicitPort, verify: !loopback && (!s.Lax || s.User != "")}
	if s.User != "" {
		h.login = s.login
	}
	return h
}

func (s Smarthost) login(offered []string) (sasl.Client, error) {
	switch {
	case slices.Contains(offered, sasl.Plain):
		return sasl.NewPlainClient("", s.User, s.Password), nil
	case slices.Contains(offered, sasl.Login):
		return &loginClient{s.User, s.Password}, nil
	default:
		return nil, errors.New("it offers no login by PLAIN or LOGIN; check the smarthost's port and user")
	}
}

// loginClient answers the prompts of LOGIN in turn. The library's insists on
// their wording, in which servers differ.
type loginClient []string

func (*loginClient) Start() (string, []byte, error) { return sasl.Login, nil, nil }

func (c *loginClient) Next([]byte) ([]byte, error) {
	if len(*c) == 0 {
		return nil, sasl.ErrUnexpectedServerChallenge
	}
	answer := (*c)[0]
	*c = (*c)[1:]
	return []byte(answer), nil
}

// logIn follows RFC 4954, section 4.
func (s *session) logIn(client sasl.Client) error {
	encode := base64.StdEncoding.EncodeToString
	mechanism, answer, err := client.Start()
	if err != nil {
		return err
	}
	line := strings.TrimSpace("AUTH " + mechanism + " " + encode(answer))
	for {
		_, err := s.command(2, line)
		if prompt, _ := errors.AsType[reply](err); prompt.code != 334 {
			return err
		}
		if answer, err = client.Next(nil); err != nil {
			return err
		}
		line = encode(answer)
	}
}
