package autoconfig_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"example.org/ums/gateways/autoconfig"
	"example.org/ums/keys"
)

var service = autoconfig.Service{
	Domains: func(context.Context) ([]keys.Domain, error) { return []keys.Domain{"a.example", "b.example"}, nil },
	IMAP:    []autoconfig.Port{{Host: "mail.a.example", Number: 993, Security: autoconfig.Implicit}},
	SMTP:    []autoconfig.Port{{Host: "mail.a.example", Number: 587, Security: autoconfig.StartTLS}},
}

func get(s autoconfig.Service, url string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	s.ServeHTTP(response, httptest.NewRequest(http.MethodGet, url, nil))
	return response
}

func TestDocument(t *testing.T) {
	const want = `<?xml version="1.0" encoding="UTF-8"?>
<clientConfig version="1.1">
  <emailProvider id="a.example">
    <domain>a.example</domain>
    <displayName>a.example</displayName>
    <displayShortName>a.example</displayShortName>
    <incomingServer type="imap">
      <hostname>mail.a.example</hostname>
      <port>993</port>
      <socketType>SSL</socketType>
      <username>%EMAILADDRESS%</username>
      <authentication>password-cleartext</authentication>
    </incomingServer>
    <outgoingServer type="smtp">
      <hostname>mail.a.example</hostname>
      <port>587</port>
      <socketType>STARTTLS</socketType>
      <username>%EMAILADDRESS%</username>
      <authentication>password-cleartext</authentication>
    </outgoingServer>
  </emailProvider>
</clientConfig>
`
	if got := get(service, "https://a.example/").Body.String(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestItAnswersForTheDomainAskedAbout(t *testing.T) {
	for url, want := range map[string]string{
		"https://autoconfig.b.example:8443/":                "b.example",
		"https://a.example/?emailaddress=bob%40B.example":   "b.example",
		"https://c.example/?emailaddress=bob@%3Cscript%3E/": "a.example",
	} {
		if got := get(service, url).Body.String(); !strings.Contains(got, "<domain>"+want+"</domain>") {
			t.Errorf("%s: got %s", url, got)
		}
	}
}

func TestHalfAServiceIsNotOffered(t *testing.T) {
	half := service
	half.SMTP = nil
	if got := get(half, "https://a.example/").Code; got != http.StatusNotFound {
		t.Errorf("got %d", got)
	}
}
