package mesh

import (
	"crypto/tls"
	"errors"
	"net"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
)

// meet runs the handshake of a route, and reports whether both ends accept it.
func meet(t *testing.T, dialling *tls.Config, answering *door) bool {
	listener := check.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	near := check.Must(net.Dial("tcp", listener.Addr().String()))(t)
	defer near.Close()
	far := check.Must(listener.Accept())(t)
	defer far.Close()
	answered := make(chan error)
	go func() { answered <- tls.Server(far, answering.tlsConfig()).Handshake() }()
	return errors.Join(tls.Client(near, dialling).Handshake(), <-answered) == nil
}

func doorOf(t *testing.T, secret keys.Secret, stands standing) *door {
	d := newDoor(newMesh(Config{Dir: t.TempDir(), Domain: "a.example", Secret: secret, Name: "node:4643"}, copies))
	d.stands = stands
	return d
}

func TestBlankNodesMeetOnlyThroughTheFounder(t *testing.T) {
	secret := keys.NewSecret()
	a, b, c := doorOf(t, secret, blank), doorOf(t, secret, blank), doorOf(t, secret, blank)
	check.Equal(t, "two blank nodes", meet(t, a.tlsConfig(), b), false)
	check.Equal(t, "one and a settled one", meet(t, a.tlsConfig(), doorOf(t, secret, settled)), true)
	check.Equal(t, "the two after that", meet(t, a.tlsConfig(), b), false)
	check.Equal(t, "one and the founder", meet(t, a.tlsConfig(), doorOf(t, secret, founder)), true)
	check.Equal(t, "the two after that", meet(t, a.tlsConfig(), b), true)
	check.Equal(t, "the second and a third", meet(t, b.tlsConfig(), c), false)
}

func TestARouteMustProveTheKey(t *testing.T) {
	secret := keys.NewSecret()
	own := doorOf(t, secret, settled)
	stolen := check.Must(own.certificate())(t)
	stranger := keys.NewSecret().Signer().TLSCertificate()
	stolen.PrivateKey = stranger.PrivateKey
	for name, shown := range map[string]*tls.Certificate{"none": {}, "another key": &stranger, "a node's, without its key": stolen} {
		config := own.tlsConfig()
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return shown, nil }
		check.Equal(t, "as certificate "+name, meet(t, config, own), false)
	}
	check.Equal(t, "a node", meet(t, own.tlsConfig(), own), true)
}
