package door

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/acme"

	"example.org/ums/internal/check"
)

// authority has as much of RFC 8555 as one client needs. It checks challenges,
// at the addresses that the test gives it, and no signatures. An order, its
// authorization, its challenge and its certificate all go by the host's name.
type authority struct {
	*httptest.Server
	t    *testing.T
	key  *ecdsa.PrivateKey
	root *x509.Certificate
	// challenge is the one type on offer, and is checked at address.
	challenge, address string

	mu         sync.Mutex // held for each request
	thumbprint string     // of the account's key
	status     map[string]string
	issued     map[string][]byte
	orders     int
}

// request has the fields of all the payloads.
type request struct {
	Identifiers []struct{ Value string }
	CSR         string
}

func newAuthority(t *testing.T, challenge string) *authority {
	a := &authority{t: t, challenge: challenge, status: map[string]string{}, issued: map[string][]byte{}}
	a.key = check.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	root := &x509.Certificate{Subject: pkix.Name{CommonName: "root"}, IsCA: true, BasicConstraintsValid: true, NotAfter: time.Now().AddDate(1, 0, 0)}
	a.root = check.Must(x509.ParseCertificate(check.Must(x509.CreateCertificate(rand.Reader, root, root, a.key.Public(), a.key))(t)))(t)
	a.Server = httptest.NewServer(a)
	t.Cleanup(a.Close)
	return a
}

func (a *authority) client(name string) *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(a.root)
	return &tls.Config{RootCAs: roots, ServerName: name}
}

func (a *authority) ordered() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.orders
}

func unbase(text string) []byte {
	data, _ := base64.RawURLEncoding.DecodeString(text)
	return data
}

func (a *authority) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	// A part that a request lacks stays empty.
	var signed struct{ Protected, Payload string }
	var header struct{ JWK json.RawMessage }
	var asked request
	_ = json.NewDecoder(r.Body).Decode(&signed)
	_ = json.Unmarshal(unbase(signed.Protected), &header)
	_ = json.Unmarshal(unbase(signed.Payload), &asked)

	w.Header().Set("Replay-Nonce", rand.Text())
	switch resource, name, _ := strings.Cut(r.URL.Path[1:], "/"); resource {
	case "directory":
		fmt.Fprintf(w, `{"newNonce": "%s/nonce", "newAccount": "%[1]s/account", "newOrder": "%[1]s/new-order"}`, a.URL)
	case "account":
		digest := sha256.Sum256(header.JWK) // The client writes it in the form of RFC 7638.
		a.thumbprint = base64.RawURLEncoding.EncodeToString(digest[:])
		w.Header().Set("Location", a.URL+"/account")
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"status": "valid"}`)
	case "new-order":
		name = asked.Identifiers[0].Value
		a.orders++
		a.status[name] = acme.StatusPending
		a.order(w, http.StatusCreated, name, acme.StatusPending)
	case "authorization":
		fmt.Fprintf(w, `{"status": %q, "identifier": {"type": "dns", "value": %q}, "challenges": [{"type": %q, "url": "%s/challenge/%[2]s", "token": "token"}]}`,
			a.status[name], name, a.challenge, a.URL)
	case "challenge":
		if a.status[name] = acme.StatusInvalid; a.proves(name) {
			a.status[name] = acme.StatusValid
		}
		fmt.Fprintf(w, `{"status": %q}`, a.status[name])
	case "order":
		a.order(w, http.StatusOK, name, acme.StatusReady)
	case "finalize":
		a.issue(name, asked.CSR)
		a.order(w, http.StatusOK, name, acme.StatusValid)
	case "certificate":
		_ = pem.Encode(w, &pem.Block{Type: "CERTIFICATE", Bytes: a.issued[name]})
	}
}

func (a *authority) order(w http.ResponseWriter, code int, name, status string) {
	w.Header().Set("Location", a.URL+"/order/"+name)
	w.WriteHeader(code)
	fmt.Fprintf(w, `{"status": %q, "authorizations": ["%s/authorization/%s"], "finalize": "%[2]s/finalize/%[3]s", "certificate": "%[2]s/certificate/%[3]s"}`, status, a.URL, name)
}

// proves checks the response of RFC 8555, section 8.3, or of RFC 8737, section 3.
func (a *authority) proves(name string) bool {
	want := "token." + a.thumbprint
	if a.challenge == "http-01" {
		get, _ := http.NewRequest(http.MethodGet, "http://"+a.address+"/.well-known/acme-challenge/token", nil)
		get.Host = name
		response, err := a.Client().Do(get)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		got, _ := io.ReadAll(response.Body)
		return string(got) == want
	}
	conn, err := tls.Dial("tcp", a.address, &tls.Config{ServerName: name, NextProtos: []string{acme.ALPNProto}, InsecureSkipVerify: true})
	if err != nil {
		return false
	}
	defer conn.Close()
	state, digest := conn.ConnectionState(), sha256.Sum256([]byte(want))
	return state.NegotiatedProtocol == acme.ALPNProto &&
		slices.ContainsFunc(state.PeerCertificates[0].Extensions, func(e pkix.Extension) bool { return bytes.HasSuffix(e.Value, digest[:]) })
}

func (a *authority) issue(name, encoded string) {
	csr, err := x509.ParseCertificateRequest(unbase(encoded))
	if err == nil && a.status[name] == acme.StatusValid {
		leaf := &x509.Certificate{DNSNames: []string{name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 3, 0)}
		a.issued[name], err = x509.CreateCertificate(rand.Reader, leaf, a.root, csr.PublicKey, a.key)
	}
	if err != nil {
		a.t.Error(err)
	}
}
