package bus

import (
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"runtime/debug"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"example.org/ums/keys"
	"example.org/ums/ta/wire/link"
)

// doorman decides who gets in, first in the TLS handshake and then at CONNECT.
type doorman struct{ *Server }

func (d doorman) newTLSConfig() *tls.Config {
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{d.config.Signer.TLSCertificate()},
		ClientAuth:   tls.RequireAnyClientCert,
		// Every connection proves its key afresh.
		SessionTicketsDisabled: true,
		GetConfigForClient:     d.greet,
		VerifyConnection:       checkHandshake,
	}
}

// greet runs before any costly cryptography. It is also the only place where
// nats-server lets its host see a client's socket.
func (d doorman) greet(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	chosen := d.config.Versions.Choose(hello.SupportedProtos)
	version, err := link.Agreed(chosen)
	if !d.roster.arrive(hello.Conn, version) {
		return nil, errors.New("too many logins from one address")
	}
	if errors.Is(err, link.ErrOldServer) {
		d.mismatches.Do(func() {
			d.log.Warn("turned away a client that offers only newer versions of the protocol; upgrade umsd", "from", hello.Conn.RemoteAddr())
		})
	}
	// Even a refusal goes through the handshake, so that the client can believe it.
	config := d.tlsConfig.Clone()
	config.NextProtos = []string{chosen}
	return config, nil
}

func checkHandshake(state tls.ConnectionState) error {
	if _, err := link.Agreed(state.NegotiatedProtocol); err != nil {
		return err
	}
	// Certificates stay in memory for as long as the connection does.
	if chain := state.PeerCertificates; len(chain) != 1 || len(chain[0].Raw) > maxCertificate {
		return errors.New("the client must show one small certificate")
	}
	_, err := keys.PeerKey(state)
	return err
}

// Check is called by nats-server for each CONNECT. When it returns false, the
// client is told that it is not authorised, unless its socket has been closed.
func (d doorman) Check(login server.ClientAuthentication) bool {
	state := login.GetTLSConnectionState()
	if state == nil {
		return subtle.ConstantTimeCompare([]byte(login.GetOpts().Token), []byte(d.token)) == 1
	}
	lane := link.Lane(login.GetOpts().Username)
	key, err := keys.PeerKey(*state)
	if err != nil || d.roster.lanes[lane] == nil {
		return false
	}
	// The claim comes before Admit: a key that is revoked and then kicked is
	// either refused by the one or cut by the other.
	c := d.roster.claim(login.RemoteAddress(), login.GetID(), lane, key)
	seated := false
	for again := true; again; seated, again = d.roster.seat(c) {
		if c == nil || !d.admit(c) {
			return false
		}
	}
	if !seated {
		d.log.Debug("turned a login away for now", "lane", lane, "key", key, "address", c.address)
		return false
	}
	login.RegisterUser(confine(c, d.roster.lanes[lane].limits.Lifetime))
	return true
}

func (d doorman) admit(c *client) bool {
	defer func() {
		if cause := recover(); cause != nil {
			d.log.Error("admission panicked", "lane", c.lane, "panic", cause, "stack", string(debug.Stack()))
			d.roster.kickID(c.id) // a fault of ours is no refusal
		}
	}()
	return d.config.Admit(c.lane, c.key)
}

// confine lists all that a client may do. Neither list may ever be empty, which
// to nats-server means everything.
func confine(c *client, lifetime time.Duration) *server.User {
	user := &server.User{Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{link.RequestPrefix(c.lane, c.key) + ">"}},
		Subscribe: &server.SubjectPermission{Allow: []string{c.replyPrefix + ">", link.WakeSubject(c.key)}},
	}}
	if lifetime > 0 {
		user.ConnectionDeadline = time.Now().Add(lifetime)
	}
	return user
}
