package mesh

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// oldestServer is the first nats-server with the fixes for writes that were
// lost when a cluster's members changed.
var oldestServer = []int{2, 12, 3}

// External names a NATS cluster that someone else runs.
type External struct {
	URLs  []string
	Login Login
	// Roots, if set, are the authorities to trust, and make TLS a must.
	Roots *x509.CertPool
	// System is a login to the system account, through which the servers' sync
	// setting is read. Without one, SyncsAlways must be the operator's word for it.
	System      Login
	SyncsAlways bool
}

// Login is the path of a credentials file, or a user and password, or neither.
type Login struct{ Credentials, User, Password string }

func (e External) options(login Login) []nats.Option {
	options := []nats.Option{
		// A silent server is left for another before an election is over.
		nats.PingInterval(pingInterval), nats.MaxPingsOutstanding(pingsOut - 1), nats.FlusherTimeout(pingsOut * pingInterval),
		nats.UserInfo(login.User, login.Password),
	}
	if login.Credentials != "" {
		options = append(options, nats.UserCredentials(login.Credentials))
	}
	if e.Roots != nil {
		options = append(options, nats.Secure(&tls.Config{RootCAs: e.Roots}))
	}
	return options
}

// attach connects to the external cluster, and refuses one that could lose
// what it has confirmed.
func (m *Mesh) attach(ctx context.Context) (err error) {
	e := *m.config.External
	urls := strings.Join(e.URLs, ",")
	if e.System == (Login{}) && !e.SyncsAlways {
		return errors.New("NATS confirms writes before they are on disk unless every server has `jetstream { sync_interval: always }`, and only its system account can see that; " +
			"set it, and then either say so with nats_syncs_always = true under [cluster] (--nats-syncs-always), or give umsd a login to the system account")
	}
	err = m.connect(urls, append(e.options(e.Login),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				m.log.Warn("lost the connection to NATS", "error", err)
			}
		}),
		nats.ReconnectHandler(func(conn *nats.Conn) {
			m.log.Info("connected to NATS again", "server", conn.ConnectedServerName())
			if err := checkServer(conn); err != nil {
				m.log.Error("connected to an unfit NATS server", "error", err)
			}
		}))...)
	if err != nil {
		return fmt.Errorf("cannot connect to NATS at %s: %w; see that it runs, and check the nats settings under [cluster]", urls, err)
	}
	if err := checkServer(m.conn); err != nil {
		return err
	}
	if err := m.checkAccount(ctx); err != nil || e.System == (Login{}) {
		return err
	}
	if m.system, err = m.dial(urls, e.options(e.System)...); err != nil {
		return fmt.Errorf("cannot log in to the system account of NATS at %s: %w; check the nats_system settings under [cluster]", urls, err)
	}
	if err := m.checkServers(ctx); err != nil {
		return err
	}
	m.tasks.Go(m.keepChecking)
	return nil
}

// fitness is what matters of one server's set-up.
type fitness struct {
	name, version, cluster string
	maxPayload             int64
}

func (f fitness) check() error {
	version := make([]int, 3)
	_, _ = fmt.Sscanf(f.version, "%d.%d.%d", &version[0], &version[1], &version[2]) // what is missing counts as zero
	switch {
	case slices.Compare(version, oldestServer) < 0:
		return fmt.Errorf("the NATS server %s is version %s, which can lose confirmed writes; upgrade it to %d.%d.%d or later", f.name, f.version, oldestServer[0], oldestServer[1], oldestServer[2])
	case f.cluster == "":
		return fmt.Errorf("the NATS server %s is in no cluster, and ums keeps %d copies; name a cluster of at least %[2]d servers", f.name, copies)
	case f.maxPayload < maxPayload:
		return fmt.Errorf("the NATS server %s takes messages of %d bytes at most; set `max_payload: 2MB` or more on every server", f.name, f.maxPayload)
	}
	return nil
}

// checkServer judges the connected server by its greeting.
func checkServer(conn *nats.Conn) error {
	f := fitness{conn.ConnectedServerName(), conn.ConnectedServerVersion(), conn.ConnectedClusterName(), conn.MaxPayload()}
	if f.name == "" || !conn.IsConnected() { // The next server is judged when it answers.
		return nil
	}
	return f.check()
}

// checkAccount takes silence for an election, which passes.
func (m *Mesh) checkAccount(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, err := m.jetStream.AccountInfo(ctx)
	if errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
		return fmt.Errorf("the NATS server %s offers this login no JetStream; turn that on for the servers and for its account", m.conn.ConnectedServerName())
	}
	return nil
}

// checkServers judges every server that answers the system account.
func (m *Mesh) checkServers(ctx context.Context) error {
	inbox := m.system.NewInbox()
	answers, err := m.system.SubscribeSync(inbox)
	if err != nil {
		return err
	}
	defer func() { _ = answers.Unsubscribe() }()
	if err := m.system.PublishRequest("$SYS.REQ.SERVER.PING.VARZ", inbox, nil); err != nil {
		return err
	}
	// Nothing says how many will answer, so the end is a second of silence.
	for wait, heard := handshakeTimeout, false; ctx.Err() == nil; wait, heard = time.Second, true {
		message, err := answers.NextMsg(wait)
		if err != nil && heard {
			return nil
		}
		var answer server.ServerAPIVarzResponse
		if err != nil || json.Unmarshal(message.Data, &answer) != nil || answer.Data == nil {
			return errors.New("no NATS server shows its settings to the system login; see that this login is in the system account")
		}
		settings := answer.Data
		if err := (fitness{settings.Name, settings.Version, settings.Cluster.Name, int64(settings.MaxPayload)}).check(); err != nil {
			return err
		}
		if storage := settings.JetStream.Config; storage != nil && !storage.SyncAlways {
			return fmt.Errorf("the NATS server %s confirms writes before they are on disk; set `jetstream { sync_interval: always }` on every server, and restart them", settings.Name)
		}
	}
	return ctx.Err()
}

// keepChecking notices servers that were away at the start, or have changed.
func (m *Mesh) keepChecking() {
	for {
		select {
		case <-m.life.Done():
			return
		case <-time.After(10 * time.Minute):
		}
		if err := m.checkServers(m.life); err != nil && m.system.IsConnected() {
			m.log.Error("the NATS cluster is unfit", "error", err)
		}
	}
}
