package mesh

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"golang.org/x/time/rate"

	"example.org/ums/internal/durable"
	"example.org/ums/keys"
)

// standing is how far a node has come into its cluster.
//
// Any three servers with no state will start a JetStream of their own if they
// meet, though one exists. So two blank nodes get no route to each other, until
// one of them has heard from JetStream's leader or has met the founder.
type standing string

const (
	blank    standing = "blank"    // has no state of JetStream's
	founder  standing = "founder"  // has none, and the cluster is to start from it
	founding standing = "founding" // has none, and has met a founder that had none
	settled  standing = "settled"  // has caught up with JetStream's leader at some time
)

const (
	// routeProtocol is the ALPN name of routes.
	routeProtocol = "ums-route/1"
	// settledFile lies among JetStream's files, and so is lost when they are.
	settledFile = "settled"
	// patience is how long a new node hopes for its own cluster after meeting another.
	patience = 3 * time.Second
)

// door decides in the TLS handshake which routes are made. Both ends must prove
// the one key that the cluster's secret and domain give.
type door struct {
	*Mesh
	signer     keys.Signer
	complaints *rate.Limiter

	mu        sync.Mutex
	stands    standing
	stranger  error     // the first node of another cluster that this one dialled
	estranged time.Time // when
	named     map[string]time.Time
}

func newDoor(m *Mesh) *door {
	d := &door{
		Mesh:       m,
		signer:     m.config.Secret.Derive("route").Signer(),
		complaints: rate.NewLimiter(rate.Every(10*time.Second), 10),
		stands:     blank,
		named:      map[string]time.Time{},
	}
	if _, err := os.Stat(d.settledPath()); err == nil {
		d.stands = settled
	} else if m.config.Founder {
		d.stands = founder
	}
	return d
}

func (d *door) settledPath() string {
	return filepath.Join(d.config.Dir, server.JetStreamStoreDir, settledFile)
}

func (d *door) standing() standing {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stands
}

// badge is what a node says of itself. It is believed only with the right key.
type badge struct{ standing, domain, name string }

func (b badge) String() string { return b.standing + " " + b.domain + " " + b.name }

func readBadge(text string) badge {
	var b badge
	_, _ = fmt.Sscanf(text, "%20s %253s %260s", &b.standing, &b.domain, &b.name) // a stranger's may lack any part
	return b
}

func (d *door) certificate() (*tls.Certificate, error) {
	own := d.signer.NamedTLSCertificate(badge{string(d.standing()), string(d.config.Domain), d.config.Name}.String())
	return &own, nil
}

// tlsConfig is for dialling, and leads to another for answering.
func (d *door) tlsConfig() *tls.Config {
	answering := &tls.Config{
		MinVersion:             tls.VersionTLS13,
		NextProtos:             []string{routeProtocol},
		GetCertificate:         func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return d.certificate() },
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		VerifyConnection:       d.admit,
	}
	// A dialler hangs up on the wrong key before it shows its certificate, so
	// it names itself in its first words.
	hello := badge{d.tag, string(d.config.Domain), d.config.Name}.String()
	return &tls.Config{
		MinVersion:           tls.VersionTLS13,
		NextProtos:           []string{routeProtocol, hello[:min(len(hello), 255)]},
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return d.certificate() },
		InsecureSkipVerify:   true, // the key is pinned instead
		VerifyConnection:     d.dialled,
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			d.greet(hello)
			return answering, nil
		},
	}
}

var errStranger = errors.New("the other end has not the cluster's key")

func (d *door) admit(state tls.ConnectionState) error {
	if key, err := keys.PeerKey(state); err != nil || key != d.signer.Public() {
		return errStranger
	}
	other := standing(readBadge(state.PeerCertificates[0].Subject.CommonName).standing)
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.stands == blank && other == founder:
		d.stands = founding
	case d.stands == blank && other == blank:
		return errors.New("neither node has met the cluster yet")
	}
	return nil
}

func (d *door) dialled(state tls.ConnectionState) error {
	err := d.admit(state)
	if !errors.Is(err, errStranger) || state.NegotiatedProtocol != routeProtocol {
		return err
	}
	other := readBadge(state.PeerCertificates[0].Subject.CommonName)
	d.complain("dialled a node of another cluster", other)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stranger == nil {
		d.estranged = time.Now()
		d.stranger = fmt.Errorf("node %s is refused by %q, because %s; empty this node's directory and join with the link that `umsd cluster link` prints there",
			d.config.Name, other.name, d.difference(other))
	}
	return err
}

func (d *door) greet(hello *tls.ClientHelloInfo) {
	if len(hello.SupportedProtos) != 2 || !slices.Contains(hello.SupportedProtos, routeProtocol) {
		return
	}
	if other := readBadge(hello.SupportedProtos[1]); other.standing != d.tag {
		d.complain("refused a node of another cluster", other, "from", hello.Conn.RemoteAddr().String())
	}
}

func (d *door) difference(other badge) string {
	if !strings.EqualFold(other.domain, string(d.config.Domain)) {
		return fmt.Sprintf("its domain is %q, not %s", other.domain, d.config.Domain)
	}
	return "it has another cluster's key"
}

// complain logs a node once in ten minutes, and only a few nodes: anyone can
// make up names.
func (d *door) complain(what string, other badge, more ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for name, at := range d.named {
		if time.Since(at) > 10*time.Minute {
			delete(d.named, name)
		}
	}
	if _, named := d.named[other.name]; !named && d.complaints.Allow() {
		d.named[other.name] = time.Now()
		d.log.Warn(what, append([]any{"node", other.name, "why", d.difference(other)}, more...)...)
	}
}

// watch sees a new node into its cluster, or finds that it has come to another.
func (d *door) watch() {
	for met := false; d.standing() != settled; {
		select {
		case <-d.life.Done():
			return
		case <-time.After(50 * time.Millisecond):
		}
		met = met || d.server.NumRemotes() > 0
		current := met && d.server.JetStreamIsCurrent()
		if current {
			if err := durable.WriteFile(d.settledPath(), nil); err != nil {
				d.log.Warn("cannot note that this node has met its cluster", "error", err)
			}
		}
		d.mu.Lock()
		if current {
			d.stands = settled
		} else if !met && d.stranger != nil && time.Since(d.estranged) > patience {
			d.refuse(d.stranger)
		}
		d.mu.Unlock()
	}
}
