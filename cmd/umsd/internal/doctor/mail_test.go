package doctor_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"example.org/ums/cmd/umsd/internal/doctor"
	"example.org/ums/gateways/door"
	"example.org/ums/gateways/relay"
	"example.org/ums/gateways/relay/mtasts"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

// sending has the patient send internet mail, to that port of other domains' servers.
func sending(p *doctor.Patient, port uint16) {
	finder := discover.New(p.Network)
	p.Relay = &relay.Config{
		Hostname: p.Hostname, Dir: p.Dir, Resolver: finder.Resolver(), DialGuarded: finder.DialGuarded, DialTrusted: finder.DialTrusted, SMTPPort: port,
	}
}

func TestRecordsAsPeoplePublishThem(t *testing.T) {
	t.Parallel()
	wanted := map[doctor.Purpose]string{
		doctor.MX: "10 mail.a.example.", doctor.SPF: "v=spf1 mx ~all", doctor.DKIM: "v=DKIM1; k=rsa; p=AAAABBBB", doctor.DMARC: "v=DMARC1; p=quarantine",
		doctor.MTASTS: "v=STSv1; id=new", doctor.Clients: "0 1 993 mail.a.example.", doctor.Alias: "mail.a.example.", doctor.Discovery: "0 0 443 a.example.",
	}
	for _, c := range []struct {
		purpose   doctor.Purpose
		published []string
		verdict   doctor.Verdict
		part      string
	}{
		{doctor.MX, []string{"MX 5 MAIL.A.example", "MX 20 spare.example"}, doctor.OK, ""},
		{doctor.MX, nil, doctor.Failure, "publish: the line"},
		{doctor.MX, []string{"MX 10 mail.a.example.a.example"}, doctor.Failure, `goes to "mail.a.example.a.example"`},
		{doctor.MX, []string{"MX 10 mail.a.example", "MX 10 old.example"}, doctor.Warning, "old.example"},
		{doctor.SPF, []string{`TXT "v=spf1 mx ~all"`, `TXT "verification=1"`, "MX 10 mail.a.example"}, doctor.OK, ""},
		{doctor.SPF, []string{`TXT "v=spf1 include:gone.example -all"`}, doctor.Failure, "not valid"},
		{doctor.SPF, []string{`TXT "v=spf1 ip4:127.0.0.0/8 " "-all"`}, doctor.OK, ""},
		{doctor.SPF, []string{`TXT "v=spf1 ip4:192.0.2.1 -all"`}, doctor.Failure, "gives fail for 127.0.0.1"},
		{doctor.SPF, []string{`TXT "v=spf1 mx ~all"`, `TXT "v=spf1 a ~all"`}, doctor.Failure, "2 records"},
		{doctor.SPF, []string{`TXT ""`}, doctor.Failure, "there is none"},
		{doctor.DKIM, []string{`TXT "k=rsa;p=AAAA " "BBBB;"`}, doctor.OK, ""},
		{doctor.DKIM, []string{`TXT "v=DKIM1; k=rsa; p=AAAA"`}, doctor.Failure, "cut short"},
		{doctor.DKIM, []string{`TXT "v=DKIM1; k=rsa; p=CCCC"`}, doctor.Failure, "does not have the key"},
		{doctor.DKIM, nil, doctor.Failure, "there is none"},
		{doctor.DMARC, []string{`TXT "v=DMARC1;p=reject;rua=mailto:d@a.example"`}, doctor.OK, ""},
		{doctor.DMARC, []string{`TXT "v=DMARC1; p=none"`}, doctor.Warning, "forged"},
		{doctor.DMARC, []string{`TXT "v=DMARC1; p=junk"`}, doctor.Failure, "not valid"},
		{doctor.DMARC, nil, doctor.Warning, "there is none"},
		{doctor.MTASTS, []string{`TXT "v=STSv1; id=old"`}, doctor.Warning, "another policy"},
		{doctor.MTASTS, []string{`TXT "v=STSv1; id=new;"`}, doctor.Failure, "cannot be fetched"},
		{doctor.Clients, []string{"SRV 5 5 993 mail.a.example"}, doctor.OK, ""},
		{doctor.Clients, []string{"SRV 0 1 143 mail.a.example"}, doctor.Warning, "mail.a.example:993"},
		{doctor.Alias, []string{"A 127.0.0.1"}, doctor.OK, ""},
		{doctor.Alias, []string{"A 127.0.0.2"}, doctor.Warning, "127.0.0.2"},
		{doctor.Discovery, []string{"SRV 0 0 0 ."}, doctor.Warning, "peer link"},
	} {
		p, internet := newPatient(t)
		sending(&p, 0)
		internet.Add("mail.a.example A 127.0.0.1")
		for _, data := range c.published {
			internet.Add("a.example " + data)
		}
		p.Records = []doctor.Record{{Purpose: c.purpose, Domain: "a.example", Name: "a.example", Value: wanted[c.purpose], Line: "the line"}}
		want(t, doctor.Examine(t.Context(), p), string(c.purpose)+" a.example", c.verdict, c.part)

		internet.Break("a.example")
		want(t, doctor.Examine(t.Context(), p), string(c.purpose)+" a.example", doctor.Failure, "DNS does not answer")
	}
}

func TestTheHostAndItsWayBack(t *testing.T) {
	t.Parallel()
	p, internet := newPatient(t)
	sending(&p, 0)
	want(t, doctor.Examine(t.Context(), p), "address mail.a.example", doctor.Failure, "A record")

	internet.Add("mail.a.example A 127.0.0.1", "mail.a.example A 127.0.0.2", "mail.a.example AAAA ::1",
		"1.0.0.127.in-addr.arpa PTR Mail.a.example", "2.0.0.127.in-addr.arpa PTR host-2.provider.example")
	findings := doctor.Examine(t.Context(), p)
	want(t, findings, "PTR 127.0.0.1", doctor.OK, "")
	want(t, findings, "PTR 127.0.0.2", doctor.Warning, "host-2.provider.example")
	want(t, findings, "PTR ::1", doctor.Failure, "smarthost")
}

func TestTheDocumentMustBeThisServers(t *testing.T) {
	t.Parallel()
	p, internet := newPatient(t)
	p.Network.Allow = nil // Its own site may well have a private address.
	p.State.Link = wire.PeerLink{Domain: "a.example", Key: keys.NewSecret().Signer().Public(), Endpoints: []string{shut(t)}}
	p.Records = []doctor.Record{
		{Purpose: doctor.Discovery, Domain: "a.example", Name: "_ums._tcp.a.example"},
		{Purpose: doctor.Discovery, Domain: "b.example", Name: "_ums._tcp.b.example"},
	}
	serving := func(key keys.Public, endpoints ...string) []doctor.Finding {
		internet.Publish("a.example", discover.Handler(discover.Record{Domain: "a.example", Key: key, Endpoints: endpoints}))
		return doctor.Examine(t.Context(), p)
	}
	const name = "SRV _ums._tcp.a.example"
	want(t, doctor.Examine(t.Context(), p), name, doctor.Warning, "mail to them waits")
	own := p.State.Link
	want(t, serving(own.Key, own.Endpoints...), name, doctor.OK, "")
	want(t, serving(own.Key, "old.a.example:4642"), name, doctor.Warning, "old.a.example:4642")
	findings := serving(keys.NewSecret().Signer().Public(), own.Endpoints...)
	want(t, findings, name, doctor.Failure, "has the key")
	want(t, findings, "SRV _ums._tcp.b.example", doctor.OK, "further domain")

	internet.Publish("a.example", http.NotFoundHandler())
	internet.Publish("b.example", http.NotFoundHandler())
	findings = doctor.Examine(t.Context(), p)
	want(t, findings, name, doctor.Failure, "status 404")
	want(t, findings, "SRV _ums._tcp.b.example", doctor.Failure, "waits")
}

func TestThePolicyThatIsServed(t *testing.T) {
	t.Parallel()
	p, internet := newPatient(t)
	p.Policy = mtasts.Policy{Mode: mtasts.Enforce, MX: []string{"mail.a.example"}, MaxAge: time.Hour}
	p.Records = []doctor.Record{{Purpose: doctor.MTASTS, Domain: "a.example", Name: "_mta-sts.a.example", Value: p.Policy.Record()}}
	internet.Add(`_mta-sts.a.example TXT "` + p.Policy.Record() + `"`)
	for verdict, served := range map[doctor.Verdict]mtasts.Policy{
		doctor.OK:      p.Policy,
		doctor.Warning: {Mode: mtasts.Testing, MX: []string{"old.a.example"}, MaxAge: time.Hour},
		doctor.Failure: {Mode: mtasts.Enforce, MX: []string{"old.a.example"}, MaxAge: time.Hour},
	} {
		internet.Serve("mta-sts.a.example", served)
		want(t, doctor.Examine(t.Context(), p), "MTA-STS _mta-sts.a.example", verdict, "served")
	}
}

// greeter is the part of a mail server that takes no mail.
type greeter struct{ smtp.Session }

func (greeter) Logout() error { return nil }

func TestTheWayOut(t *testing.T) {
	t.Parallel()
	p, internet := newPatient(t)
	listener := listen(t)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return greeter{}, nil }))
	go server.Serve(listener) //nolint:errcheck // It ends with its listener.
	open, closed := listener.Addr().String(), shut(t)
	internet.Add("b.example MX 10 mx.b.example", "mx.b.example A 127.0.0.1")

	sending(&p, portOf(closed))
	want(t, doctor.Examine(t.Context(), p), "outbound", doctor.Skipped, "--to")
	p.State.Queue = steward.Queue{{Domain: "b.example", Internet: true}: {Count: 1, Since: time.Now()}}
	want(t, doctor.Examine(t.Context(), p), "outbound to b.example", doctor.Warning, "port 25")
	p.Recipients = []keys.Domain{"b.example"}
	want(t, doctor.Examine(t.Context(), p), "outbound to b.example", doctor.Failure, "refused")

	sending(&p, portOf(open))
	want(t, doctor.Examine(t.Context(), p), "outbound to b.example", doctor.OK, "mx.b.example")

	p.Relay.Smarthost, p.Relay.OldServer = relay.Smarthost{Address: open}, closed
	findings := doctor.Examine(t.Context(), p)
	want(t, findings, "smarthost "+open, doctor.OK, "")
	want(t, findings, "old_server "+closed, doctor.Failure, "refused")
	p.Relay.Smarthost.User = "example"
	want(t, doctor.Examine(t.Context(), p), "smarthost "+open, doctor.Failure, "offers no login")
}

// writeCertificate saves one that signs for itself, with its key, and lasts for 90 days until an end.
func writeCertificate(t *testing.T, path string, end time.Time, names ...string) *x509.Certificate {
	t.Helper()
	key := check.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	template := &x509.Certificate{DNSNames: names, NotBefore: end.AddDate(0, 0, -90), NotAfter: end}
	der := check.Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))(t)
	both := slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: check.Must(x509.MarshalECPrivateKey(key))(t)}),
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
	)
	check.OK(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, both, 0o600)))
	return check.Must(x509.ParseCertificate(der))(t)
}

func TestCertificates(t *testing.T) {
	t.Parallel()
	p, internet := newPatient(t)
	const host = "mail.a.example"
	p.Certificates = door.Settings{Names: []string{host, "a.example"}, Dir: p.Dir}
	p.Certificates.CertFile, p.Certificates.KeyFile = internet.CertificateFiles(host)
	findings := doctor.Examine(t.Context(), p)
	want(t, findings, host, doctor.OK, "valid until")
	want(t, slices.DeleteFunc(findings, func(f doctor.Finding) bool { return f.Area != doctor.Certificate }), "a.example", doctor.Warning, "does not cover")

	p.Certificates.CertFile, _ = internet.CertificateFiles(host)
	want(t, doctor.Examine(t.Context(), p), host, doctor.Failure, "belong together")

	p.Certificates = door.Settings{Names: []string{host}, Dir: p.Dir, ACME: &door.ACME{Directory: "https://ca.example/directory"}}
	want(t, doctor.Examine(t.Context(), p), host, doctor.Failure, "issued none")
	path := filepath.Join(p.Dir, "acme", "ca.example", host)
	writeCertificate(t, path, time.Now().AddDate(0, 0, 60), host)
	want(t, doctor.Examine(t.Context(), p), host, doctor.Failure, "not trusted")
	for _, c := range []struct {
		days    int
		name    string
		verdict doctor.Verdict
		part    string
	}{
		{60, host, doctor.OK, "valid"}, {5, host, doctor.Warning, "expires"}, {-1, host, doctor.Failure, "expired"},
		{100, host, doctor.Failure, "clock"}, {60, "old.a.example", doctor.Failure, "does not cover"},
	} {
		p.Network.Roots.AddCert(writeCertificate(t, path, time.Now().AddDate(0, 0, c.days), c.name))
		want(t, doctor.Examine(t.Context(), p), host, c.verdict, c.part)
	}
}
