package mail

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/smtp"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/emersion/go-msgauth/dkim"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/discover/discovertest"
)

// serveEveryPort returns the addresses that the ready line names.
func serveEveryPort(t *testing.T, s *rig.Server) map[string]string {
	t.Helper()
	var flags []string
	for _, name := range []string{"web", "mx", "smtp", "smtps", "imap", "imaps"} {
		flags = append(flags, "--"+name, "127.0.0.1:0")
	}
	s.Serve(flags...)
	at := map[string]string{}
	for _, named := range regexp.MustCompile(`, (\w+) on ([\d.:]+)`).FindAllStringSubmatch(s.Stderr.String(), -1) {
		at[named[1]] = named[2]
	}
	return at
}

func offersSTARTTLS(t *testing.T, address string) bool {
	t.Helper()
	client, err := smtp.Dial(address)
	check.OK(t, err)
	defer client.Close()
	offered, _ := client.Extension("STARTTLS")
	return offered
}

// page gets a URL from the server at address, whatever host it names.
func page(t *testing.T, address, url string, secure *tls.Config) string {
	t.Helper()
	client := http.Client{Transport: &http.Transport{
		TLSClientConfig: secure, DisableKeepAlives: true,
		DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", address) },
	}}
	response, err := client.Get(url)
	check.OK(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check.OK(t, err)
	return response.Status + "\n" + string(text)
}

func TestPortsWithoutACertificate(t *testing.T) {
	t.Parallel()
	s := rig.NewServer(t, "a.example")
	at := serveEveryPort(t, s)
	if !offersSTARTTLS(t, at["mx"]) || offersSTARTTLS(t, at["smtp"]) {
		t.Error("want STARTTLS at the MX, and none for submission on loopback")
	}
	for _, name := range []string{"smtps", "imaps"} {
		conn, err := tls.Dial("tcp", at[name], &tls.Config{InsecureSkipVerify: true})
		check.OK(t, err)
		defer conn.Close()
		check.OK(t, conn.ConnectionState().PeerCertificates[0].VerifyHostname("a.example"))
	}
	rig.WantContains(t, s.Stderr.String(), `level=INFO msg="using a self-signed certificate`)
	rig.WantContains(t, page(t, at["web"], "http://a.example/.well-known/mta-sts.txt", nil), "404 Not Found")
	settings := page(t, at["web"], "http://a.example/.well-known/autoconfig/mail/config-v1.1.xml", nil)
	for name, security := range map[string]string{"imaps": "SSL", "imap": "plain", "smtps": "SSL", "smtp": "plain"} {
		_, port, _ := net.SplitHostPort(at[name])
		rig.WantContains(t, settings, fmt.Sprintf("<port>%s</port>\n      <socketType>%s<", port, security))
	}
	s.Stop() // With connections open.
}

func TestPortsWithACertificate(t *testing.T) {
	t.Parallel()
	s, internet := rig.NewServer(t, "a.example"), discovertest.Start(t)
	certFile, keyFile := internet.CertificateFiles("a.example", "*.a.example")
	s.Configure("[tls]", "[tls]", fmt.Sprintf("cert_file = %q\nkey_file = %q", certFile, keyFile))
	at, secure := serveEveryPort(t, s), &tls.Config{RootCAs: internet.Config().Roots}
	if !offersSTARTTLS(t, at["smtp"]) {
		t.Error("submission offers no STARTTLS")
	}
	rig.WantContains(t, page(t, at["web"], "https://a.example/.well-known/ums", secure), `"domain": "a.example"`)
	rig.WantContains(t, page(t, at["web"], "https://mta-sts.a.example/.well-known/mta-sts.txt", secure), "mode: enforce\r\nmx: a.example\r\n")
	rig.WantContains(t, page(t, at["web"], "https://autoconfig.a.example/mail/config-v1.1.xml", secure), "STARTTLS")
}

func TestThePrintedRecordsAreEnoughForInternetMail(t *testing.T) {
	t.Parallel()
	a, b, internet := rig.NewServer(t, "a.example"), rig.NewServer(t, "b.example"), discovertest.Start(t)
	certFile, keyFile := internet.CertificateFiles("mail.b.example")
	b.Configure("[tls]", "[tls]", fmt.Sprintf("cert_file = %q\nkey_file = %q", certFile, keyFile))
	b.Configure(`#hostname = "mail.b.example"`, `hostname = "mail.b.example"`)
	b.Configure("#plain = false", "plain = true")
	at, network := serveEveryPort(t, b), internet.Config()
	internet.Add(a.Umsd("dns"), b.Umsd("dns"), "mail.b.example A 127.0.0.1")
	internet.Serve("mta-sts.b.example", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: at["web"]}))

	_, port, _ := net.SplitHostPort(at["mx"])
	a.Configure("#send = true", "send = true", "remote_port = "+port)
	a.Configure("enabled = false", "enabled = false", `allow = ["127.0.0.1/32"]`,
		fmt.Sprintf("resolver = %q\nhttps_port = %d\nca_file = %q", network.Resolver, network.HTTPSPort, internet.CAFile()))
	a.Serve()
	alice, bob := a.AddUser("alice"), b.AddUser("bob")
	alice.Send(bob.Address, "-s", "By SMTP", "-m", "Hello.", "--wait")

	rig.WantContains(t, string(rig.ReadFile(t, filepath.Join(a.Dir, "mta-sts", "b.example"))), "enforce")
	mail := bob.Start("read", "--raw", rig.Only(t, bob.Ls()).ID).Exits(0)
	rig.WantContains(t, mail, "with ESMTPS")
	results, err := dkim.VerifyWithOptions(strings.NewReader(mail), &dkim.VerifyOptions{
		LookupTXT: func(name string) ([]string, error) {
			return discover.New(network).Resolver().LookupTXT(t.Context(), name+".")
		},
	})
	check.OK(t, err)
	check.OK(t, rig.Only(t, results).Err)
}
